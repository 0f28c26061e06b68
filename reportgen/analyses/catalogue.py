"""The types of analysis, found by listing this package and imported on demand."""

import pkgutil
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType

from reportgen.spec.model import Analysis

_NAMES = tuple(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.ispkg)


def part(kind: str, name: str) -> ModuleType:
    """A type's `options`, `compute` or `section` module."""
    return import_module(f"{__package__}.{kind}.{name}")


class _OptionModels(Mapping[str, type[Analysis]]):
    def __getitem__(self, kind: str) -> type[Analysis]:
        if kind not in _NAMES:
            raise KeyError(kind)
        return part(kind, "options").Options

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


OPTION_MODELS = _OptionModels()
