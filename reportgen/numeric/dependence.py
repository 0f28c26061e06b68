"""Dependence of any shape between two columns, and how far it bends the usual interval of a correlation."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.inference import chi_square_p_value
from reportgen.numeric.ranks import midranks, tie_codes
from reportgen.numeric.rounding import centred

_SHUFFLES = 40
_GRIDS = (3, 4, 6, 8, 12, 16)

# With many cells of equal size, chi-square holds up even when each expects only about one row.
_FEWEST_EXPECTED = 0.9


@dataclass(frozen=True)
class Dependence:
    strength: float
    """On the scale of a correlation: for normal data it approaches the size of theirs."""
    p: float


def dependence(x: Floats, y: Floats) -> Dependence | None:
    """Chi-square over grids of the ranks, the p-value multiplied by the number tried. None for too few rows or values.

    Unlike Chatterjee's xi, this also sees rings and crosses, in which neither column is a function of the other.
    """
    n = len(x)
    x_shares, y_shares = ((midranks(tie_codes(values)) - 0.5) / n for values in (x, y))
    found = []
    for size in (size for size in _GRIDS if n >= max(_FEWEST_EXPECTED * size * size, 6 * size)):
        rows, columns = _bands(x_shares, size), _bands(y_shares, size)
        shape = rows.max() + 1, columns.max() + 1
        counts = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / n
        df = (shape[0] - 1) * (shape[1] - 1)
        if df and expected.min() >= _FEWEST_EXPECTED / 2:
            statistic = float(((counts - expected) ** 2 / expected).sum())
            beyond_chance = max(statistic - df, 0) / n
            found.append((chi_square_p_value(statistic, df), -math.sqrt(beyond_chance / (1 + beyond_chance))))
    if not found:
        return None
    p, strength = min(found)
    return Dependence(-strength, min(p * len(found), 1))


def huddling_p(x: Floats, y: Floats, rng: np.random.Generator) -> float:
    """Whether rows lie nearer to their neighbours, in ranks, than when y is shuffled: as they do along an outline.

    Such a pattern is too fine for any grid that a few hundred rows can fill. Time grows with the square of the rows.
    """
    across, up = (
        np.subtract.outer(ranks, ranks) ** 2
        for ranks in (midranks(tie_codes(values)).astype(np.float32) for values in (x, y))
    )
    np.fill_diagonal(across, np.inf)
    orders = [np.arange(len(x)), *(rng.permutation(len(x)) for _ in range(_SHUFFLES))]
    observed, *shuffled = (np.sqrt(np.partition(across + up[order][:, order], 1)[:, :2]).mean() for order in orders)
    spread = float(np.std(shuffled, ddof=1)) * math.sqrt(1 + 1 / _SHUFFLES)
    return float(special.stdtr(_SHUFFLES - 1, (observed - np.mean(shuffled)) / spread)) if spread > 1e-4 else 1.0


def _bands(shares: Floats, count: int) -> Integers:
    return np.unique((shares * count).astype(np.intp), return_inverse=True)[1]


def standard_error_ratio(x: Floats, y: Floats) -> float:
    """The standard error of Pearson's r under any distribution, over the one that normal data would give."""
    u, v = (deviations / deviations.std() for deviations in (centred(x)[0], centred(y)[0]))
    r = float(np.mean(u * v))
    return float(np.std(u * v - r * (u * u + v * v) / 2)) / (1 - r * r) if 1 - r * r > 1e-9 else 1.0
