"""Runs a plan's tasks and renders its files, in memory. One task's failure costs only its own section."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from reportgen.analyses.catalogue import part
from reportgen.analyses.composer import Composed, compose
from reportgen.analyses.sample import Streams
from reportgen.document.appendix import appendix
from reportgen.document.blocks import Document
from reportgen.document.wording import Variable
from reportgen.execution.provenance import provenance_of, report_time
from reportgen.plan.tasks import Plan, Task
from reportgen.problems import Problem
from reportgen.render import results_file
from reportgen.render.html import render_blocks, render_page
from reportgen.render.pdf import PdfUnavailable, print_pdf
from reportgen.result import Result, Rows

_log = logging.getLogger("reportgen")


@dataclass(frozen=True)
class Built:
    results: dict[str, Any]
    contents: dict[str, bytes]
    """By format."""
    problems: tuple[Problem, ...]
    """Why a format that was asked for is missing."""


def build(plan: Plan, printer: Callable[[str], bytes] = print_pdf) -> Built:
    composed: dict[str, Composed] = {}
    bodies: dict[str, dict[str, str]] = {}
    # With more threads, sums would be split differently from one machine to the next.
    with threadpool_limits(1, "blas"):
        for task in plan.in_running_order():
            composed[task.name], bodies[task.name] = _run(task, composed, plan.formats)

    now = report_time()
    provenance = provenance_of(plan, now)
    entries = {task.name: results_file.analysis_entry(task.options.type, composed[task.name]) for task in plan.tasks}
    results = results_file.results_of(plan.title, provenance, entries)
    contents, problems = {}, []
    if plan.formats:
        settings, sections = plan.settings, tuple(composed[task.name].section for task in plan.tasks)
        date, back = f"{now.day} {now:%B %Y}", appendix(sections, provenance)
        document = Document(plan.title, settings.subtitle, settings.author, date, settings.output.paper, sections, back)
        pages = {
            form: render_page(document, [bodies[task.name][form] for task in plan.tasks], form) for form in plan.formats
        }
        if "html" in pages:
            contents["html"] = pages["html"].encode()
        if "pdf" in pages:
            try:
                contents["pdf"] = printer(pages["pdf"])
            except PdfUnavailable as error:
                problems.append(Problem(str(error)))
            except Exception as error:
                _log.debug("Printing failed", exc_info=True)
                problems.append(Problem(f"No PDF was written: {_described(error)}", "Use `--format html` meanwhile."))
    return Built(results, contents | {"json": results_file.encoded(results)}, tuple(problems))


def _run(task: Task, done: Mapping[str, Composed], forms: Sequence[str]) -> tuple[Composed, dict[str, str]]:
    options, table = task.options, task.table
    variables = {name: Variable(name, column.label, column.unit) for name, column in table.columns.items()}
    quotable = {name: each for name, each in done.items() if name in task.needs}
    try:
        result = part(options.type, "compute").compute(options, table, Streams(options.seed, (task.name,)))
        composed = compose(options, result, variables, quotable)
        return composed, render_blocks(composed.section.blocks, forms)
    except Exception as error:
        _log.debug("The analysis %s failed", task.name, exc_info=True)
        composed = compose(options, Result.failed(Rows(table.row_count), _described(error)), variables, quotable)
        return composed, render_blocks(composed.section.blocks, forms)


def _described(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
