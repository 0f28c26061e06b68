"""Two-way tables of counts, with no empty row or column."""

import math

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats, Integers


def expected_counts(counts: Integers) -> Floats:
    return np.outer(counts.sum(axis=1) / counts.sum(), counts.sum(axis=0))


def chi_square(counts: Integers) -> float:
    """Pearson's, with no continuity correction."""
    expected = expected_counts(counts)
    statistic = float(((counts - expected) ** 2 / expected).sum())
    return statistic if statistic > 1e-24 * counts.sum() else 0.0


def adjusted_residuals(counts: Integers) -> Floats:
    """Haberman's, each standard normal if rows and columns are unrelated."""
    expected, n = expected_counts(counts), counts.sum()
    return np.round(
        (counts - expected) / np.sqrt(expected * np.outer(1 - counts.sum(axis=1) / n, 1 - counts.sum(axis=0) / n)), 12
    )


def fisher_p_value(counts: Integers) -> float:
    """Of a 2 by 2 table: the probability of all tables with its margins that are no more probable than it is."""
    row, column, n = int(counts[0].sum()), int(counts[:, 0].sum()), int(counts.sum())
    corner = np.arange(max(row + column - n, 0), min(row, column) + 1)
    logarithms = -sum(
        special.gammaln(cell + 1) for cell in (corner, row - corner, column - corner, n - row - column + corner)
    )
    chances = np.exp(logarithms - np.max(logarithms))
    return min(float(chances[chances <= chances[counts[0, 0] - corner[0]] * (1 + 1e-7)].sum() / chances.sum()), 1)


def cell_p_values(counts: Integers) -> Floats:
    """Each cell against the rest: by its adjusted residual or, where a count is too small for that, exactly."""
    p = 2 * special.ndtr(-np.abs(adjusted_residuals(counts)))
    rows, columns, n = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    for i, j in np.argwhere(np.outer(np.minimum(rows, n - rows), np.minimum(columns, n - columns)) < 5 * n):
        own = counts[i, j]
        p[i, j] = fisher_p_value(np.array([[own, rows[i] - own], [columns[j] - own, n - rows[i] - columns[j] + own]]))
    return p


def sampled_p_value(counts: Integers, resamples: int, rng: np.random.Generator) -> float:
    """Of chi-square among random tables with the same margins, drawn cell by cell."""
    expected, statistics = expected_counts(counts), np.zeros(resamples)
    unplaced = np.repeat(counts.sum(axis=0)[:, None], resamples, axis=1)
    for total, means in zip(counts.sum(axis=1), expected, strict=True):
        wanted, others = np.full(resamples, total), unplaced.sum(axis=0)
        for column, mean in zip(unplaced, means, strict=True):
            others -= column
            drawn = rng.hypergeometric(column, others, wanted)
            column -= drawn
            wanted -= drawn
            statistics += (drawn - mean) ** 2 / mean
    return (int(np.count_nonzero(statistics >= chi_square(counts) * (1 - 1e-10))) + 1) / (resamples + 1)


def cramers_v(counts: Integers, confidence: float) -> tuple[float, float, float]:
    """With an interval from the noncentral chi-square. The upper end allows for what chance alone adds to V."""
    statistic, most = chi_square(counts), float(counts.sum() * (min(counts.shape) - 1))
    df, tail = (counts.shape[0] - 1) * (counts.shape[1] - 1), (1 - confidence) / 2
    low, high = (
        float(special.chndtrinc(statistic, df, share)) if special.chdtr(df, statistic) > share else 0.0
        for share in (1 - tail, tail)
    )
    value, low, high = (math.sqrt(min(each / most, 1)) for each in (statistic, low, max(high + df, statistic)))
    return value, low, high


def wilson(hits: Integers | Floats, n: Integers, z: float) -> tuple[Floats, Floats]:
    centre, reach = (hits + z * z / 2) / (n + z * z), z * np.sqrt(hits * (n - hits) / n + z * z / 4) / (n + z * z)
    return np.where(hits == 0, 0, centre - reach), np.where(hits == n, 1, centre + reach)


def share_difference(first: tuple[int, int], second: tuple[int, int], z: float) -> tuple[float, float, float, float]:
    """The second share less the first, each as hits and rows, with Agresti and Caffo's error and Newcombe's ends."""
    hits, n = np.array([first, second]).T
    shares, (low, high), padded = hits / n, wilson(hits, n, z), (hits + 1) / (n + 2)
    value, se = float(shares[1] - shares[0]), math.sqrt((padded * (1 - padded) / (n + 2)).sum())
    down, up = math.hypot(shares[1] - low[1], high[0] - shares[0]), math.hypot(high[1] - shares[1], shares[0] - low[0])
    return value, se, value - down, value + up
