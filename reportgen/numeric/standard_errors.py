"""The uncertainty of a fit, as the covariance of its effects along the orthonormal basis [constant, Q].

Classical and sandwich estimates then differ only in that one small matrix.
"""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats, Integers, rowwise
from reportgen.numeric.least_squares import Fit

_BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Uncertainty:
    fit: Fit
    covariance: Floats

    def _se(self, directions: Floats) -> Floats:
        return np.sqrt(np.maximum(np.einsum("ij,ij->j", directions, self.covariance @ directions), 0))

    @property
    def slopes(self) -> Floats:
        return self._se(np.vstack([np.zeros(self.fit.df_model), self.fit.inverse.T])) / self.fit.scales

    def of_mean_at(self, predictors: Floats) -> Floats:
        basis = self.fit.basis_at(predictors)
        return self._se(np.vstack([np.full(basis.shape[1], self.fit.total**-0.5), basis]))

    @property
    def intercept(self) -> float:
        return float(self.of_mean_at(np.zeros((self.fit.kept.max(initial=-1) + 1, 1)))[0])

    def of_combinations(self, weights: Floats) -> Floats:
        """Of sums of the kept slopes, with a column of `weights` for each."""
        directions = self.fit.inverse.T @ (weights / self.fit.scales[:, None])
        return self._se(np.vstack([np.zeros(weights.shape[1]), directions]))

    def f(self, weights: Floats) -> float:
        """Wald's, for such sums together. NaN if their covariance is singular, as with too few clusters."""
        # On an orthonormal basis for the hypothesis, the covariance is as well conditioned as it can be.
        directions, triangle = np.linalg.qr(self.fit.inverse.T @ (weights / self.fit.scales[:, None]))
        effects = np.linalg.solve(triangle.T, self.fit.slopes @ weights)
        covariance = directions.T @ self.covariance[1:, 1:] @ directions
        if np.linalg.matrix_rank(covariance) < len(effects):
            return math.nan
        return float(effects @ np.linalg.solve(covariance, effects)) / len(effects)


def classical(fit: Fit) -> Uncertainty:
    return Uncertainty(fit, fit.mse * np.eye(fit.df_model + 1))


def _scores(fit: Fit, residuals: Floats) -> Floats:
    return np.vstack([fit.constant * residuals, fit.basis * residuals])


def _meat(fit: Fit, residuals: Floats) -> Floats:
    """The scores' cross-products, summed in blocks so that the scores are never all in memory."""
    total, constant = np.zeros((fit.df_model + 1,) * 2), fit.constant
    for rows in (slice(start, start + _BLOCK_ROWS) for start in range(0, fit.n, _BLOCK_ROWS)):
        scores = np.vstack([constant[rows], fit.inverse.T @ fit.scaled[:, rows]]) * residuals[rows]
        total += scores @ scores.T
    return total


def hc3(fit: Fit) -> Uncertainty | None:
    """MacKinnon and White's (1985). None if a row has leverage 1, whose error cannot be seen."""
    if fit.leverage.max() > 1 - 1e-10:
        return None
    return Uncertainty(fit, _meat(fit, rowwise(lambda e, h: e / (1 - h), fit.residuals, fit.leverage)))


def usual_lags(n: int) -> int:
    """Newey and West's (1994) rule."""
    return int(4 * (n / 100) ** (2 / 9))


def newey_west(fit: Fit, order: Integers, lags: int) -> Uncertainty:
    """With Bartlett's weights, and neither prewhitening nor a small-sample factor."""
    scores = _scores(fit, fit.residuals)[:, order]
    covariance = scores @ scores.T
    for lag in range(1, min(lags, fit.n - 1) + 1):
        lagged = scores[:, lag:] @ scores[:, :-lag].T
        covariance += (1 - lag / (lags + 1)) * (lagged + lagged.T)
    return Uncertainty(fit, covariance)


def clustered(fit: Fit, clusters: Integers) -> Uncertainty | None:
    """With Stata's factor G / (G - 1) x (n - 1) / (n - p). None if the clusters leave no variation to measure."""
    count = np.count_nonzero(np.bincount(clusters))
    sums = np.array([np.bincount(clusters, row) for row in _scores(fit, fit.residuals)])
    if count < 2 or np.linalg.norm(sums[-fit.parameters :], axis=1).min() < 1e-8 * fit.sigma:
        return None
    return Uncertainty(fit, sums @ sums.T * count / (count - 1) * (fit.n - 1) / fit.df_error)
