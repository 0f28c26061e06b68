"""Logistic regression by iterated least squares, with Firth's penalty on request."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.inference import chi_square_p_value
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.ranks import midranks, tie_codes
from reportgen.numeric.rounding import magnitude

_MOST_STEPS = 100
_SETTLED = 1e-8
# Beyond this a row is certain to working precision, and its weight would vanish.
_CERTAIN = 36.0
# A step that moves some rows towards their outcome, and none away by more than this share, could be taken for ever.
_UNOPPOSED = 1e-7


@dataclass(frozen=True)
class Logit:
    fit: Fit
    """Of the last step. Its coefficients are the model's, and their covariance is that of errors of variance 1."""
    log_odds: Floats
    deviance: float
    """Under separation, the limit that it approaches."""
    separation: Literal["none", "partial", "complete"] = "none"
    """Unless it is none, the coefficients have no finite best value and those of `fit` mean nothing."""


def deviance(events: Mask, log_odds: Floats) -> float:
    return -2 * float(special.log_expit(np.where(events, log_odds, -log_odds)).sum())


def null_log_odds(events: Mask) -> Floats:
    return np.full(len(events), special.logit(events.mean()))


def _weights(log_odds: Floats) -> Floats:
    small = np.exp(-np.minimum(np.abs(log_odds), _CERTAIN))
    return small / (1 + small) ** 2


def working_residuals(events: Mask, log_odds: Floats) -> Floats:
    signs = np.where(events, 1.0, -1.0)
    return signs * (1 + np.exp(np.minimum(-signs * log_odds, _CERTAIN)))


def fit_logit(predictors: Floats, events: Mask, start: Floats | None = None) -> Logit:
    """Newton's steps, halved where they overshoot. Both outcomes must occur. `start` is a nested model's log odds.

    Separation is proved and not guessed from large coefficients: by a direction along which no row's fit gets worse.
    """
    signs, log_odds = np.where(events, 1.0, -1.0), null_log_odds(events) if start is None else start
    current = deviance(events, log_odds)
    for _ in range(_MOST_STEPS):
        fit = least_squares(predictors, log_odds + working_residuals(events, log_odds), _weights(log_odds))
        step = fit.predict(predictors) - log_odds
        if (length := magnitude(step)) <= _SETTLED * max(magnitude(log_odds), 1):
            break
        if (signs * (log_odds + step)).min() > _UNOPPOSED * magnitude(log_odds + step) > 0:
            return Logit(fit, log_odds + step, 0.0, "complete")
        if length > 0.5 and (signs * step).min() > -_UNOPPOSED * length:
            overlapping = signs * step <= 1e3 * _UNOPPOSED * length
            return Logit(fit, log_odds, deviance(events[overlapping], log_odds[overlapping]), "partial")
        while (reached := deviance(events, log_odds + step)) > current * (1 + 1e-12) and magnitude(step) > _SETTLED:
            step /= 2
        log_odds, current = log_odds + step, reached
    return Logit(fit, log_odds, current)


def fit_firth(predictors: Floats, events: Mask) -> Logit:
    """Maximises the likelihood times the root of the information's determinant (Firth, 1993). It is always finite."""
    log_odds = null_log_odds(events)

    def weighted_at(point: Floats) -> tuple[Fit, float]:
        fit = least_squares(predictors, point, _weights(point))
        log_information = np.log(fit.total) + 2 * np.log(fit.scales / np.abs(fit.inverse.diagonal())).sum()
        return fit, deviance(events, point) - float(log_information)

    weighted, current = weighted_at(log_odds)
    for _ in range(10 * _MOST_STEPS):
        weights = _weights(log_odds)
        pull = weighted.leverage * (0.5 - special.expit(log_odds)) / weights
        fit = least_squares(predictors, log_odds + working_residuals(events, log_odds) + pull, weights)
        step = fit.predict(predictors) - log_odds
        if magnitude(step) <= 10 * _SETTLED * max(magnitude(log_odds), 1):
            break
        # The penalty adds up to as much curvature again, so that a whole step can land as far off as it began.
        step /= 1 + weighted.leverage.max() / 2
        while (found := weighted_at(log_odds + step))[1] > current + 1e-10 and magnitude(step) > _SETTLED:
            step /= 2
        log_odds, (weighted, current) = log_odds + step, found
    return Logit(fit, log_odds, deviance(events, log_odds))


@dataclass(frozen=True)
class Roc:
    auc: float
    se: float
    """DeLong's; NaN with a single row of either outcome."""
    false_alarms: Floats
    hits: Floats


def roc(events: Mask, scores: Floats) -> Roc:
    """Ties count half."""
    codes = tie_codes(scores, np.full(len(scores), 1e3 * magnitude(scores)))
    ones, zeros = (np.bincount(codes[rows], minlength=codes.max() + 1) for rows in (events, ~events))
    # The share of the other outcome's rows that a row of each score is ordered rightly against.
    beats = (np.cumsum(zeros) - zeros / 2) / zeros.sum()
    beaten = 1 - (np.cumsum(ones) - ones / 2) / ones.sum()
    auc = float(ones @ beats / ones.sum())
    variance = sum(
        counts @ (shares - auc) ** 2 / (total * (total - 1.0)) if (total := counts.sum()) > 1 else np.nan
        for counts, shares in ((ones, beats), (zeros, beaten))
    )
    false_alarms, hits = (np.append(0, np.cumsum(counts[::-1])) / counts.sum() for counts in (zeros, ones))
    return Roc(auc, float(np.sqrt(variance)), false_alarms, hits)


@dataclass(frozen=True)
class Bins:
    counts: Integers
    centres: Floats
    observed: Floats
    expected: Floats
    variance: Floats
    """Of the observed share, if the model is right."""

    @property
    def usable(self) -> Mask:
        """In a bin that expects less than one row of either outcome, a single row would swamp any sum."""
        return self.counts * np.minimum(self.expected, 1 - self.expected) >= 1

    def hosmer_lemeshow(self) -> tuple[float, int, float]:
        """The statistic, its degrees of freedom, and its p-value, which is NaN with fewer than three usable bins."""
        gaps, expected = (self.observed - self.expected)[self.usable], self.expected[self.usable]
        statistic = float(self.counts[self.usable] @ (gaps**2 / (expected * (1 - expected))))
        df = max(min(len(self.counts) - 2, len(gaps)), 1)
        return statistic, df, chi_square_p_value(statistic, df) if len(gaps) > 2 else np.nan


def binned(along: Floats, events: Mask, probabilities: Floats, count: int) -> Bins:
    """About equal bins, in which tied rows stay together."""
    ranks = midranks(tie_codes(along, np.full(len(along), 1e3 * magnitude(along))))
    bins = np.unique(((ranks - 0.5) * (count / len(along))).astype(np.intp), return_inverse=True)[1]
    counts = np.bincount(bins)
    centres, observed, expected, variance = (
        np.bincount(bins, values) / counts
        for values in (along, events, probabilities, probabilities * (1 - probabilities))
    )
    return Bins(counts, centres, observed, expected, variance / counts)
