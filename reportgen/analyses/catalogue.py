"""The types of analysis: this package's folders, and other packages' entry points. Each is imported on demand."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

from reportgen.core.problems import InputError, Problem, quoted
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
        flaw = _flaw(module)
    except Exception as error:
        flaw = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
    if flaw:
        message = f"The analysis type {quoted(kind)} from {entry.value} cannot be loaded: {flaw}."
        raise InputError(Problem(message, "Repair or uninstall its package."))
    return module


def _flaw(module: object) -> str | None:
    """What would otherwise come to light only while a report is being written."""
    from jinja2 import TemplateSyntaxError, nodes

    from reportgen.document.templating import environment

    if not isinstance(module, ModuleType):
        return "the entry point must name a module"
    if not (isinstance(model := getattr(module, "Options", None), type) and issubclass(model, Analysis)):
        return "it needs `Options`, a subclass of `Analysis`"
    model.model_rebuild()
    if not callable(getattr(module, "compute", None)):
        return "it needs a function `compute`"
    try:
        wording = environment().parse(getattr(module, "WORDING", ""))
        macros = {each.name for each in wording.find_all(nodes.Macro)}
        environment().compile(wording)
    except TemplateSyntaxError as error:
        return f"line {error.lineno} of its `WORDING` is not a valid template: {error.message}".rstrip(".")
    return None if {"title", "headline"} <= macros else "it needs a `WORDING` with the macros `title` and `headline`"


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


def loadable_models() -> tuple[dict[str, type[Analysis]], list[Problem]]:
    """For what covers every type, which one broken package must not stop; and why the others are missing."""
    models, problems = {}, list[Problem]()
    for kind in OPTION_MODELS:
        try:
            models[kind] = OPTION_MODELS[kind]
        except InputError as error:
            problems += error.problems
    return models, problems
