"""Digests of what a report is made with."""

import hashlib
import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from reportgen.analyses.catalogue import foreign_type
from reportgen.core.resources import PACKAGE, TEMPLATES
from reportgen.version import __version__

_REPORTED = ("numpy", "scipy", "duckdb", "matplotlib", "weasyprint")
_ALSO_USED = (
    *("jinja2", "markdown-it-py", "babel", "pillow", "python-docx", "lxml", "xlsxwriter"),
    *("pydyf", "fonttools", "tinycss2", "pyphen"),
)


def digest(value: object) -> str:
    """Of plain values, whose repr is their whole content."""
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _files_digest(root: Path, files: Iterable[Path]) -> str:
    return digest(
        [(path.relative_to(root).as_posix(), hashlib.sha256(path.read_bytes()).digest()) for path in sorted(files)]
    )


@cache
def versions() -> dict[str, str]:
    own = {"reportgen": __version__, "Python": platform.python_version()}
    return own | {name: metadata.version(name) for name in _REPORTED}


@cache
def other_versions() -> dict[str, str]:
    """Of the libraries that shape a file without being named in it."""
    return {name: metadata.version(name) for name in _ALSO_USED}


@cache
def own_source() -> str:
    return _files_digest(PACKAGE, PACKAGE.rglob("*.py"))


@cache
def foreign_source(kind: str) -> str:
    """Of a type of analysis from another package."""
    if not (module := foreign_type(kind)):
        return ""
    file = Path(module.__file__ or "")
    top = Path(sys.modules[module.__name__.partition(".")[0]].__file__ or file)
    return _files_digest(top.parent, top.parent.rglob("*.py") if top.name == "__init__.py" else [file])


@cache
def templates() -> str:
    """Like the code, they are read once in a process."""
    return _files_digest(TEMPLATES, (path for path in TEMPLATES.rglob("*") if path.is_file()))


@cache
def software() -> str:
    return digest((own_source(), versions(), other_versions()))
