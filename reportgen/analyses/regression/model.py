"""The declared regression, fitted: its scales, coefficients and their uncertainty."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.analyses.regression.options import INTERCEPT, Options
from reportgen.numeric.arrays import Floats
from reportgen.numeric.curve import powers
from reportgen.numeric.inference import Inference
from reportgen.numeric.least_squares import Fit
from reportgen.numeric.prediction import Prediction, predict
from reportgen.numeric.standard_errors import Uncertainty
from reportgen.result import Estimate

# exp of more than this overflows, and is beyond any use.
_LARGEST_LOGARITHM = 230


def to_scale(options: Options, name: str, values: Floats) -> Floats:
    return np.log(values) if options.is_logged(name) else values


def to_units(options: Options, name: str, values: Floats) -> Floats:
    return np.exp(np.minimum(values, _LARGEST_LOGARITHM)) if options.is_logged(name) else values


@dataclass(frozen=True)
class Model:
    """x and y are on the model's scale, after any logarithm."""

    options: Options
    x: Floats
    y: Floats
    uncertainty: Uncertainty

    @property
    def fit(self) -> Fit:
        return self.uncertainty.fit

    @property
    def inference(self) -> Inference:
        return Inference(self.options.confidence)

    @property
    def critical(self) -> float:
        return self.inference.critical(self.fit.df_error)

    def at(self, x: Floats) -> Prediction:
        return predict(self.uncertainty, powers(x, self.options.power))

    def estimate(self, name: str, term: str, value: float, se: float) -> Estimate:
        if self.fit.exact:
            return Estimate(name, term, float(value))
        interval = self.inference.interval(float(value), float(se), self.fit.df_error)
        return Estimate(name, term, float(value), float(se), *interval, "t")

    def in_units(self, estimate: Estimate, column: str) -> Estimate:
        if not self.options.is_logged(column):
            return estimate
        value, low, high = to_units(
            self.options, column, np.array([estimate.value, estimate.low, estimate.high])
        ).tolist()
        return Estimate(estimate.name, estimate.term, value, math.nan, low, high, estimate.method)

    @property
    def coefficients(self) -> list[Estimate]:
        terms = [INTERCEPT, *(self.options.terms[place] for place in self.fit.kept)]
        values, errors = [self.fit.intercept, *self.fit.slopes], [self.uncertainty.intercept, *self.uncertainty.slopes]
        return [self.estimate("coefficient", *each) for each in zip(terms, values, errors, strict=True)]

    def p_value(self, estimate: Estimate) -> float:
        return self.inference.p_value(estimate.value / estimate.se, self.fit.df_error) if estimate.se > 0 else math.nan
