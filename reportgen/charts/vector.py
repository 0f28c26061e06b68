"""Charts as SVG. Text becomes outlines, so that it looks the same without the font."""

import io

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex
from matplotlib.transforms import Affine2D

from reportgen.charts.canvas import POINTS_PER_MM, Box, Canvas
from reportgen.charts.drawing import draw
from reportgen.charts.plot import Chart, Values
from reportgen.charts.style import Style

_MOST_CELLS = 2_500
_PIXELS_PER_CELL = 4


class _VectorCanvas(Canvas):
    def picture(self, colours: Values, box: Box) -> None:
        """Most programs blur a stretched image, so a few cells are drawn as shapes and many get several pixels each."""
        left, bottom, right, top = box
        rows, columns, _ = colours.shape
        if rows * columns > _MOST_CELLS:
            pixels = colours.repeat(_PIXELS_PER_CELL, axis=0).repeat(_PIXELS_PER_CELL, axis=1)
            stretch = Affine2D().scale(right - left, top - bottom)
            self._renderer.draw_image(self._context("black", 0), left, bottom, pixels, stretch)
            return
        x, y = np.linspace(left, right, columns + 1), np.linspace(bottom, top, rows + 1)
        for colour in np.unique(colours[colours[..., 3] > 0], axis=0):
            up, across = np.nonzero((colours == colour).all(axis=2))
            fill = to_hex(colour / 255)
            self.rectangles(x[across], y[up], x[across + 1], y[up + 1], Style(fill, fill=fill))


def as_svg(chart: Chart, accent: str) -> bytes:
    file, size = io.StringIO(), (chart.width * POINTS_PER_MM, chart.height * POINTS_PER_MM)
    # Without a salt of its own, matplotlib draws ids at random.
    with matplotlib.rc_context({"svg.hashsalt": "reportgen", "svg.fonttype": "path", "svg.image_inline": True}):
        renderer = RendererSVG(*size, file, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        draw(chart, accent, _VectorCanvas(chart.width, chart.height, renderer, 1))
        renderer.finalize()
    return file.getvalue().encode()
