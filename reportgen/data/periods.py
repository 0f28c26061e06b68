"""Cuts a dataset to a period, and fingerprints a period's rows so that a later revision of them can be seen."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.core.period import SQL_NAMES, Period, seconds_of
from reportgen.core.table import Column
from reportgen.data.completeness import Hours, hours_of, packed
from reportgen.data.stored import Stored, View
from reportgen.spec.dataset import Dataset

Positions = NDArray[np.intp]
_DAY = 86_400


def cut(view: View, period: Period | None, window: int) -> View:
    if not period or not view.time:
        return view
    times = view.time.values
    inside = (times >= seconds_of(period.window_start(window))) & (times < seconds_of(period.end))
    return replace(
        view, kept=inside if view.kept is None else inside & view.kept, kept_in_any_period=view.kept, is_cut=True
    )


def period_params_of(dataset: Dataset) -> set[str]:
    """Those that its own SQL mentions."""
    texts = (*dataset.derive.values(), dataset.where, dataset.query, dataset.sql)
    return {name for name in SQL_NAMES if any(f"${name}" in text for text in filter(None, texts))}


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _bits(column: Column, rows: Positions) -> NDArray[np.uint64]:
    if column.kind != "category":
        return np.nan_to_num(column.values[rows] + 0.0, nan=np.inf).view(np.uint64)
    own = column.take(rows)
    hashes = b"".join(hashlib.sha256(level.encode()).digest()[:8] for level in (*own.levels, ""))
    return np.frombuffer(hashes, np.uint64)[own.values]


class Timeline:
    """One report's rows of a dataset, whatever their period."""

    def __init__(self, stored: Stored, view: View, rows: Positions | None) -> None:
        assert view.time is not None
        rows = np.arange(stored.row_count) if rows is None else rows
        rows = rows if view.kept_in_any_period is None else rows[view.kept_in_any_period[rows]]
        self._rows, self._time, self._times = rows, view.time, view.time.values[rows]
        self._columns = {
            f"{name} ({each.kind})": each
            for key, own in view.columns.items()
            if "\n\n" not in key
            for name, each in own.items()
        }
        meaning = stored.dataset.model_dump_json(
            include={"where", "derive", "stack", "missing", "time", "decimal", "date_format"}
        )
        self._reading = hashlib.sha256(
            repr((meaning, [each.missing for each in stored.dataset.columns.values() if each.missing])).encode()
        ).hexdigest()[:16]
        self._sees_the_past = not period_params_of(stored.dataset)

    @cached_property
    def _earliest(self) -> float:
        return float(np.fmin.reduce(self._times, initial=np.inf))

    def _rows_in(self, period: Period) -> Positions:
        return self._rows[(self._times >= seconds_of(period.start)) & (self._times < seconds_of(period.end))]

    def fingerprint(self, period: Period) -> dict[str, Any]:
        """It does not depend on the rows' order or place in the file."""
        rows = self._rows_in(period)
        salt = _mixed(_bits(self._time, rows))
        sums = {name: f"{int(_mixed(_bits(column, rows) ^ salt).sum()):016x}" for name, column in self._columns.items()}
        first = float(self._time.values[rows].min()) if len(rows) else None
        hours = packed(self.hours(period), period)
        return {"rows": len(rows), "first": first, "hours": hours, "reading": self._reading, "columns": sums}

    def hours(self, period: Period) -> Hours:
        return hours_of(self._times, period)

    def count(self, period: Period) -> int:
        return len(self._rows_in(period))

    def has_rolled_over(self, then: Mapping[str, Any]) -> bool:
        """Whether it now starts on a later day than a period's rows did, and not because it is read another way."""
        return (
            then["reading"] == self._reading and bool(then["rows"]) and self._earliest // _DAY > then["first"] // _DAY
        )

    def was_revised(self, period: Period, then: Mapping[str, Any]) -> bool:
        """A file that no longer reaches back that far has been rolled over, and not revised."""
        if (
            not self._sees_the_past
            or then["reading"] != self._reading
            or self._earliest > (then["first"] or seconds_of(period.end))
        ):
            return False
        now = self.fingerprint(period)
        return now["rows"] != then["rows"] or any(
            now["columns"].get(name, own) != own for name, own in then["columns"].items()
        )
