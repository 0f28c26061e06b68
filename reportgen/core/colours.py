"""Every colour of pages, figures, documents and mail, as #rrggbb."""

DEFAULT_ACCENT = "#1d5a8c"
PAPER, INK, SLATE, MUTED, FAINT = "#ffffff", "#22282f", "#3d4854", "#56606b", "#6b7684"
AXIS, RULE, GRID = "#8a939d", "#d5dae0", "#e8ebee"
WARM = "#c2510c"
SPARSE, DENSE, NEUTRAL = "#c9cfd6", "#39434e", "#f7f7f7"
# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
SERIES_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK, AXIS)

MARKS = {"ok": "#1c6b45", "caution": "#8a5a00", **dict.fromkeys(("problem", "failed"), "#b3261e")}
"""Of a verdict's words."""
PANELS = {"caution": ("#b07400", "#fcf6e6"), "problem": (MARKS["problem"], "#fcefed"), "undefined": (AXIS, "#f1f3f5")}
"""The bar and the background of a headline."""
BY_NAME = {
    "paper": PAPER,
    "ink": INK,
    "slate": SLATE,
    "muted": MUTED,
    "axis": AXIS,
    "rule": RULE,
    **MARKS,
    **{f"{name}_bar": bar for name, (bar, _) in PANELS.items()},
    **{f"{name}_panel": background for name, (_, background) in PANELS.items()},
}
"""For style sheets and templates."""

# The relative luminance at which text has a contrast of 4.5 to 1 on white.
_LEGIBLE = 0.183


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def tint(colour: str, share: float) -> str:
    """This share of it, on white."""
    return "#" + bytes(round(255 - share * (255 - each)) for each in _channels(colour)).hex()


def legible(colour: str) -> str:
    """Darkened, if text and thin lines in it could not be read."""
    while (
        sum(
            weight * (each / 255) ** 2.2
            for weight, each in zip((0.2126, 0.7152, 0.0722), _channels(colour), strict=True)
        )
        > _LEGIBLE
    ):
        colour = "#" + bytes(int(0.97 * each) for each in _channels(colour)).hex()
    return colour
