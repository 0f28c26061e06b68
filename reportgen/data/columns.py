"""Decides what kind of column a source's cells make, given what the spec says and needs."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reportgen.data.categories import read_categories
from reportgen.data.cells import RawColumn
from reportgen.data.dates import read_dates
from reportgen.data.numbers import read_numbers
from reportgen.problems import InputError
from reportgen.spec.model import ColumnOptions, Dataset, Need
from reportgen.table import Column


def typed_column(raw: RawColumn, need: Need, options: ColumnOptions, dataset: Dataset) -> Column:
    return replace(_typed(raw, need, options, dataset), label=options.label, unit=options.unit)


def _typed(raw: RawColumn, need: Need, options: ColumnOptions, dataset: Dataset) -> Column:
    if need == "group":
        return read_categories(raw, options.levels, names_groups=True)
    kind = need if need in ("number", "category") else options.type or ("category" if options.levels else None)
    try:
        if kind == "number" or (kind is None and raw.stored_as != "date" and not _has_leading_zeros(raw)):
            values = read_numbers(raw, dataset.decimal, required=kind == "number")
            if values is not None:
                return Column("number", values)
        if kind in ("date", None):
            values = read_dates(raw, dataset.date_format, required=kind == "date")
            if values is not None:
                return Column("date", values)
    except InputError:
        if need != "as written" or kind:
            raise
    return read_categories(raw, options.levels)


def _has_leading_zeros(raw: RawColumn) -> bool:
    """Then it holds identifiers, which are not numbers."""
    if raw.stored_as != "text":
        return False
    padded = f"{raw.stored} LIKE '0%' AND regexp_full_match({raw.stored}, '0[0-9]+ *')"
    return bool(raw.cells.one(f"SELECT 1 FROM cells WHERE {padded} LIMIT 1"))


def identifiers(raw: RawColumn) -> NDArray[np.object_]:
    query = f"SELECT regexp_replace(coalesce({raw.text}, ''), '\\s+', ' ', 'g') AS v FROM cells"
    return np.asarray(raw.cells.connection.execute(query).fetchnumpy()["v"], dtype=object)
