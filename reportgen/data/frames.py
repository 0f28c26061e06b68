"""Loads data frames, and columns of Python values. Their libraries are known by their habits, and never imported."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np

from reportgen.core.problems import InputError, Problem
from reportgen.data.cells import Cells, Reader
from reportgen.data.typed import TypedSource, typed_cells
from reportgen.data.unpacking import as_cell, as_text


class PythonColumns(Reader):
    """Only those that are asked for are converted."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, columns: Sequence[tuple[str, Any]], file: str, form: str
    ) -> None:
        super().__init__([name for name, _ in columns], {"format": form})
        self._connection, self._columns, self._file = connection, [values for _, values in columns], file

    def load(self, positions: Collection[int]) -> Cells:
        # Even with no column, there are rows to count.
        self._connection.register("python_columns", self._converted(positions or [0]))
        return typed_cells(self._connection, "python_columns", {each: f"c{each}" for each in positions}, self._file)

    def _converted(self, positions: Collection[int]) -> Any:
        return {f"c{each}": _array(self._columns[each]) for each in positions}


class _PandasFrame(PythonColumns):
    def _converted(self, positions: Collection[int]) -> Any:
        first, *_ = columns = [_plain_series(self._columns[each].reset_index(drop=True)) for each in positions]
        return type(first.to_frame())({f"c{each}": series for each, series in zip(positions, columns, strict=True)})


@dataclass(frozen=True)
class _ArrowStream:
    """Handed a Polars frame itself, DuckDB would need pyarrow."""

    frame: Any

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def frame_source(connection: duckdb.DuckDBPyConnection, frame: Any, name: str) -> Reader:
    file = f"data[{name!r}]"
    try:
        reader, columns = _opened(connection, frame, file)
    except (duckdb.Error, AttributeError, TypeError, ValueError):
        remedy = "Pass a pandas, Polars or Arrow table, or a dict of columns of equal length."
        raise InputError(Problem(f"This {type(frame).__name__} is not a table.", remedy, file)) from None
    for position, column in enumerate(columns):
        reader.value_labels[position] = {text: text for text in map(as_text, _ordered_levels(column))}
    return reader


def _opened(connection: duckdb.DuckDBPyConnection, frame: Any, file: str) -> tuple[Reader, Sequence[Any]]:
    """With its columns, as far as they are at hand."""
    if isinstance(frame, Mapping) or (hasattr(frame, "iloc") and frame.ndim == 2):
        named = [(as_text(key), values) for key, values in frame.items()]
        are_flat = all(getattr(values, "ndim", 1) == 1 and not isinstance(values, str) for _, values in named)
        if not are_flat or len({len(values) for _, values in named}) != 1:
            raise ValueError
        kind = PythonColumns if isinstance(frame, Mapping) else _PandasFrame
        return kind(connection, named, file, "frame"), [values for _, values in named]
    is_polars = hasattr(frame, "collect_schema")
    frame = frame.lazy().collect() if is_polars else frame
    connection.register("frame", _ArrowStream(frame) if is_polars else frame)
    columns = frame.get_columns() if is_polars else getattr(frame, "columns", ())
    return TypedSource(connection, "frame", file, "frame"), columns


def _ordered_levels(column: Any) -> Sequence[Any]:
    """Of an ordered pandas category or Arrow dictionary, or a Polars Enum."""
    kind = getattr(column, "dtype", None)
    if getattr(kind, "ordered", False) or type(kind).__name__ == "Enum":
        return list(column.dtype.categories)
    if getattr(getattr(column, "type", None), "ordered", False):
        return (column.combine_chunks() if hasattr(column, "chunks") else column).dictionary.to_pylist()
    return ()


def _plain_series(series: Any) -> Any:
    """DuckDB knows no periods or intervals, and would round a column of objects to the type of a sample."""
    name = str(series.dtype)
    if name.startswith("period"):
        return series.dt.to_timestamp()
    if name.startswith("Sparse"):
        return _plain_series(series.sparse.to_dense())
    if name == "category" and 0 < len(set(map(as_cell, series.cat.categories))) == len(series.cat.categories):
        return series.cat.rename_categories(as_cell)
    if series.dtype.kind in "fiubMm" or name.startswith("str"):
        return series
    values = _array(series.astype(object).where(series.notna(), None).to_numpy())
    return type(series)(values, dtype=values.dtype)


def _array(values: Any) -> Any:
    if type(values) is np.ndarray and (values.dtype.kind in "fiub" or values.dtype == "datetime64[us]"):
        return values
    values = values.to_pylist() if hasattr(values, "to_pylist") else values
    values = values.tolist() if isinstance(values, np.ma.MaskedArray) else values
    kinds = set(map(type, values)) - {type(None)}
    if all(issubclass(kind, float) for kind in kinds):
        return np.array(values, dtype=float)
    if kinds == {str}:
        return np.array(values, dtype=object)
    return np.array([as_cell(value) for value in values], dtype=object)
