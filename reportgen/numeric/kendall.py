"""Kendall's tau-b in O(n log n), by counting the exchanges of a merge sort (Knight, 1966)."""

import math

import numpy as np

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.ranks import tie_sizes

# Up to here, comparing every pair across many samples at once is faster than sorting each sample.
_COMPARED_DIRECTLY = 32

# numpy's vectorised sort beats its merging sort on short runs; on long ones only merging is linear.
_MERGED_FROM = 1 << 14


def tau_b(x: Integers, y: Integers) -> Floats:
    """One tau per row of tie codes; `x` may be a single row that all share. NaN where x or y is constant."""
    n = y.shape[1]
    score, untied_x, untied_y = _count_directly(x, y) if n <= _COMPARED_DIRECTLY else _count_by_sorting(x, y)
    scale = np.sqrt(untied_x * untied_y.astype(float))
    return score / np.where(scale > 0, scale, np.nan)


def null_deviate(tau: float, x: Integers, y: Integers) -> float:
    """Concordant minus discordant pairs over their standard deviation under independence, corrected for ties."""
    n, t, u = len(x), tie_sizes(x), tie_sizes(y)
    pairs, tied_x, tied_y = n * (n - 1.0), t * (t - 1), u * (u - 1)
    score = tau * math.sqrt((pairs - tied_x.sum()) * (pairs - tied_y.sum())) / 2
    variance = (
        (pairs * (2 * n + 5) - tied_x @ (2 * t + 5) - tied_y @ (2 * u + 5)) / 18
        + tied_x.sum() * tied_y.sum() / (2 * pairs)
        + (tied_x @ (t - 2)) * (tied_y @ (u - 2)) / (9 * pairs * (n - 2))
    )
    return score / math.sqrt(variance)


def concordances(x: Integers, y: Integers) -> Integers:
    """For each row, its concordant partners minus its discordant ones: what tau loses when the row is left out."""
    _, joint, joint_counts = np.unique(x * len(x) + y, return_inverse=True, return_counts=True)
    untied = len(x) - np.bincount(x)[x] - np.bincount(y)[y] + joint_counts[joint]
    order = np.argsort(joint, kind="stable")
    discordant = np.empty_like(x)
    discordant[order] = _inversions_by_position(y[order])
    return untied - 2 * discordant


def _count_directly(x: Integers, y: Integers) -> tuple[Integers, Integers, Integers]:
    x_rows, y_rows = np.ascontiguousarray(x.T, dtype=np.int8), np.ascontiguousarray(y.T, dtype=np.int8)
    score, untied_x, untied_y = (np.zeros(len(codes), dtype=np.int16) for codes in (y, x, y))
    for i in range(1, len(y_rows)):
        x_signs, y_signs = (_signs(rows[i], rows[:i]) for rows in (x_rows, y_rows))
        score += (x_signs * y_signs).sum(axis=0, dtype=np.int8)
        untied_x += np.abs(x_signs).sum(axis=0, dtype=np.int8)
        untied_y += np.abs(y_signs).sum(axis=0, dtype=np.int8)
    return score, untied_x, untied_y


def _signs(row: Integers, others: Integers) -> Integers:
    return (row > others).view(np.int8) - (row < others).view(np.int8)


def _count_by_sorting(x: Integers, y: Integers) -> tuple[Integers, Integers, Integers]:
    n = y.shape[1]
    bits = n.bit_length()
    width = np.int32 if 2 * bits < 32 else np.int64
    joint = np.sort(x.astype(width) << bits | y.astype(width), axis=1)
    discordant, y_sorted = _inversions(joint & (1 << bits) - 1)
    pairs, tied_x, tied_y = n * (n - 1) // 2, _tied_pairs(joint >> bits), _tied_pairs(y_sorted)
    return pairs - tied_x - tied_y + _tied_pairs(joint) - 2 * discordant, pairs - tied_x, pairs - tied_y


def _tied_pairs(ordered: Integers) -> Integers:
    """Each value is tied with those between the start of its run and itself."""
    positions = np.arange(1, ordered.shape[1], dtype=ordered.dtype)
    run_starts = np.maximum.accumulate((ordered[:, 1:] != ordered[:, :-1]) * positions, axis=1)
    return positions.sum() - run_starts.sum(axis=1)


def _inversions(codes: Integers) -> tuple[Integers, Integers]:
    """Per row, the pairs that are out of order; and the rows sorted."""
    samples, n = codes.shape
    length = 1 << (n - 1).bit_length()
    # The lowest bit marks the right half of each merge, which also keeps equal values in place.
    keys = np.full((samples, length), 2 * n, dtype=np.int32)
    keys[:, :n] = 2 * codes
    half = 16
    short_runs = np.ascontiguousarray(keys.reshape(samples, -1, half).transpose(2, 0, 1))
    in_short_runs = sum((short_runs[:i] > short_runs[i]).sum(axis=0, dtype=np.uint8) for i in range(1, half))
    count = np.asarray(in_short_runs, dtype=np.int64).sum(axis=1)
    keys.reshape(-1, half).sort()
    while half < length:
        runs = keys.reshape(samples, -1, 2 * half)
        runs[:, :, half:] |= 1
        runs.sort(kind="stable" if half >= _MERGED_FROM else None)
        # A value from the right half moves left by one place for each larger value that it passes.
        landed = (runs & 1).sum(axis=1, dtype=np.int32) @ np.arange(2 * half)
        count += runs.shape[1] * (half * (3 * half - 1) // 2) - landed
        keys &= ~1
        half *= 2
    return count, keys[:, :n] >> 1


def _inversions_by_position(codes: Integers) -> Integers:
    """For each position, the earlier larger values plus the later smaller ones."""
    n = len(codes)
    order = np.arange(n)
    moved = np.zeros(n, dtype=np.intp)
    for level in range(1, (n - 1).bit_length() + 1):
        merge = np.argsort((np.arange(n) >> level) * n + codes[order], kind="stable")
        order = order[merge]
        moved[order] += np.abs(merge - np.arange(n))
    return moved
