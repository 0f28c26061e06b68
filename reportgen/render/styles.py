"""The pages' style sheets, in a theme's colours."""

from collections.abc import Mapping
from functools import lru_cache
from string import Template

from reportgen.core.colours import BY_NAME, tint
from reportgen.core.resources import TEMPLATES
from reportgen.document.theme import Theme
from reportgen.render.fonts import font_faces


def _sheet(name: str, theme: Theme) -> str:
    text = (TEMPLATES / f"{name}.css").read_text(encoding="utf-8")
    return Template(text).substitute(BY_NAME, accent=theme.accent, pale=tint(theme.accent, 0.07))


@lru_cache(maxsize=8)
def page_styles(theme: Theme) -> Mapping[str, str]:
    """What an HTML file carries. Browsers slant a font by themselves."""
    return {
        "report": _sheet("report", theme),
        "print": _sheet("print", theme),
        "screen": _sheet("screen", theme) + font_faces(italic=False),
        "own": theme.css.replace("</", "<\\/"),
    }


@lru_cache(maxsize=8)
def printer_styles(theme: Theme, paper: str) -> str:
    return f"{_sheet('report', theme)}{_sheet('print', theme)}@page {{ size: {paper} }}\n{theme.css}"
