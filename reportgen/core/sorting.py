"""The order in which people expect levels and files."""

import re
import unicodedata


def natural_key(level: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sorts `week4` before `week12`, and `Éa` beside `Eb`."""
    letters = level if level.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", level))
    parts = re.split("([0-9]+)", letters.casefold())
    return [(len(digits := part.lstrip("0")), digits) if i % 2 else part for i, part in enumerate(parts)], level
