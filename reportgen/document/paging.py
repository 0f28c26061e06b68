"""Fits tables to the page: wide ones are continued below, and decimal points are lined up."""

import re
import unicodedata
from dataclasses import replace

from reportgen.document.blocks import PageTable
from reportgen.document.wording import term
from reportgen.text.locale import conventions

# In widths of a digit at the tables' type size.
_PAGE_WIDTH = 92
_GUTTER = 2.2
_WIDEST_WORD = 24
_WRAPPED_TEXT = 18

LONGEST_UNBROKEN = 15
"""Tables of up to this many rows stay on one page."""


def parts_of(table: PageTable) -> list[PageTable]:
    """Itself, or parts that each repeat the first column."""
    widths = [_width(table, column) + _GUTTER for column in range(len(table.headings))]
    groups = [[0]]
    for column, width in enumerate(widths[1:], 1):
        if len(groups[-1]) > 1 and sum(widths[each] for each in groups[-1]) + width > _PAGE_WIDTH:
            groups.append([0])
        groups[-1].append(column)
    return [
        replace(
            table,
            caption=term("continued", caption=table.caption) if number else table.caption,
            headings=tuple(table.headings[column] for column in group),
            rows=tuple(tuple(row[column] for column in group) for row in table.rows),
            text_columns=frozenset(place for place, column in enumerate(group) if column in table.text_columns),
            note=table.note if group is groups[-1] else "",
        )
        for number, group in enumerate(groups)
    ]


def column_shares(table: PageTable) -> list[int] | None:
    """Percentages of the page, if all fits with room to spare. They save the printer from measuring every cell."""
    widths = []
    for column, heading in enumerate(table.headings):
        cells = [row[column] for row in table.rows]
        pads = [""] * len(cells) if column in table.text_columns else padding(cells)
        widest = max(map(text_width, (heading, *(cell + pad for cell, pad in zip(cells, pads, strict=True)))))
        widths.append(widest + _GUTTER * (1.7 if column in table.text_columns else 1))
    if len(widths) < 4 or sum(widths) > _PAGE_WIDTH:
        return None
    return [int(100 * width / sum(widths)) for width in widths]


def _width(table: PageTable, column: int) -> float:
    """The least that the column can take, with text wrapped but words and numbers whole."""
    cells = [row[column] for row in table.rows]
    words = [min(text_width(word), _WIDEST_WORD) for word in table.headings[column].split(" ")]
    if column not in table.text_columns:
        return max(*words, *(text_width(cell + pad) for cell, pad in zip(cells, padding(cells), strict=True)), 0)
    words += [min(text_width(word), _WIDEST_WORD) for cell in cells for word in cell.split(" ")]
    return max(*words, *(min(text_width(cell), _WRAPPED_TEXT) for cell in cells), 0)


def text_width(text: str) -> float:
    """In widths of a digit."""
    return sum(
        0.45 if c in " \u00a0\u202f’'.,:;()ijltfr" else 1.6 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


def padding(cells: list[str]) -> list[str]:
    """For each cell, the invisible text that brings its decimal point into line when set flush right."""
    group, decimal = map(re.escape, (conventions().group, conventions().decimal))
    pattern = re.compile(rf"(?:[<>]\s)?−?[\d{group}]+((?:{decimal}\d+)?%?)")
    fractions = [match[1] if (match := pattern.fullmatch(cell)) else None for cell in cells]
    longest = max(filter(None, fractions), key=len, default="")
    return ["" if fraction is None else re.sub(r"\d", "0", longest[len(fraction) :]) for fraction in fractions]


def has_long_word(text: str) -> bool:
    """One that must be broken if the table is to fit."""
    return len(text) > _WIDEST_WORD and any(len(word) > _WIDEST_WORD for word in text.split(" "))
