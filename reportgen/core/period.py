"""The stretch of calendar that a scheduled report is about."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

Unit = Literal["day", "week", "month", "quarter", "year"]
SQL_NAMES = ("period_start", "period_end", "window_start")
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_NAME = re.compile(r"(1[7-9][0-9]{2}|2[0-9]{3})(?:-W([0-9]{1,2})|-Q([1-4])|-([0-9]{2})(?:-([0-9]{2}))?)?")


@dataclass(frozen=True, order=True)
class Period:
    """Weeks are ISO's, from Monday."""

    start: date
    unit: Unit

    @classmethod
    def containing(cls, day: date, unit: Unit) -> "Period":
        if unit in _MONTHS:
            return cls(day.replace(month=day.month - (day.month - 1) % _MONTHS[unit], day=1), unit)
        return cls(day - timedelta(day.weekday() if unit == "week" else 0), unit)

    @classmethod
    def named(cls, name: str) -> "Period":
        """Raises ValueError if there is no such period."""
        if not (match := _NAME.fullmatch(name.strip().upper())):
            raise ValueError(name)
        year, week, quarter, month, day = (int(part) if part else None for part in match.groups())
        assert year is not None
        if week is not None:
            return cls(date.fromisocalendar(year, week, 1), "week")
        if month is None:
            return cls(date(year, 3 * (quarter or 1) - 2, 1), "quarter" if quarter else "year")
        return cls(date(year, month, 1 if day is None else day), "month" if day is None else "day")

    def shifted(self, count: int) -> "Period":
        if self.unit not in _MONTHS:
            return Period(self.start + timedelta(count * (7 if self.unit == "week" else 1)), self.unit)
        year, month = divmod(12 * self.start.year + self.start.month - 1 + count * _MONTHS[self.unit], 12)
        return Period(date(year, month + 1, 1), self.unit)

    @property
    def end(self) -> date:
        """The first day after it."""
        return self.shifted(1).start

    @property
    def last(self) -> date:
        return self.end - timedelta(1)

    @property
    def name(self) -> str:
        if self.unit == "week":
            return "{}-W{:02}".format(*self.start.isocalendar())
        if self.unit == "quarter":
            return f"{self.start.year}-Q{self.start.month // 3 + 1}"
        return self.start.isoformat()[: {"day": 10, "month": 7, "year": 4}[self.unit]]

    def window_start(self, window: int) -> date:
        return self.shifted(1 - window).start


def seconds_of(day: date) -> float:
    """As a date column holds it."""
    return 86_400.0 * (day - date(1970, 1, 1)).days


def sql_params(period: Period | None, window: int) -> dict[str, str]:
    """Without a period, the bounds let every row through."""
    days = (
        (period.start, period.end, period.window_start(window))
        if period
        else (date(1000, 1, 1), date(2999, 1, 1), date(1000, 1, 1))
    )
    return dict(zip(SQL_NAMES, map(date.isoformat, days), strict=True))
