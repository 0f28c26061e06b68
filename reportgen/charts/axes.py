"""An axis's range and ticks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np
from matplotlib.ticker import MaxNLocator

from reportgen.charts.canvas import text_width
from reportgen.charts.plot import Band, Density, Layer, Line, Plot, Points, Rectangles, Rule, Scale, Values
from reportgen.charts.style import TICK_SIZE
from reportgen.text import numerals
from reportgen.text.locale import conventions

_MARGIN = 0.05
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Axis:
    start: float
    end: float
    ticks: Values
    texts: list[str]

    def place(self, values: Values | float, first: float, last: float) -> Values:
        """Where values fall between these two edges of the panel. Infinite ones fall just outside."""
        shares = (np.asarray(values, dtype=float) - self.start) / (self.end - self.start)
        return first + np.where(np.isinf(shares), np.clip(shares, -1, 2), shares) * (last - first)


def axis_of(plot: Plot, direction: Literal["x", "y"], length: float) -> Axis:
    """With as many ticks as fit in about this many points."""
    scale = plot.x if direction == "x" else plot.y
    if scale.kind == "category":
        ends = (-0.5, len(scale.levels) - 0.5)
        return Axis(*(ends if direction == "x" else ends[::-1]), np.arange(len(scale.levels)), list(scale.levels))
    start, end = scale.limits or _range(plot, direction, scale)
    for most in range(max(int(length / (42 if direction == "x" else 19)), 3), 0, -1):
        ticks, texts = _ticks(start, end, most, scale)
        room = length * (ticks[1] - ticks[0]) / (end - start) if len(ticks) > 1 else length
        if direction == "y" or all(text_width(text, TICK_SIZE) + 8 < room for text in texts):
            break
    return Axis(start, end, ticks, texts)


def _range(plot: Plot, direction: Literal["x", "y"], scale: Scale) -> tuple[float, float]:
    values = np.concatenate([[], *(part for layer in plot.layers for part in _extent(layer, direction))])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    margin = _MARGIN * (high - low)
    if margin <= 1e-15 * abs(high):
        margin = 86_400 if scale.kind == "date" else abs(high) / 10 or 1
    return 0 if scale.kind == "count" else low - margin, high + margin


def _extent(layer: Layer, direction: Literal["x", "y"]) -> Iterator[Values]:
    across = direction == "x"
    if isinstance(layer, Points | Density) or (isinstance(layer, Line) and layer.role != "contour"):
        yield np.asarray(layer.x if across else layer.y)
    elif isinstance(layer, Band):
        yield from (layer.x,) if across else (layer.low, layer.high)
    elif isinstance(layer, Rectangles):
        yield from (layer.left, layer.right) if across else (layer.bottom, layer.top)
    elif isinstance(layer, Rule) and layer.axis == direction:
        yield np.array([layer.at])


def _ticks(start: float, end: float, most: int, scale: Scale) -> tuple[Values, list[str]]:
    if scale.kind == "date":
        return _date_ticks(start, end, most)
    return _ratio_ticks(start, end, most) if scale.kind == "ratio" else _number_ticks(start, end, most, scale)


def _ratio_ticks(start: float, end: float, most: int) -> tuple[Values, list[str]]:
    if end - start < math.log(8):
        ratios, texts = _number_ticks(math.exp(start), math.exp(end), most, Scale())
        return np.log(ratios), texts
    first, last = (min(max(edge / math.log(10), -200), 200) for edge in (start, end))
    stride = math.ceil((last - first) / most)
    powers = stride * np.arange(math.floor(first / stride), math.ceil(last / stride) + 1)
    ratios = np.outer(10.0 ** powers.clip(-300, 300), [1, 2, 5] if 3 * (last - first) <= most + 1 else [1]).ravel()
    ratios = ratios[(np.log(ratios) >= start) & (np.log(ratios) <= end)]
    return np.log(ratios), [numerals.exact(ratio, 2) for ratio in ratios]


def _number_ticks(start: float, end: float, most: int, scale: Scale) -> tuple[Values, list[str]]:
    # The locator gives up on ranges below about 1e-13, so it is asked in units of the range.
    unit = 1.0 if scale.kind == "count" else 10.0 ** numerals.power_of(end - start)
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=scale.kind == "count")
    ticks = np.asarray(locator.tick_values(start / unit, end / unit)) * unit
    step = float(ticks[1] - ticks[0])
    ticks = ticks[(ticks >= start) & (ticks <= (end if scale.last_tick is None else scale.last_tick))]
    ticks[np.abs(ticks) < 1e-6 * step] = 0
    decimals, grouped = -math.floor(math.log10(step) + 0.01), not (start > 1400 and end < 2300)
    return ticks, [numerals.fixed(tick, decimals, grouped) if tick else "0" for tick in ticks]


def _date_ticks(start: float, end: float, most: int) -> tuple[Values, list[str]]:
    from matplotlib import dates

    first, last = (_EPOCH + timedelta(seconds=min(max(edge, -6.2e10), 2.5e11)) for edge in (start, end))
    locator = dates.AutoDateLocator(UTC, minticks=2, maxticks=max(most + 1, 7))
    moments = [dates.num2date(tick, UTC) for tick in locator.tick_values(first, last)]
    moments = [moment for moment in moments if first <= moment <= last]
    moments = moments[:: -(-len(moments) // (most + 1)) or 1]
    has_clock = any(moment.hour or moment.minute or moment.second for moment in moments)
    if has_clock:
        fields = "MMMd"
    elif any(moment.day > 1 for moment in moments):
        fields = "yMMMd"
    else:
        fields = "yMMM" if any(moment.month > 1 for moment in moments) else "y"
    clock = ("\n%H:%M" + ":%S" * any(moment.second for moment in moments)) * has_clock
    texts = [conventions().date(moment, fields) + moment.strftime(clock) for moment in moments]
    return np.array([(moment - _EPOCH).total_seconds() for moment in moments]), texts
