"""What is probably a mistake in data that can still be read. Each is judged on one report's own rows."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from reportgen.core.problems import quoted
from reportgen.core.table import Column, Table
from reportgen.data.names import folded

_USUAL_CODES = (-9999, -999, -999.9, -200, -99, -99.9, -9, 99, 999, 999.9, 9999, 99999, -99999)
_FEWEST_SUMMED = 4
_IF_TOTALS = "If that is a totals row, remove it or leave it out with `where`."


def suspicions(tables: Mapping[str, Table]) -> list[str]:
    found: dict[str, None] = {}
    seen: set[int] = set()
    for table in tables.values():
        for name, column in table.columns.items():
            if id(column) not in seen:
                seen.add(id(column))
                look = _in_numbers if column.kind == "number" else _in_levels
                found |= dict.fromkeys(look(quoted(name), column, table))
    return list(found)


def suspicions_of_groups(by: Mapping[str, Column]) -> list[str]:
    """For the overview, since no group's own rows can show that it has a twin."""
    return [text for name, column in by.items() for text in _in_levels(quoted(name), column, Table())]


def likely_codes(column: Column) -> list[float]:
    """Usual codes for no value that lie far from the column's other values."""
    values, found = column.values, []
    if len(values) <= _FEWEST_SUMMED:
        return []
    for extreme in sorted({float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}.intersection(_USUAL_CODES)):
        rest = values[(values != extreme) & column.present]
        gap = np.abs(rest - extreme).min() if len(rest) > 2 else 0
        # A negative code stands out among values that are never negative, however widely those are spread.
        if len(rest) > 2 and (
            gap > np.ptp(rest) > 0 or (extreme < -9 and rest.min() > extreme / 4 and rest.mean() > 0)
        ):
            found.append(extreme)
    return found


def _in_numbers(name: str, column: Column, table: Table) -> Iterator[str]:
    values = column.values
    if len(values) <= _FEWEST_SUMMED:
        return
    for code in likely_codes(column):
        yield (
            f"The column {name} holds {code:g} in {np.count_nonzero(values == code):,} of its rows, far from its other "
            f"values. If that stands for no value, add `missing: [{code:g}]`."
        )
    highest = float(np.fmax.reduce(values))
    for row, rest in ((len(values) - 1, values[:-1]), (0, values[1:])):
        could_be = values[row] == highest > 0 and np.count_nonzero(rest[:100] > 0) >= _FEWEST_SUMMED
        if could_be and abs(np.nansum(rest) / highest - 1) < 1e-4:
            which = f"Data row {table.number_of(row):,}" if table.identifies else "One row"
            yield f"{which} of {name} is the sum of all the others. {_IF_TOTALS}"


def _in_levels(name: str, column: Column, table: Table) -> Iterator[str]:
    spellings: dict[str, list[str]] = {}
    for level in column.levels:
        spellings.setdefault(re.sub(r"\s", "", folded(level)), []).append(level)
    if twins := next((levels for levels in spellings.values() if len(levels) > 1), None):
        # The levels may be the names of subjects.
        example = f", such as {quoted(twins[0])} and {quoted(twins[1])}" if table.identifies else ""
        yield (
            f"The column {name} has levels that differ only in case or spacing{example}. "
            "They are counted apart; if they are one, spell them alike or use `derive`."
        )
    if total := next(
        (spellings[word][0] for word in ("total", "totals", "grandtotal", "subtotal") if word in spellings), None
    ):
        yield f"The column {name} has the level {quoted(total)}. {_IF_TOTALS}"
