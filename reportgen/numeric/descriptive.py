"""Summaries of one sample."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats, chunks
from reportgen.numeric.ranks import starts_of_ties
from reportgen.numeric.rounding import denoised, is_constant, magnitude


@dataclass(frozen=True)
class Moments:
    n: int
    mean: float
    variance: float
    skewness: float
    kurtosis: float

    @property
    def sd(self) -> float:
        return math.sqrt(self.variance)

    @property
    def se(self) -> float:
        return math.sqrt(self.variance / self.n)


def moments(values: Floats, size: float | None = None) -> Moments:
    """Variance with divisor n - 1; skewness G1 and excess kurtosis G2, as in Excel, SAS and SPSS.

    They need 2, 3 and 4 values. A constant sample has variance 0 and no shape. For computed values, `size` is that
    of the numbers they came from.
    """
    n, largest, rough = len(values), magnitude(values), float(values.mean())
    # The second pass recovers the digits that a large offset hides.
    rest = sum(float((values[part] - rough).sum()) for part in chunks(n)) / n
    mean = denoised(rough + rest, largest if size is None else size)
    if is_constant(values, size):
        return Moments(n, mean, 0.0 if n > 1 else math.nan, math.nan, math.nan)
    # In units of about the largest value, fourth powers neither overflow nor vanish.
    sums, unit = np.zeros(3), 2.0 ** math.frexp(largest)[1]
    for part in chunks(n):
        scaled = (values[part] - rough - rest) / unit
        squares = scaled * scaled
        sums += scaled @ scaled, squares @ scaled, squares @ squares
    second, third, fourth = (sums / n).tolist()
    m2, g1, g2 = second * unit**2, third / second**1.5, fourth / second**2 - 3
    noise_in_z = 8 * largest / math.sqrt(m2)
    skewness = denoised(g1, noise_in_z) * math.sqrt(n * (n - 1)) / (n - 2) if n > 2 else math.nan
    kurtosis = ((n + 1) * g2 + 6) * (n - 1) / ((n - 2) * (n - 3)) if n > 3 else math.nan
    return Moments(n, mean, m2 * n / (n - 1), skewness, kurtosis)


def quantile(ordered: Floats, share: float) -> float:
    """Linear interpolation between sorted values (Hyndman and Fan's type 7)."""
    position = share * (len(ordered) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return denoised(below + (above - below) * (position % 1), max(abs(below), abs(above)))


@dataclass(frozen=True)
class Mode:
    value: float
    rivals: int
    """How many other values are just as frequent."""


def mode(ordered: Floats) -> Mode:
    """The smallest of the most frequent values; NaN when no value repeats."""
    starts = np.flatnonzero(starts_of_ties(ordered))
    counts = np.diff(starts, append=len(ordered))
    if counts.max() == 1:
        return Mode(math.nan, 0)
    return Mode(float(ordered[starts[counts.argmax()]]), int(np.count_nonzero(counts == counts.max())) - 1)
