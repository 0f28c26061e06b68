import math
from typing import Any

import numpy as np
from scipy import special

from reportgen.analyses import thresholds
from reportgen.analyses.line_checks import all_but
from reportgen.analyses.logistic.model import Logistic
from reportgen.analyses.modelling.checks import (
    Misfit,
    additions,
    examined_rows,
    misfit_facts,
    rare_levels,
    remedies,
    worst_misfit,
)
from reportgen.analyses.sample import Sample
from reportgen.analyses.sample_checks import MOST_FLAGGED, most_moved, no_outliers, outlier_check, outlier_verdict
from reportgen.numeric.arrays import Integers
from reportgen.numeric.inference import chi_square_p_value
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.logistic import Bins, binned, fit_logit, working_residuals
from reportgen.result import Check, Estimate, Verdict

_EXAMINED_ROWS = 20_000
_MOST_REFITTED_ADDITIONS = 4
_ROWS_PER_BIN = 10


def probability_bins(model: Logistic) -> Bins:
    count = min(max(model.fit.n // _ROWS_PER_BIN, 3), 10)
    return binned(model.log_odds, model.events, special.expit(model.log_odds), count)


def checks_of(model: Logistic, bins: Bins, sample: Sample, rng: np.random.Generator) -> list[Check]:
    size = _sample_size_check(model)
    if model.is_separated:
        masked = (Check(name, "unknown", "masked") for name in ("linearity", "calibration", "outliers"))
        return [_separation_check(model), *masked, size]
    chosen, apart = examined_rows(model, rng, _EXAMINED_ROWS), _surprising_rows(model)
    rows = chosen[~np.isin(chosen, apart)]
    examined = model if len(rows) == sample.n else model.refit(rows)
    linearity = _linearity_check(examined, {"sampled": len(rows) if len(chosen) < sample.n else 0})
    # A model of the wrong shape is surprised by rows that are not odd at all.
    is_echo = linearity.finding == "lacking" and len(apart)
    outliers = Check("outliers", "unknown", "masked") if is_echo else _outliers_check(model, apart, sample)
    calibration = _calibration_check(model, bins)
    if "problem" in (linearity.verdict, outliers.verdict) or (linearity.finding, calibration.finding) == (
        "lacking",
        "off",
    ):
        calibration = Check("calibration", "unknown", "masked")
    return [Check("separation", "ok", "overlap"), linearity, calibration, outliers, size]


def _separation_check(model: Logistic) -> Check:
    """Names the predictors that separate by themselves, or else a smallest set that does so together."""

    def separates(names: list[str]) -> bool:
        own = [index for index, column in enumerate(model.design.columns) if set(column.names) <= set(names)]
        return bool(own) and fit_logit(model.matrix[own], model.events).separation != "none"

    everyone = [each.name for each in model.design.predictors]
    names = everyone if len(everyone) == 1 else [name for name in everyone if separates([name])]
    together = not names
    if together:
        names = everyone
        for name in reversed(everyone):
            names = fewer if separates(fewer := [other for other in names if other != name]) else names
    levels = [
        (name, level, bool(hits))
        for name in names
        if not together and (own := model.design[name].levels)
        for level, hits, rows in zip(
            own, np.bincount(model.values[name], model.events), np.bincount(model.values[name]), strict=True
        )
        if hits in (0, rows)
    ]
    facts = {"names": names, "together": together, "levels": levels}
    return Check("separation", "problem", model.likelihood.separation, facts)


def _sample_size_check(model: Logistic) -> Check:
    events = int(model.events.sum())
    rarer, (few, too_few) = min(events, model.fit.n - events), thresholds.EVENTS_PER_COEFFICIENT
    facts = {"count": rarer, "is_event": rarer == events, "coefficients": model.fit.df_model}
    if rarer < few * model.fit.df_model:
        return Check("sample_size", "problem" if rarer < too_few * model.fit.df_model else "caution", "events", facts)
    if rare := rare_levels(model):
        return Check("sample_size", "caution", "rare", {"levels": rare})
    return Check("sample_size", "ok", "events", facts)


def _misfit(model: Logistic) -> Misfit | None:
    """Score tests pick the likeliest additions, and refits judge them: a score alone is swayed by single rows."""
    candidates, fit = list(additions(model, model.log_odds)), model.fit
    assert fit.roots is not None
    residuals, scores = working_residuals(model.events, model.log_odds) * fit.roots, []
    for addition in candidates:
        extra = least_squares(fit.unexplained(addition.columns), residuals, intercept=False)
        scores.append((chi_square_p_value(extra.ssm, extra.df_model), -extra.ssm) if extra.df_model else (2.0, 0.0))
    found, deviance = [], model.likelihood.deviance
    for place in sorted(range(len(scores)), key=scores.__getitem__)[:_MOST_REFITTED_ADDITIONS]:
        freer = fit_logit(np.vstack([model.matrix, candidates[place].columns]), model.events, model.log_odds)
        if (df := freer.fit.df_model - fit.df_model) > 0:
            gain = max(deviance - freer.deviance, 0)
            found.append(
                Misfit(candidates[place], chi_square_p_value(gain, df), (gain - df) / deviance, gain / deviance)
            )
    return worst_misfit(found, len(candidates))


def _verdict(model: Logistic, misfit: Misfit) -> Verdict:
    rarer = int(min(model.events.sum(), (~model.events).sum()))
    return thresholds.LOGIT_CURVE.verdict(misfit.p, misfit.share, rarer)


def _linearity_check(model: Logistic | None, facts: dict[str, Any]) -> Check:
    if not model or model.is_separated or not model.fit.df_model:
        return Check("linearity", "unknown", "few", facts)
    if not (misfit := _misfit(model)):
        return Check("linearity", "ok", "saturated", facts, applies=bool(model.ranges))
    if (verdict := _verdict(model, misfit)) in ("ok", "unknown"):
        return Check("linearity", verdict, "straight" if verdict == "ok" else "few", facts)

    def removes_it(change: dict[str, Any]) -> bool:
        other = model.refit(np.arange(model.fit.n), model.options.model_copy(update=change))
        if not other or other.is_separated or "interactions" in change:
            return "interactions" in change
        return not (left := _misfit(other)) or _verdict(other, left) in ("ok", "unknown")

    remedy = next(filter(removes_it, remedies(model.options, model, misfit.addition)), None)
    return Check("linearity", verdict, "lacking", facts | misfit_facts(misfit, remedy))


def _calibration_check(model: Logistic, bins: Bins) -> Check:
    statistic, df, p = bins.hosmer_lemeshow()
    if np.abs(bins.observed - bins.expected).max() < 1e-7:
        # With a coefficient for each distinct row, the fit is the observed shares, and there is nothing to check.
        return Check("calibration", "ok", "close", applies=False)
    if math.isnan(p):
        return Check("calibration", "unknown", "few")
    verdict = thresholds.CALIBRATION.verdict(p, math.sqrt(max(statistic - df, 0) / model.fit.n), model.fit.n // 5)
    worst = int(np.argmax((bins.observed - bins.expected) ** 2 / bins.variance * bins.usable))
    facts = {"observed": float(bins.observed[worst]), "expected": float(bins.expected[worst])}
    return Check("calibration", verdict, {"ok": "close", "unknown": "few"}.get(verdict, "off"), facts)


def _surprising_rows(model: Logistic) -> Integers:
    """Those whose outcome the other rows make so unlikely that no row at all should have one like it."""
    leverage, certainty = model.fit.leverage, np.abs(model.log_odds)
    # If a row had its less likely outcome, its chance of that one step towards the fit without it.
    fitted = special.expit(-certainty)
    chances = special.expit(-certainty - leverage / np.maximum((1 - leverage) * fitted, 1e-300))
    is_surprise = (model.log_odds < 0) == model.events
    order = np.argsort(chances, kind="stable")
    expected = np.cumsum(np.where(is_surprise, chances, fitted)[order])
    expected = expected[chances[order].searchsorted(chances[order], "right") - 1]
    suspects = is_surprise[order] & (expected < 0.5)
    counts = np.arange(1, np.count_nonzero(suspects) + 1)
    unlikely = special.pdtrc(counts - 1, expected[suspects]) < thresholds.OUTLIER_ALPHA / counts**2
    return order[suspects][: np.flatnonzero(unlikely).max(initial=-1) + 1]


def _outliers_check(model: Logistic, apart: Integers, sample: Sample) -> Check:
    if not len(apart):
        return no_outliers(sample.n)
    rest = model.refit(all_but(apart, sample.n))
    reported, without = most_moved(
        (each, rest.coefficient(each.term) if rest else Estimate(each.name, each.term, math.nan))
        for each in model.slopes
    )
    verdict = outlier_verdict(reported, without, 1)
    return outlier_check(
        verdict, "apart", sample.names(apart[:MOST_FLAGGED]), len(apart), reported=reported, without=without
    )
