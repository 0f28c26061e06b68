"""Jinja environments. All are sandboxed, and are only ever given plain values."""

import math
from collections.abc import MutableMapping
from functools import lru_cache
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from reportgen import numerals
from reportgen.document.theme import BUILT_IN, Theme, current_theme
from reportgen.resources import TEMPLATES
from reportgen.version import __version__

_FILTERS: dict[str, Any] = {
    "applied": lambda value, macro: macro(value),
    "as_level": lambda name, column: column.level(name),
    "bounded": numerals.bounded,
    "count": numerals.count,
    "date": numerals.date,
    "df": numerals.degrees_of_freedom,
    "dfs": numerals.both_dfs,
    "exact": numerals.exact,
    "exp": math.exp,
    "fixed": numerals.fixed,
    "of": lambda key, mapping: mapping[key],
    "of_label": lambda name, columns: columns[name].label if name in columns else name,
    "p": numerals.p_statement,
    "percent": numerals.percent,
    "ratio": numerals.ratio,
    "row_name": lambda name: f"“{name}”" if isinstance(name, str) else str(name),
    "significant": numerals.significant,
    "trimmed": numerals.trimmed,
    "within": numerals.within,
}


class _Loader(FileSystemLoader):
    """A theme's macros are added after the built-in ones, so that each replaces only its namesake."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(TEMPLATES)
        self._own = dict(theme.templates)

    def load(self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None) -> Template:
        if name not in self._own:
            return super().load(environment, name.removeprefix(BUILT_IN), globals)
        adds = (name.startswith("wording/") or name == "blocks.html.j2") and (TEMPLATES / name).is_file()
        source = (f"{self.get_source(environment, name)[0]}\n" if adds else "") + self._own[name]
        # Compiled here, since the bytecode cache is no place for a user's text.
        return environment.template_class.from_code(
            environment, environment.compile(source, name), {} if globals is None else globals
        )


def environment() -> ImmutableSandboxedEnvironment:
    return _environment(current_theme())


@lru_cache(maxsize=8)
def _environment(theme: Theme) -> ImmutableSandboxedEnvironment:
    """Pages are escaped. Wording is plain text, which the pages escape in their turn."""
    found = ImmutableSandboxedEnvironment(
        loader=_Loader(theme),
        autoescape=lambda name: bool(name and name.endswith(".html.j2")),
        undefined=StrictUndefined,
        # Like Python's own bytecode, and as free of any user's data. Compiling takes longer than a small report.
        bytecode_cache=FileSystemBytecodeCache(pattern=f"reportgen-{__version__}-%s.cache"),
        auto_reload=False,
        optimized=False,
    )
    found.filters.update(_FILTERS)
    found.tests["finite"] = math.isfinite
    found.tests["is_true_in"] = lambda key, mapping: bool(mapping[key])
    found.tests["has_problem"] = lambda name, check: bool(check(name)) and check(name).verdict == "problem"
    return found
