"""Permutation tests of a correlation: every arrangement up to ten rows, and a seeded sample of them above."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np

from reportgen.numeric import kendall
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.correlation import Pair, RankedColumn
from reportgen.numeric.inference import Alternative
from reportgen.numeric.rounding import TIE

EXACT_ROWS = 10

_BLOCK_CELLS = 1 << 22
_KENDALL_CELLS = 1 << 16
_TABULATED_ROWS = 7


@dataclass(frozen=True)
class Permutable:
    statistic: Callable[[Integers, Integers], Floats]
    """The correlation under each row of orders for x (down) and each for y (across)."""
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

    def statistic(x_orders: Integers, y_orders: Integers) -> Floats:
        shuffled = y.take(y_orders).T
        products = x.take(x_orders) @ shuffled
        if not len(controls):
            return products
        left = 1 - ((controls.take(x_orders, axis=1) @ shuffled) ** 2).sum(axis=0)
        # An arrangement that the controls explain entirely has no association left.
        return products / np.sqrt(np.where(left > 1e-10, left, np.inf))

    return Permutable(statistic, directions.noise + TIE * math.sqrt(len(x)))


def permutable_kendall(x: RankedColumn, y: RankedColumn) -> Permutable:
    def statistic(x_orders: Integers, y_orders: Integers) -> Floats:
        blocks = np.array_split(y.codes.take(y_orders), min(-(-y_orders.size // _KENDALL_CELLS), len(y_orders)))
        return np.array([np.hstack([kendall.tau_b(x.codes[None, own], each) for each in blocks]) for own in x_orders])

    return Permutable(statistic, TIE)


def permutation_tests(
    subjects: Sequence[Permutable], n: int, resamples: int, alternative: Alternative, rng: np.random.Generator
) -> list[PermutationTest]:
    """All subjects share the arrangements. A sampled p is (hits + 1) / (resamples + 1)."""
    exact, as_given = n <= EXACT_ROWS, np.arange(n)[None]
    if exact:
        statistics = np.hstack([[each.statistic(as_given, own)[0] for each in subjects] for own in _every_order(n)])
    else:
        statistics = _sampled(subjects, n, resamples, rng)
    done = statistics.shape[1]
    tests = []
    for found, subject in zip(statistics, subjects, strict=True):
        observed = subject.statistic(as_given, as_given).item()
        if alternative == "two-sided":
            hits = np.count_nonzero(np.abs(found) >= abs(observed) - subject.tolerance)
        elif alternative == "greater":
            hits = np.count_nonzero(found >= observed - subject.tolerance)
        else:
            hits = np.count_nonzero(found <= observed + subject.tolerance)
        tests.append(PermutationTest(float(hits / done if exact else (hits + 1) / (done + 1)), exact, found))
    return tests


def _sampled(subjects: Sequence[Permutable], n: int, resamples: int, rng: np.random.Generator) -> Floats:
    """Crosses k orders of x with k orders of y, so that 2k shuffles and a matrix product give k² arrangements.

    The first order of each is the given one. Without an association, no cell of the grid differs in distribution from
    the observed corner, so the test holds its level exactly. The other cells are uniform and independent in pairs,
    so the p-value is as precise as that of separate shuffles.
    """
    side, step = math.isqrt(resamples) + 1, max(_BLOCK_CELLS // n, 1)
    starts = range(0, side, step)
    x_seeds, y_seeds = rng.integers(1 << 63, size=(2, len(starts)))

    def orders(start: int, seed: int) -> Integers:
        """Made again whenever they are needed, since all of them might not fit in memory."""
        block = np.tile(np.arange(n), (min(step, side - start), 1))
        shuffled = block[start == 0 :]
        np.random.default_rng(seed).permuted(shuffled, axis=1, out=shuffled)
        return block

    grid = np.empty((len(subjects), side, side))
    for down, x_seed in zip(starts, x_seeds, strict=True):
        x_orders = orders(down, x_seed)
        for across, y_seed in zip(starts, y_seeds, strict=True):
            y_orders = orders(across, y_seed)
            grid[:, down : down + step, across : across + step] = [
                subject.statistic(x_orders, y_orders) for subject in subjects
            ]
    return grid.reshape(len(subjects), -1)[:, 1 + rng.choice(side * side - 1, resamples, replace=False)]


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
