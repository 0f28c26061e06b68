"""Prints HTML as PDF with WeasyPrint, which may fetch nothing: not from the network and not from the disk."""

import contextlib
import io
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from reportgen.render.fonts import font_faces

_INSTALL_PANGO = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
}.get(sys.platform, "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0")


class PdfUnavailable(Exception):
    pass


@dataclass(frozen=True)
class Printable:
    html: str
    styles: str
    """Apart from the page, so that they are parsed once for all the reports that share them."""
    figures: Mapping[str, bytes] = field(default_factory=dict)
    """JPEG files, by the URL that the page gives them."""


@cache
def printer() -> tuple[Any, Any]:
    """WeasyPrint, and the fonts, which every report of this process shares."""
    try:
        # Without Pango, WeasyPrint prints a banner before it raises.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
            from weasyprint.text.fonts import FontConfiguration
    except OSError:
        raise PdfUnavailable(
            f"No PDF was written, because Pango is missing. Install it with: {_INSTALL_PANGO}"
        ) from None
    return weasyprint, FontConfiguration()


@lru_cache(maxsize=8)
def _style_sheet(styles: str) -> Any:
    weasyprint, fonts = printer()
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"})
    return weasyprint.CSS(string=styles + font_faces(italic=True), font_config=fonts, url_fetcher=fetcher)


def print_pdf(page: Printable) -> bytes:
    weasyprint, fonts = printer()

    class Fetcher(weasyprint.urls.URLFetcher):  # type: ignore[name-defined, misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in page.figures:
                return weasyprint.urls.URLFetcherResponse(url, page.figures[url], {"Content-Type": "image/jpeg"})
            return super().fetch(url, headers)

    html = weasyprint.HTML(string=page.html, url_fetcher=Fetcher(allowed_protocols={"data"}))
    return html.write_pdf(stylesheets=[_style_sheet(page.styles)], font_config=fonts)
