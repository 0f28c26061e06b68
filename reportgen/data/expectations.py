"""`expect`: stops a run whose data are too few, too old or too incomplete."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from reportgen.core.period import Period, seconds_of
from reportgen.core.problems import quoted
from reportgen.data.selection import Positions
from reportgen.data.stored import Stored, View
from reportgen.spec.fields import Objection
from reportgen.text import numerals

_REMEDY = "Check that the data are the latest and whole, or relax `expect`."


def _now(zone: str) -> float:
    """As a date column would hold it."""
    return datetime.now(ZoneInfo(zone)).replace(tzinfo=UTC).timestamp()


def _kept(view: View, rows: Positions | None) -> Positions | slice:
    if rows is None:
        return slice(None) if view.kept is None else np.flatnonzero(view.kept)
    return rows if view.kept is None else rows[view.kept[rows]]


def shortfalls(
    stored: Stored, view: View, period: Period | None, rows: Positions | None = None, is_split: bool = False
) -> Iterator[Objection]:
    """Of those among `rows` (None for all) that `where` and the period keep.

    Where all the rows are yet to be split, one group's missing values are left to stop that group alone.
    """
    expect, kept = stored.dataset.expect, _kept(view, rows)
    count = stored.row_count if isinstance(kept, slice) else len(kept)
    # An empty period before later rows may really be empty. One after the last row is data that have not come yet.
    if (
        period
        and view.is_cut
        and view.time
        and rows is None
        and "min_rows" not in expect.model_fields_set
        and not (view.time.values >= seconds_of(period.start)).any()
    ):
        remedy = "Check that the data are the latest. If a period may be empty, add `expect: {min_rows: 0}`."
        yield Objection((), f"The dataset {quoted(stored.name)} has no row from {period.name} or later.", remedy)
    if count < expect.min_rows:
        found = f"{count:,} in {period.name}" if period and view.is_cut else f"{count:,}"
        whose = ", but the dataset" if rows is None else " in each group, but this one"
        message = f"At least {expect.min_rows:,} rows were expected{whose} has {found}."
        yield Objection(("min_rows",), message, _REMEDY)
    if expect.max_age is not None and view.time:
        newest = float(np.fmax.reduce(view.time.values[kept], initial=-np.inf))
        if view.time.kind != "date":
            yield Objection(("max_age",), "The dataset's `time` does not hold dates.", "Name a column of dates.")
        elif (seconds_of(period.end) if period else _now(stored.zone)) - newest > expect.max_age:
            age = f"the newest row is from {numerals.date(newest)}" if np.isfinite(newest) else "no row has a date"
            yield Objection(("max_age",), f"The data are too old: {age}.", _REMEDY)
    used = {name: column for key, columns in view.columns.items() if key[0] != "\n" for name, column in columns.items()}
    for name, column in used.items() if expect.max_missing is not None and count and not is_split else ():
        if (share := int(np.count_nonzero(~replace(column, values=column.values[kept]).present)) / count) > (
            expect.max_missing or 0
        ):
            yield Objection(
                ("max_missing",), f"Too many values of {quoted(name)} are missing: {numerals.percent(share)}.", _REMEDY
            )
