"""Routes and sends what finished runs have left, and tells how it went."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from reportgen.core.period import Period
from reportgen.schedule.due import counted_runs, is_last_retry
from reportgen.schedule.history import BUILT, BY_HAND, History, Row
from reportgen.schedule.routing import REPORTS, Router, is_undelivered
from reportgen.schedule.scheduled import Scheduled
from reportgen.spec.model import Settings, group_name
from reportgen.spec.source import Source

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


def recover(history: History, source: Source) -> Iterator[Event]:
    """Under the spec's lock, whatever looks unfinished was cut short."""
    for run in (run for run in history.runs() if run["status"] == "running"):
        # The first may be a restart. From the second on, something in the run itself is probably ending it.
        before = sum(each["period"] == run["period"] and each["status"] == "interrupted" for each in history.runs())
        message = "The run was cut short more than once, perhaps for lack of memory." if before else None
        history.update("runs", [run["id"]], status="interrupted", message=message)
    cut = [each["id"] for each in history.deliveries(status="sending")]
    history.update("deliveries", cut, status="uncertain", message="the run was cut short while it was being sent")
    yield from _delivery_events(history, source, cut)


def waits(spec: Scheduled, run: Row) -> bool:
    deadline = spec.deadline(Period.named(run["period"]))
    return bool(deadline and run["status"] in BUILT and datetime.fromisoformat(run["started"]) < deadline)


def deliver(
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
                queued = router.queue_reports(bool(schedule and waits(schedule, run)), is_last or not is_newest)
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
