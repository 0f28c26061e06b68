"""The analysis of variance as a model of cell means, M, with a row for each cell and a column for each measurement.

A hypothesis is L M C = 0. With the sum-coded design's columns as L and C, its sum of squares is Type III. Memory grows
with rows and not with rows times cells.
"""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.inference import chi_square_p_value, f_p_value
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.rounding import NOISE, TIE, centred, magnitude


@dataclass(frozen=True)
class Hypothesis:
    ss: float
    df: int
    error: Floats
    """The residual sums of squares and products of the orthonormal contrasts C."""
    df_residual: int

    @property
    def ss_error(self) -> float:
        return float(np.trace(self.error))

    @property
    def dfs(self) -> tuple[int, int]:
        return self.df * len(self.error), self.df_residual * len(self.error)

    @property
    def f(self) -> float:
        return self.ss / self.df / (self.ss_error / self.df_residual) if self.ss_error else math.nan

    @property
    def epsilon(self) -> float:
        """Greenhouse and Geisser's."""
        return float(1 / (len(self.error) * ((self.error / self.ss_error) ** 2).sum())) if self.ss_error else 1.0

    def p(self, corrected: bool = True) -> float:
        return f_p_value(self.f, *(df * (self.epsilon if corrected else 1) for df in self.dfs))

    def mauchly(self) -> tuple[float, float]:
        """W and its p-value with Box's second-order term. NaN with fewer degrees of freedom than contrasts."""
        d, n = len(self.error), self.df_residual
        if n < d or not self.ss_error:
            return math.nan, math.nan
        roots = np.linalg.eigvalsh(self.error * (d / self.ss_error))
        if roots.min() < 1e-12:
            return 0.0, 0.0
        log_w = min(float(np.log(roots).sum()), 0)
        rho, df = 1 - (2 * d * d + d + 2) / (6 * d * n), d * (d + 1) / 2 - 1
        second = (d + 2) * (d - 1) * (d - 2) * (2 * d**3 + 6 * d * d + 3 * d + 2) / (288 * (n * d * rho) ** 2)
        first_order, further = (chi_square_p_value(-n * rho * log_w, df + extra) for extra in (0, 4))
        return math.exp(log_w), min(first_order + second * (further - first_order), 1)


@dataclass(frozen=True)
class CellMeans:
    counts: Integers
    grand: float
    parameters: Floats
    """A row for each cell's means less the grand one, with the covariates at their means; then one for each slope."""
    factor: Floats
    """F, where the parameters' covariance is diag(1 / counts, 0) + F F', times the errors'."""
    kept: Integers
    """The covariates that have a slope."""
    residuals: Floats
    """A row for each measurement."""
    error: Floats
    size: float

    @property
    def df(self) -> int:
        return self.residuals.shape[1] - len(self.parameters)

    def _covariance(self, between: Floats) -> Floats:
        cells, spread = between[:, : len(self.counts)], between @ self.factor
        return (cells / self.counts) @ cells.T + spread @ spread.T

    def test(self, between: Floats, within: Floats) -> Hypothesis:
        """`between` has a row for each contrast of the parameters; `within`, for each of the measurements."""
        orthonormal = np.linalg.qr(within.T)[0]
        contrasts = between @ self.parameters @ orthonormal
        contrasts[
            np.abs(contrasts) <= TIE * self.size * np.abs(between[:, : len(self.counts)]).sum(axis=1)[:, None]
        ] = 0
        ss = float((contrasts * np.linalg.solve(self._covariance(between), contrasts)).sum())
        error = orthonormal.T @ self.error @ orthonormal
        if np.trace(error) <= NOISE * np.trace(self.error):
            error[:] = 0
        return Hypothesis(ss, len(between), error, self.df)

    def combination(self, between: Floats, within: Floats) -> tuple[float, float]:
        """A weighted sum of the means, with its standard error from the measurements' own covariance."""
        value = float(between @ self.parameters @ within) + self.grand * round(
            between[: len(self.counts)].sum() * within.sum()
        )
        variance = float(within @ self.error @ within)
        variance = variance if variance > NOISE * np.trace(self.error) else 0.0
        se = math.sqrt(float(self._covariance(between[None])[0, 0]) * variance / self.df)
        return 0.0 if abs(value) <= TIE * self.size else value, se


def _within_cells(values: Floats, cells: Integers, counts: Integers) -> tuple[Floats, Floats]:
    """Each row's means in the cells, and its deviations from them, which are zero if they are only rounding."""
    means = np.array([np.bincount(cells, row) / counts for row in values]).reshape(len(values), len(counts))
    deviations = values - means[:, cells]
    for row, mean in zip(deviations, means, strict=True):
        correction = np.bincount(cells, row) / counts
        row -= correction[cells]
        mean += correction
    return means, deviations


def cell_means(y: Floats, cells: Integers, covariates: Floats) -> CellMeans:
    """`y` and `covariates` have a column for each subject. The cells are numbered from 0, and none is empty.

    A covariate that the cells or earlier covariates account for is left out.
    """
    counts, size = np.bincount(cells), magnitude(y)
    deviations, grand = centred(y.ravel())
    means, residuals = _within_cells(deviations.reshape(y.shape), cells, counts)
    offsets, inside = _within_cells(covariates - covariates.mean(axis=1, keepdims=True), cells, counts)
    for row, values in zip(inside, covariates, strict=True):
        row *= magnitude(row) > NOISE * magnitude(values)
    fits = [least_squares(inside, row) for row in residuals]
    kept, slopes = fits[0].kept, np.array([fit.slopes for fit in fits]).T
    residuals = np.array([fit.residuals * (magnitude(fit.residuals) > NOISE * size) for fit in fits])
    factor = np.vstack([-offsets[kept].T, np.eye(len(kept))]) @ (fits[0].inverse / fits[0].scales[:, None])
    parameters = np.vstack([means.T - offsets[kept].T @ slopes, slopes])
    return CellMeans(counts, grand, parameters, factor, kept, residuals, residuals @ residuals.T, size)


def welch(contrasts: Floats, means: Floats, variances: Floats, counts: Integers) -> tuple[float, tuple[int, float]]:
    """F and its degrees of freedom where each cell has its own variance: Johansen's (1980) form of Welch's test."""
    df, spread = len(contrasts), variances / counts
    inverse = np.linalg.inv((contrasts * spread) @ contrasts.T)
    shares = spread * np.einsum("ji,jk,ki->i", contrasts, inverse, contrasts, optimize=True)
    a, effects = float((shares**2 / (counts - 1)).sum()), contrasts @ means
    return float(effects @ inverse @ effects) / (df + 2 * a - 6 * a / (df + 2)), (df, df * (df + 2) / (3 * a))
