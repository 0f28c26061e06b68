"""The types of analysis: this package's folders, and other packages' entry points. Each is imported on demand."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

from reportgen.problems import InputError, Problem, quoted
from reportgen.spec.analysis import Analysis

_OWN = tuple(sorted(path.parent.name for path in Path(__file__).parent.glob("*/compute.py")))


@cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {each.name: each for each in metadata.entry_points(group="reportgen.analyses") if each.name not in _OWN}


@cache
def foreign_type(kind: str) -> ModuleType | None:
    """The one module that another package has for it."""
    if kind in _OWN or not (entry := _entry_points().get(kind)):
        return None
    try:
        module = entry.load()
        for name in ("Options", "compute", "WORDING"):
            getattr(module, name)
    except Exception as error:
        message = (
            f"The analysis type {quoted(kind)} from {entry.value} cannot be loaded: {type(error).__name__}: {error}."
        )
        raise InputError(Problem(message, "Repair or uninstall its package.")) from None
    return module


def part(kind: str, name: str) -> ModuleType:
    """A type's `options`, `compute` or `section` module."""
    return foreign_type(kind) or import_module(f"{__package__}.{kind}.{name}")


class _OptionModels(Mapping[str, type[Analysis]]):
    def __getitem__(self, kind: str) -> type[Analysis]:
        if kind not in _OWN and kind not in _entry_points():
            raise KeyError(kind)
        return part(kind, "options").Options

    def __iter__(self) -> Iterator[str]:
        return iter((*_OWN, *_entry_points()))

    def __len__(self) -> int:
        return len(_OWN) + len(_entry_points())


OPTION_MODELS = _OptionModels()
