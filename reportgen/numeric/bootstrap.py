"""The bootstrap of a correlation, with percentile and BCa intervals.

A resample is a count per row, so its sums are one matrix product and its ranks one cumulative sum.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import special

from reportgen.numeric import kendall
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.correlation import Pair, RankedColumn
from reportgen.numeric.inference import Inference
from reportgen.numeric.ranks import midranks
from reportgen.numeric.threads import side_by_side

# A variance this small beside the sums it was taken from is their rounding: the resample is constant.
_VANISHING = 1e-12
# Resamples are worked through in blocks of this many values, which fit the processor's cache and bound memory.
_BLOCK_CELLS = 1 << 16
_LANE_CELLS = 10_000_000


class Draws:
    def __init__(self, rows: Integers) -> None:
        """A row of row numbers per resample."""
        self.rows, (size, n) = rows, rows.shape
        self._field = np.dtype(np.uint16 if n < 1 << 15 else np.uint32)
        width = 8 // self._field.itemsize
        word, field = np.divmod(np.arange(size)[:, None], width)
        cells = rows * width
        cells += word * (n * width) + field
        counts = np.bincount(cells.ravel(), minlength=-(-size // width) * n * width).astype(self._field)
        self.packed = counts.view(np.uint64).reshape(-1, n)
        """Several resamples' counts of a row share a word, so that one lookup or addition serves them all.

        A field holds up to 2n, so none carries into the next."""
        self.weights = self.unpacked(self.packed)

    def unpacked(self, packed: NDArray[Any]) -> Floats:
        """A row per resample."""
        fields = packed.view(self._field).reshape(*packed.shape, -1).transpose(0, 2, 1)
        return fields.astype(float, order="C").reshape(-1, packed.shape[1])[: len(self.rows)]


class Resampleable(Protocol):
    """Its correlations are NaN where they are undefined."""

    def sums(self, draws: Draws) -> Floats:
        """Whatever `from_sums` needs, with the resamples along the last axis."""

    def from_sums(self, sums: Floats) -> Floats: ...

    def leave_one_out(self) -> Floats: ...


class Pearson:
    def __init__(self, directions: Pair) -> None:
        variables = np.vstack([directions.controls, directions.x.unit, directions.y.unit])
        # About the median, a resample that misses a wild value keeps its digits.
        variables -= np.median(variables, axis=1, keepdims=True)
        variables = np.vstack([np.ones(variables.shape[1]), variables])
        self._width = len(variables)
        self._pairs = np.triu_indices(self._width)
        self._products = np.ascontiguousarray((variables[self._pairs[0]] * variables[self._pairs[1]]).T)

    def sums(self, draws: Draws) -> Floats:
        return (draws.weights @ self._products).T

    def from_sums(self, sums: Floats) -> Floats:
        products = np.empty((self._width, self._width, sums.shape[1]))
        products[self._pairs] = products[self._pairs[::-1]] = sums
        return _partial_correlation(products)

    def leave_one_out(self) -> Floats:
        return self.from_sums((_sums_before(self._products) + _sums_before(self._products[::-1])[::-1]).T)


class Spearman:
    def __init__(self, variables: Sequence[RankedColumn]) -> None:
        """Any controls, then x and y."""
        self._codes = [variable.codes for variable in variables]
        self._orders = [np.argsort(codes, kind="stable") for codes in self._codes]
        self._run_edges = [np.append(0, np.cumsum(np.bincount(codes))) for codes in self._codes]

    def sums(self, draws: Draws) -> Floats:
        words, n = draws.packed.shape
        ranks = []
        running = np.zeros((words, n + 1), np.uint64)
        for codes, order, run_edges in zip(self._codes, self._orders, self._run_edges, strict=True):
            np.cumsum(draws.packed.take(order, axis=1), axis=1, out=running[:, 1:])
            edges = running if len(run_edges) > n else running.take(run_edges, axis=1)
            # Values below plus values up to and including, less n: twice the centred midrank.
            ranks.append(draws.unpacked((edges[:, :-1] + edges[:, 1:]).take(codes, axis=1)))
            ranks[-1] -= n
        products = np.empty((len(ranks), len(ranks), len(draws.rows)))
        for i, first in enumerate(ranks):
            weighted = first * draws.weights
            for j in range(i + 1):
                products[i, j] = products[j, i] = np.vecdot(weighted, ranks[j])
        return products

    def from_sums(self, sums: Floats) -> Floats:
        return _partial_correlation(sums)

    def leave_one_out(self) -> Floats:
        """Leaving out row i moves each other centred rank by half of sign(x_i - x_j); expand the sum of products."""
        n = len(self._codes[0])
        ranks = [midranks(codes) - (n + 1) / 2 for codes in self._codes]
        products = np.empty((len(ranks), len(ranks), n))
        for i, j in zip(*np.triu_indices(len(ranks)), strict=True):
            moves = _below_minus_above(self._codes[i], ranks[j]) + _below_minus_above(self._codes[j], ranks[i])
            both = kendall.concordances(self._codes[i], self._codes[j])
            products[i, j] = products[j, i] = ranks[i] @ ranks[j] - ranks[i] * ranks[j] + moves / 2 + both / 4
        return _partial_correlation(products)


class Kendall:
    def __init__(self, x: RankedColumn, y: RankedColumn) -> None:
        self._x, self._y = x.codes, y.codes

    def sums(self, draws: Draws) -> Floats:
        return kendall.tau_b(self._x.take(draws.rows), self._y.take(draws.rows))

    def from_sums(self, sums: Floats) -> Floats:
        return sums

    def leave_one_out(self) -> Floats:
        pairs = ((self._x, self._x), (self._x, self._y), (self._y, self._y))
        xx, xy, yy = (by_row.sum() / 2 - by_row for by_row in (kendall.concordances(*codes) for codes in pairs))
        return _partial_correlation(np.array([[xx, xy], [xy, yy]]))


def _sums_before(values: Floats) -> Floats:
    """Subtracting a wild row from the total would cancel the digits of all the others."""
    sums = np.zeros_like(values)
    np.cumsum(values[:-1], axis=0, out=sums[1:])
    return sums


def _below_minus_above(codes: Integers, weights: Floats) -> Floats:
    totals = np.bincount(codes, weights)
    return (2 * np.cumsum(totals) - totals - totals.sum())[codes]


def _partial_correlation(products: Floats) -> Floats:
    """From sums of products, one matrix along the last axis each: the last two variables, given the earlier ones."""
    floors = _VANISHING * products.diagonal().T
    for floor in floors[:-2]:
        pivot = np.where(products[0, 0] > floor, products[0, 0], np.inf)
        products = products[1:, 1:] - products[1:, :1] * products[:1, 1:] / pivot
    xx, xy, yy = products[0, 0], products[0, 1], products[1, 1]
    return np.clip(xy / np.sqrt(np.where((xx > floors[-2]) & (yy > floors[-1]), xx * yy, np.nan)), -1, 1)


def resample(subjects: Sequence[Resampleable], n: int, resamples: int, rng: np.random.Generator) -> Floats:
    """The resamples are shared out in lanes with a stream each, so that the cores do not matter."""
    lanes = min(-(-n * resamples // _LANE_CELLS), resamples)
    shares = [(resamples // lanes + (place < resamples % lanes), own) for place, own in enumerate(rng.spawn(lanes))]
    return np.hstack(side_by_side(lambda share: correlations(subjects, _random_draws(n, *share)), shares, _LANE_CELLS))


def correlations(subjects: Sequence[Resampleable], blocks: Iterable[Draws]) -> Floats:
    """A row per subject, all from the same draws. NaN marks a degenerate resample."""
    sums = zip(*([subject.sums(draws) for subject in subjects] for draws in blocks), strict=True)
    return np.array([each.from_sums(np.concatenate(own, axis=-1)) for each, own in zip(subjects, sums, strict=True)])


def _random_draws(n: int, resamples: int, rng: np.random.Generator) -> Iterator[Draws]:
    step = max(_BLOCK_CELLS // n // 4, 1) * 4
    for done in range(0, resamples, step):
        yield Draws(rng.integers(0, n, (min(step, resamples - done), n)))


def percentile_interval(estimate: float, statistics: Floats, inference: Inference) -> tuple[float, float]:
    """The estimate is pooled with its resamples: of 1,000 values, the 95% interval is the 25th to the 976th."""
    return _order_statistics(estimate, statistics, inference.tail, inference.tail, inference)


def bca_interval(estimate: float, statistics: Floats, jackknife: Floats, inference: Inference) -> tuple[float, float]:
    """Efron's (1987) interval. Resamples tied with the estimate count half below it. NaN if the correction fails."""
    tied = np.abs(statistics - estimate) <= _VANISHING
    below = np.count_nonzero((statistics < estimate) & ~tied) + (np.count_nonzero(tied) + 1) / 2
    bias = special.ndtri(below / (len(statistics) + 1))
    jackknife = jackknife[~np.isnan(jackknife)]
    acceleration = 0.0
    if len(jackknife) and np.ptp(jackknife) > _VANISHING:
        pull = jackknife.mean() - jackknife
        acceleration = (pull**3).sum() / (6 * (pull @ pull) ** 1.5)
    shifted = bias + special.ndtri(inference.tail) * np.array([1, -1])
    if np.any(acceleration * shifted >= 1):
        return math.nan, math.nan
    low, high = bias + shifted / (1 - acceleration * shifted)
    return _order_statistics(estimate, statistics, special.ndtr(low), special.ndtr(-high), inference)


def _order_statistics(
    estimate: float, statistics: Floats, low_tail: float, high_tail: float, inference: Inference
) -> tuple[float, float]:
    """NaN if there are too few resamples to reach the stated level."""
    pooled = np.sort(np.append(statistics, estimate))
    # The slack keeps 1,000 x 0.025 from landing just under 25.
    nominal, low, high = (math.floor(len(pooled) * tail + 1e-9) for tail in (inference.tail, low_tail, high_tail))
    if nominal < 1:
        return math.nan, math.nan
    ends = pooled[[max(low, 1) - 1, -max(high, 1)]]
    ends[np.abs(ends) < _VANISHING] = 0
    return inference.opened(float(ends[0]), float(ends[1]), limit=1)
