"""The checks of a fit that no single scatter plot shows: outliers first, then what it lacks, then its spread."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.line_checks import all_but, pulls
from reportgen.analyses.modelling.checks import Misfit, additions, examined_rows, misfit_facts, remedies, worst_misfit
from reportgen.analyses.regression.diagnosis import Diagnosis
from reportgen.analyses.regression.model import Regression
from reportgen.analyses.sample import Sample
from reportgen.analyses.sample_checks import MOST_FLAGGED, most_moved, no_outliers, outlier_check, outlier_verdict
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.inference import NORMAL, Inference, f_p_value
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.outliers import outlying_residuals
from reportgen.numeric.spread import Spread, spread_along, spread_between
from reportgen.result import Check, Verdict

_NONE: Integers = np.empty(0, dtype=np.intp)


def diagnose_model(model: Regression, sample: Sample, rng: np.random.Generator) -> Diagnosis:
    chosen = examined_rows(model, rng)

    def examine(apart: Integers) -> tuple[Integers, Regression, Misfit | None]:
        rows = chosen[~np.isin(chosen, apart)]
        rest = model if len(rows) == sample.n else model.refit(rows)
        return rows, rest, _misfit(rest)

    apart = lone = _lone_row(model)
    if not len(lone):
        apart = _beyond_the_widest_scatter(model, chosen, _outlying(model, model.matrix, model.fit))
    examined, rest, misfit = examine(apart)
    if len(apart) and not len(lone) and _is_lacking(misfit, len(examined)):
        # The ends of a bend are far from any plane, so what stands apart is judged again with the bend in the fit.
        whole = examine(_NONE)
        if whole[2] and _is_lacking(whole[2], len(chosen)):
            matrix = np.vstack([whole[1].matrix, whole[2].addition.columns])
            freer = least_squares(matrix, whole[1].y, whole[1].weights, model.design.intercept)
            apart = apart[np.isin(apart, chosen[_outlying(whole[1], matrix, freer)])]
            examined, rest, misfit = examine(apart) if len(apart) else whole
    if not len(apart) and sample.n >= 10 * model.fit.df_model:
        apart = lone = _pulling_row(model)
    sampled = {"sampled": len(examined) if len(chosen) < sample.n else 0}
    residuals = rest.fit.residuals
    if misfit and _is_lacking(misfit, len(examined)):
        residuals = least_squares(rest.fit.unexplained(misfit.addition.columns), residuals, intercept=False).residuals
    spread, evened = _spread_check(rest, residuals, sampled)
    linearity, outliers = _linearity_check(rest, misfit, sampled), _outliers_check(model, sample, apart, len(lone) > 0)
    return Diagnosis(linearity, outliers, spread, evened, apart, examined, lambda rows: model.fit.residuals[rows])


def _outlying(model: Regression, matrix: Floats, fit: Fit) -> Integers:
    return outlying_residuals(matrix, model.y, fit, thresholds.OUTLIER_ALPHA, thresholds.OUTLIER_GAP)


def _beyond_the_widest_scatter(model: Regression, chosen: Integers, apart: Integers) -> Integers:
    """Where the scatter is uneven, its widest part has rows that only look like outliers."""
    if not len(apart):
        return apart
    whole = model if len(chosen) == model.fit.n else model.refit(chosen)
    check, evened = _spread_check(whole, whole.fit.residuals, {})
    if check.finding != "uneven":
        return apart
    widest = float(np.max(np.abs(whole.fit.residuals)[evened != 0] / np.abs(evened[evened != 0])))
    limit = Inference(1 - thresholds.OUTLIER_ALPHA / model.fit.n).critical(NORMAL) * widest
    return apart[np.abs(model.fit.residuals[apart]) > limit]


def _leverage_of_numbers(model: Regression) -> Floats:
    """A row of a rare level has high leverage by design, which is the sample size's concern."""
    leverage = model.fit.leverage.copy()
    categories = [each.name for each in model.design.predictors if each.levels]
    for names in model.design.terms:
        if factors := [name for name in names if name in categories]:
            shape = [len(model.design[name].levels) for name in factors]
            cells = np.ravel_multi_index([model.values[name] for name in factors], shape)
            leverage[np.bincount(cells)[cells] < thresholds.FEW_IN_CELL] = 0
    return leverage


def _lone_row(model: Regression) -> Integers:
    if model.fit.n < 5 * model.fit.df_model or model.fit.leverage.max() < thresholds.LEVERAGE_PROBLEM:
        return _NONE
    leverage = _leverage_of_numbers(model)
    return np.array([leverage.argmax()]) if leverage.max() >= thresholds.LEVERAGE_PROBLEM else _NONE


def _pulling_row(model: Regression) -> Integers:
    leverage = _leverage_of_numbers(model)
    return np.array([leverage.argmax()]) if leverage.max() and pulls(model.fit, int(leverage.argmax())) else _NONE


def _misfit(model: Regression) -> Misfit | None:
    fit, found = model.fit, []
    if fit.exact or not fit.df_model:
        return None
    total = fit.sst if fit.has_intercept else least_squares(model.matrix[:0], model.y, model.weights).sst or fit.sst
    for addition in additions(model, model.fitted):
        columns = fit.unexplained(addition.columns)
        sizes = np.linalg.norm(addition.columns * (1 if fit.roots is None else fit.roots), axis=1)
        extra = least_squares(columns[np.linalg.norm(columns, axis=1) > 1e-7 * sizes], fit.residuals, intercept=False)
        if extra.df_model and (df := fit.df_error - extra.df_model) > 1:
            p = f_p_value(extra.ssm / extra.df_model / (extra.sse / df), extra.df_model, df) if extra.sse else 0.0
            found.append(
                Misfit(
                    addition,
                    p,
                    1 - extra.sse / df / fit.mse,
                    extra.ssm / total,
                )
            )
    return worst_misfit(found, len(found))


def _is_lacking(misfit: Misfit | None, n: int) -> bool:
    return misfit is not None and thresholds.CURVE.verdict(misfit.p, misfit.share, n) in ("caution", "problem")


def _linearity_check(model: Regression, misfit: Misfit | None, facts: dict[str, Any]) -> Check:
    if misfit is None and model.df > 2:
        return Check("linearity", "ok", "saturated", facts, applies=bool(model.ranges))
    verdict: Verdict = thresholds.CURVE.verdict(misfit.p, misfit.share, model.fit.n) if misfit else "unknown"
    if not misfit or verdict in ("ok", "unknown"):
        return Check("linearity", verdict, "straight" if verdict == "ok" else "few", facts)
    verdict = "caution" if misfit.gain < thresholds.CURVE_GAIN else verdict
    return Check("linearity", verdict, "lacking", facts | misfit_facts(misfit, _remedy(model, misfit)))


def _remedy(model: Regression, misfit: Misfit) -> dict[str, Any] | None:
    """The first that leaves no misfit; or else the first that at least removes this one."""
    partial = None
    for change in remedies(model.options, model, misfit.addition):
        options = model.options.model_copy(update=change)
        if options.is_logged(options.y) and model.outcome.min() <= 0:
            continue
        left = _misfit(model.refit(np.arange(model.fit.n), options))
        if not left or not _is_lacking(left, model.fit.n) or left.gain < thresholds.CURVE_GAIN / 10:
            return change
        if options.is_logged(options.y) == model.logs_outcome and left.addition.names not in (
            misfit.addition.names,
            (),
        ):
            partial = partial or change
    return partial


def _outliers_check(model: Regression, sample: Sample, apart: Integers, lone: bool) -> Check:
    if not len(apart):
        return no_outliers(sample.n)
    rest = model.refit(all_but(apart, sample.n))
    reported, without = most_moved((each, rest.coefficient(each.term)) for each in model.classical().slopes)
    leverage = float(model.fit.leverage[apart[0]])
    verdict = outlier_verdict(reported, without, model.fit.sigma / rest.fit.sigma if rest.fit.sigma > 0 else math.inf)
    if lone:
        verdict = "problem" if leverage >= thresholds.LEVERAGE_PROBLEM else "caution"
    facts = {"reported": reported, "without": without, "leverage": leverage, "others": rest.fit.n}
    return outlier_check(verdict, "lone" if lone else "apart", sample.names(apart[:MOST_FLAGGED]), len(apart), **facts)


def _spreads(model: Regression, residuals: Floats) -> Iterator[tuple[str | None, Spread | None]]:
    present = [each for each in model.design.predictors if model.places_of(each.name)]
    for each in present:
        yield each.name, (spread_between if each.levels else spread_along)(model.values[each.name], residuals)
    if len(present) > 1:
        yield None, spread_along(model.fitted, residuals)


def _spread_check(model: Regression, residuals: Floats, facts: dict[str, Any]) -> tuple[Check, Floats]:
    residuals = residuals / np.sqrt(np.maximum(1 - model.fit.leverage, 0.01))
    found = [(name, spread) for name, spread in _spreads(model, residuals) if spread]
    if not found:
        return Check("equal_variance", "unknown", "few", facts), residuals
    name, spread = min(found, key=lambda each: (each[1].p, -each[1].ratio))
    verdict = thresholds.SPREAD.verdict(spread.p * len(found), spread.ratio, len(residuals))
    if verdict in ("ok", "unknown"):
        return Check("equal_variance", verdict, "even" if verdict == "ok" else "few", facts), residuals
    levels = model.design[name].levels if name else ()
    facts = facts | {"along": name, "ratio": spread.ratio, "widest": spread.widest}
    facts["widest_level"] = levels[int(np.nanargmax(spread.sd))] if levels else None
    return Check("equal_variance", verdict, "uneven", facts), spread.evened
