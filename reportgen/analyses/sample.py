"""The rows that an analysis can use, and its random numbers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.core.table import Column, RowName, Table
from reportgen.numeric.arrays import Integers
from reportgen.result import Dropped, Rows

# Sorting more rows than this would cost more than the analysis, and their order then changes only the last digit.
_MOST_SORTED = 100_000


@dataclass(frozen=True)
class Sample:
    table: Table
    rows: Rows
    positions: Integers | None
    """In the table; None for all of its rows as they stand."""

    @property
    def n(self) -> int:
        return self.rows.used

    def __getitem__(self, name: str) -> NDArray[Any]:
        values = self.table[name].values
        return values if self.positions is None else values[self.positions]

    def column(self, name: str) -> Column:
        """With only the levels that these rows have."""
        column = replace(self.table[name], values=self[name])
        return column.without_unused_levels()

    def only(self, places: Integers, others: Dropped) -> "Sample":
        """The rest are counted as these `others`."""
        return Sample(self.table, self.rows.without(replace(others, count=self.n - len(places))), self.in_table(places))

    def in_table(self, places: Integers) -> Integers:
        return places if self.positions is None else self.positions[places]

    def names(self, places: Integers) -> list[RowName]:
        return self.table.row_names(self.in_table(places))


def complete_rows(table: Table, names: Sequence[str], sorted_by: Sequence[str] | None = None) -> Sample:
    """The rows with a value in each of these columns. A dropped row is counted under the first that it lacks.

    They are sorted by value, so that neither rounding nor resampling depends on the order of the file.
    """
    rows, complete = Rows.of(table), np.ones(table.row_count, dtype=bool)
    for name in names:
        complete &= table[name].present
        rows = rows.without(Dropped("missing", rows.used - int(np.count_nonzero(complete)), name))
    keys = names if sorted_by is None else sorted_by
    if rows.used > _MOST_SORTED or not keys:
        return Sample(table, rows, np.flatnonzero(complete) if rows.used < table.row_count else None)
    positions = np.flatnonzero(complete)
    return Sample(table, rows, positions[np.lexsort([table[name].values[positions] for name in reversed(keys)])])


def split_by(codes: Integers, levels: Sequence[str]) -> dict[str, Integers]:
    """The places of each level that occurs, in the levels' order."""
    order = np.argsort(codes.astype(np.min_scalar_type(len(levels))), kind="stable")
    parts = np.split(order, np.cumsum(np.bincount(codes, minlength=len(levels)))[:-1])
    return {level: places for level, places in zip(levels, parts, strict=False) if len(places)}


@dataclass(frozen=True)
class Streams:
    """Random numbers that depend only on the seed, the analysis and what they are for."""

    seed: int
    identity: tuple[str, ...]

    def __call__(self, *purpose: str) -> np.random.Generator:
        digest = hashlib.sha256(repr((self.identity, purpose)).encode()).digest()
        return np.random.default_rng([self.seed, int.from_bytes(digest)])
