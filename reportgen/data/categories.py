"""Reads a column of cells as levels and codes."""

import re
from collections.abc import Sequence

import numpy as np

from reportgen.core.problems import quoted, suggestion
from reportgen.core.sorting import natural_key
from reportgen.core.table import Column
from reportgen.data.cells import SPREADSHEET_ERRORS, RawColumn
from reportgen.data.names import tidy

# Fewer than in a number column: "None" and "-" are ordinary answers.
_MISSING = {"NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "\\N", *SPREADSHEET_ERRORS}
_NAMES = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null")
"""In a batch's column these name groups: a report too many does less harm than one that is never made."""

# No leading zeros and no more digits than a float holds: 007 and 7 are different codes.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?")


def read_categories(column: RawColumn, declared: Sequence[str], names_groups: bool = False) -> Column:
    cells = column.cells
    spellings = f"spellings_{column.position}"
    cells.connection.execute(
        f"CREATE OR REPLACE TEMP TABLE {spellings} AS SELECT cell, row_number() OVER () AS code "
        f"FROM (SELECT DISTINCT {column.stored} AS cell FROM cells WHERE {column.stored} IS NOT NULL)"
    )
    query = f"SELECT coalesce({column.text}, '') FROM (SELECT cell AS {column.stored}, code FROM {spellings})"
    texts = ["", *(tidy(text) for (text,) in cells.connection.execute(f"{query} ORDER BY code").fetchall())]
    found = cells.connection.execute(
        f"SELECT cells.rowid AS row, code FROM cells JOIN {spellings} ON {column.stored} = cell"
    ).fetchnumpy()
    spelling_of_row = np.zeros(cells.row_count, dtype=np.int32)
    spelling_of_row[found["row"]] = found["code"]

    declared = [tidy(level) for level in declared]
    filled = set(texts) - _missing_among(set(texts), column.missing, [*declared, *_NAMES] if names_groups else declared)
    named = column.value_labels
    if not declared and named and filled & named.keys():
        # A value without a label of its own follows those that have one.
        used = [*(code for code in named if code in filled), *sorted(filled - named.keys(), key=natural_key)]
        declared = list(dict.fromkeys(named.get(code, code) for code in used))
    numbers = bool(filled) and all(map(_PLAIN_NUMBER.fullmatch, filled))
    # 2 and 2.0 are one level, but 1.1 and 1.10 may be two versions, so only a zero fraction is dropped.
    level_of = {text: re.sub(r"[.,]0{1,2}$", "", text) if numbers and text not in declared else text for text in filled}
    level_of |= {code: label for code, label in named.items() if code in filled and label in declared}
    levels = declared or sorted(set(level_of.values()), key=_numeric_key if numbers else natural_key)
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.array([code_of.get(level_of[text], -2) if text in filled else -1 for text in texts], dtype=np.int32)
    values = codes[spelling_of_row]
    if (codes == -2).any():
        row = int(np.argmax(values == -2))
        cell = texts[spelling_of_row[row]]
        message = f"The column {quoted(column.name)} has {quoted(cell)}, which its `levels` do not list."
        raise cells.refusal(row, message, f"{suggestion(cell, levels)} Otherwise add it to `levels` or `missing`.")
    return Column("category", values, tuple(levels), ordered=bool(declared) or numbers)


def _numeric_key(level: str) -> tuple[float, str]:
    return float(level.replace(",", ".")), level


def _missing_among(texts: set[str], codes: Sequence[str], declared: Sequence[str]) -> set[str]:
    usual = _MISSING - set(declared)
    neighbours = texts - _MISSING - {""}
    # Beside EU or APAC, NA is a place. Beside YES and NO it is not.
    if neighbours - {"YES", "NO", "OK", "TRUE", "MALE"} == neighbours and any(len(text) == 2 for text in neighbours):
        usual -= {"NA"} if all(re.fullmatch("[A-Z]{2,5}", text) for text in neighbours) else set()
    elif neighbours & {"EMEA", "APAC", "LATAM"}:
        usual -= {"NA"}
    values = {_numeric_key(code)[0] for code in codes if _PLAIN_NUMBER.fullmatch(code)}
    by_value = {text for text in texts if values and _PLAIN_NUMBER.fullmatch(text) and _numeric_key(text)[0] in values}
    return {"", *usual, *codes, *by_value}
