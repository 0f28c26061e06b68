import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.line_checks import Scatter
from reportgen.analyses.sample import Sample
from reportgen.analyses.sample_checks import qq_plot
from reportgen.charts import geometry
from reportgen.charts.plot import Band, Layer, Line, Plot, Rule, Scale
from reportgen.numeric.arrays import Floats
from reportgen.numeric.curve import fit_curve
from reportgen.numeric.inference import Inference
from reportgen.numeric.least_squares import Fit
from reportgen.numeric.prediction import predict
from reportgen.numeric.residuals import Influence, cooks_contour

COOKS_CONTOURS = (0.5, 1.0)


def fit_plot(
    x: Floats, y: Floats, fit: Fit, inference: Inference, scatter: Scatter | None, sample: Sample, curved: bool = False
) -> Plot:
    grid = np.linspace(x.min(), x.max(), 60)
    line, critical = predict(fit, grid[None]), inference.critical(fit.df_error)
    layers: list[Layer] = [
        Band(grid, line.value - critical * line.row_se, line.value + critical * line.row_se, "prediction"),
        Band(grid, line.value - critical * line.mean_se, line.value + critical * line.mean_se, "confidence"),
        *geometry.cloud(x, y),
        Line(grid, line.value, "estimate"),
    ]
    if scatter:
        layers += [Line(*smoother, "smooth")] if curved and (smoother := scatter.smoother()) else []
        apart = scatter.apart
        layers += geometry.named_points(x[apart], y[apart], sample.names(apart[: geometry.MOST_LABELS]))
    return Plot(tuple(layers))


def residual_plots(scatter: Scatter, rows: Influence, sample: Sample) -> dict[str, Plot]:
    fit, apart, standardised = scatter.line, scatter.apart, rows.standardised
    names = sample.names(apart[: geometry.MOST_LABELS])
    fitted = fit.predict(scatter.x[None])

    def cloud(x: Floats, y: Floats) -> list[Layer]:
        return [*geometry.cloud(x, y), *geometry.named_points(x[apart], y[apart], names)]

    def trend(y: Floats) -> list[Layer]:
        """Too few rows would give a curve that only follows their noise."""
        examined = scatter.examined[~np.isnan(y[scatter.examined])]
        x = scatter.x[examined]
        if len(x) < thresholds.ENOUGH_ROWS or not (curve := fit_curve(x, y[examined])):
            return []
        grid = np.linspace(x.min(), x.max(), 60)
        return [Line(fit.predict(grid[None]), curve.at(grid), "smooth")]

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
