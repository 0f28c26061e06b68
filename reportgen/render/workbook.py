"""The results as a workbook: numbers at full precision, and text that is never taken for a formula."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import xlsxwriter

from reportgen.document.theme import current_theme
from reportgen.document.wording import check_title, term
from reportgen.render.results_file import trust_of
from reportgen.result import Result
from reportgen.table import Column, Table
from reportgen.variable import Variable

# Excel's limit, less the heading and a note.
_MOST_ROWS = 1_048_574
_EXCEL_EPOCH_DAYS = 25_569
_COLUMNS = {
    "estimates": {
        "name": "name",
        "term": "term",
        "value": "estimate",
        "se": "se",
        "low": "low",
        "high": "high",
        "method": "method",
    },
    "tests": {
        "name": "name",
        "term": "term",
        "statistic": "statistic",
        "df1": "df",
        "df2": "df_error",
        "p": "p",
        "p_adjusted": "p_adjusted",
        "method": "method",
    },
}


class _Book:
    def __init__(self, file: io.BytesIO, title: str, now: datetime) -> None:
        self.book = xlsxwriter.Workbook(file, {"constant_memory": True})
        self.book.set_properties({"title": title, "created": now.replace(tzinfo=None)})
        self._heading = self.book.add_format({"bold": True, "bottom": 1, "font_color": current_theme().accent})
        self._formats = {
            "prose": {"text_wrap": True, "valign": "top"},
            "day": {"num_format": "yyyy-mm-dd"},
            "time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
        }

    def sheet(
        self, name: str, headings: Sequence[str], rows: Iterable[Sequence[Any]], kinds: Mapping[int, str]
    ) -> None:
        sheet = self.book.add_worksheet(re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", name)[:31].strip())
        sheet.freeze_panes(1, 0)
        for place, heading in enumerate(headings):
            kind = kinds.get(place, "")
            width = {"prose": 90, "name": 32, "time": 20}.get(kind, min(max(len(heading) + 3, 13), 40))
            sheet.set_column(
                place, place, width, self.book.add_format(self._formats[kind]) if kind in self._formats else None
            )
            sheet.write_string(0, place, heading, self._heading)
        for number, row in enumerate(rows, 1):
            for place, value in enumerate(row):
                if isinstance(value, str):
                    # xlsxwriter would take <r>...</r> for its own rich-text markup.
                    sheet.write_string(number, place, f"{value} " if value.startswith("<r>") else value)
                elif value is not None and math.isfinite(value):
                    sheet.write_number(number, place, value)


def workbook(results: Mapping[str, Any], by_task: Mapping[str, tuple[Table, Result]], now: datetime) -> bytes:
    book = _Book(file := io.BytesIO(), results["title"], now)
    entries = {**results.get("comparisons", {}), **results["analyses"]}
    findings = (
        [name, each["title"], term(f"trust_{trust_of(each)}"), each["headline"]] for name, each in entries.items()
    )
    book.sheet(
        term("findings"),
        [term(key) for key in ("analysis", "title", "trust", "headline")],
        findings,
        {1: "name", 3: "prose"},
    )
    if "reports" in results:
        groups = (
            [", ".join(each["batch"].values()), each["rows"], term(f"trust_{each['verdict']}")]
            for each in results["reports"]
        )
        book.sheet(term("groups"), [term(key) for key in ("group", "rows", "trust")], groups, {0: "name"})
    for kind, columns in _COLUMNS.items():
        rows = (
            (name, row | dict(zip(("df1", "df2"), row.get("df", ()), strict=False)))
            for name, each in entries.items()
            for row in each[kind]
        )
        cells = ([name, *map(row.get, columns)] for name, row in rows)
        book.sheet(term(kind), [term("analysis"), *map(term, columns.values())], cells, {1: "name", 2: "name"})
    checks = (
        [name, check_title(row["name"]), term(f"verdict_{row['verdict']}"), row["message"]]
        for name, each in entries.items()
        for row in each["checks"]
    )
    book.sheet(term("checks"), [term(key) for key in ("analysis", "name", "trust", "message")], checks, {3: "prose"})
    for number, (name, (table, result)) in enumerate(by_task.items(), 1):
        if result.by_row:
            _rows_sheet(book, f"{number} {name}", table, result.by_row)
    book.book.close()
    return file.getvalue()


def _rows_sheet(book: _Book, name: str, table: Table, by_row: Mapping[str, Any]) -> None:
    """Fitted rows are in the file's order; a `table`, which has no more than positions, keeps its own."""
    positions = np.arange(table.row_count) if by_row["position"] is None else by_row["position"]
    order = (np.argsort(positions) if len(by_row) > 1 else np.arange(len(positions)))[:_MOST_ROWS]
    shown, columns = positions[order], list[tuple[str, str, Iterable[Any]]]()
    if table.identifies:
        columns.append((term("row"), "", map(table.number_of, shown)))
        columns += [(term("row_id"), "name", map(str, table.row_names(shown)))] if table.ids else []
    columns += [
        (Variable(key, each.label, each.unit).axis, *_cells(each, shown)) for key, each in table.columns.items()
    ]
    columns += [(term(key), "", values[order].tolist()) for key, values in by_row.items() if key != "position"]

    def rows() -> Iterator[Sequence[Any]]:
        yield from zip(*(values for _, _, values in columns), strict=True)
        yield from [[term("rows_cut", shown=len(shown), total=len(positions))]] * (len(shown) < len(positions))

    book.sheet(name, [heading for heading, _, _ in columns], rows(), dict(enumerate(kind for _, kind, _ in columns)))


def _cells(column: Column, rows: Any) -> tuple[str, list[Any]]:
    values = column.values[rows]
    if column.kind == "category":
        return "", [column.levels[code] if code >= 0 else None for code in values.tolist()]
    if column.kind == "date":
        return "time" if np.nansum(values % 86_400) else "day", (values / 86_400 + _EXCEL_EPOCH_DAYS).tolist()
    return "", values.tolist()
