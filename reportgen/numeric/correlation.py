"""Pearson's, Spearman's and Kendall's correlations, with Fisher's intervals and tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.numeric import kendall
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.inference import NORMAL, Inference
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.ranks import midranks, tie_codes
from reportgen.numeric.rounding import NOISE, TIE, centred, is_constant, magnitude

Method = Literal["pearson", "spearman", "kendall"]


@dataclass(frozen=True)
class Direction:
    """A variable as a unit vector, less its mean and any controls. A correlation is the product of two."""

    unit: Floats
    length: float
    coarseness: float
    """How much a relative error in the original values is magnified in `unit`."""


class RankedColumn:
    """A column with its ranks and directions, each computed once however many pairs it is in."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self._codes: Integers | None = None
        self._directions: dict[Method, Direction] = {}

    @cached_property
    def constant(self) -> bool:
        return is_constant(self.values)

    @property
    def codes(self) -> Integers:
        # Python 3.11's cached_property would let only one thread rank at a time.
        if self._codes is None:
            self._codes = tie_codes(self.values)
        return self._codes

    def scores(self, method: Method) -> Floats:
        return self.values if method == "pearson" else midranks(self.codes)

    def direction(self, method: Method) -> Direction:
        if method not in self._directions:
            scores = self.scores(method)
            size = float(np.linalg.norm(scores))
            deviations, _ = centred(scores, out=None if scores is self.values else scores)
            self._directions[method] = _direction(deviations, size)
        return self._directions[method]


def _direction(deviations: Floats, size: float) -> Direction:
    """Scales the deviations in place. `size` is the length of what they were taken from."""
    length = float(np.linalg.norm(deviations))
    deviations /= length
    return Direction(deviations, length, size / length)


@dataclass(frozen=True)
class Pair:
    """Two directions, and orthonormal rows that span the controls."""

    x: Direction
    y: Direction
    controls: Floats

    @property
    def covariance(self) -> float:
        """Partial, if there are controls."""
        return self.r * self.x.length * self.y.length / (len(self.x.unit) - 1 - len(self.controls))

    @property
    def noise(self) -> float:
        """How far the data's own rounding can move r."""
        return TIE * (self.x.coarseness + self.y.coarseness)

    @cached_property
    def r(self) -> float:
        r = float(self.x.unit @ self.y.unit)
        return 0.0 if abs(r) <= self.noise / math.sqrt(len(self.x.unit)) + TIE else max(-1.0, min(r, 1.0))

    @property
    def unexplained(self) -> float:
        """1 - r^2, taken from the residuals when r is too near 1 to carry it. Zero if they are only rounding."""
        if abs(self.r) < 0.999:
            return 1 - self.r**2
        residuals = self.y.unit - self.r * self.x.unit
        size = (self.x.coarseness + self.y.coarseness) / math.sqrt(len(residuals))
        residuals -= (residuals @ self.x.unit) * self.x.unit
        return 0.0 if magnitude(residuals) <= NOISE * (size + magnitude(self.x.unit)) else float(residuals @ residuals)


def pair(method: Method, x: RankedColumn, y: RankedColumn, controls: Sequence[RankedColumn] = ()) -> Pair | None:
    """None if the controls leave nothing of x or y. For Spearman's, they are taken out of the ranks."""
    if not controls:
        return Pair(x.direction(method), y.direction(method), np.empty((0, len(x.values))))
    design = np.array([control.scores(method) for control in controls])
    x_scores, y_scores = x.scores(method), y.scores(method)
    x_fit, y_fit = least_squares(design, x_scores), least_squares(design, y_scores)
    if x_fit.exact or y_fit.exact:
        return None
    x_size, y_size = float(np.linalg.norm(x_scores)), float(np.linalg.norm(y_scores))
    return Pair(_direction(x_fit.residuals, x_size), _direction(y_fit.residuals, y_size), x_fit.basis)


@dataclass(frozen=True)
class Correlation:
    method: Method
    r: float
    unexplained: float
    n: int
    """Rows, less one per control."""
    statistic: float
    """Against zero: t on n - 2 degrees of freedom, or Kendall's normal deviate. NaN where t would be infinite."""

    @property
    def perfect(self) -> bool:
        return self.unexplained == 0

    @property
    def df(self) -> float:
        return NORMAL if self.method == "kendall" else self.n - 2

    @property
    def z(self) -> float:
        """Fisher's atanh(r)."""
        if self.perfect:
            return math.nan
        if abs(self.r) < 0.999:
            return math.atanh(self.r)
        return math.copysign(math.log((1 + abs(self.r)) / math.sqrt(self.unexplained)), self.r)

    @property
    def z_se(self) -> float:
        """Bonett and Wright's (2000) for Spearman's; Fieller, Hartley and Pearson's (1957) for Kendall's."""
        factor, lost = {"pearson": (1, 3), "spearman": (1 + self.r**2 / 2, 3), "kendall": (0.437, 4)}[self.method]
        return math.sqrt(factor / (self.n - lost)) if self.n > lost else math.nan

    def interval(self, inference: Inference) -> tuple[float, float]:
        low, high = inference.interval(self.z, self.z_se, NORMAL)
        return math.tanh(low), math.tanh(high)

    def p_value(self, inference: Inference) -> float:
        """A perfect correlation has no t, but is one of the n! orders that chance could have given."""
        if not math.isnan(self.statistic):
            return inference.p_value(self.statistic, self.df)
        chance = math.exp(-math.lgamma(self.n + 1))
        return inference.p_from_tails(*((1, chance) if self.r > 0 else (chance, 1)))

    def fisher_z(self, rho0: float) -> float:
        return (self.z - math.atanh(rho0)) / self.z_se


def product_moment(method: Method, directions: Pair) -> Correlation:
    """Pearson's or Spearman's. There must be three rows more than controls."""
    r, unexplained, n = directions.r, directions.unexplained, len(directions.x.unit) - len(directions.controls)
    if unexplained == 0:
        return Correlation(method, math.copysign(1, r), 0.0, n, math.nan)
    return Correlation(method, r, unexplained, n, r * math.sqrt((n - 2) / unexplained))


def kendalls_tau(x: RankedColumn, y: RankedColumn) -> Correlation:
    tau = float(kendall.tau_b(x.codes[None], y.codes[None])[0])
    return Correlation("kendall", tau, 1 - tau**2, len(x.values), kendall.null_deviate(tau, x.codes, y.codes))


def difference_z(first: Correlation, second: Correlation) -> float:
    """The normal deviate of second minus first, for independent samples."""
    return (second.z - first.z) / math.hypot(first.z_se, second.z_se)


def difference_interval(first: Correlation, second: Correlation, inference: Inference) -> tuple[float, float]:
    """Zou's (2007) interval for second minus first, built from each one's own."""
    two_sided = Inference(1 - 2 * inference.tail)
    (low_1, high_1), (low_2, high_2) = first.interval(two_sided), second.interval(two_sided)
    difference = second.r - first.r
    low = difference - math.hypot(second.r - low_2, high_1 - first.r)
    high = difference + math.hypot(high_2 - second.r, first.r - low_1)
    return inference.opened(low, high, limit=2)
