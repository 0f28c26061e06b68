"""Whether a period's rows are all there, judged by when rows came before.

Time is cut into cells. A cell's chance of having a row is that of its like in the last cycles: the same weekday, or
the same month of a quarter. So weekends and data dated monthly raise no alarm, and nor do rows that come by chance.
"""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.core.period import Period

Hours = NDArray[np.datetime64]
"""Those that have a row, in order."""

_GRIDS = (("D", 7), ("M", 3))
"""Each a cell, and how many of them make a cycle."""
_CYCLES = 12
_FEW_GROUPS = 10
_FEWEST_DAYS = 6
_CHANCE = 0.02
"""Of so long a silence, below which it counts as data that have not come."""
_HOLE = 0.4
"""How much more than usual of a period must be empty to be worth a note, when later rows show that data go on."""
_WEEK = np.timedelta64(7, "D")
_FARTHEST_BACK = np.timedelta64(4 * 366, "D")


@dataclass(frozen=True)
class Gap:
    last: datetime
    """The hour of the last row before the period's end."""
    empty_days: int = 0
    """If later rows have come, how many days lack their usual rows. Otherwise the rest is still awaited."""

    @property
    def is_open(self) -> bool:
        return not self.empty_days


def hours_of(times: NDArray[np.float64], period: Period) -> Hours:
    """As far from the period as they can bear on it."""
    first, end = _hour(period.start) - _FARTHEST_BACK, _hour(period.shifted(1).end) + _WEEK
    offsets = times / 3600 - first.astype(np.int64)
    counts = np.bincount(offsets[(offsets >= 0) & (offsets < (end - first).astype(np.int64))].astype(np.intp))
    return first + np.flatnonzero(counts)


def packed(hours: Hours, period: Period) -> str:
    """A bit for each of the period's hours, for when its rows have left the file."""
    return np.packbits(np.isin(np.arange(_hour(period.start), _hour(period.end)), hours)).tobytes().hex()


def unpacked(bits: str, period: Period) -> Hours:
    return _hour(period.start) + np.flatnonzero(np.unpackbits(np.frombuffer(bytes.fromhex(bits), np.uint8)))


def gap_in(hours: Hours, period: Period, groups: int = 1) -> Gap | None:
    """Among many `groups`, some fall silent by chance every time, so each needs stronger evidence."""
    chance = _CHANCE / max(groups / _FEW_GROUPS, 1) ** 2
    start, end = _hour(period.start), _hour(period.end)
    before = hours[hours < end]
    # What stopped before the last period has been missed already, and has ended.
    if not len(before) or before[-1] < min(_hour(period.shifted(-1).start), start - _WEEK):
        return None
    last = before[-1].item()
    if hours[-1] >= end:
        return Gap(last, days) if (days := _empty_days(before, start, end)) else None
    # A daily report with less than a week behind it has only the days before to go by.
    is_young = period.unit == "day" and before[0] > start - _WEEK
    for unit, cycle in [("D", 1)] if is_young else _GRIDS:
        cells = np.unique(_cells(before, unit))
        first = max(cells[-1] + 1, _cells(start, unit))
        chances, miss = _usual(cells, first, cycle)
        if miss ** chances[np.arange(first, _cells(end, unit)) % cycle].sum() < chance:
            return Gap(last)
    return Gap(last) if before[-1] >= start and _last_day_ends_early(before, groups) else None


def _last_day_ends_early(hours: Hours, groups: int) -> bool:
    """Compared with the same weekday or, while there are few of those, with the earliest end of any day."""
    days, clock = np.divmod(_cells(hours[hours > hours[-1] - (_CYCLES + 1) * _WEEK], "h"), 24)
    lasts = np.flatnonzero(np.diff(days))
    alike = lasts[days[lasts] % 7 == days[-1] % 7]
    if len(ends := clock[alike if len(alike) >= _FEWEST_DAYS else lasts]) < _FEWEST_DAYS:
        return False
    low, high = np.quantile(ends, [0.25, 0.75])
    usual = low if len(alike) >= _FEWEST_DAYS and groups <= _FEW_GROUPS else ends.min()
    return bool(clock[-1] < usual - 1 - 4 * (high - low))


def _empty_days(hours: Hours, start: np.datetime64, end: np.datetime64) -> int:
    cells, days = np.unique(_cells(hours, "D")), np.arange(_cells(start, "D"), _cells(end, "D"))
    chances, miss = _usual(cells, days[0], 7)
    expected = chances[days % 7]
    lacking = expected[~np.isin(days, cells)]
    is_hole = len(days) > 1 and miss ** lacking.sum() < _CHANCE and lacking.sum() > (miss + _HOLE) * expected.sum()
    return int(np.count_nonzero(lacking >= 0.5)) if is_hole else 0


def _usual(cells: NDArray[np.int64], end: int, cycle: int) -> tuple[NDArray[np.float64], float]:
    """From the cycles before `end`: each place's chance of a row, and how often a place that had one lacks it again."""
    span = np.arange(max(cells[0], end - _CYCLES * cycle), end)
    seen = np.bincount(span % cycle, minlength=cycle)
    filled = np.bincount(span % cycle, np.isin(span, cells), minlength=cycle)
    misses, trials = (filled * (seen - filled) / np.maximum(seen - 1, 1)).sum(), filled[seen > 1].sum()
    return filled / np.maximum(seen, 1), float((misses + 0.5) / (trials + 1))


def _cells(moments: Hours | np.datetime64, unit: str) -> Any:
    return np.asarray(moments).astype(f"datetime64[{unit}]").astype(np.int64)


def _hour(day: date) -> np.datetime64:
    return np.datetime64(day, "h")
