import math
from typing import Any

import numpy as np
from scipy import special

from reportgen.analyses.logistic.model import Logistic
from reportgen.analyses.modelling.plots import curves, effects_plot
from reportgen.charts import geometry
from reportgen.charts.plot import Band, Layer, Line, Plot, Points, Rule, Scale
from reportgen.numeric.contingency import wilson
from reportgen.numeric.logistic import Bins, Roc, binned

_SHARES = Scale(limits=(-0.06, 1.06))
_MOST_MARKS = 1500
_MOST_RESIDUAL_BINS = 60


def plots_of(model: Logistic, facts: dict[str, Any], ranking: Roc, bins: Bins) -> dict[str, Plot]:
    plots = {}
    if facts["drawn"] and (len(model.options.x) > 1 or not model.ranges):
        plots["effects"] = effects_plot(facts["drawn"], Scale("ratio"))
    if subject := facts["curves"]:
        layers = curves(model, subject, special.expit)
        bands = int(not subject["by"])
        rows = _rows(model, subject["name"], not subject["by"]) if subject["is_whole"] else []
        plots["curves"] = Plot((*layers[:bands], *rows, *layers[bands:]), y=_SHARES)
    shown, diagonal = geometry.evenly(len(ranking.hits), _MOST_MARKS), np.array([0.0, 1.0])
    plots["roc"] = Plot(
        (Line(diagonal, diagonal, "reference"), Line(ranking.false_alarms[shown], ranking.hits[shown], "estimate"))
    )
    low, high = wilson(np.rint(bins.observed * bins.counts), bins.counts, model.critical)
    ends = np.array([min(low.min(), bins.expected.min()), max(high.max(), bins.expected.max())])
    marks = (
        Line(*geometry.segments(bins.expected, low, bins.expected, high), "interval"),
        Points(bins.expected, bins.observed, "estimate"),
    )
    plots["calibration"] = Plot((Line(ends, ends, "reference"), *marks))
    count = min(max(math.isqrt(model.fit.n), 3), _MOST_RESIDUAL_BINS)
    fine = binned(model.log_odds, model.events, special.expit(model.log_odds), count)
    reach = model.critical * np.sqrt(fine.variance)
    plots["residuals"] = Plot(
        (
            Band(fine.expected, -reach, reach, "prediction"),
            Rule("y", 0),
            Points(fine.expected, fine.observed - fine.expected),
        )
    )
    return plots


def _rows(model: Logistic, name: str, with_shares: bool) -> list[Layer]:
    x, shown = model.values[name], geometry.evenly(model.fit.n, _MOST_MARKS)
    layers: list[Layer] = [
        Points(
            x[shown],
            model.events[shown] + 0.06 * geometry.stagger(len(shown)),
            "data" if model.fit.n < 200 else "faint",
        )
    ]
    if with_shares and model.fit.n >= 100:
        bins = binned(x, model.events, special.expit(model.log_odds), min(model.fit.n // 25, 20))
        layers.append(Points(bins.centres, bins.observed, "estimate"))
    return layers
