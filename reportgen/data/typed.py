"""Loads relations whose columns already have types: Parquet files, Arrow tables and the answers of SQL."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import duckdb

from reportgen.core.problems import InputError, Problem
from reportgen.data.cells import INTEGER_TYPES, Cells, Reader, path_literal

_REAL_TYPES = re.compile(r"DOUBLE|FLOAT|DECIMAL\(.*\)")
_DATE_TYPES = re.compile(r"DATE|TIMESTAMP[A-Z_ ]*")


class TypedSource(Reader):
    def __init__(self, connection: duckdb.DuckDBPyConnection, relation: str, file: str, form: str) -> None:
        self._connection, self._relation, self._file = connection, relation, file
        self._is_derived = form == "derived"
        super().__init__([row[0] for row in _run(connection, f"DESCRIBE FROM {relation}", file)], {"format": form})

    def load(self, positions: Collection[int]) -> Cells:
        columns = {position: f"#{position + 1}" for position in positions}
        return typed_cells(self._connection, self._relation, columns, self._file, finite=self._is_derived)


def parquet_source(connection: duckdb.DuckDBPyConnection, path: Path, file: str) -> TypedSource:
    return TypedSource(connection, f"read_parquet({path_literal(path)}, hive_partitioning=false)", file, "parquet")


def typed_cells(
    connection: duckdb.DuckDBPyConnection, relation: str, columns: Mapping[int, str], file: str, finite: bool = False
) -> Cells:
    """`columns` has the SQL for each position. With `finite`, an infinite number is a missing one."""
    stored_as, reals, selected = {}, set(), ["true AS present"]
    _, *described = _run(
        connection, f"DESCRIBE SELECT {', '.join([*selected, *columns.values()])} FROM {relation}", file
    )
    for (position, column), (_, kind, *_) in zip(columns.items(), described, strict=True):
        if INTEGER_TYPES.fullmatch(kind):
            stored_as[position] = "number"
        elif _REAL_TYPES.fullmatch(kind):
            stored_as[position] = "number"
            reals.add(position)
            # Widened directly, a single-precision 0.1 would become 0.10000000149.
            column += "::VARCHAR::DOUBLE" if kind == "FLOAT" else ""
            column = f"CASE WHEN isfinite({column}) THEN {column} END" if finite else column
        elif _DATE_TYPES.fullmatch(kind):
            stored_as[position] = "date"
            column = f"make_timestamp(epoch_us({column}::TIMESTAMP))"
        else:
            column += "::VARCHAR"
        selected.append(f"{column} AS c{position}")
    query = f"CREATE OR REPLACE TABLE cells AS SELECT {', '.join(selected)} FROM {relation}"
    return Cells(connection, file, _run(connection, query, file)[0][0], stored_as=stored_as, reals=frozenset(reals))


def _run(connection: duckdb.DuckDBPyConnection, query: str, file: str) -> list[Any]:
    try:
        return connection.execute(query).fetchall()
    except duckdb.Error as error:
        message = f"The data cannot be read: {str(error).splitlines()[0]}"
        raise InputError(Problem(message, "Export them again.", file)) from None
