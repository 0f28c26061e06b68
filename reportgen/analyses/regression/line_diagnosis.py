"""The checks of a fit to one number."""

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analyses import line_checks, thresholds
from reportgen.analyses.line_checks import Scatter
from reportgen.analyses.modelling.options import MAX_DEGREE
from reportgen.analyses.regression.diagnosis import Diagnosis
from reportgen.analyses.regression.model import Regression
from reportgen.analyses.sample import Sample
from reportgen.numeric.curve import fit_curve


def diagnose_line(model: Regression, sample: Sample, rng: np.random.Generator) -> Diagnosis:
    scatter, term = line_checks.examine(model.matrix[0], model.y, model.fit, rng), model.slopes[-1].term
    linearity = line_checks.linearity_check(scatter)
    if linearity.finding in ("curved", "bent"):
        linearity = replace(linearity, facts={**linearity.facts, **_remedy_for_curve(model, scatter)})
    # Against the classical interval, like the refit: only the rows may differ between the two.
    reported = model.classical().slopes[-1]
    outliers = line_checks.outliers_check(
        scatter, reported, lambda kept: model.refit(kept).coefficient(term), sample.names
    )
    spread, residuals = line_checks.spread_check(scatter)
    return Diagnosis(
        linearity, outliers, spread, residuals, scatter.apart, scatter.examined, scatter.leftovers_at, scatter.smoother
    )


def _remedy_for_curve(model: Regression, scatter: Scatter) -> dict[str, Any]:
    """Of the options that would leave no curve, the one that leaves least sign of it, the simpler being favoured."""
    options, power = model.options, model.design.predictors[0].degree
    x, y = scatter.x[scatter.examined], scatter.y[scatter.examined]
    loggable = [
        name
        for name, values in ((options.x[0], scatter.x), (options.y, scatter.y))
        if values.min() > 0 and not options.is_logged(name)
    ]
    trials = [([name], power) for name in loggable] + [(loggable, power)] * (len(loggable) == 2)
    trials += [([], higher) for higher in (power + 1, power + 2) if higher <= MAX_DEGREE]
    best, remedy = 0.0, None
    for logged, degree in trials:
        curve = fit_curve(np.log(x) if options.x[0] in logged else x, np.log(y) if options.y in logged else y, degree)
        negligible = curve is None or curve.fit.r_squared - curve.line.r_squared < thresholds.CURVE_GAIN / 10
        merit = (1 if curve is None or negligible else curve.p) / 10 ** (degree - power)
        if (negligible or not line_checks.is_curved(curve)) and merit > best:
            best, remedy = merit, {"log": [*options.log, *logged]} if logged else {"degree": {options.x[0]: degree}}
    return {"remedy": remedy}
