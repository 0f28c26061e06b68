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
    sql_type: str = ""
    """For a column that a user's SQL reads. The whole source decides it, so that it is the same in every group."""

    @property
    def present(self) -> NDArray[np.bool_]:
        return self.values >= 0 if self.kind == "category" else ~np.isnan(self.values)

    def take(self, rows: NDArray[np.intp]) -> "Column":
        """These rows, with no trace of the others: a level that they do not have is gone."""
        return replace(self, values=self.values[rows]).without_unused_levels()

    def without_unused_levels(self) -> "Column":
        if self.kind != "category":
            return self
        if len(self.levels) > len(self.values):
            codes, values = np.unique(np.append(-1, self.values), return_inverse=True)
            used, values = codes[1:], (values[1:] - 1).astype(np.int32)
        else:
            occurs = np.bincount(self.values + 1, minlength=len(self.levels) + 1)[1:] > 0
            used, values = np.flatnonzero(occurs), np.append(np.cumsum(occurs) - 1, -1).astype(np.int32)[self.values]
        return replace(self, values=values, levels=tuple(self.levels[code] for code in used))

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
    is_part: bool = False
    """Whether these are one group's or period's rows, which may lack levels that the dataset has."""
    identifies: bool = True
    """Whether a report may say which row it means."""
    companions: Mapping[str, "Table"] = field(default_factory=dict)
    """What the analysis reads of further datasets, by the option that names each."""

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def spelling(self, name: str) -> str:
        """The key of a column that the spec also names in another letter case."""
        return name if name in self.columns else next(key for key in self.columns if key.casefold() == name.casefold())

    def row_names(self, rows: Iterable[int]) -> list[RowName]:
        """Each row's id or, where it has none, its 1-based number among the data rows; or else nothing."""
        if not self.identifies:
            return ["" for _ in rows]
        return [", ".join(filter(None, (values[row] for values in self.ids))) or self.number_of(row) for row in rows]

    def number_of(self, row: int) -> int:
        return int(row + 1 if self.numbers is None else self.numbers[row])

    @property
    def digest(self) -> str:
        columns = {name: column.digest for name, column in self.columns.items()}
        columns |= {f"\n{option}": table.digest for option, table in self.companions.items()}
        digest = hashlib.sha256(
            repr((columns, self.row_count, self.header, self.filtered, self.is_part, self.identifies)).encode()
        )
        for values in self.ids:
            digest.update("\0".join(values).encode() + b"\1")
        digest.update(b"" if self.numbers is None else self.numbers.tobytes())
        return digest.hexdigest()

    def first_disagreement(self, category: str, name: str) -> tuple[int, int] | None:
        """Two rows of one level of the category that have different values in this column."""
        rows = np.flatnonzero(self[category].present & self[name].present)
        _, firsts, places = np.unique(self[category].values[rows], return_index=True, return_inverse=True)
        earlier = rows[firsts[places]]
        differing = np.flatnonzero(self[name].values[rows] != self[name].values[earlier])
        return (int(earlier[differing[0]]), int(rows[differing[0]])) if len(differing) else None

    def first_repeat(self, categories: Sequence[str], filled: Sequence[str]) -> tuple[int, int] | None:
        """Two rows that agree in these categories, among those with a value in them and in the `filled` columns."""
        rows = np.flatnonzero(np.logical_and.reduce([self[name].present for name in (*categories, *filled)]))
        keys = np.array([self[name].values[rows] for name in categories])
        order = np.lexsort(keys)
        repeats = np.flatnonzero(~np.diff(keys[:, order]).any(axis=0))
        return (int(rows[order[repeats[0]]]), int(rows[order[repeats[0] + 1]])) if len(repeats) else None
