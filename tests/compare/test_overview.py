import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

import reportgen
from reportgen.numeric.heterogeneity import heterogeneity, standing_out
from reportgen.numeric.inference import adjusted_p_values


def overview(tmp_path, rng, slopes, formats="json", analysis=None, spoil=None):
    site, x = np.repeat(list(slopes), 40), rng.uniform(0, 10, 40 * len(slopes))
    y = np.repeat(list(slopes.values()), 40) * x + rng.normal(size=len(x))
    y = np.where(site == spoil, (x - 2) ** 2, y)
    spec = {"analyses": {"m": analysis or {"type": "regression", "y": "y", "x": "x"}}, "batch": {"by": "site"}}
    report = reportgen.run(spec, data={"d": {"site": site, "x": x, "y": y}}, out=tmp_path, formats=formats)
    assert not report.failures
    return report, [(x[site == name], y[site == name]) for name in slopes]


def test_q_and_i_squared_agree_with_statsmodels(tmp_path, rng):
    report, groups = overview(tmp_path, rng, {"a": 1, "b": 1.1, "c": 1.3, "d": 0.9})
    fits = [stats.linregress(x, y) for x, y in groups]
    expected = combine_effects(np.array([fit.slope for fit in fits]), np.array([fit.stderr**2 for fit in fits]))
    found = report.results["comparisons"]["m/coefficient/x"]
    assert (found["tests"][0]["statistic"], found["estimates"][-1]["value"]) == pytest.approx((expected.q, expected.i2))
    assert report.results["analyses"] == {}


def test_correlations_are_compared_on_fishers_scale(tmp_path, rng):
    analysis = {"type": "correlation", "x": "x", "y": "y", "resamples": 0}
    report, groups = overview(tmp_path, rng, {"a": 0.1, "b": 0.2, "c": 0.5}, analysis=analysis)
    z = np.arctanh([stats.pearsonr(x, y)[0] for x, y in groups])
    q, test = 37 * ((z - z.mean()) ** 2).sum(), report.results["comparisons"]["m/pearson"]["tests"][0]
    assert (test["statistic"], test["p"]) == pytest.approx((q, stats.chi2.sf(q, 2)), rel=1e-4)


def test_the_exception_is_named_and_an_unsound_estimate_is_said_to_be_left_out(tmp_path, rng):
    slopes = {f"s{number}": 1 for number in range(12)} | {"odd": 2, "curved": 1}
    found = overview(tmp_path, rng, slopes, spoil="curved")[0].results["comparisons"]["m/coefficient/x"]
    assert found["headline"].endswith("(odd) without the unreliable estimate of curved; odd stands out.")
    assert "found a problem: curved" in found["checks"][0]["message"]


@pytest.mark.parametrize(("groups", "rows"), [(4, 30), (10, 5), (200, 4)])
def test_groups_that_are_alike_are_rarely_told_apart(rng, groups, rows):
    differ = named = 0
    for _ in range(300):
        values = rng.normal(size=(groups, rows))
        estimates = values.mean(axis=1), stats.sem(values, axis=1), np.full(groups, rows - 1.0)
        differ += heterogeneity(*estimates).p < 0.05
        named += adjusted_p_values(standing_out(*estimates), "fdr").min() < 0.05
    assert max(differ, named) / 300 < 0.09


def test_where_all_groups_differ_only_the_exception_stands_out(rng):
    samples = (np.append(rng.normal(size=60), 8) for _ in range(200))
    named = np.array(
        [adjusted_p_values(standing_out(each, np.full(61, 0.01), np.full(61, 99)), "fdr") < 0.05 for each in samples]
    )
    assert named[:, -1].mean() > 0.95
    assert (named[:, :-1].sum(axis=1) / np.maximum(named.sum(axis=1), 1)).mean() < 0.05


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_in_a_browser_the_overview_sorts_searches_and_leads_to_its_reports(tmp_path, rng):
    report, _ = overview(tmp_path, rng, {"site 9": 2, "site 10": -11, "a#b?": 10}, "html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(report.files["html"].as_uri())
        names = page.locator(".groups tbody tr:visible td:first-child")
        page.get_by_role("button", name="Slope of y on x").click()
        assert names.all_inner_texts() == ["site 10", "site 9", "a#b?"]
        page.get_by_role("button", name="Slope of y on x").click()
        assert names.all_inner_texts() == ["a#b?", "site 9", "site 10"]
        page.get_by_role("searchbox").fill("A#")
        assert names.all_inner_texts() == ["a#b?"]
        names.get_by_role("link").click()
        assert page.locator(".group").inner_text() == "site: a#b?"
        page.set_viewport_size({"width": 375, "height": 667})
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.locator("nav").get_by_role("link", name="Data and methods").click()
        assert 0 <= page.locator("#appendix h2").bounding_box()["y"] < 667


@pytest.mark.parametrize(("second_start", "tested"), [(20, True), (10, False)])
def test_reports_that_share_rows_are_not_tested_against_each_other(tmp_path, rng, second_start, tested):
    spec = {
        "datasets": {"d": {"where": "i >= $start AND i < $start + 20"}},
        "analyses": {
            "t": {"type": "t_test", "y": "y"},
            "n": {"type": "text", "body": "{{ batch.name }}", "scope": "both"},
        },
        "batch": {"each": {"first": {"start": 0}, "second": {"start": second_start}}},
    }
    data = {"i": np.arange(40), "y": rng.uniform(size=40)}
    report = reportgen.run(spec, data={"d": data}, out=tmp_path, formats="html")
    assert (bool(report.results["comparisons"]["t/mean"]["tests"]), report.failures) == (tested, ())
