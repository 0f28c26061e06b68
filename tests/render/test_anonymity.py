import html
import re
import zipfile

import numpy as np
import pytest
from pypdf import PdfReader

import reportgen

ROWS, ODD = 100, 16
FORMATS = ("html", "pdf", "json", "docx", "xlsx", "svg")
ANALYSES = {
    "describe": {"type": "describe", "columns": ["x", "y"]},
    "grouped": {"type": "describe", "columns": "y", "group": "g"},
    "one_sample": {"type": "t_test", "y": "y"},
    "two_samples": {"type": "t_test", "y": "y", "group": "g"},
    "paired": {"type": "t_test", "y": "y", "group": "g", "subject": "subject"},
    "correlation": {"type": "correlation", "x": "x", "y": "y", "resamples": 99},
    "matrix": {"type": "correlation", "columns": ["x", "y", "z"]},
    "line": {"type": "regression", "y": "y", "x": "x", "predict": "asked"},
    "model": {"type": "regression", "y": "y", "x": ["x", "z"], "standard_errors": "clustered", "cluster": "subject"},
    "between": {"type": "anova", "y": "y", "between": "g"},
    "within": {"type": "anova", "y": "y", "within": "g", "subject": "subject"},
    "logistic": {"type": "logistic", "y": "won", "x": "y"},
    "crosstab": {"type": "crosstab", "x": "g", "y": "won"},
    "plot": {"type": "plot", "x": "x", "y": "y"},
    "table": {"type": "table", "columns": ["x", "y"]},
    "totals": {"type": "describe", "columns": "summed"},
}


def build(out, identify, ids, formats):
    rng = np.random.default_rng(5)
    x = rng.uniform(0, 9, ROWS)
    y = x + rng.normal(size=ROWS)
    won = 1 * (y + rng.normal(0, 2, ROWS) > 5)
    y[ODD], won[ODD] = 60, 0
    data = {"x": x, "y": y, "z": rng.normal(size=ROWS), "won": won, "g": np.tile(["a", "b"], ROWS // 2)}
    data |= {"name": [f"Quentin{row}" for row in range(ROWS)], "summed": [*x[1:], x[1:].sum()]}
    data["subject"] = [f"Quentin{row // 2}" for row in range(ROWS)]
    dataset = {"id": "name"} if ids else {}
    analyses = {name: {"data": "d", **options} for name, options in ANALYSES.items()}
    datasets = {"d": dataset | {"columns": {"g": {"levels": ["a", "b"]}}}, "asked": dataset}
    spec = {"datasets": datasets, "analyses": analyses, "output": {"identify": identify}}
    report = reportgen.run(spec, data={"d": data, "asked": {"name": ["Quentin"], "x": [2]}}, out=out, formats=formats)
    assert (report.failures, report.unanswered) == ((), ())
    return report


def text_of(report, form):
    path = report.files[form]
    if form == "pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages)
    if form == "svg":
        return " ".join(each.read_text("utf-8") for each in path.iterdir())
    if form in ("docx", "xlsx"):
        with zipfile.ZipFile(path) as archive:
            return " ".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".xml"))
    return html.unescape(re.sub(r"base64,[^\")]+", "", path.read_text("utf-8")))


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    return build(tmp_path_factory.mktemp("named"), True, True, "xlsx,svg")


@pytest.fixture(scope="module")
def anonymous(tmp_path_factory):
    return build(tmp_path_factory.mktemp("anonymous"), False, True, FORMATS)


def test_these_data_would_have_a_row_named(named):
    assert all(f"Quentin{ODD}" in text_of(named, form) for form in ("json", "xlsx", "svg"))
    analyses = named.results["analyses"]
    pointing = {each["type"] for each in analyses.values() if any(check["rows"] for check in each["checks"])}
    assert pointing == {"describe", "t_test", "correlation", "regression", "anova", "logistic"}
    assert f"Data row {ROWS} " in text_of(named, "json")


@pytest.mark.parametrize("form", FORMATS)
def test_no_format_names_or_numbers_a_row(anonymous, form):
    assert re.findall(r".{0,40}(?:Quentin|\b[Rr]ows? [“\d]|“”|>Row<).{0,40}", text_of(anonymous, form)) == []


def test_without_ids_the_results_and_figures_are_the_same(anonymous, tmp_path):
    """The pages' pictures are drawn from the same charts as the SVG files."""
    numbered = build(tmp_path, False, False, "svg")
    assert numbered.results["analyses"] == anonymous.results["analyses"]
    for path in anonymous.files["svg"].iterdir():
        assert path.read_bytes() == (numbered.files["svg"] / path.name).read_bytes()


def test_the_findings_stay_but_point_at_no_row(named, anonymous):
    for name, found in anonymous.results["analyses"].items():
        full = named.results["analyses"][name]
        assert found["estimates"] == [each for each in full["estimates"] if not each["term"].startswith("row ")]
        assert found["tests"] == full["tests"]
        assert [(each["verdict"], each["rows"]) for each in found["checks"]] == [
            (each["verdict"], []) for each in full["checks"]
        ]


def test_the_workbook_lists_only_the_rows_of_a_table(anonymous):
    sheets = re.findall(r'<sheet name="(\w+)"', text_of(anonymous, "xlsx"))
    assert sheets == ["Findings", "Estimates", "Tests", "Checks", "About", "table"]


def test_the_cache_does_not_bring_names_back(project):
    spec = "datasets: {d: {path: people.csv, id: name}}\nanalyses: {m: {type: regression, y: y, x: x}}\n"
    project("name,x,y\nQuentin,1,2\nRita,2,5\nSam,3,5\nTess,4,9\nUma,5,9\n", "people.csv")
    for identify in (True, False):
        report = reportgen.run(project(spec + f"output: {{identify: {identify}}}"), formats="html,xlsx")
        assert ["Quentin" in text_of(report, form) for form in ("html", "xlsx")] == [identify] * 2


def test_a_notice_about_spellings_names_no_subject(tmp_path):
    data = {"y": [1, 3, 2, 5, 4, 4, 6, 9], "g": [0, 1] * 4, "s": ["Quentin", "quentin", *"BBCCDD"]}
    spec = {"analyses": {"t": {"type": "t_test", "y": "y", "group": "g", "subject": "s"}}}
    report = reportgen.run(spec | {"output": {"identify": False}}, data={"d": data}, out=tmp_path, formats="json")
    assert "differ only in case" in text_of(report, "json")
    assert "Quentin" not in text_of(report, "json")
