"""Typed columns: what the readers produce and the analyses consume."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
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

    def take(self, rows: NDArray[np.intp]) -> "Column":
        """These rows, with no trace of the others: a level that they do not have is gone."""
        values = self.values[rows]
        if self.kind != "category":
            return replace(self, values=values)
        codes, values = np.unique(np.append(-1, values), return_inverse=True)
        levels = tuple(self.levels[code] for code in codes[1:])
        return replace(self, values=(values[1:] - 1).astype(np.int32), levels=levels)

    @cached_property
    def digest(self) -> str:
        """Of the content, without the label and unit."""
        digest = hashlib.sha256(repr((self.kind, self.levels, self.ordered)).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()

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
    numbers: NDArray[np.intp] | None = None
    """Each row's number among the data rows, once a `where` has left gaps."""
    filtered: int = 0
    """How many rows the analysis's own `where` left out."""

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def spelling(self, name: str) -> str:
        """The key of a column that the spec also names in another letter case."""
        return name if name in self.columns else next(key for key in self.columns if key.casefold() == name.casefold())

    def row_names(self, rows: Iterable[int]) -> list[RowName]:
        """Each row's id or, where it has none, its 1-based number among the data rows."""
        return [", ".join(filter(None, (values[row] for values in self.ids))) or self.number_of(row) for row in rows]

    def number_of(self, row: int) -> int:
        return int(row + 1 if self.numbers is None else self.numbers[row])

    @property
    def digest(self) -> str:
        columns = {name: column.digest for name, column in self.columns.items()}
        digest = hashlib.sha256(repr((columns, self.row_count, self.header, self.filtered)).encode())
        for values in self.ids:
            digest.update("\0".join(values).encode() + b"\1")
        digest.update(b"" if self.numbers is None else self.numbers.tobytes())
        return digest.hexdigest()

    def first_repeat(self, categories: Sequence[str], filled: Sequence[str]) -> tuple[int, int] | None:
        """Two rows that agree in these categories, among those with a value in them and in the `filled` columns."""
        rows = np.flatnonzero(np.logical_and.reduce([self[name].present for name in (*categories, *filled)]))
        keys = np.array([self[name].values[rows] for name in categories])
        order = np.lexsort(keys)
        repeats = np.flatnonzero(~np.diff(keys[:, order]).any(axis=0))
        return (int(rows[order[repeats[0]]]), int(rows[order[repeats[0] + 1]])) if len(repeats) else None
