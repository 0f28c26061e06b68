"""What a fit's residuals say about single rows and about the error variance."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats, rowwise
from reportgen.numeric.inference import chi_square_p_value
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.rounding import centred

# Quantities of the form 1 - share lose about half their digits, so below this they count as zero.
_VANISHING = 1e-10


@dataclass(frozen=True)
class Influence:
    """NaN for a row with leverage 1, whose residual is zero whatever its value."""

    standardised: Floats
    cooks_distance: Floats


def influence(fit: Fit) -> Influence:
    """r = e / (s sqrt(1 - h)) and D = r^2 h / (p (1 - h)). The fit must not be exact."""

    def standardise(e: Floats, h: Floats) -> Floats:
        return e / (fit.sigma * np.sqrt(np.where(1 - h < _VANISHING, np.nan, 1 - h)))

    r = rowwise(standardise, fit.residuals, fit.leverage)
    return Influence(r, rowwise(lambda r, h: r * r * h / (fit.parameters * (1 - h)), r, fit.leverage))


def studentised(standardised: Floats, df_error: int) -> Floats:
    """Each residual against the fit without its row; NaN where that fit is exact."""
    rest = 1 - standardised**2 / df_error
    return standardised * np.sqrt((df_error - 1) / df_error / np.where(rest < _VANISHING, np.nan, rest))


def cooks_contour(leverage: Floats, distance: float, parameters: int) -> Floats:
    """The size of standardised residual at which a row of each leverage reaches this Cook's distance."""
    return np.sqrt(distance * parameters * (1 - leverage) / leverage)


def breusch_pagan(fit: Fit, predictors: Floats) -> tuple[float, int, float]:
    """Koenker's form, n R^2 of the squared residuals on the predictors, with its df and p-value.

    NaN if all residuals are of one size.
    """
    squares = rowwise(lambda e: (e / fit.sigma) ** 2, fit.residuals)
    centred(squares, out=squares)
    total = float(squares @ squares)
    if total < _VANISHING**2 * fit.n:
        return math.nan, 0, math.nan
    plain = fit if fit.roots is None and fit.has_intercept else least_squares(predictors[fit.kept], squares)
    explained = plain.inverse.T @ (plain.scaled @ squares)
    statistic = fit.n * float(explained @ explained) / total
    statistic = statistic if statistic > _VANISHING**2 else 0.0
    return statistic, plain.df_model, chi_square_p_value(statistic, plain.df_model)
