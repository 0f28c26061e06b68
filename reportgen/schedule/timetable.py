"""Which period a schedule reports on, and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from cronsim import CronSim

from reportgen.core.period import Period
from reportgen.spec.scheduling import Schedule

# The rarest cron expression, 29 February, comes due within this time.
_FARTHEST = timedelta(days=9 * 366)


@dataclass(frozen=True)
class Slot:
    period: Period
    due: datetime
    """In UTC, because local times cannot be compared within a repeated hour."""


class Timetable:
    """A period's run is the first that `cron` gives in the following period. If it gives none there, there is none."""

    def __init__(self, schedule: Schedule) -> None:
        self._cron, self._unit, self.zone = schedule.cron, schedule.unit, ZoneInfo(schedule.timezone)

    def _slot(self, period: Period) -> Slot | None:
        # On a clock without a zone, since with one, a time that the clocks skip may be passed over.
        due = next(CronSim(self._cron, datetime.combine(period.end, time()) - timedelta(seconds=1)), None)
        if not due or due.date() >= period.shifted(1).end:
            return None
        while (instant := due.replace(tzinfo=self.zone).astimezone(UTC)).astimezone(self.zone).replace(
            tzinfo=None
        ) != due:
            due += timedelta(minutes=1)
        return Slot(period, instant)

    def due(self, period: Period) -> datetime | None:
        return slot.due if period.unit == self._unit and (slot := self._slot(period)) else None

    def _slots(self, now: datetime, direction: int) -> Iterator[Slot]:
        today = now.astimezone(self.zone).date()
        latest, reached = Period.containing(today, self._unit).shifted(-1), today
        for period in (latest.shifted(direction * step) for step in count()):
            if abs(period.start - reached) > _FARTHEST or not 1700 < period.start.year < 2990:
                return
            if slot := self._slot(period):
                reached = period.start
                yield slot

    def passed(self, now: datetime) -> Iterator[Slot]:
        """The latest first."""
        return (slot for slot in self._slots(now, -1) if slot.due <= now)

    def coming(self, now: datetime) -> Iterator[Slot]:
        return (slot for slot in self._slots(now, 1) if slot.due > now)
