"""Sources that arrive as Python values: JSON, and the files of statistics packages."""

import io
import json
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb

from reportgen.data.frames import TypedSource, columns_source
from reportgen.data.unpacking import as_text
from reportgen.encoding import detect_encoding
from reportgen.problems import InputError, Problem

PACKAGES = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def json_source(connection: duckdb.DuckDBPyConnection, content: bytes, file: str, encoding: str | None) -> TypedSource:
    """A list of objects, one object to a line, or an object that holds one such list."""
    text = content.decode(encoding or detect_encoding(content) or "utf-8", errors="replace").lstrip("\ufeff")
    # Numbers stay as written, so that long identifiers keep their digits.
    decoder, documents, at = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str), [], 0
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
    return columns_source(connection, [(name, [row.get(name) for row in flat]) for name in names], file, "json")


def _flattened(row: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def catalog_of(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own, named after the data or shared by the folder."""
    if ".sas7bdat" not in map(str.lower, path.suffixes):
        return None
    names = (path.name.lower().partition(".sas7bdat")[0] + ".sas7bcat", "formats.sas7bcat")
    siblings = {each.name.lower(): each for each in path.parent.iterdir()}
    return next((siblings[name] for name in names if name in siblings), None)


def package_source(connection: duckdb.DuckDBPyConnection, content: bytes, file: str, suffix: str) -> TypedSource:
    """With the labels of its columns and values. What the file declares as missing is missing."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            Problem("This file needs pyreadstat.", "Install it with: pip install 'reportgen[packages]'", file)
        ) from None

    def read(form: str, source: io.BytesIO | Path, name: str) -> Any:
        try:
            return getattr(pyreadstat, f"read_{form}")(source, output_format="dict")
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise InputError(Problem(f"The file cannot be read: {error}.", "Export it again.", name)) from None

    columns, about = read(PACKAGES[suffix], io.BytesIO(content), file)
    value_labels = about.variable_value_labels
    if catalog := catalog_of(Path(file)):
        listed = read("sas7bcat", catalog, str(catalog))[1].value_labels
        # A format's name may carry a width, as in SEX6., and cannot otherwise end in a digit.
        formats = {form.rstrip("0123456789."): labels for form, labels in listed.items()}
        value_labels = {name: formats.get(form.rstrip("0123456789.")) for name, form in about.variable_to_label.items()}
    source = columns_source(connection, list(columns.items()), file, PACKAGES[suffix])
    for position, name in enumerate(source.names):
        source.labels[position] = " ".join((about.column_names_to_labels.get(name) or "").split())
        if coded := value_labels.get(name):
            source.value_labels[position] = {as_text(code): " ".join(label.split()) for code, label in coded.items()}
    return source
