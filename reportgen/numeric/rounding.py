"""Telling a real difference from the noise of binary arithmetic."""

import numpy as np

from reportgen.numeric.arrays import Floats

EPSILON = float(np.finfo(float).eps)

# Two values this close, relative to their size, are one decimal number reached by different sums.
TIE = 4 * EPSILON

# Spreadsheets save 15 digits, so variation below this share of the values' size is not in the data.
NOISE = 1e-14


def magnitude(values: Floats) -> float:
    return float(max(values.max(), -values.min()))


def is_constant(values: Floats, size: float | None = None) -> bool:
    """Constant up to rounding. For computed values, `size` is that of the numbers they came from."""
    low, high = values.min(), values.max()
    return bool(high - low <= NOISE * (max(high, -low) if size is None else size))


def denoised(value: float, size: float) -> float:
    """Zero, if that is what sums of numbers of this size would have given without rounding."""
    return 0.0 if abs(value) <= TIE * size else float(value)


def centred(values: Floats, weights: Floats | None = None, out: Floats | None = None) -> tuple[Floats, float]:
    """Deviations from the mean, and the mean. The second pass recovers the digits that a large offset hides."""
    first = values.mean() if weights is None else values @ weights / weights.sum()
    deviations = np.subtract(values, first, out=out)
    correction = deviations.mean() if weights is None else deviations @ weights / weights.sum()
    deviations -= correction
    return deviations, float(first + correction)
