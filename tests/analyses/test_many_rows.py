"""From a million rows, work goes in chunks and on threads. The answers are still those of all the rows."""

import os

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan

import reportgen
from reportgen.analyses.sample_checks import stray_rows

ROWS = 1_000_003
ANALYSES = {
    "summary": {"type": "describe", "columns": ["y"]},
    "link": {"type": "correlation", "x": "x", "y": "y"},
    "model": {"type": "regression", "x": "x", "y": "y"},
}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(5)
    x = rng.gamma(9, 4, ROWS).round(2)
    return {"x": x, "y": 1000 + x / 3 + rng.normal(size=ROWS) * np.sqrt(x)}


def results_of(data, folder):
    return reportgen.run({"analyses": ANALYSES}, data={"d": data}, out=folder, formats="json").results["analyses"]


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    return results_of(data, tmp_path_factory.mktemp("many"))


def values(entry, name):
    return [row["value"] for row in entry["estimates"] if row["name"] == name]


def test_moments_and_correlations_agree_with_scipy(data, results):
    x, y = data.values()
    found = [values(results["summary"], name)[0] for name in ("mean", "sd", "skewness", "kurtosis")]
    found += [values(results["link"], name)[0] for name in ("pearson", "spearman")]
    expected = y.mean(), y.std(ddof=1), stats.skew(y, bias=False), stats.kurtosis(y, bias=False)
    assert found == pytest.approx([*expected, stats.pearsonr(x, y)[0], stats.spearmanr(x, y)[0]], rel=1e-9)


def test_the_regression_and_its_most_influential_rows_agree_with_statsmodels(data, results):
    fit, model = sm.OLS(data["y"], sm.add_constant(data["x"])).fit(), results["model"]
    assert values(model, "coefficient") == pytest.approx(fit.params, rel=1e-9)
    assert values(model, "cooks_distance") == pytest.approx(np.sort(fit.get_influence().cooks_distance[0])[:-6:-1])
    (statistic,) = (row["statistic"] for row in model["tests"] if row["name"] == "breusch_pagan")
    assert statistic == pytest.approx(het_breuschpagan(fit.resid, fit.model.exog)[0])


def test_a_check_says_when_it_took_a_sample(results):
    def sampled(entry):
        return {check["name"] for check in entry["checks"] if "random sample of 50,000 rows" in check["message"]}

    assert sampled(results["model"]) == {"linearity", "equal_variance", "normality"}
    assert sampled(results["link"]) >= {"linearity", "normality"}


def test_the_number_of_cores_changes_no_digit(data, results, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert results_of(data, tmp_path) == results


@pytest.mark.parametrize("planted", [slice(777_777, 777_778), slice(3, 50, 7), slice(0, None, 20)])
def test_stray_rows_are_found_wherever_they_lie(rng, planted):
    y = rng.normal(size=1_000_000)
    y[planted] += 40
    assert np.array_equal(np.sort(stray_rows(y)), np.arange(len(y))[planted])
