"""A design, fitted: its coefficients, and the sums of them that can be read and tested."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.analyses.modelling.options import INTERCEPT, Formula
from reportgen.analyses.sample import Sample
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.design import Design, DesignColumn, Part, Predictor, Values
from reportgen.numeric.inference import NORMAL, Inference, f_critical, f_p_value
from reportgen.numeric.least_squares import Fit
from reportgen.numeric.prediction import Prediction, predict
from reportgen.numeric.standard_errors import Uncertainty
from reportgen.result import Estimate, Test

# exp of more than this overflows in a square, and is beyond any use.
_LARGEST_LOGARITHM = 230
_ALIAS_TOLERANCE = 1e-6


def bounded_exp(values: Floats | float) -> Floats:
    return np.exp(np.clip(values, -_LARGEST_LOGARITHM, _LARGEST_LOGARITHM))


def exponentiated(estimate: Estimate, name: str = "") -> Estimate:
    value, low, high = bounded_exp(np.array([estimate.value, estimate.low, estimate.high])).tolist()
    return Estimate(name or estimate.name, estimate.term, value, math.nan, low, high, estimate.method)


def predictor_values(options: Formula, sample: Sample) -> tuple[dict[str, tuple[str, ...]], Values]:
    """The levels that the sample has of each predictor, and its values."""
    columns = {name: sample.column(name) for name in options.x}
    return {name: each.levels for name, each in columns.items()}, {name: each.values for name, each in columns.items()}


def design_of(options: Formula, levels: dict[str, tuple[str, ...]]) -> Design:
    return Design(
        tuple(Predictor(name, levels[name], options.is_logged(name), options.degree_of(name)) for name in options.x),
        tuple(tuple(map(options.spelt, names)) for names in options.interactions),
        getattr(options, "intercept", True),
    )


def rows_of(values: Values, rows: Integers | Mask) -> Values:
    return {name: each[rows] for name, each in values.items()}


@dataclass(frozen=True)
class Model:
    design: Design
    values: Values
    matrix: Floats
    uncertainty: Uncertainty
    inference: Inference
    df: float
    method: str

    @property
    def fit(self) -> Fit:
        return self.uncertainty.fit

    @property
    def exact(self) -> bool:
        return self.df != NORMAL and self.fit.exact

    @property
    def critical(self) -> float:
        return self.inference.critical(self.df)

    @cached_property
    def columns(self) -> list[DesignColumn]:
        """Those that have a coefficient. A place is an index into this list."""
        return [self.design.columns[index] for index in self.fit.kept]

    @cached_property
    def dropped(self) -> Integers:
        return np.setdiff1d(np.arange(len(self.design.columns)), self.fit.kept)

    @cached_property
    def averages(self) -> dict[Part, float]:
        return self.design.averages(self.values)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        numbers = (each.name for each in self.design.predictors if not each.levels)
        return {name: (float(self.values[name].min()), float(self.values[name].max())) for name in numbers}

    def places_of(self, name: str) -> list[int]:
        return [place for place, column in enumerate(self.columns) if name in column.names]

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for place, column in enumerate(self.columns):
            found.setdefault(column.term, []).append(place)
        return found

    def at(self, setting: Values, weights: Floats | float = 1.0) -> Prediction:
        """On the model's scale, with the predictors that are not set at their averages."""
        return predict(self.uncertainty, self.design.at(setting, self.averages), weights)

    def estimate(self, name: str, term: str, value: float, se: float) -> Estimate:
        if self.exact or math.isnan(value):
            return Estimate(name, term, float(value))
        interval = self.inference.interval(float(value), float(se), self.df)
        return Estimate(name, term, float(value), float(se), *interval, self.method)

    @cached_property
    def slopes(self) -> list[Estimate]:
        found = zip(self.columns, self.fit.slopes, self.uncertainty.slopes, strict=True)
        return [self.estimate("coefficient", column.name, value, se) for column, value, se in found]

    @property
    def coefficients(self) -> list[Estimate]:
        if not self.design.intercept:
            return self.slopes
        return [self.estimate("coefficient", INTERCEPT, self.fit.intercept, self.uncertainty.intercept), *self.slopes]

    def coefficient(self, term: str) -> Estimate:
        """Undefined if this fit has none."""
        found = (each for each in self.slopes if each.term == term and self.df > 0)
        return next(found, Estimate("coefficient", term, math.nan))

    def p_value(self, estimate: Estimate) -> float:
        return self.inference.p_value(estimate.value / estimate.se, self.df) if estimate.se > 0 else math.nan

    def coefficient_tests(self, name: str, method: str) -> list[Test]:
        dfs, critical = () if self.df == NORMAL else (self.df,), self.critical
        return [
            Test(name, each.term, each.value / each.se, dfs, self.p_value(each), method, critical)
            for each in self.coefficients
        ]

    def wald(self, term: str, places: Iterable[int], method: str = "", of_equality: bool = False) -> Test:
        """That these coefficients are all zero, or all equal. Its p-value is NaN if it cannot be formed."""
        weights = np.eye(len(self.columns))[:, list(places)]
        weights = np.diff(weights) if of_equality else weights
        dfs = weights.shape[1], self.df
        f = self.uncertainty.f(weights) if dfs[0] and self.df > 0 and not self.exact else math.nan
        return Test("f", term, f, dfs, f_p_value(f, *dfs), method, f_critical(self.inference.confidence, *dfs))

    @cached_property
    def _aliases(self) -> tuple[Floats, Floats]:
        return self.fit.slopes_of(self.matrix[self.dropped])

    def departures(self, rows: Floats, are_differences: bool = False) -> Mask:
        """For each dropped column and each of these points: whether it breaks the tie that made the column redundant.

        The data cannot say what happens at such a point.
        """
        slopes, means = self._aliases
        own, kept = rows[self.dropped], rows[self.fit.kept]
        if not are_differences:
            own, kept = own - means[:, None], kept - self.fit.centres[:, None]
        sizes = np.abs(self.matrix[self.dropped]).max(axis=1, initial=0)[:, None]
        slack = _ALIAS_TOLERANCE * (np.abs(own) + np.abs(slopes) @ np.abs(kept)) + 1e-10 * sizes
        return np.abs(own - slopes @ kept) > slack

    def described_columns(self) -> dict[str, list[dict[str, Any]]]:
        """For the wording: the parts of each column and term."""

        def described(parts: Sequence[Part], whole: bool) -> list[dict[str, Any]]:
            return [
                {
                    "name": part.predictor.name,
                    "logged": part.predictor.logged,
                    "level": part.predictor.levels[part.index] if part.predictor.levels and whole else None,
                    "power": part.index if whole and not part.predictor.levels else 1,
                }
                for part in parts
            ]

        terms = {column.term: described(column.parts, False) for column in self.design.columns}
        return terms | {column.name: described(column.parts, True) for column in self.design.columns}
