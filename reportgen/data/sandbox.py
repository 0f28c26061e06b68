"""Runs a user's SQL on typed columns, in a database that can reach nothing else."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import duckdb
import numpy as np

from reportgen.core.table import Column
from reportgen.data.cells import RawColumn
from reportgen.data.names import STORED_POINT, folded
from reportgen.data.syntax import TEXT, BadExpression

Columns = Mapping[str, Column]

_DAY = 86_400
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_CODE = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_SAMPLED_ROWS = 20_480
# DuckDB's own answers are infinity and NaN, which pass `> 50` and are not replaced by coalesce().
_DIVISIONS = ("/", "//", "%", "divide", "mod")
_PARTIAL_FUNCTIONS = ("sqrt", "ln", "log10", "log2", "asin", "acos")


def lock(connection: duckdb.DuckDBPyConnection) -> None:
    """On one thread, joins and sums also come out the same every time."""
    macros = [f'"{name}"(a, b) AS system.main."{name}"(a, nullif(b, 0))' for name in _DIVISIONS]
    macros += [f"{name}(a) AS nullif(system.main.{name}(a), 'NaN'::DOUBLE)" for name in _PARTIAL_FUNCTIONS]
    macros.append("log(a) AS log10(a), (base, a) AS ln(a) / ln(base)")
    connection.execute(
        "".join(f"CREATE TEMP MACRO {macro}; " for macro in macros)
        + "SET lambda_syntax = 'ENABLE_SINGLE_ARROW'; SET error_on_division_by_zero = false; SET threads = 1; "
        "SET enable_external_access = false; SET lock_configuration = true"
    )


def for_sql(column: Column, raw: RawColumn) -> Column:
    """With the type that DuckDB would give it in the same file."""
    if column.kind == "date":
        kind = "TIMESTAMP" if np.fmax.reduce(column.values % _DAY, initial=0) else "DATE"
    elif column.kind == "number":
        kind = "BIGINT" if _is_whole(column, raw) else "DOUBLE"
    elif column.levels and all(map(_WHOLE.fullmatch, column.levels)):
        kind = "BIGINT"
    else:
        kind = (
            "BOOLEAN" if column.levels and {each.lower() for each in column.levels} <= {"true", "false"} else "VARCHAR"
        )
    return replace(column, sql_type=kind)


def _is_whole(column: Column, raw: RawColumn) -> bool:
    """A 2.0 among the first rows makes them all floats, but the point of 2.000 may mark thousands."""
    values = column.values
    if raw.position in raw.cells.reals or ((np.trunc(values) < values) | (np.trunc(values) > values)).any():
        return False
    if np.fmax.reduce(np.abs(values), initial=0) > 2**53:
        return False
    query = (
        f"SELECT rowid, TRY_CAST(regexp_replace({raw.stored}, '[^0-9]', '', 'g') AS DOUBLE) FROM cells "
        f"WHERE rowid < {_SAMPLED_ROWS} AND regexp_matches({raw.stored}, '[0-9][.,{STORED_POINT}]')"
    )
    marked = raw.cells.connection.execute(query).fetchall() if raw.stored_as == "text" else ()
    return all(np.isnan(values[row]) or digits == abs(values[row]) != 0 for row, digits in marked)


def _codes_as_numbers(column: Column) -> str:
    if column.sql_type != "VARCHAR" or not all(map(_CODE.fullmatch, column.levels)):
        return column.sql_type
    return "DOUBLE" if any("." in level for level in column.levels) else "BIGINT"


_READINGS: tuple[Callable[[Column], str], ...] = (
    lambda column: column.sql_type,
    # Codes such as 007 are text, unless the SQL can only mean them as numbers.
    _codes_as_numbers,
    # And the other way round: a category of numbers under LIKE, or days under epoch().
    lambda column: {"category": "VARCHAR", "date": "TIMESTAMP"}.get(column.kind, column.sql_type),
    # A date takes only the narrower integer as a number of days, and a product may need the wider.
    lambda column: column.sql_type.replace("BIGINT", "INTEGER"),
    lambda column: column.sql_type.replace("BIGINT", "HUGEINT"),
)


def run_with_fitting_types(run: Callable[[Callable[[Column], str]], None], columns: Iterable[Column]) -> None:
    """`run` is given each column's type: its own first, and others only if the SQL makes no sense with those."""
    columns, errors = list(columns), []
    readings = {tuple(map(reading, columns)): reading for reading in _READINGS}
    for reading in readings.values():
        try:
            return run(reading)
        except (duckdb.BinderException, duckdb.ConversionException, duckdb.OutOfRangeException) as error:
            errors.append(error)
        except duckdb.Error as error:
            raise BadExpression(error) from None
    raise BadExpression(errors[0])


def register(
    connection: duckdb.DuckDBPyConnection, relation: str, columns: Columns, rows: int, type_of: Callable[[Column], str]
) -> list[str]:
    """Returns what to select from the relation to have these columns under their names. It also has `row`."""
    arrays: dict[str, Any] = {"row": np.arange(rows)}
    selected = []
    for place, (name, column) in enumerate({folded(name): (name, each) for name, each in columns.items()}.values()):
        value = f"c{place}"
        arrays[value] = column.values
        if column.kind == "category":
            arrays[value] = np.array([*column.levels, None], dtype=object)[column.values]
        elif column.kind == "date":
            value = f"make_timestamp(round({value} * 1e6)::BIGINT)"
        selected.append(f"{value}::{type_of(column)} AS {identifier(name)}")
    connection.register(relation, arrays)
    return selected


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def bound_params(
    compared: Mapping[str, frozenset[str]],
    params: Mapping[str, str],
    columns: Columns,
    type_of: Callable[[Column], str],
) -> dict[str, object]:
    texts = {TEXT, *(folded(name) for name, column in columns.items() if type_of(column) == "VARCHAR")}
    return {name: params[name] if beside & texts else typed_param(params[name]) for name, beside in compared.items()}


def typed_param(value: str) -> object:
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,17})", value):
        return int(value)
    if re.fullmatch(r"[-+]?([0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)", value):
        return float(value)
    if re.fullmatch(r"[12][0-9]{3}-[01][0-9]-[0-3][0-9]", value):
        try:
            return date.fromisoformat(value)
        except ValueError:
            return value
    return {"true": True, "false": False}.get(value.lower(), value)
