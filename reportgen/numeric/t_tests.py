"""Means and differences of means, with their standard errors and effect sizes."""

import math
from dataclasses import dataclass

from scipy import special

from reportgen.numeric.descriptive import Moments
from reportgen.numeric.inference import NORMAL, Inference
from reportgen.numeric.rounding import denoised

# Beyond this the noncentral t is slow to evaluate, and its normal limit is as good.
_LARGEST_NONCENTRAL_T = 1000


@dataclass(frozen=True)
class Contrast:
    value: float
    se: float
    df: float
    sd: float
    """The unit of Cohen's d."""
    null: float = 0.0

    @property
    def excess(self) -> float:
        return denoised(self.value - self.null, abs(self.null))

    @property
    def t(self) -> float:
        return self.excess / self.se

    @property
    def cohens_d(self) -> float:
        return self.excess / self.sd


def one_sample(sample: Moments, mu: float) -> Contrast:
    return Contrast(sample.mean, sample.se, sample.n - 1, sample.sd, mu)


def two_samples(first: Moments, second: Moments, equal_variance: bool) -> Contrast:
    """Second minus first, pooled or by Welch and Satterthwaite. Each needs two values, and one must vary."""
    df = first.n + second.n - 2
    pooled = ((first.n - 1) * first.variance + (second.n - 1) * second.variance) / df
    difference = denoised(second.mean - first.mean, max(abs(first.mean), abs(second.mean)))
    if equal_variance:
        return Contrast(difference, math.sqrt(pooled * (1 / first.n + 1 / second.n)), df, math.sqrt(pooled))
    variance = first.se**2 + second.se**2
    welch_df = 1 / sum((sample.se**2 / variance) ** 2 / (sample.n - 1) for sample in (first, second))
    return Contrast(difference, math.sqrt(variance), welch_df, math.sqrt(pooled))


def cohens_d_interval(contrast: Contrast, inference: Inference) -> tuple[float, float]:
    """By inverting the noncentral t of the test itself, so that it excludes 0 exactly when the test rejects."""
    low = _noncentrality(contrast.t, contrast.df, inference)
    high = -_noncentrality(-contrast.t, contrast.df, inference)
    d_per_t = contrast.se / contrast.sd
    return inference.opened(low * d_per_t, high * d_per_t)


def _noncentrality(t: float, df: float, inference: Inference) -> float:
    """The noncentrality under which a statistic of t or more has the tail's probability."""
    if abs(t) > _LARGEST_NONCENTRAL_T:
        if df > t * t / _LARGEST_NONCENTRAL_T:
            return t - inference.critical(NORMAL) * math.sqrt(1 + t * t / (2 * df))
        # The uncertainty of the standard deviation is all that is left.
        return t * math.sqrt(special.chdtri(df, 1 - inference.tail if t > 0 else inference.tail) / df)
    reach = 8 * math.sqrt(1 + t * t / (2 * df))
    low, high = t - reach, t + reach
    for _ in range(50):
        middle = (low + high) / 2
        below = special.nctdtr(df, middle, t)
        # Far out in either tail scipy gives NaN.
        too_small = middle < t if math.isnan(below) else below > 1 - inference.tail
        low, high = (middle, high) if too_small else (low, middle)
    return (low + high) / 2
