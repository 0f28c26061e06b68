import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.line_checks import Scatter
from reportgen.analyses.regression.model import Model, to_units
from reportgen.analyses.sample import Sample
from reportgen.analyses.sample_checks import qq_plot
from reportgen.charts import geometry
from reportgen.charts.plot import Band, Layer, Line, Plot, Rule, Scale
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.curve import fit_curve, powers
from reportgen.numeric.least_squares import Fit
from reportgen.numeric.residuals import Influence, cooks_contour

COOKS_CONTOURS = (0.5, 1.0)

_MOST_JOINED = 600


def fit_plot(model: Model, scatter: Scatter | None, sample: Sample, curved: bool = False) -> Plot:
    """In the data's own units, whatever scale the model works on."""
    options = model.options
    x, y = sample[options.x[0]], sample[options.y]

    def in_units(across: Floats, *heights: Floats) -> list[Floats]:
        return [to_units(options, options.x[0], across), *(to_units(options, options.y, each) for each in heights)]

    grid = np.linspace(model.x.min(), model.x.max(), 120)
    line, bands = model.at(grid), []
    for se in (line.row_se, line.mean_se):
        across, low, high = in_units(grid, line.value - model.critical * se, line.value + model.critical * se)
        bands.append(Band(across, low, high, "prediction" if se is line.row_se else "confidence"))
    across, heights = in_units(grid, line.value)
    # A density would hide the band, so its edges are drawn on top.
    edges = [
        Line(band.x, edge, "interval")
        for band in bands[:1]
        for edge in (band.low, band.high)
        if len(x) > geometry.MOST_POINTS
    ]
    layers: list[Layer] = [*bands, *geometry.cloud(x, y), *edges, Line(across, heights, "estimate")]
    if scatter:
        if curved and (smoother := scatter.smoother()):
            across, heights = in_units(*smoother)
            layers.append(Line(across, heights, "smooth"))
        apart = scatter.apart
        layers += geometry.named_points(x[apart], y[apart], sample.names(apart[: geometry.MOST_LABELS]))
    return Plot(tuple(layers))


def order_plot(fit: Fit, times: Floats, order: Integers, sample: Sample, name: str) -> Plot:
    order = order[~np.isnan(times[order])]
    across, residuals = times[order], fit.residuals[order]
    joined = [Line(across, residuals, "faint")] if len(order) <= _MOST_JOINED else []
    kind = sample.table[sample.table.spelling(name)].kind
    return Plot(
        (Rule("y", 0), *joined, *geometry.cloud(across, residuals)), Scale("date" if kind == "date" else "number")
    )


def residual_plots(scatter: Scatter, rows: Influence, sample: Sample) -> dict[str, Plot]:
    fit, apart, standardised = scatter.line, scatter.apart, rows.standardised
    names = sample.names(apart[: geometry.MOST_LABELS])
    fitted = fit.predict(powers(scatter.x, scatter.degree))

    def cloud(x: Floats, y: Floats) -> list[Layer]:
        return [*geometry.cloud(x, y), *geometry.named_points(x[apart], y[apart], names)]

    def trend(y: Floats) -> list[Layer]:
        """Too few rows would give a curve that only follows their noise."""
        examined = scatter.examined[~np.isnan(y[scatter.examined])]
        x = fitted[examined]
        if len(x) < thresholds.ENOUGH_ROWS or not (curve := fit_curve(x, y[examined])):
            return []
        grid = np.linspace(x.min(), x.max(), 60)
        return [Line(grid, curve.at(grid), "smooth")]

    roots = np.sqrt(np.abs(standardised))
    ordered = np.sort(standardised)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    reach = min(1.08 * float(fit.leverage.max()), 1.04)
    grid = np.linspace(reach / 200, min(reach, 1), 100)
    contours = [
        Line(grid, sign * cooks_contour(grid, distance, fit.df_model + 1), "contour")
        for distance in COOKS_CONTOURS
        for sign in (1, -1)
    ]
    # A row with leverage 1 has no standardised residual, yet is the very thing that this plot is for.
    leverage = (Rule("y", 0), *contours, *cloud(fit.leverage, np.nan_to_num(standardised)))
    return {
        "residuals": Plot((Rule("y", 0), *cloud(fitted, fit.residuals), *trend(fit.residuals))),
        "qq": qq_plot(ordered, 0, 1, standardised[apart], names),
        "spread": Plot((*cloud(fitted, roots), *trend(roots)), y=Scale(limits=(0, 1.08 * float(np.nanmax(roots))))),
        "leverage": Plot(leverage, Scale(limits=(0, reach))),
    }
