"""Reads a data file as a run would, and says what each column could be used for."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.analyses.catalogue import OPTION_MODELS
from reportgen.analyses.describe.options import Options, names_an_identifier
from reportgen.analyses.describe.selection import is_identifier_or_text
from reportgen.core.problems import InputError, Problem
from reportgen.core.table import Column
from reportgen.data.cells import Reader, connect
from reportgen.data.delimited import HeaderOfNumbers
from reportgen.data.loading import load_data
from reportgen.data.names import Header, folded
from reportgen.data.numbers import decimal_marks
from reportgen.data.opening import open_source
from reportgen.data.sandbox import identifier
from reportgen.data.suspicions import likely_codes
from reportgen.spec.assembly import assemble
from reportgen.spec.model import Spec
from reportgen.spec.source import Source

MOST_LEVELS = 15
"""Of a category whose levels are worth comparing."""
_NUMBERING = re.compile(
    r"(\b(no|nr|number|code|key|sku)|^(index|row|case|subject|participant|respondent|account|unnamed \d+))$",
    re.IGNORECASE,
)
# As the last word only: Total Recall is a row of its own.
_TOTAL = re.compile(r"\b(totals?|subtotal|insgesamt|gesamt|summe):?$", re.IGNORECASE)
_CALENDAR = re.compile(r"year|yr|jahr|année|año", re.IGNORECASE)


@dataclass
class Survey:
    options: dict[str, Any]
    """What the dataset needs to be read rightly."""
    rows: int = 0
    columns: dict[str, Column] = field(default_factory=dict)
    """Those that are worth analysing."""
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """By the reason."""
    unreadable: list[Problem] = field(default_factory=list)
    """Why a run would refuse some columns."""
    time: str | None = None
    times: int = 0
    """How many different ones there are."""
    id: str | None = None

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, column in self.columns.items() if column.kind == kind]


def _spec(options: dict[str, Any], columns: list[str]) -> Spec:
    """With an analysis for each column, so that one that cannot be read costs no other."""
    content = {"datasets": {"data": options}, "analyses": {"all": {"type": "describe"}}}
    spec, problems = assemble(Source(content), OPTION_MODELS)
    if problems:
        raise InputError(*problems)
    return replace(spec, analyses={name: Options(type="describe", data="data", columns=(name,)) for name in columns})


def _names(found: Survey) -> list[str]:
    """Gives the options their own names if the first row is data. Years in a row, though, are a header."""
    options = found.options

    def opened(more: dict[str, Any]) -> Reader:
        try:
            with connect() as connection:
                return open_source(connection, _spec(options | more, []), "data", None, [], {})
        except HeaderOfNumbers as error:
            return opened({"header": error.problems[0].line})

    reader = opened({})
    if len(first := reader.names[0].split()) > 2 and all(map(decimal_marks, first)):
        options["delimiter"] = " "
        reader = opened({})
    numbers = [name for name in reader.names if decimal_marks(name)]
    are_years = all(re.fullmatch(r"(19|20)\d\d", name.strip()) for name in numbers)
    if reader.how_read["format"] in ("text", "workbook") and 2 * len(numbers) > len(reader.names) and not are_years:
        options |= {"header": False, "names": [f"column{number}" for number in range(1, len(reader.names) + 1)]}
    elif len(numbers) == len(reader.names):
        options["header"] = reader.how_read.get("header_line")
    header = Header(options.get("names", reader.names))
    counts = Counter(map(folded, header.names))
    if twins := [name for name in header.names if name and counts[folded(name)] > 1]:
        found.skipped["sharing a name"] = list(dict.fromkeys(twins))
    return [name for name in header.names if name and counts[folded(name)] == 1]


def _read(found: Survey, wanted: str | None) -> dict[str, Column]:
    names = _names(found)
    loaded = load_data(_spec(found.options, names), {}, {}, None)
    if not (stored := loaded.stored.get("data")):
        raise InputError(*loaded.problems)
    columns = {name: each for own in stored.columns.values() for name, each in own.items() if isinstance(each, Column)}
    if refused := [name for name in names if name not in columns]:
        if not columns or folded(wanted or "") in map(folded, refused):
            raise InputError(*loaded.problems)
        found.skipped["unreadable"], found.unreadable = refused, loaded.problems
    if not columns or not stored.row_count:
        raise InputError(Problem("The file has no rows to analyse.", "Check that it is the right file."))
    return columns


def _without_a_spec(problem: Problem, path: Path) -> Problem:
    """There is none yet to point at or to change."""
    remedy = "Name one with --sheet." if "`sheet`" in problem.remedy else problem.remedy
    remedy = "Name a data file." if "spec's folder" in remedy else remedy
    file = str(path) if problem.file.startswith("spec.") or not problem.file else problem.file
    return replace(problem, remedy=remedy, file=file)


def survey(path: Path, wanted: str | None, sheet: str | None) -> Survey:
    """The `wanted` column is kept whatever it looks like."""
    found = Survey({"path": str(path), "sheet": sheet})
    try:
        columns = _read(found, wanted)
    except InputError as error:
        raise InputError(*(_without_a_spec(each, path) for each in error.problems)) from None
    columns = _without_codes(found, _without_totals(found, columns))
    for name, column in columns.items():
        found.rows = len(column.values)
        if reason := _sort_out(found, name, column) if folded(name) != folded(wanted or "") else None:
            found.skipped.setdefault(reason, []).append(name)
        elif name != found.time:
            found.columns[name] = column
    return found


def _without_totals(found: Survey, columns: dict[str, Column]) -> dict[str, Column]:
    for name, column in columns.items():
        codes = [code for code, level in enumerate(column.levels) if len(level) < 30 and _TOTAL.search(level)]
        if 0 < len(codes) <= 3 and (totals := np.isin(column.values, codes)).mean() < 0.25:
            levels = ", ".join("'" + column.levels[code].replace("'", "''") + "'" for code in codes)
            found.options["where"] = f"coalesce({identifier(name)}, '') NOT IN ({levels})"
            return {key: each.take(np.flatnonzero(~totals)) for key, each in columns.items()}
    return columns


def _without_codes(found: Survey, columns: dict[str, Column]) -> dict[str, Column]:
    """A negative code that one column shows plainly is a code in all of them."""
    own = {name: likely_codes(column) for name, column in columns.items() if column.kind == "number"}
    shared = sorted({code for codes in own.values() for code in codes if code < -9})
    if shared:
        found.options["missing"] = [int(code) if code % 1 == 0 else code for code in shared]
    cleared = {
        name: replace(
            columns[name], values=np.where(np.isin(columns[name].values, shared), np.nan, columns[name].values)
        )
        for name in own
    }
    return columns | cleared if shared else columns


def _sort_out(found: Survey, name: str, column: Column) -> str | None:
    """Why it is not to be analysed. It may still become the survey's `time` or `id`."""
    filled = column.values[column.present]
    distinct = len(column.levels) if column.kind == "category" else len(np.unique(filled))
    if distinct < 2:
        return "never varying"
    if column.kind == "date" or (column.kind == "number" and _CALENDAR.fullmatch(name) and distinct > 5):
        if found.time:
            return "further dates"
        found.time, found.times = name, distinct
        return None
    # A code with a few levels is a category like any other.
    is_numbering = _NUMBERING.search(re.sub(r"[\W_]+", " ", name).strip()) and (
        distinct > MOST_LEVELS if column.kind == "category" else not (filled % 1).any()
    )
    if not (names_an_identifier(name) or is_numbering or is_identifier_or_text(column)):
        return "mostly empty" if 2 * len(filled) < len(column.values) else None
    # Names and addresses of people stay out of the report, even as the names of rows.
    is_impersonal = re.search(r"(\b|_|[a-z](?=I))id$", name, re.IGNORECASE) or is_numbering
    if not found.id and is_impersonal and distinct == len(column.values):
        found.id = name
    return "identifiers or free text"
