import math
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analyses import line_checks, thresholds
from reportgen.analyses.conclusion_checks import Refit, robustness_check, sample_size_check
from reportgen.analyses.line_checks import Scatter
from reportgen.analyses.order_checks import NO_ORDER, residual_independence
from reportgen.analyses.regression.model import Model
from reportgen.analyses.regression.options import MAX_DEGREE
from reportgen.analyses.sample import Sample
from reportgen.analyses.sample_checks import normality_check
from reportgen.numeric import standard_errors
from reportgen.numeric.arrays import Floats, Mask
from reportgen.numeric.correlation import Variable, pair, product_moment
from reportgen.numeric.curve import fit_curve, powers
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.residuals import Influence
from reportgen.result import Check, Estimate


def model_checks(
    model: Model,
    scatter: Scatter,
    rows: Influence,
    sample: Sample,
    times: Floats | None,
    matters: dict[str, Any] | None,
) -> list[Check]:
    options, reported = model.options, model.coefficients[-1]
    linearity = line_checks.linearity_check(scatter)
    if linearity.finding in ("curved", "bent"):
        linearity = replace(linearity, facts={**linearity.facts, **_remedy_for_curve(model, scatter)})
    # Against the classical interval, like the refit: only the rows may differ between the two.
    plain = _refit(model, None).coefficients[-1] if options.standard_errors != "classical" else reported
    outliers = line_checks.outliers_check(
        scatter, plain, lambda kept: _same_term(_refit(model, kept), reported), sample.names
    )
    if options.cluster:
        size = sample_size_check(len(np.unique(sample[options.cluster])), model.fit.df_error, "clusters", matters)
    else:
        size = sample_size_check(sample.n, model.fit.df_error, "rows", matters)
    if linearity.verdict == "problem":
        masked = [
            Check(name, "unknown", "masked") for name in ("equal_variance", "normality", "independence", "robustness")
        ]
        return [linearity, outliers, *masked[:2], NO_ORDER if times is None else masked[2], size, masked[3]]

    spread, residuals = line_checks.spread_check(scatter)
    if spread.finding == "uneven" and options.standard_errors != "classical":
        spread = replace(spread, verdict="caution" if options.predict or options.solve else "ok", finding="allowed")
    independence = NO_ORDER
    if times is not None:
        rest = line_checks.all_but(scatter.apart, sample.n)
        independence = residual_independence(
            times[rest], scatter.leftovers_at(rest), options.standard_errors in ("hac", "clustered")
        )
    normality = normality_check(residuals, sample.n, predicts=True)
    return [linearity, outliers, spread, normality, independence, size, _robustness(model, scatter, rows, sample)]


def collinearity_check(model: Model) -> Check:
    dropped = [term for place, term in enumerate(model.options.terms) if place not in model.fit.kept]
    return Check("collinearity", "caution" if dropped else "ok", "terms", {"dropped": dropped}, applies=bool(dropped))


def _refit(model: Model, kept: Mask | None) -> Model:
    if kept is None:
        return replace(model, uncertainty=standard_errors.classical(model.fit))
    x, y = model.x[kept], model.y[kept]
    return Model(model.options, x, y, standard_errors.classical(least_squares(powers(x, model.options.power), y)))


def _same_term(model: Model, reported: Estimate) -> Estimate:
    found = (each for each in model.coefficients if each.term == reported.term and model.fit.df_error > 0)
    return next(found, Estimate(reported.name, reported.term, math.nan))


def _remedy_for_curve(model: Model, scatter: Scatter) -> dict[str, Any]:
    """Of the options that would leave no curve, the one that leaves least sign of it, the simpler being favoured."""
    options, power = model.options, model.options.power
    x, y = scatter.x[scatter.examined], scatter.y[scatter.examined]
    loggable = [
        name
        for name, values in ((options.x[0], model.x), (options.y, model.y))
        if values.min() > 0 and not options.is_logged(name)
    ]
    trials: list[tuple[list[str], int]] = [([name], power) for name in loggable] + [(loggable, power)] * (
        len(loggable) == 2
    )
    trials += [([], higher) for higher in (power + 1, power + 2) if higher <= MAX_DEGREE]
    best, remedy = 0.0, dict[str, Any](remedy_log=[], remedy_degree=0)
    for logged, degree in trials:
        curve = fit_curve(np.log(x) if options.x[0] in logged else x, np.log(y) if options.y in logged else y, degree)
        negligible = curve is None or curve.fit.r_squared - curve.line.r_squared < thresholds.CURVE_GAIN / 10
        merit = (1 if curve is None or negligible else curve.p) / 10 ** (degree - power)
        if (negligible or not line_checks.is_curved(curve)) and merit > best:
            best, remedy = (
                merit,
                {"remedy_log": [*options.log, *logged] if logged else [], "remedy_degree": degree * (not logged)},
            )
    return remedy


def _robustness(model: Model, scatter: Scatter, rows: Influence, sample: Sample) -> Check:
    reported, fit, refits = model.coefficients[-1], model.fit, []

    def of(name: str, other: Model) -> Refit:
        found = _same_term(other, reported)
        return Refit(
            name, found.value, 0.0 if other.fit.exact and found.defined and found.value else other.p_value(found)
        )

    if model.options.standard_errors == "classical" and (robust := standard_errors.hc3(fit)):
        refits.append(of("hc3", replace(model, uncertainty=robust)))
    left_out = scatter.apart if len(scatter.apart) else np.array([np.nanargmax(rows.cooks_distance)])
    # These two assume independent rows, so they are no check on standard errors that do not.
    if fit.df_error > 2 and fit.n <= thresholds.REFITTED_ROWS and model.options.standard_errors in ("classical", "hc3"):
        refits.append(of("without", _refit(model, line_checks.all_but(left_out, fit.n))))
        if fit.df_model == 1 and (directions := pair("spearman", Variable(model.x), Variable(model.y))):
            ranks = product_moment("spearman", directions)
            refits.append(Refit("ranks", ranks.r, ranks.p_value(model.inference)))
    elif model.options.standard_errors != "classical":
        refits.append(of("classical", _refit(model, None)))
    facts = {"left_out": sample.names(left_out[:5]), "left_out_count": len(left_out)}
    return robustness_check(of("", model), refits, model.inference.alpha, **facts)
