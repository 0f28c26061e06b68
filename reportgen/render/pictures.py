"""A chart's pixels, encoded for each format."""

import base64
import io
from collections.abc import Iterable

import numpy as np
from PIL import Image

from reportgen.charts.plot import Chart, Values
from reportgen.document.theme import current_theme

_WHITE = 0xFFFFFFFF


def _png(pixels: Values, file: io.BytesIO) -> None:
    """With a palette, which is a third of the size and quicker to write.

    A chart is mostly runs of one colour, so the quantiser is given only one pixel of each.
    """
    words = pixels.view(np.uint32).ravel()
    starts = np.append(0, np.flatnonzero(words[1:] != words[:-1]) + 1)
    colours, lengths = words[starts].view(np.uint8).reshape(-1, 4), np.diff(starts, append=len(words))
    sample = Image.fromarray(colours[None]).convert("RGB")
    nearest = np.asarray(sample.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))[0]
    # White has an entry to itself, or the palest fills would merge with the page.
    entries = np.where(words[starts] == _WHITE, 0, nearest + 1)
    # Weighed by area, so that a fill keeps its colour whatever the edges that share its entry.
    sums = np.column_stack([np.bincount(entries, colours[:, band] * lengths) for band in range(3)])
    palette = np.round(sums / np.maximum(np.bincount(entries, lengths), 1)[:, None]).astype(np.uint8)
    reduced = Image.fromarray(entries.repeat(lengths).reshape(pixels.shape[:2]))
    reduced.putpalette(palette.tobytes())
    reduced.save(file, "PNG", compress_level=2)


def _jpeg(pixels: Values, file: io.BytesIO) -> None:
    """WeasyPrint copies a JPEG into the PDF, but compresses a PNG all over again, which takes a third of its time."""
    picture = Image.frombuffer("RGBX", pixels.shape[1::-1], pixels, "raw", "RGBX", 0, 1)
    picture.save(file, "JPEG", quality=88, subsampling=0)


_ENCODERS = {"png": _png, "jpeg": _jpeg}
_KINDS = {"html": "png", "docx": "png", "pdf": "jpeg"}


class Pictures:
    """Draws each of a report's charts once, for all the formats that need it."""

    def __init__(self, forms: Iterable[str]) -> None:
        self._kinds = {_KINDS[form] for form in forms if form in _KINDS}
        self._drawn: dict[int, tuple[Chart, dict[str, bytes]]] = {}
        self.for_printer: dict[str, bytes] = {}

    def encoded(self, chart: Chart, kind: str) -> bytes:
        if kind == "svg":
            from reportgen.charts.vector import as_svg

            return as_svg(chart, current_theme().accent)
        if id(chart) not in self._drawn:
            from reportgen.charts.canvas import PixelCanvas
            from reportgen.charts.drawing import draw

            draw(chart, current_theme().accent, canvas := PixelCanvas(chart.width, chart.height))
            pixels, files = canvas.pixels(), {each: io.BytesIO() for each in self._kinds}
            for each, file in files.items():
                _ENCODERS[each](pixels, file)
            # With the chart itself, whose id would otherwise be free for another.
            self._drawn[id(chart)] = chart, {each: file.getvalue() for each, file in files.items()}
        return self._drawn[id(chart)][1][kind]

    def source(self, chart: Chart, form: str) -> str:
        """What a page's <img> refers to. The PDF's parser would take long over a data URL, a character at a time."""
        if form == "pdf":
            self.for_printer[name := f"figure:{len(self.for_printer)}"] = self.encoded(chart, _KINDS[form])
            return name
        return f"data:image/{_KINDS[form]};base64,{base64.b64encode(self.encoded(chart, _KINDS[form])).decode()}"
