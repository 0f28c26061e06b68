"""The one least-squares solver: y = b0 + Xb + e, by QR of the centred and scaled columns."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.numeric.arrays import Floats, Integers, chunks, rowwise
from reportgen.numeric.rounding import NOISE, TIE, centred, is_constant, magnitude

# A unit column with less than this left after the earlier ones is a combination of them. A tenth-degree polynomial
# keeps about 1e-9.
RANK_TOLERANCE = 1e-10

# QR of a tall matrix is far faster in blocks that fit the processor's cache.
_BLOCK_CELLS = 65_536


@dataclass(frozen=True)
class Fit:
    """With Z = (X - centres) / scales = QR over the kept columns, and `inverse` = R^-1.

    With weights, each row of Z and each residual is multiplied by the root of its weight. Without an intercept, the
    centres and the mean are zero, and the sums of squares are about zero.
    """

    kept: Integers
    centres: Floats
    scales: Floats
    inverse: Floats
    scaled: Floats
    """Z transposed: a row per kept predictor."""
    mean: float
    slopes: Floats
    intercept: float
    residuals: Floats
    sst: float
    ssm: float
    sse: float
    roots: Floats | None
    """Of the weights."""
    total: float
    """The sum of the weights, by which the mean is known; infinite if there is no intercept to estimate."""

    @property
    def has_intercept(self) -> bool:
        return math.isfinite(self.total)

    @property
    def parameters(self) -> int:
        return self.df_model + self.has_intercept

    @property
    def n(self) -> int:
        return len(self.residuals)

    @property
    def exact(self) -> bool:
        return self.sse == 0

    @property
    def df_model(self) -> int:
        return len(self.kept)

    @property
    def df_error(self) -> int:
        return self.n - self.parameters

    @property
    def mse(self) -> float:
        return self.sse / self.df_error if self.df_error > 0 else math.nan

    @property
    def sigma(self) -> float:
        return math.sqrt(self.mse)

    @property
    def r_squared(self) -> float:
        return self.ssm / (self.ssm + self.sse) if self.sst else math.nan

    @property
    def adj_r_squared(self) -> float:
        return 1 - self.mse / (self.sst / (self.n - self.has_intercept))

    @property
    def f(self) -> float:
        return self.ssm / self.df_model / self.mse

    @property
    def basis(self) -> Floats:
        """Q transposed: orthonormal rows that span the centred predictors."""
        return self.inverse.T @ self.scaled

    @property
    def constant(self) -> Floats:
        """The unit vector that the intercept adds to the basis, or zeros."""
        return np.broadcast_to((1.0 if self.roots is None else self.roots) * self.total**-0.5, self.n)

    @cached_property
    def leverage(self) -> Floats:
        leverage, step = np.square(self.constant), _BLOCK_CELLS // (self.df_model + 1) + 1
        for start in range(0, self.n, step):
            basis = self.inverse.T @ self.scaled[:, start : start + step]
            leverage[start : start + step] += np.einsum("ij,ij->j", basis, basis)
        return np.minimum(leverage, 1, out=leverage)

    @property
    def variance_inflation(self) -> Floats:
        return np.einsum("ij,ij->i", self.inverse, self.inverse)

    def unexplained(self, columns: Floats) -> Floats:
        """What is left of each of these, once weighted, after the predictors."""
        columns, constant = columns if self.roots is None else columns * self.roots, self.constant
        columns = columns - np.outer(columns @ constant, constant)
        return columns - (columns @ self.scaled.T @ self.inverse @ self.inverse.T) @ self.scaled

    def slopes_of(self, columns: Floats) -> tuple[Floats, Floats]:
        """If each of these were the outcome: a row of its slopes, and its mean."""
        weighted = columns if self.roots is None else columns * self.roots
        means = weighted @ self.constant * self.total**-0.5
        deviations = (columns - means[:, None]) * (1 if self.roots is None else self.roots)
        return deviations @ self.scaled.T @ self.inverse @ self.inverse.T / self.scales, means

    def added_variable(self, place: int) -> tuple[Floats, Floats]:
        """A kept predictor and the outcome, each after the other predictors. Their slope is its coefficient."""
        own = self.inverse[place]
        x = (self.inverse @ own * (self.scales[place] / (own @ own))) @ self.scaled
        return x, self.residuals + self.slopes[place] * x

    def predict(self, predictors: Floats) -> Floats:
        return rowwise(lambda part: self.mean + self.slopes @ (part[self.kept] - self.centres[:, None]), predictors)

    def basis_at(self, predictors: Floats) -> Floats:
        return self.inverse.T @ ((predictors[self.kept] - self.centres[:, None]) / self.scales[:, None])

    def leverage_at(self, predictors: Floats) -> Floats:
        """The variance of the fitted value at new points, as a multiple of the error variance."""
        basis = self.basis_at(predictors)
        return 1 / self.total + np.einsum("ij,ij->j", basis, basis)


def least_squares(predictors: Floats, y: Floats, weights: Floats | None = None, intercept: bool = True) -> Fit:
    """`predictors` has a row per predictor, and may have none. Weights must be above zero.

    A predictor that is constant, or a combination of earlier ones, is left out of `kept`. Residuals that are only
    rounding noise are exactly zero, and so is a coefficient that is.
    """
    roots = None if weights is None else np.sqrt(weights)
    total, heaviest = (len(y), 1.0) if roots is None else (float(roots @ roots), float(roots.max()))

    def write_deviations(values: Floats, column: Floats) -> float:
        """Returns their centre."""
        if intercept:
            _, centre = centred(values, weights, column)
        else:
            column[:], centre = values, 0.0
        if roots is not None:
            column *= roots
        return centre

    lows, highs = predictors.min(axis=1), predictors.max(axis=1)
    sizes = np.maximum(highs, -lows)
    varying = np.flatnonzero(highs - lows > NOISE * sizes if intercept else sizes > 0)
    columns = np.empty((len(varying) + 1, len(y)))
    centres, scales, sizes = np.empty(len(varying)), np.empty(len(varying)), sizes[varying]
    for place, index in enumerate(varying):
        centres[place] = write_deviations(predictors[index], columns[place])
        scales[place] = np.linalg.norm(columns[place])
        columns[place] /= scales[place]
    mean = write_deviations(y, columns[-1])
    sst = 0.0 if intercept and is_constant(y) else float(columns[-1] @ columns[-1])

    # A large offset leaves rounding noise in a centred column, which must not pass for information.
    tolerances = np.maximum(RANK_TOLERANCE, TIE * sizes * math.sqrt(total) / scales)
    independent, triangle = _independent_columns(_triangle(columns), tolerances)
    rank = len(independent)
    scaled = columns[:-1] if rank == len(varying) else columns[independent]
    centres, scales, sizes = centres[independent], scales[independent], heaviest * sizes[independent]
    effects = triangle[:rank, -1]
    solution = np.linalg.solve(triangle[:rank, :rank], effects)
    residuals = columns[-1]
    for part in chunks(len(y)):
        residuals[part] -= solution @ scaled[:, part]
    slopes = solution / scales

    size = magnitude(y if roots is None else y * roots) + float(np.abs(slopes) @ sizes)
    if (largest := magnitude(residuals)) <= NOISE * size:
        residuals[:], largest = 0, 0
    inverse = np.asarray(np.linalg.inv(triangle[:rank, :rank]), dtype=float)
    noise = TIE * (size + largest * float((sizes / scales).sum()))
    slopes[np.abs(solution) <= noise * np.linalg.norm(inverse, axis=1)] = 0
    constant = mean - float(slopes @ centres)
    if abs(constant) <= TIE * size / heaviest + noise * np.linalg.norm(inverse.T @ (centres / scales)):
        constant = 0.0
    sums = sst, float(effects @ effects) if slopes.any() else 0.0, float(residuals @ residuals)
    kept, total = varying[independent], total if intercept else math.inf
    return Fit(kept, centres, scales, inverse, scaled, mean, slopes, constant, residuals, *sums, roots, total)


def _r(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _triangle(columns: Floats) -> Floats:
    """The square R of the QR decomposition: stacking each block's R and decomposing again gives the same one."""
    width, n = columns.shape
    step = max(_BLOCK_CELLS // width, 8 * width)
    blocks = [_r(columns[:, start : start + step].T) for start in range(0, n, step)]
    if len(blocks) == 1 and n >= width:
        return blocks[0]
    return _r(np.vstack([*blocks, np.zeros((width, width))]))


def _independent_columns(triangle: Floats, tolerances: Floats) -> tuple[Integers, Floats]:
    """Drop dependent columns from the left, one at a time, since each distorts the diagonal after it."""
    kept = np.arange(len(tolerances))
    while len(dependent := np.flatnonzero(np.abs(triangle.diagonal()[:-1]) < np.maximum.accumulate(tolerances[kept]))):
        kept = np.delete(kept, dependent[0])
        triangle = _r(np.delete(triangle, dependent[0], axis=1))
    return kept, triangle
