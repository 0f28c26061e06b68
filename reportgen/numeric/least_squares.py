"""The one least-squares solver: y = b0 + Xb + e, by QR of the centred and scaled columns."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.rounding import NOISE, TIE, centred, is_constant, magnitude

# A unit column with less than this left after the earlier ones is a combination of them. A tenth-degree polynomial
# keeps about 1e-9.
RANK_TOLERANCE = 1e-10

# QR of a tall matrix is far faster in blocks that fit the processor's cache.
_BLOCK_CELLS = 65_536


@dataclass(frozen=True)
class Fit:
    """With Z = (X - centres) / scales = QR over the kept columns, and `inverse` = R^-1."""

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
        return self.n - self.df_model - 1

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
        return 1 - self.mse / (self.sst / (self.n - 1))

    @property
    def f(self) -> float:
        return self.ssm / self.df_model / self.mse

    @property
    def basis(self) -> Floats:
        """Q transposed: orthonormal rows that span the centred predictors."""
        return self.inverse.T @ self.scaled

    @cached_property
    def leverage(self) -> Floats:
        basis = self.basis
        return np.minimum(1 / self.n + np.einsum("ij,ij->j", basis, basis), 1)

    def predict(self, predictors: Floats) -> Floats:
        return self.mean + self.slopes @ (predictors[self.kept] - self.centres[:, None])

    def basis_at(self, predictors: Floats) -> Floats:
        return self.inverse.T @ ((predictors[self.kept] - self.centres[:, None]) / self.scales[:, None])

    def leverage_at(self, predictors: Floats) -> Floats:
        """The variance of the fitted value at new points, as a multiple of the error variance."""
        basis = self.basis_at(predictors)
        return 1 / self.n + np.einsum("ij,ij->j", basis, basis)


def least_squares(predictors: Floats, y: Floats) -> Fit:
    """Fit with an intercept. `predictors` has a row per predictor, and may have none.

    A predictor that is constant, or a combination of earlier ones, is left out of `kept`. Residuals that are only
    rounding noise are exactly zero, and so is a coefficient that is.
    """
    varying = np.array([index for index, values in enumerate(predictors) if not is_constant(values)], dtype=np.intp)
    columns = np.empty((len(varying) + 1, len(y)))
    centres, scales = np.empty(len(varying)), np.empty(len(varying))
    for place, index in enumerate(varying):
        deviations, centres[place] = centred(predictors[index])
        scales[place] = np.linalg.norm(deviations)
        np.divide(deviations, scales[place], out=columns[place])
    columns[-1], mean = centred(y)
    sizes = np.array([magnitude(predictors[index]) for index in varying])

    # A large offset leaves rounding noise in a centred column, which must not pass for information.
    tolerances = np.maximum(RANK_TOLERANCE, TIE * sizes * math.sqrt(len(y)) / scales)
    independent, triangle = _independent_columns(_triangle(columns), tolerances)
    rank = len(independent)
    scaled = columns[:-1] if rank == len(varying) else columns[independent]
    centres, scales, sizes = centres[independent], scales[independent], sizes[independent]
    effects = triangle[:rank, -1]
    solution = np.linalg.solve(triangle[:rank, :rank], effects)
    residuals = columns[-1] - solution @ scaled
    slopes = solution / scales

    size = magnitude(y) + float(np.abs(slopes) @ sizes)
    sst = 0.0 if is_constant(y) else float(columns[-1] @ columns[-1])
    if magnitude(residuals) <= NOISE * size:
        residuals[:] = 0
    inverse = np.asarray(np.linalg.inv(triangle[:rank, :rank]), dtype=float)
    noise = TIE * (size + magnitude(residuals) * float((sizes / scales).sum()))
    slopes[np.abs(solution) <= noise * np.linalg.norm(inverse, axis=1)] = 0
    intercept = mean - float(slopes @ centres)
    if abs(intercept) <= TIE * size + noise * np.linalg.norm(inverse.T @ (centres / scales)):
        intercept = 0.0
    ssm = float(effects @ effects) if slopes.any() else 0.0
    sse = float(residuals @ residuals)
    return Fit(
        varying[independent], centres, scales, inverse, scaled, mean, slopes, intercept, residuals, sst, ssm, sse
    )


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
