"""Results do not depend on the order of the rows, on rows that cannot be used, or on the units."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

ANALYSES = {
    "describe": {"type": "describe", "columns": ["x", "y"], "group": "g"},
    "one sample": {"type": "t_test", "y": "y"},
    "welch": {"type": "t_test", "y": "y", "group": "g"},
    "paired wide": {"type": "t_test", "y": ["x", "y"]},
    "paired long": {"type": "t_test", "y": "y", "group": "g", "subject": "s"},
    "correlation": {
        "type": "correlation",
        "x": "x",
        "y": "y",
        "method": ["pearson", "spearman", "kendall"],
        "resamples": 199,
    },
    "groups": {"type": "correlation", "x": "x", "y": "y", "group": "g", "resamples": 199, "bootstrap": "bca"},
    "partial": {"type": "correlation", "x": "x", "y": "y", "control": "z", "resamples": 199},
    "matrix": {"type": "correlation", "columns": ["x", "y", "z"], "resamples": 99},
    "regression": {"type": "regression", "y": "y", "x": "x"},
}
# The power of the unit in each estimate. The rest are pure numbers.
DIMENSIONS = {
    **dict.fromkeys(("mean", "group_mean", "sd", "median", "q1", "q3", "min", "max", "range", "mode", "sigma"), 1),
    **dict.fromkeys(("variance", "covariance", "sst", "ssm", "sse", "msm", "mse"), 2),
    **dict.fromkeys(("row_fitted", "residual"), 1),
}
every_analysis = pytest.mark.parametrize("name", ANALYSES)
seeds, few = st.integers(0, 2**32), settings(max_examples=5, phases=[Phase.generate])


def sample(seed):
    """Rounded, so that there are ties to break."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([8, 14, 30, 120]))
    x, z, noise = rng.normal(size=(3, n))
    rows = np.arange(n)
    y = (0.5 * x + noise).round(1)
    y[0] += rng.choice([0, 15])
    return {"x": x.round(1), "y": y, "z": z.round(2), "g": rows % 2, "s": rows // 2, "id": rows}


def numbers(found, unit=1.0, skip=("missing",)):
    """Every statistic that does not belong to a single row, in the original units."""
    flat = {}
    for row in found["estimates"]:
        if row["name"] not in skip and not row["term"].startswith("row "):
            scaled = row["term"] == "(intercept)" or (row["name"], found["type"]) == ("difference", "t_test")
            scale = unit ** (1 if scaled else DIMENSIONS.get(row["name"], 0))
            flat |= {
                (row["name"], row["term"], key): row[key] and row[key] / scale for key in ("value", "se", "low", "high")
            }
    flat |= {
        (row["name"], row["term"], key): row[key] for row in found["tests"] for key in ("statistic", "p", "p_adjusted")
    }
    return {key: value for key, value in flat.items() if value is not None}


def verdicts(found):
    return [(row["name"], row["verdict"], sorted(row["rows"])) for row in found["checks"] if row["name"] != "missing"]


@every_analysis
@few
@given(seed=seeds)
def test_shuffling_the_rows_changes_nothing(analyse, name, seed):
    data = sample(seed)
    order = np.random.default_rng(seed).permutation(len(data["x"]))
    shuffled = {column: values[order] for column, values in data.items()}
    before, after = (analyse(each, {"id": "id"}, **ANALYSES[name]) for each in (data, shuffled))
    assert numbers(after) == numbers(before)
    assert (after["headline"], verdicts(after)) == (before["headline"], verdicts(before))


@every_analysis
@few
@given(seed=seeds)
def test_rows_with_missing_values_change_nothing_but_the_count(analyse, name, seed):
    data = sample(seed)
    places = np.random.default_rng(seed).integers(0, len(data["x"]), 4)
    added = {"x": np.nan, "y": np.nan, "z": [1, 2, np.nan, 3], "g": [0, 1, 0, 1], "s": [900, 901, 902, 903], "id": -1}
    padded = {column: np.insert(values, places, added[column]) for column, values in data.items()}
    before, after = (analyse(each, {"id": "id"}, **ANALYSES[name]) for each in (data, padded))
    assert numbers(after) == numbers(before)
    assert verdicts(after) == verdicts(before)
    assert (after["rows"]["total"], after["rows"]["used"]) == (before["rows"]["total"] + 4, before["rows"]["used"])


@every_analysis
@few
@given(seed=seeds, unit=st.sampled_from([1e-9, 0.3048, 2.54, 1e3, 1e12]))
def test_a_change_of_units_only_rescales(analyse, name, seed, unit):
    data = sample(seed)
    converted = data | {column: data[column] * unit for column in "xyz"}
    before, after = (analyse(each, **ANALYSES[name]) for each in (data, converted))
    assert numbers(after, unit) == pytest.approx(numbers(before), rel=1e-7, abs=1e-9)
    assert verdicts(after) == verdicts(before)


@pytest.mark.parametrize("name", ["correlation", "partial", "matrix"])
@few
@given(seed=seeds)
def test_celsius_to_kelvin_changes_no_correlation(analyse, name, seed):
    data = sample(seed)
    converted = data | {column: data[column] + 273.15 for column in "xyz"}
    before, after = (analyse(each, **ANALYSES[name]) for each in (data, converted))
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-7, abs=1e-9)
