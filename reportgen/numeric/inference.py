"""P-values, critical values and intervals from the t, normal, F and chi-square distributions."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats

Alternative = Literal["two-sided", "greater", "less"]
Adjustment = Literal["holm", "fdr", "none"]

NORMAL = math.inf
"""The degrees of freedom at which t is the standard normal."""


@dataclass(frozen=True)
class Inference:
    """The level and the side, which govern tests and intervals alike."""

    confidence: float = 0.95
    alternative: Alternative = "two-sided"

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    @property
    def tail(self) -> float:
        """The probability beyond each closed end of an interval."""
        return self.alpha / 2 if self.alternative == "two-sided" else self.alpha

    def critical(self, df: float) -> float:
        """The size that t must exceed, on the side of the alternative."""
        return -float(special.ndtri(self.tail) if df == NORMAL else special.stdtrit(df, self.tail))

    def signed_critical(self, df: float) -> float:
        """As a test's table gives it: negative when the alternative is `less`."""
        return self.critical(df) * (-1 if self.alternative == "less" else 1)

    def p_value(self, t: float, df: float) -> float:
        if df == NORMAL:
            return self.p_from_tails(float(special.ndtr(t)), float(special.ndtr(-t)))
        return self.p_from_tails(float(special.stdtr(df, t)), float(special.stdtr(df, -t)))

    def p_from_tails(self, lower: float, upper: float) -> float:
        if self.alternative == "two-sided":
            return min(2 * min(lower, upper), 1.0)
        return upper if self.alternative == "greater" else lower

    def interval(self, value: float, se: float, df: float) -> tuple[float, float]:
        margin = self.critical(df) * se
        return self.opened(value - margin, value + margin)

    def opened(self, low: float, high: float, limit: float = math.inf) -> tuple[float, float]:
        """The interval with the end that a one-sided alternative leaves open moved to the limit."""
        if math.isnan(low) and math.isnan(high):
            return low, high
        return -limit if self.alternative == "less" else low, limit if self.alternative == "greater" else high


def f_p_value(f: float, df_model: float, df_error: float) -> float:
    return (
        chi_square_p_value(f * df_model, df_model)
        if df_error == NORMAL
        else float(special.fdtrc(df_model, df_error, f))
    )


def f_critical(confidence: float, df_model: float, df_error: float) -> float:
    return float(special.fdtri(df_model, df_error, confidence))


def chi_square_p_value(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, statistic))


def chi_square_critical(confidence: float, df: float) -> float:
    return float(special.chdtri(df, 1 - confidence))


def adjusted_p_values(p: Floats, adjustment: Adjustment) -> Floats:
    """Holm's step-down or Benjamini and Hochberg's step-up. NaN stays NaN and is not counted as a test."""
    adjusted = p.copy()
    if adjustment == "none":
        return adjusted
    count = int(np.count_nonzero(~np.isnan(p)))
    order = np.argsort(p)[:count]
    rank = np.arange(1, count + 1)
    if adjustment == "holm":
        adjusted[order] = np.maximum.accumulate(p[order] * (count - rank + 1))
    else:
        adjusted[order] = np.minimum.accumulate((p[order] * count / rank)[::-1])[::-1]
    return np.minimum(adjusted, 1)
