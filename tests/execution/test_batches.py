import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

import reportgen
from reportgen.plan.file_names import file_names

EPOCH = {"SOURCE_DATE_EPOCH": "1700000000"}


def results_by_group(report):
    folder = report.files["json"].parent
    return {
        ", ".join(entry["batch"].values()): json.loads((folder / entry["results"]).read_bytes())
        for entry in report.results["reports"]
    }


def test_a_groups_files_are_the_same_bytes_alone_in_the_batch_and_with_any_jobs(sites, cli, files, tmp_path):
    spec = sites.spec.replace("batch:", "  link: {type: correlation, x: x, y: y, resamples: 199}\nbatch:")
    calls = {"two": ["--jobs", 2], "one": ["--jobs", 1], "only": ["--only", "site=west"]}
    for out, options in calls.items():
        assert (
            cli("run", sites(("north", "süd", "west"), spec), "--out", out, "--no-cache", *options, **EPOCH).returncode
            == 0
        )
    assert cli("run", sites(["west"], spec), "--out", "alone", "--no-cache", **EPOCH).returncode == 0
    assert files(tmp_path / "one") == files(tmp_path / "two")
    west = {name: content for name, content in files(tmp_path / "two" / "sales").items() if name.startswith("west")}
    assert len(west) == 3
    assert files(tmp_path / "only" / "sales") == files(tmp_path / "alone" / "sales") == west


def test_a_groups_files_hold_nothing_of_any_other(sites, tmp_path):
    levels = "{path: sites.csv, columns: {site: {levels: [north, south, west]}}}"
    spec = sites.spec.replace("{d: sites.csv}", f"{{d: {levels}}}").replace("[y, team]", "[y, team, site]")
    reportgen.run(sites(spec=spec), only={"site": "west"})
    folder = tmp_path / "reports" / "sales"
    html = re.sub(r"base64,[\w+/=]+", "", (folder / "west.html").read_text("utf-8"))
    pdf = " ".join(page.extract_text() for page in PdfReader(folder / "west.pdf").pages)
    for text in (html, pdf, (folder / "west.json").read_text("utf-8")):
        assert "Sales at west" in text
        assert "west-team-1" in text
        assert not re.search("north|south|36 rows", text)


def test_awkward_values_each_get_a_file_inside_the_folder(sites, tmp_path):
    names = ["NA", "007", "7", "a/b", "a_b", "..", "North", "north", "CON", "東京", "x" * 300, "<b>"]
    report = reportgen.run(sites([*names, ""]), formats="json")
    assert {name: results["batch"] for name, results in results_by_group(report).items()} == {
        name: {"site": name} for name in names
    }
    written = list((tmp_path / "reports" / "sales").iterdir())
    assert len({path.name.casefold() for path in written}) == len(names)
    assert {"NA.json", "007.json", "7.json", "東京.json"} <= {path.name for path in written}
    assert report.results["ungrouped_rows"] == {"d": 12}


@given(st.sets(st.tuples(*[st.text("aA_-/.éß\u0301 ", min_size=1, max_size=3)] * 2), max_size=40))
def test_file_names_are_safe_and_distinct(groups):
    names = file_names(list(groups))
    assert len({name.casefold() for name in names}) == len(groups)
    assert all(re.fullmatch(r"\w[\w-]*", name) for name in names)


def test_rows_are_numbered_within_their_group_and_before_where(tmp_path):
    data = {"g": ["a", "b"] * 12, "y": [1, 1, 2, 2, 3, 3] * 3 + [1, 1, 2, 900, 3, 3], "keep": [0] * 4 + [1] * 20}
    spec = {
        "datasets": {"d": {"where": "keep = 1"}},
        "analyses": {"t": {"type": "t_test", "y": "y"}},
        "batch": {"by": "g"},
    }
    found = results_by_group(reportgen.run(spec, data={"d": data}, out=tmp_path, formats="json"))["b"]
    assert [check["rows"] for check in found["analyses"]["t"]["checks"] if check["name"] == "outliers"] == [[11]]
    assert (found["provenance"]["sources"]["d"]["rows"], found["provenance"]["sources"]["d"]["filtered_rows"]) == (
        12,
        2,
    )


def test_several_columns_small_groups_and_scope(tmp_path):
    data = {"a": list("xxxxxxy"), "b": [1, 1, 1, 2, 2, 2, 1], "y": [1, 2, 4, 3, 5, 9, 7]}
    analyses = {scope: {"type": "describe", "scope": scope} for scope in ("groups", "overview", "both")}
    spec = {"analyses": analyses, "batch": {"by": ["a", "b"], "skip_below": 2}}
    report = reportgen.run(spec, data={"d": data}, out=tmp_path, formats="html")
    groups = results_by_group(report)
    assert {name: list(results["analyses"]) for name, results in groups.items()} == {
        "x, 1": ["groups", "both"],
        "x, 2": ["groups", "both"],
    }
    assert {name: entry["rows"]["used"] for name, entry in report.results["analyses"].items()} == {
        "overview": 7,
        "both": 7,
    }
    assert report.results["skipped"] == [{"batch": {"a": "y", "b": "1"}, "rows": 1, "reason": "too few rows"}]
    assert "without a report: y, 1" in report.files["html"].read_text("utf-8")


def test_each_makes_a_report_per_set_of_parameters(sites):
    spec = sites(spec="""
title: "{{ batch.name }} from {{ params.least }}"
params: {least: 0}
datasets: {d: {path: sites.csv, where: site = $site AND x >= $least}}
analyses: {model: {type: regression, y: y, x: x}}
batch:
  each: {Late: {site: west, least: 6}, All: {site: north}}
""")  # fmt: skip

    def rows_by_title(**options):
        groups = results_by_group(reportgen.run(spec, formats="json", **options))
        return {results["title"]: results["analyses"]["model"]["rows"]["used"] for results in groups.values()}

    assert rows_by_title() == {"Late from 6": 6, "All from 0": 12}
    assert rows_by_title(params={"least": 8}) == {"Late from 8": 4, "All from 8": 4}


@pytest.mark.parametrize(
    ("old", "new", "options", "says"),
    [
        ("{d: sites.csv}", "{d: {path: sites.csv, derive: {z: y - avg(y) OVER ()}}}", {}, "another's report"),
        ("{by: site}", "{by: team2}", {}, "shared: true"),
        ("batch.site", "batch.sight", {}, "Did you mean 'site'"),
        ("{by: site}", "{}", {}, "either `by` or `each`"),
        ("", "", {"only": {"site": "wets"}}, "Did you mean 'west'"),
        ("", "", {"params": {"least": 1}}, "no parameter 'least'"),
        ("batch:", "  t: {type: text, body: '{{ model }}', scope: overview}\nbatch:", {}, "in every report"),
        ("batch:", "  t: {type: t_test, y: y, group: x}\nbatch:", {}, "compares two groups"),
    ],
)
def test_an_unusable_batch_writes_nothing(sites, tmp_path, old, new, options, says):
    with pytest.raises(reportgen.InputError, match=says):
        reportgen.run(sites(spec=sites.spec.replace(old, new) if old else sites.spec), **options)
    assert not (tmp_path / "reports").exists()


def test_what_only_one_group_cannot_do_costs_only_that_group(sites, cli, tmp_path):
    sites(spec=sites.spec.replace("batch:", "  t: {type: t_test, y: y, group: team}\nbatch:"))
    with (tmp_path / "sites.csv").open("a") as file:
        file.write("south,1,2,a-third-team\n")
    checked = cli("check", "sales.yaml")
    assert (checked.returncode, re.findall(r"For '(\w+)'", checked.stderr)) == (2, ["south"])
    report = reportgen.run(tmp_path / "sales.yaml", formats="json")
    assert [entry["status"] for entry in report.results["reports"]] == ["ok", "failed", "ok"]


def test_the_report_of_a_group_that_has_gone_is_moved_aside(sites, tmp_path):
    folder = tmp_path / "reports" / "sales"
    reportgen.run(sites(), formats="html")
    (folder / "mine.json").write_text("{}")
    assert reportgen.run(sites(["north", "west"]), formats="html").retired == ("south",)
    assert {path.stem for path in folder.iterdir()} == {"north", "west", "mine", "outdated"}
    assert {path.name for path in (folder / "outdated.d").iterdir()} == {"south.html", "south.json"}


def test_after_only_the_overview_lists_just_what_is_up_to_date(sites):
    reportgen.run(sites(), formats="json")
    report = reportgen.run(sites(changed="south"), formats="json", only={"site": "west"})
    assert [entry["batch"]["site"] for entry in report.results["reports"]] == ["north", "west"]
    assert [(entry["batch"]["site"], entry["reason"]) for entry in report.results["skipped"]] == [
        ("south", "not selected")
    ]
