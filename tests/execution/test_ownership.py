"""Only what reportgen wrote is ever replaced or moved."""

import docx
import openpyxl
import pandas as pd
import pytest
import weasyprint
from pypdf import PdfWriter
from pypdf.annotations import Text

import reportgen
from reportgen import InputError

ALL = "html,pdf,docx,xlsx,svg"
THEIRS = {
    "spec.json": lambda path: path.write_text('{"format": 1, "rows": []}'),
    "spec.html": lambda path: path.write_text("<h1>My notes on reportgen</h1>"),
    "spec.pdf": lambda path: weasyprint.HTML(string="Mine").write_pdf(path),
    "spec.docx": lambda path: docx.Document().save(path),
    "spec.xlsx": lambda path: pd.DataFrame({"x": [1]}).to_excel(path, engine="xlsxwriter"),
    "spec.figures/figure-01.svg": lambda path: path.parent.mkdir() or path.write_text("<svg/>"),
}


@pytest.mark.parametrize("name", THEIRS)
def test_someone_elses_file_stops_the_run_before_anything_is_written(project, files, tmp_path, name):
    spec = project()
    THEIRS[name](tmp_path / name)
    before = files(tmp_path)
    with pytest.raises(InputError, match=f"{name}: The report would replace this file"):
        reportgen.run(spec, out=tmp_path, formats=ALL)
    assert files(tmp_path) == before


def test_our_own_are_replaced_until_someone_edits_them(project, tmp_path):
    (tmp_path / "theme").mkdir()
    (tmp_path / "theme/report.html.j2").write_text("<h1>{{ title }}</h1>")
    for title in ("One", "Two"):
        spec = project(
            f"title: {title}\ndatasets: {{d: data.csv}}\nanalyses: {{m: {{type: regression, y: y, x: x}}}}\n"
            "output: {theme: {templates: theme}}"
        )
        files = reportgen.run(spec, formats=ALL).files
    assert "Two" in files["html"].read_text()
    openpyxl.load_workbook(files["xlsx"]).save(files["xlsx"])
    docx.Document(files["docx"]).save(files["docx"])
    with pytest.raises(InputError) as refusal:
        reportgen.run(spec, formats=ALL)
    assert [problem.file for problem in refusal.value.problems] == [str(files["docx"]), str(files["xlsx"])]


def test_a_gone_groups_files_move_and_the_users_own_of_that_name_stay(sites, files, tmp_path):
    reportgen.run(sites(["north", "west"]), formats="html,svg")
    folder = tmp_path / "reports/sales"
    (folder / "outdated.d").mkdir()
    for name in ("west.pdf", "west.figures/sketch.svg", "outdated.d/west.html"):
        (folder / name).write_text("mine")
    assert reportgen.run(sites(["north"]), formats="html").retired == ("west",)
    left = {
        name: content == b"mine" for name, content in files(folder).items() if "west" in name and "figure-" not in name
    }
    assert left == {
        **dict.fromkeys(("west.pdf", "west.figures/sketch.svg", "outdated.d/west.html"), True),
        **dict.fromkeys(("outdated.d/west_.html", "outdated.d/west.json"), False),
    }
    assert (folder / "outdated.d/west.figures/figure-01.svg").exists()


@pytest.mark.parametrize(("path", "says"), [("data/**.csv", r"data/\*\*/\*\.csv"), ("~data/x.csv", "Cannot read")])
def test_odd_paths_get_a_message(project, path, says):
    with pytest.raises(InputError, match=says):
        reportgen.run(project(f"datasets: {{d: '{path}'}}\nanalyses: {{a: {{type: describe}}}}"))


def test_a_folder_may_start_with_a_tilde(project, tmp_path):
    (tmp_path / "~data").mkdir()
    (tmp_path / "~data/x.csv").write_text("x\n1\n2\n")
    spec = project("datasets: {d: ~data/x.csv}\nanalyses: {a: {type: describe}}\noutput: {dir: ~out}")
    assert reportgen.run(spec, formats="json").files["json"] == tmp_path / "~out/spec.json"


def test_a_pdf_with_a_readers_note_is_no_longer_ours(project):
    file = reportgen.run(spec := project(), formats="pdf").files["pdf"]
    annotated = PdfWriter(file, incremental=True)
    annotated.add_annotation(0, Text(text="Ask about this", rect=(50, 50, 90, 90)))
    annotated.write(file)
    with pytest.raises(InputError, match=r"spec\.pdf: The report would replace"):
        reportgen.run(spec, formats="pdf")
