"""Jinja environments. All are sandboxed, and are only ever given plain values."""

import math
from functools import cache
from typing import Any

from jinja2 import FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from reportgen import numerals
from reportgen.resources import TEMPLATES
from reportgen.version import __version__

_FILTERS: dict[str, Any] = {
    "applied": lambda value, macro: macro(value),
    "as_level": lambda name, column: column.level(name),
    "bounded": numerals.bounded,
    "count": numerals.count,
    "date": numerals.date,
    "df": numerals.degrees_of_freedom,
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


@cache
def environment() -> ImmutableSandboxedEnvironment:
    """Pages are escaped. Wording is plain text, which the pages escape in their turn."""
    found = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(TEMPLATES),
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
