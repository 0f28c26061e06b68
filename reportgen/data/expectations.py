"""`expect`: stops a run whose data are too few, too old or too incomplete."""

import time
from collections.abc import Iterator

import numpy as np

from reportgen import numerals
from reportgen.data.stored import Stored, View
from reportgen.period import Period, seconds_of
from reportgen.problems import quoted
from reportgen.spec.fields import Objection

_REMEDY = "Check that the data are the latest and whole, or relax `expect`."


def shortfalls(stored: Stored, view: View, period: Period | None) -> Iterator[Objection]:
    """Of the rows that `where` and the period keep."""
    expect, kept = stored.dataset.expect, slice(None) if view.kept is None else view.kept
    count = stored.row_count if view.kept is None else int(np.count_nonzero(view.kept))
    # An empty period before later rows may really be empty. One after the last row is data that have not come yet.
    if (
        period
        and view.is_cut
        and view.time
        and "min_rows" not in expect.model_fields_set
        and not (view.time.values >= seconds_of(period.start)).any()
    ):
        remedy = "Check that the data are the latest. If a period may be empty, add `expect: {min_rows: 0}`."
        yield Objection((), f"The dataset {quoted(stored.name)} has no row from {period.name} or later.", remedy)
    if count < expect.min_rows:
        found = f"{count:,} in {period.name}" if period and view.is_cut else f"{count:,}"
        message = f"At least {expect.min_rows:,} rows were expected, but the dataset has {found}."
        yield Objection(("min_rows",), message, _REMEDY)
    if expect.max_age is not None and view.time:
        newest = float(np.fmax.reduce(view.time.values[kept], initial=-np.inf))
        if view.time.kind != "date":
            yield Objection(("max_age",), "The dataset's `time` does not hold dates.", "Name a column of dates.")
        elif (seconds_of(period.end) if period else time.time()) - newest > expect.max_age:
            age = f"the newest row is from {numerals.date(newest)}" if np.isfinite(newest) else "no row has a date"
            yield Objection(("max_age",), f"The data are too old: {age}.", _REMEDY)
    used = {name: column for key, columns in view.columns.items() if key[0] != "\n" for name, column in columns.items()}
    for name, column in used.items() if expect.max_missing is not None and count else ():
        if (share := int(np.count_nonzero(~column.present[kept])) / count) > (expect.max_missing or 0):
            yield Objection(
                ("max_missing",), f"Too many values of {quoted(name)} are missing: {numerals.percent(share)}.", _REMEDY
            )
