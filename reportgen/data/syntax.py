"""What a user's SQL refers to, as DuckDB's parser sees it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import duckdb

from reportgen.data.cells import literal
from reportgen.data.names import folded

Node = dict[str, Any]
TEXT = ""
"""Among the columns that a parameter is compared with, this stands for something that is always text."""

# SQL that is written like a column's name.
_CLOCK = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_GIVES_TEXT = re.compile(
    r"\|\||lower|upper|[lu]case|[lr]?trim|left|right|substr(ing)?|replace|translate|concat(_ws)?|split_part|[lr]pad"
    r"|regexp_(extract|replace)|strftime|printf|format|strip_accents|reverse|(day|month)name"
)
_TAKES_TEXT = re.compile(
    r"\|\||!?~~[~*]?|lower|upper|[lr]?trim|replace|concat(_ws)?|(starts|ends)_with|prefix|suffix|(string|str)_split"
    r"|regexp_(matches|full_match)"
)


class BadExpression(Exception):
    def __init__(self, error: Exception | str) -> None:
        if isinstance(error, duckdb.PermissionException):
            error = "it may not read files or reach the network"
        super().__init__(re.sub(r"^[\w ]+ Error: ", "", str(error).partition("\n")[0]).rstrip(".!"))


@dataclass(frozen=True)
class Expression:
    text: str
    columns: tuple[str, ...]
    """Every name that may be a column's."""
    optional: frozenset[str]
    """Those of them that may also be something else, such as a lambda's parameter or a subquery's own column."""
    params: Mapping[str, frozenset[str]]
    """Each with the columns that it is compared with."""
    spans_rows: bool
    """Whether one row's value can depend on other rows."""
    takes_all: bool
    """Whether it can reach columns without naming them, as `*` does."""


def parse(connection: duckdb.DuckDBPyConnection, text: str) -> Expression:
    try:
        duckdb.SQLExpression(text)
    except duckdb.Error as error:
        raise BadExpression(error) from None
    if not (tree := syntax_tree(connection, f"SELECT {text}")):
        raise BadExpression("a PIVOT belongs in a `sql` dataset")
    return expression_of(text, tree)


def syntax_tree(connection: duckdb.DuckDBPyConnection, query: str) -> Node | None:
    """None for anything but a valid SELECT, and for a PIVOT whose columns come from the data."""
    try:
        tree = json.loads(connection.execute(f"SELECT json_serialize_sql({literal(query)})").fetchall()[0][0])
    except (duckdb.Error, RecursionError) as error:
        raise BadExpression(error) from None
    return None if tree["error"] or not tree["statements"] else tree["statements"][0]["node"]


def nodes_in(tree: Any, *kinds: str) -> Iterator[Node]:
    """Those of these classes or types, or else all."""
    waiting = [tree]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            if not kinds or each.get("class") in kinds or each.get("type") in kinds:
                yield each
            waiting += reversed(each.values())
        elif isinstance(each, list):
            waiting += reversed(each)


def tokens_of(text: str) -> list[tuple[str, str]]:
    """Each with its kind. Names come without their quotes."""
    encoded, found = text.encode(), []
    for (start, kind), (end, _) in pairwise([*duckdb.tokenize(text), (len(encoded), None)]):
        word = encoded[start:end].decode(errors="replace").strip()
        found.append((kind.name if kind else "", word[1:-1].replace('""', '"') if word.startswith('"') else word))
    return found


def words_in(text: str) -> set[str]:
    return {folded(word) for _, word in tokens_of(text)}


def expression_of(text: str, tree: Node) -> Expression:
    references = [node["column_names"] for node in nodes_in(tree, "COLUMN_REF")]
    # In `name.lower()`, the parser takes the column for a schema.
    receivers = [node["schema"] for node in nodes_in(tree, "FUNCTION") if node.get("schema") not in (None, "", "main")]
    names = dict.fromkeys([*(name for path in references for name in path), *receivers])
    spans_rows = any(nodes_in(tree, "WINDOW", "BASE_TABLE", "TABLE_FUNCTION"))
    optional = {name for path in references if len(path) > 1 for name in path} | set(receivers)
    optional |= {name for node in nodes_in(tree, "LAMBDA") for name in columns_in(node["lhs"])}
    optional |= {name for name in names if name.lower() in _CLOCK or any(nodes_in(tree, "SUBQUERY"))}
    takes_all = any(nodes_in(tree, "STAR", "POSITIONAL_REFERENCE"))
    return Expression(text, tuple(names), frozenset(optional), _compared(tree), spans_rows, takes_all)


def columns_in(tree: Any) -> list[str]:
    return [node["column_names"][-1] for node in nodes_in(tree, "COLUMN_REF")]


def _operands(node: Node) -> list[Node]:
    values = (each for value in node.values() for each in (value if isinstance(value, list) else [value]))
    unwrapped = (each.get("expression", each.get("then_expr", each)) for each in values if isinstance(each, dict))
    return [each for each in unwrapped if isinstance(each, dict) and "class" in each]


def _compared(tree: Node) -> dict[str, frozenset[str]]:
    params = {node["identifier"]: frozenset[str]() for node in nodes_in(tree, "PARAMETER")}
    aliases = {folded(node["alias"]): node for node in nodes_in(tree) if "class" in node and node.get("alias")}
    for node in nodes_in(tree) if params else ():
        operands = _operands(node)
        if _TAKES_TEXT.fullmatch(node.get("function_name", "")):
            beside = {TEXT}
        elif str(node.get("type", "")).startswith("COMPARE_") or node.get("function_name") == "contains":
            beside = _typed_by(operands, aliases)
        else:
            continue
        for name in (each["identifier"] for each in operands if each["class"] == "PARAMETER"):
            params[name] |= beside
    return params


def _typed_by(nodes: Sequence[Node], aliases: Mapping[str, Node]) -> set[str]:
    """The columns that make these expressions text if they are text themselves."""
    found = set()
    for node in nodes:
        if node["class"] == "COLUMN_REF":
            found.add(name := folded(node["column_names"][-1]))
            if name in aliases:
                found |= _typed_by([aliases[name]], {key: each for key, each in aliases.items() if key != name})
        elif _GIVES_TEXT.fullmatch(node.get("function_name", "")) or _is_cast_to_text(node):
            found.add(TEXT)
        elif node["type"] in ("OPERATOR_COALESCE", "CASE_EXPR") or node.get("function_name") in ("nullif", "ifnull"):
            found |= _typed_by(_operands(node), aliases)
    return found


def _is_cast_to_text(node: Node) -> bool:
    return node["class"] == "CAST" and node.get("type_expr", {}).get("type_name", "").upper() in ("VARCHAR", "TEXT")
