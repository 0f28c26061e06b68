"""Jinja environments. All are sandboxed, and are only ever given plain values."""

import hashlib
import math
import traceback
from collections.abc import MutableMapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, Template, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from reportgen.core import colours
from reportgen.core.resources import TEMPLATES
from reportgen.core.withheld import is_withheld
from reportgen.document.theme import BUILT_IN, Theme, current_theme
from reportgen.text import numerals
from reportgen.version import __version__

_FILTERS: dict[str, Any] = {
    "applied": lambda value, macro: macro(value),
    "as_level": lambda name, column: column.level(name),
    "bounded": numerals.bounded,
    "count": numerals.count,
    "date": numerals.date,
    "day": numerals.day,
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


class ThemeError(Exception):
    """A theme's template failed as it ran. The message names its file and line."""


class _Loader(FileSystemLoader):
    """A theme's macros are added after the built-in ones, so that each replaces only its namesake."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(TEMPLATES)
        self._theme = theme
        self.lines_before: dict[str, int] = {}
        """How many lines are not the theme's own, for each of its templates that has been loaded."""

    def load(self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None) -> Template:
        sources = [source for each, source in self._theme.templates if each == name]
        if not sources:
            return super().load(environment, name.removeprefix(BUILT_IN), globals)
        if (name.startswith("wording/") or name == "blocks.html.j2") and (TEMPLATES / name).is_file():
            sources.insert(0, self.get_source(environment, name)[0])
        self.lines_before[name] = sum(source.count("\n") + 1 for source in sources[:-1])
        # Compiled here, since the bytecode cache is no place for a user's text.
        code = environment.compile("\n".join(sources), name, filename=name)
        return environment.template_class.from_code(environment, code, {} if globals is None else globals)


class _Environment(ImmutableSandboxedEnvironment):
    loader: _Loader

    def handle_exception(self, source: str | None = None) -> NoReturn:
        """Jinja puts the templates' lines into the traceback. The last that is the theme's is the one to correct."""
        try:
            super().handle_exception(source)
        except ThemeError:
            raise
        except Exception as error:
            for frame in reversed(traceback.extract_tb(error.__traceback__)):
                before = self.loader.lines_before.get(frame.filename)
                if before is not None and (line := (frame.lineno or 0) - before) > 0:
                    cause = str(error).rstrip(".")
                    raise ThemeError(f"{frame.filename}:{line}: {cause}. Correct this line of the template") from error
            raise


def environment() -> ImmutableSandboxedEnvironment:
    return _environment(current_theme())


@lru_cache(maxsize=8)
def _environment(theme: Theme) -> ImmutableSandboxedEnvironment:
    """Pages are escaped. Wording is plain text, which the pages escape in their turn."""
    # Compiled templates depend on the settings here as well as on their own source.
    settings = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    found = _Environment(
        loader=_Loader(theme),
        autoescape=lambda name: bool(name and not name.startswith("wording/")),
        undefined=StrictUndefined,
        # Like Python's own bytecode, and as free of any user's data. Compiling takes longer than a small report.
        bytecode_cache=FileSystemBytecodeCache(pattern=f"reportgen-{__version__}-{settings}-%s.cache"),
        auto_reload=False,
        # Without both, Jinja works out {{ 0.5|exact }} as it compiles, in whichever locale came first.
        optimized=False,
        finalize=pass_context(lambda _, value: value),
    )
    found.filters.update(_FILTERS)
    found.globals.update(comma=numerals.comma, colours=colours.BY_NAME)
    found.tests["withheld"] = is_withheld
    found.tests["finite"] = math.isfinite
    found.tests["is_true_in"] = lambda key, mapping: bool(mapping[key])
    found.tests["has_problem"] = lambda name, check: bool(check(name)) and check(name).verdict == "problem"
    return found
