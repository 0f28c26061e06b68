"""Loads delimited text as cells of text, with an explicit dialect, so that nothing is guessed row by row."""

import csv
import io
import re
import tempfile
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import duckdb

from reportgen.core.encoding import detect_encoding
from reportgen.core.problems import InputError, Problem
from reportgen.data.cells import MAX_COLUMNS, TOO_WIDE, Cells, Notation, Reader, literal, path_literal
from reportgen.data.layout import Layout, Record, aligned_layout, find_layout, is_too_wide, records
from reportgen.data.numbers import decimal_marks, decimal_shown
from reportgen.data.unpacking import aligned_as_csv
from reportgen.spec.dataset import Dataset

_SAMPLE_LINES = 200
_SAMPLE_CELLS = 5000
_CHUNK = 1 << 22
_PLAIN = re.compile(r"(NA|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?)?")
# DuckDB also takes inf, nan, 007 and long identifiers for numbers. It orders nan above them all.
_ODD = "coalesce(abs(n{0}) >= 1e15, c{0} <> 'NA') OR c{0} BETWEEN '00' AND '0:'"
# And 1_000, which is slow to look for and seldom possible.
_SPACED = " OR contains(c{0}, '_')"


class HeaderOfNumbers(InputError):
    pass


def _line_end(content: bytes) -> str | None:
    """As DuckDB spells it, if all lines end alike. Told the wrong one, it skips rows without a word."""
    if b"\r" not in content:
        return "\\n"
    return "\\r\\n" if content.count(b"\r\n") == content.count(b"\n") == content.count(b"\r") else None


def _selection(positions: Collection[int], numbers: Collection[int], witnesses: Collection[int], odd: str) -> str:
    """SQL over the relation `source`."""
    kept = "".join(f"n{each} AS c{each}, " if each in numbers else f"c{each}, " for each in positions)
    casts = "".join(f", TRY_CAST(c{each} AS DOUBLE) AS n{each}" for each in numbers)
    odd = " OR ".join(odd.format(each) for each in numbers) or "false"
    empty = f"coalesce({', '.join(f'c{each}' for each in witnesses)}) IS NULL"
    return f"SELECT {kept}{odd} AS odd, {empty} AS empty FROM (SELECT *{casts} FROM source)"


class DelimitedText(Reader):
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        content: bytes,
        file: str,
        dataset: Dataset,
        clues: Collection[str],
        path: Path | None = None,
    ) -> None:
        """`path` is where this very content lies on disk, if it does."""
        self._connection, self._content, self._file, self._path = connection, content, file, path
        if not (encoding := dataset.encoding or detect_encoding(content)):
            raise InputError(Problem("This file is of no kind that can be read as a table.", "Save it as CSV.", file))
        self._encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        try:
            if is_too_wide(list(islice(self._text(), 3)), MAX_COLUMNS):
                raise InputError(Problem(*TOO_WIDE, file))
            lines = list(islice(self._text(), _SAMPLE_LINES + (dataset.header or 0)))
        except UnicodeError:
            raise self._undecodable() from None
        layout = find_layout(lines, dataset, clues)
        if aligned := aligned_layout(lines, dataset, clues, layout):
            self._content, self._encoding, self._path, layout = self._as_csv(), "utf-8", None, aligned
        if not layout:
            message = (
                f"There is no table from line {dataset.header} on." if dataset.header else "The file has no table."
            )
            raise InputError(Problem(message, "Check that it is the right file, and whole.", file))
        self._layout = layout
        super().__init__(list(dataset.names) or layout.names, {})
        self._check_names(layout, dataset, clues)
        self.how_read = {
            "format": "text",
            "encoding": encoding.lower(),
            "delimiter": " " if aligned else layout.delimiter if len(self.names) > 1 else None,
            "header_line": layout.header.first_line if layout.header else None,
        }

    def _as_csv(self) -> bytes:
        try:
            return aligned_as_csv(self._text())
        except UnicodeError:
            raise self._undecodable() from None

    def _check_names(self, layout: Layout, dataset: Dataset, clues: Collection[str]) -> None:
        if layout.header is None:
            return
        if len(self.names) != len(layout.names):
            message = f"The header has {len(layout.names)} columns, but `names` lists {len(self.names)}."
            raise InputError(Problem(message, "Name every column.", self._file, layout.header.first_line))
        if dataset.header is None and all(map(decimal_marks, self.names)) and not set(clues) & set(self.names):
            remedy = "If there is no header, add `header: false` and `names: [...]`; otherwise add `header: LINE`."
            message = "The first row holds numbers where the columns' names should be."
            raise HeaderOfNumbers(Problem(message, remedy, self._file, layout.header.first_line))

    def load(self, positions: Collection[int]) -> Cells:
        layout = self._layout
        sample = islice((cell for row in layout.rows for cell in row.cells), _SAMPLE_CELLS)
        decimal = decimal_shown(sample)
        numbers = self._likely_numbers(positions) if decimal != "," and layout.delimiter != ";" else set()
        # The other columns matter only to tell an empty row from one that lacks these, and reading them is slow.
        filled = all(any(row.cells[each] for each in positions) for row in self._whole_rows())
        everything = range(len(self.names))
        witnesses = positions if positions and filled else everything
        total, empty, odd = self._read_rows(positions, numbers, witnesses)
        if odd or (empty and len(witnesses) < len(everything)):
            total, empty, _ = self._read_rows(positions, numbers := set() if odd else numbers, everything)
        if empty:
            self._connection.execute("CREATE OR REPLACE TABLE cells AS FROM cells WHERE NOT empty ORDER BY rowid")
        stored_as, rows = dict.fromkeys(numbers, "number"), self._whole_rows()
        reals = frozenset(each for each in numbers if any("." in row.cells[each] for row in rows))
        notations = (Notation(decimal, layout.delimiter),)
        return Cells(self._connection, self._file, total - empty, self._place_of, stored_as, reals, notations, empty)

    def _whole_rows(self) -> list[Record]:
        return [row for row in self._layout.rows if row.fits(len(self.names))]

    def _likely_numbers(self, positions: Collection[int]) -> set[int]:
        """Converting these while the file is read is faster. One odd cell sends them all back to text."""
        rows = [row.cells for row in self._whole_rows()]
        return {
            each for each in self.as_numbers.intersection(positions) if all(_PLAIN.fullmatch(row[each]) for row in rows)
        }

    def _read_rows(
        self, positions: Collection[int], numbers: Collection[int], witnesses: Collection[int]
    ) -> tuple[int, int, bool]:
        """Counts the rows and those empty in all the `witnesses`, and says if any of the `numbers` was odd."""
        header_end = re.search(b"[\r\n]", self._content)
        underscores = self._content.find(b"_", header_end.end() if header_end else 0) >= 0
        selection = _selection(positions, numbers, witnesses, _ODD + _SPACED * underscores)
        # Most large files are plain enough for DuckDB as they lie. It is strict, so it refuses any that are not.
        plain = self._encoding.lower() in ("ascii", "utf-8-sig") and self._layout.lines_before_data == 1
        line_end = _line_end(self._content) if plain and len(self.names) > 1 else None
        if not (self._path and line_end and self._read(self._path, 1, line_end, selection)):
            # A copy settles the encoding, the line ends and what stands above the table.
            with tempfile.TemporaryDirectory(prefix="reportgen-") as folder:
                self._copy_rows(copy := Path(folder, "rows"))
                if not self._read(copy, 0, "\\n", selection):
                    raise self._malformed()
        return self._connection.execute("SELECT count(*), count(*) FILTER (empty), bool_or(odd) FROM cells").fetchall()[
            0
        ]

    def _read(self, path: Path, skip: int, line_end: str, selection: str) -> bool:
        types = ", ".join(f"'c{position}': 'VARCHAR'" for position in range(len(self.names)))
        try:
            self._connection.execute(
                f"CREATE OR REPLACE TABLE cells AS WITH source AS (FROM read_csv({path_literal(path)}, "
                f"columns={{{types}}}, delim={literal(self._layout.delimiter)}, skip={skip}, quote='\"', escape='\"', "
                f"comment='', new_line='{line_end}', header=false, auto_detect=false, hive_partitioning=false, "
                f"compression='none', buffer_size={_CHUNK})) {selection}"
            )
        except (duckdb.InvalidInputException, duckdb.IOException):
            return False
        return True

    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._content), self._encoding, newline=None)

    def _data_lines(self) -> io.TextIOWrapper:
        text = self._text()
        for _ in range(self._layout.lines_before_data):
            text.readline()
        return text

    def _copy_rows(self, copy: Path) -> None:
        try:
            text = self._data_lines()
            with copy.open("w", encoding="utf-8", newline="") as file:
                while chunk := text.read(_CHUNK) + text.readline():
                    chunk = chunk if chunk.endswith("\n") else chunk.removesuffix("\x1a") + "\n"
                    file.write(re.sub(r"(?m)^[ \t]+$", "", chunk) if " \n" in chunk or "\t\n" in chunk else chunk)
        except UnicodeError:
            raise self._undecodable() from None

    def _rows(self, strict: bool = False) -> Iterator[Record]:
        return records(self._data_lines(), self._layout.delimiter, self._layout.lines_before_data, strict)

    def _place_of(self, row: int) -> tuple[str, int | None]:
        try:
            return self._file, next(
                islice((each.first_line for each in self._rows() if any(each.cells)), row, None), None
            )
        except csv.Error:
            return self._file, None

    def _undecodable(self) -> InputError:
        message = f"The file is not valid {self._encoding.removesuffix('-sig')} text."
        return InputError(Problem(message, "Set the dataset's `encoding`, or save the file as UTF-8.", self._file))

    def _malformed(self) -> InputError:
        """DuckDB counts records and not lines, so the fault is looked for again."""
        width, line = len(self.names), self._layout.lines_before_data
        try:
            for record in self._rows(strict=True):
                if record.cells not in ([], [""]) and not record.fits(width):
                    count = len(record.cells)
                    message = (
                        f"This row has {count} cell{'' if count == 1 else 's'}, but the table has {width} columns."
                    )
                    remedy = "Put quotes around cells that hold the delimiter, and remove notes from among the rows."
                    return InputError(Problem(message, remedy, self._file, record.first_line))
                line = record.last_line
        except csv.Error:
            remedy = "Close the quote, and double any quotation mark inside a quoted cell."
            return InputError(Problem("A quoted cell does not end properly.", remedy, self._file, line + 1))
        return InputError(Problem("The file is not a well-formed table.", "Save it again as CSV.", self._file))
