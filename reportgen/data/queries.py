"""A `sql` dataset: one SELECT over the rows that a report has of the other datasets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import duckdb

from reportgen.core.table import Column, Table
from reportgen.data.cells import Reader
from reportgen.data.names import folded
from reportgen.data.sandbox import bound_params, identifier, lock, register, run_with_fitting_types
from reportgen.data.syntax import BadExpression, Node, expression_of, nodes_in, syntax_tree, tokens_of
from reportgen.data.typed import TypedSource
from reportgen.spec.analysis import Analysis, ColumnUse

_BEFORE_A_TABLE = {"from", "join", "pivot", "pivot_wider", "unpivot", "pivot_longer", ","}


class QueryInput(Analysis):
    """Asks a dataset for the columns that a query may need, the way an analysis would."""

    mentioned: frozenset[str] = frozenset()
    everything: bool = False

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        names = dict.fromkeys(name for name in offered if self.everything or folded(name) in self.mentioned)
        return [
            ColumnUse(name, "any" if folded(name) in self.mentioned else "as written", ("sql", i))
            for i, name in enumerate(names)
        ]


@dataclass(frozen=True)
class Query:
    text: str
    inputs: Mapping[str, QueryInput]
    """By a key that no analysis can have."""
    params: Mapping[str, frozenset[str]]


def parse_query(connection: duckdb.DuckDBPyConnection, name: str, text: str, datasets: Sequence[str]) -> Query:
    text, params = _lone_query(connection, text)
    if tree := syntax_tree(connection, text):
        found = expression_of(text, tree)
        words = [*found.columns, *(each for node in nodes_in(tree) for each in node.get("using_columns", ()))]
        tables = {folded(node["table_name"]) for node in nodes_in(tree, "BASE_TABLE")}
        everything = found.takes_all or _takes_whole_rows(tree) or not tables.isdisjoint(map(folded, words))
        params |= found.params
    else:
        # DuckDB shows no tree for a PIVOT, so its words have to do.
        words, everything = [word for kind, word in tokens_of(text) if kind != "comment"], True
        tables = {folded(word) for before, word in pairwise(words) if before.lower() in _BEFORE_A_TABLE}
    mentioned = frozenset(map(folded, words))
    inputs = {
        f"{name}\n{each}": QueryInput(type="query", data=each, mentioned=mentioned, everything=everything)
        for each in datasets
        if folded(each) in tables
    }
    return Query(text, inputs, params)


def _lone_query(connection: duckdb.DuckDBPyConnection, text: str) -> tuple[str, dict[str, frozenset[str]]]:
    """Without its semicolon, and its parameters. A PIVOT counts as several statements, but can be a subquery."""
    try:
        statements = connection.extract_statements(text)
    except duckdb.Error as error:
        raise BadExpression(error) from None
    try:
        (statement,) = statements
        ends = (
            start
            for start, kind in duckdb.tokenize(text)
            if kind.name == "operator" and text.encode()[start] == ord(";")
        )
        query = text.encode()[: next(ends, None)].decode().strip()
        (_,) = connection.extract_statements(f"FROM (\n{query}\n)")
    except (duckdb.Error, ValueError):
        raise BadExpression("it must be exactly one SELECT") from None
    return query, dict.fromkeys(statement.named_parameters, frozenset())


def _takes_whole_rows(tree: Node) -> bool:
    """Or names columns by their place, as `FROM sales AS s(shop, amount)` does."""
    return any(
        node.get("ref_type") == "NATURAL" or node.get("column_name_alias") or node.get("type") == "SHOW_REF"
        for node in nodes_in(tree)
    )


def query_source(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    query: Query,
    tables: Mapping[str, Table],
    params: Mapping[str, str],
) -> Reader:
    inherited = {folded(key): column for each in query.inputs for key, column in tables[each].columns.items()}

    def run(type_of: Callable[[Column], str]) -> None:
        for key, wanted in query.inputs.items():
            selected = register(connection, "reportgen_input", tables[key].columns, tables[key].row_count, type_of)
            connection.execute(
                f"CREATE OR REPLACE TABLE {identifier(wanted.data or '')} AS "
                f"SELECT {', '.join(selected) or 'row'} FROM reportgen_input"
            )
        connection.execute(
            f"CREATE TABLE reportgen_answer AS FROM (\n{query.text}\n)",
            bound_params(query.params, params, inherited, type_of),
        )

    lock(connection)
    run_with_fitting_types(run, (column for each in query.inputs for column in tables[each].columns.values()))
    for wanted in query.inputs.values():
        connection.execute(f"DROP TABLE {identifier(wanted.data or '')}")
    reader = TypedSource(connection, "reportgen_answer", f"The dataset {name!r}", "derived")
    reader.how_read = {"format": "sql", "query": query.text}
    # A column that comes through under its own name keeps its label, unit, and its levels' order and spelling.
    for position, column in (
        (place, inherited[folded(each)]) for place, each in enumerate(reader.names) if folded(each) in inherited
    ):
        reader.labels[position], reader.units[position] = column.label, column.unit
        reader.value_labels[position] = {level: level for level in column.levels if column.ordered}
        if column.sql_type == "BOOLEAN":
            reader.value_labels[position] = {level.lower(): level for level in column.levels}
    return reader
