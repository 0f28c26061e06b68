"""Reads a column of cells as dates. One format must fit the whole column, and only one."""

import re
from itertools import product

import duckdb
import numpy as np
from numpy.typing import NDArray

from reportgen.data.cells import RawColumn, literal
from reportgen.problems import quoted

_ISO = "ISO"
_WITH_OFFSET = "^[0-9]{4}-.*:[0-9.]+ ?(Z|UTC|[-+][0-9:]+)$"
_DAYS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d.%m.%Y", "%d.%m.%y"),
    *(f"{first}{mark}{year}" for mark in "/-" for first in (f"%d{mark}%m", f"%m{mark}%d") for year in ("%Y", "%y")),
    *(
        day.format(month)
        for month in ("%b", "%B")
        for day in ("%d {} %Y", "{} %d, %Y", "%d-{}-%Y", "%d-{}-%y", "{} %Y")
    ),
)
_TIMES = (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_DATE_LIKE = re.compile(r"\d{1,4}[-./]\d{1,2}\b|(\d{1,2}[- ])?[A-Za-z]{3,9}[- ]\d")


def read_dates(column: RawColumn, date_format: str | None, required: bool) -> NDArray[np.float64] | None:
    """Seconds since 1970. None if the column is not one of dates and they are not `required`."""
    cells, filled = column.cells, column.filled
    if column.stored_as == "date":
        return cells.floats(f"epoch({column.stored})")
    examples = cells.connection.execute(f"SELECT {column.text} FROM cells WHERE {filled} LIMIT 20").fetchall()
    if not examples:
        return np.full(cells.row_count, np.nan) if required else None
    formats = _plausible_formats(column, [cell for (cell,) in examples], date_format)
    if not formats and not required:
        return None
    formats = formats or [date_format or _ISO]
    counts = ", ".join(f"count({_parsed(column.text, each)})" for each in formats)
    total, *parsed = cells.one(f"SELECT count(*), {counts} FROM cells WHERE {filled}")
    best, *rivals = (each for each, count in zip(formats, parsed, strict=True) if count == max(parsed))
    dates, name = _parsed(column.text, best), quoted(column.name)
    if max(parsed) < total:
        if 2 * max(parsed) <= total and not required:
            return None
        row, cell = cells.first(column.text, f"{filled} AND {dates} IS NULL")
        remedy = "Correct the cell, add it to `missing`, or give the dataset a `date_format` such as '%d/%m/%Y'."
        raise cells.refusal(row, f"The column {name} should hold dates, but has {quoted(cell)}.", remedy)
    for rival in rivals:
        differs = f"{filled} AND {dates} <> {_parsed(column.text, rival)}"
        if cells.one(f"SELECT count(*) FROM cells WHERE {differs}")[0]:
            row, cell = cells.first(column.text, differs)
            message = f"The dates in the column {name}, such as {quoted(cell)}, read as day first and as month first."
            raise cells.refusal(row, message, f"Give the dataset `date_format: '{best}'` or `date_format: '{rival}'`.")
    return cells.floats(f"CASE WHEN {filled} THEN epoch({dates}) END")


def _plausible_formats(column: RawColumn, examples: list[str], date_format: str | None) -> list[str]:
    """Those that read one of the column's first cells. ISO dates need no format, so they pass beside a declared one."""
    formats = [_ISO]
    if date_format:
        formats.append(date_format)
    elif not any(map(_DATE_LIKE.match, examples)):
        return []
    elif not all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in examples):
        formats += map("".join, product(_DAYS, _TIMES if any(":" in cell for cell in examples) else [""]))
    counts = ", ".join(f"count({_parsed('cell', each)})" for each in formats)
    try:
        parsed = column.cells.one(f"SELECT {counts} FROM unnest([{', '.join(map(literal, examples))}]) AS t(cell)")
    except duckdb.Error:
        remedy = "Use %d for the day, %m for the month and %Y for the year."
        raise column.cells.refusal(0, f"The `date_format` {quoted(date_format)} is not valid.", remedy) from None
    return [each for each, count in zip(formats, parsed, strict=True) if count]


def _parsed(text: str, date_format: str) -> str:
    if date_format == _ISO:
        parsed = (
            f"CASE WHEN getvariable('zone') <> '' AND regexp_matches({text}, '{_WITH_OFFSET}') "
            f"THEN timezone(getvariable('zone'), TRY_CAST({text} AS TIMESTAMPTZ)) "
            f"WHEN regexp_matches({text}, '^[0-9]{{4}}-') THEN TRY_CAST({text} AS TIMESTAMP) END"
        )
    else:
        parsed = f"try_strptime({text}, {literal(date_format)})::TIMESTAMP"
    # %Y would otherwise take 24 for the year 24.
    return f"CASE WHEN year({parsed}) BETWEEN 1000 AND 9999 THEN {parsed} END"
