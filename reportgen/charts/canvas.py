"""Draws in points on one of matplotlib's renderers.

There is no Figure or Axes: building them takes several times longer than the drawing, and reusing them could carry
one report's data into the next.
"""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from reportgen.charts.fonts import font_for
from reportgen.charts.plot import Values
from reportgen.charts.style import DOTS_PER_INCH, Style

POINTS_PER_MM = 72 / 25.4
LINE_HEIGHT = 1.25

_PIXELS_PER_POINT = DOTS_PER_INCH / 72
_CAPITAL_HEIGHT = 0.73

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""


class Canvas(ABC):
    """Its size is given in millimetres."""

    def __init__(self, width: float, height: float, renderer: RendererBase, dots_per_point: float) -> None:
        self.width, self.height = width * POINTS_PER_MM, height * POINTS_PER_MM
        self._renderer, self._scale, self._to_dots = renderer, dots_per_point, Affine2D().scale(dots_per_point)
        self.clip: Box | None = None

    def _context(self, colour: str, width: float, opacity: float = 1.0) -> GraphicsContextBase:
        context = self._renderer.new_gc()
        context.set_foreground(to_rgba(colour, opacity), isRGBA=True)
        context.set_linewidth(width)
        context.set_capstyle("butt")
        if self.clip:
            context.set_clip_rectangle(Bbox(np.reshape(self.clip, (2, 2)) * self._scale))
        return context

    def line(self, x: Values | Sequence[float], y: Values | Sequence[float], style: Style) -> None:
        context = self._context(style.colour, style.width, style.opacity)
        if style.dashes:
            context.set_dashes(0, style.dashes)
        self._renderer.draw_path(context, Path(np.column_stack([x, y])), self._to_dots)

    def polygons(self, x: Values, y: Values, style: Style) -> None:
        """One per row of corners."""
        if len(x):
            context = self._context(style.edge or style.fill, style.width if style.edge else 0)
            path = Path.make_compound_path_from_polys(np.stack([x, y], axis=-1))
            self._renderer.draw_path(context, path, self._to_dots, to_rgba(style.fill))

    def rectangles(self, left: Values, bottom: Values, right: Values, top: Values, style: Style) -> None:
        self.polygons(np.column_stack([left, right, right, left]), np.column_stack([bottom, bottom, top, top]), style)

    def markers(self, x: Values | Sequence[float], y: Values | Sequence[float], style: Style) -> None:
        shape, size = _marker(style.marker), Affine2D().scale(style.size * self._scale)
        places, fill = Path(np.column_stack([x, y])), to_rgba(style.colour, style.opacity)
        self._renderer.draw_markers(self._context(style.colour, 0), shape, size, places, self._to_dots, fill)

    @abstractmethod
    def picture(self, colours: Values, box: Box) -> None:
        """RGBA bytes, lowest row first, stretched over the box."""

    def text(
        self, text: str, x: float, y: float, size: float, colour: str, align: float = 0.5, upright: bool = False
    ) -> None:
        """Lines centred on y and aligned on x, from 0 (left) to 1 (right). Upright text reads from the bottom."""
        lines = text.split("\n")
        for number, line in enumerate(lines):
            along = -align * text_width(line, size)
            across = size * (LINE_HEIGHT * ((len(lines) - 1) / 2 - number) - _CAPITAL_HEIGHT / 2)
            left, base = (x - across, y + along) if upright else (x + along, y + across)
            self._write(line, left, base, size, colour, upright)

    def _write(self, line: str, left: float, base: float, size: float, colour: str, upright: bool) -> None:
        place = left * self._scale, (self.height - base) * self._scale
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._renderer.draw_text(self._context(colour, 0), *place, line, font_for(line, size), 90 * upright)


class PixelCanvas(Canvas):
    def __init__(self, width: float, height: float) -> None:
        across, up = (round(side * POINTS_PER_MM * _PIXELS_PER_POINT) for side in (width, height))
        self._pixels = RendererAgg(across, up, DOTS_PER_INCH)
        np.asarray(self._pixels.buffer_rgba()).fill(255)
        super().__init__(width, height, self._pixels, _PIXELS_PER_POINT)

    def _write(self, line: str, left: float, base: float, size: float, colour: str, upright: bool) -> None:
        stamp, margin = _stamp(line, size, colour, upright)
        x = round(left * self._scale) - (stamp.shape[1] - margin if upright else margin)
        self._pixels.draw_image(self._context(colour, 0), x, round(base * self._scale) - margin, stamp)

    def picture(self, colours: Values, box: Box) -> None:
        left, bottom, right, top = (round(edge * _PIXELS_PER_POINT) for edge in box)
        size = max(right - left, 1), max(top - bottom, 1)
        stretched = Image.fromarray(colours).resize(size, Image.Resampling.NEAREST)
        self._pixels.draw_image(self._context("black", 0), left, bottom, np.array(stretched))

    def pixels(self) -> Values:
        """RGBA bytes, top row first."""
        return np.asarray(self._pixels.buffer_rgba())


@lru_cache(maxsize=1024)
def _stamp(line: str, size: float, colour: str, upright: bool) -> tuple[Values, int]:
    """The text as a picture, and the margin below its baseline and before its start.

    Setting type is most of a chart's time, and the same ticks and labels come up again and again.
    """
    margin = math.ceil(size * _PIXELS_PER_POINT / 2)
    renderer = RendererAgg(
        math.ceil(text_width(line, size) * _PIXELS_PER_POINT) + 2 * margin, 4 * margin, DOTS_PER_INCH
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        renderer.draw_text(renderer.new_gc(), margin, 3 * margin, line, font_for(line, size), 0)
    stamp = np.array(renderer.buffer_rgba())
    stamp[..., :3] = np.round(255 * np.array(to_rgba(colour)[:3]))
    return np.ascontiguousarray((np.rot90(stamp) if upright else stamp)[::-1]), margin


@cache
def _marker(name: str) -> Path:
    marker = MarkerStyle(name)
    return marker.get_transform().transform_path(marker.get_path())


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    """Of the longest line, in points."""
    renderer = RendererAgg(1, 1, DOTS_PER_INCH)
    # A character that no installed font has is drawn as a box, which says enough.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        widths = [
            renderer.get_text_width_height_descent(line, font_for(line, size), False)[0] for line in text.split("\n")
        ]
    return max(widths) / _PIXELS_PER_POINT


def fitted_text(text: str, size: float, width: float, most_lines: int) -> str:
    """Wrapped at spaces where it has any, and cut short with an ellipsis if it still does not fit."""
    lines: list[str] = []
    rest = "".join(character if character.isprintable() else " " for character in text[:400])
    while len(rest) > 1 and text_width(rest, size) > width:
        last = len(lines) + 1 == most_lines
        cut = max(int(len(rest) * width / text_width(rest, size)), 1)
        while cut > 1 and text_width(rest[:cut] + "…" * last, size) > width:
            cut -= 1
        if last:
            rest = rest[:cut].rstrip() + "…"
            break
        space = rest.rfind(" ", cut // 2, cut + 1)
        cut = space if space > 0 else cut
        lines.append(rest[:cut])
        rest = rest[cut:].lstrip()
    return "\n".join([*lines, rest])
