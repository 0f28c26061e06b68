import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.stattools import durbin_watson

from reportgen import InputError
from reportgen.numeric import serial
from reportgen.numeric.least_squares import least_squares


@pytest.fixture
def data(rng):
    x = rng.uniform(1, 10, 120)
    return pd.DataFrame(
        {"x": x, "y": np.exp(0.2 * x + rng.normal(0, 0.3, 120)), "t": np.arange(120), "c": np.arange(120) % 15}
    )


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        ({}, lambda data: {}),
        ({"standard_errors": "hc3"}, lambda data: {"cov_type": "HC3"}),
        ({"standard_errors": "hac"}, lambda data: {"cov_type": "HAC", "cov_kwds": {"maxlags": 4}}),
        (
            {"standard_errors": "clustered", "cluster": "c"},
            lambda data: {"cov_type": "cluster", "cov_kwds": {"groups": data.c, "df_correction": False}},
        ),
    ],
)
def test_a_curve_with_each_kind_of_standard_error_agrees_with_statsmodels(analyse, data, options, theirs):
    shuffled = data.sample(frac=1, random_state=0)
    found = analyse(
        shuffled, type="regression", y="y", x="x", degree={"x": 2}, order_by="t", predict={"x": 3}, **options
    )
    fit = smf.ols("y ~ x + I(x**2)", data).fit(use_t=True, **theirs(data))
    terms = ("(intercept)", "x", "x^2")
    assert [found.value("coefficient", term) for term in terms] == pytest.approx(list(fit.params))
    assert [found.test("t", term)["p"] for term in terms] == pytest.approx(list(fit.pvalues))
    assert found.test("f")["statistic"] == pytest.approx(float(np.squeeze(fit.fvalue)))
    assert found.estimate("fitted", "1")["se"] == pytest.approx(fit.get_prediction(pd.DataFrame({"x": [3]})).se_mean[0])
    assert found.test("durbin_watson")["statistic"] == pytest.approx(durbin_watson(fit.resid))


def test_logarithms_are_told_as_percentages_and_predicted_in_the_datas_units(analyse, data):
    data["y"] = data.y / np.exp(0.2 * data.x) * data.x**0.8
    found = analyse(data, type="regression", y="y", x="x", log=["x", "y"], predict={"x": 3}, solve={"y": 3})
    fit = smf.ols("np.log(y) ~ np.log(x)", data).fit()
    (intercept, slope), band = fit.params, fit.get_prediction({"x": [3]}).conf_int(obs=True)[0]
    assert found.value("coefficient", "log(x)") == pytest.approx(slope)
    assert f"Each rise of 10% in x goes with a rise of {100 * (1.1**slope - 1):.2f}% in y" in found["headline"]
    assert found.interval("prediction", "1") == pytest.approx(tuple(np.exp(band)))
    assert found.value("solution", "1") == pytest.approx(np.exp((np.log(3) - intercept) / slope))


def test_a_logarithm_drops_no_row_silently(analyse):
    with pytest.raises(InputError, match="zero or less in 1 of the rows, first in data row 2"):
        analyse({"x": [1, 2, 3, 4], "y": [1, 0, 3, 5]}, type="regression", y="y", x="x", log="y")


def test_a_power_that_the_data_cannot_support_is_left_out_and_named(analyse):
    found = analyse(
        {"x": [1, 2, 3] * 3, "y": [1, 4, 8, 2, 5, 9, 1, 3, 9]}, type="regression", y="y", x="x", degree={"x": 3}
    )
    assert "x^3" in found.check("collinearity")["message"]
    assert [row["term"] for row in found["estimates"] if row["name"] == "coefficient"] == ["(intercept)", "x", "x^2"]


def test_the_durbin_watson_p_value_is_uniform_under_independence(rng):
    x, order = np.arange(15.0)[None], np.arange(15)
    p = np.array([serial.durbin_watson(least_squares(x, rng.normal(size=15)), order)[1] for _ in range(3000)])
    assert [np.mean(p < level) for level in (0.05, 0.5)] == pytest.approx([0.05, 0.5], abs=0.015)
