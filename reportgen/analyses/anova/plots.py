from typing import Any

import numpy as np

from reportgen.analyses.anova.checks import tested_residuals
from reportgen.analyses.anova.model import Anova
from reportgen.analyses.sample_checks import qq_plot
from reportgen.charts import geometry
from reportgen.charts.plot import Layer, Line, Plot, Points, Rule
from reportgen.core.colours import SERIES_COLOURS
from reportgen.core.table import RowName, Table
from reportgen.numeric.arrays import Integers

MOST_STRIPS = 40
_MOST_SUBJECT_LINES = 100


def plots_of(model: Anova, facts: dict[str, Any], apart: Integers, table: Table) -> dict[str, Plot]:
    """Adds to the facts what the main plot is `drawn_by`: the factor along it, and any that makes its series."""
    layout, lead = model.layout, facts["lead"]["names"]
    names = table.row_names(layout.positions.ravel()[apart[: geometry.MOST_LABELS]])
    pair = [*lead, *(name for name in layout.levels if name not in lead)][:2]
    along, *series = sorted(pair, key=lambda name: (name not in layout.within.levels, -len(layout.levels[name])))
    if series and len(layout.levels[series[0]]) > len(SERIES_COLOURS):
        along, series = lead[0], []
    is_profile = bool(series or layout.within.levels)
    facts["drawn_by"] = {"along": along, "series": next(iter(series), None), "is_profile": is_profile}
    plots = {"means": _profiles(model, along, *series) if is_profile else _strips(model, along, apart, names)}
    if spans := [each["estimate"] for each in facts["shown"]]:
        plots["differences"] = Plot(geometry.forest(*np.array([(each.value, each.low, each.high) for each in spans]).T))
    residuals = tested_residuals(model).ravel()
    fitted = (layout.y - model.fit.residuals).ravel()
    flagged = geometry.named_points(fitted[apart], residuals[apart], names)
    plots["residuals"] = Plot((Rule("y", 0), *geometry.cloud(fitted, residuals), *flagged))
    plots["qq"] = qq_plot(np.sort(residuals), 0, float(residuals.std(ddof=1)), residuals[apart], names)
    return plots


def _strips(model: Anova, name: str, apart: Integers, names: list[RowName]) -> Plot:
    layout, layers = model.layout, list[Layer]()
    y, codes = layout.y[0], layout.between.grid[name][layout.cells]
    shown = np.delete(np.arange(len(y)), apart)
    for at in range(len(layout.levels[name])):
        mean = model.mean({name: at})
        if len(layout.levels[name]) <= MOST_STRIPS:
            layers.append(geometry.strip(np.sort(y[shown[codes[shown] == at]]), at - 0.14, 0.36))
        layers += geometry.interval_mark(mean.value, mean.low, mean.high, at + 0.24)
    return Plot((*layers, *geometry.named_points(y[apart], codes[apart] - 0.14, names)))


def _profiles(model: Anova, along: str, series: str | None = None) -> Plot:
    layout, layers = model.layout, list[Layer]()
    at = np.arange(len(layout.levels[along]), dtype=float)
    if len(layout.levels) == 1:
        shown = layout.y[:, geometry.evenly(len(layout.cells), _MOST_SUBJECT_LINES)]
        gaps = np.vstack([shown, np.full(shown.shape[1], np.nan)])
        layers.append(Line(np.tile(np.append(at, np.nan), shown.shape[1]), gaps.T.ravel(), "faint"))
    count = len(layout.levels[series]) if series else 1
    for place in range(count):
        means = [model.mean({along: level} | ({series: place} if series else {})) for level in range(len(at))]
        value, low, high = np.array([(each.value, each.low, each.high) for each in means]).T
        x, colour = at + 0.3 * (place - (count - 1) / 2) / max(count, 4), place if series else None
        layers += [Line(*geometry.segments(x, low, x, high), "interval", colour), Line(x, value, "estimate", colour)]
        layers.append(Points(x, value, "estimate", colour))
    return Plot(tuple(layers))
