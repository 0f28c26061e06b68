"""Runs a plan's tasks and renders its files, in memory. One task's failure costs only its own section."""

import json
import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

import numpy as np

# threadpoolctl sees only the BLAS libraries that are already loaded.
import scipy.special  # noqa: F401
from threadpoolctl import ThreadpoolController

from reportgen.analyses.catalogue import part
from reportgen.analyses.composer import Composed, Context, compose
from reportgen.analyses.sample import Streams
from reportgen.document.appendix import appendix
from reportgen.document.blocks import Document, Section
from reportgen.document.wording import term
from reportgen.execution import stored_results
from reportgen.execution.jobs import Built, Job, Printer
from reportgen.numeric.threads import as_they_come
from reportgen.plan.fingerprints import versions
from reportgen.plan.tasks import Plan, Task
from reportgen.render import results_file
from reportgen.render.html import render_blocks, render_page
from reportgen.render.pdf import PdfUnavailable, Printable, print_pdf
from reportgen.render.pictures import Pictures
from reportgen.render.styles import printer_styles
from reportgen.result import Result, Rows
from reportgen.text.labels import Variable
from reportgen.text.locale import conventions

_log = logging.getLogger("reportgen")

# Fonts are shared within a process and are not safe across threads, of which a Dask worker has several.
_ONE_AT_A_TIME = threading.Lock()
_thread_pools = cache(ThreadpoolController)
_LARGE_BLOCK = 16_000_000
# Each large analysis needs several times the memory of its columns.
_AT_ONCE = 2


@dataclass(frozen=True)
class _Rendered:
    section: Section
    bodies: Mapping[str, str]
    """By format."""


def build(job: Job, printer: Printer | None = None) -> Built:
    # Once it has freed a block this large, glibc stops handing every smaller one back to the system and asking again,
    # which would double the time of the resampling.
    np.empty(_LARGE_BLOCK, np.uint8)
    # With more BLAS threads, sums would be split differently from one machine to the next.
    with _ONE_AT_A_TIME, _thread_pools().limit(limits=1, user_api="blas"), job.plan.theme.applied():
        return _build(job, printer or print_pdf)


def _build(job: Job, printer: Printer) -> Built:
    plan, composed, rendered, computed = job.plan, dict[str, Composed](), {}, dict[str, bytes]()
    render = partial(_render, plan, pictures := Pictures(plan.formats))
    tasks = plan.in_running_order()
    rows = max((task.table.row_count for task in tasks), default=0)
    found = as_they_come(partial(_result, job, computed), tasks, rows, _AT_ONCE)
    for task, result in zip(tasks, found, strict=True):
        composed[task.name], rendered[task.name] = _written_up(plan, task, result, composed, render)
    sections = [rendered[task.name] for task in plan.tasks]
    now = datetime.now().astimezone() if plan.epoch is None else datetime.fromtimestamp(plan.epoch, UTC)
    entries = {task.name: results_file.analysis_entry(task.options.type, composed[task.name]) for task in plan.tasks}
    period = plan.past.period if plan.past else None
    results = results_file.results_of(plan.heading.title, plan.batch, period, _provenance(plan, now), entries)
    if plan.past:
        results |= {"incomplete": plan.past.is_incomplete, "shortages": list(plan.past.shortages)}
    if plan.overview is not None:
        from reportgen.compare.overview import compose_overview

        overview = compose_overview(plan.overview)
        results |= results_file.overview_entries(plan.overview, overview.comparisons, overview.groups)
        sections = [*(render(each.section) for each in overview.comparisons.values()), *sections]
        sections.insert(0 if overview.groups_first else len(sections), render(overview.groups))
    opening = None
    if plan.past:
        from reportgen.compare.changes_section import compose_changes

        # Through JSON, so that this report is in the same terms as those from the history.
        own, groups = json.loads(json.dumps(results)), plan.overview["reports"] if plan.overview else None
        results["changes"], section = compose_changes(own, plan.past.earlier, plan.past.revised, groups)
        opening = render(section)
    document = _document(plan, [each.section for each in sections], opening, results, now)

    def written(form: str) -> bytes:
        if form == "docx":
            from reportgen.render.word import word_document

            return word_document(document, pictures, now)
        if form == "xlsx":
            from reportgen.render.workbook import workbook

            return workbook(results, {task.name: (task.table, composed[task.name].result) for task in plan.tasks}, now)
        if form == "svg":
            return json.dumps([pictures.encoded(each.chart, "svg").decode() for each in document.figures]).encode()
        page = render_page(
            document, [each.bodies[form] for each in sections], form, opening.bodies[form] if opening else ""
        )
        return (
            page.encode()
            if form == "html"
            else printer(Printable(page, printer_styles(plan.theme, plan.paper), pictures.for_printer))
        )

    contents, troubles = dict[str, bytes](), []
    for form in plan.formats:
        try:
            contents[form] = written(form)
        except PdfUnavailable as error:
            troubles.append(str(error))
        except Exception as error:
            troubles.append(f"No {form.upper()} was written: {described(error)}.")
    return Built({**contents, "json": results_file.encoded(results)}, computed, tuple(troubles))


def _document(
    plan: Plan, sections: list[Section], opening: _Rendered | None, results: Mapping[str, Any], now: datetime
) -> Document:
    heading, notices = plan.heading, tuple(results_file.notices_of(results))
    back = appendix(sections, results["provenance"]) if plan.formats else ()
    front = heading.title, heading.subtitle, heading.author, heading.group, conventions().long_date(now), plan.paper
    return Document(
        *front, tuple(sections), back, notices, heading.footer, _period_line(plan), opening.section if opening else None
    )


def _result(job: Job, computed: dict[str, bytes], task: Task) -> Result:
    try:
        if not (result := stored_results.unpack(job.known.get(task.name))):
            result = _compute(task)
            computed[task.name] = stored_results.pack(result)
    except Exception as error:
        return Result.failed(Rows.of(task.table), described(error))
    return result


def _written_up(
    plan: Plan, task: Task, result: Result, done: Mapping[str, Composed], render: Callable[[Section], _Rendered]
) -> tuple[Composed, _Rendered]:
    options, table = task.options, task.table
    context = Context(
        {name: Variable(name, column.label, column.unit) for name, column in table.columns.items()},
        {name: done[name] for name in options.quotes()},
        plan.heading.values,
    )
    try:
        composed = compose(options, result, context)
        return composed, render(composed.section)
    except Exception as error:
        composed = compose(options, Result.failed(Rows.of(table), described(error)), context)
        return composed, render(composed.section)


def _compute(task: Task) -> Result:
    options, table = task.options, task.table
    # Had it applied to every group of a batch, the run would not have started.
    if objection := next(options.objections(table), None):
        # An objection may quote a row or a subject.
        facts = {"message": objection.message, "remedy": objection.remedy} if table.identifies else {}
        return Result(Rows.of(table), facts=facts, status="failed", reason="objection")
    result = part(options.type, "compute").compute(options, table, Streams(options.seed, (task.name, *task.group)))
    return result if task.keeps_rows else replace(result, by_row={})


def _render(plan: Plan, pictures: Pictures, section: Section) -> _Rendered:
    section = replace(section, blocks=section.brief) if plan.brief and section.brief is not None else section
    return _Rendered(
        section, render_blocks(section.blocks, [form for form in plan.formats if form in ("html", "pdf")], pictures)
    )


def _period_line(plan: Plan) -> str:
    if not plan.past:
        return ""
    period = plan.past.period
    first, last = map(conventions().long_date, (period.start, period.last))
    line = first if period.unit == "day" else term("period", name=period.name, first=first, last=last)
    return term("incomplete_period", period=line) if plan.past.is_incomplete else line


def _provenance(plan: Plan, now: datetime) -> dict[str, Any]:
    return {
        "generated": now.astimezone(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
        "sources": dict(plan.sources),
        "params": dict(plan.params),
        "spans": dict(plan.past.spans) if plan.past else {},
        "options": {
            task.name: task.options.model_dump(mode="json", exclude={"title", "note", "body"}) for task in plan.tasks
        },
    }


def described(error: Exception) -> str:
    """In one line. The traceback goes to the log."""
    _log.debug("A failure was contained", exc_info=error)
    return " ".join(f"{type(error).__name__}: {error}".split())[:300].rstrip(".")
