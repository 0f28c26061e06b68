"""A `sql` dataset: one SELECT over the rows that a report has of the other datasets."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import duckdb

from reportgen.data.cells import Reader, literal
from reportgen.data.expressions import (
    BadExpression,
    bound_params,
    expression_of,
    identifier,
    lock,
    register,
    syntax_nodes,
)
from reportgen.data.frames import TypedSource
from reportgen.data.names import folded
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.table import Table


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
    try:
        statements = connection.extract_statements(text)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise BadExpression("it must be exactly one SELECT")
        nodes = list(
            syntax_nodes(json.loads(connection.execute(f"SELECT json_serialize_sql({literal(text)})").fetchall()[0][0]))
        )
    except (duckdb.Error, RecursionError) as error:
        raise BadExpression(error) from None
    found = expression_of(text, nodes)
    mentioned = frozenset(
        map(folded, (*found.columns, *(each for node in nodes for each in node.get("using_columns", ()))))
    )
    everything = any(node.get("class") == "STAR" or node.get("ref_type") == "NATURAL" for node in nodes)
    tables = {folded(node["table_name"]) for node in nodes if node.get("type") == "BASE_TABLE"}
    inputs = {
        f"{name}\n{each}": QueryInput(type="query", data=each, mentioned=mentioned, everything=everything)
        for each in datasets
        if folded(each) in tables
    }
    return Query(statements[0].query.rstrip().removesuffix(";"), inputs, found.params)


def query_source(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    query: Query,
    tables: Mapping[str, Table],
    params: Mapping[str, str],
) -> Reader:
    lock(connection)
    texts = {
        folded(key)
        for each in query.inputs
        for key, column in tables[each].columns.items()
        if column.kind == "category"
    }
    try:
        for number, (key, wanted) in enumerate(query.inputs.items()):
            selected = register(connection, f"reportgen_input_{number}", tables[key].columns, tables[key].row_count)
            columns = ", ".join(selected) or "row"
            connection.execute(
                f"CREATE TABLE {identifier(wanted.data or '')} AS SELECT {columns} FROM reportgen_input_{number}"
            )
        connection.execute(
            f"CREATE TABLE reportgen_answer AS FROM (\n{query.text}\n)", bound_params(query.params, params, texts)
        )
        for wanted in query.inputs.values():
            connection.execute(f"DROP TABLE {identifier(wanted.data or '')}")
    except duckdb.Error as error:
        raise BadExpression(error) from None
    reader = TypedSource(connection, "reportgen_answer", f"The dataset {name!r}", "derived")
    reader.how_read = {"format": "sql", "query": query.text}
    # A column that comes through under its own name keeps its label, unit and order of levels.
    inherited = {folded(key): column for each in query.inputs for key, column in tables[each].columns.items()}
    for position, column in (
        (place, inherited[folded(each)]) for place, each in enumerate(reader.names) if folded(each) in inherited
    ):
        reader.labels[position], reader.units[position] = column.label, column.unit
        reader.value_labels[position] = {level: level for level in column.levels if column.ordered}
    return reader
