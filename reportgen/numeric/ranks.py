"""Ranks in which rounding never breaks a tie."""

import numpy as np

from reportgen.numeric.arrays import CHUNK, Floats, Integers, Mask, chunks
from reportgen.numeric.rounding import TIE


def starts_of_ties(ordered: Floats, sizes: Floats | None = None) -> Mask:
    """Marks each sorted value that really differs from the one before it."""
    starts = np.ones(len(ordered), dtype=bool)
    for start in range(0, len(ordered), CHUNK):
        part = slice(start, start + CHUNK + 1)
        size = np.abs(ordered[part][1:]) if sizes is None else np.maximum(sizes[part][1:], sizes[part][:-1])
        starts[part][1:] = np.diff(ordered[part]) > TIE * size
    return starts


def tie_codes(values: Floats, sizes: Floats | None = None) -> Integers:
    """0 for the smallest value, 1 for the next and so on. For computed values, `sizes` are those they came from."""
    order, ordered = _sorted_with_order(values)
    starts = starts_of_ties(ordered, None if sizes is None else sizes[order])
    starts[:1] = False
    # The sorted values' memory is free by now.
    codes, before = ordered.view(np.int64), 0
    for part in chunks(len(values)):
        own = np.cumsum(starts[part]) + before
        codes[order[part]], before = own, own[-1]
    return codes


def _sorted_with_order(values: Floats) -> tuple[Integers, Floats]:
    """Sorting keys with a rough value above the row's number is several times faster than argsort on many rows."""
    values = np.asarray(values, dtype=float)
    n, bits = len(values), (len(values) - 1).bit_length()
    if n < CHUNK or not 1e-290 < (span := float(values.max()) - (low := float(values.min()))) < 1e290:
        return (order := np.argsort(values)), values[order]
    order = np.empty(n, dtype=np.int64)
    for part in chunks(n):
        rough = ((values[part] - low) * (2.0 ** (62 - bits) / span)).astype(np.int64)
        order[part] = rough << bits | np.arange(*part.indices(n))
    order.sort()
    order &= (1 << bits) - 1
    ordered = values.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        # Only values with the same rough value are out of place, and a stable sort is quick on what is nearly sorted.
        finer = np.argsort(ordered, kind="stable")
        return order[finer], ordered[finer]
    return order, ordered


def midranks(codes: Integers) -> Floats:
    """Ranks from 1, with tied values sharing the mean of theirs."""
    counts = np.bincount(codes)
    return (np.cumsum(counts) - (counts - 1) / 2)[codes]


def tie_sizes(codes: Integers) -> Floats:
    counts = np.bincount(codes)
    return counts[counts > 1].astype(float)
