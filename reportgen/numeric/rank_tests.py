"""Rank tests. Wilcoxon's are exact below 50 values, ties included, and then normal with a continuity correction."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.inference import Inference
from reportgen.numeric.ranks import midranks, tie_codes
from reportgen.numeric.rounding import TIE

EXACT_BELOW = 50


@dataclass(frozen=True)
class RankTest:
    statistic: float
    p: float
    exact: bool


def signed_rank(values: Floats, reference: Floats | float, inference: Inference) -> RankTest:
    """V, the sum of the ranks of the positive differences. Zero differences are left out."""
    differences = values - reference
    sizes = np.maximum(np.abs(values), np.abs(reference))
    nonzero = np.abs(differences) > TIE * sizes
    differences = differences[nonzero]
    ranks = midranks(tie_codes(np.abs(differences), sizes[nonzero]))
    statistic = float(ranks[differences > 0].sum())
    if len(ranks) < EXACT_BELOW:
        return RankTest(statistic, _exact_p(_subset_sums(ranks).sum(axis=0), statistic, inference), exact=True)
    return RankTest(statistic, _normal_p(statistic - ranks.sum() / 2, float(ranks @ ranks) / 4, inference), exact=False)


def rank_sum(first: Floats, second: Floats, inference: Inference) -> RankTest:
    """Mann and Whitney's U: the pairs in which the second sample's value is larger, ties counting half."""
    ranks = midranks(tie_codes(np.concatenate([second, first])))
    n, m = len(ranks), len(second)
    total = float(ranks[:m].sum())
    statistic = total - m * (m + 1) / 2
    if n < EXACT_BELOW:
        return RankTest(statistic, _exact_p(_subset_sums(ranks)[m], total, inference), exact=True)
    variance = m * (n - m) / (n - 1) * float(ranks.var())
    return RankTest(statistic, _normal_p(statistic - m * (n - m) / 2, variance, inference), exact=False)


def _subset_sums(ranks: Floats) -> Floats:
    """How many subsets there are of each size (row) and doubled sum (column). Doubling makes midranks whole."""
    n = len(ranks)
    ways = np.zeros((n + 1, n * (n + 1) + 1))
    ways[0, 0] = 1
    for doubled in np.rint(2 * ranks).astype(int):
        ways[1:, doubled:] += ways[:-1, :-doubled].copy()
    return ways


def _exact_p(ways: Floats, observed: float, inference: Inference) -> float:
    """Two-sided, it counts the sums at least as far from their mean, like the permutation tests."""
    sums = np.arange(len(ways)) / 2
    if inference.alternative == "two-sided":
        mean = round(4 * (ways @ sums) / ways.sum()) / 4
        return float(ways[np.abs(sums - mean) >= abs(observed - mean)].sum() / ways.sum())
    return float(ways[sums >= observed if inference.alternative == "greater" else sums <= observed].sum() / ways.sum())


def _normal_p(excess: float, variance: float, inference: Inference) -> float:
    sd = math.sqrt(variance)
    return inference.p_from_tails(float(special.ndtr((excess + 0.5) / sd)), float(special.ndtr((0.5 - excess) / sd)))


def kruskal_wallis(groups: Integers, values: Floats) -> float:
    """H, corrected for ties. The groups are numbered from 0, and none is empty."""
    ranks, counts = midranks(tie_codes(values)), np.bincount(groups)
    return float(counts @ (np.bincount(groups, ranks) / counts - ranks.mean()) ** 2 / ranks.var(ddof=1))
