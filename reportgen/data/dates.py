"""Reads a column of cells as dates. One format must fit the whole column, and only one."""

import re
from datetime import date
from itertools import product

import duckdb
import numpy as np
from numpy.typing import NDArray

from reportgen.core.problems import quoted
from reportgen.data.cells import RawColumn, literal

_ISO = "ISO"
_WITH_OFFSET = "^[0-9]{4}-.*:[0-9.]+ ?(Z|UTC|GMT|[-+][0-9:]+|[A-Za-z]+/[-A-Za-z_/]+)$"
# Among dates of this century alone, a two-digit year so far ahead is a due date and not a very old person's birth.
_YEARS_AHEAD = 10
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


def read_dates(
    column: RawColumn, date_format: str | None, latest_year: int | None, required: bool
) -> NDArray[np.float64] | None:
    """Seconds since 1970. None if the column is not one of dates and they are not `required`."""
    cells = column.cells
    if column.stored_as == "date":
        return cells.floats(f"epoch({column.stored})")
    if not (examples := column.first_cells()):
        return np.full(cells.row_count, np.nan) if required else None
    formats = _plausible_formats(column, examples, date_format)
    if not formats and not required:
        return None
    readings = {each: _seconds(column, each) for each in formats or [date_format or _ISO]}
    misfits = {each: np.count_nonzero(np.isinf(seconds)) for each, seconds in readings.items()}
    best, *rivals = (each for each, count in misfits.items() if count == min(misfits.values()))
    seconds, name = readings[best], quoted(column.name)
    if misfits[best]:
        if misfits[best] >= np.count_nonzero(np.isfinite(seconds)) and not required:
            return None
        row, cell = _first(column, np.isinf(seconds))
        remedy = "Correct the cell, add it to `missing`, or give the dataset a `date_format` such as '%d/%m/%Y'."
        raise cells.refusal(row, f"The column {name} should hold dates, but has {cell}.", remedy)
    for rival in rivals:
        if (differs := np.abs(readings[rival] - seconds) > 0).any():
            row, cell = _first(column, differs)
            message = f"The dates in the column {name}, such as {cell}, read as day first and as month first."
            raise cells.refusal(row, message, f"Give the dataset `date_format: '{best}'` or `date_format: '{rival}'`.")
    return _in_their_century(column, seconds, latest_year) if "%y" in best.replace("%-", "%") else seconds


def _first(column: RawColumn, marked: NDArray[np.bool_]) -> tuple[int, str]:
    row, cell = column.cells.first(column.text, f"rowid = {np.argmax(marked)}")
    return row, quoted(cell)


def _seconds(column: RawColumn, date_format: str) -> NDArray[np.float64]:
    """Infinite for a filled cell that does not fit."""
    misfit = f"CASE WHEN {column.filled} THEN 'Infinity'::DOUBLE END"
    # Trimming a cell takes longer than parsing it, so that is left for those that need it.
    cell = column.stored if column.stored_as == "text" else column.text
    is_plain = f"{cell} >= '1' AND ({cell} LIKE '____-__-__' OR {cell} LIKE '____-__-_____:__:__')"
    quick = (
        f"if({is_plain}, TRY_CAST({cell} AS TIMESTAMP), NULL)" if date_format == _ISO else _parsed(cell, date_format)
    )
    parsed = f"coalesce(epoch({quick}), epoch({_parsed(column.text, date_format)}), {misfit})"
    # A code for no value, such as 9999-12-31, may itself read as a date.
    return column.cells.floats(f"CASE WHEN {column.filled} THEN {parsed} END" if column.missing else parsed)


def _in_their_century(column: RawColumn, seconds: NDArray[np.float64], latest_year: int | None) -> NDArray[np.float64]:
    """DuckDB has put two-digit years between 1969 and 2068.

    Those that are then in the future move back if that brings the column together, as with births from 44 to 75.
    """
    rows = np.flatnonzero(~np.isnan(seconds))
    months = seconds[rows].astype("datetime64[s]").astype("datetime64[M]")
    years, this_year = months.astype(np.int64) // 12 + 1970, date.today().year
    latest = latest_year or this_year
    shifts = (latest - years) // 100 * 100
    if not latest_year and np.ptp(years + shifts) >= np.ptp(years):
        if years.max() <= this_year + (_YEARS_AHEAD if years.min() >= 2000 else 0):
            return seconds
        row, cell = _first(column, seconds == np.nanmax(seconds))
        message = (
            f"The two-digit year of {cell} in the column {quoted(column.name)} "
            f"may be {years.max() - 100} or {years.max()}."
        )
        remedy = "Give the column a `latest_year`: the last in which any of its dates can lie."
        raise column.cells.refusal(row, message, remedy)
    seconds[rows] += ((months + 12 * shifts).astype("datetime64[s]") - months).astype(float)
    return seconds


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
    """A time with an offset is an instant, which the cast puts on the clocks of the connection's zone."""
    if date_format == _ISO:
        parsed = (
            f"CASE WHEN regexp_matches({text}, '{_WITH_OFFSET}') THEN TRY_CAST({text} AS TIMESTAMPTZ)::TIMESTAMP "
            f"WHEN regexp_matches({text}, '^[0-9]{{4}}-') THEN TRY_CAST({text} AS TIMESTAMP) END"
        )
    else:
        parsed = f"try_strptime({text}, {literal(date_format)})::TIMESTAMP"
    # %Y would otherwise take 24 for the year 24.
    return f"list_filter([{parsed}], lambda moment: year(moment) BETWEEN 1000 AND 9999)[1]"
