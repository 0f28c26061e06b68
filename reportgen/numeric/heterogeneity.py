"""Whether independent estimates of one quantity differ by more than their standard errors allow, and which do."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats
from reportgen.numeric.inference import chi_square_p_value

_MEDIAN_DEVIATE = float(special.ndtri(0.75))

# The median absolute deviation of k values is as precise as a standard deviation of this share of them.
_MAD_EFFICIENCY = 0.37


@dataclass(frozen=True)
class Heterogeneity:
    q: float
    i_squared: float
    p: float


def _normal_deviates(t: Floats, df: Floats) -> Floats:
    """The size of the normal deviate that is as improbable as each t."""
    return -special.ndtri(np.maximum(special.stdtr(np.minimum(df, 1e9), -np.abs(t)), 1e-300))


def heterogeneity(values: Floats, se: Floats, df: Floats) -> Heterogeneity:
    """Cochran's Q and Higgins's I^2, of two or more estimates.

    Q takes the standard errors as known, and so finds differences among many small groups that are all alike. The
    p-value therefore sums each group's t as a normal deviate, which is Q itself when the groups are large.
    """
    count, weights = len(values), (se.min() / se) ** 2
    q = float((((values - weights @ values / weights.sum()) / se) ** 2).sum())
    centre = np.median(values)
    for _ in range(20):
        t = np.maximum(np.abs(values - centre) / se, 1e-6)
        damped = weights * (_normal_deviates(t, df) / t) ** 2
        centre = damped @ values / damped.sum()
    calibrated = float((_normal_deviates((values - centre) / se, df) ** 2).sum())
    return Heterogeneity(q, max(1 - (count - 1) / q, 0) if q else 0.0, chi_square_p_value(calibrated, count - 1))


def standing_out(values: Floats, se: Floats, df: Floats) -> Floats:
    """A p-value for each of three or more estimates against the median, given how much the others really differ.

    Where all groups differ, differing is no distinction. So the usual spread between groups, taken from the median
    deviation so that the exceptions cannot widen it, is added to each one's own error.
    """
    count = len(values)
    deviations = np.abs(values - np.median(values))
    # The median's own deviation is zero by construction.
    others = np.argsort(deviations)[count % 2 :]
    low, high = 0.0, float(deviations.max()) / _MEDIAN_DEVIATE
    for _ in range(40):
        between = (low + high) / 2
        typical = np.median(_normal_deviates(deviations / np.hypot(se, between), df)[others])
        low, high = (between, high) if typical > _MEDIAN_DEVIATE else (low, between)
    total = np.hypot(se, low)
    of_median = np.median(total) * math.sqrt(math.pi / 2 / count)
    # Satterthwaite's, since the spread between groups is itself estimated.
    effective = 1 / ((se / total) ** 4 / np.minimum(df, 1e9) + (low / total) ** 4 / max(_MAD_EFFICIENCY * count, 1))
    given_spread = special.stdtr(effective, -deviations / np.hypot(total, of_median))
    # In a tiny group the standard error can be small by luck, which only its own degrees of freedom allow for.
    return 2 * np.maximum(given_spread, special.stdtr(np.minimum(df, 1e9), -deviations / se))
