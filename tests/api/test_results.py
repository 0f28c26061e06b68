import json
import shutil
import subprocess
import sys
from contextlib import closing

import pandas as pd
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from scipy import stats

import reportgen

SHOP = {"spend": [1, 2, 3, 4, 5, 6], "sales": [2.1, 3.9, 6.2, 7.7, 10.4, 11.6], "town": list("aaabbb")}
SPEC = {
    "title": "<Shop>",
    "analyses": {
        "model": {"type": "regression", "y": "sales", "x": "spend"},
        "more": {"type": "t_test", "y": "sales", "alternative": "greater"},
        "words": {"type": "text", "body": "Hello."},
    },
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return reportgen.run(SPEC, data={"shop": pd.DataFrame(SHOP)}, out=tmp_path_factory.mktemp("api"), formats="html")


def test_results_have_the_numbers_of_an_independent_fit(report):
    fit, model = stats.linregress(SHOP["spend"], SHOP["sales"]), report["model"]
    slope = model.estimate("coefficient", "spend")
    assert (slope.value, slope.se, model.test("t", "spend").p) == pytest.approx((fit.slope, fit.stderr, fit.pvalue))
    assert (model.status, model.rows_used, model.check("sample_size").analysis) == ("ok", 6, "model")
    assert report["more"].estimate("mean").high is None
    assert (list(report), "model" in report, "other" in report) == (["model", "more", "words"], True, False)


def test_a_look_up_that_finds_nothing_names_what_there_is(report):
    with pytest.raises(KeyError, match="Did you mean 'model'"):
        report["modle"]
    with pytest.raises(KeyError, match="Did you mean 'r_squared'"):
        report["model"].estimate("rsquared")
    with pytest.raises(KeyError, match="'spend'"):
        report["model"].estimate("coefficient")


def test_a_look_up_in_an_analysis_without_an_answer_says_why(tmp_path):
    spec = {"analyses": {"flat": {"type": "t_test", "y": "y"}}}
    report = reportgen.run(spec, data={"d": {"y": [1, 1, 1]}}, out=tmp_path, formats="json")
    with pytest.raises(KeyError, match="every value of y is the same"):
        report["flat"].estimate("mean")


def test_records_become_frames_whose_numbers_are_floats_even_if_none_is_defined(report):
    assert report.estimates.to_pandas().value.tolist() == report.estimates.to_polars()["value"].to_list()
    assert set(report.estimates.to_pandas().analysis) == {"model", "more"}
    for records in (report.tests, report["words"].tests):
        assert (records.to_pandas().p_adjusted.dtype, records.to_polars()["p_adjusted"].dtype) == (float, pl.Float64)
    assert report.checks.to_polars().shape == report.checks.to_pandas().shape == (len(report.checks), 5)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_without_its_library_says_what_to_install(report, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=f"pip install {library}"):
        getattr(report.estimates, f"to_{library}")()


def test_results_load_from_their_file_even_with_keys_of_a_later_release(report, tmp_path):
    content = json.loads(report.files["json"].read_bytes())
    content["analyses"]["model"]["estimates"][0]["novel"] = 1
    (path := tmp_path / "later.json").write_text(json.dumps(content))
    assert reportgen.load(path).analyses == report.analyses
    with pytest.raises(reportgen.InputError, match="not a results file"):
        reportgen.load(report.files["html"])


def test_a_batch_gives_each_group_and_the_comparisons(tmp_path):
    spec = {"analyses": {"mean": {"type": "t_test", "y": "spend"}}, "batch": {"by": "town"}}
    report = reportgen.run(spec, data={"shop": SHOP}, out=tmp_path, formats="json")
    found = [(group.batch, group["mean"].estimate("mean").value) for group in report.groups]
    assert found == [({"town": "a"}, 2), ({"town": "b"}, 5)]
    assert [each.type for each in report.comparisons.values()] == ["comparison"]


def test_without_a_page_the_findings_are_shown(report):
    loaded = reportgen.load(report.files["json"])
    assert report["model"].headline in repr(loaded)
    assert "&lt;Shop&gt;</h1>" in loaded._repr_html_()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_in_a_notebook_the_page_keeps_its_styles_and_its_links_to_itself(report, tmp_path):
    (notebook := tmp_path / "notebook.html").write_text(
        f"<meta charset=utf-8><h1>Notes</h1>{report._repr_html_()}", "utf-8"
    )
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=shutil.which("chromium"))) as browser,
    ):
        (page := browser.new_page()).goto(notebook.as_uri())
        expect(page.locator("h1")).to_have_css("color", "rgb(0, 0, 0)")
        frame = page.frame_locator("iframe")
        frame.locator("a[href^='#']:visible").first.click()
        expect(frame.locator(":target")).to_have_count(1, timeout=60_000)
        expect(frame.locator("h1")).to_have_text("<Shop>")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame(SHOP), "does not say which dataset"),
        ({"shops": SHOP}, "reads no dataset 'shops'. Did you mean 'shop'"),
        ({"shop": 3}, "not a table"),
    ],
)
def test_data_that_would_not_be_used_are_refused(project, data, message, tmp_path):
    spec = project("datasets: {shop: data.csv}\nanalyses: {m: {type: describe, data: shop}}")
    with pytest.raises(reportgen.InputError, match=message):
        reportgen.run(spec, data=data)
    assert not (tmp_path / "reports").exists()


def test_a_frame_that_only_a_query_reads_is_used(tmp_path):
    spec = {
        "datasets": {"big": {"sql": "FROM Shop WHERE spend > 2"}},
        "analyses": {"m": {"type": "table", "data": "big"}},
    }
    assert reportgen.run(spec, data={"shop": SHOP}, out=tmp_path, formats="json")["m"].rows_used == 4


def test_a_type_checker_sees_the_types(tmp_path):
    (tmp_path / "script.py").write_text(
        "import reportgen\n"
        "report = reportgen.run('spec.yaml', params={'year': 2024})\n"
        "slope: float | None = report['model'].estimate('coefficient', 'x').value\n"
        "names: list[str] = [each.term for group in report.groups for each in group.tests]\n"
        "report['model'].check('linearity').verdict + 1\n"
        "reportgen.rnu\n"
    )
    # The libraries behind the interface would take most of the time, and are no part of it.
    skipped = ",".join(f"{name}.*" for name in ("numpy", "matplotlib", "distributed", "sqlalchemy", "docx", "PIL"))
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nstrict = True\n[mypy-{skipped}]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
    )
    done = subprocess.run([sys.executable, "-m", "mypy", "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert {line.split(":")[1] for line in done.stdout.splitlines() if ": error:" in line} == {"5", "6"}, done.stdout
