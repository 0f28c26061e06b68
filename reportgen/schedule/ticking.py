"""One tick for one spec, and a run by hand. Under the spec's lock, whatever looks unfinished was cut short."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from reportgen.period import Period
from reportgen.problems import InputError, Problem
from reportgen.schedule.due import Agenda, agenda, counted_runs, is_last_retry
from reportgen.schedule.history import BUILT, BY_HAND, History, Row, open_history, sole_run
from reportgen.schedule.routing import REPORTS, Router, is_undelivered
from reportgen.schedule.salvage import worth_remembering
from reportgen.schedule.scheduled import Scheduled
from reportgen.spec.model import Settings, group_name
from reportgen.spec.source import Source

if TYPE_CHECKING:
    from reportgen.execution.jobs import Executor
    from reportgen.execution.preparation import Prepared
    from reportgen.execution.reporting import Written

_MOST_NAMED = 5
_KINDS = {"report": "", "correction": "correction"}
_TROUBLED = ("failed", "partial", "incomplete", "pending", "held", "refused", "uncertain", "abandoned")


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
            if not spec.faults:
                history.remember(worth_remembering(spec))
            if history.renamed_from:
                yield Event("renamed", f"{source.name} carries on from the history of {history.renamed_from}.")
            yield from _recover(history, source)
            todo = agenda(spec, history, now)
            for period in todo.skip:
                history.add_run(period, trigger="schedule", started=now.isoformat(), status="skipped", routed=1)
                yield Event(
                    "skipped", f"{source.name} {period.name} is beyond `catch_up`. Build it with `run --period`."
                )
            for period, trigger in (*todo.build, *_second_thoughts(history, spec, todo)):
                run = history.add_run(
                    period, trigger=trigger, started=now.isoformat(), status="running", inputs=todo.inputs
                )
                yield _build(history, run, spec, period, executor)
                _forget_repeat(history, history.run(run))
            yield from _deliver(history, source, spec.settings, now, spec)


def _second_thoughts(history: History, spec: Scheduled, todo: Agenda) -> Iterator[tuple[Period, str]]:
    if run := todo.reconsider:
        from reportgen.schedule.additions import reason_to_rebuild

        history.update("runs", [run["id"]], inputs=todo.inputs)
        if trigger := reason_to_rebuild(history, spec, run):
            yield Period.named(run["period"]), trigger


def _forget_repeat(history: History, run: Row) -> None:
    """A file that is saved all day would otherwise fill the history with the same failure."""
    alike = [each for each in history.runs() if each["period"] == run["period"]][-2:]
    same = {(each["trigger"], each["status"], each["message"]) for each in alike}
    if (
        len(alike) == 2
        and same == {("change", run["status"], run["message"])}
        and not history.deliveries(run=alike[0]["id"])
    ):
        history.forget(alike[0]["id"])


def _recover(history: History, source: Source) -> Iterator[Event]:
    for run in (run for run in history.runs() if run["status"] == "running"):
        # The first may be a restart. From the second on, something in the run itself is probably ending it.
        before = sum(each["period"] == run["period"] and each["status"] == "interrupted" for each in history.runs())
        message = "The run was cut short more than once, perhaps for lack of memory." if before else None
        history.update("runs", [run["id"]], status="interrupted", message=message)
    cut = [each["id"] for each in history.deliveries(status="sending")]
    history.update("deliveries", cut, status="uncertain", message="the run was cut short while it was being sent")
    yield from _delivery_events(history, source, cut)


def _build(history: History, run: int, spec: Scheduled, period: Period, executor: "Executor") -> Event:
    from reportgen.execution.preparation import Request, prepare_source
    from reportgen.execution.reporting import make_reports
    from reportgen.schedule.recording import record

    start, name = time.monotonic(), f"{spec.source.name} {period.name}"
    try:
        if spec.faults:
            raise InputError(*spec.faults)
        prepared = prepare_source(spec.source, Request(period=period, earlier=lambda *_: history.earlier(period)))
        (report,) = make_reports([prepared], executor)
        status = record(history, run, prepared, report, time.monotonic() - start)
    except KeyboardInterrupt:
        history.update("runs", [run], status="interrupted", seconds=time.monotonic() - start)
        raise
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        history.update("runs", [run], status="failed", seconds=time.monotonic() - start, message=message)
        return Event("failed", f"{name}: {message}")
    row = history.run(run)
    status = "waiting" if status == "incomplete" and _waits(spec, row) else status
    return Event(status, f"{name}: {row['message'] or prepared.folder}")


def _waits(spec: Scheduled, run: Row) -> bool:
    deadline = spec.deadline(Period.named(run["period"]))
    return bool(deadline and datetime.fromisoformat(run["started"]) < deadline)


def _deliver(
    history: History, source: Source, settings: Settings, now: datetime, spec: Scheduled | None
) -> Iterator[Event]:
    """While the spec cannot be read, only notices of that go out."""
    touched = _route(history, settings, now, spec)

    def send(kinds: Callable[[str], bool]) -> list[int]:
        if not any(kinds(row["kind"]) for row in history.deliveries(status="pending")):
            return []
        from reportgen.schedule.outbox import Outbox

        return Outbox(history, source, settings, now).send(lambda row: kinds(row["kind"]))

    touched += send(lambda kind: kind != "undelivered" and not (spec and spec.faults and kind in REPORTS))
    lost = {row["run"] for number in touched for row in history.deliveries(id=number) if is_undelivered(row)}
    for run in sorted(lost):
        Router(history, settings.deliver, history.run(run), now, ()).queue_undelivered()
    yield from _delivery_events(history, source, touched + send("undelivered".__eq__))


def _route(history: History, settings: Settings, now: datetime, spec: Scheduled | None) -> list[int]:
    """Returns the deliveries that are held back.

    Of the periods that the schedule has built, only the newest is sent, and those that their readers have had before.
    """
    runs, held = counted_runs(history, now), list[int]()
    built = [run for run in runs if run["trigger"] not in BY_HAND and run["status"] in BUILT]
    newest = max((run["period_end"] for run in built), default=None)
    for run in (run for run in runs if not run["routed"]):
        schedule = None if run["trigger"] in BY_HAND else spec
        # A run by hand leaves the schedule's own runs to the next tick.
        if run["trigger"] not in BY_HAND and not schedule:
            continue
        is_last = bool(schedule and is_last_retry(schedule, runs, run))
        with history.transaction():
            router = Router(history, settings.deliver, run, now, {each["id"] for each in runs})
            router.queue_failures(is_last)
            is_newest = run["period_end"] == newest
            if not schedule or is_newest or history.was_offered(run["period"]):
                queued = router.queue_reports(bool(schedule and _waits(schedule, run)), is_last or not is_newest)
                held += [number for number in queued if history.deliveries(id=number, status="held")]
            history.update("runs", [run["id"]], routed=1)
    return held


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
        what = " ".join(filter(None, (period, _KINDS.get(kind, "failure notice"), "to")))
        yield Event(
            status, f"{what} {', '.join(recipients[:_MOST_NAMED])}{more}" + (f": {message}." if message else "")
        )


def require_deliveries(everything: Sequence["Prepared"]) -> None:
    """Before anything is built."""
    from reportgen.data.isolation import own_params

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
        if spec.settings.address_columns and (shared := sorted(own_params(spec) & prepared.request.params.keys())):
            message = f"With `--set {shared[0]}`, each group's address could be sent another's rows."
            raise InputError(spec.source.problem(("batch", "each"), message, "Change it in the spec instead."))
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
            request.period,
            trigger="trial" if is_trial else "manual",
            started=now.isoformat(),
            status="running",
            routed=not deliver,
        )
        record(history, run, prepared, report, seconds)
        if deliver:
            events += _deliver(history, source, prepared.spec.settings, now, None)
            events += (
                [] if events else [Event("unneeded", f"{source.name}: no `when` is met, or it has been sent before.")]
            )
        return events
