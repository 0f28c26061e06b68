import math
from typing import Any

import numpy as np

from reportgen.analyses import line_checks
from reportgen.analyses.conclusion_checks import practical_importance
from reportgen.analyses.order_checks import time_order, times_of
from reportgen.analyses.regression import readings
from reportgen.analyses.regression.checks import collinearity_check, model_checks
from reportgen.analyses.regression.model import Model, to_scale
from reportgen.analyses.regression.options import Options
from reportgen.analyses.regression.plots import fit_plot, order_plot, residual_plots
from reportgen.analyses.sample import Sample, Streams, complete_rows
from reportgen.analyses.sample_checks import shapiro_wilk_tests
from reportgen.charts.geometry import MOST_POINTS
from reportgen.numeric import standard_errors
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.curve import powers
from reportgen.numeric.inference import f_critical, f_p_value
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.normality import SHAPIRO_WILK_ROWS
from reportgen.numeric.residuals import Influence, breusch_pagan, influence, studentised
from reportgen.numeric.rounding import denoised, is_constant, magnitude
from reportgen.numeric.serial import durbin_watson
from reportgen.result import Estimate, Result, Test
from reportgen.table import Table

LISTED_ROWS = 30
_INFLUENTIAL_ROWS = 5


def compute(options: Options, table: Table, streams: Streams) -> Result:
    name = options.x[0]
    # The order is only for a check, unless the standard errors rest on it; so only then can its absence cost a row.
    needed = list(table.columns) if options.standard_errors == "hac" else list(filter(None, [options.cluster]))
    sample = complete_rows(table, list(dict.fromkeys([name, options.y, *needed])))
    if sample.n < options.power + 2:
        return Result.undefined(sample.rows, "too_few_rows", needed=options.power + 2)
    x, y = (to_scale(options, column, sample[column]) for column in (name, options.y))
    fit = least_squares(powers(x, options.power), y)
    if is_constant(y) or is_constant(x) or not fit.df_model:
        column = options.y if is_constant(y) else name
        return Result.undefined(sample.rows, "constant", column=column, value=float(sample[column][0]))
    times = times_of(sample, options.order_by)
    order = None if times is None else time_order(sample, times)
    lags = standard_errors.usual_lags(sample.n) if options.lags is None else options.lags
    if not (uncertainty := _uncertainty(options, fit, sample, order, lags)):
        return Result.undefined(sample.rows, f"no_{options.standard_errors}")

    usual = standard_errors.classical(fit)
    if uncertainty.intercept < 1e-6 * usual.intercept or np.any(uncertainty.slopes < 1e-6 * usual.slopes):
        return Result.undefined(sample.rows, "no_scatter")

    model = Model(options, x, y, uncertainty)
    low, high = float(sample[name].min()), float(sample[name].max())
    coefficients, (effect, step) = model.coefficients, readings.effect(model, low, high)
    answers, extrapolation, several = readings.answers(model, low, high)
    curved = fit.df_model > 1
    estimates = [*coefficients, *_fit_statistics(fit), *answers]
    facts: dict[str, Any] = {"exact": fit.exact, "low": low, "high": high, "step": step, "listed": [], "lags": lags}
    facts |= {"terms": [each.term for each in coefficients[1:]], "course": readings.course(model) if curved else None}
    facts |= {"log_x": options.is_logged(name), "log_y": options.is_logged(options.y), "several": several}
    facts |= {"dense": sample.n > MOST_POINTS, "effect": effect}
    facts["matters"] = practical_importance(coefficients[1], next(iter(options.matters.values()), None))
    checks = [collinearity_check(model), extrapolation]
    if fit.exact:
        return Result(sample.rows, tuple(estimates), (), tuple(checks), facts, {"fit": fit_plot(model, None, sample)})

    scatter, rows = line_checks.examine(x, y, fit, streams("checks")), influence(fit)
    checks = [*model_checks(model, scatter, rows, sample, times, facts["matters"]), *checks]
    row_estimates, facts["listed"] = _listed_rows(sample, sample[name], y, fit, rows)
    facts["curve_drawn"] = checks[0].verdict == "problem"
    plots = {"fit": fit_plot(model, scatter, sample, facts["curve_drawn"]), **residual_plots(scatter, rows, sample)}
    if times is not None and order is not None and not np.isnan(times).all():
        plots["order"] = order_plot(fit, times, order, sample, options.order_by or "")
    tests = _tests(model, None if times is None or np.isnan(times).any() else order)
    return Result(sample.rows, (*estimates, *row_estimates), tests, tuple(checks), facts, plots)


def _uncertainty(
    options: Options, fit: Fit, sample: Sample, order: Integers | None, lags: int
) -> standard_errors.Uncertainty | None:
    if fit.exact or options.standard_errors == "classical":
        return standard_errors.classical(fit)
    if options.standard_errors == "hac" and order is not None:
        return standard_errors.newey_west(fit, order, lags)
    return standard_errors.clustered(fit, sample[options.cluster]) if options.cluster else standard_errors.hc3(fit)


def _fit_statistics(fit: Fit) -> list[Estimate]:
    values = {"r_squared": fit.r_squared, "adj_r_squared": denoised(fit.adj_r_squared, 2), "sigma": fit.sigma}
    values |= {"sst": fit.sst, "ssm": fit.ssm, "sse": fit.sse, "msm": fit.ssm / fit.df_model, "mse": fit.mse}
    return [Estimate(name, "", value) for name, value in values.items()]


def _tests(model: Model, order: Integers | None) -> tuple[Test, ...]:
    fit, kind, df = model.fit, model.options.standard_errors, model.fit.df_error
    tests = [
        Test("t", each.term, each.value / each.se, (df,), model.p_value(each), kind, model.critical)
        for each in model.coefficients
    ]
    dfs, f = (fit.df_model, df), fit.f if kind == "classical" else model.uncertainty.f
    if not math.isnan(f):
        tests.append(Test("f", "", f, dfs, f_p_value(f, *dfs), kind, f_critical(model.options.confidence, *dfs)))
    # With one degree of freedom, the residuals' pattern is fixed by x and says nothing of the errors.
    if df > 1:
        tests += shapiro_wilk_tests(np.sort(fit.residuals)) if fit.n <= SHAPIRO_WILK_ROWS else []
        statistic, p = breusch_pagan(fit)
        tests += [] if math.isnan(p) else [Test("breusch_pagan", "", statistic, (fit.df_model,), p, "Koenker")]
        if order is not None:
            d, p = durbin_watson(fit, order)
            tests.append(Test("durbin_watson", "", d, (), p, "beta approximation, against positive autocorrelation"))
    return tuple(tests)


def _listed_rows(
    sample: Sample, x: Floats, y: Floats, fit: Fit, rows: Influence
) -> tuple[list[Estimate], list[dict[str, Any]]]:
    """All rows of a small sample in the file's order, and otherwise the most influential."""
    if sample.n <= LISTED_ROWS:
        places = np.argsort(sample.in_table(np.arange(sample.n)))
    else:
        distance = np.nan_to_num(rows.cooks_distance, nan=np.inf)
        places = np.flatnonzero(distance >= np.partition(distance, -_INFLUENTIAL_ROWS)[-_INFLUENTIAL_ROWS])
        places = places[np.argsort(-distance[places], kind="stable")[:_INFLUENTIAL_ROWS]]
    size = 4 * magnitude(y)
    residuals = np.array([denoised(value, size) for value in fit.residuals[places]])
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
    described = zip(terms, sample.names(places), x[places].tolist(), y[places].tolist(), strict=True)
    return estimates, [dict(zip(("term", "name", "x", "y"), row, strict=True)) for row in described]
