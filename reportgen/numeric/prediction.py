"""Reading a fit forwards, from x to y, and backwards."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats
from reportgen.numeric.least_squares import Fit


@dataclass(frozen=True)
class Prediction:
    value: Floats
    mean_se: Floats
    """Of the average outcome at each point."""
    row_se: Floats
    """Of one new row there."""


def predict(fit: Fit, predictors: Floats) -> Prediction:
    leverage = fit.leverage_at(predictors)
    return Prediction(fit.predict(predictors), fit.sigma * np.sqrt(leverage), fit.sigma * np.sqrt(1 + leverage))


def solve_line(fit: Fit, y: float, critical: float) -> tuple[float, float, float]:
    """The x at which a one-predictor fit gives y, and the ends of the x whose prediction interval holds y.

    With d = x - mean(x), these solve (y - mean(y) - b d)^2 = t^2 s^2 (1 + 1/n + d^2 / Sxx). When the slope cannot
    be told from zero the set is unbounded, and the ends are NaN. A flat line has no solution.
    """
    slope, centre, excess = float(fit.slopes[0]), float(fit.centres[0]), y - fit.mean
    if slope == 0:
        return math.nan, math.nan, math.nan
    shift = excess / slope
    g = (critical * float(fit.slope_se[0]) / slope) ** 2
    if fit.exact or g >= 1:
        return centre + shift, math.nan, math.nan
    margin = math.sqrt(g * shift**2 + (1 - g) * (1 + 1 / fit.n) * (critical * fit.sigma / slope) ** 2)
    return centre + shift, centre + (shift - margin) / (1 - g), centre + (shift + margin) / (1 - g)
