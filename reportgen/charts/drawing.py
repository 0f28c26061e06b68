"""Lays out a chart and draws its layers."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from reportgen.charts.axes import axis_of
from reportgen.charts.canvas import LINE_HEIGHT, Box, Canvas, fitted_text, text_width
from reportgen.charts.geometry import segments
from reportgen.charts.plot import Band, Chart, Density, Heat, Key, Labels, Layer, Line, Points, Rectangles, Rule, Values
from reportgen.charts.style import LABEL_SIZE, TICK_SIZE, Style, style_of
from reportgen.core.colours import AXIS, DEFAULT_ACCENT, DENSE, GRID, INK, MUTED, NEUTRAL, PAPER, SPARSE, WARM
from reportgen.text import numerals

_GAP = 4.0
_TICK_LINE = TICK_SIZE * LINE_HEIGHT
_KEY_WIDTH = 16.0
_DENSITY_COLOURS = LinearSegmentedColormap.from_list("density", [SPARSE, DENSE])
# Not the theme's accent, which may itself be warm.
_HEAT_COLOURS = LinearSegmentedColormap.from_list("heat", [WARM, NEUTRAL, DEFAULT_ACCENT])


def draw(chart: Chart, accent: str, canvas: Canvas) -> None:
    panel = _Panel(chart, accent, canvas)
    panel.draw_grid()
    for layer in chart.plot.layers:
        panel.draw_layer(layer)
    panel.draw_axes()


def _height(text: str, size: float) -> float:
    return (text.count("\n") + 1) * size * LINE_HEIGHT if text else 0


class _Panel:
    def __init__(self, chart: Chart, accent: str, canvas: Canvas) -> None:
        self.plot = plot = chart.plot
        self.canvas, self._style = canvas, partial(style_of, accent)
        width, height = self.canvas.width, self.canvas.height
        self.top = height - _GAP - self._draw_legend(chart.legend)

        self.y = axis_of(plot, "y", self.top - 30)
        self.y_label = fitted_text(chart.y_label, LABEL_SIZE, self.top - 4, 2)
        lines = 2 if (self.top - 30) / max(len(self.y.texts), 1) > 2.2 * _TICK_LINE else 1
        self.y_texts = [fitted_text(text, TICK_SIZE, 0.34 * width, lines) for text in self.y.texts]
        tick_room = max((text_width(text, TICK_SIZE) for text in self.y_texts), default=0)
        self.left = _height(self.y_label, LABEL_SIZE) + tick_room + 2.5 * _GAP
        self.right = width - _GAP

        self.x = axis_of(plot, "x", self.right - self.left)
        self.x_label = fitted_text(chart.x_label, LABEL_SIZE, width - 4, 2)
        room = (self.right - self.left) / max(len(self.x.texts), 1) - _GAP
        self.upright = plot.x.kind == "category" and room < min(max(text_width(t, TICK_SIZE) for t in self.x.texts), 45)
        self.x_texts = self.x.texts
        if plot.x.kind == "category":
            limit = (0.25 * height, 1) if self.upright else (room, 3)
            self.x_texts = [fitted_text(text, TICK_SIZE, *limit) for text in self.x.texts]
        measure = text_width if self.upright else _height
        tick_room = max((measure(text, TICK_SIZE) for text in self.x_texts), default=0)
        self.bottom = _height(self.x_label, LABEL_SIZE) + tick_room + 2.2 * _GAP
        self._labelled: list[Box] = []

    def _across(self, values: Values | float) -> Values:
        return self.x.place(values, self.left, self.right)

    def _up(self, values: Values | float) -> Values:
        return self.y.place(values, self.bottom, self.top)

    def _draw_legend(self, keys: tuple[Key, ...]) -> float:
        """Returns the height that it takes."""
        canvas, x, y = self.canvas, _GAP, self.canvas.height - _TICK_LINE / 2 - 1
        for key in keys:
            text, style = fitted_text(key.text, TICK_SIZE, canvas.width / 2.4, 1), self._style(key.role, key.series)
            width = _KEY_WIDTH + text_width(text, TICK_SIZE)
            if x + width > canvas.width:
                x, y = _GAP, y - _TICK_LINE - 1
            if key.mark == "point":
                canvas.markers([x + 7], [y], style)
            elif key.mark == "line":
                canvas.line([x, x + 12], [y, y], style)
            else:
                left, bottom, right, top = np.array([[x], [y - 3.5], [x + 12], [y + 3.5]])
                canvas.rectangles(left, bottom, right, top, style)
            canvas.text(text, x + _KEY_WIDTH, y, TICK_SIZE, INK, align=0)
            x += width + 3 * _GAP
        return canvas.height - y + _TICK_LINE / 2 if keys else 0

    def draw_grid(self) -> None:
        if self.plot.y.kind != "category":
            y = self._up(self.y.ticks)
            self.canvas.line(*segments(0 * y + self.left, y, 0 * y + self.right, y), Style(GRID, 0.5))
        elif self.plot.x.kind != "category":
            x = self._across(self.x.ticks)
            self.canvas.line(*segments(x, 0 * x + self.bottom, x, 0 * x + self.top), Style(GRID, 0.5))

    def draw_axes(self) -> None:
        canvas, x = self.canvas, self._across(self.x.ticks)
        canvas.clip = None
        if self.plot.x.kind != "category":
            canvas.line([self.left, self.right], [self.bottom] * 2, Style(AXIS, 0.6))
            canvas.line(*segments(x, 0 * x + self.bottom, x, 0 * x + self.bottom - 2.5), Style(AXIS, 0.6))
        step = _crowding(len(x), self.right - self.left) if self.upright else 1
        for place, text in zip(x[::step], self.x_texts[::step], strict=True):
            if self.upright:
                canvas.text(text, place, self.bottom - _GAP, TICK_SIZE, MUTED, align=1, upright=True)
            else:
                half = text_width(text, TICK_SIZE) / 2 + 1
                centre = max(min(place, canvas.width - half), half)
                canvas.text(text, centre, self.bottom - _GAP - _height(text, TICK_SIZE) / 2, TICK_SIZE, MUTED)
        step = _crowding(len(self.y_texts), self.top - self.bottom)
        for place, text in zip(self._up(self.y.ticks)[::step], self.y_texts[::step], strict=True):
            canvas.text(text, self.left - _GAP, place, TICK_SIZE, MUTED, align=1)
        centre = min((self.left + self.right) / 2, canvas.width - text_width(self.x_label, LABEL_SIZE) / 2 - 1)
        canvas.text(self.x_label, centre, _height(self.x_label, LABEL_SIZE) / 2 + 1, LABEL_SIZE, INK)
        centre = min((self.bottom + self.top) / 2, self.top - text_width(self.y_label, LABEL_SIZE) / 2)
        canvas.text(self.y_label, _height(self.y_label, LABEL_SIZE) / 2, centre, LABEL_SIZE, INK, upright=True)

    def draw_layer(self, layer: Layer) -> None:
        canvas, across, up = self.canvas, self._across, self._up
        canvas.clip = None if isinstance(layer, Points) else (self.left, self.bottom, self.right, self.top)
        match layer:
            case Points():
                style = self._style(layer.role, layer.series)
                if layer.role == "data" and len(layer.x) > 60:
                    crowd = (60 / len(layer.x)) ** 0.15
                    style = replace(style, size=style.size * crowd, opacity=style.opacity * crowd)
                canvas.markers(across(layer.x), up(layer.y), style)
            case Line():
                canvas.line(across(layer.x), up(layer.y), self._style(layer.role, layer.series))
            case Band():
                x, y = np.append(layer.x, layer.x[::-1]), np.append(layer.low, layer.high[::-1])
                canvas.polygons(across(x)[None], up(y)[None], self._style(layer.role))
            case Rectangles():
                edges = across(layer.left), up(layer.bottom), across(layer.right), up(layer.top)
                solid = edges[1] != edges[3]
                # An outline would paint over a bar that is only a sliver high.
                low = np.abs(edges[3] - edges[1]) < 1.2
                edges[3][solid & low] = edges[1][solid & low] + 1.2
                canvas.rectangles(
                    edges[0][solid],
                    edges[1][solid],
                    edges[2][solid],
                    edges[3][solid],
                    self._style(layer.role, layer.series),
                )
            case Rule(axis="x"):
                canvas.line([float(across(layer.at))] * 2, [self.bottom, self.top], self._style(layer.role))
            case Rule():
                canvas.line([self.left, self.right], [float(up(layer.at))] * 2, self._style(layer.role))
            case Density():
                colours = _DENSITY_COLOURS(np.sqrt(layer.counts / max(layer.counts.max(), 1)), bytes=True)
                colours[layer.counts == 0] = 0
                (left, right), (bottom, top) = across(np.array(layer.x)), up(np.array(layer.y))
                canvas.picture(colours, (left, bottom, max(right, left + 2), max(top, bottom + 2)))
            case Heat():
                self._draw_heat(layer.values)
            case Labels():
                self._draw_labels(layer)

    def _draw_heat(self, values: Values) -> None:
        box = (self.left, self.bottom, self.right, self.top)
        self.canvas.picture(_HEAT_COLOURS((values[::-1] + 1) / 2, bytes=True), box)
        rows, columns = values.shape
        if (self.right - self.left) / columns > 23 and (self.top - self.bottom) / rows > _TICK_LINE:
            for row, column in zip(*np.nonzero(~np.isnan(values)), strict=True):
                r = float(values[row, column])
                text = numerals.bounded(r, 2) if abs(r) >= 0.005 else numerals.fixed(0, 2)
                place = float(self._across(column)), float(self._up(row))
                self.canvas.text(text, *place, TICK_SIZE, PAPER if abs(r) > 0.7 else INK)

    def _draw_labels(self, labels: Labels) -> None:
        """Each beside its point, on a side where there is room."""
        self.canvas.clip = None
        for x, y, name in zip(self._across(labels.x), self._up(labels.y), labels.texts, strict=True):
            if not (name and self.left <= x <= self.right and self.bottom <= y <= self.top):
                continue
            text = fitted_text(name, TICK_SIZE, (self.right - self.left) / 3, 1)
            width = text_width(text, TICK_SIZE)
            for left, middle in ((x + 5, y), (x - 5 - width, y), (x - width / 2, y + 8), (x - width / 2, y - 8)):
                box = (left, middle - TICK_SIZE / 2, left + width, middle + TICK_SIZE / 2)
                inside = box[0] > self.left and box[2] < self.right and self.bottom < middle < self.top
                if inside and not any(_overlap(box, other) for other in self._labelled):
                    self.canvas.text(text, left, middle, TICK_SIZE, self._style(labels.role).colour, align=0)
                    self._labelled.append(box)
                    break


def _crowding(labels: int, length: float) -> int:
    """Every how-manieth label there is room for."""
    return max(int(np.ceil(labels * TICK_SIZE * 1.05 / length)), 1)


def _overlap(first: Box, second: Box) -> bool:
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]
