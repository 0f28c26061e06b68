"""The declared regression, fitted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analyses.modelling.model import Model, bounded_exp, design_of, exponentiated, rows_of
from reportgen.analyses.regression.options import Options
from reportgen.numeric import standard_errors
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.design import Values
from reportgen.numeric.inference import Inference
from reportgen.numeric.least_squares import least_squares
from reportgen.result import Estimate


@dataclass(frozen=True)
class Regression(Model):
    options: Options
    outcome: Floats
    y: Floats
    """The outcome after any logarithm."""
    weights: Floats | None

    @property
    def is_line(self) -> bool:
        """Whether it is the plain fit to one number, which can be judged from its scatter plot alone."""
        return len(self.options.x) == len(self.ranges) == 1 and self.design.intercept and self.weights is None

    @property
    def logs_outcome(self) -> bool:
        return self.options.is_logged(self.options.y)

    @cached_property
    def fitted(self) -> Floats:
        return self.fit.predict(self.matrix)

    def to_units(self, values: Floats) -> Floats:
        return bounded_exp(values) if self.logs_outcome else values

    def in_units(self, estimate: Estimate) -> Estimate:
        return exponentiated(estimate) if self.logs_outcome else estimate

    def classical(self) -> "Regression":
        return replace(self, uncertainty=standard_errors.classical(self.fit))

    def refit(self, rows: Integers | Mask, options: Options | None = None) -> "Regression":
        """With classical standard errors."""
        levels = {each.name: each.levels for each in self.design.predictors}
        weights = None if self.weights is None else self.weights[rows]
        return fit_regression(options or self.options, levels, rows_of(self.values, rows), self.outcome[rows], weights)


def fit_regression(
    options: Options, levels: dict[str, tuple[str, ...]], values: Values, outcome: Floats, weights: Floats | None
) -> Regression:
    design, y = design_of(options, levels), np.log(outcome) if options.is_logged(options.y) else outcome
    fit = least_squares(matrix := design.matrix(values), y, weights, options.intercept)
    uncertainty, inference = standard_errors.classical(fit), Inference(options.confidence)
    return Regression(design, values, matrix, uncertainty, inference, fit.df_error, "t", options, outcome, y, weights)
