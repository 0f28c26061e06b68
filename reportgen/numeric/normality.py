"""How far a sample is from normal: the Shapiro-Wilk test and the Q-Q plot's coordinates."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.rounding import centred, is_constant

SHAPIRO_WILK_ROWS = 5000
"""The largest sample for which Royston's approximation was fitted."""

_QQ_POINTS = 600


def shapiro_wilk(ordered: Floats) -> tuple[float, float]:
    """W and its p-value by Royston's (1995) approximation; NaN outside 3 to 5,000 values or for a constant sample."""
    n = len(ordered)
    if not 3 <= n <= SHAPIRO_WILK_ROWS or is_constant(ordered):
        return math.nan, math.nan
    deviations, _ = centred(ordered)
    w = min(float((_shapiro_wilk_weights(n) @ deviations) ** 2 / (deviations @ deviations)), 1.0)
    if w == 1:
        return w, 1.0
    if n == 3:
        return w, max(6 / math.pi * (math.asin(math.sqrt(w)) - math.pi / 3), 0.0)
    statistic = math.log1p(-w)
    if n <= 11:
        statistic = -math.log(0.459 * n - 2.273 - statistic)
        mean = polyval(n, [0.544, -0.39978, 0.025054, -6.714e-4])
        log_sd = polyval(n, [1.3822, -0.77857, 0.062767, -0.0020322])
    else:
        mean = polyval(math.log(n), [-1.5861, -0.31082, -0.083751, 0.0038915])
        log_sd = polyval(math.log(n), [-0.4803, -0.082676, 0.0030302])
    return w, float(special.ndtr((mean - statistic) / math.exp(log_sd)))


def _shapiro_wilk_weights(n: int) -> Floats:
    if n == 3:
        return np.array([-1.0, 0.0, 1.0]) / math.sqrt(2)
    scores = normal_scores(np.arange(n), n)
    corrections = [
        [0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056],
        [0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ][: 2 if n > 5 else 1]
    ends = len(corrections)
    outer = scores[::-1][:ends] / np.linalg.norm(scores) + [polyval(n**-0.5, terms) for terms in corrections]
    inner = scores[ends:-ends]
    inner = inner * math.sqrt((1 - 2 * outer @ outer) / (inner @ inner))
    return np.concatenate([-outer, inner, outer[::-1]])


def normal_scores(positions: Integers, n: int) -> Floats:
    """Blom's approximation to the expected normal order statistics at these 0-based positions."""
    return special.ndtri((positions + 0.625) / (n + 0.25))


@dataclass(frozen=True)
class NormalQuantiles:
    positions: Integers
    expected: Floats
    low: Floats
    high: Floats


def normal_quantiles(n: int) -> NormalQuantiles:
    """Standard normal order statistics, each with its own 95% limits.

    Of a large sample, the positions are spread evenly along the normal scale, which keeps every extreme value.
    """
    positions: Integers = np.arange(min(n, _QQ_POINTS))
    if n > _QQ_POINTS:
        reach = normal_scores(np.array([n - 1]), n)[0]
        shares = special.ndtr(np.linspace(-reach, reach, _QQ_POINTS))
        positions = np.unique(np.rint(shares * (n + 0.25) - 0.625).astype(np.intp).clip(0, n - 1))
    low, high = (special.ndtri(special.betaincinv(positions + 1, n - positions, tail)) for tail in (0.025, 0.975))
    return NormalQuantiles(positions, normal_scores(positions, n), low, high)
