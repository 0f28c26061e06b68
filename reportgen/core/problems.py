"""What is wrong with a call, a spec or its data, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

_LISTED_NAMES = 15
_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class Problem:
    message: str
    remedy: str = ""
    file: str = ""
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return " ".join(part for part in (place and f"{place}:", self.message, self.remedy) if part)


class InputError(Exception):
    """The call, the spec or the data cannot be used. Nothing was written."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def quoted(value: object) -> str:
    """A user's text for a message: short, on one line, and with no terminal control codes."""
    text = str(value)
    return repr(text if len(text) <= _QUOTED_LENGTH else text[:_QUOTED_LENGTH] + "…")


def listed(names: Iterable[str], most: int = _LISTED_NAMES) -> str:
    shown = list(names)
    rest = len(shown) - most
    return ", ".join(map(quoted, shown[:most])) + (f" and {rest} more" if rest > 0 else "")


def nearest(name: str, valid: Iterable[str]) -> str | None:
    spellings = {candidate.casefold(): candidate for candidate in valid}
    matches = get_close_matches(name.casefold()[:200], spellings, n=1)
    return spellings[matches[0]] if matches else None


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest valid one, or else all of them."""
    candidates = list(valid)
    if match := nearest(name, candidates):
        return f"Did you mean {quoted(match)}?"
    return f"Choose from {listed(candidates)}." if candidates else ""
