"""Cuts a dataset's view down to one report's rows, leaving no trace of the others."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.core.table import Column, Table
from reportgen.data.stored import Stored, View
from reportgen.data.suspicions import suspicions

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    rows: dict[tuple[str, ...], Positions]
    """Of each group that `where` leaves a row in, in the order of the levels. They include the rows it leaves out."""
    ungrouped: int
    """Wanted rows that lack a value to be grouped by."""
    absent: dict[tuple[str, ...], Positions]
    """The other groups, which have rows only outside the period or the `where`."""


def split(view: View) -> Split:
    codes = np.array([column.values for column in view.by])
    keys = codes[0].astype(np.int64)
    for column, inner in zip(view.by[1:], codes[1:], strict=True):
        # Numbering the combinations afresh keeps them within 64 bits.
        keys = np.unique(keys * (len(column.levels) + 1) + inner + 1, return_inverse=True)[1]
    keys += 1
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    groups, absent, ungrouped = {}, {}, 0
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(order) else ():
        first, wanted = codes[:, rows[0]], kept_count(view, rows)
        if first.min() < 0:
            ungrouped += wanted
            continue
        values = tuple(column.levels[code] for column, code in zip(view.by, first, strict=True))
        if wanted:
            groups[values] = rows
        else:
            absent[values] = rows
    return Split(groups, ungrouped, absent)


def kept_count(view: View, rows: Positions) -> int:
    return len(rows) if view.kept is None else int(np.count_nonzero(view.kept[rows]))


def select(
    stored: Stored, view: View, rows: Positions | None, analyses: Collection[str], identifies: bool
) -> tuple[dict[str, Table], dict[str, Any]]:
    """Each analysis's table of these rows (None for all), and an account of their source.

    The account of some rows says nothing that depends on the rows that are left out.
    """
    count = stored.row_count if rows is None else len(rows)
    whole = rows is None and view.kept is None
    positions = np.empty(0, dtype=np.intp) if whole else np.arange(count) if rows is None else rows
    kept = None if view.kept is None else view.kept[positions]
    wanted = count if kept is None else int(np.count_nonzero(kept))
    taken: dict[int, Column] = {}
    tables = {}
    for key in (key for key in view.columns if key in analyses):
        own, columns = view.kept_by_analysis.get(key), view.columns[key]
        if whole and own is None:
            tables[key] = Table(columns, count, view.ids, stored.header, identifies=identifies)
            continue
        mask = kept
        if own is not None:
            positions = np.arange(count) if rows is None else rows
            mask = own[positions] if kept is None else own[positions] & kept
        chosen = positions if mask is None else positions[mask]
        shared = taken if own is None else {}
        for column in columns.values():
            if id(column) not in shared:
                shared[id(column)] = column.take(chosen)
        tables[key] = Table(
            {name: shared[id(column)] for name, column in columns.items()},
            len(chosen),
            tuple(values[chosen] for values in view.ids),
            stored.header,
            None if mask is None else np.flatnonzero(mask) + 1,
            wanted - len(chosen),
            rows is not None,
            identifies,
        )

    dataset = stored.dataset
    account = stored.how_read | {"rows": count, "derive": dataset.derive, "where": dataset.where}
    account |= {"filtered_rows": count - wanted, "own_rows": rows is not None}
    if view.is_cut and view.time:
        timeless = positions if view.kept_in_any_period is None else positions[view.kept_in_any_period[positions]]
        undated = int(np.count_nonzero(np.isnan(view.time.values[timeless])))
        account |= {"filtered_rows": count - len(timeless), "undated_rows": undated}
        account["other_periods_rows"] = len(timeless) - undated - wanted
    if rows is not None:
        checksum = hashlib.sha256("".join(table.digest for table in tables.values()).encode()).hexdigest()
        account |= {"sha256": checksum, "encoding": None, "decimal": None, "empty_rows": 0, "files": None}
    notices = (
        [] if rows is not None else [f"{Path(each.file).name}: {each.message} {each.remedy}" for each in stored.notices]
    )
    return tables, account | {"notices": notices + suspicions(tables)}
