"""The one design matrix: predictors, with their levels, powers and products, as columns of numbers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from reportgen.numeric.arrays import Floats

Values = Mapping[str, NDArray[Any]]
"""By predictor: numbers in their own units, or the places of levels."""


@dataclass(frozen=True)
class Predictor:
    name: str
    levels: tuple[str, ...] = ()
    """None for a number. The first is the reference."""
    logged: bool = False
    degree: int = 1

    @property
    def term(self) -> str:
        return f"log({self.name})" if self.logged else self.name


@dataclass(frozen=True)
class Part:
    predictor: Predictor
    index: int
    """A level's place, or a power."""

    @property
    def name(self) -> str:
        if self.predictor.levels:
            return f"{self.predictor.name}[{self.predictor.levels[self.index]}]"
        return self.predictor.term + (f"^{self.index}" if self.index > 1 else "")


@dataclass(frozen=True)
class DesignColumn:
    """The product of its parts."""

    parts: tuple[Part, ...]

    @cached_property
    def name(self) -> str:
        return ":".join(part.name for part in self.parts)

    @cached_property
    def term(self) -> str:
        return ":".join(part.predictor.term for part in self.parts)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of its predictors."""
        return tuple(part.predictor.name for part in self.parts)


def subsets(names: Sequence[str], smallest: int) -> list[tuple[str, ...]]:
    return [subset for size in range(smallest, len(names) + 1) for subset in combinations(names, size)]


@dataclass(frozen=True)
class Design:
    predictors: tuple[Predictor, ...]
    interactions: tuple[tuple[str, ...], ...] = ()
    intercept: bool = True
    coding: Literal["treatment", "sum"] = "treatment"
    """A level's column is 1 in its own rows and, in the reference's rows, 0 or -1."""

    def __getitem__(self, name: str) -> Predictor:
        return next(each for each in self.predictors if each.name == name)

    @cached_property
    def terms(self) -> list[tuple[str, ...]]:
        """The predictors, then the interactions. Each brings those within it, or it would depend on the reference."""
        found: dict[frozenset[str], tuple[str, ...]] = {frozenset(names): names for names in self.interactions}
        for names in (subset for declared in self.interactions for subset in subsets(declared, 2)):
            found.setdefault(frozenset(names), names)
        return [*((each.name,) for each in self.predictors), *sorted(found.values(), key=len)]

    @cached_property
    def columns(self) -> list[DesignColumn]:
        """A number enters an interaction by its first power only."""
        columns = []
        # Without an intercept, the first category stands in for it and so needs no reference.
        whole = None if self.intercept else next((each for each in self.predictors if each.levels), None)
        for each in self.predictors:
            first = 0 if each is whole or len(each.levels) == 1 else 1
            columns += [
                DesignColumn((Part(each, index),)) for index in range(first, len(each.levels) or each.degree + 1)
            ]
        for names in self.terms[len(self.predictors) :]:
            choices = [[Part(self[name], i) for i in range(1, len(self[name].levels) or 2)] for name in names]
            columns += map(DesignColumn, product(*choices))
        return columns

    def matrix(self, values: Values, places: Iterable[int] | None = None) -> Floats:
        """A row for each of these columns, or for all."""
        columns = self.columns if places is None else [self.columns[place] for place in places]
        return self._products(columns, values, {})

    def averages(self, values: Values) -> dict[Part, float]:
        parts = {part for column in self.columns for part in column.parts}
        return {part: float(self._coded(part, values[part.predictor.name]).mean()) for part in parts}

    def at(self, setting: Values, averages: Mapping[Part, float]) -> Floats:
        """The matrix where some predictors are set, and the others are at their averages."""
        return self._products(self.columns, setting, averages)

    def _products(self, columns: Sequence[DesignColumn], values: Values, averages: Mapping[Part, float]) -> Floats:
        matrix = np.empty((len(columns), max(map(len, values.values()))))
        for row, column in zip(matrix, columns, strict=True):
            first, *others = (
                self._coded(part, values[name]) if name in values else averages[part]
                for part, name in zip(column.parts, column.names, strict=True)
            )
            row[:] = first
            for factor in others:
                row *= factor
        return matrix

    def _coded(self, part: Part, values: NDArray[Any]) -> NDArray[Any]:
        if part.predictor.levels:
            return values == part.index if self.coding == "treatment" else 1.0 * (values == part.index) - (values == 0)
        scaled = np.log(values) if part.predictor.logged else values
        return scaled if part.index == 1 else scaled**part.index
