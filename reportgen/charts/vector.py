"""Charts as SVG. Text becomes outlines, so that it looks the same without the font."""

import io

import matplotlib
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.transforms import Affine2D

from reportgen.charts.canvas import POINTS_PER_MM, Box, Canvas
from reportgen.charts.drawing import draw
from reportgen.charts.plot import Chart, Values


class _VectorCanvas(Canvas):
    def picture(self, colours: Values, box: Box) -> None:
        left, bottom, right, top = box
        stretch = Affine2D().scale(right - left, top - bottom)
        self._renderer.draw_image(self._context("black", 0), left, bottom, colours, stretch)


def as_svg(chart: Chart, accent: str) -> bytes:
    file, size = io.StringIO(), (chart.width * POINTS_PER_MM, chart.height * POINTS_PER_MM)
    # Without a salt of its own, matplotlib draws ids at random.
    with matplotlib.rc_context({"svg.hashsalt": "reportgen", "svg.fonttype": "path", "svg.image_inline": True}):
        renderer = RendererSVG(*size, file, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        draw(chart, accent, _VectorCanvas(chart.width, chart.height, renderer, 1))
        renderer.finalize()
    return file.getvalue().encode()
