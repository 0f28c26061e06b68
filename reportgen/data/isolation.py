"""Finds SQL that could carry one report's data into another of the same batch."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress

import duckdb

from reportgen.core.problems import Problem, listed, quoted
from reportgen.data.binding import params_in
from reportgen.data.names import folded
from reportgen.data.syntax import BadExpression, Node, columns_in, expression_of, nodes_in, syntax_tree, words_in
from reportgen.spec.model import Spec
from reportgen.spec.source import KeyPath

_AGGREGATE = re.compile(
    r"count(_star|_if)?|sum|total|avg|mean|min|max|median|mode|(percentile|quantile|stddev|var|covar|regr|arg)\w*|corr"
    r"|\w+_agg|group_concat|json_group_\w+|list|bool_(and|or)|every|first|last|any_value"
)
_DANGER = "and so could carry one group's data into another's report."
_FILTERS = ("where_clause", "having")


def params_of(*texts: str | None) -> set[str]:
    return {match[1] for text in texts for match in params_in(text or "")}


def is_divided(spec: Spec, name: str) -> bool:
    """Whether its `where` leaves each report of `each` rows of its own."""
    dataset = spec.datasets[name]
    return bool(dataset.where and spec.settings.own_params & params_of(dataset.where, *dataset.derive.values()))


def dividing_columns(connection: duckdb.DuckDBPyConnection, spec: Spec, name: str) -> set[str] | None:
    """Those that say whose a row is, as far as they can be told. None if the rows reach a report undivided."""
    batch, dataset = spec.settings.batch, spec.datasets[name]
    if not batch or dataset.shared:
        return None
    if batch.by:
        return None if dataset.sql else set(map(folded, batch.by))
    conditions = [dataset.where, *(each.where for each in spec.analyses.values() if each.data == name)]
    queries = [
        each.sql
        for each in spec.datasets.values()
        if each.sql and (each is dataset or folded(name) in words_in(each.sql))
    ]
    texts = [*(f"SELECT {each}" for each in conditions if each), *queries]
    if not (texts and spec.settings.own_params & params_of(*texts, *dataset.derive.values())):
        return None
    trees = filter(None, (_tree(connection, text) for text in texts))
    compared = (each for tree in trees for each in expression_of("", tree).params.items())
    return {column for param, columns in compared if param in spec.settings.own_params for column in columns if column}


def leaks(connection: duckdb.DuckDBPyConnection, spec: Spec) -> Iterator[Problem]:
    own = spec.settings.own_params
    for name, dataset in spec.datasets.items():
        keys: KeyPath = ("datasets", name)
        if bound := sorted(own & params_of(dataset.query) & spec.settings.params.keys()):
            message = f"The query runs once, so every report would get the default of {quoted(bound[0])}."
            yield spec.source.problem((*keys, "query"), message, "Move that condition to the dataset's `where`.")
        if (columns := dividing_columns(connection, spec, name)) is None:
            continue
        escape = " If every report may see all of this dataset, add `shared: true`." * bool(own)
        texts: dict[KeyPath, str | None] = {(*keys, "derive", key): text for key, text in dataset.derive.items()}
        texts[(*keys, "where")] = dataset.where
        texts |= {("analyses", key, "where"): each.where for key, each in spec.analyses.items() if each.data == name}
        for place, text in texts.items():
            if text and (tree := _tree(connection, f"SELECT {text}")) and expression_of(text, tree).spans_rows:
                message = f"This SQL looks at other rows or tables, {_DANGER}"
                remedy = "Use only values of the same row, or a `sql` dataset, which reads just one report's rows."
                yield spec.source.problem(place, message, remedy + escape)
        # A query's inputs that are divided already have been reduced to one report's rows.
        words = words_in(dataset.sql or "")
        is_reduced = any(folded(other) in words and is_divided(spec, other) for other in spec.datasets if other != name)
        query = dataset.query or dataset.sql
        if query and not is_reduced and (crossing := _crossing(connection, query, columns, own)):
            message = f"{crossing} in this query looks at other rows, {_DANGER}"
            remedy = (
                f"Add {listed(sorted(columns)) or 'the column that tells the groups apart'} to its PARTITION BY or "
                "GROUP BY. A figure that every group may see belongs in a dataset with `shared: true`."
            )
            yield spec.source.problem((*keys, "query" if dataset.query else "sql"), message, remedy)


def _tree(connection: duckdb.DuckDBPyConnection, query: str) -> Node | None:
    """SQLite's own quotes and MATCH are first put in words that DuckDB can parse."""
    usual = re.sub(r"`([^`]*)`|\[([^\]]*)\]", lambda name: f'"{name[1] or name[2]}"', query)
    for text in (query, re.sub(r"(?i)\b(MATCH|REGEXP)\b", "LIKE", usual)):
        with suppress(BadExpression):
            if tree := syntax_tree(connection, text):
                return tree
    return None


def _crossing(connection: duckdb.DuckDBPyConnection, query: str, columns: set[str], own: Collection[str]) -> str | None:
    """What crosses groups. A subquery that only filters rows shows no value of theirs."""
    if not (tree := _tree(connection, query)):
        return "A window function" if "over" in words_in(query) else None
    selects = list(nodes_in(tree, "SELECT_NODE"))
    filtering = {
        id(each) for select in selects for each in nodes_in([select.get(key) for key in _FILTERS], "SELECT_NODE")
    }
    aliases = [node for select in selects for node in select["select_list"] if node.get("alias")]
    spellings = [
        {name, *(folded(each) for node in aliases if folded(node["alias"]) == name for each in columns_in(node))}
        for name in columns
    ]

    def keeps_apart(keys: object) -> bool:
        named = set(map(folded, columns_in(keys)))
        return bool(spellings) and all(named & each for each in spellings)

    tables = Counter(map(_table, nodes_in(tree, "BASE_TABLE")))
    for select in (each for each in selects if id(each) not in filtering):
        inputs = [select.get(key) for key in ("from_table", "cte_map", "where_clause")]
        if any(node["identifier"] in own for node in nodes_in(inputs, "PARAMETER")):
            continue
        nested = {id(node) for each in nodes_in(select["select_list"], "SUBQUERY") for node in nodes_in(each)}
        calls = [node for node in nodes_in(select["select_list"], "WINDOW", "FUNCTION") if id(node) not in nested]
        if any(node["class"] == "WINDOW" and not keeps_apart(node.get("partitions")) for node in calls):
            return "A window function"
        if select is not tree and any(_is_aggregate(node) for node in calls):
            plain = [each for each in select["select_list"] if not any(map(_is_aggregate, nodes_in(each, "FUNCTION")))]
            joins = [
                node
                for node in nodes_in(select.get("where_clause"), "COMPARISON")
                if node["left"]["class"] == node["right"]["class"] == "COLUMN_REF"
            ]
            keys = [*filter(columns_in, plain), *(select.get("group_expressions") or ()), *joins]
            inner = Counter(map(_table, nodes_in(select["from_table"], "BASE_TABLE")))
            # The lines of each order may be summed, but not the very table whose rows the groups share out.
            if not keeps_apart(keys) and (not keys or any(tables[each] > count for each, count in inner.items())):
                return "An aggregate"
    return None


def _table(node: Node) -> str:
    return folded(node["table_name"])


def _is_aggregate(node: Node) -> bool:
    return node["class"] == "FUNCTION" and bool(_AGGREGATE.fullmatch(node["function_name"].lower()))
