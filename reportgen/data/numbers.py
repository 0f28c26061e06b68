"""Reads a column of cells as numbers. Within each file, the whole column decides what its points and commas mean."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reportgen.core.problems import quoted
from reportgen.data.cells import Notation, RawColumn, literal
from reportgen.data.names import STORED_POINT

LARGEST = 1e100
"""Squares of numbers beyond this, or of a column wholly below its inverse, would overflow or vanish."""

_SYMBOLS = "[€$£¥₹%]"
_SPACES = " \u00a0\u202f\u2009"


def _pattern(decimal: str) -> str:
    point, other = f"[{decimal}{STORED_POINT}]", "," if decimal == "." else "."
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
        likely = {decimal or _likely_mark(each) for each in cells.notations}
        plain = None
        if likely == {"."}:
            plain = _plain_numbers(column, column.stored)
        elif likely == {","}:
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


def _likely_mark(notation: Notation) -> str | None:
    return notation.decimal or (None if notation.delimiter == ";" else ".")


def _code_value(code: str, decimal: str) -> float:
    digits = re.sub(f"[^-+0-9eE{decimal}]", "", re.sub("[−–(]", "-", code))
    return float(digits.replace(",", "."))


def _plain_numbers(column: RawColumn, text: str) -> NDArray[np.float64] | None:
    """The common case in one pass: every cell is a number as a program writes it, or missing."""
    cast = f"TRY_CAST(replace({text}, '{STORED_POINT}', '.') AS DOUBLE)"
    odd = f"CASE WHEN {column.filled} THEN 'Infinity'::DOUBLE END"
    # DuckDB reads 1_000 as a number, but in a data file it is a code.
    values = column.cells.floats(
        f"CASE WHEN contains({column.stored}, '_') THEN {odd} ELSE coalesce({cast}, {odd}) END"
    )
    return None if np.isinf(values).any() else values


@dataclass(frozen=True)
class _Tally:
    """Of one file's filled cells in a column."""

    part: int
    total: int
    by_point: int
    """How many are numbers if the decimal mark is a point."""
    by_comma: int
    by_either: int
    has_points: bool
    has_commas: bool
    symbols: list[str] | None

    @property
    def best_mark(self) -> str:
        return "," if self.by_comma > self.by_point else "."

    def has(self, mark: str) -> bool:
        return self.has_points if mark == "." else self.has_commas

    def shown_mark(self, notation: Notation) -> str | None:
        """By this column, or else by the rest of its file."""
        if self.by_point != self.by_comma:
            return self.best_mark
        # Between commas, one quoted 1,5 is as likely a list as a number.
        return None if notation.decimal == notation.delimiter and self.has_points else notation.decimal


def _fits(column: RawColumn, mark: str) -> str:
    return f"regexp_full_match({column.numeral}, {literal(_PATTERNS[mark])})"


def _formatted_numbers(column: RawColumn, decimal: str | None, required: bool) -> NDArray[np.float64] | None:
    cells, text, filled = column.cells, column.text, column.filled
    symbol = f"regexp_extract({text}, '{_SYMBOLS}')"
    query = (
        "SELECT part, count(*), count_if(point), count_if(comma), count_if(point OR comma), "
        "bool_or(contains(cell, '.')), bool_or(contains(cell, ',')), list(DISTINCT symbol) FILTER (point OR comma) "
        f"FROM (SELECT {cells.part} AS part, {column.numeral} AS cell, {_fits(column, '.')} AS point, "
        f"{_fits(column, ',')} AS comma, {symbol} AS symbol FROM cells WHERE {filled}) GROUP BY part ORDER BY part"
    )
    tallies = [_Tally(*row) for row in cells.connection.execute(query).fetchall()]
    if not tallies:
        return np.full(cells.row_count, np.nan)
    numbers = sum(each.by_either for each in tallies)
    if 2 * numbers <= sum(each.total for each in tallies) and not required:
        return None
    for tally in tallies:
        _refuse_misfits(column, tally, decimal or tally.best_mark, required, any_numbers=bool(numbers))
    marks = ["."] * len(cells.notations)
    for tally in tallies:
        marks[tally.part] = decimal or _mark_of(column, tally, tallies)
    symbols = {each for tally in tallies for each in tally.symbols or ()}
    # A bare number beside prices is a price, but beside percentages it may be a share.
    if len(symbols - {""}) > 1 or symbols == {"", "%"}:
        first = cells.first(symbol, filled)[1]
        row, cell = cells.first(text, f"{filled} AND {symbol} <> {literal(first)}")
        example = quoted(cells.first(text, filled)[1])
        message = f"The column {quoted(column.name)} mixes units: {example} and {quoted(cell)}."
        raise cells.refusal(row, message, "Convert them all to one unit.")
    signed = f"translate({column.numeral}, '−–(', '---')"
    digits = {mark: f"regexp_replace({signed}, '[^-+0-9eE{mark}{STORED_POINT}]', '', 'g')" for mark in ".,"}
    own = f"if({marks}[{cells.part} + 1] = '.', {digits['.']}, {digits[',']})"
    return cells.floats(f"CASE WHEN {filled} THEN translate({own}, ',{STORED_POINT}', '..')::DOUBLE END")


def _refuse_misfits(column: RawColumn, tally: _Tally, mark: str, required: bool, any_numbers: bool) -> None:
    cells, name = column.cells, quoted(column.name)
    if not (misfits := tally.total - (tally.by_point if mark == "." else tally.by_comma)):
        return
    row, cell = cells.first(
        column.text, f"{cells.part} = {tally.part} AND {column.filled} AND NOT {_fits(column, mark)}"
    )
    others = f" and {misfits - 1:,} more such cell{'s' if misfits > 2 else ''}" if misfits > 1 else ""
    if decimal_marks(cell):
        message = f"The column {name} has the decimal mark {quoted(mark)}, but also holds {quoted(cell)}{others}."
        raise cells.refusal(row, message, "Write all its numbers the same way, or correct `decimal`.")
    remedy = "Correct the cell, or add it to `missing` if it stands for no value."
    if not any_numbers:
        remedy = "Name a column of numbers here."
    elif not required:
        remedy += " If the column holds codes, give it `type: category`."
    raise cells.refusal(row, f"The column {name} should hold numbers, but has {quoted(cell)}{others}.", remedy)


def _mark_of(column: RawColumn, own: _Tally, everyone: Sequence[_Tally]) -> str:
    """A file with only the likes of 1,234 or 1.234 reads both ways.

    It follows the other files that have its delimiter, but gains a factor of 1,000 only if they too mark thousands.
    """
    cells, notation = column.cells, column.cells.notations[own.part]
    if (shown := own.shown_mark(notation)) or not (own.has_points or own.has_commas):
        return shown or "."
    seen = "." if own.has_points else ","
    alike = [
        (each, mark)
        for each in everyone
        if (theirs := cells.notations[each.part]).delimiter == notation.delimiter and (mark := each.shown_mark(theirs))
    ]
    if len(marks := {mark for _, mark in alike}) == 1 and (seen in marks or any(each.has(seen) for each, _ in alike)):
        return marks.pop()
    if not marks and seen == "." == _likely_mark(notation):
        return "."
    condition = f"{cells.part} = {own.part} AND {column.filled} AND contains({column.numeral}, '{seen}')"
    row, cell = cells.first(column.text, condition)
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
