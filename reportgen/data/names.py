"""Matching the spec's column names to a source's."""

import re
import unicodedata
from collections.abc import Sequence

STORED_POINT = "\ufdd0"
"""The decimal point of a number that its source stores as one, where it shares a column with text. No notation can
take it for a thousands mark. Unicode sets this code aside for a program's own use."""

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")


def tidy(text: str) -> str:
    """Without stray spaces or invisible marks, and with accents composed: systems spell them differently."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).replace(STORED_POINT, ".").split()))


def folded(name: str) -> str:
    return tidy(name).casefold()


class Header:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(map(tidy, names))
        self._by_folded: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._by_folded.setdefault(name.casefold(), []).append(position)

    def find(self, name: str) -> list[int]:
        """Every position that the name could mean. Letter case counts only where it settles the matter."""
        alike = self._by_folded.get(folded(name), [])
        return [position for position in alike if self.names[position] == tidy(name)] or alike
