"""What every type of analysis owes its reader, whatever the data."""

import json
import re

import numpy as np
import pytest

from reportgen.analyses.catalogue import OPTION_MODELS

SLOPPY = re.compile(
    r"\b(nan|NaN|inf|None|Undefined)\b|\bp\s[=<]\s0?\.0+(?!\d)|−0(\.0+)?(?![\d.])|(?<![\d.,])\b1 (rows|values|pairs)\b"
    r"|\{\{|¶|\s[,.;:](\s|$)|\(\s*\)|\(\s|\s\)|  |\.\.|,,|\b(\w+) \4\b"
)
ANALYSES = [
    {"type": "describe"},
    {"type": "describe", "columns": ["x"]},
    {"type": "describe", "columns": ["y", "k"], "group": "g"},
    {"type": "t_test", "y": "y", "mu": 1},
    {"type": "t_test", "y": "y", "group": "g"},
    {"type": "t_test", "y": "y", "group": "g", "equal_variance": True, "alternative": "less", "mu": 0.5},
    {"type": "t_test", "y": ["x", "y"], "alternative": "greater"},
    {"type": "t_test", "y": "y", "group": "g", "subject": "s"},
    {"type": "correlation", "x": "x", "y": "y", "resamples": 99, "rho0": 0.3},
    {"type": "correlation", "x": "x", "y": "y", "method": ["kendall", "pearson"], "resamples": 99, "bootstrap": "bca"},
    {
        "type": "correlation",
        "x": "x",
        "y": "y",
        "method": "spearman",
        "control": "z",
        "resamples": 59,
        "bootstrap": "bca",
    },
    {"type": "correlation", "x": "x", "y": "y", "group": "g", "alternative": "less", "resamples": 0},
    {"type": "correlation", "columns": ["x", "y", "z"]},
    {"type": "regression", "y": "y", "x": "x", "predict": [{"x": 1}, {"x": 1e4}], "solve": [{"y": 1}, {"y": -1e5}]},
    {"type": "regression", "y": "y", "x": "x", "degree": {"x": 3}, "standard_errors": "hc3", "solve": {"y": 1}},
    {"type": "regression", "y": "y", "x": "x", "standard_errors": "hac", "order_by": "s", "matters": 0.5},
    {"type": "regression", "y": "y", "x": "x", "standard_errors": "clustered", "cluster": "k", "degree": {"x": 2}},
    {
        "type": "regression",
        "y": "y",
        "x": "x",
        "log": ["x", "y"],
        "where": "x > 0 AND y > 0",
        "predict": {"x": 2},
        "solve": {"y": 2},
    },
    {"type": "regression", "y": "y", "x": "x", "log": "y", "where": "y > 0", "order_by": "x"},
    {"type": "correlation", "x": "x", "y": "y", "order_by": "x", "matters": 0.3, "resamples": 0},
    {"type": "t_test", "y": "y", "group": "g", "matters": 1},
    {"type": "table", "order_by": "y", "limit": 7},
    {"type": "plot", "x": "x", "y": "y"},
    {"type": "plot", "x": "k", "y": "y", "group": "g"},
    {"type": "text", "body": "Plain words."},
    {"type": "regression", "y": "y", "x": ["x", "z", "k"], "matters": {"x": 1, "z": 2}, "order_by": "s"},
    {"type": "regression", "y": "y", "x": ["x", "k"], "interactions": ["x", "k"], "standard_errors": "hc3"},
    {"type": "regression", "y": "y", "x": ["k", "b"], "interactions": ["k", "b"], "weights": "s"},
    {"type": "regression", "y": "y", "x": ["k", "x"], "intercept": False, "degree": {"x": 2}},
    {"type": "regression", "y": "y", "x": "x", "weights": "s", "predict": {"x": 1}, "solve": {"y": 1}},
    {"type": "regression", "y": "y", "x": "k", "log": "y", "where": "y > 0"},
    {
        "type": "regression",
        "y": "y",
        "x": ["x", "z"],
        "interactions": ["x", "z"],
        "predict": {"x": 1, "z": 0},
        "solve": {"y": 1, "z": 0},
    },
    {"type": "anova", "y": "y", "between": "k", "matters": 1},
    {"type": "anova", "y": "y", "between": ["k", "g", "b"]},
    {"type": "anova", "y": "y", "between": "g", "covariates": ["x", "z"]},
    {"type": "anova", "y": "y", "within": "g", "subject": "s"},
    {"type": "anova", "y": "y", "between": "arm", "within": "visit", "subject": "person"},
    {"type": "logistic", "y": "b", "x": "x", "predict": {"x": 1}},
    {"type": "logistic", "y": "b", "x": ["y", "k"], "interactions": ["y", "k"]},
    {"type": "logistic", "y": "g", "x": ["x", "z"], "degree": {"x": 2}},
    {"type": "logistic", "y": "b", "x": "k"},
    {"type": "crosstab", "x": "g", "y": "b"},
    {"type": "crosstab", "x": "k", "y": "z"},
]
SHAPES = {
    "noise": lambda rng, x: rng.normal(size=len(x)),
    "line": lambda rng, x: 1 - 2 * x + rng.normal(size=len(x)) * 0.3,
    "exact": lambda rng, x: 0.1 + 0.3 * x,
    "constant": lambda rng, x: np.full(len(x), 0.1),
    "curve": lambda rng, x: x * x,
    "binary": lambda rng, x: (rng.uniform(size=len(x)) < 0.2) * 1.0,
    "spike": lambda rng, x: np.where(np.arange(len(x)) == 1, 500, x),
    "skewed": lambda rng, x: rng.lognormal(0, 2, len(x)),
    "fan": lambda rng, x: np.exp(x) * rng.normal(size=len(x)),
}
PREDICTORS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "few": lambda rng, n: rng.integers(0, 3, n) * 1.0,
    "lone": lambda rng, n: np.where(np.arange(n) == 0, 9.0, 1.0),
    "far": lambda rng, n: np.where(np.arange(n) == 0, 40, rng.normal(size=n)),
}


def awkward_data(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([1, 2, 3, 4, 5, 6, 8, 12, 25, 60, 300]))
    x = PREDICTORS[rng.choice(list(PREDICTORS))](rng, n)
    y = SHAPES[rng.choice(list(SHAPES))](rng, x)
    x, y = (values * rng.choice([1, 1, 1, 1e-9, 1e13]) + rng.choice([0, 0, 0, 1e6]) for values in (x, y))
    y[rng.uniform(size=n) < rng.choice([0, 0, 0, 0.2, 1], p=[0.3, 0.25, 0.2, 0.2, 0.05])] = np.nan
    rows = np.arange(n)
    k = np.array(["red", "green", "blue"])[rng.integers(0, 3, n)]
    columns = {"x": x, "y": y, "z": rng.normal(size=n).round(), "g": rows % 2, "s": rows // 2, "k": k}
    b = (x.argsort().argsort() / n + rng.normal(size=n) * rng.choice([0, 0.3, 3]) > 0.6) * 1
    return columns | {"b": b, "person": rows // 3, "visit": rows % 3, "arm": rows // 3 % 2}


def test_every_type_is_covered():
    assert {options["type"] for options in ANALYSES} == set(OPTION_MODELS)


@pytest.mark.parametrize("place", range(len(ANALYSES)))
def test_any_data_get_a_whole_answer_or_a_reason(analyse, place):
    for seed in range(100 * place, 100 * place + 25):
        found = analyse(awkward_data(seed), formats="html" if seed % 5 == 0 else "json", **ANALYSES[place])
        json.dumps(found, allow_nan=False)
        assert found["status"] in ("ok", "undefined")
        assert re.fullmatch(r"[^a-z].*\.|[xyz] .*\.", found["headline"]), seed
        assert not (sloppy := SLOPPY.search(f"{found['headline']} {found['text']}")), (seed, sloppy, found["text"])
        assert found["rows"]["used"] + sum(each["count"] for each in found["rows"]["dropped"]) == found["rows"]["total"]
        for kind in ("estimates", "tests", "checks"):
            assert len({(row["name"], row.get("term")) for row in found[kind]}) == len(found[kind])
        assert all(0 <= row["p"] <= 1 for row in found["tests"]), seed
        assert all(row["low"] <= row["high"] for row in found["estimates"] if None not in (row["low"], row["high"]))
