"""Loads delimited text as cells of text, with an explicit dialect, so that nothing is guessed row by row."""

import csv
import io
import re
import tempfile
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import duckdb

from reportgen.data.cells import Cells, literal
from reportgen.data.layout import Layout, Record, find_layout, records
from reportgen.data.numbers import decimal_marks, decimal_shown
from reportgen.encoding import detect_encoding
from reportgen.problems import InputError, Problem
from reportgen.spec.model import Dataset

_SAMPLE_LINES = 200
_SAMPLE_CELLS = 5000
_CHUNK = 1 << 22


class DelimitedText:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, content: bytes, file: str, dataset: Dataset, clues: Collection[str]
    ) -> None:
        self._connection, self._content, self._file = connection, content, file
        if not (encoding := dataset.encoding or detect_encoding(content)):
            raise InputError(Problem("This is neither a text table nor Parquet.", "Save it as CSV.", file))
        self._encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        try:
            lines = list(islice(self._text(), _SAMPLE_LINES + (dataset.header or 0)))
        except UnicodeError:
            raise self._undecodable() from None
        if not (layout := find_layout(lines, dataset, clues)):
            message = (
                f"There is no table from line {dataset.header} on." if dataset.header else "The file has no table."
            )
            raise InputError(Problem(message, "Check that it is the right file, and whole.", file))
        self._layout = layout
        self.names = list(dataset.names) or layout.names
        self._check_names(layout, dataset, clues)
        self.how_read = {
            "format": "text",
            "encoding": encoding.lower(),
            "delimiter": layout.delimiter if len(self.names) > 1 else None,
            "header_line": layout.header.first_line if layout.header else None,
        }

    def _check_names(self, layout: Layout, dataset: Dataset, clues: Collection[str]) -> None:
        if layout.header is None:
            return
        if len(self.names) != len(layout.names):
            message = f"The header has {len(layout.names)} columns, but `names` lists {len(self.names)}."
            raise InputError(Problem(message, "Name every column.", self._file, layout.header.first_line))
        if dataset.header is None and all(map(decimal_marks, self.names)) and not set(clues) & set(self.names):
            remedy = "If there is no header, add `header: false` and `names: [...]`; otherwise add `header: LINE`."
            message = "The first row holds numbers where the columns' names should be."
            raise InputError(Problem(message, remedy, self._file, layout.header.first_line))

    def load(self, positions: Collection[int]) -> Cells:
        layout, everything = self._layout, [f"c{position}" for position in range(len(self.names))]
        types = ", ".join(f"'{column}': 'VARCHAR'" for column in everything)
        kept = "".join(f"c{position}, " for position in positions)
        # DuckDB reads only UTF-8 with one kind of line end, and takes a path for a pattern. A copy settles all three.
        with tempfile.TemporaryDirectory(prefix="reportgen-") as folder:
            self._copy_rows(copy := Path(folder, "rows"))
            try:
                self._connection.execute(
                    f"CREATE TABLE cells AS SELECT {kept}coalesce({', '.join(everything)}) IS NULL AS empty "
                    f"FROM read_csv({literal(str(copy))}, columns={{{types}}}, delim={literal(layout.delimiter)}, "
                    "quote='\"', escape='\"', comment='', new_line='\\n', header=false, auto_detect=false, "
                    "hive_partitioning=false, compression='none')"
                )
            except duckdb.InvalidInputException:
                raise self._malformed() from None
        total, empty = self._connection.execute("SELECT count(*), count(*) FILTER (empty) FROM cells").fetchall()[0]
        if empty:
            self._connection.execute("CREATE OR REPLACE TABLE cells AS FROM cells WHERE NOT empty")
        decimal = decimal_shown(islice((cell for row in layout.rows for cell in row.cells), _SAMPLE_CELLS))
        return Cells(self._connection, self._file, total - empty, self._line_of, {}, decimal, layout.delimiter, empty)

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

    def _line_of(self, row: int) -> int:
        try:
            return next(islice((record.first_line for record in self._rows() if any(record.cells)), row, None), 0)
        except csv.Error:
            return 0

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
