import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.outliers_influence import variance_inflation_factor

import reportgen
from reportgen import InputError

MOTORS = {"path": "configs/data/motors.csv"}


def unbalanced(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(60, 200))
    data = pd.DataFrame({"a": rng.uniform(1, 9, n), "g": rng.choice(list("pqr"), n, p=[0.2, 0.5, 0.3])})
    data = data.assign(
        b=data.a + rng.lognormal(size=n), h=rng.choice(["s", "t"], n, p=[0.4, 0.6]), w=rng.uniform(1, 5, n)
    )
    return data.assign(
        y=20 + data.a * (1 + (data.g == "q")) + rng.normal(size=n), c=rng.integers(0, 25, n), t=np.arange(n)
    )


def their_name(term):
    parts = (
        part.replace("[", "[T.").replace("log(", "np.log(").replace("a^2", "I(a ** 2)") for part in term.split(":")
    )
    return frozenset(parts) if term != "(intercept)" else frozenset(["Intercept"])


ERRORS = {
    "classical": ({}, lambda data: {}),
    "hc3": ({}, lambda data: {"cov_type": "HC3"}),
    "hac": ({"order_by": "t", "lags": 3}, lambda data: {"cov_type": "HAC", "cov_kwds": {"maxlags": 3}}),
    "clustered": (
        {"cluster": "c"},
        lambda data: {"cov_type": "cluster", "cov_kwds": {"groups": data.c, "df_correction": False}},
    ),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ERRORS)
def test_random_unbalanced_designs_agree_with_statsmodels(analyse, kind, weighted):
    for seed in range(3):
        data, (options, theirs) = unbalanced(seed), ERRORS[kind]
        new = {"a": 4.0, "b": 6.0, "g": "r", "h": "t"}
        options = options | {"weights": "w" if weighted else None, "standard_errors": kind, "predict": new}
        shape = {"interactions": [["a", "g"], ["g", "h"]], "degree": {"a": 2}, "log": "b"}
        found = analyse(data, type="regression", y="y", x=["a", "b", "g", "h"], **shape, **options)
        formula = "y ~ a + I(a**2) + np.log(b) + g + h + a:g + g:h"
        fit = smf.wls(formula, data, weights=data.w if weighted else 1.0).fit(use_t=True, **theirs(data))
        names = {frozenset(name.split(":")): name for name in fit.params.index}
        coefficients = [row for row in found["estimates"] if row["name"] == "coefficient"]
        assert len(coefficients) == len(names)
        for row in coefficients:
            name = names[their_name(row["term"])]
            assert (row["value"], row["se"]) == pytest.approx((fit.params[name], fit.bse[name]))
        assert found.value("adj_r_squared") == pytest.approx(fit.rsquared_adj)
        expected = fit.f_test("a:g[T.q] = 0, a:g[T.r] = 0")
        assert (found.test("f", "a:g")["statistic"], found.test("f", "a:g")["p"]) == pytest.approx(
            (expected.fvalue, expected.pvalue)
        )
        band = fit.get_prediction(pd.DataFrame([new]), weights=1.0).conf_int(obs=True)[0]
        assert found.interval("prediction", "1") == pytest.approx(tuple(band))


def test_without_an_intercept_each_level_has_its_own(analyse):
    data = unbalanced(1)
    found, fit = (
        analyse(data, type="regression", y="y", x=["a", "g"], intercept=False),
        smf.ols("y ~ 0 + a + g", data).fit(),
    )
    for term in ("a", "g[p]", "g[q]", "g[r]"):
        assert found.interval("coefficient", term) == pytest.approx(tuple(fit.conf_int().loc[term]))
    found, fit = analyse(data, type="regression", y="y", x="a", intercept=False), smf.ols("y ~ 0 + a", data).fit()
    assert (found.value("r_squared"), found.test("f")["statistic"]) == pytest.approx((fit.rsquared, fit.fvalue))
    assert "intercept: false" in found.check("linearity")["message"]


def test_inflation_and_standardised_coefficients(analyse):
    data = unbalanced(2)
    found, fit = analyse(data, type="regression", y="y", x=["a", "b", "w"]), smf.ols("y ~ a + b + w", data).fit()
    assert found.value("vif", "b") == pytest.approx(variance_inflation_factor(fit.model.exog, 2))
    assert found.value("standardised_coefficient", "a") == pytest.approx(fit.params["a"] * data.a.std() / data.y.std())
    motors = analyse(
        None, MOTORS | {"columns": {"cyl": {"type": "category"}}}, type="regression", y="mpg", x=["wt", "cyl", "hp"]
    )
    assert motors.value("vif", "cyl") == pytest.approx(5.105811370)  # R's car::vif


def test_in_an_interaction_each_level_gets_its_own_slope(analyse):
    data = unbalanced(3)
    found = analyse(data, type="regression", y="y", x=["g", "a"], interactions=["a", "g"])
    for level, rows in data.groupby("g"):
        assert found.value("effect", f"a | g[{level}]") == pytest.approx(np.polyfit(rows.a, rows.y, 1)[0])
    assert "depends on g" in found["headline"]


@pytest.mark.parametrize(
    ("extra", "says"),
    [("2 * a - b", "repeating earlier predictors: k"), ("7", "never varying: k"), ("'one'", "never varying: k")],
)
def test_a_redundant_predictor_is_left_out_and_named(analyse, extra, says):
    data = unbalanced(4)
    found = analyse(data, {"derive": {"k": extra}}, type="regression", y="y", x=["a", "b", "k"])
    assert found.value("coefficient", "b") == pytest.approx(smf.ols("y ~ a + b", data).fit().params["b"])
    assert says in found.check("collinearity")["message"]


def test_an_empty_cell_gets_no_effect_and_no_trusted_prediction(analyse):
    data = unbalanced(5).query("not (g == 'p' and h == 't')")
    found = analyse(data, type="regression", y="y", x=["g", "h"], interactions=["g", "h"], predict={"g": "p", "h": "t"})
    terms = {row["term"] for row in found["estimates"] if row["name"] == "effect"}
    assert {term for term in terms if term.startswith("h")} == {"h[t - s] | g[q]", "h[t - s] | g[r]"}
    assert found.check("extrapolation")["verdict"] == "problem"


def test_extrapolation_is_judged_over_all_predictors_together(analyse, rng):
    a = rng.uniform(0, 10, 100)
    data = {"a": a, "b": a + rng.normal(size=100), "y": a + rng.normal(size=100)}
    verdicts = [
        analyse(data, type="regression", y="y", x=["a", "b"], predict={"a": 2, "b": b}).check("extrapolation")
        for b in (2, 8)
    ]
    assert [each["verdict"] for each in verdicts] == ["ok", "problem"]
    assert "each value is in range" in verdicts[1]["message"]


def test_rows_of_zero_weight_are_counted_and_negative_ones_refused(analyse):
    data = unbalanced(6).assign(w=lambda rows: rows.w * (rows.t > 4))
    found = analyse(data, type="regression", y="y", x="a", weights="w")
    assert found["rows"]["dropped"] == [{"cause": "zero_weight", "column": None, "count": 5}]
    with pytest.raises(InputError, match="data row 1 is below zero"):
        analyse(data.assign(w=data.w - 1), type="regression", y="y", x="a", weights="w")


def test_predict_and_solve_read_a_dataset_and_keep_to_their_own_group(tmp_path):
    data = unbalanced(7)
    asked = pd.DataFrame({"h": ["s", "t", "t", "t"], "A": [2.0, 3.0, None, 3.0], "g": ["q", "r", "p", "new"]})
    targets = pd.DataFrame({"h": ["s", "t"], "y": [26.0, 27.0], "g": ["q", "q"]})
    model = {"type": "regression", "data": "d", "y": "y", "x": ["a", "g"], "predict": "asked", "solve": "targets"}
    frames = {"d": data, "asked": asked, "targets": targets}
    report = reportgen.run({"analyses": {"m": model}, "batch": {"by": "h"}}, data=frames, out=tmp_path, formats="html")
    assert not report.failures
    rows = pd.read_json(report.groups[1].files["json"], typ="series")["analyses"]["m"]["estimates"]
    fit = smf.ols("y ~ a + g", data[data.h == "t"]).fit()
    expected = [pytest.approx(fit.predict(pd.DataFrame({"a": [3], "g": ["r"]}))[0]), None, None]
    assert [row["value"] for row in rows if row["name"] == "fitted"] == expected
    (solution,) = [row["value"] for row in rows if row["name"] == "solution"]
    assert fit.predict(pd.DataFrame({"a": [solution], "g": ["q"]}))[0] == pytest.approx(27)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"interactions": ["a", "z"]}, "`interactions` cannot name 'z'"),
        ({"predict": {"a": 1}}, "lacks 'g'"),
        ({"predict": {"a": "high", "g": "p"}}, "needs a number for 'a'"),
        ({"predict": {"a": 1, "g": "qq"}}, "no level 'qq'. Did you mean 'q'"),
        ({"predict": "elsewhere"}, "no dataset 'elsewhere'"),
        ({"solve": {"y": 1}}, "every predictor but one"),
        ({"matters": 1}, "for which term"),
        ({"matters": {"g[z]": 1}}, r"no term 'g\[z\]'"),
        ({"log": "g"}, "should hold numbers"),
    ],
)
def test_what_cannot_be_meant_is_refused(analyse, options, says):
    with pytest.raises(InputError, match=says):
        analyse(unbalanced(0), type="regression", y="y", x=["a", "g"], **options)


def test_a_batch_compares_a_level_only_against_the_same_reference(tmp_path):
    data = pd.concat([unbalanced(seed).assign(site=seed) for seed in range(4)]).query("not (site == 3 and g == 'p')")
    spec = {"analyses": {"m": {"type": "regression", "y": "y", "x": ["a", "g"]}}, "batch": {"by": "site"}}
    compared = reportgen.run(spec, data={"d": data}, out=tmp_path, formats="json").results["comparisons"]
    sizes = {key: sum(row["name"] == "group" for row in each["estimates"]) for key, each in compared.items()}
    assert sizes == {
        "m/coefficient/a": 4,
        "m/coefficient/g[q]/g[p]": 3,
        "m/coefficient/g[r]/g[p]": 3,
        "m/coefficient/g[r]/g[q]": 1,
    }
