"""A source's cells, loaded into DuckDB but not yet typed."""

import glob
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from reportgen.core.problems import InputError, Problem
from reportgen.data.names import STORED_POINT

MAX_COLUMNS = 10_000
_EXAMPLES = 20
TOO_WIDE = f"The dataset has more than {MAX_COLUMNS:,} columns.", "Save only those you need."
INTEGER_TYPES = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|DECIMAL\(\d+,0\)")


def connect(zone: str = "UTC") -> duckdb.DuckDBPyConnection:
    """An instant becomes the time on this zone's clocks, whatever the machine's zone and calendar."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        # Left to itself, DuckDB spills into the working directory.
        "temp_directory": "",
    }
    connection = duckdb.connect(config=settings)
    try:
        connection.execute(
            f"SET enable_progress_bar = false; SET TimeZone = {literal(zone)}; SET Calendar = 'gregorian'"
        )
    except duckdb.NotImplementedException:
        raise InputError(Problem(f"The time zone {zone!r} is not known.", "Name one such as Europe/Berlin.")) from None
    return connection


def literal(text: str) -> str:
    """As a SQL string. Binding it instead would make DuckDB import pandas, if that is installed."""
    return " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in text.split("\0"))


def path_literal(path: Path) -> str:
    """DuckDB would take the path for a pattern."""
    return literal(glob.escape(str(path.absolute())))


@dataclass(frozen=True)
class Notation:
    """What a file shows of how it writes numbers."""

    decimal: str | None = None
    """The decimal mark that its first rows show, in any column."""
    delimiter: str = ","


@dataclass(frozen=True)
class Cells:
    """The table `cells`, in the source's row order, with a column `cN` for each position N that was asked for."""

    connection: duckdb.DuckDBPyConnection
    file: str
    row_count: int
    place: Callable[[int], tuple[str, int | None]] | None = None
    """The file and line at which a 0-based row starts, for sources that have lines."""
    stored_as: Mapping[int, str] = field(default_factory=dict)
    """`number` or `date` for the positions that the source itself types. The others are text."""
    reals: frozenset[int] = frozenset()
    """The stored numbers that the source does not mean as integers, whatever their values."""
    notations: tuple[Notation, ...] = (Notation(),)
    """Of each file. Where there are several, the column `part` says which one a row is from."""
    empty_rows: int = 0

    @property
    def part(self) -> str:
        """SQL for the place of a row's file among the `notations`."""
        return "part" if len(self.notations) > 1 else "0::INTEGER"

    @property
    def decimal(self) -> str | None:
        marks = {each.decimal for each in self.notations} - {None}
        return marks.pop() if len(marks) == 1 else None

    def one(self, query: str) -> tuple[Any, ...]:
        return next(iter(self.connection.execute(query).fetchall()), ())

    def values(self, expression: str) -> NDArray[Any]:
        """One for each row, in order. The expression must never be NULL.

        DuckDB turns even a long IN list into a join, whose rows come back shuffled. Putting them back by their
        numbers takes a tenth of the time of ORDER BY.
        """
        # Through a relation, this is twice as fast as through execute().
        found = self.connection.sql(f"SELECT rowid::UINTEGER AS row, {expression} AS v FROM cells").fetchnumpy()
        rows, values = np.asarray(found["row"]), np.asarray(found["v"])
        if (rows[1:] > rows[:-1]).all():
            return values
        ordered = np.empty_like(values)
        ordered[rows] = values
        return ordered

    def floats(self, expression: str) -> NDArray[np.float64]:
        """NULL would arrive masked, and then pass for zero."""
        return self.values(f"coalesce({expression}, 'NaN'::DOUBLE)")

    def first(self, text: str, condition: str) -> tuple[int, str]:
        row, cell = self.one(f"SELECT rowid, {text} FROM cells WHERE {condition} ORDER BY rowid LIMIT 1")
        return row, cell

    def place_of(self, row: int) -> tuple[str, int | None]:
        return self.place(row) if self.place else (f"{self.file}, row {row + 1}", None)

    def refusal(self, row: int, message: str, remedy: str) -> InputError:
        return InputError(Problem(message, remedy, *self.place_of(row)))


class Reader(ABC):
    """An opened source, whose columns are known but not yet loaded."""

    def __init__(self, names: list[str], how_read: dict[str, Any]) -> None:
        self.names, self.how_read = names, how_read
        self.labels: dict[int, str] = {}
        self.units: dict[int, str] = {}
        self.value_labels: dict[int, dict[str, str]] = {}
        """By position: what the source calls each value, in the order that it means."""
        self.notices: list[Problem] = []
        self.as_numbers: set[int] = set()
        """The positions whose text nobody needs, if they turn out to hold plain numbers."""

    @abstractmethod
    def load(self, positions: Collection[int]) -> Cells: ...


@dataclass(frozen=True)
class RawColumn:
    cells: Cells
    position: int
    name: str
    missing: tuple[str, ...] = ()
    """The codes that the spec adds to the usual ones."""
    value_labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def stored(self) -> str:
        return f"c{self.position}"

    @property
    def stored_as(self) -> str:
        return self.cells.stored_as.get(self.position, "text")

    @property
    def is_integer(self) -> bool:
        """Whether it is stored as such, and so keeps more digits than a float."""
        return bool(INTEGER_TYPES.fullmatch(self.cells.one(f"DESCRIBE SELECT {self.stored} FROM cells")[1]))

    @property
    def text(self) -> str:
        """SQL for the cell as trimmed text, NULL if empty."""
        return f"replace({self.numeral}, '{STORED_POINT}', '.')"

    @property
    def numeral(self) -> str:
        """The same, except that a stored number has the `STORED_POINT`."""
        if self.stored_as == "number":
            return f"nullif(replace(regexp_replace({self.stored}::VARCHAR, '\\.0$', ''), '.', '{STORED_POINT}'), 'nan')"
        if self.stored_as == "date":
            return f"replace({self.stored}::VARCHAR, ' 00:00:00', '')"
        return f"nullif(trim({self.stored}, ' \t\n\u00a0\u202f'), '')"

    @property
    def filled(self) -> str:
        """SQL for whether a cell of a number or date column holds anything but a mark for missing."""
        codes = ", ".join(literal(code.lower()) for code in (*USUAL_MISSING, *self.missing))
        return f"coalesce(lower({self.text}) NOT IN ({codes}), false)"

    def first_cells(self) -> list[str]:
        """That are filled. The first rows nearly always have enough, and then the rest need not be looked at."""
        for rows in (_EXAMPLES * 100, self.cells.row_count):
            query = f"SELECT {self.text} FROM cells WHERE rowid < {rows} AND {self.filled} ORDER BY rowid"
            found = self.cells.connection.execute(f"{query} LIMIT {_EXAMPLES}").fetchall()
            if len(found) == _EXAMPLES or rows >= self.cells.row_count:
                break
        return [cell for (cell,) in found]


SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV", "#WERT!")
USUAL_MISSING = (
    *("NA", "N/A", "n.a.", "<NA>", "NaN", "NaT", "NULL", "None", "\\N"),
    *("?", ".", "..", "...", "-", "--", "–", "—", "*", "**", "***", "****"),
    *SPREADSHEET_ERRORS,
)
