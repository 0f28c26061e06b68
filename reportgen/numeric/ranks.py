"""Ranks in which rounding never breaks a tie."""

import numpy as np

from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.rounding import TIE


def starts_of_ties(ordered: Floats, sizes: Floats | None = None) -> Mask:
    """Marks each sorted value that really differs from the one before it."""
    sizes = np.abs(ordered[1:]) if sizes is None else np.maximum(sizes[1:], sizes[:-1])
    starts = np.ones(len(ordered), dtype=bool)
    starts[1:] = np.diff(ordered) > TIE * sizes
    return starts


def tie_codes(values: Floats, sizes: Floats | None = None) -> Integers:
    """0 for the smallest value, 1 for the next and so on. For computed values, `sizes` are those they came from."""
    order = np.argsort(values)
    codes = np.empty(len(values), dtype=np.intp)
    codes[order] = np.cumsum(starts_of_ties(values[order], None if sizes is None else sizes[order])) - 1
    return codes


def midranks(codes: Integers) -> Floats:
    """Ranks from 1, with tied values sharing the mean of theirs."""
    counts = np.bincount(codes)
    return (np.cumsum(counts) - (counts - 1) / 2)[codes]


def tie_sizes(codes: Integers) -> Floats:
    counts = np.bincount(codes)
    return counts[counts > 1].astype(float)
