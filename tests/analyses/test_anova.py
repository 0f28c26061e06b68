import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM, anova_lm
from statsmodels.stats.oneway import anova_oneway

import reportgen
from reportgen import InputError
from reportgen.numeric.studentised_range import range_critical, range_p_value


def unbalanced(seed):
    rng = np.random.default_rng(seed)
    cells = [(a, b, c) for a in "pqr" for b in "st" for c in "uv" for _ in range(rng.integers(2, 9))]
    data = pd.DataFrame(cells, columns=list("abc")).assign(x=lambda rows: rng.normal(size=len(rows)) + (rows.a == "q"))
    return data.assign(y=data.x + 3 * (data.a == "r") * (data.b == "t") + rng.normal(size=len(data)))


def repeated(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame([(s, v, w) for s in range(12) for v in "abc" for w in "de"], columns=["s", "v", "w"])
    return data.assign(
        y=rng.normal(size=12)[data.s] + (data.v == "c") + rng.normal(size=72), arm=np.where(data.s < 5, "A", "B")
    )


@pytest.mark.parametrize("seed", range(4))
def test_type_three_tests_and_marginal_means_agree_with_statsmodels(analyse, seed):
    data = unbalanced(seed)
    order = {"columns": {"a": {"levels": list(np.random.default_rng(seed).permutation(list("pqr")))}}}
    found = analyse(data, order, type="anova", y="y", between=["a", "b", "c"], covariates="x")
    fit = smf.ols("y ~ C(a, Sum) * C(b, Sum) * C(c, Sum) + x", data).fit()
    for name, row in anova_lm(fit, typ=3).drop(["Intercept", "Residual"]).iterrows():
        term = name.replace("C(", "").replace(", Sum)", "")
        assert (found.value("ss", term), found.test("f", term)["p"]) == pytest.approx((row.sum_sq, row["PR(>F)"]))
    grid = data[data.a == "q"][["a", "b", "c"]].drop_duplicates().assign(x=data.x.mean())
    assert found.value("mean", "a[q]") == pytest.approx(fit.predict(grid).mean())


def test_one_way_agrees_with_scipy(analyse):
    data = unbalanced(5)
    groups, found = [rows.y for _, rows in data.groupby("a")], analyse(data, type="anova", y="y", between="a")
    assert found.test("welch", "a")["p"] == pytest.approx(anova_oneway(groups).pvalue)
    assert found.test("kruskal_wallis", "a")["p"] == pytest.approx(stats.kruskal(*groups).pvalue)
    tukey = stats.tukey_hsd(*groups)
    assert found.test("pairwise", "a[r - p]")["p_adjusted"] == pytest.approx(tukey.pvalue[2, 0], rel=1e-5)
    assert found.interval("difference", "a[r - p]")[0] == pytest.approx(tukey.confidence_interval().low[2, 0], rel=1e-5)


@pytest.mark.parametrize(("k", "df"), [(3, 1), (4, 7), (12, 40), (50, 3000)])
def test_the_studentised_range_agrees_with_scipy(k, df):
    for q in (0.5, 3, 6):
        assert range_p_value(q, k, df) == pytest.approx(stats.studentized_range.sf(q, k, df), rel=1e-5)
    assert stats.studentized_range.cdf(range_critical(0.99, k, df), k, df) == pytest.approx(0.99)


def test_simple_effects_use_the_whole_models_error(analyse):
    data = unbalanced(6)
    found = analyse(data, type="anova", y="y", between=["a", "b"])
    expected = smf.ols("y ~ 0 + a:b", data).fit().f_test("a[p]:b[t] = a[q]:b[t], a[q]:b[t] = a[r]:b[t]")
    assert found.test("simple_effect", "a | b[t]")["statistic"] == pytest.approx(expected.fvalue)
    assert "depends on" in found["headline"]


def test_two_repeated_factors_agree_with_statsmodels(analyse):
    data = repeated(0)
    found = analyse(data.sample(frac=1, random_state=0), type="anova", y="y", within=["v", "w"], subject="s")
    for term, row in AnovaRM(data, "y", "s", ["v", "w"]).fit().anova_table.iterrows():
        assert (found.test("f", term)["statistic"], found.test("f", term)["p"]) == pytest.approx(
            (row["F Value"], row["Pr > F"])
        )
    wide = data.pivot_table("y", "s", "v")
    assert found.test("pairwise", "v[c - a]")["p_adjusted"] == pytest.approx(3 * stats.ttest_rel(wide.c, wide.a).pvalue)


def test_an_unbalanced_mixed_design_with_a_covariate_agrees_with_r(analyse):
    """The values are from R 4.2's car::Anova(type = 3) and emmeans on the multivariate model."""
    where = "Plant NOT IN ('Qn1', 'Mc2', 'Mc3') AND conc IN (95, 250, 500, 1000)"
    dataset = {"path": "configs/data/plants.csv", "where": where, "derive": {"size": "Plant[3]::INT ^ 2"}}
    found = analyse(
        None, dataset, type="anova", y="uptake", between="Type", within="conc", subject="Plant", covariates="size"
    )
    expected = {"Type": 15.16512, "size": 1.86685, "conc": 168.24291, "Type:conc": 7.33160, "size:conc": 1.24571}
    assert {term: found.test("f", term)["statistic"] for term in expected} == pytest.approx(expected, rel=1e-5)
    assert found.value("epsilon", "conc") == pytest.approx(0.4227048)
    assert found.test("f_greenhouse_geisser", "Type:conc")["p"] == pytest.approx(0.023763, rel=1e-4)
    assert found.test("mauchly", "conc")["statistic"] == pytest.approx(0.017810089)
    # R's second-order term counts the measurements where Box's counts their contrasts.
    assert found.test("mauchly", "conc")["p"] == pytest.approx(0.0023926276, rel=0.01)
    assert found.interval("mean", "conc[250]") == pytest.approx((27.6237899, 33.8492933))
    assert found.interval("difference", "conc[250 - 95]") == pytest.approx((13.1371517, 23.5111898))
    assert found.estimate("difference", "Type[Quebec - Mississippi] | conc[250]")["se"] == pytest.approx(2.6255301)


def test_incomplete_subjects_are_dropped_whole_and_counted_per_group(analyse):
    data, options = repeated(1), {"type": "anova", "y": "y", "between": "arm", "within": ["v", "w"], "subject": "s"}
    found = analyse(data.drop(index=[0, 40]).assign(y=lambda rows: rows.y.where(rows.s != 11)), **options)
    assert found.test("f", "arm:v") == analyse(data.query("s not in (0, 6, 11)"), **options).test("f", "arm:v")
    assert "3 subjects lacked a measurement and were left out whole: 1 of arm A, 2 of arm B." in found["text"]
    assert found["rows"]["used"] == 54


def test_an_empty_cell_is_named(analyse):
    found = analyse(unbalanced(0).query("not (a == 'q' and b == 't')"), type="anova", y="y", between=["a", "b"])
    assert (found["status"], "no row has a q and b t" in found["headline"]) == ("undefined", True)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"within": "v", "subject": "s"}, "subject '0' has 'a' twice: data rows 1 and 2"),
        ({"within": "v", "subject": "s", "between": "w"}, "subject '0' has two values of 'w': data rows 1 and 2"),
        ({"within": "v"}, "`subject: COLUMN`"),
        ({}, "needs a factor"),
    ],
)
def test_a_design_that_the_rows_do_not_have_is_refused(analyse, options, says):
    with pytest.raises(InputError, match=says):
        analyse(repeated(0), type="anova", y="y", **options)


def test_every_model_is_compared_across_a_batch(tmp_path):
    data = pd.concat([unbalanced(seed).assign(site=seed) for seed in range(4)])
    analyses = {
        "v": {"type": "anova", "y": "y", "between": "b"},
        "l": {"type": "logistic", "y": "b", "event": "t", "x": "y"},
        "t": {"type": "crosstab", "x": "c", "y": "b"},
    }
    report = reportgen.run(
        {"analyses": analyses, "batch": {"by": "site"}}, data={"d": data}, out=tmp_path, formats="html"
    )
    titles = [each["title"] for each in report.results["comparisons"].values() if each["tests"]]
    assert titles == [
        "Difference in y (b t − b s)",
        "Log odds ratio of b “t” for y",
        "Difference in the share of b t (c v − c u)",
    ]
