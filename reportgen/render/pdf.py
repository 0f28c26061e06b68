"""Prints HTML as PDF with WeasyPrint, which may fetch nothing: not from the network and not from the disk."""

import contextlib
import io
import sys
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import Any

from reportgen.render.fonts import font_faces

_INSTALL_PANGO = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
}.get(sys.platform, "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0")


class PdfUnavailable(Exception):
    pass


@cache
def printer() -> tuple[Any, Any, Any]:
    """WeasyPrint, and the fonts with their style sheet, which every report of this process shares."""
    try:
        # Without Pango, WeasyPrint prints a banner before it raises.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
            from weasyprint.text.fonts import FontConfiguration
    except OSError:
        raise PdfUnavailable(
            f"No PDF was written, because Pango is missing. Install it with: {_INSTALL_PANGO}"
        ) from None
    fetcher, fonts = weasyprint.urls.URLFetcher(allowed_protocols={"data"}), FontConfiguration()
    return (
        weasyprint,
        fonts,
        weasyprint.CSS(string=font_faces(italic=True), font_config=fonts, url_fetcher=fetcher),
    )


def print_pdf(html: str, figures: Mapping[str, bytes] = MappingProxyType({})) -> bytes:
    """`figures` are JPEG files, by the URL that the page gives them."""
    weasyprint, fonts, faces = printer()

    class Fetcher(weasyprint.urls.URLFetcher):  # type: ignore[name-defined, misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in figures:
                return weasyprint.urls.URLFetcherResponse(url, figures[url], {"Content-Type": "image/jpeg"})
            return super().fetch(url, headers)

    fetcher = Fetcher(allowed_protocols={"data"})
    return weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(stylesheets=[faces], font_config=fonts)
