"""The Python interface."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.execution.preparation import SpecLike, parse_formats, prepare
from reportgen.execution.reporting import Report, make_report

__all__ = ["Report", "run"]


def run(
    spec: SpecLike,
    *,
    data: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    formats: str | Sequence[str] | None = None,
) -> Report:
    """Build the report of a spec, given as a path or a dict, and write its files.

    `data` maps a dataset's name to a data frame or a dict of columns, which takes the place of its file. `out` and
    `formats` override the spec's `output`.

    Raises `InputError`, with every problem found, if the spec or the data cannot be used; nothing is written then.
    An analysis that fails does not raise: it is listed in the report's `failures`.
    """
    return make_report(prepare(spec, data or {}, None if out is None else Path(out), parse_formats(formats)))
