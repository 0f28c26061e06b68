"""Statistical reports in HTML and PDF from a short YAML spec."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.core.problems import InputError, Problem
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api import AnalysisResult, Check, Estimate, GroupReport, Records, Report, Results, Test, load, run

__all__ = [
    "AnalysisResult",
    "Check",
    "Estimate",
    "GroupReport",
    "InputError",
    "Problem",
    "Records",
    "Report",
    "Results",
    "Test",
    "__version__",
    "load",
    "run",
]


# A type checker that saw this would accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Loads the numeric libraries only on first use, so that the command line starts at once."""
        if name in __all__:
            return getattr(import_module("reportgen.api"), name)
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
