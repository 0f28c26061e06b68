"""JSON, and JSON Lines."""

import json
from collections.abc import Mapping
from itertools import chain
from typing import Any

import duckdb

from reportgen.core.encoding import detect_encoding
from reportgen.core.problems import InputError, Problem
from reportgen.data.frames import PythonColumns
from reportgen.data.names import STORED_POINT


def _as_stored(number: str) -> str:
    return number.replace(".", STORED_POINT)


def json_source(
    connection: duckdb.DuckDBPyConnection, content: bytes, file: str, encoding: str | None
) -> PythonColumns:
    """A list of objects, one object to a line, or an object that holds one such list."""
    text = content.decode(encoding or detect_encoding(content) or "utf-8", errors="replace").lstrip("\ufeff")
    # Numbers stay as written, so that long identifiers keep their digits.
    decoder, documents, at = json.JSONDecoder(parse_float=_as_stored, parse_int=str, parse_constant=str), [], 0
    try:
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            document, at = decoder.raw_decode(text, at)
            documents.append(document)
    except (json.JSONDecodeError, RecursionError) as error:
        problem = Problem(
            f"This is not valid JSON: {getattr(error, 'msg', 'too deep')}.",
            "Export it again.",
            file,
            getattr(error, "lineno", None),
        )
        raise InputError(problem) from None
    rows = documents
    if len(documents) == 1:
        (only,) = documents
        inner = (
            [each for each in only.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
            if isinstance(only, dict)
            else [only]
        )
        rows = inner[0] if len(inner) == 1 and isinstance(inner[0], list) else documents
    if not any(rows) or not all(isinstance(row, dict) for row in rows):
        raise InputError(Problem("This JSON is not a table.", "Save it as a list of objects, one for each row.", file))
    flat = [_flattened(row) if dict in map(type, row.values()) else row for row in rows]
    names = dict.fromkeys(chain.from_iterable(flat))
    return PythonColumns(connection, [(name, [row.get(name) for row in flat]) for name in names], file, "json")


def _flattened(row: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
