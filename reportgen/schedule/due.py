"""Which periods a tick has to build, given what the history says has been tried."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, takewhile

from reportgen.core.period import Period
from reportgen.schedule.history import BY_HAND, History, Row
from reportgen.schedule.routing import is_undelivered
from reportgen.schedule.scheduled import Scheduled
from reportgen.spec.locating import stamp_of

_FIRST_WAIT = timedelta(minutes=15)
_MOST_SKIPPED = 1000
_WATCHED_FOR = timedelta(days=4)
"""How long after its time a period that looked whole is still looked at when its files are saved."""


@dataclass(frozen=True)
class Agenda:
    build: list[tuple[Period, str]]
    """Each with its trigger, the oldest first."""
    skip: list[Period]
    """Missed, and beyond `catch_up`."""
    reconsider: Row | None
    """The latest period's run, if it was done but may have been overtaken by a save."""
    inputs: str


def counted_runs(history: History, now: datetime) -> list[Row]:
    """Without those of a tick that acted as if it were later than this or a following one, unless they were sent."""
    kept, offering = [], history.offering_runs()
    for run in reversed(history.runs()):
        started, is_by_hand = datetime.fromisoformat(run["started"]), run["trigger"] in BY_HAND
        if is_by_hand or started <= now or (run["status"] == "done" and run["id"] in offering):
            kept.append(run)
        now = now if is_by_hand else min(now, started)
    return kept[::-1]


def agenda(spec: Scheduled, history: History, now: datetime) -> Agenda:
    attempts: dict[Period, list[Row]] = {}
    for run in (run for run in counted_runs(history, now) if run["trigger"] not in BY_HAND):
        attempts.setdefault(Period.named(run["period"]), []).append(run)
    passed = (slot.period for slot in spec.timetable.passed(now))
    # Nothing before the first tick's period is owed, nor anything from before a change in the kind of period.
    latest = list(islice(passed, 1))
    first = min((period for period in (*attempts, *latest) if period.unit == spec.schedule.unit), default=None)
    owed = takewhile(lambda period: bool(first and period >= first), passed)
    recent, inputs = [*latest, *islice(owed, spec.schedule.catch_up)], _inputs(spec, now)
    triggers = {
        period: _trigger(spec, period, attempts.get(period, []), now, inputs, period in latest)
        for period in reversed(recent)
    }
    reconsider = None
    if latest and not triggers[latest[0]] and not spec.faults:
        last = attempts[latest[0]][-1]
        if history.renamed_from:
            triggers[latest[0]] = "renamed"
        elif last["status"] == "done" and last["inputs"] != inputs and _is_watched(spec, history, last, now):
            reconsider = last
    skip = takewhile(lambda period: period not in attempts, islice(owed, _MOST_SKIPPED))
    return Agenda(
        [(period, trigger) for period, trigger in triggers.items() if trigger], sorted(skip), reconsider, inputs
    )


def _inputs(spec: Scheduled, now: datetime) -> str:
    """A server does not show when it was written to, so it counts as saved once a day."""
    urls = (each.get("database") for each in spec.settings.datasets.values() if isinstance(each, dict))
    has_server = any(url and not str(url).startswith("sqlite:") for url in urls)
    return stamp_of(spec.source) + f" {now.astimezone(spec.timetable.zone).date()}" * has_server


def _is_watched(spec: Scheduled, history: History, run: Row, now: datetime) -> bool:
    due = spec.timetable.due(Period.named(run["period"]))
    if spec.settings.deliver and due and now < due + _WATCHED_FOR:
        return True
    lost = (each for status in ("held", "refused") for each in history.deliveries(status=status))
    return any(each["period"] == run["period"] and is_undelivered(each) for each in lost)


def _trigger(
    spec: Scheduled, period: Period, attempts: Sequence[Row], now: datetime, inputs: str, is_latest: bool
) -> str | None:
    """Retries wait longer each time, however often ticks come. A save earns one out of turn, and uses up none."""
    if not attempts:
        return "schedule"
    if (last := attempts[-1])["status"] in ("done", "skipped"):
        return None
    timed = [attempts[0], *(each for each in attempts if each["trigger"] == "retry")]
    since, started = (datetime.fromisoformat(each["started"]) for each in (timed[-1], last))
    is_time = last["status"] == "interrupted" or now >= since + _FIRST_WAIT * 2 ** (len(timed) - 1)
    if len(timed) <= spec.schedule.retries and is_time:
        return "retry"
    if last["status"] != "failed" and (deadline := spec.deadline(period)) and started < deadline <= now:
        return "deadline"
    # A database may be written to all day, which should not rebuild old periods all day.
    is_rested = is_latest or last["trigger"] != "change" or now >= started + timedelta(hours=1)
    return "change" if is_rested and last["inputs"] != inputs else None


def is_last_retry(spec: Scheduled, runs: Sequence[Row], run: Row) -> bool:
    retries = [each["id"] for each in runs if each["period"] == run["period"] and each["trigger"] == "retry"]
    return run["status"] != "done" and len(retries) >= spec.schedule.retries and retries[-1:] == [run["id"]]
