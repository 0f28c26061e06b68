"""The types of analysis, found by listing this package and imported on demand."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType

from reportgen.spec.model import Analysis

_NAMES = tuple(sorted(path.parent.name for path in Path(__file__).parent.glob("*/compute.py")))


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
