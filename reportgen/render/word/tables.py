"""Word tables: a journal's, with few rules and aligned decimals, and plain grids for layout."""

from collections.abc import Iterable, Sequence
from typing import Any
from xml.sax.saxutils import escape

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm

from reportgen.core.colours import INK, RULE
from reportgen.document import paging
from reportgen.document.blocks import PageTable
from reportgen.render.word.markup import element, storable
from reportgen.render.word.pages import TEXT_WIDTH, style_id

# In millimetres. A column's width allows for the wider font that stands in where Calibri is missing.
_DIGIT, _WIDE_DIGIT, _WIDE_BOLD_DIGIT = 1.61, 2.12, 2.3
_SLACK = 1.2
_WIDEST_WORD = 50
_CELL_MARGIN = 1.2
_NARROW_TABLE = 0.55 * TEXT_WIDTH
_HEADING_FRAME = (
    f'<w:tcBorders><w:bottom w:val="single" w:sz="4" w:color="{INK[1:]}"/></w:tcBorders><w:vAlign w:val="bottom"/>'
)


def _empty(file: Any, widths: Sequence[float], rules: Iterable[str], colour: str, margin: float) -> Any:
    table = file.add_table(0, len(widths))
    table.autofit = False
    layout = table._tbl.tblPr.find(qn("w:tblLayout"))
    layout.addprevious(
        element("tblBorders", *(element(side, val="single", sz="4", color=colour[1:]) for side in rules))
    )
    margins = (element(side, w=str(Mm(margin).twips), type="dxa") for side in ("left", "right"))
    layout.addnext(element("tblCellMar", *margins))
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Mm(width)
    return table


def add_grid(file: Any, widths: Sequence[float], rows: int, style: str, ruled: bool) -> list[Any]:
    """Returns each row's cells."""
    table, cells = _empty(file, widths, ("top", "bottom", "insideH") * ruled, RULE, 0), []
    for _ in range(rows):
        (row := table.add_row())._tr.get_or_add_trPr().append(element("cantSplit"))
        cells.append(row.cells)
        for cell in cells[-1]:
            cell.paragraphs[0]._p.style = style_id(style)
    return cells


def add_table(file: Any, table: PageTable) -> Any:
    """Its rows are written as XML, since python-docx is slow to make thousands of cells one by one."""
    widths = _widths(table)
    made = _empty(file, widths, ("top", "bottom"), INK, _CELL_MARGIN)
    made._tbl.tblPr.append(element("tblCaption", val=storable(table.caption)[:255]))
    lines = (table.headings, *table.rows)
    columns = [_alignments(table, place) for place in range(len(widths))]
    for number, (texts, *alignments) in enumerate(zip(lines, *columns, strict=True)):
        style = style_id("Table Text" if number else "Table Heading")
        layout = f'<w:pStyle w:val="{style}"/>' + "<w:keepNext/>" * _stays_with_next(table, number)
        cells = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{Mm(width).twips}" w:type="dxa"/>{"" if number else _HEADING_FRAME}</w:tcPr>'
            f"<w:p><w:pPr>{layout}{alignment}</w:pPr>"
            f'<w:r><w:t xml:space="preserve">{escape(storable(text))}</w:t></w:r></w:p></w:tc>'
            for text, width, alignment in zip(texts, widths, alignments, strict=True)
        )
        marks = "<w:cantSplit/>" + "<w:tblHeader/>" * (not number)
        made._tbl.append(parse_xml(f"<w:tr {nsdecls('w')}><w:trPr>{marks}</w:trPr>{cells}</w:tr>"))
    return made


def _stays_with_next(table: PageTable, number: int) -> bool:
    """The heading is row 0. A long table may break, but not within two rows of either end."""
    last = len(table.rows)
    return bool(table.note) if number == last else last <= paging.LONGEST_UNBROKEN or number in (0, 1, last - 1)


def _alignments(table: PageTable, place: int) -> list[str]:
    """For a column's heading and cells. Numbers are flush right, less what brings their decimal points into line."""
    if place in table.text_columns:
        follows_numbers = place and place - 1 not in table.text_columns
        return [f'<w:ind w:left="{Mm(_DIGIT).twips}"/>' if follows_numbers else ""] * (len(table.rows) + 1)
    pads = ["", *paging.padding([row[place] for row in table.rows])]
    return [f'<w:ind w:right="{Mm(_DIGIT * paging.text_width(pad)).twips}"/><w:jc w:val="right"/>' for pad in pads]


def _needs(table: PageTable, place: int) -> tuple[float, float]:
    """The widths at which a column's words and numbers stay whole, and at which nothing in it wraps."""
    heading, cells = table.headings[place], [row[place] for row in table.rows]
    if place not in table.text_columns:
        cells = [cell + pad for cell, pad in zip(cells, paging.padding(cells), strict=True)]
    lines = [(heading, _WIDE_BOLD_DIGIT), *((cell, _WIDE_DIGIT) for cell in cells)]
    word = max(digit * paging.text_width(word) for line, digit in lines for word in line.split(" "))
    line = max(digit * paging.text_width(line) for line, digit in lines)
    room = 2 * _CELL_MARGIN + _SLACK + _DIGIT * (place > 0 and place in table.text_columns)
    return min(word, _WIDEST_WORD) + room, line + room


def _widths(table: PageTable) -> list[float]:
    """Each column gets what keeps its words whole, then what saves it from wrapping, then an equal share."""
    least, unwrapped = zip(*(_needs(table, place) for place in range(len(table.headings))), strict=True)
    if sum(least) >= TEXT_WIDTH:
        return [each * TEXT_WIDTH / sum(least) for each in least]
    if sum(unwrapped) > TEXT_WIDTH:
        share = (TEXT_WIDTH - sum(least)) / (sum(unwrapped) - sum(least))
        return [low + share * (high - low) for low, high in zip(least, unwrapped, strict=True)]
    spare = max((_NARROW_TABLE if len(least) < 4 else TEXT_WIDTH) - sum(unwrapped), 0)
    return [each + spare / len(unwrapped) for each in unwrapped]
