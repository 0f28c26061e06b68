"""Decides what kind of column a source's cells make, given what the spec says and needs."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reportgen.core.problems import InputError
from reportgen.core.table import Column
from reportgen.data.categories import read_categories
from reportgen.data.cells import RawColumn, literal
from reportgen.data.dates import read_dates
from reportgen.data.numbers import decimal_marks, read_numbers
from reportgen.spec.analysis import Need
from reportgen.spec.dataset import ColumnOptions, Dataset


def typed_column(raw: RawColumn, need: Need, options: ColumnOptions, dataset: Dataset) -> Column:
    return replace(_typed(raw, need, options, dataset), label=options.label, unit=options.unit)


def _typed(raw: RawColumn, need: Need, options: ColumnOptions, dataset: Dataset) -> Column:
    if need == "group":
        return read_categories(raw, options.levels, names_groups=True)
    kind = (
        need
        if need in ("number", "category")
        else options.type or ("category" if options.levels or _is_coded(raw) else None)
    )
    try:
        for each in [kind] if kind else _likely_kinds(raw):
            if each == "number" and (values := read_numbers(raw, dataset.decimal, required=bool(kind))) is not None:
                return Column("number", values)
            if (
                each == "date"
                and (values := read_dates(raw, dataset.date_format, options.latest_year, required=bool(kind)))
                is not None
            ):
                return Column("date", values)
    except InputError:
        if need != "as written" or kind:
            raise
    return read_categories(raw, options.levels)


def _likely_kinds(raw: RawColumn) -> list[str]:
    """In the order to try them: to find that dates are no numbers takes longer than to read them."""
    if raw.stored_as == "date" or _holds_identifiers(raw):
        return ["date"]
    cells = raw.first_cells() if raw.stored_as == "text" else ()
    return ["date", "number"] if cells and not any(map(decimal_marks, cells)) else ["number", "date"]


def _is_coded(raw: RawColumn) -> bool:
    """Whether the source has a label for every value, and not just for the ends of a scale."""
    if not raw.value_labels:
        return False
    codes = ", ".join(map(literal, raw.value_labels))
    return not raw.cells.one(f"SELECT 1 FROM cells WHERE {raw.text} NOT IN ({codes}) LIMIT 1")


def _holds_identifiers(raw: RawColumn) -> bool:
    """Leading zeros, or more digits than a float keeps apart."""
    stored = raw.stored
    if raw.stored_as == "text":
        condition = (
            f"({stored} LIKE '0%' OR length({stored}) > 15) AND regexp_full_match({stored}, '(0[0-9]+|[0-9]{{16,}}) *')"
        )
    elif raw.is_integer:
        condition = f"{stored} NOT BETWEEN -999999999999999 AND 999999999999999"
    else:
        return False
    return bool(raw.cells.one(f"SELECT 1 FROM cells WHERE {condition} LIMIT 1"))


def identifiers(raw: RawColumn) -> NDArray[np.object_]:
    return raw.cells.values(f"regexp_replace(coalesce({raw.text}, ''), '\\s+', ' ', 'g')").astype(object, copy=False)
