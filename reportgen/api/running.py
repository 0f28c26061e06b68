"""`reportgen.run`."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from reportgen.api.report import Report
from reportgen.core.problems import InputError, Problem, quoted, suggestion
from reportgen.execution.cluster import Cluster
from reportgen.execution.in_process import InProcess
from reportgen.execution.jobs import Executor
from reportgen.execution.preparation import Prepared, Request, parse_formats, parse_period, prepare
from reportgen.execution.reporting import make_reports
from reportgen.execution.workers import Workers
from reportgen.schedule.by_hand import earlier_reports, finish_by_hand, require_deliveries
from reportgen.spec.locating import SpecLike


def run(
    spec: SpecLike,
    *,
    data: Mapping[str, Any] | None = None,
    params: Mapping[str, object] | None = None,
    out: str | os.PathLike[str] | None = None,
    formats: str | Sequence[str] | None = None,
    only: Mapping[str, object] | None = None,
    period: str | None = None,
    deliver: bool = False,
    cache: bool = True,
    jobs: int = 1,
    dask: str | None = None,
) -> Report:
    """Build the report or batch of a spec, given as a path or a dict, and write its files.

    `data` maps a dataset's name to a data frame or a dict of columns, which takes the place of its file. `only` maps
    a batch's column to a value or a list of them. The others are as on the command line, except that work stays in
    this process unless `jobs` is above 1, for which a script needs an `if __name__ == "__main__":` guard.

    Raises `InputError`, with every problem found, if the spec or the data cannot be used; nothing is written then.
    An analysis that fails does not raise: it is listed in the report's `failures`.
    """
    if not isinstance(spec, Mapping) and Path(spec).is_dir():
        raise InputError(Problem("This is a folder.", "Call `run` for each spec in it.", str(spec)))
    if data is not None and not isinstance(data, Mapping):
        raise InputError(Problem("`data` does not say which dataset it is.", 'Write data={"NAME": frame}.'))
    request = Request(
        None if out is None else Path(out),
        parse_formats(formats),
        {name: str(value) for name, value in (params or {}).items()},
        {
            key: list(map(str, each if isinstance(each, list | tuple | set) else [each]))
            for key, each in (only or {}).items()
        },
        data or {},
        cache,
        period=parse_period(period),
        earlier=earlier_reports,
    )
    start, prepared = time.monotonic(), prepare(spec, request)
    if unread := list(_unread(prepared)):
        raise InputError(*unread)
    if deliver:
        require_deliveries([prepared])
    with ExitStack() as stack:
        executor: Executor = InProcess()
        if dask:
            executor = stack.enter_context(Cluster(dask))
        elif jobs > 1:
            executor = stack.enter_context(Workers(jobs))
        (report,) = make_reports([prepared], executor)
    events = finish_by_hand(prepared, report, time.monotonic() - start, deliver)
    return Report(report, [Problem(each.text) for each in events if each.is_trouble])


def _unread(prepared: Prepared) -> Iterator[Problem]:
    """With a misspelt name in `data`, the report would quietly be made from the dataset's file."""
    spec, readers = prepared.spec, (*prepared.spec.readers.values(), *prepared.planner.query_inputs.values())
    known = {*spec.settings.datasets, *(each.data for each in readers)}
    for name in (name for name in spec.datasets if name not in known):
        remedy = suggestion(name, filter(None, sorted(known, key=str)))
        yield Problem(f"The spec reads no dataset {quoted(name)}.", remedy, f"data[{name!r}]")
