"""Which periods a tick has to build, given what the history says has been tried."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, takewhile

from reportgen.period import Period
from reportgen.schedule.history import Row
from reportgen.schedule.scheduled import Scheduled
from reportgen.spec.finding import stamp_of

_FIRST_WAIT = timedelta(minutes=15)
_MOST_SKIPPED = 1000


@dataclass(frozen=True)
class Agenda:
    build: list[tuple[Period, str]]
    """Each with its trigger, the oldest first."""
    skip: list[Period]
    """Missed, and beyond `catch_up`."""


def agenda(spec: Scheduled, runs: Sequence[Row], now: datetime) -> Agenda:
    attempts: dict[Period, list[Row]] = {}
    for run in (run for run in runs if run["trigger"] != "manual"):
        attempts.setdefault(Period.named(run["period"]), []).append(run)
    # Nothing before the first tick's period is owed, nor anything from before a change in the kind of period.
    first = min((period for period in attempts if period.unit == spec.schedule.unit), default=None)
    passed = (slot.period for slot in spec.timetable.passed(now))
    owed = takewhile(lambda period: period >= first, passed) if first else islice(passed, 1)
    recent, inputs = list(islice(owed, spec.schedule.catch_up + 1)), stamp_of(spec.source)
    triggers = (
        (period, _trigger(attempts.get(period, []), spec.schedule.retries, now, inputs)) for period in reversed(recent)
    )
    skip = takewhile(lambda period: period not in attempts, islice(owed, _MOST_SKIPPED))
    return Agenda([(period, trigger) for period, trigger in triggers if trigger], sorted(skip))


def _trigger(attempts: Sequence[Row], retries: int, now: datetime, inputs: str) -> str | None:
    """Retries wait longer each time, however often ticks come. A change to the files earns one out of turn."""
    if not attempts:
        return "schedule"
    if any(each["status"] in ("done", "skipped") for each in attempts):
        return None
    timed, early = (sum(each["trigger"] == trigger for each in attempts) for trigger in ("retry", "change"))
    last, wait = attempts[-1], _FIRST_WAIT * 2**timed
    if timed < retries and (last["status"] == "interrupted" or now >= datetime.fromisoformat(last["started"]) + wait):
        return "retry"
    return "change" if early < retries and last["inputs"] != inputs else None
