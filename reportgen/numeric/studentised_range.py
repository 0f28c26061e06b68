"""Tukey's distribution: the range of k normal means over an independent estimate of their standard error.

Both of its integrals are smooth and vanish at their ends, where the trapezoidal rule converges fastest.
"""

import math

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats

_STEP = 0.2


def range_p_value(q: float, k: int, df: float) -> float:
    one_pair = 2 * float(special.stdtr(df, -q / math.sqrt(2)))
    all_pairs = min(one_pair * k * (k - 1) / 2, 1)
    if k == 2 or not 1e-280 < one_pair < 1:
        return all_pairs
    # Over the logarithm t of the estimate. A far tail is mostly owed to estimates that came out small.
    width = (2 * df) ** -0.5
    first, last = -math.log1p(q * q / (2 * df)) / 2 - 25 / df - 7 * width, min(8 * width, 2.2)
    t, step = np.linspace(first, last, math.ceil((last - first) / min(0.08, 0.7 * width)), retstep=True)
    density = np.exp(df * (t - np.expm1(2 * t) / 2))
    own = np.arange(-25 / df - 7 * width, last, step)
    p = density @ _range_exceeds(q * np.exp(t), k) / np.exp(df * (own - np.expm1(2 * own) / 2)).sum()
    return min(max(float(p), one_pair), all_pairs)


def _range_exceeds(w: Floats, k: int) -> Floats:
    """k times the integral of phi(z) (Phi(z)^(k-1) - (Phi(z) - Phi(z - w))^(k-1)), without the cancellation."""
    w = np.minimum(w, 60)[:, None]
    z = np.arange(-8, 8.1, _STEP) + w / 2
    below = special.ndtr(z)
    shortfall = -special.expm1(special.xlog1py(k - 1, -special.ndtr(z - w) / below))
    return k * _STEP / math.sqrt(2 * math.pi) * (np.exp(-z * z / 2) * below ** (k - 1) * shortfall).sum(axis=1)


def range_critical(confidence: float, k: int, df: float) -> float:
    """By secants on the logarithms, from the bounds that one pair and all pairs give."""
    alpha = 1 - confidence
    before, now = (math.log(-math.sqrt(2) * special.stdtrit(df, alpha / pairs)) for pairs in (2, k * (k - 1)))

    def excess(logarithm: float) -> float:
        return math.log(range_p_value(math.exp(logarithm), k, df) / alpha)

    last = excess(before)
    for _ in range(30):
        if abs(now - before) < 1e-10 or (found := excess(now)) == last:
            break
        before, now, last = now, now - found * (now - before) / (found - last), found
    return math.exp(now)
