"""Intervals hold the true value as often as they say, in seeded simulations."""

import math
from collections import Counter

import numpy as np
import pytest

from reportgen.analyses.catalogue import OPTION_MODELS, part
from reportgen.analyses.sample import Streams
from reportgen.core.table import Column, Table

LEVEL = 0.9
RHO = 0.6
RANK_RHO = 6 / math.pi * math.asin(RHO / 2)
TAU = 2 / math.pi * math.asin(RHO)


def coverage(options, draw, repeats):
    """`draw` gives the columns and, by name and term, what each interval should hold."""
    rng, hits = np.random.default_rng(7), Counter()
    compute = part(options["type"], "compute").compute
    for repeat in range(repeats):
        data, truths, *extra = draw(rng)
        columns = {
            name: Column("category", values, ("a", "b")) if name == "g" else Column("number", values)
            for name, values in data.items()
        }
        declared = OPTION_MODELS[options["type"]](confidence=LEVEL, **options, **(extra[0] if extra else {}))
        result = compute(declared, Table(columns, len(data["y"])), Streams(repeat, ()))
        for key, truth in truths.items():
            hits[key] += result.estimate(*key).low <= truth <= result.estimate(*key).high
    return {key: hits[key] / repeats for key in truths}


def assert_covers(rates, repeats, slack=0.0):
    """Within three standard errors, plus the slack that an approximate method is allowed."""
    tolerance = 3 * math.sqrt(LEVEL * (1 - LEVEL) / repeats) + slack
    assert rates == pytest.approx(dict.fromkeys(rates, LEVEL), abs=tolerance)


def test_the_mean_of_a_description():
    rates = coverage({"type": "describe"}, lambda rng: ({"y": rng.normal(3, 2, 5)}, {("mean", "y"): 3}), 1000)
    assert_covers(rates, 1000)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_one_sample(alternative):
    options = {"type": "t_test", "y": "y", "mu": 1, "alternative": alternative}
    rates = coverage(options, lambda rng: ({"y": rng.normal(3, 2, 6)}, {("mean", ""): 3, ("cohens_d", ""): 1}), 800)
    assert_covers(rates, 800)


@pytest.mark.parametrize(("pooled", "second_sd"), [(True, 1), (False, 1), (False, 3)])
def test_two_samples(pooled, second_sd):
    g = np.repeat([0, 1], [14, 7])
    truths = {("difference", ""): 1, ("cohens_d", ""): 1 / math.sqrt((13 + 6 * second_sd**2) / 19)}

    def draw(rng):
        return {"y": g + rng.normal(size=21) * np.where(g, second_sd, 1), "g": g}, truths

    assert_covers(coverage({"type": "t_test", "y": "y", "group": "g", "equal_variance": pooled}, draw, 800), 800)


def test_pairs():
    def draw(rng):
        x = rng.normal(0, 10, 6)
        return {"x": x, "y": x + rng.normal(1, 2, 6)}, {("difference", ""): 1, ("cohens_d", ""): 0.5}

    assert_covers(coverage({"type": "t_test", "y": ["x", "y"]}, draw, 800), 800)


def correlated(rng, n):
    x = rng.normal(size=n)
    return {"x": x, "y": RHO * x + math.sqrt(1 - RHO**2) * rng.normal(size=n)}


@pytest.mark.parametrize("bootstrap", ["percentile", "bca"])
def test_correlations(bootstrap):
    values = {"pearson": RHO, "spearman": RANK_RHO, "kendall": TAU}
    truths = {(name + suffix, ""): value for name, value in values.items() for suffix in ("", "_bootstrap")}
    options = {
        "type": "correlation",
        "x": "x",
        "y": "y",
        "method": list(values),
        "resamples": 299,
        "bootstrap": bootstrap,
    }
    # At 32 rows, a plain percentile bootstrap of Pearson's r covers 87%.
    slack = 0.03 if bootstrap == "percentile" else 0.01
    assert_covers(coverage(options, lambda rng: (correlated(rng, 32), truths), 500), 500, slack)


def test_a_partial_correlation():
    def draw(rng):
        z = rng.normal(size=12)
        return {name: values + 2 * z for name, values in correlated(rng, 12).items()} | {"z": z}, {("pearson", ""): RHO}

    options = {"type": "correlation", "x": "x", "y": "y", "control": "z", "method": "pearson", "resamples": 0}
    assert_covers(coverage(options, draw, 600), 600)


def test_a_regression():
    x = np.linspace(0, 10, 8)

    def draw(rng):
        truths = {("coefficient", "(intercept)"): 1, ("coefficient", "x"): 2, ("fitted", "1"): 19, ("solution", "1"): 4}
        truths["prediction", "1"] = 19 + rng.normal()
        return {"x": x, "y": 1 + 2 * x + rng.normal(size=8)}, truths, {"solve": {"y": 9 + rng.normal()}}

    assert_covers(coverage({"type": "regression", "y": "y", "x": "x", "predict": {"x": 9}}, draw, 800), 800)
