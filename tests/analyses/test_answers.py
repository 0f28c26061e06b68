"""Whole analyses against published figures, scipy and statsmodels, and what they say about them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests

from reportgen import InputError

DATA = Path(__file__).parents[2] / "configs" / "data"


def example(name):
    return pd.read_csv(DATA / f"{name}.csv")


def test_the_cookie_line(analyse):
    found = analyse(example("cookies"), type="regression", y="brand_y", x="brand_x", solve={"brand_y": 5400})
    assert found.value("coefficient", "(intercept)") == pytest.approx(10723.87, abs=0.005)
    assert (found.value("coefficient", "brand_x"), found.value("r_squared")) == pytest.approx(
        (-0.9386, 0.8816), abs=5e-5
    )
    assert found.value("solution", "1") == pytest.approx((5400 - 10723.87) / -0.9386, rel=1e-4)
    assert "fall of 0.94 in brand_y (95%\u00a0CI 0.70 to 1.18)" in found["headline"]


def test_each_row_of_a_small_regression_agrees_with_statsmodels(analyse):
    data = example("cookies")
    found, fit = analyse(data, type="regression", y="brand_y", x="brand_x"), smf.ols("brand_y ~ brand_x", data).fit()
    influence = fit.get_influence()
    expected = {
        "row_fitted": fit.fittedvalues,
        "residual": fit.resid,
        "leverage": influence.hat_matrix_diag,
        "studentised_residual": influence.resid_studentized_external,
        "cooks_distance": influence.cooks_distance[0],
    }
    for name, values in expected.items():
        assert [found.value(name, f"row {row}") for row in range(1, 13)] == pytest.approx(list(values))
    assert (found.value("msm"), found.value("mse")) == pytest.approx((fit.mse_model, fit.mse_resid))


def test_the_twins_and_their_exact_test_lead_the_headline(analyse):
    found = analyse(example("twins"), type="correlation", x="twin_1", y="twin_2", method="spearman")
    assert (found.value("spearman"), found.test("spearman")["statistic"]) == pytest.approx((0.7091, 2.844), abs=5e-4)
    assert found.test("spearman_permutation")["p"] == pytest.approx(0.02675, abs=5e-6)
    assert found["headline"].startswith("An exact test finds that higher values of twin_1 go with higher values")


def test_michelson(analyse):
    found = analyse(example("michelson"), type="t_test", y="speed", mu=299792.458)
    assert found.test("t")["statistic"] == pytest.approx(7.587, abs=5e-4)
    assert "299,852 (95%\u00a0CI 299,837 to 299,868), which is 60 above" in found["headline"]


def test_anscombes_four_sets_get_four_different_stories(analyse):
    first, second, third, fourth = (
        analyse(example("anscombe"), type="regression", y=f"y{i}", x=f"x{i}") for i in "1234"
    )
    assert "rise of 0.50" in first["headline"]
    assert "straight line does not describe" in second["headline"]
    assert "0.50" not in second["headline"]
    assert "0.35 rather than 0.50" in third["headline"]
    assert "rests on row 8" in fourth["headline"]
    problems = [
        {check["name"]: check["rows"] for check in each["checks"] if check["verdict"] == "problem"}
        for each in (first, second, third, fourth)
    ]
    assert problems == [{}, {"linearity": []}, {"outliers": [3]}, {"outliers": [8]}]
    assert "Add “degree: {x2: 2}”" in second.check("linearity")["message"]


def test_a_description_by_group_agrees_with_pandas(analyse):
    data = example("airquality")
    found = analyse(data, type="describe", columns="Ozone", group="Month")
    for month, values in data.groupby("Month")["Ozone"]:
        expected = {"n": values.count(), "missing": values.isna().sum(), "mean": values.mean(), "sd": values.std()}
        expected |= {"q1": values.quantile(0.25), "range": values.max() - values.min(), "kurtosis": values.kurt()}
        assert {name: found.value(name, f"Ozone | {month}") for name in expected} == pytest.approx(expected)
    assert found.check("missing")["verdict"] == "caution"


def test_a_description_counts_categories_and_leaves_out_what_identifies(analyse):
    data = {"tier": ["Plus", "Basic", "Plus", None], "customerId": [5, 9, 2, 4], "who": ["Ann", "Bo", "Cy", "Di"]}
    data |= {"contact": ["a@b.org", "a@b.org", "c@d.org", "c@d.org"], "paid": [1.5, 2, 3, 4]}
    found = analyse(data, type="describe", formats="html")
    assert {row["term"] for row in found["estimates"]} == {"tier", "tier[Basic]", "tier[Plus]", "paid"}
    assert (found.value("count", "tier[Plus]"), found.value("missing", "tier")) == (2, 1)


def test_pairs_are_joined_on_the_subject_and_the_unpaired_are_counted(analyse):
    data = example("sleep")
    wide = data.pivot(index="ID", columns="group", values="extra").drop(3)
    data.loc[(data.ID == 3) & (data.group == 1), "extra"] = None
    found = analyse(data, type="t_test", y="extra", group="group", subject="ID")
    assert found.test("t")["p"] == pytest.approx(stats.ttest_rel(wide[2], wide[1]).pvalue)
    assert found.value("difference") == pytest.approx((wide[2] - wide[1]).mean())
    assert [(each["cause"], each["count"]) for each in found["rows"]["dropped"]] == [("missing", 1), ("unpaired", 1)]
    with pytest.raises(InputError, match="'1' has '1' twice: data rows 1 and 21"):
        analyse(pd.concat([data, data[:1]]), type="t_test", y="extra", group="group", subject="ID")


@pytest.mark.parametrize(
    ("levels", "sign", "says"), [(["OJ", "VC"], -1, "lower for VC"), (["VC", "OJ"], 1, "higher for OJ")]
)
def test_a_difference_is_the_later_level_minus_the_earlier(analyse, levels, sign, says):
    found = analyse(example("teeth"), {"columns": {"supp": {"levels": levels}}}, type="t_test", y="len", group="supp")
    assert found.value("difference") == pytest.approx(sign * 3.7)
    assert f"3.7 {says}" in found["headline"]
    assert "no clear difference" in found["headline"]


def test_a_one_sided_interval_is_open_at_one_end(analyse):
    assert analyse(example("cars"), type="t_test", y="speed", alternative="less").interval("mean")[0] is None
    found = analyse(example("cars"), type="correlation", x="speed", y="dist", alternative="greater", resamples=99)
    assert found.interval("pearson")[1] == found.interval("pearson_bootstrap")[1] == 1


def test_a_matrix_uses_each_pairs_own_rows_and_adjusts_per_method(analyse):
    data, names = example("airquality"), ["Ozone", "Solar.R", "Wind"]
    found = analyse(data, type="correlation", columns=names, adjust="fdr")
    pairs = [(names[0], names[1]), (names[0], names[2]), (names[1], names[2])]
    for method, oracle in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        r, p = zip(*(oracle(*data[list(pair)].dropna().to_numpy().T) for pair in pairs), strict=True)
        assert [found.value(method, " ~ ".join(pair)) for pair in pairs] == pytest.approx(r)
        adjusted = [found.test(method, " ~ ".join(pair))["p_adjusted"] for pair in pairs]
        assert adjusted == pytest.approx(multipletests(p, method="fdr_bh")[1])


def test_fishers_tests_follow_the_textbook(analyse):
    data = example("teeth")
    found = analyse(data, type="correlation", x="dose", y="len", group="supp", rho0=0.5, resamples=0)
    z = {level: np.arctanh(rows.dose.corr(rows.len)) for level, rows in [*data.groupby("supp"), ("", data)]}
    assert found.test("fisher_z")["statistic"] == pytest.approx((z[""] - np.arctanh(0.5)) * np.sqrt(57))
    assert found.test("difference", "VC - OJ")["statistic"] == pytest.approx((z["VC"] - z["OJ"]) / np.sqrt(2 / 27))


def test_resampling_follows_the_seed_and_not_the_other_methods(analyse):
    def interval(**options):
        return analyse(example("cars"), type="correlation", x="speed", y="dist", resamples=499, **options).interval(
            "pearson_bootstrap"
        )

    assert interval() == interval(method=["kendall", "pearson"])
    assert interval() != interval(seed=1)


def test_degenerate_resamples_are_counted_and_disclosed(analyse):
    found = analyse({"x": [0, 0, 0, 0, 1], "y": [1, 2, 3, 5, 4]}, type="correlation", x="x", y="y")
    count = found.value("pearson_degenerate_resamples")
    assert count / 9999 == pytest.approx(0.8**5 + 0.2**5, abs=0.015)
    assert f"In {count:,} bootstrap resamples" in found["text"]


def test_resampling_stops_by_default_above_20000_rows_but_a_number_is_honoured(analyse, rng):
    data = dict(zip("xy", rng.normal(size=(2, 20_001)), strict=True))
    assert len(analyse(data, type="correlation", x="x", y="y")["tests"]) == 2
    assert analyse(data, type="correlation", x="x", y="y", resamples=9).test("pearson_permutation")["p"] >= 0.1


@pytest.mark.parametrize(
    ("data", "options", "says"),
    [
        ({"x": [1, 2, 3], "y": [0.3, 0.1 + 0.2, 0.3]}, {"type": "regression", "y": "y", "x": "x"}, "every value of y"),
        ({"x": [7, 7, 7], "y": [1, 2, 3]}, {"type": "correlation", "y": "y", "x": "x"}, "every value of x"),
        ({"x": [1, 2], "y": [1, 3]}, {"type": "regression", "y": "y", "x": "x"}, "needs at least 3"),
        (
            {"x": [1000.1, 2.2, 3.3], "y": [1000.2, 2.3, 3.4]},
            {"type": "t_test", "y": ["x", "y"]},
            "same in every pair (0.1)",
        ),
        ({"y": [1, 2], "g": ["a", "a"]}, {"type": "t_test", "y": "y", "group": "g"}, "nothing to compare"),
        (
            {"x": [0.1, 0.2, 0.3, 0.7, 0.9], "y": [2, 1, 5, 3, 4], "z": [0.3, 0.6, 0.9, 2.1, 2.7]},
            {"type": "correlation", "y": "y", "x": "x", "control": "z"},
            "account entirely",
        ),
    ],
)
def test_data_that_cannot_answer_get_a_reason_and_no_numbers(analyse, data, options, says):
    found = analyse(data, **options)
    assert (found["status"], found["estimates"], found["tests"]) == ("undefined", [], [])
    assert says in found["headline"]


def test_an_exact_fit_has_coefficients_and_no_tests(analyse):
    found = analyse({"x": [0.1, 0.2, 0.3, 0.7], "y": [0.3, 0.6, 0.9, 2.1]}, type="regression", y="y", x="x")
    assert (found["tests"], found.value("sse"), found.value("coefficient", "(intercept)")) == ([], 0, 0)
    assert found.estimate("coefficient", "x")["se"] is None
    assert "exact" in found["headline"]


def test_nothing_is_solved_and_a_prediction_is_flagged_beyond_the_data(analyse):
    found = analyse(example("cars"), type="regression", y="dist", x="speed", predict={"speed": 90}, solve={"dist": 900})
    assert found.value("solution", "1") is None
    assert found.check("extrapolation")["verdict"] == "problem"
    assert "outside the data" in found["text"]
