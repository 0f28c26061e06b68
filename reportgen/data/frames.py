"""Loads sources whose columns already have types: Parquet files, data frames, and columns of Python values."""

import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from reportgen.data.cells import Cells, Reader, path_literal
from reportgen.data.unpacking import as_text
from reportgen.problems import InputError, Problem

_NUMBER_TYPES = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|DOUBLE|FLOAT|DECIMAL\(.*\)")
_RELATIONS = itertools.count()
_DATE_TYPES = re.compile(r"DATE|TIMESTAMP[A-Z_ ]*")


class TypedSource(Reader):
    def __init__(self, connection: duckdb.DuckDBPyConnection, relation: str, file: str, form: str) -> None:
        self._connection, self._relation, self._file = connection, relation, file
        self._form = form
        described = self._run(f"DESCRIBE FROM {relation}")
        super().__init__([row[0] for row in described], {"format": form})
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
                if "TIME ZONE" in kind:
                    column = f"timezone(coalesce(nullif(getvariable('zone'), ''), 'UTC'), {column})"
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
    return TypedSource(connection, f"read_parquet({path_literal(path)}, hive_partitioning=false)", file, "parquet")


def frame_source(connection: duckdb.DuckDBPyConnection, frame: Any, name: str) -> TypedSource:
    file = f"data[{name!r}]"
    try:
        if isinstance(frame, Mapping):
            return columns_source(connection, [(str(key), values) for key, values in frame.items()], file, "frame")
        connection.register("frame", frame)
    except (duckdb.Error, TypeError, ValueError):
        remedy = "Pass a pandas, Polars or Arrow table, or a dict of columns of equal length."
        raise InputError(Problem(f"This {type(frame).__name__} is not a table.", remedy, file)) from None
    source = TypedSource(connection, "frame", file, "frame")
    for position, kind in enumerate(getattr(frame, "dtypes", ())):
        if getattr(kind, "ordered", False):
            source.value_labels[position] = {as_text(level): as_text(level) for level in kind.categories}
    return source


def columns_source(
    connection: duckdb.DuckDBPyConnection, columns: Sequence[tuple[str, Any]], file: str, form: str
) -> TypedSource:
    relation = f"columns_{next(_RELATIONS)}"
    connection.register(relation, {f"c{position}": _array(values) for position, (_, values) in enumerate(columns)})
    source = TypedSource(connection, relation, file, form)
    # DuckDB would rename a column whose name another has, in any letter case.
    source.names = [name for name, _ in columns]
    return source


def _array(values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiub":
        return values
    if isinstance(values, str):
        raise TypeError
    kinds = set(map(type, values)) - {type(None)}
    if all(issubclass(kind, float) for kind in kinds):
        return np.array(values, dtype=float)
    if kinds == {str}:
        return np.array(values, dtype=object)
    return np.array([as_text(value) for value in values], dtype=object)
