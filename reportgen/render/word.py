"""The report as a Word document, with real headings, captions and tables."""

import io
import itertools
import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from reportgen.document import blocks, paging
from reportgen.document.markdown import tokens_of
from reportgen.document.theme import current_theme
from reportgen.document.wording import term
from reportgen.render.pictures import Pictures

_PAPERS = {"A4": (210, 297), "letter": (215.9, 279.4)}
_TEXT_WIDTH = 170
_MARK_WIDTH = 28
_MUTED = "56606B"
_MARKS = {"ok": "1C6B45", "caution": "8A5A00", "problem": "B3261E", "failed": "B3261E"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _element(tag: str, *children: Any, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
    element.extend(children)
    return element


def _write(paragraph: Any, text: str, bold: bool | None = None, colour: str | None = None) -> Any:
    run = paragraph.add_run(_NOT_XML.sub("", text))
    run.bold = bold
    if colour:
        run.font.color.rgb = RGBColor.from_string(colour)
    return run


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    """Word keeps it up to date."""
    run = _write(paragraph, shown)._r
    run.addprevious(field := _element("fldSimple", instr=instruction))
    field.append(run)


class _Writer:
    def __init__(self, document: blocks.Document, pictures: Pictures) -> None:
        self.file, self._pictures = docx.Document(), pictures
        self._numbers = {"Table": itertools.count(1), "Figure": itertools.count(1)}
        page, (width, height) = self.file.sections[0], _PAPERS[document.paper]
        page.page_width, page.page_height = Mm(width), Mm(height)
        page.left_margin = page.right_margin = Mm((width - _TEXT_WIDTH) / 2)
        page.top_margin = page.bottom_margin = Mm(21)
        self._styles = self._define_styles()
        footer = page.footer.paragraphs[0]
        footer.style = self._styles["Note"]
        footer.paragraph_format.tab_stops.add_tab_stop(Mm(_TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)
        _write(footer, f"{document.footer}\t")
        _field(footer, "PAGE", "1")

    def _define_styles(self) -> dict[str, Any]:
        styles: Any = self.file.styles
        accent = current_theme().accent[1:].upper()
        looks: dict[str, tuple[float, str | None, int]] = {
            "Normal": (10, None, 6),
            "Title": (24, accent, 6),
            "Subtitle": (13, _MUTED, 4),
            "Heading 1": (15, accent, 5),
        }
        looks |= {
            "Heading 2": (11.5, accent, 3),
            "Heading 3": (10.5, accent, 3),
            "Caption": (9, "22282F", 3),
            "Note": (8.5, _MUTED, 9),
        }
        for name, (size, colour, after) in (looks | {"Table Text": (9, None, 1), "Headline": (11, None, 8)}).items():
            style = styles[name] if name in styles else styles.add_style(name, styles["Normal"].type)
            style.base_style = style.base_style or (None if name == "Normal" else styles["Normal"])
            style.font.size, style.font.italic, style.paragraph_format.space_after = Pt(size), False, Pt(after)
            style.paragraph_format.line_spacing = 1.1
            if colour:
                style.font.color.rgb = RGBColor.from_string(colour)
        styles["Normal"].font.name, styles["Headline"].font.bold = "Calibri", True
        styles["Table Text"].paragraph_format.space_before, styles["Caption"].paragraph_format.space_before = (
            Pt(1),
            Pt(6),
        )
        styles["Headline"].paragraph_format.keep_with_next = True
        for rule in styles["Title"].element.iter(qn("w:bottom")):
            rule.attrib.clear()
            rule.attrib.update({qn("w:val"): "single", qn("w:sz"): "8", qn("w:space"): "4", qn("w:color"): accent})
        return {style.name: style for style in styles}

    def paragraph(self, text: str = "", style: str = "Normal") -> Any:
        paragraph = self.file.add_paragraph()
        self._restyle(paragraph, style)
        if text:
            _write(paragraph, text)
        return paragraph

    def _restyle(self, paragraph: Any, style: str) -> None:
        # python-docx's own setter searches all the styles for each paragraph.
        paragraph._p.style = self._styles[style].style_id

    def _caption(self, kind: str, title: str, guidance: str = "", paragraph: Any = None) -> Any:
        paragraph = paragraph or self.paragraph()
        self._restyle(paragraph, "Caption")
        _write(paragraph, f"{term(kind.lower())} ")
        _field(paragraph, f"SEQ {kind} \\* ARABIC", str(next(self._numbers[kind])))
        _write(paragraph, ". ")
        _write(paragraph, title, False)
        _write(paragraph, f" {guidance}" * bool(guidance), False, _MUTED)
        return paragraph

    def _grid(self, widths: Sequence[float], rows: int, rules: Iterable[str]) -> list[Any]:
        """Its rows' cells, each with its paragraph styled."""
        table = self.file.add_table(rows, len(widths))
        table.autofit = False
        borders = _element("tblBorders", *(_element(side, val="single", sz="4", color="8A939D") for side in rules))
        table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(borders)
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Mm(width)
        cells = [row.cells for row in table.rows]
        for row, own in zip(table.rows, cells, strict=True):
            row._tr.get_or_add_trPr().append(_element("cantSplit"))
            for cell, width in zip(own, widths, strict=True):
                cell.width = Mm(width)
                self._restyle(cell.paragraphs[0], "Table Text")
        return cells

    def _table(self, headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: Iterable[int]) -> None:
        texts, lengths = set(text_columns), []
        for heading, *cells in zip(headings, *rows, strict=True):
            lengths.append(min(max(*map(len, heading.split(" ")), *map(len, cells), 3), 30) + 3)
        grid = self._grid([_TEXT_WIDTH * each / sum(lengths) for each in lengths], len(rows) + 1, ("top", "bottom"))
        grid[0][0]._tc.getparent().get_or_add_trPr().append(_element("tblHeader"))
        for number, (cells, row) in enumerate(zip(grid, (headings, *rows), strict=True)):
            for place, (cell, text) in enumerate(zip(cells, row, strict=True)):
                _write(paragraph := cell.paragraphs[0], text, not number or None)
                paragraph.alignment = None if place in texts else WD_ALIGN_PARAGRAPH.RIGHT
                paragraph.paragraph_format.keep_with_next = len(rows) <= paging.LONGEST_UNBROKEN or None
                if not number:
                    cell._tc.get_or_add_tcPr().append(
                        _element("tcBorders", _element("bottom", val="single", sz="4", color="8A939D"))
                    )
                    cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM

    def marked(self, lines: Sequence[tuple[str, str, str, str]]) -> None:
        """Each has a trust or verdict, its name, a title and a text."""
        grid = self._grid([_MARK_WIDTH, _TEXT_WIDTH - _MARK_WIDTH], len(lines), ("top", "bottom", "insideH"))
        for (mark, words), (trust, name, title, text) in zip(grid, lines, strict=True):
            _write(mark.paragraphs[0], name, True, _MARKS.get(trust, _MUTED))
            _write(words.paragraphs[0], f"{title.rstrip('.')}. ", True)
            _write(words.paragraphs[0], text)
        self.paragraph(style="Table Text")

    def _figures(self, figures: Sequence[blocks.Figure]) -> None:
        cells = self._grid([_TEXT_WIDTH / 2] * 2, 1, ())[0] if len(figures) > 1 else [self.file]
        for figure, holder in zip(figures, cells, strict=True):
            paragraph = holder.paragraphs[0] if len(figures) > 1 else self.paragraph(style="Table Text")
            content = io.BytesIO(self._pictures.encoded(figure.chart, "png"))
            picture = paragraph.add_run().add_picture(
                content, Mm(figure.chart.width * (0.98 if len(figures) > 1 else 1))
            )
            picture._inline.docPr.set("descr", _NOT_XML.sub("", figure.title))
            paragraph.paragraph_format.keep_with_next = True
            self._caption("Figure", figure.title, figure.guidance, holder.add_paragraph())
        if len(figures) > 1:
            self.paragraph(style="Table Text")

    def _markdown(self, source: str) -> None:
        lists, style, rows = list[str](), "Normal", list[list[str]]()
        for token in tokens_of(source):
            kind, _, edge = token.type.rpartition("_")
            if kind.endswith("_list"):
                lists = (
                    [*lists, "List Bullet" if kind == "bullet_list" else "List Number"]
                    if edge == "open"
                    else lists[:-1]
                )
            elif kind in ("heading", "blockquote"):
                style = (
                    "Normal"
                    if edge == "close"
                    else "Quote"
                    if kind == "blockquote"
                    else f"Heading {2 + (token.tag != 'h1')}"
                )
            elif token.type == "tr_open":
                rows.append([])
            elif token.type == "table_close":
                self._table(rows[0], rows[1:], range(len(rows[0])))
                rows = []
                self.paragraph(style="Table Text")
            elif token.type == "inline" and rows:
                rows[-1].append("".join(child.content for child in token.children or ()))
            elif token.type == "inline":
                _inline(
                    self.paragraph(
                        style=f"{lists[-1]}{f' {min(len(lists), 3)}' * (len(lists) > 1)}" if lists else style
                    ),
                    token.children or [],
                )
            elif token.content:
                _write(self.paragraph(), token.content.rstrip()).font.name = "Consolas"

    def block(self, block: blocks.Block) -> None:
        match block:
            case blocks.Paragraph() | blocks.Notice():
                self.paragraph(block.text)
            case blocks.Heading():
                self.paragraph(block.text, "Heading 2")
            case blocks.Markdown():
                self._markdown(block.source)
            case blocks.Table():
                for part in paging.parts_of(block):
                    self._caption("Table", part.caption).paragraph_format.keep_with_next = True
                    self._table(part.headings, part.rows, part.text_columns)
                    self.paragraph(part.note, "Note")
            case blocks.GroupTable():
                rows = tuple(
                    (row.name, term(f"trust_{row.trust}"), *(text for text, _ in row.cells)) for row in block.rows
                )
                self.block(blocks.Table(block.caption, block.headings, rows, frozenset({0, 1})))
            case blocks.Figures():
                self._figures(block.figures)
            case blocks.Checks():
                self.marked(
                    [(each.verdict, term(f"verdict_{each.verdict}"), each.title, each.message) for each in block.lines]
                )
            case blocks.Details():
                for name, text in block.entries:
                    _write(paragraph := self.paragraph(), f"{name}. ", True)
                    _write(paragraph, text)

    def section(self, title: str, headline: str, content: Iterable[blocks.Block]) -> None:
        self.paragraph(title, "Heading 1")
        if headline:
            self.paragraph(headline, "Headline")
        for block in content:
            self.block(block)


def _inline(paragraph: Any, tokens: Sequence[Any]) -> None:
    marks: dict[str, Any] = {}
    for token in tokens:
        if token.nesting > 0:
            marks[token.tag] = token.attrs.get("href", True)
        elif token.nesting < 0:
            address = marks.pop(token.tag, None)
            _write(paragraph, f" ({address})" if token.tag == "a" and not paragraph.text.endswith(address) else "")
        else:
            run = _write(
                paragraph,
                {"softbreak": " ", "hardbreak": "\n"}.get(token.type, token.content),
                "strong" in marks or None,
            )
            run.italic, run.font.strike = "em" in marks or None, "s" in marks or None
            run.font.name = "Consolas" if token.type == "code_inline" else None


def word_document(document: blocks.Document, pictures: Pictures, now: datetime) -> bytes:
    writer, logo = _Writer(document, pictures), current_theme().logo
    if logo and logo.media_type == "image/png":
        (paragraph := writer.paragraph()).alignment = WD_ALIGN_PARAGRAPH.RIGHT
        picture = paragraph.add_run().add_picture(io.BytesIO(logo.content))
        scale = min(Mm(50) / picture.width, Mm(12) / picture.height)
        picture.width, picture.height = round(picture.width * scale), round(picture.height * scale)
    writer.paragraph(document.title, "Title")
    for line in filter(None, (document.subtitle, document.group, document.period)):
        writer.paragraph(line, "Subtitle")
    writer.paragraph(" · ".join(filter(None, (document.author, document.date))), "Note")
    if document.notices:
        writer.section(term("data_doubts"), "", map(blocks.Paragraph, document.notices))
    if document.changes:
        writer.section(document.changes.title, document.changes.headline, document.changes.blocks)
    if findings := [each for each in document.sections if each.is_finding]:
        writer.paragraph(term("findings"), "Heading 1")
        writer.marked([(each.trust, term(f"trust_{each.trust}"), each.title, each.headline) for each in findings])
    for number, each in enumerate(document.sections, 1):
        writer.section(f"{number}  {each.title}", each.headline, each.blocks)
    writer.section(term("appendix"), "", document.appendix)
    about = writer.file.core_properties
    about.title, about.author, about.comments = (
        _NOT_XML.sub("", text)[:255] for text in (document.title, document.author, "")
    )
    about.created = about.modified = now.astimezone(UTC)
    writer.file.save(saved := io.BytesIO())
    return _undated(saved)


def _undated(archive: io.BytesIO) -> bytes:
    """python-docx stamps each part with the clock, which would make equal reports differ."""
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(
                zipfile.ZipInfo(name),
                old.read(name),
                zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED,
            )
    return file.getvalue()
