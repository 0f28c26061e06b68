from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.core.period import Period
from reportgen.schedule.timetable import Timetable
from reportgen.spec.scheduling import Schedule

UNITS = ["day", "week", "month", "quarter", "year"]


def coming(now, count, **schedule):
    slots = Timetable(Schedule(**schedule)).coming(datetime.fromisoformat(now))
    return [(slot.period.name, f"{slot.due:%m-%d %H:%M}") for slot in islice(slots, count)]


@given(st.dates(date(1990, 1, 1), date(2100, 1, 1)), st.sampled_from(UNITS))
def test_periods_tile_the_calendar_and_their_names_lead_back_to_them(day, unit):
    period = Period.containing(day, unit)
    assert period.start <= day < period.end == Period.containing(period.end, unit).start
    assert Period.named(period.name) == period == period.shifted(7).shifted(-7)


def test_names_are_the_usual_ones():
    assert [Period.containing(date(2027, 1, 2), unit).name for unit in UNITS] == [
        "2027-01-02",
        "2026-W53",
        "2027-01",
        "2027-Q1",
        "2027",
    ]
    for name in ("2025-W53", "2026-13", "2026-Q5", "2026-02-30", "2026-00", "../2026"):
        with pytest.raises(ValueError):
            Period.named(name)


def test_a_time_that_the_clocks_skip_or_repeat_comes_once():
    berlin = {"cron": "30 2 * * *", "timezone": "Europe/Berlin"}
    assert coming("2026-03-28T00:00Z", 3, **berlin) == [
        ("2026-03-27", "03-28 01:30"),
        ("2026-03-28", "03-29 01:00"),
        ("2026-03-29", "03-30 00:30"),
    ]
    assert coming("2026-10-25T00:45Z", 1, **berlin) == [("2026-10-25", "10-26 01:30")]


@pytest.mark.parametrize("cron", ["@daily", "@hourly", "30 2 * * *", "*/10 23 * * *"])
@pytest.mark.parametrize("zone", ["America/Santiago", "America/Havana", "Australia/Lord_Howe", "America/New_York"])
def test_every_day_of_a_year_gets_one_run_after_its_end(cron, zone):
    timetable, now = Timetable(Schedule(cron=cron, timezone=zone)), datetime(2026, 1, 1, 12, tzinfo=UTC)
    slots = list(islice(timetable.coming(now), 365))
    for earlier, later in pairwise(slots):
        assert later.period.start == earlier.period.end == earlier.due.astimezone(timetable.zone).date()
    assert list(islice(timetable.passed(slots[-1].due + timedelta(seconds=1)), 365)) == slots[::-1]


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({"cron": "@monthly"}, [("2026-04", "05-01 00:00"), ("2026-05", "06-01 00:00")]),
        ({"cron": "0 9 5 1,4,7,10 *"}, [("2026-Q2", "07-05 09:00"), ("2026-Q3", "10-05 09:00")]),
        ({"cron": "@yearly"}, [("2026", "01-01 00:00"), ("2027", "01-01 00:00")]),
        ({"cron": "0 7 * * *", "period": "week"}, [("2026-W15", "04-13 07:00"), ("2026-W16", "04-20 07:00")]),
        ({"cron": "0 7 * * MON", "period": "day"}, [("2026-04-12", "04-13 07:00"), ("2026-04-19", "04-20 07:00")]),
    ],
)
def test_a_run_reports_on_the_last_whole_period(schedule, expected):
    assert coming("2026-04-07T12:00Z", 2, **schedule) == expected


@pytest.mark.parametrize("cron", ["*/30 2 * * *", "0,30 2 * * *", "* 2 * * *", "30 2 * * *"])
def test_an_hour_that_the_clocks_skip_loses_no_period(cron):
    timetable = Timetable(Schedule(cron=cron, timezone="Europe/Berlin"))
    slots = list(islice(timetable.coming(datetime(2026, 3, 27, 12, tzinfo=UTC)), 3))
    assert [slot.period.name for slot in slots] == ["2026-03-27", "2026-03-28", "2026-03-29"]
    assert slots[1].due == datetime(2026, 3, 29, 1, tzinfo=UTC)
