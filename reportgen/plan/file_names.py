"""File names for a batch's groups: readable where that is safe, and distinct on any file system."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LONGEST = 50
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def file_names(groups: Sequence[tuple[str, ...]]) -> list[str]:
    """A name that had to be changed, or that another would share, ends in a digest of the group's values."""
    plain = [re.sub(r"[^\w-]+", "_", "_".join(values))[:_LONGEST].strip("_-") for values in groups]
    names = [
        name if name == "_".join(values) and not _RESERVED_ON_WINDOWS.fullmatch(name) else _marked(name, values)
        for name, values in zip(plain, groups, strict=True)
    ]
    uses = Counter(map(_as_stored, names))
    return [
        name if uses[_as_stored(name)] == 1 else _marked(name, values)
        for name, values in zip(names, groups, strict=True)
    ]


def _marked(name: str, values: tuple[str, ...]) -> str:
    return f"{name or 'group'}-{hashlib.sha256(repr(values).encode()).hexdigest()[:12]}"


def _as_stored(name: str) -> str:
    """As a file system that ignores case and composition sees it."""
    return unicodedata.normalize("NFKD", name).upper().casefold()
