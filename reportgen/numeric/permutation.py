"""Permutation tests of a correlation: every arrangement up to ten rows, and a seeded sample of them above."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np

from reportgen.numeric import kendall
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.correlation import Pair, Variable
from reportgen.numeric.inference import Alternative
from reportgen.numeric.rounding import TIE
from reportgen.numeric.threads import side_by_side

EXACT_ROWS = 10

BLOCK_CELLS = 1 << 16
"""Resamples are worked through in blocks of this many values: it fits the processor's cache and bounds memory."""

_LANE_CELLS = 10_000_000
_TABULATED_ROWS = 7


@dataclass(frozen=True)
class Permutable:
    statistic: Callable[[Integers], Floats]
    """The correlation under each row of orders for y."""
    tolerance: float
    """Statistics closer than this are tied."""


@dataclass(frozen=True)
class PermutationTest:
    p: float
    exact: bool
    statistics: Floats


def permutable_product_moment(directions: Pair) -> Permutable:
    """With controls, y's residuals are permuted and the controls taken out again (Freedman and Lane, 1983)."""
    x, y, controls = directions.x.unit, directions.y.unit, directions.controls

    def statistic(orders: Integers) -> Floats:
        shuffled = y.take(orders)
        if not len(controls):
            return shuffled @ x
        left = 1 - ((shuffled @ controls.T) ** 2).sum(axis=1)
        # An arrangement that the controls explain entirely has no association left.
        return shuffled @ x / np.sqrt(np.where(left > 1e-10, left, np.inf))

    return Permutable(statistic, directions.noise + TIE * math.sqrt(len(x)))


def permutable_kendall(x: Variable, y: Variable) -> Permutable:
    return Permutable(lambda orders: kendall.tau_b(x.codes[None], y.codes.take(orders)), TIE)


def permutation_tests(
    subjects: Sequence[Permutable], n: int, resamples: int, alternative: Alternative, rng: np.random.Generator
) -> list[PermutationTest]:
    """All subjects share the arrangements. A sampled p is (hits + 1) / (resamples + 1)."""
    exact = n <= EXACT_ROWS

    def lane(count: int, own: np.random.Generator) -> Iterator[list[Floats]]:
        for orders in _every_order(n) if exact else _random_orders(n, count, own):
            yield [subject.statistic(orders) for subject in subjects]

    statistics = np.hstack(list(lane(0, rng))) if exact else in_lanes(lane, n, resamples, rng)
    done = statistics.shape[1]
    tests = []
    for found, subject in zip(statistics, subjects, strict=True):
        observed = subject.statistic(np.arange(n)[None])[0]
        if alternative == "two-sided":
            hits = np.count_nonzero(np.abs(found) >= abs(observed) - subject.tolerance)
        elif alternative == "greater":
            hits = np.count_nonzero(found >= observed - subject.tolerance)
        else:
            hits = np.count_nonzero(found <= observed + subject.tolerance)
        tests.append(PermutationTest(float(hits / done if exact else (hits + 1) / (done + 1)), exact, found))
    return tests


def in_lanes(
    lane: Callable[[int, np.random.Generator], Iterator[list[Floats]]], n: int, resamples: int, rng: np.random.Generator
) -> Floats:
    """Shares out the resamples. Each lane has its own stream, and yields blocks with a row per statistic."""
    lanes = min(-(-n * resamples // _LANE_CELLS), resamples)
    shares = [(resamples // lanes + (place < resamples % lanes), own) for place, own in enumerate(rng.spawn(lanes))]
    return np.hstack(side_by_side(lambda share: np.hstack(list(lane(*share))), shares, _LANE_CELLS))


def block_sizes(resamples: int, n: int) -> Iterator[int]:
    step = max(BLOCK_CELLS // n, 1)
    return (min(step, resamples - done) for done in range(0, resamples, step))


def _random_orders(n: int, resamples: int, rng: np.random.Generator) -> Iterator[Integers]:
    """Sorting random keys that carry the row's number in their low bits is several times faster than shuffling."""
    bits = (n - 1).bit_length()
    key_type: np.dtype[Any] = np.dtype(np.int32 if bits <= 15 else np.int64)
    # Equal keys stay in the order of their numbers. Where they are not rare, the numbers must not be the rows' own.
    rows = rng.permutation(n) if bits > 9 else None
    for size in block_sizes(resamples, n):
        words = rng.bit_generator.random_raw(-(-size * n * key_type.itemsize // 8))
        keys = words.view(key_type)[: size * n].reshape(size, n)
        keys &= -1 << bits
        keys |= np.arange(n, dtype=key_type)
        keys.sort()
        numbers = (keys & (1 << bits) - 1).astype(np.intp, copy=False)
        yield numbers if rows is None else rows.take(numbers)


def _every_order(n: int) -> Iterator[Integers]:
    tails = _all_orders(min(n, _TABULATED_ROWS))
    lead = n - len(tails)
    orders = np.empty((n, tails.shape[1]), dtype=np.intp)
    for head in permutations(range(n), lead):
        orders[:lead] = np.array(head)[:, None]
        np.take([row for row in range(n) if row not in head], tails, out=orders[lead:], mode="clip")
        yield orders.T


@cache
def _all_orders(n: int) -> Integers:
    """One order per column."""
    return np.ascontiguousarray(np.array(list(permutations(range(n)))).T)
