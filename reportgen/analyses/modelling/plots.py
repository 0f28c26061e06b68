from collections.abc import Callable
from typing import Any

import numpy as np

from reportgen.analyses.modelling.effects import grid_of
from reportgen.analyses.modelling.model import Model
from reportgen.charts import geometry
from reportgen.charts.plot import Band, Layer, Line, Plot, Scale
from reportgen.numeric.arrays import Floats


def effects_plot(drawn: list[tuple[Any, dict[str, Any]]], scale: Scale) -> Plot:
    """Its rows are named when it is put on the page."""
    spans = [effect["span"] for _, effect in drawn]
    return Plot(geometry.forest(*np.array([(each.value, each.low, each.high) for each in spans]).T), scale)


def curves(model: Model, subject: dict[str, Any], in_units: Callable[[Floats], Floats]) -> list[Layer]:
    """A level's curve spans only that level's own rows. A single one has its confidence band."""
    name, by = subject["name"], subject["by"]
    if not by:
        found = model.at({name: (grid := grid_of(model, name, 120))})
        low, high = (in_units(found.value + sign * model.critical * found.mean_se) for sign in (-1, 1))
        return [Band(grid, low, high, "confidence"), Line(grid, in_units(found.value), "estimate")]
    layers: list[Layer] = []
    for series, mark in enumerate(subject["marks"]):
        grid = grid_of(model, name, 120, model.values[by] == mark if model.design[by].levels else slice(None))
        layers.append(Line(grid, in_units(model.at({name: grid, by: np.full(120, mark)}).value), "estimate", series))
    return layers
