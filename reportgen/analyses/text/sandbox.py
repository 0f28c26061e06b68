"""Where a user's template runs: it can reach only the values it is given."""

import re
from functools import cache
from typing import Any

from jinja2 import StrictUndefined
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from reportgen.text import numerals

ALL_ANALYSES = "analyses"
"""For ids that are not valid names in a template, as in `analyses["first-half"]`."""

_FILTERS = ("abs", "capitalize", "default", "float", "int", "lower", "max", "min", "round", "title", "upper")


class _Sandbox(ImmutableSandboxedEnvironment):
    """Also keeps a short template from filling the memory, as `"x" * 10**12` or `"x".ljust(...)` would."""

    intercepted_binops = frozenset({"*", "**", "%"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if not all(isinstance(operand, int | float) for operand in (left, right)):
            raise SecurityError(f"{operator} works only on numbers; use .value for an estimate's")
        return super().call_binop(context, operator, float(left), float(right))

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return not isinstance(obj, str | int | float) and super().is_safe_attribute(obj, attr, value)

    def wrap_str_format(self, value: Any) -> None:
        return None


@cache
def sandbox() -> ImmutableSandboxedEnvironment:
    environment = _Sandbox(undefined=StrictUndefined, optimized=False, finalize=_as_markdown)
    environment.globals.clear()
    environment.filters = {name: environment.filters[name] for name in _FILTERS}
    environment.filters |= {"fixed": _fixed, "percent": lambda share: numerals.percent(float(share))}
    return environment


def _fixed(value: float, decimals: int = 0) -> str:
    return numerals.fixed(float(value), min(max(decimals, -15), 15))


def _as_markdown(value: object) -> str:
    """What is quoted stays text, even if the data have a level such as `*` or `[a](b)`."""
    if callable(value) and not isinstance(value, StrictUndefined):
        raise TypeError("a function is quoted without being called")
    text = numerals.exact(value, min(4 + max(numerals.power_of(value), 0), 15)) if type(value) is float else str(value)
    return re.sub(r"([!-/:-@[-`{-~])", r"\\\1", text)
