"""The results as a workbook: numbers unrounded, and text that is never taken for a formula."""

import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import xlsxwriter

from reportgen.core.table import Column, Table
from reportgen.document.theme import current_theme
from reportgen.document.wording import check_title, term
from reportgen.render.results_file import notices_of, trust_of
from reportgen.result import Result
from reportgen.text.labels import Variable

# Excel's limits. One more row is the heading.
MOST_ROWS = 1_048_575
_LONGEST_TEXT = 32_767
_LONGEST_NAME = 31
_NOT_IN_NAME = re.compile(r"[\[\]:*?/\\'\x00-\x1f\ufffe\uffff]")
_RESERVED_NAME = "history"
_EPOCH_DAYS = 25_569
# 1 March 1900. Excel miscounts the days before it, and has none before that year.
_FIRST_DAY = 61
_DAY = 86_400

_ROWS_AT_ONCE = 20_000
_WIDTHS = {"prose": 90, "name": 32, "time": 20}
_FORMATS: dict[str, dict[str, Any]] = {
    "": {},
    "day": {"num_format": "yyyy-mm-dd"},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "prose": {"text_wrap": True},
    "name": {"text_wrap": True},
}

SheetColumn = tuple[str, str]
"""A column's title and its kind, which sets its width and format."""


class _Book:
    def __init__(self, file: io.BytesIO, title: str, now: datetime) -> None:
        self._book = xlsxwriter.Workbook(file, {"constant_memory": True})
        self._book.set_properties({"title": title, "created": now.astimezone(UTC).replace(tzinfo=None)})
        self._heading = self._book.add_format({"bold": True, "bottom": 1, "font_color": current_theme().accent})
        self._formats = {kind: self._book.add_format({"valign": "top", **look}) for kind, look in _FORMATS.items()}
        self._taken = {_RESERVED_NAME}

    def add(self, name: str, headings: Sequence[SheetColumn], rows: Iterable[Sequence[Any]]) -> None:
        """On as many sheets as the rows need."""
        sheet, line = self._sheet(name, headings), 0
        for row in rows:
            if line == MOST_ROWS:
                sheet, line = self._sheet(name, headings), 0
            line += 1
            for place, value in enumerate(row):
                if isinstance(value, str):
                    _write_text(sheet, line, place, value)
                elif value is not None and math.isfinite(value):
                    sheet.write_number(line, place, value)

    def close(self) -> None:
        self._book.close()

    def _sheet(self, name: str, headings: Sequence[SheetColumn]) -> Any:
        sheet = self._book.add_worksheet(self._free_name(name))
        sheet.freeze_panes(1, 0)
        for place, (title, kind) in enumerate(headings):
            width = _WIDTHS.get(kind, min(max(len(title) + 3, 15), 40))
            sheet.set_column(place, place, width, self._formats[kind])
            _write_text(sheet, 0, place, title, self._heading)
        return sheet

    def _free_name(self, wanted: str) -> str:
        stem = _NOT_IN_NAME.sub(" ", wanted).strip() or term("table")
        endings = itertools.chain([""], (f" ({number})" for number in itertools.count(2)))
        names = (_cut(stem, _LONGEST_NAME - len(ending)).rstrip() + ending for ending in endings)
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


def _cut(text: str, length: int) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    return text.encode("utf-16-le", "ignore")[: 2 * length].decode("utf-16-le", "ignore")


def _write_text(sheet: Any, line: int, place: int, text: str, *look: Any) -> None:
    if 2 * len(text) > _LONGEST_TEXT and _cut(text, _LONGEST_TEXT) != text:
        text = _cut(text, _LONGEST_TEXT - 1) + "…"
    if text.startswith("<r>") and text.endswith("</r>"):
        # In one piece, xlsxwriter would take it for its own markup.
        sheet.write_rich_string(line, place, text[0], text[1], text[2:], *look)
    elif text:
        sheet.write_string(line, place, text, *look)


def _headings(**kinds: str) -> list[SheetColumn]:
    """By their keys in the glossary."""
    return [(term(key), kind) for key, kind in kinds.items()]


def workbook(results: Mapping[str, Any], by_task: Mapping[str, tuple[Table, Result]], now: datetime) -> bytes:
    book = _Book(file := io.BytesIO(), results["title"], now)
    entries = [*results.get("comparisons", {}).items(), *results["analyses"].items()]
    findings = [(name, each) for name, each in entries if each["is_finding"]]
    confidence = {name: options.get("confidence") for name, options in results["provenance"]["options"].items()}
    book.add(
        term("findings"),
        _headings(analysis="", title="name", trust="", headline="prose"),
        ([name, each["title"], term(f"trust_{trust_of(each)}"), each["headline"]] for name, each in findings),
    )
    if "reports" in results:
        book.add(term("groups"), _headings(group="name", rows="", trust="name"), _groups(results))
    book.add(
        term("estimates"),
        _headings(analysis="", name="name", term="name", estimate="", se="", low="", high="", confidence="", method=""),
        (
            [name, *map(row.get, ("name", "term", "value", "se", "low", "high")), level, row["method"]]
            for name, each in entries
            for row in each["estimates"]
            for level in [None if row["low"] is None and row["high"] is None else confidence.get(name)]
        ),
    )
    book.add(
        term("tests"),
        _headings(analysis="", name="name", term="name", statistic="", df="", df_error="")
        + _headings(critical="", p="", p_adjusted="", method=""),
        (
            [name, row["name"], row["term"], row["statistic"], *[*row["df"], None, None][:2]]
            + [row[key] for key in ("critical", "p", "p_adjusted", "method")]
            for name, each in entries
            for row in each["tests"]
        ),
    )
    book.add(
        term("checks"),
        _headings(analysis="", name="", trust="", message="prose", rows="name"),
        (
            [name, check_title(row["name"]), term(f"verdict_{row['verdict']}"), row["message"], named]
            for name, each in entries
            for row in each["checks"]
            for named in ["; ".join(map(str, row["rows"]))]
        ),
    )
    book.add(term("about"), _headings(name="name", value="prose"), _about(results))
    for name, (table, result) in by_task.items():
        if result.by_row:
            book.add(name, _row_headings(table, result.by_row), _rows(table, result.by_row))
    book.close()
    return file.getvalue()


def _groups(results: Mapping[str, Any]) -> Iterator[list[Any]]:
    for each in (*results["reports"], *results["skipped"]):
        verdict = term("no_report", reason=each["reason"]) if "reason" in each else term(f"trust_{each['verdict']}")
        yield [", ".join(each["batch"].values()), each["rows"], verdict]


def _about(results: Mapping[str, Any]) -> Iterator[Sequence[str]]:
    """What a workbook that is passed on by itself is about."""
    provenance = results["provenance"]
    yield term("title"), results["title"]
    yield from (results["batch"] or {}).items()
    if results["period"]:
        yield term("period_covered"), results["period"]["name"]
    yield from provenance["params"].items()
    for name, source in provenance["sources"].items():
        if source.get("sha256"):
            yield term("checksum", name=name), source["sha256"]
    yield from ((term("data_doubts"), text) for text in notices_of(results))
    yield term("generated"), provenance["generated"]


def _row_headings(table: Table, by_row: Mapping[str, Any]) -> list[SheetColumn]:
    naming = _headings(row="") + _headings(row_id="name") * bool(table.ids) if table.identifies else []
    data = [(Variable(name, each.label, each.unit).axis, _kind(each)) for name, each in table.columns.items()]
    return [*naming, *data, *((term(key), "") for key in by_row if key != "position")]


def _kind(column: Column) -> str:
    return "" if column.kind != "date" else "time" if np.nansum(column.values % _DAY) else "day"


def _rows(table: Table, by_row: Mapping[str, Any]) -> Iterator[Sequence[Any]]:
    """Fitted rows are in the file's order; a `table`, which has no more than positions, keeps its own."""
    positions = np.arange(table.row_count) if by_row["position"] is None else by_row["position"]
    order = np.argsort(positions) if len(by_row) > 1 else np.arange(len(positions))
    for start in range(0, len(order), _ROWS_AT_ONCE):
        shown = positions[places := order[start : start + _ROWS_AT_ONCE]]
        columns: list[Iterable[Any]] = [map(table.number_of, shown)] if table.identifies else []
        if table.identifies and table.ids:
            columns.append(name if isinstance(name, str) else None for name in table.row_names(shown))
        columns += (_cells(column, shown) for column in table.columns.values())
        columns += (values[places].tolist() for key, values in by_row.items() if key != "position")
        yield from zip(*columns, strict=True)


def _cells(column: Column, rows: Any) -> list[Any]:
    values = column.values[rows].tolist()
    if column.kind == "category":
        return [column.levels[code] if code >= 0 else None for code in values]
    return list(map(_date_cell, values)) if column.kind == "date" else values


def _date_cell(seconds: float) -> float | str:
    days = seconds / _DAY + _EPOCH_DAYS
    return str(np.datetime64(round(seconds), "s")).removesuffix("T00:00:00") if days < _FIRST_DAY else days
