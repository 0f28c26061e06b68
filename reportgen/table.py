"""Typed columns: what the readers produce and the analyses consume."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["number", "category", "date"]
RowName = int | str


@dataclass(frozen=True)
class Column:
    """Numbers and dates (seconds since 1970) are floats, NaN if missing. Categories index `levels`, -1 if missing."""

    kind: Kind
    values: NDArray[Any]
    levels: tuple[str, ...] = ()
    ordered: bool = False
    """Whether the levels' order is meant: declared, or that of numbers."""
    label: str = ""
    unit: str = ""

    @property
    def present(self) -> NDArray[np.bool_]:
        return self.values >= 0 if self.kind == "category" else ~np.isnan(self.values)

    def levels_in_use(self) -> list[str]:
        counts = np.bincount(self.values[self.present], minlength=len(self.levels))
        return [self.levels[code] for code in np.flatnonzero(counts)]


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column] = field(default_factory=dict)
    """By the spec's spelling of each name."""
    row_count: int = 0
    ids: tuple[NDArray[np.object_], ...] = ()
    header: tuple[str, ...] = ()
    """Every column of the source, loaded or not."""

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def row_names(self, rows: Iterable[int]) -> list[RowName]:
        """Each row's id or, where it has none, its 1-based number among the data rows."""
        return [", ".join(filter(None, (values[row] for values in self.ids))) or int(row) + 1 for row in rows]

    def first_repeat(self, categories: Sequence[str], filled: Sequence[str]) -> tuple[int, int] | None:
        """Two rows that agree in these categories, among those with a value in them and in the `filled` columns."""
        rows = np.flatnonzero(np.logical_and.reduce([self[name].present for name in (*categories, *filled)]))
        keys = np.array([self[name].values[rows] for name in categories])
        order = np.lexsort(keys)
        repeats = np.flatnonzero(~np.diff(keys[:, order]).any(axis=0))
        return (int(rows[order[repeats[0]]]), int(rows[order[repeats[0] + 1]])) if len(repeats) else None
