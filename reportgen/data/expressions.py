"""A user's SQL expressions: what they refer to, and their values in a database that can reach nothing else."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import duckdb
import numpy as np
from numpy.typing import NDArray

from reportgen.data.cells import Cells, connect, literal
from reportgen.data.frames import TypedSource
from reportgen.data.names import folded
from reportgen.table import Column

_ROW = "reportgen row"


class BadExpression(Exception):
    def __init__(self, error: Exception | str) -> None:
        if isinstance(error, duckdb.PermissionException):
            error = "it may not read files or reach the network"
        super().__init__(re.sub(r"^[\w ]+ Error: ", "", str(error).partition("\n")[0]).rstrip(".!"))


@dataclass(frozen=True)
class Expression:
    text: str
    columns: tuple[str, ...]
    params: Mapping[str, frozenset[str]]
    """Each with the columns that it is directly compared with."""
    spans_rows: bool
    """Whether one row's value can depend on other rows."""


def parse(connection: duckdb.DuckDBPyConnection, text: str) -> Expression:
    try:
        duckdb.SQLExpression(text)
        (serialised,) = connection.execute(f"SELECT json_serialize_sql({literal(f'SELECT {text}')})").fetchall()[0]
        nodes = list(syntax_nodes(json.loads(serialised)))
    except (duckdb.Error, RecursionError) as error:
        raise BadExpression(error) from None
    return expression_of(text, nodes)


def expression_of(text: str, nodes: list[dict[str, Any]]) -> Expression:
    params = {node["identifier"]: frozenset[str]() for node in nodes if node.get("class") == "PARAMETER"}
    for node in (node for node in nodes if str(node.get("type", "")).startswith("COMPARE_")):
        sides = [
            side
            for value in node.values()
            for side in (value if isinstance(value, list) else [value])
            if isinstance(side, dict)
        ]
        columns = {folded(side["column_names"][-1]) for side in sides if side.get("class") == "COLUMN_REF"}
        params |= {
            side["identifier"]: params[side["identifier"]] | columns
            for side in sides
            if side.get("class") == "PARAMETER"
        }
    names = dict.fromkeys(node["column_names"][-1] for node in nodes if node.get("class") == "COLUMN_REF")
    spans_rows = any(
        node.get("class") == "WINDOW" or node.get("type") in ("BASE_TABLE", "TABLE_FUNCTION") for node in nodes
    )
    return Expression(text, tuple(names), params, spans_rows)


def syntax_nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from syntax_nodes(child)


class Calculator:
    """Holds the columns that a dataset's expressions name."""

    def __init__(self, columns: Mapping[str, Column], row_count: int, params: Mapping[str, str]) -> None:
        self._columns, self._row_count, self._params = dict(columns), row_count, params
        self._connection = connect()

    def __enter__(self) -> Self:
        lock(self._connection)
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def add(self, name: str, column: Column) -> None:
        self._columns[folded(name)] = column

    def condition(self, expression: Expression) -> NDArray[np.bool_]:
        """A row for which it is unknown is left out."""
        self._evaluate(expression)
        if (kind := self._connection.execute("DESCRIBE answers").fetchall()[0][1]) != "BOOLEAN":
            raise BadExpression(f"it gives a {kind.lower()}, not true or false")
        return np.asarray(
            self._connection.execute("SELECT coalesce(v, false) AS v FROM answers").fetchnumpy()["v"], bool
        )

    def values(self, expression: Expression, name: str) -> Cells:
        self._evaluate(expression)
        return TypedSource(self._connection, "answers", name, "derived").load([0])

    def _evaluate(self, expression: Expression) -> None:
        columns = {name: self._columns[folded(name)] for name in expression.columns if folded(name) in self._columns}
        try:
            try:
                self._run(expression, columns)
            except duckdb.BinderException:
                # Codes such as 007 are text, unless the expression can only mean them as numbers.
                self._run(expression, {name: _as_numbers(column) for name, column in columns.items()})
        except duckdb.Error as error:
            raise BadExpression(error) from None

    def _run(self, expression: Expression, columns: Mapping[str, Column]) -> None:
        selected = [f'row AS "{_ROW}"', *register(self._connection, "inputs", columns, self._row_count)]
        texts = {folded(name) for name, column in columns.items() if column.kind == "category"}
        self._connection.execute(
            f"CREATE OR REPLACE TABLE answers AS SELECT (\n{expression.text}\n) AS v "
            f'FROM (SELECT {", ".join(selected)} FROM inputs) ORDER BY "{_ROW}"',
            bound_params(expression.params, self._params, texts),
        )


def lock(connection: duckdb.DuckDBPyConnection) -> None:
    """For a user's SQL. On one thread, joins and sums also come out the same every time."""
    connection.execute("SET threads = 1; SET enable_external_access = false; SET lock_configuration = true")


def register(
    connection: duckdb.DuckDBPyConnection, relation: str, columns: Mapping[str, Column], rows: int
) -> list[str]:
    """Returns what to select from the relation to have these columns under their names."""
    arrays: dict[str, Any] = {"row": np.arange(rows)}
    selected = []
    for place, (name, column) in enumerate({folded(name): (name, each) for name, each in columns.items()}.values()):
        value = f"c{place}"
        arrays[value] = column.values
        if column.kind == "category":
            arrays[value] = np.array([*column.levels, None], dtype=object)[column.values]
            value += "::VARCHAR"
        elif column.kind == "date":
            value = f"make_timestamp(round({value} * 1e6)::BIGINT)"
        selected.append(f"{value} AS {identifier(name)}")
    connection.register(relation, arrays)
    return selected


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def bound_params(
    compared: Mapping[str, frozenset[str]], params: Mapping[str, str], texts: set[str]
) -> dict[str, object]:
    return {name: params[name] if beside & texts else typed_param(params[name]) for name, beside in compared.items()}


def _as_numbers(column: Column) -> Column:
    if column.kind != "category" or not all(
        re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", level) for level in column.levels
    ):
        return column
    return replace(
        column, kind="number", values=np.array([*map(float, column.levels), np.nan])[column.values], levels=()
    )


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
