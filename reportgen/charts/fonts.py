"""Chooses fonts for a chart's text: the report's own, then any installed one that has the missing characters."""

from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties

from reportgen.core.resources import FONTS

# matplotlib cannot read the WOFF files that the pages embed.
_REPORT_FONT = FONTS / "Inter-Regular.ttf"
_FAMILY = "reportgen"


@lru_cache(maxsize=4096)
def font_for(text: str, size: float) -> FontProperties:
    own = _own_characters()
    others = (_family_with(character) for character in text if ord(character) not in own)
    return _properties((_FAMILY, *filter(None, dict.fromkeys(others))), size)


@cache
def _properties(families: tuple[str, ...], size: float) -> FontProperties:
    return FontProperties(family=list(families), style="normal", weight=400, stretch="normal", size=size)


@cache
def _own_characters() -> frozenset[int]:
    # Under a name of its own, so that an installed Inter of another version is not picked instead.
    font_manager.fontManager.ttflist.append(
        font_manager.FontEntry(fname=str(_REPORT_FONT), name=_FAMILY, weight=400, size="scalable")
    )
    return frozenset(font_manager.get_font(_REPORT_FONT).get_charmap())


@cache
def _family_with(character: str) -> str | None:
    for family in _installed_families():
        path = font_manager.findfont(_properties((family,), 10))
        if font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


@cache
def _installed_families() -> list[str]:
    """Sans-serif ones first. "Last Resort" claims every character and draws none."""
    plain = {font.name for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400}
    usable = (name for name in plain if "Last Resort" not in name)
    return sorted(usable, key=lambda name: ("Sans" not in name, "Mono" in name, name))
