import math
from typing import Any

import numpy as np

from reportgen import numerals
from reportgen.analyses import line_checks
from reportgen.analyses.line_checks import Scatter
from reportgen.analyses.regression.options import Options
from reportgen.analyses.regression.plots import fit_plot, residual_plots
from reportgen.analyses.sample import Sample, Streams, complete_rows
from reportgen.analyses.sample_checks import normality_check, shapiro_wilk_tests
from reportgen.charts.geometry import MOST_POINTS
from reportgen.numeric.arrays import Floats, Mask
from reportgen.numeric.inference import Inference, f_critical, f_p_value
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.normality import SHAPIRO_WILK_ROWS
from reportgen.numeric.prediction import predict, solve_line
from reportgen.numeric.residuals import Influence, breusch_pagan, influence, studentised
from reportgen.numeric.rounding import NOISE, denoised, is_constant, magnitude
from reportgen.result import Check, Estimate, Result, Test
from reportgen.table import Table

INTERCEPT = "(intercept)"
LISTED_ROWS = 30
_INFLUENTIAL_ROWS = 5


def compute(options: Options, table: Table, streams: Streams) -> Result:
    name = options.x[0]
    sample = complete_rows(table, [name, options.y])
    if sample.n < 3:
        return Result.undefined(sample.rows, "too_few_rows", needed=3)
    x, y = sample[name], sample[options.y]
    fit, inference = least_squares(x[None], y), Inference(options.confidence)
    if is_constant(y) or not fit.df_model:
        column, values = (options.y, y) if is_constant(y) else (name, x)
        return Result.undefined(sample.rows, "constant", column=column, value=float(values[0]))

    low, high = float(x.min()), float(x.max())
    coefficients = _coefficients(fit, name, inference)
    readings, outside = _readings(options, fit, inference, low, high)
    estimates = [*coefficients, *_fit_statistics(fit), *readings]
    step = 1.0 if high - low >= 1 else 10.0 ** numerals.power_of((high - low) / 2)
    facts: dict[str, Any] = {"exact": fit.exact, "low": low, "high": high, "step": step, "listed": []}
    facts["dense"] = sample.n > MOST_POINTS
    checks = (
        [Check("extrapolation", "problem" if any(outside.values()) else "ok", "range", outside)] if readings else []
    )
    if fit.exact:
        plots = {"fit": fit_plot(x, y, fit, inference, None, sample)}
        return Result(sample.rows, tuple(estimates), (), tuple(checks), facts, plots)

    scatter, rows = line_checks.examine(x, y, fit, streams("checks")), influence(fit)
    checks = [*_checks(options, scatter, coefficients[1], inference, sample), *checks]
    row_estimates, facts["listed"] = _listed_rows(sample, x, y, fit, rows)
    facts["curve_drawn"] = checks[0].verdict == "problem"
    plots = {"fit": fit_plot(x, y, fit, inference, scatter, sample, facts["curve_drawn"])}
    plots |= residual_plots(scatter, rows, sample)
    tests = _tests(fit, coefficients, inference)
    return Result(sample.rows, (*estimates, *row_estimates), tests, tuple(checks), facts, plots)


def _estimate(name: str, term: str, value: float, se: float, fit: Fit, inference: Inference) -> Estimate:
    if fit.exact:
        return Estimate(name, term, float(value))
    return Estimate(
        name, term, float(value), float(se), *inference.interval(float(value), float(se), fit.df_error), "t"
    )


def _coefficients(fit: Fit, name: str, inference: Inference) -> list[Estimate]:
    return [
        _estimate("coefficient", INTERCEPT, fit.intercept, fit.intercept_se, fit, inference),
        _estimate("coefficient", name, fit.slopes[0], fit.slope_se[0], fit, inference),
    ]


def _fit_statistics(fit: Fit) -> list[Estimate]:
    values = {"r_squared": fit.r_squared, "adj_r_squared": denoised(fit.adj_r_squared, 2), "sigma": fit.sigma}
    values |= {"sst": fit.sst, "ssm": fit.ssm, "sse": fit.sse, "msm": fit.ssm / fit.df_model, "mse": fit.mse}
    return [Estimate(name, "", value) for name, value in values.items()]


def _tests(fit: Fit, coefficients: list[Estimate], inference: Inference) -> tuple[Test, ...]:
    df, critical = fit.df_error, inference.critical(fit.df_error)
    tests = [
        Test("t", each.term, t := each.value / each.se, (df,), inference.p_value(t, df), "classical", critical)
        for each in coefficients
    ]
    dfs = (fit.df_model, df)
    tests.append(Test("f", "", fit.f, dfs, f_p_value(fit.f, *dfs), "classical", f_critical(inference.confidence, *dfs)))
    # With one degree of freedom, the residuals' pattern is fixed by x and says nothing of the errors.
    if df > 1:
        tests += shapiro_wilk_tests(np.sort(fit.residuals)) if fit.n <= SHAPIRO_WILK_ROWS else []
        statistic, p = breusch_pagan(fit)
        tests += [] if math.isnan(p) else [Test("breusch_pagan", "", statistic, (fit.df_model,), p, "Koenker")]
    return tuple(tests)


def _readings(
    options: Options, fit: Fit, inference: Inference, low: float, high: float
) -> tuple[list[Estimate], dict[str, list[float]]]:
    """The answers to `predict` and `solve`, and the targets of each that lie beyond the data."""
    estimates, targets = [], options.targets("predict")
    found = predict(fit, np.array([targets]))
    for number, (value, mean_se, row_se) in enumerate(zip(found.value, found.mean_se, found.row_se, strict=True), 1):
        value = denoised(value, abs(fit.mean) + abs(fit.intercept))
        estimates.append(_estimate("fitted", str(number), value, mean_se, fit, inference))
        estimates.append(_estimate("prediction", str(number), value, row_se, fit, inference))
    unreached, slack = [], NOISE * max(abs(low), abs(high))
    for number, target in enumerate(options.targets("solve"), 1):
        value, *interval = solve_line(fit, target, inference.critical(fit.df_error))
        if low - slack <= value <= high + slack:
            value = denoised(value, high - low)
            estimates.append(Estimate("solution", str(number), value, math.nan, interval[0], interval[1], "inversion"))
        else:
            estimates.append(Estimate("solution", str(number), math.nan))
            unreached.append(target)
    return estimates, {"predict": [target for target in targets if not low <= target <= high], "solve": unreached}


def _checks(options: Options, scatter: Scatter, slope: Estimate, inference: Inference, sample: Sample) -> list[Check]:
    def refit(rows: Mask) -> Estimate:
        fit = least_squares(scatter.x[None, rows], scatter.y[rows])
        return (
            _coefficients(fit, slope.term, inference)[1] if fit.df_model else Estimate(slope.name, slope.term, math.nan)
        )

    linearity = line_checks.linearity_check(scatter)
    outliers = line_checks.outliers_check(scatter, slope, refit, sample.names)
    if linearity.verdict == "problem":
        return [linearity, outliers, *(Check(name, "unknown", "masked") for name in ("equal_variance", "normality"))]
    spread, residuals = line_checks.spread_check(scatter)
    return [linearity, outliers, spread, normality_check(residuals, sample.n, predicts=True)]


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
