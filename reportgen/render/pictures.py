"""A chart's pixels, encoded for each format."""

import base64
import io
from collections.abc import Callable

import numpy as np
from PIL import Image


def _png(pixels: Image.Image, file: io.BytesIO) -> None:
    """With a palette, which is a third of the size and quicker to write."""
    reduced = pixels.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    # The quantiser averages near-white into the background, which would show against the page.
    palette = np.reshape(reduced.getpalette() or [], (-1, 3))
    palette[palette.min(axis=1) >= 250] = 255
    reduced.putpalette(palette.astype(np.uint8).tobytes())
    reduced.save(file, "PNG", compress_level=3)


def _jpeg(pixels: Image.Image, file: io.BytesIO) -> None:
    """WeasyPrint copies a JPEG into the PDF, but compresses a PNG all over again, which takes a third of its time."""
    pixels.save(file, "JPEG", quality=88, subsampling=0, optimize=True)


_ENCODERS: dict[str, tuple[str, Callable[[Image.Image, io.BytesIO], None]]] = {
    "html": ("png", _png),
    "pdf": ("jpeg", _jpeg),
}


def data_url(pixels: Image.Image, form: str) -> str:
    kind, encode = _ENCODERS[form]
    encode(pixels, file := io.BytesIO())
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
