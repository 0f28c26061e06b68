import io
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import docx
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from scipy import stats

import reportgen

CONFIGS = Path(__file__).parents[2] / "configs"
DATA = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [2.1, 3.9, 6.2, 7.8, 10.3, 11.7, 14.4, 15.9], "g": list("aaaabbbb")}
LINE = {"m": {"type": "regression", "y": "y", "x": "x"}}
ROWS = {"t": {"type": "table"}}


def build(out, data=DATA, analyses=LINE, **spec):
    report = reportgen.run({"analyses": analyses, **spec}, data={"d": data}, out=out, formats="docx")
    assert not report.failures
    return report


def opened(report):
    return docx.Document(report.files["docx"])


def styled(document, style):
    return [
        "".join(each.xpath(".//w:t/text()"))
        for each in document.element.xpath(f'//w:p[w:pPr/w:pStyle/@w:val="{style}"]')
    ]


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    return opened(build(tmp_path_factory.mktemp("word"), title="Growth", author="Ada"))


def test_headings_are_words_own(line):
    headings = [each.text for each in line.paragraphs if each.style.name in ("Title", "Heading 1")]
    assert headings == ["Growth", "Findings", "1  y against x", "Data and methods"]
    assert (line.core_properties.title, line.core_properties.author) == ("Growth", "Ada")


def test_a_finding_links_to_its_section(line):
    (anchor,) = line.element.xpath("//w:hyperlink/@w:anchor")
    assert line.element.xpath(f'//w:p[w:bookmarkStart/@w:name="{anchor}"]//w:t/text()') == ["1  y against x"]


def test_a_table_has_a_repeating_heading_and_the_fitted_values(line):
    table = next(each for each in line.tables if each.cell(0, 0).text == "Term")
    fit, (_, _, slope) = stats.linregress(DATA["x"], DATA["y"]), cells(table)
    assert [float(cell) for cell in slope[1:3]] == pytest.approx([fit.slope, fit.stderr], abs=1e-4)
    assert [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in table.rows] == [True, False, False]


def test_each_figure_has_a_numbered_caption_and_alternative_text(line):
    captions = [text for text in styled(line, "Caption") if text.startswith("Figure")]
    descriptions = line.element.xpath("//wp:docPr/@descr")
    assert len(captions) == len(descriptions) == len(line.inline_shapes) == 5
    for number, (caption, description) in enumerate(zip(captions, descriptions, strict=True), 1):
        assert caption.startswith(f"Figure {number}. {description} ")
    assert max(shape.width.mm for shape in line.inline_shapes) == pytest.approx(170)


@pytest.mark.parametrize(("paper", "size"), [("A4", (210, 297)), ("letter", (215.9, 279.4))])
def test_paper(tmp_path, paper, size):
    page = opened(build(tmp_path, analyses=ROWS, output={"paper": paper})).sections[0]
    assert (page.page_width.mm, page.page_height.mm) == pytest.approx(size, abs=0.1)


def test_accent_footer_and_logo(tmp_path):
    Image.new("RGB", (200, 100), "red").save(tmp_path / "logo.jpg")
    theme = {"accent": "#0b6e4f", "footer": "Internal", "logo": str(tmp_path / "logo.jpg")}
    document = opened(build(tmp_path, analyses=ROWS, output={"theme": theme}))
    page = document.sections[0]
    assert str(document.styles["Heading 1"].font.color.rgb) == "0B6E4F"
    assert [footer.paragraphs[0].text for footer in (page.first_page_footer, page.footer)] == ["Internal\t1"] * 2
    (extent,) = page.first_page_header._element.xpath("//wp:extent")
    assert extent.cx == 2 * extent.cy


def test_an_svg_logo_is_embedded_in_its_proportions(tmp_path):
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 30 10"><rect width="30" height="10"/></svg>'
    (tmp_path / "logo.svg").write_bytes(drawing)
    document = opened(build(tmp_path, analyses=ROWS, output={"theme": {"logo": str(tmp_path / "logo.svg")}}))
    header = document.sections[0].first_page_header
    (key,) = header._element.xpath("//*[local-name()='svgBlip']/@r:embed")
    (extent,) = header._element.xpath("//wp:extent")
    assert (header.part.related_parts[key].blob, extent.cx) == (drawing, 3 * extent.cy)


def test_control_characters_and_markup_in_the_data_are_text(tmp_path):
    data = {"y": DATA["y"], "g\x01h": ["a\x0b<w:p/>&"] * 4 + ["c\ufffed"] * 4}
    analyses = {"a": {"type": "t_test", "y": "y", "group": "g\x01h", "note": "bell\x07here"}, **ROWS}
    document = opened(build(tmp_path, data, analyses))
    assert {row[1] for row in cells(document.tables[-1])[1:]} == {"a <w:p/>&", "c d"}
    assert "bell here" in [each.text for each in document.paragraphs]


def test_markdown_becomes_lists_links_and_tables(tmp_path):
    body = (
        "**Bold** [site](https://example.org)\n\n1. one\n   - inner\n\n> said\n\n5. five\n\n|a|b|\n|-|-:|\n|`c`|1.5|\n"
    )
    document = opened(build(tmp_path, analyses={**ROWS, "w": {"type": "text", "body": body}}))
    by_text = {each.text: each for each in document.paragraphs}
    styles = [by_text[text].style.name for text in ("one", "inner", "said", "five")]
    assert styles == ["List Number", "List Bullet 2", "Quote", "List Number"]
    counts = [by_text[text]._p.pPr.numPr.numId.val for text in ("one", "five")]
    numbering = document.part.numbering_part.element
    assert [numbering.num_having_numId(each).xpath(".//w:startOverride/@w:val") for each in counts] == [["1"], ["5"]]
    assert by_text["Bold site"].runs[0].bold
    assert by_text["Bold site"].hyperlinks[0].address == "https://example.org"
    assert cells(document.tables[-1]) == [["a", "b"], ["c", "1.5"]]


def test_a_wide_table_is_continued_within_the_margins(tmp_path):
    data = {f"column_{number}": np.arange(3) * 1000.25 + number for number in range(20)}
    tables = opened(build(tmp_path, data, ROWS)).tables
    assert {heading for table in tables for heading in cells(table)[0]} == set(data)
    assert max(sum(column.width.mm for column in table.columns) for table in tables) < 170.2


def test_an_overview_links_to_each_groups_document(tmp_path):
    report = build(tmp_path, analyses={"s": {"type": "describe", "columns": "y"}}, batch={"by": "g"})
    links = [each.target_ref for each in opened(report).part.rels.values() if each.is_external]
    assert [tmp_path / link for link in links] == [group.files["docx"] for group in report.groups]
    assert len(links) == 2


def test_equal_reports_are_equal_files(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    first, second = (build(tmp_path / name, analyses=ROWS).files["docx"].read_bytes() for name in "ab")
    assert first == second
    assert {each.date_time[0] for each in zipfile.ZipFile(io.BytesIO(first)).infolist()} == {1980}


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_lays_out_the_themed_example(tmp_path):
    report = reportgen.run(CONFIGS / "branded.yaml", out=tmp_path, formats="docx", cache=False)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", report.files["docx"]]
    # Calc alone also brings `soffice`, which then converts no text document and still exits with 0.
    docx.Document().save(tmp_path / "probe.docx")
    subprocess.run([*command[:-1], "probe.docx"], cwd=tmp_path, capture_output=True)
    if not (tmp_path / "probe.pdf").exists():
        pytest.skip("needs LibreOffice Writer")
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(tmp_path / "branded.pdf").pages]
    assert all("For internal use" in page for page in pages)
    assert re.findall(r"Figure (\d)\.", " ".join(pages)) == list("12345")
