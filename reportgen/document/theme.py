"""A report's appearance, with its files already read, so that a job can carry it anywhere."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property

from reportgen.core.colours import DEFAULT_ACCENT
from reportgen.text.locale import IN_FORCE, conventions_of

BUILT_IN = "builtin/"
"""Before a template's name, to extend the one that a theme replaces."""
GLOSSARY = "wording/glossary.yaml"
SVG = "image/svg+xml"


@dataclass(frozen=True)
class Logo:
    media_type: str
    content: bytes
    aspect: float
    """Its width over its height."""


@dataclass(frozen=True)
class Theme:
    accent: str = DEFAULT_ACCENT
    logo: Logo | None = None
    css: str = ""
    templates: tuple[tuple[str, str], ...] = ()
    """Names and sources. Of two with one name, the first is a plugin's wording, which the second overrides."""
    locale: str | None = None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Every numeral and label depends on it, so it is in force rather than handed to each."""
        own, conventions = _CURRENT.set(self), IN_FORCE.set(conventions_of(self.locale))
        try:
            yield
        finally:
            _CURRENT.reset(own)
            IN_FORCE.reset(conventions)


_PLAIN = Theme()
_CURRENT = ContextVar("theme", default=_PLAIN)
current_theme = _CURRENT.get
