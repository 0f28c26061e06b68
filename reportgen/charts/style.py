"""Colours and sizes. Roles differ in shape or lightness as well as hue, so they survive grey print."""

from dataclasses import dataclass, replace
from functools import cache

from reportgen.charts.plot import Role
from reportgen.core.colours import AXIS, FAINT, MUTED, PAPER, SERIES_COLOURS, SLATE, WARM, tint

DOTS_PER_INCH = 220
TICK_SIZE = 7.5
LABEL_SIZE = 8.0

_SERIES_MARKERS = "o^sDvPX"
# Their lengths share no factor with the palette's, so no two series look alike.
_SERIES_DASHES: tuple[tuple[float, ...], ...] = ((), (4, 1.5), (1.2, 1.2), (5, 1.5, 1.2, 1.5), (8, 2))


@dataclass(frozen=True)
class Style:
    """Lengths are in points."""

    colour: str
    width: float = 1.0
    dashes: tuple[float, ...] = ()
    marker: str = "o"
    size: float = 3.8
    opacity: float = 1.0
    fill: str = PAPER
    edge: str | None = None


@cache
def _styles(accent: str) -> dict[Role, Style]:
    return {
        "data": Style(SLATE, opacity=0.75),
        "faint": Style(FAINT, width=0.6, size=1.8, opacity=0.6),
        "flagged": Style(WARM, width=1.3, marker="D", size=4.4),
        "estimate": Style(accent, width=1.5, size=5.5),
        "interval": Style(accent, width=0.9),
        "crowd": Style(tint(accent, 0.28), width=0.7),
        "smooth": Style(WARM, width=1.2, dashes=(4, 1.8)),
        "reference": Style(MUTED, width=0.7, dashes=(3, 2)),
        "contour": Style(AXIS, width=0.7, dashes=(1.2, 1.6)),
        "confidence": Style(accent, fill=tint(accent, 0.28)),
        "prediction": Style(accent, fill=tint(accent, 0.1)),
        "bar": Style(accent, width=0.5, fill=tint(accent, 0.48), edge=PAPER),
        "box": Style(MUTED, width=0.7, fill=tint(accent, 0.15), edge=MUTED),
    }


def style_of(accent: str, role: Role, series: int | None = None) -> Style:
    if series is None:
        return _styles(accent)[role]
    colour, marker = SERIES_COLOURS[series % len(SERIES_COLOURS)], _SERIES_MARKERS[series % len(_SERIES_MARKERS)]
    return replace(
        _styles(accent)[role],
        colour=colour,
        fill=colour,
        marker=marker,
        dashes=_SERIES_DASHES[series % len(_SERIES_DASHES)],
    )
