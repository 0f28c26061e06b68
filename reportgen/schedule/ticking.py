"""One tick for one spec, and a run by hand. Under the spec's lock, whatever looks unfinished was cut short."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from reportgen.period import Period
from reportgen.problems import InputError, Problem
from reportgen.schedule.due import agenda
from reportgen.schedule.history import History, Row, open_history, sole_run
from reportgen.schedule.routing import Router
from reportgen.schedule.scheduled import Scheduled
from reportgen.spec.finding import stamp_of
from reportgen.spec.model import Settings, group_name
from reportgen.spec.source import Source

if TYPE_CHECKING:
    from reportgen.execution.jobs import Executor
    from reportgen.execution.preparation import Prepared
    from reportgen.execution.reporting import Written

_MOST_NAMED = 5
_TROUBLED = ("failed", "partial", "pending", "held", "refused", "uncertain", "abandoned")


@dataclass(frozen=True)
class Event:
    status: str
    text: str

    @property
    def is_trouble(self) -> bool:
        return self.status in _TROUBLED


def earlier_reports(source: Source, period: Period) -> dict[str, list[dict[str, Any]]]:
    if not source.path:
        return {}
    with open_history(source, create=False) as history:
        return history.earlier(period)


def tick(spec: Scheduled, now: datetime, executor: "Executor") -> Iterator[Event]:
    source = spec.source
    with sole_run(source, wait=False) as is_alone:
        if not is_alone:
            yield Event("busy", f"{source.name} is being run by another process.")
            return
        with open_history(source, create=True) as history:
            yield from _recover(history, source)
            todo = agenda(spec, history.runs(), now)
            for period in todo.skip:
                history.add_run(period, trigger="schedule", started=now.isoformat(), status="skipped", routed=1)
                yield Event(
                    "skipped", f"{source.name} {period.name} is beyond `catch_up`. Build it with `run --period`."
                )
            for period, trigger in todo.build:
                run = history.add_run(
                    period, trigger=trigger, started=now.isoformat(), status="running", inputs=stamp_of(source)
                )
                yield _build(history, run, source, period, executor)
            yield from _deliver(history, source, spec.settings, now)


def _recover(history: History, source: Source) -> Iterator[Event]:
    for run in (run for run in history.runs() if run["status"] == "running"):
        # The first may be a restart. From the second on, something in the run itself is probably ending it.
        before = sum(each["period"] == run["period"] and each["status"] == "interrupted" for each in history.runs())
        message = "The run was cut short more than once, perhaps for lack of memory." if before else None
        history.update("runs", [run["id"]], status="interrupted", message=message)
    cut = [each["id"] for each in history.deliveries(status="sending")]
    history.update("deliveries", cut, status="uncertain", message="the run was cut short while it was being sent")
    yield from _delivery_events(history, source, cut)


def _build(history: History, run: int, source: Source, period: Period, executor: "Executor") -> Event:
    from reportgen.execution.preparation import Request, prepare_source
    from reportgen.execution.reporting import make_reports
    from reportgen.schedule.recording import record

    start, name = time.monotonic(), f"{source.name} {period.name}"
    try:
        prepared = prepare_source(source, Request(period=period, earlier=lambda *_: history.earlier(period)))
        (report,) = make_reports([prepared], executor)
        status = record(history, run, prepared, report, time.monotonic() - start)
    except KeyboardInterrupt:
        history.update("runs", [run], status="interrupted", seconds=time.monotonic() - start)
        raise
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        history.update("runs", [run], status="failed", seconds=time.monotonic() - start, message=message)
        return Event("failed", f"{name}: {message}")
    return Event(status, f"{name}: {history.run(run)['message'] or prepared.folder}")


def _deliver(history: History, source: Source, settings: Settings, now: datetime) -> Iterator[Event]:
    """Of the periods that the schedule has built, only the newest is sent."""
    runs, held = history.runs(), {each["id"] for each in history.deliveries(status="held")}
    built = [run for run in runs if run["trigger"] != "manual" and run["status"] in ("done", "partial")]
    newest = max(built, key=lambda run: (run["period_end"], run["id"]), default=None)
    for run in (run for run in runs if not run["routed"]):
        with history.transaction():
            router = Router(history, settings.deliver, run, now)
            router.queue_failures()
            if run is newest or run["trigger"] == "manual":
                router.queue_reports()
            history.update("runs", [run["id"]], routed=1)
    touched = [each["id"] for each in history.deliveries(status="held") if each["id"] not in held]
    if history.deliveries(status="pending"):
        from reportgen.schedule.outbox import Outbox

        touched += Outbox(history, source, settings, now).send()
    yield from _delivery_events(history, source, touched)


def _delivery_events(history: History, source: Source, ids: Sequence[int]) -> Iterator[Event]:
    for event in described_deliveries([row for number in ids for row in history.deliveries(id=number)]):
        yield Event(event.status, f"{source.name} {event.text}")


def described_deliveries(rows: Sequence[Row]) -> Iterator[Event]:
    """Those of one period that fared alike are told together."""
    alike: dict[tuple[str, str, str, str], list[str]] = {}
    for row in rows:
        recipient = row["recipient"] + (f" ({group_name(row['batch'])})" if row["batch"] else "")
        alike.setdefault((row["period"], row["kind"], row["status"], row["message"]), []).append(recipient)
    for (period, kind, status, message), recipients in alike.items():
        more = f" and {len(recipients) - _MOST_NAMED:,} more" * (len(recipients) > _MOST_NAMED)
        what = " ".join(filter(None, (period, "failure notice" * (kind == "failure"), "to")))
        yield Event(
            status, f"{what} {', '.join(recipients[:_MOST_NAMED])}{more}" + (f": {message}." if message else "")
        )


def require_deliveries(everything: Sequence["Prepared"]) -> None:
    """Before anything is built."""
    for prepared in everything:
        spec, written = prepared.spec, {*prepared.planner.formats, "json"}
        attached = {
            form
            for each in spec.settings.deliver
            if each.email
            for form in each.email.attached(spec.settings.output.formats)
        }
        if lacking := sorted(attached - written):
            raise InputError(
                spec.source.problem(("deliver",), f"This run writes no {lacking[0]} to attach.", "Add it to --format.")
            )
        if not spec.source.path:
            raise InputError(
                Problem("A spec given as a dict has no history to keep deliveries in.", "Save it as a file.")
            )
    if not any(each.spec.settings.deliver for each in everything):
        raise InputError(everything[0].spec.source.problem((), "There is nobody to deliver to.", "Add `deliver:`."))


def finish_by_hand(prepared: "Prepared", report: "Written", seconds: float, deliver: bool) -> list[Event]:
    """A period built as the spec has it enters the history. One built with other data or parameters is a trial."""
    from reportgen.schedule.recording import record

    source, request, now = prepared.spec.source, prepared.request, datetime.now(UTC)
    is_trial = bool(request.params or request.only or request.frames or not source.path)
    if not deliver and (is_trial or not request.period):
        return []
    with sole_run(source, wait=True), open_history(source, create=True) as history:
        events = list(_recover(history, source))
        run = history.add_run(
            request.period, trigger="manual", started=now.isoformat(), status="running", routed=not deliver
        )
        record(history, run, prepared, report, seconds)
        if deliver:
            events += _deliver(history, source, prepared.spec.settings, now)
            events += (
                [] if events else [Event("unneeded", f"{source.name}: no `when` is met, or it has been sent before.")]
            )
        return events
