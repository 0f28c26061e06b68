"""A dataset once it is read, and its view under one set of parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.core.problems import InputError, Problem
from reportgen.core.table import Column
from reportgen.data.cells import RawColumn
from reportgen.data.columns import identifiers, typed_column
from reportgen.data.expressions import Calculator
from reportgen.data.sandbox import for_sql
from reportgen.data.syntax import BadExpression, Expression
from reportgen.spec.analysis import Need
from reportgen.spec.dataset import ColumnOptions, Dataset
from reportgen.spec.source import KeyPath, Source

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Derived:
    """Stands for a column whose values wait for the parameters."""

    name: str
    need: Need


@dataclass(frozen=True)
class View:
    """Every row is still there; the masks say which are wanted."""

    columns: Mapping[str, Mapping[str, Column]]
    """By analysis, and then by the spec's spelling."""
    by: list[Column]
    ids: tuple[NDArray[np.object_], ...]
    time: Column | None
    kept: Mask | None
    kept_by_analysis: Mapping[str, Mask]
    is_cut: bool = False
    """Whether `kept` is also limited to a period."""
    kept_in_any_period: Mask | None = None


@dataclass
class Stored:
    name: str
    dataset: Dataset
    row_count: int
    header: tuple[str, ...]
    how_read: dict[str, Any]
    zone: str
    columns: dict[str, dict[str, Column | Derived]] = field(default_factory=dict)
    by: list[Column | Derived] = field(default_factory=list)
    """Empty if the dataset is not split."""
    ids: list[NDArray[np.object_] | Derived] = field(default_factory=list)
    time: Column | Derived | None = None
    """Only if it is to be cut to a period, or its age checked."""
    notices: list[Problem] = field(default_factory=list)
    expressions: dict[KeyPath, Expression] = field(default_factory=dict)
    """In the order in which they apply."""
    inputs: dict[str, Column] = field(default_factory=dict)
    """The columns that the expressions name."""
    derived_options: dict[str, ColumnOptions] = field(default_factory=dict)

    def view(self, params: Mapping[str, str], source: Source) -> View:
        derived, ids, masks = self._calculate(params, source) if self.expressions else ({}, {}, {})

        def settled(column: Column | Derived) -> Column:
            return derived[column] if isinstance(column, Derived) else column

        columns = {key: {name: settled(each) for name, each in own.items()} for key, own in self.columns.items()}
        own_masks = {str(keys[1]): mask for keys, mask in masks.items() if keys[0] == "analyses"}
        kept = masks.get(("datasets", self.name, "where"))
        return View(
            columns,
            list(map(settled, self.by)),
            tuple(ids[each.name] if isinstance(each, Derived) else each for each in self.ids),
            settled(self.time) if self.time else None,
            kept,
            own_masks,
        )

    def _calculate(
        self, params: Mapping[str, str], source: Source
    ) -> tuple[dict[Derived, Column], dict[str, NDArray[np.object_]], dict[KeyPath, Mask]]:
        used = [self.time, *self.by, *(column for own in self.columns.values() for column in own.values())]
        waiting_ids = [each for each in self.ids if isinstance(each, Derived)]
        derived, ids, masks, problems = {}, {}, {}, []
        with Calculator(self.inputs, self.row_count, params, self.zone) as calculator:
            for keys, expression in self.expressions.items():
                name = str(keys[-1])
                try:
                    if keys[2] == "where":
                        masks[keys] = calculator.condition(expression)
                        continue
                    options = self.derived_options.get(name, ColumnOptions())
                    raw = RawColumn(
                        calculator.values(expression, f"The derived column {name!r}"), 0, name, options.missing
                    )
                    calculator.add(name, for_sql(typed_column(raw, "as written", options, self.dataset), raw))
                    for wanted in {each for each in used if isinstance(each, Derived) and each.name == name}:
                        derived[wanted] = for_sql(typed_column(raw, wanted.need, options, self.dataset), raw)
                    ids[name] = identifiers(raw) if Derived(name, "group") in waiting_ids else np.empty(0, dtype=object)
                except BadExpression as error:
                    remedy = "Put double quotes around column names with spaces, and single quotes around text."
                    problems.append(source.problem(keys, f"This SQL cannot be evaluated: {error}.", remedy))
                    # What follows a broken column would only echo it.
                    if keys[2] == "derive":
                        break
        if problems:
            raise InputError(*problems)
        return derived, ids, masks
