"""Loads sources whose columns already have types: Parquet files, and data frames from Python."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from reportgen.data.cells import Cells, literal
from reportgen.problems import InputError, Problem

_NUMBER_TYPES = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|DOUBLE|FLOAT|DECIMAL\(.*\)")
_DATE_TYPES = re.compile(r"DATE|TIMESTAMP[A-Z_ ]*")


class TypedSource:
    def __init__(self, connection: duckdb.DuckDBPyConnection, relation: str, file: str, form: str) -> None:
        self._connection, self._relation, self._file = connection, relation, file
        self._form = form
        self.how_read: dict[str, Any] = {"format": form}
        described = self._run(f"DESCRIBE FROM {relation}")
        self.names = [row[0] for row in described]
        self._types = [row[1] for row in described]

    def load(self, positions: Collection[int]) -> Cells:
        stored_as, selected = {}, ["true AS present"]
        for position in positions:
            column, kind = f"#{position + 1}", self._types[position]
            if _NUMBER_TYPES.fullmatch(kind):
                stored_as[position] = "number"
                # Widened directly, a single-precision 0.1 would become 0.10000000149.
                column += "::VARCHAR::DOUBLE" if kind == "FLOAT" else ""
                column = f"CASE WHEN isfinite({column}) THEN {column} END" if self._form == "derived" else column
            elif _DATE_TYPES.fullmatch(kind):
                stored_as[position] = "date"
                column = f"make_timestamp(epoch_us({column}))"
            else:
                column += "::VARCHAR"
            selected.append(f"{column} AS c{position}")
        ((count,),) = self._run(f"CREATE OR REPLACE TABLE cells AS SELECT {', '.join(selected)} FROM {self._relation}")
        return Cells(self._connection, self._file, count, stored_as=stored_as)

    def _run(self, query: str) -> list[Any]:
        try:
            return self._connection.execute(query).fetchall()
        except duckdb.Error as error:
            message = f"The data cannot be read: {str(error).splitlines()[0]}"
            raise InputError(Problem(message, "Export them again.", self._file)) from None


def parquet_source(connection: duckdb.DuckDBPyConnection, path: Path, file: str) -> TypedSource:
    pattern = re.sub(r"([*?[])", r"[\1]", str(path.absolute()))
    return TypedSource(connection, f"read_parquet({literal(pattern)}, hive_partitioning=false)", file, "parquet")


def frame_source(connection: duckdb.DuckDBPyConnection, frame: Any, name: str) -> TypedSource:
    file = f"data[{name!r}]"
    try:
        connection.register("frame", _arrays(frame) if isinstance(frame, Mapping) else frame)
    except (duckdb.Error, TypeError, ValueError):
        remedy = "Pass a pandas, Polars or Arrow table, or a dict of columns of equal length."
        raise InputError(Problem(f"This {type(frame).__name__} is not a table.", remedy, file)) from None
    return TypedSource(connection, "frame", file, "frame")


def _arrays(columns: Mapping[Any, Any]) -> dict[str, Any]:
    arrays = {}
    for name, values in columns.items():
        array = np.asarray(values)
        if array.dtype.kind not in "fiub":
            array = np.array(["" if value is None else str(value) for value in values], dtype=object)
        arrays[str(name)] = array
    return arrays
