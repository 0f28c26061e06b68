from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.modelling.effects import grid_of
from reportgen.analyses.modelling.plots import curves, effects_plot
from reportgen.analyses.regression.diagnosis import Diagnosis
from reportgen.analyses.regression.model import Regression
from reportgen.analyses.sample import Sample
from reportgen.analyses.sample_checks import qq_plot
from reportgen.charts import geometry
from reportgen.charts.plot import Band, Layer, Line, Plot, Points, Rule, Scale
from reportgen.numeric.arrays import Floats, Integers, rowwise
from reportgen.numeric.curve import fit_curve
from reportgen.numeric.least_squares import Fit
from reportgen.numeric.residuals import Influence, cooks_contour
from reportgen.numeric.threads import side_by_side

COOKS_CONTOURS = (0.5, 1.0)
_MOST_JOINED = 600
_MOST_ADDED_VARIABLES = 6


def _flagged(diagnosis: Diagnosis | None, sample: Sample, x: Floats, y: Floats) -> list[Layer]:
    if not diagnosis:
        return []
    apart = diagnosis.apart
    return geometry.named_points(x[apart], y[apart], sample.names(apart[: geometry.MOST_LABELS]))


def main_plots(
    model: Regression, diagnosis: Diagnosis | None, sample: Sample, facts: dict[str, Any]
) -> dict[str, Plot]:
    """In the data's own units, whatever scale the model works on."""
    if model.is_line:
        return {"fit": _fit_plot(model, diagnosis, sample, facts.get("curve_drawn", False))}
    plots = {}
    if facts["drawn"] and (len(model.options.x) > 1 or not model.ranges):
        plots["effects"] = effects_plot(facts["drawn"], Scale("ratio" if model.logs_outcome else "number"))
    if subject := facts["curves"]:
        layers = curves(model, subject, model.to_units)
        if subject["is_whole"]:
            x, y, by = model.values[subject["name"]], model.outcome, model.values.get(subject["by"])
            points = geometry.cloud(x, y)
            if by is not None and len(x) <= geometry.MOST_POINTS:
                points = [Points(x[by == mark], y[by == mark], series=mark) for mark in subject["marks"]]
            bands = int(by is None)
            layers = [*layers[:bands], *points, *layers[bands:], *_flagged(diagnosis, sample, x, y)]
        plots["curves"] = Plot(tuple(layers))
    return plots


def _fit_plot(model: Regression, diagnosis: Diagnosis | None, sample: Sample, curved: bool) -> Plot:
    (name,) = model.options.x
    x, y, grid = model.values[name], model.outcome, grid_of(model, name, 120)
    line = model.at({name: grid})
    low, high = (model.to_units(line.value + sign * model.critical * line.row_se) for sign in (-1, 1))
    # A density would hide the band, so its edges are drawn on top.
    edges = [Line(grid, edge, "interval") for edge in (low, high) if len(x) > geometry.MOST_POINTS]
    confidence, fitted = curves(model, {"name": name, "by": None}, model.to_units)
    layers: list[Layer] = [Band(grid, low, high, "prediction"), confidence, *geometry.cloud(x, y), *edges, fitted]
    if curved and diagnosis and (smoother := diagnosis.smoother()):
        across = np.exp(smoother[0]) if model.design[name].logged else smoother[0]
        layers.append(Line(across, model.to_units(smoother[1]), "smooth"))
    return Plot((*layers, *_flagged(diagnosis, sample, x, y)))


def added_variable_plots(model: Regression, diagnosis: Diagnosis, sample: Sample) -> dict[str, Plot]:
    """For the clearest of the numbers that have a slope of their own."""
    single = [places[0] for name in model.ranges if len(places := model.places_of(name)) == 1]
    clearest = sorted(single, key=lambda place: -abs(model.slopes[place].value) / model.slopes[place].se)
    plots = {}
    for place in sorted(clearest[:_MOST_ADDED_VARIABLES]) if model.fit.df_model > 1 else ():
        x, y = model.fit.added_variable(place)
        ends = np.array([x.min(), x.max()])
        layers = *geometry.cloud(x, y), Line(ends, ends * model.fit.slopes[place], "estimate")
        plots[f"added:{model.columns[place].name}"] = Plot((*layers, *_flagged(diagnosis, sample, x, y)))
    return plots


def order_plot(fit: Fit, times: Floats, order: Integers, sample: Sample, name: str) -> Plot:
    order = order[~np.isnan(times[order])]
    across, residuals = times[order], fit.residuals[order]
    joined = [Line(across, residuals, "faint")] if len(order) <= _MOST_JOINED else []
    kind = sample.table[sample.table.spelling(name)].kind
    return Plot(
        (Rule("y", 0), *joined, *geometry.cloud(across, residuals)), Scale("date" if kind == "date" else "number")
    )


def residual_plots(model: Regression, diagnosis: Diagnosis, rows: Influence, sample: Sample) -> dict[str, Plot]:
    fit, apart, standardised = model.fit, diagnosis.apart, rows.standardised
    names = sample.names(apart[: geometry.MOST_LABELS])
    fitted = model.fitted

    def trend(y: Floats) -> list[Layer]:
        """Too few rows would give a curve that only follows their noise."""
        examined = diagnosis.examined[~np.isnan(y[diagnosis.examined])]
        x = fitted[examined]
        if len(x) < thresholds.ENOUGH_ROWS or not (curve := fit_curve(x, y[examined])):
            return []
        grid = np.linspace(x.min(), x.max(), 60)
        return [Line(grid, curve.at(grid), "smooth")]

    reach = min(1.08 * float(fit.leverage.max()), 1.04)
    grid = np.linspace(reach / 200, min(reach, 1), 100)
    contours = [
        Line(grid, sign * cooks_contour(grid, distance, fit.parameters), "contour")
        for distance in COOKS_CONTOURS
        for sign in (1, -1)
    ]

    def cloud(x: Floats, y: Floats) -> list[Layer]:
        return [*geometry.cloud(x, y), *_flagged(diagnosis, sample, x, y)]

    def residuals() -> Plot:
        return Plot((Rule("y", 0), *cloud(fitted, fit.residuals), *trend(fit.residuals)))

    def qq() -> Plot:
        ordered = np.sort(standardised)
        return qq_plot(ordered[: ordered.searchsorted(np.nan)], 0, 1, standardised[apart], names)

    def spread() -> Plot:
        roots = rowwise(lambda each: np.sqrt(np.abs(each)), standardised)
        return Plot((*cloud(fitted, roots), *trend(roots)), y=Scale(limits=(0, 1.08 * float(np.fmax.reduce(roots)))))

    def leverage() -> Plot:
        # A row with leverage 1 has no standardised residual, yet is the very thing that this plot is for.
        heights = np.nan_to_num(standardised) if reach >= 1 else standardised
        return Plot((Rule("y", 0), *contours, *cloud(fit.leverage, heights)), Scale(limits=(0, reach)))

    drawn = side_by_side(lambda make: make(), [residuals, qq, spread, leverage], fit.n)
    return dict(zip(("residuals", "qq", "spread", "leverage"), drawn, strict=True))
