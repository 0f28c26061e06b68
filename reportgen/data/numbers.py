"""Reads a column of cells as numbers. The whole column decides what its points and commas mean."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from reportgen.data.cells import RawColumn, literal
from reportgen.problems import quoted

LARGEST = 1e100
"""Squares of numbers beyond this, or of a column wholly below its inverse, would overflow or vanish."""

_SYMBOLS = "[€$£¥₹%]"
_SPACES = " \u00a0\u202f\u2009"


def _pattern(decimal: str) -> str:
    point, other = re.escape(decimal), "," if decimal == "." else "."
    groupings = (f"[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+" for marks in (other, _SPACES, "'’"))
    whole = "|".join(["[0-9]+", *groupings])
    digits = f"(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+−]?[0-9]+)?"
    sign, symbol = "[-+−–]?", f"[{_SPACES}]?{_SYMBOLS}[{_SPACES}]?"
    bracketed = f"(?:{symbol})?[(](?:{symbol})?{digits}(?:{symbol})?[)]"
    return f"(?:{bracketed}|{sign}{symbol}{digits}|{symbol}{sign}{digits}|{sign}{digits}(?:{symbol})?)"


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_COMPILED = {decimal: re.compile(pattern) for decimal, pattern in _PATTERNS.items()}


def decimal_marks(cell: str) -> set[str]:
    """The decimal marks under which this cell is a number."""
    return {decimal for decimal, pattern in _COMPILED.items() if pattern.fullmatch(cell.strip())}


def decimal_shown(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells can be read only with it and none only with the other."""
    marked = {cell for cell in cells if "." in cell or "," in cell}
    shown = {marks.pop() for cell in marked if len(marks := decimal_marks(cell)) == 1}
    return shown.pop() if len(shown) == 1 else None


def read_numbers(column: RawColumn, decimal: str | None, required: bool) -> NDArray[np.float64] | None:
    """None if most of the column is text and numbers are not `required`. Other text among numbers is refused."""
    cells = column.cells
    if column.stored_as == "number":
        values = cells.floats(f"{column.stored}::DOUBLE")
    else:
        plain = None
        if decimal == "." or (decimal is None and cells.decimal != "," and (cells.decimal or cells.delimiter != ";")):
            plain = _plain_numbers(column, column.stored)
        elif (decimal or cells.decimal) == ",":
            # A point would mark thousands here, so it is turned into something that is no number.
            plain = _plain_numbers(column, f"replace(replace({column.stored}, '.', 'x'), ',', '.')")
        found = _formatted_numbers(column, decimal, required) if plain is None else plain
        if found is None:
            return None
        values = found
    for code in column.missing:
        if marks := decimal_marks(code):
            values[values == _code_value(code, "." if "." in marks else ",")] = np.nan
    _check_range(column, values)
    return values


def _code_value(code: str, decimal: str) -> float:
    digits = re.sub(f"[^-+0-9eE{decimal}]", "", re.sub("[−–(]", "-", code))
    return float(digits.replace(",", "."))


def _plain_numbers(column: RawColumn, text: str) -> NDArray[np.float64] | None:
    """The common case in one pass: every cell is a number as a program writes it, or missing."""
    cast = f"TRY_CAST({text} AS DOUBLE)"
    odd = f"CASE WHEN {column.filled} THEN 'Infinity'::DOUBLE END"
    # DuckDB reads 1_000 as a number, but in a data file it is a code.
    values = column.cells.floats(
        f"CASE WHEN contains({column.stored}, '_') THEN {odd} ELSE coalesce({cast}, {odd}) END"
    )
    return None if np.isinf(values).any() else values


def _formatted_numbers(column: RawColumn, decimal: str | None, required: bool) -> NDArray[np.float64] | None:
    cells, text, filled = column.cells, column.text, column.filled
    fits = {mark: f"regexp_full_match({text}, {literal(pattern)})" for mark, pattern in _PATTERNS.items()}
    symbol = f"regexp_extract({text}, '{_SYMBOLS}')"
    total, by_point, by_comma, by_either, points, commas, symbols = cells.one(
        "SELECT count(*), count_if(point), count_if(comma), count_if(point OR comma), "
        "bool_or(contains(cell, '.')), bool_or(contains(cell, ',')), list(DISTINCT symbol) FILTER (point OR comma) "
        f"FROM (SELECT {text} AS cell, {fits['.']} AS point, {fits[',']} AS comma, {symbol} AS symbol "
        f"FROM cells WHERE {filled})"
    )
    if not total:
        return np.full(cells.row_count, np.nan)
    if 2 * by_either <= total and not required:
        return None
    mark = decimal or ("," if by_comma > by_point else ".")
    name = quoted(column.name)
    if (misfits := total - (by_point if mark == "." else by_comma)) > 0:
        row, cell = cells.first(text, f"{filled} AND NOT {fits[mark]}")
        others = f" and {misfits - 1:,} more such cell{'s' if misfits > 2 else ''}" if misfits > 1 else ""
        if decimal_marks(cell):
            message = f"The column {name} has the decimal mark {quoted(mark)}, but also holds {quoted(cell)}{others}."
            raise cells.refusal(row, message, "Write all its numbers the same way, or correct `decimal`.")
        remedy = "Correct the cell, or add it to `missing` if it stands for no value."
        if not by_either:
            remedy = "Name a column of numbers here."
        elif not required:
            remedy += " If the column holds codes, give it `type: category`."
        raise cells.refusal(row, f"The column {name} should hold numbers, but has {quoted(cell)}{others}.", remedy)
    if decimal is None and by_point == by_comma and (points or commas):
        mark = _settled_by_file(column, "." if points else ",")
    # A bare number beside prices is a price, but beside percentages it may be a share.
    if len(set(symbols) - {""}) > 1 or set(symbols) == {"", "%"}:
        first = cells.first(symbol, filled)[1]
        row, cell = cells.first(text, f"{filled} AND {symbol} <> {literal(first)}")
        message = f"The column {name} mixes units: {quoted(cells.first(text, filled)[1])} and {quoted(cell)}."
        raise cells.refusal(row, message, "Convert them all to one unit.")
    digits = f"regexp_replace(translate({text}, '−–(', '---'), '[^-+0-9eE{mark}]', '', 'g')"
    return cells.floats(f"CASE WHEN {filled} THEN replace({digits}, ',', '.')::DOUBLE END")


def _settled_by_file(column: RawColumn, seen: str) -> str:
    """The decimal mark for a column such as 1,234 or 1.234, which reads both ways."""
    cells = column.cells
    if cells.decimal and not (cells.decimal == cells.delimiter and seen == "."):
        return cells.decimal
    if cells.decimal is None and seen == "." and cells.delimiter != ";":
        return "."
    row, cell = cells.first(column.text, f"{column.filled} AND contains({column.text}, '{seen}')")
    message = (
        f"In the column {quoted(column.name)}, the {quoted(seen)} of {quoted(cell)} may mark decimals or thousands."
    )
    raise cells.refusal(row, message, "Give the dataset its decimal mark: `decimal: '.'` or `decimal: ','`.")


def _check_range(column: RawColumn, values: NDArray[np.float64]) -> None:
    largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    if largest > LARGEST or 0 < largest < 1 / LARGEST:
        row = int(np.nanargmax(np.abs(values)))
        message = f"The column {quoted(column.name)} holds {values[row]:g}, outside the sizes 1e-100 to 1e100."
        raise column.cells.refusal(row, message, "Use other units, or empty the cell if it stands for no value.")
