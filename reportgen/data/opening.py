"""Opens a dataset's source with the reader for its format."""

import hashlib
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from pathlib import Path
from typing import Any

import duckdb

from reportgen.core.problems import InputError, nearest, quoted, suggestion
from reportgen.data import unpacking
from reportgen.data.cells import Reader
from reportgen.data.delimited import DelimitedText
from reportgen.data.frames import PythonColumns, frame_source
from reportgen.data.names import Header, folded
from reportgen.data.packages import PACKAGES, package_source
from reportgen.data.records import json_source
from reportgen.data.stacking import Files, Lengthened
from reportgen.data.typed import parquet_source
from reportgen.spec.dataset import Dataset
from reportgen.spec.locating import matching_files, misplaces_stars
from reportgen.spec.model import Spec

MAX_FILES = 10_000

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_source(
    connection: duckdb.DuckDBPyConnection,
    spec: Spec,
    name: str,
    frame: Any,
    clues: Collection[str],
    params: Mapping[str, str],
) -> Reader:
    """`clues` are column names that the spec uses."""
    dataset = spec.datasets[name]
    if frame is not None:
        return frame_source(connection, frame, name)
    if dataset.database:
        return _database(connection, spec, name, params)
    paths, keys = matching_files(spec.source.folder, dataset.path or ""), ("datasets", name, "path")
    if len(paths) > MAX_FILES:
        raise InputError(spec.source.problem(keys, f"More than {MAX_FILES:,} files match.", "Narrow the pattern."))
    readers, checksums = {}, {}
    with ThreadPoolExecutor(1) as hasher:
        for path in paths:
            # On the other core, while this one reads the file and looks at it.
            checksums[_relative(path, spec)] = hasher.submit(_checksum, path)
            try:
                content = path.read_bytes()
            except OSError as error:
                siblings = [each.name for each in path.parent.glob("*") if each.name != path.name]
                match = nearest(path.name, siblings) if isinstance(error, FileNotFoundError) else None
                remedy = f"Did you mean {quoted(match)}?" if match else "Paths are relative to the spec's folder."
                if misplaces_stars(dataset.path or ""):
                    remedy = "`**` stands for any folders, and only by itself: write it as in data/**/*.csv."
                raise InputError(
                    spec.source.problem(keys, f"Cannot read {dataset.path!r}: {error.strerror}.", remedy)
                ) from None
            readers[str(path)] = _file(connection, path, content, dataset, clues)
    reader = Files(connection, readers) if len(paths) > 1 else readers[str(paths[0])]
    if dataset.names and reader.how_read["format"] not in ("text", "workbook"):
        raise InputError(
            spec.source.problem(("datasets", name, "names"), "This file names its own columns.", "Remove `names`.")
        )
    files = {file: checksum.result() for file, checksum in checksums.items()}
    found = {"files": files} if len(paths) > 1 else {"sha256": next(iter(files.values()))}
    reader.how_read = reader.how_read | {"path": dataset.path} | found
    return reader


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _relative(path: Path, spec: Spec) -> str:
    return (
        path.relative_to(spec.source.folder).as_posix() if path.is_relative_to(spec.source.folder) else path.as_posix()
    )


def _file(
    connection: duckdb.DuckDBPyConnection, path: Path, content: bytes, dataset: Dataset, clues: Collection[str]
) -> Reader:
    file, suffix, on_disk = str(path), path.suffix.lower(), True
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or suffix == ".parquet"):
        return parquet_source(connection, path, file)
    if content.startswith(b"\x1f\x8b"):
        content, suffix, on_disk = unpacking.gunzipped(content, file), Path(path.stem).suffix.lower(), False
    if suffix in PACKAGES:
        return package_source(connection, content, file, suffix)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return json_source(connection, content, file, dataset.encoding)
    if content.startswith(_WORKBOOK_SIGNATURES):
        content, sheet = unpacking.workbook_as_csv(content, file, dataset.sheet, clues)
        reader = DelimitedText(
            connection, content, file, dataset.model_copy(update={"delimiter": ",", "encoding": "utf-8"}), clues
        )
        reader.how_read = {"format": "workbook", "sheet": sheet, "header_line": reader.how_read["header_line"]}
        return reader
    return DelimitedText(connection, content, file, dataset, clues, path if on_disk else None)


def _database(connection: duckdb.DuckDBPyConnection, spec: Spec, name: str, params: Mapping[str, str]) -> Reader:
    from reportgen.data.databases import QueryFailed, run_query, shown_url

    url, query = spec.datasets[name].database or "", spec.datasets[name].query or ""
    try:
        names, rows = run_query(url, query, params, spec.source.folder, spec.settings.zone)
    except QueryFailed as error:
        remedy = "Check the `database` and the `query`, which must be one statement that only reads."
        raise InputError(
            spec.source.problem(("datasets", name, "query"), f"The query failed: {error}.", remedy)
        ) from None
    columns = [(column, list(map(itemgetter(place), rows))) for place, column in enumerate(names)]
    reader = PythonColumns(connection, columns, f"The query of {quoted(name)}", "database")
    reader.how_read |= {
        "path": shown_url(url),
        "query": query,
        "sha256": hashlib.sha256(repr(columns).encode()).hexdigest(),
    }
    return reader


def lengthened(reader: Reader, spec: Spec, name: str) -> Reader:
    if not (stack := spec.datasets[name].stack):
        return reader
    header, keys = Header(reader.names), ("datasets", name, "stack")
    problems = [
        spec.source.problem(
            (*keys, "columns", index), f"There is no single column {quoted(column)}.", suggestion(column, header.names)
        )
        for index, column in enumerate(stack.columns)
        if len(header.find(column)) != 1
    ]
    others = set(map(folded, reader.names)) - set(map(folded, stack.columns))
    for key, new in (("names", stack.names), ("values", stack.values)):
        if folded(new) in others:
            problems.append(
                spec.source.problem((*keys, key), f"There is already a column {quoted(new)}.", "Choose another name.")
            )
        others.add(folded(new))
    if problems:
        raise InputError(*problems)
    return Lengthened(
        reader, [header.find(column)[0] for column in stack.columns], stack.columns, stack.names, stack.values
    )
