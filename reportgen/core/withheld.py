"""What stands in a group's report for SQL or a parameter that may speak of other groups."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

_WITHHELD = re.compile(r"\(withheld [0-9a-f]{6}\)")


def is_withheld(text: object) -> bool:
    return isinstance(text, str) and bool(_WITHHELD.fullmatch(text))


def withheld(text: str) -> str:
    """With just enough of a digest to tell that it has been edited."""
    return text if is_withheld(text) else f"(withheld {hashlib.sha256(text.encode()).hexdigest()[:6]})"


def comparable(value: Any) -> Any:
    """Equal for the same texts, whether they are withheld or not."""
    if isinstance(value, Mapping):
        return {key: comparable(each) for key, each in value.items()}
    return withheld(value) if isinstance(value, str) else value
