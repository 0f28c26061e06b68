import numpy as np
import pytest

from reportgen.core.period import Period
from reportgen.data.completeness import gap_in, hours_of, packed, unpacked

HOURS = np.arange(np.datetime64("2023-01-02T00"), np.datetime64("2026-07-01T00"))
DAYS, CLOCK = HOURS.astype("datetime64[D]"), HOURS.astype(int) % 24
WEEKDAY = (DAYS.astype(int) + 3) % 7
RHYTHMS = {
    "daily": CLOCK == 0,
    "working days": (CLOCK == 0) & (WEEKDAY < 5),
    "shop hours": (CLOCK >= 9) & (CLOCK < 18) & (WEEKDAY < 6),
    "mondays": (CLOCK == 0) & (WEEKDAY == 0),
    "first of the month": HOURS.astype("datetime64[M]") == HOURS,
    "end of the month": (CLOCK == 0) & ((DAYS + 1).astype("datetime64[M]") == DAYS + 1),
}


def gap(marked, period, until=None):
    hours = HOURS[marked & (np.datetime64(until or period.end) > HOURS)]
    return gap_in(hours_of(hours.astype("datetime64[s]").astype(float), period), period)


@pytest.mark.parametrize("rhythm", RHYTHMS)
@pytest.mark.parametrize(("last", "count"), [("2026-06-30", 70), ("2026-W26", 70), ("2026-06", 38), ("2026-Q2", 13)])
def test_no_calendar_makes_whole_data_look_incomplete(rhythm, last, count):
    periods = [Period.named(last).shifted(-back) for back in range(count)]
    assert [each.name for each in periods if gap(RHYTHMS[rhythm], each)] == []


@pytest.mark.parametrize(
    ("rhythm", "period", "until"),
    [
        ("daily", "2026-W14", "2026-04-05"),
        ("daily", "2026-03", "2026-03-31"),
        ("daily", "2026-03-31", "2026-03-31"),
        ("working days", "2026-W14", "2026-04-03"),
        ("working days", "2026-05", "2026-05-29"),
        ("shop hours", "2026-W14", "2026-04-04T12"),
        ("shop hours", "2026-04-02", "2026-04-02T15"),
        ("mondays", "2026-Q1", "2026-03-20"),
        ("first of the month", "2025", "2025-11-15"),
    ],
)
def test_an_early_end_is_seen(rhythm, period, until):
    assert gap(RHYTHMS[rhythm], Period.named(period), until).is_open


@pytest.mark.parametrize("share", [0.1, 0.3, 0.6, 0.9, 0.98])
@pytest.mark.parametrize("rhythm", ["daily", "shop hours"])
def test_days_that_come_by_chance_seldom_raise_an_alarm(rng, rhythm, share):
    weeks = [Period.named("2026-W26").shifted(-back) for back in range(170)]
    marked = RHYTHMS[rhythm] & (rng.random(len(HOURS) // 24) < share).repeat(24)
    assert np.mean([bool(gap(marked, week)) for week in weeks]) < 0.05


@pytest.mark.parametrize("per_day", [0.5, 3, 30])
def test_nor_do_times_that_come_by_chance(rng, per_day):
    marked = RHYTHMS["shop hours"] & (rng.poisson(per_day / 9, len(HOURS)) > 0)
    assert np.mean([bool(gap(marked, Period.named("2026-W26").shifted(-back))) for back in range(170)]) < 0.05


def test_later_rows_close_a_gap_and_only_a_large_one_is_noted():
    week = Period.named("2026-W14")

    def without(first):
        hole = (np.datetime64(first) <= DAYS) & (np.datetime64(week.end) > DAYS)
        return gap(RHYTHMS["daily"] & ~hole, week, "2026-04-07")

    assert (without("2026-04-05"), without("2026-04-01").empty_days) == (None, 5)


def test_a_periods_hours_survive_packing():
    month, hours = Period.named("2026-02"), HOURS[RHYTHMS["shop hours"]]
    assert (
        unpacked(packed(hours, month), month).tolist()
        == hours[hours.astype("datetime64[M]") == np.datetime64("2026-02")].tolist()
    )


def test_one_group_among_many_needs_a_longer_silence():
    week, hours = Period.named("2026-W14"), HOURS[RHYTHMS["daily"]]
    ends = (np.datetime64(f"2026-04-0{day}") for day in (5, 3))
    assert [bool(gap_in(hours[hours < end], week, groups=100)) for end in ends] == [False, True]
