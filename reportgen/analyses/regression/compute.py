import math
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analyses.conclusion_checks import practical_importance
from reportgen.analyses.modelling.checks import collinearity_check, inflation_estimates
from reportgen.analyses.modelling.effects import as_percentage, key_estimates, model_facts
from reportgen.analyses.modelling.model import design_of, predictor_values
from reportgen.analyses.modelling.questions import extrapolation_check, questions_of
from reportgen.analyses.order_checks import time_order, times_of
from reportgen.analyses.regression import readings
from reportgen.analyses.regression.diagnosis import checks_of
from reportgen.analyses.regression.line_diagnosis import diagnose_line
from reportgen.analyses.regression.model import Regression, fit_regression
from reportgen.analyses.regression.model_diagnosis import diagnose_model
from reportgen.analyses.regression.options import Options
from reportgen.analyses.regression.plots import added_variable_plots, main_plots, order_plot, residual_plots
from reportgen.analyses.sample import Sample, Streams, complete_rows
from reportgen.analyses.sample_checks import shapiro_wilk_tests
from reportgen.charts.geometry import MOST_POINTS
from reportgen.core.table import Table
from reportgen.numeric import standard_errors
from reportgen.numeric.arrays import CHUNK, Integers
from reportgen.numeric.inference import f_p_value
from reportgen.numeric.normality import SHAPIRO_WILK_ROWS
from reportgen.numeric.residuals import Influence, breusch_pagan, influence, studentised
from reportgen.numeric.rounding import denoised, is_constant, magnitude
from reportgen.numeric.serial import durbin_watson
from reportgen.result import Dropped, Estimate, Result, Test

LISTED_ROWS = 30
_INFLUENTIAL_ROWS = 5


def compute(options: Options, table: Table, streams: Streams) -> Result:
    sample = _usable_rows(options, table)
    levels, values = predictor_values(options, sample)
    needed = len(design_of(options, levels).columns) + options.intercept + 1
    if sample.n < needed:
        return Result.undefined(sample.rows, "too_few_rows", needed=needed)
    weights = sample[table.spelling(options.weights)] if options.weights else None
    model = fit_regression(options, levels, values, sample[options.y], weights)
    if is_constant(model.y) or not model.fit.df_model:
        column = options.y if is_constant(model.y) else options.x[0]
        value = next(iter(levels.get(column, ())), None) or float(sample[column][0])
        return Result.undefined(sample.rows, "constant", column=column, value=value)
    times = times_of(sample, options.order_by)
    order = None if times is None else time_order(sample, times)
    lags = standard_errors.usual_lags(sample.n) if options.lags is None else options.lags
    if not (uncertainty := _uncertainty(model, sample, order, lags)):
        return Result.undefined(sample.rows, f"no_{options.standard_errors}")
    usual = model.uncertainty
    if uncertainty.intercept < 1e-6 * usual.intercept or np.any(uncertainty.slopes < 1e-6 * usual.slopes):
        return Result.undefined(sample.rows, "no_scatter")
    model = replace(model, uncertainty=uncertainty)

    facts: dict[str, Any] = _facts(model, table) | {"lags": lags, "dense": sample.n > MOST_POINTS}
    estimates = [*model.coefficients, *_fit_statistics(model), *inflation_estimates(model), *facts.pop("conditional")]
    estimates += readings.predictions(model, facts["predictions"]) + readings.solutions(model, facts["solutions"])
    checks = (collinearity_check(model, not model.exact), extrapolation_check(facts["predictions"], facts["solutions"]))
    keys = key_estimates(model, facts["all_matters"])
    if model.exact:
        plots = main_plots(model, None, sample, facts)
        return Result(sample.rows, tuple(estimates), (), checks, facts, plots, keys=keys, by_row=_by_row(model, sample))

    rows = influence(model.fit)
    diagnosis = (diagnose_line if model.is_line else diagnose_model)(model, sample, streams("checks"))
    row_estimates, facts["listed"] = _listed_rows(model, sample, rows) if table.identifies else ([], [])
    facts["curve_drawn"] = model.is_line and diagnosis.linearity.verdict == "problem"
    plots = main_plots(model, diagnosis, sample, facts) | residual_plots(model, diagnosis, rows, sample)
    plots |= added_variable_plots(model, diagnosis, sample)
    if times is not None and order is not None and not np.isnan(times).all():
        plots["order"] = order_plot(model.fit, times, order, sample, options.order_by or "")
    tests = _tests(model, None if times is None or np.isnan(times).any() else order)
    all_checks = (*checks_of(model, diagnosis, rows, sample, times, facts), *checks)
    by_row = _by_row(model, sample) | {"standardised_residual": rows.standardised, "leverage": model.fit.leverage}
    by_row["cooks_distance"] = rows.cooks_distance
    return Result(sample.rows, (*estimates, *row_estimates), tests, all_checks, facts, plots, keys=keys, by_row=by_row)


def _by_row(model: Regression, sample: Sample) -> dict[str, Any]:
    fit = model.fit
    residuals = fit.residuals if fit.roots is None else fit.residuals / fit.roots
    if model.logs_outcome:
        return {"position": sample.positions, "fitted": model.to_units(model.fitted), "log_residual": residuals}
    return {"position": sample.positions, "fitted": model.fitted, "residual": residuals}


def _usable_rows(options: Options, table: Table) -> Sample:
    # The order is only for a check, unless the standard errors rest on it; so only then can its absence cost a row.
    others = (options.weights, options.cluster, options.order_by if options.standard_errors == "hac" else None)
    sample = complete_rows(
        table, list(dict.fromkeys([*options.x, options.y, *map(table.spelling, filter(None, others))]))
    )
    if options.weights and not (weighed := sample[table.spelling(options.weights)] > 0).all():
        return sample.only(np.flatnonzero(weighed), Dropped("zero_weight", 0))
    return sample


def _facts(model: Regression, table: Table) -> dict[str, Any]:
    options = model.options
    sizes = {term.casefold(): size for term, size in options.matters.items()}
    matters = {}
    for column, slope in zip(model.columns, model.slopes, strict=True):
        spellings = map(str.casefold, (column.name, column.term, ":".join(column.names), ""))
        if found := practical_importance(slope, next((sizes[each] for each in spellings if each in sizes), None)):
            matters[column.name] = found | {"term": column.name}
    preferred = [column.names[0] for column in model.columns if column.name in matters]
    facts = model_facts(model, preferred, as_percentage if model.logs_outcome else lambda effect: effect)
    leads = (column.name for column in model.columns if facts["lead"] and column.names == (facts["lead"]["name"],))
    # The headline can speak of what matters only where it is about a single coefficient.
    alone = facts["lead"] and len(model.places_of(facts["lead"]["name"])) == 1
    facts |= {"all_matters": matters, "matters": matters.get(next(leads, "")) if alone else None}
    facts |= {"exact": model.exact, "is_line": model.is_line, "log_y": model.logs_outcome, "listed": []}
    asked = {"predictions": "predict", "solutions": "solve"}
    return facts | {name: questions_of(options, key, table, model) for name, key in asked.items()}


def _uncertainty(
    model: Regression, sample: Sample, order: Integers | None, lags: int
) -> standard_errors.Uncertainty | None:
    options, fit = model.options, model.fit
    if fit.exact or options.standard_errors == "classical":
        return model.uncertainty
    if options.standard_errors == "hac" and order is not None:
        return standard_errors.newey_west(fit, order, lags)
    if options.cluster:
        return standard_errors.clustered(
            fit, np.unique(sample[sample.table.spelling(options.cluster)], return_inverse=True)[1]
        )
    return standard_errors.hc3(fit)


def _fit_statistics(model: Regression) -> list[Estimate]:
    fit = model.fit
    values = {"r_squared": fit.r_squared, "adj_r_squared": denoised(fit.adj_r_squared, 2), "sigma": fit.sigma}
    values |= {"sst": fit.sst, "ssm": fit.ssm, "sse": fit.sse, "msm": fit.ssm / fit.df_model, "mse": fit.mse}
    standardised = [
        model.estimate("standardised_coefficient", slope.term, slope.value * ratio, slope.se * ratio)
        for slope, ratio in zip(model.slopes, fit.scales / math.sqrt(fit.sst), strict=True)
        if fit.has_intercept
    ]
    return [*(Estimate(name, "", value) for name, value in values.items()), *standardised]


def _tests(model: Regression, order: Integers | None) -> tuple[Test, ...]:
    fit, kind = model.fit, model.options.standard_errors
    whole = model.wald("", range(fit.df_model), kind)
    if kind == "classical":
        whole = replace(whole, statistic=fit.f, p=f_p_value(fit.f, *whole.df))
    joint = [whole, *(model.wald(term, places, kind) for term, places in model.terms.items() if len(places) > 1)]
    tests = model.coefficient_tests("t", kind) + [each for each in joint if not math.isnan(each.p)]
    # With one degree of freedom, the residuals' pattern is fixed by x and says nothing of the errors.
    if fit.df_error > 1:
        tests += shapiro_wilk_tests(np.sort(fit.residuals)) if fit.n <= SHAPIRO_WILK_ROWS else []
        statistic, df, p = breusch_pagan(fit, model.matrix)
        tests += [] if math.isnan(p) else [Test("breusch_pagan", "", statistic, (df,), p, "Koenker")]
        if order is not None:
            d, p = durbin_watson(fit, order)
            tests.append(Test("durbin_watson", "", d, (), p, "beta approximation, against positive autocorrelation"))
    return tuple(tests)


def _listed_rows(model: Regression, sample: Sample, rows: Influence) -> tuple[list[Estimate], list[dict[str, Any]]]:
    """All rows of a small sample in the file's order, and otherwise the most influential."""
    fit, y = model.fit, model.y
    if sample.n <= LISTED_ROWS:
        places = np.argsort(sample.in_table(np.arange(sample.n)))
    else:
        # NaN, for a row with leverage 1, sorts last. The largest of all are no smaller than those of the start.
        distance = rows.cooks_distance
        places = np.flatnonzero(~(distance < np.nan_to_num(np.sort(distance[:CHUNK])[-_INFLUENTIAL_ROWS], nan=np.inf)))
        places = places[np.argsort(-np.nan_to_num(distance[places], nan=np.inf), kind="stable")[:_INFLUENTIAL_ROWS]]
    size = 4 * magnitude(y)
    residuals = np.array(
        [denoised(value, size) for value in fit.residuals[places] / (1 if fit.roots is None else fit.roots[places])]
    )
    columns = {
        "row_fitted": [denoised(value, size) for value in y[places] - residuals],
        "residual": residuals,
        "leverage": fit.leverage[places],
        "studentised_residual": studentised(rows.standardised[places], fit.df_error) * (residuals != 0),
        "cooks_distance": rows.cooks_distance[places] * (residuals != 0),
    }
    terms = [f"row {sample.table.number_of(position)}" for position in sample.in_table(places)]
    estimates = [
        Estimate(name, term, float(values[i])) for i, term in enumerate(terms) for name, values in columns.items()
    ]
    x = model.values[model.options.x[0]]
    described = zip(terms, sample.names(places), x[places].tolist(), y[places].tolist(), strict=True)
    return estimates, [dict(zip(("term", "name", "x", "y"), row, strict=True)) for row in described]
