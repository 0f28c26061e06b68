"""The accent colour and its relatives, all as #rrggbb."""

DEFAULT_ACCENT = "#1d5a8c"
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
