"""A smooth curve through a scatter, and how much better it fits than a straight line."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.numeric.arrays import Floats
from reportgen.numeric.inference import f_p_value
from reportgen.numeric.least_squares import Fit, least_squares

Shape = Literal["peak", "trough", "wave", "rising", "falling"]

_ROWS_PER_KNOT = 8
_KNOT_COUNTS = (4, 6, 9)

# A turn counts when the curve comes back by this share of its whole height.
_TURN = 0.15


@dataclass(frozen=True)
class Curve:
    """A parabola if there are no knots, and otherwise a natural cubic spline."""

    origin: float
    span: float
    knots: Floats
    fit: Fit
    line: Fit
    p: float
    """Of the F test against the line, multiplied by the number of curves tried."""

    @property
    def share_of_residuals(self) -> float:
        """Of the line's residual variance, what the curve accounts for beyond chance."""
        return 1 - self.fit.mse / self.line.mse

    def basis(self, x: Floats) -> Floats:
        return _basis((x - self.origin) / self.span, self.knots)

    def at(self, x: Floats) -> Floats:
        return self.fit.predict(self.basis(x))

    def shape(self, x: Floats) -> Shape:
        heights = self.at(np.quantile(x, np.linspace(0.02, 0.98, 49)))
        turn = _TURN * np.ptp(heights)
        rises = (heights - np.minimum.accumulate(heights)).max() > turn
        falls = (np.maximum.accumulate(heights) - heights).max() > turn
        if not (rises and falls):
            return "rising" if rises else "falling"
        peak = heights.max() - max(heights[0], heights[-1]) > turn
        trough = min(heights[0], heights[-1]) - heights.min() > turn
        return "wave" if peak == trough else "peak" if peak else "trough"


def fit_curve(x: Floats, y: Floats) -> Curve | None:
    """The best by BIC of a parabola and a few splines. None if the line is exact or no curve can be tested."""
    line = least_squares(x[None], y)
    if line.exact or not line.df_model:
        return None
    n, origin, span = len(x), float(x.min()), float(np.ptp(x))
    unit = (x - origin) / span
    knot_sets = [np.empty(0)]
    for count in _KNOT_COUNTS:
        knots = np.unique(np.quantile(unit, np.linspace(0.03, 0.97, count), method="nearest"))
        if n >= _ROWS_PER_KNOT * count and len(knots) > 3:
            knot_sets.append(knots)
    fits = [(knots, least_squares(_basis(unit, knots), y)) for knots in knot_sets]
    fits = [(knots, fit) for knots, fit in fits if fit.df_model > 1 and fit.df_error > 1]
    if not fits:
        return None
    knots, fit = min(fits, key=lambda candidate: candidate[1].sse * math.pow(n, candidate[1].df_model / n))
    extra = fit.df_model - 1
    p = 0.0 if fit.exact else f_p_value(max(line.sse - fit.sse, 0) / extra / fit.mse, extra, fit.df_error)
    return Curve(origin, span, knots, fit, line, min(p * len(fits), 1))


def _basis(x: Floats, knots: Floats) -> Floats:
    if not len(knots):
        return np.array([x, x * x])
    past = np.maximum(x - knots[:, None], 0)
    cubes = past * past * past
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([x, slopes[:-1] - slopes[-1]])
