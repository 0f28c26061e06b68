"""The report as a Word document, with real headings, captions and tables."""

import io
import itertools
import zipfile
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from docx.shared import Mm, Pt

from reportgen.core.colours import MARKS, MUTED
from reportgen.document import blocks, paging
from reportgen.document.theme import current_theme
from reportgen.document.wording import term
from reportgen.render.pictures import Pictures
from reportgen.render.word.markup import bookmark, field, link, picture, storable, write
from reportgen.render.word.pages import TEXT_WIDTH, add_paragraph, blank_file
from reportgen.render.word.prose import add_markdown
from reportgen.render.word.tables import add_grid, add_table

# In millimetres.
_FINDING_MARK, _CHECK_MARK = 33, 24
_BETWEEN_FIGURES = 3
_HEADLINE_STYLES = {
    "caution": "Headline Caution",
    "problem": "Headline Problem",
    "failed": "Headline Problem",
    "undefined": "Headline Undefined",
}
_LONGEST_PROPERTY = 255


class _Writer:
    def __init__(self, file: Any, pictures: Pictures) -> None:
        self._file, self._pictures = file, pictures
        self._numbers = {"Table": itertools.count(1), "Figure": itertools.count(1)}

    def report(self, document: blocks.Document) -> None:
        self._paragraph("Title", document.title)
        for line in filter(None, (document.subtitle, document.group, document.period)):
            self._paragraph("Subtitle", line)
        self._paragraph("Byline", " · ".join(filter(None, (document.author, document.date))))
        if document.notices:
            self._paragraph("Heading 1", term("data_doubts"))
            self._blocks(map(blocks.Paragraph, document.notices))
        if document.changes:
            self._section(document.changes.title, document.changes)
        numbered = dict(enumerate(document.sections, 1))
        if findings := {number: each for number, each in numbered.items() if each.is_finding}:
            self._findings(findings)
        for number, each in numbered.items():
            bookmark(self._section(f"{number}  {each.title}", each), number)
        self._paragraph("Heading 1", term("appendix"))
        self._blocks(document.appendix)

    def _paragraph(self, style: str, text: str = "") -> Any:
        return add_paragraph(self._file, style, text)

    def _section(self, title: str, section: blocks.Section) -> Any:
        """Returns its heading."""
        heading = self._paragraph("Heading 1", title)
        if section.headline:
            self._paragraph(_HEADLINE_STYLES.get(section.trust, "Headline"), section.headline)
        self._blocks(section.blocks)
        return heading

    def _findings(self, findings: dict[int, blocks.Section]) -> None:
        self._paragraph("Heading 1", term("findings"))
        grid = self._marked(_FINDING_MARK, [(each.trust, term(f"trust_{each.trust}")) for each in findings.values()])
        for (mark, words), (number, each) in zip(grid, findings.items(), strict=True):
            for concern in each.concerns:
                write(mark, f"\n{concern}", colour=MARKS.get(each.trust))
            link(write(words, each.title, True), number)
            write(words, f"\n{each.headline}")
        legend = self._paragraph("Note")
        for trust in dict.fromkeys(each.trust for each in findings.values()):
            write(legend, f"{term(f'trust_{trust}')}: ", True)
            write(legend, f"{term(f'trust_{trust}_means')} ")

    def _marked(self, width: float, marks: Sequence[tuple[str, str]]) -> list[list[Any]]:
        """A row for each verdict and its name. Returns the paragraphs of the mark and of the words beside it."""
        grid = add_grid(self._file, [width, TEXT_WIDTH - width], len(marks), "Verdict", ruled=True)
        lines = [[cell.paragraphs[0] for cell in row] for row in grid]
        for (mark, _), (verdict, name) in zip(lines, marks, strict=True):
            write(mark, name, True, MARKS.get(verdict, MUTED))
        return lines

    def _blocks(self, content: Iterable[blocks.Block]) -> None:
        for block in content:
            match block:
                case blocks.Paragraph() | blocks.Notice():
                    self._paragraph("Normal", block.text)
                case blocks.Heading():
                    self._paragraph("Heading 2", block.text)
                case blocks.Markdown():
                    add_markdown(self._file, block.source)
                case blocks.PageTable():
                    self._table(block)
                case blocks.GroupTable():
                    self._groups(block)
                case blocks.Figures():
                    self._figures(block.figures)
                case blocks.Checks():
                    self._checks(block.lines)
                case blocks.Details():
                    for name, text in block.entries:
                        _named(self._paragraph("Details"), name, text)

    def _caption(self, holder: Any, kind: str, title: str) -> Any:
        paragraph = add_paragraph(holder, "Caption", f"{term(kind.lower())} ")
        field(paragraph, f"SEQ {kind} \\* ARABIC", str(next(self._numbers[kind])))
        write(paragraph, ". ")
        write(paragraph, title, False)
        return paragraph

    def _table(self, table: blocks.PageTable) -> list[Any]:
        """Returns the parts that it takes to fit the page."""
        made = []
        for part in paging.parts_of(table):
            layout = self._caption(self._file, "Table", part.caption).paragraph_format
            layout.keep_with_next, layout.space_after = True, Pt(3)
            made.append(add_table(self._file, part))
            self._paragraph("Note" if part.note else "Gap", part.note)
        return made

    def _groups(self, table: blocks.GroupTable) -> None:
        def verdict(row: blocks.GroupRow) -> str:
            return ": ".join(filter(None, (term(f"trust_{row.trust}"), ", ".join(row.concerns).lower())))

        rows = tuple((row.name, verdict(row), *(text for text, _ in row.cells)) for row in table.rows)
        for part in self._table(blocks.PageTable(table.caption, table.headings, rows, frozenset({0, 1}))):
            for line, row in zip(part.rows[1:], table.rows, strict=True):
                if "docx" in row.links:
                    link(line.cells[0].paragraphs[0].runs[0], quote(row.links["docx"]))

    def _checks(self, lines: Sequence[blocks.CheckLine]) -> None:
        grid = self._marked(_CHECK_MARK, [(each.verdict, term(f"verdict_{each.verdict}")) for each in lines])
        for (_, words), each in zip(grid, lines, strict=True):
            _named(words, each.title, each.message)
        self._paragraph("Gap")

    def _figures(self, figures: Sequence[blocks.Figure]) -> None:
        if len(figures) == 1:
            self._figure(figures[0], self._paragraph("Figure"), self._file)
            return
        (cells,) = add_grid(self._file, [TEXT_WIDTH / len(figures)] * len(figures), 1, "Figure", ruled=False)
        for figure, cell in zip(figures, cells, strict=True):
            # In a cell, Word would take this to tie the row to the next one, and so all figures to each other.
            cell.paragraphs[0].paragraph_format.keep_with_next = False
            self._figure(figure, cell.paragraphs[0], cell).paragraph_format.right_indent = Mm(_BETWEEN_FIGURES)
        self._paragraph("Gap")

    def _figure(self, figure: blocks.Figure, paragraph: Any, holder: Any) -> Any:
        """Returns its caption."""
        chart = figure.chart
        picture(paragraph, self._pictures.encoded(chart, "png"), chart.width, chart.height, figure.title)
        caption = self._caption(holder, "Figure", figure.title)
        if figure.guidance:
            write(caption, f" {figure.guidance}", False, MUTED)
        return caption


def _named(paragraph: Any, name: str, text: str) -> None:
    write(paragraph, f"{name.rstrip('.')}. ", True)
    write(paragraph, text)


def word_document(document: blocks.Document, pictures: Pictures, now: datetime) -> bytes:
    file = blank_file(document, current_theme())
    _Writer(file, pictures).report(document)
    about = file.core_properties
    about.title, about.author = (storable(text)[:_LONGEST_PROPERTY] for text in (document.title, document.author))
    about.comments = ""
    about.created = about.modified = now.astimezone(UTC)
    file.save(saved := io.BytesIO())
    return _undated(saved)


def _undated(archive: io.BytesIO) -> bytes:
    """python-docx stamps each part with the clock, which would make equal reports differ."""
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            new.writestr(zipfile.ZipInfo(name), old.read(name), packing)
    return file.getvalue()
