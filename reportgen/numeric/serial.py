"""Whether values that are close in time are alike."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.least_squares import Fit
from reportgen.numeric.rounding import centred, is_constant


@dataclass(frozen=True)
class Autocorrelation:
    r: float
    p: float
    """Two-sided."""
    n: int


def by_time(times: Floats, values: Floats) -> Floats:
    """The mean at each distinct time, in order: rows of one time have no order of their own. NaN times are left out."""
    known = ~np.isnan(times)
    _, places, counts = np.unique(times[known], return_inverse=True, return_counts=True)
    return np.bincount(places, values[known]) / counts


def autocorrelation(series: Floats) -> Autocorrelation | None:
    """At lag 1, from von Neumann's ratio, whose mean and variance are known. None for a short or constant series."""
    n = len(series)
    if n < 5 or is_constant(series):
        return None
    deviations, _ = centred(series)
    steps = np.diff(deviations)
    r = 1 - float(steps @ steps) / float(deviations @ deviations) / 2
    return Autocorrelation(r, 2 * float(special.ndtr(-abs(r) / math.sqrt((n - 2) / (n * n - 1)))), n)


def durbin_watson(fit: Fit, order: Integers) -> tuple[float, float]:
    """d and its p-value against positive autocorrelation, from a beta distribution with d's mean and variance."""
    steps = np.diff(fit.residuals[order])
    d = float(steps @ steps) / fit.sse
    n, df = fit.n, fit.df_error
    changes = np.diff(np.vstack([fit.constant, fit.basis])[:, order], axis=1)
    inner = changes @ changes.T
    # With A the matrix of d's numerator, A q is minus the second difference of q.
    bends = np.diff(changes, axis=1, prepend=0, append=0)
    trace = 2 * (n - 1) - float(np.trace(inner))
    trace_of_square = 2 * (3 * n - 4) - 2 * float((bends**2).sum()) + float((inner**2).sum())
    mean = trace / df
    variance = 2 * (trace_of_square - trace * mean) / (df * (df + 2))
    if variance < 1e-12:
        return d, 1.0
    total = mean * (4 - mean) / variance - 1
    return d, float(special.betainc(total * mean / 4, total * (1 - mean / 4), min(d / 4, 1)))
