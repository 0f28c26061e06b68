"""A smooth curve through a scatter, and how much better it fits than a straight line."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.numeric.arrays import Floats
from reportgen.numeric.inference import f_p_value
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.rounding import is_constant

Shape = Literal["peak", "trough", "wave", "rising", "falling"]

_ROWS_PER_KNOT = 5
_KNOT_COUNTS = (4, 6, 10, 18)

# A turn counts when the curve comes back by this share of its whole height.
_TURN = 0.15


@dataclass(frozen=True)
class Curve:
    """A natural cubic spline or, with no knots, one power more than the declared polynomial, which is the `line`."""

    origin: float
    span: float
    knots: Floats
    degree: int
    fit: Fit
    line: Fit
    p: float
    """Of the F test against the line, multiplied by the number of curves tried."""

    @property
    def share_of_residuals(self) -> float:
        """Of the line's residual variance, what the curve accounts for beyond chance."""
        return 1 - self.fit.mse / self.line.mse

    def basis(self, x: Floats) -> Floats:
        return _basis((x - self.origin) / self.span, self.knots, self.degree)

    def at(self, x: Floats) -> Floats:
        return self.fit.predict(self.basis(x))

    def shape(self, x: Floats) -> Shape:
        return shape_of(self.at(np.quantile(x, np.linspace(0.02, 0.98, 97))))


def shape_of(heights: Floats) -> Shape:
    turn = _TURN * np.ptp(heights)
    rises = (heights - np.minimum.accumulate(heights)).max() > turn
    falls = (np.maximum.accumulate(heights) - heights).max() > turn
    if not (rises and falls):
        return "rising" if rises else "falling"
    for shape, values in (("peak", heights), ("trough", -heights)):
        top = int(values.argmax())
        flanks = values[: top + 1], values[top:][::-1]
        if all((np.maximum.accumulate(flank) - flank).max() <= turn for flank in flanks):
            return "peak" if shape == "peak" else "trough"
    return "wave"


def powers(x: Floats, degree: int) -> Floats:
    return x[None] if degree == 1 else np.array([x**power for power in range(1, degree + 1)])


def fit_curve(x: Floats, y: Floats, degree: int = 1) -> Curve | None:
    """The best by BIC of one more power and a few splines, each on top of a polynomial of this degree.

    None if that polynomial is exact, or no curve can be tested against it.
    """
    n, origin, span = len(x), float(x.min()), float(np.ptp(x))
    if is_constant(x):
        return None
    unit = (x - origin) / span
    line = least_squares(powers(x if degree == 1 else 2 * unit - 1, degree), y)
    if line.exact:
        return None
    fits = [(knots, least_squares(_basis(unit, knots, degree), y)) for knots in _knot_sets(unit, _KNOT_COUNTS)]
    fits = [(knots, fit) for knots, fit in fits if fit.df_model > line.df_model and fit.df_error > 1]
    if not fits:
        return None
    knots, fit = min(fits, key=lambda candidate: candidate[1].sse * math.pow(n, candidate[1].df_model / n))
    extra = fit.df_model - line.df_model
    p = 0.0 if fit.exact else f_p_value(max(line.sse - fit.sse, 0) / extra / fit.mse, extra, fit.df_error)
    return Curve(origin, span, knots, degree, fit, line, min(p * len(fits), 1))


def bends(x: Floats, degree: int) -> list[Floats]:
    """Sets of columns by which a polynomial of this degree could bend further: one more power, and two splines."""
    if is_constant(x):
        return []
    unit = (x - x.min()) / np.ptp(x)
    return [_basis(unit, knots, degree)[degree:] for knots in _knot_sets(unit, _KNOT_COUNTS[:2])]


def _knot_sets(unit: Floats, counts: tuple[int, ...]) -> list[Floats]:
    ordered, found = np.sort(unit), [np.empty(0)]
    for count in counts:
        knots = np.unique(ordered[np.around(np.linspace(0.03, 0.97, count) * (len(unit) - 1)).astype(np.intp)])
        if len(unit) >= _ROWS_PER_KNOT * count and len(knots) > 3:
            found.append(knots)
    return found


def _basis(x: Floats, knots: Floats, degree: int) -> Floats:
    if not len(knots):
        return powers(2 * x - 1, degree + 1)
    past = np.maximum(x - knots[:, None], 0)
    cubes = past * past * past
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([powers(2 * x - 1, degree), slopes[:-1] - slopes[-1]])
