"""Reading a fit forwards, from x to y, and backwards."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats, Mask
from reportgen.numeric.rounding import NOISE, magnitude
from reportgen.numeric.standard_errors import Uncertainty

# An interval that reaches this many times the data's range beyond them counts as unbounded.
_FARTHEST = 1e4


@dataclass(frozen=True)
class Prediction:
    value: Floats
    mean_se: Floats
    """Of the average outcome at each point."""
    row_se: Floats
    """Of one new row there."""


def predict(uncertainty: Uncertainty, predictors: Floats, weights: Floats | float = 1.0) -> Prediction:
    """`weights` are those of the new rows."""
    mean_se = uncertainty.of_mean_at(predictors)
    return Prediction(
        uncertainty.fit.predict(predictors), mean_se, np.hypot(mean_se, uncertainty.fit.sigma / np.sqrt(weights))
    )


@dataclass(frozen=True)
class Solution:
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    others: int = 0
    """How many more there are in the range."""


def solve(at: Callable[[Floats], Prediction], y: float, low: float, high: float, critical: float) -> Solution:
    """The lowest x in the range at which the fit gives y, and the stretch around it whose prediction intervals hold y.

    The stretch has NaN ends if it is unbounded, as when the slope cannot be told from zero. A flat fit has no solution.
    """
    grid = np.linspace(low, high, 513)
    fitted = at(grid).value
    gaps = np.where(np.abs(fitted - y) <= NOISE * magnitude(fitted), 0, np.sign(fitted - y))
    crossings = np.flatnonzero((gaps == 0) | (gaps * np.append(gaps[1:], 0) < 0))
    if not len(crossings) or not gaps.any():
        return Solution()
    first = crossings[0]
    root = float(grid[first])
    if gaps[first]:
        root = _first_where(lambda x: (at(x).value - y) * gaps[first] <= 0, grid[first : first + 2])

    def outside(x: Floats) -> Mask:
        found = at(x)
        return np.abs(found.value - y) > critical * found.row_se

    steps = np.append(0, np.geomspace(1e-12, _FARTHEST, 800)) * (high - low)
    ends = [_first_where(outside, root + sign * steps) for sign in (-1, 1)] if at(grid[:1]).row_se[0] else [math.nan]
    return Solution(
        root, *((math.nan, math.nan) if np.isnan(ends).any() else (ends[0], ends[1])), others=len(crossings) - 1
    )


def _first_where(holds: Callable[[Floats], Mask], grid: Floats) -> float:
    """Where a condition that is false at the grid's start first holds; NaN if nowhere."""
    for refinement in range(10):
        found = np.flatnonzero(holds(grid[1:]))
        if not len(found):
            return float(grid[-1]) if refinement else math.nan
        grid = np.linspace(grid[found[0]], grid[found[0] + 1], 65)
    return float(grid[-1])
