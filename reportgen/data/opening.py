"""Opens a dataset's source with the reader for its format."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any, Protocol

import duckdb

from reportgen.data.cells import Cells
from reportgen.data.delimited import DelimitedText
from reportgen.data.typed_sources import frame_source, parquet_source
from reportgen.problems import InputError, nearest, quoted
from reportgen.spec.model import Spec


class Reader(Protocol):
    names: list[str]
    how_read: dict[str, Any]

    def load(self, positions: Collection[int]) -> Cells: ...


def source_path(spec: Spec, name: str) -> Path:
    return spec.source.folder / Path(spec.datasets[name].path or "").expanduser()


def open_source(
    connection: duckdb.DuckDBPyConnection, spec: Spec, name: str, frame: Any, clues: Collection[str]
) -> tuple[Reader, str | None]:
    """Also the file's checksum. `clues` are column names that the spec uses."""
    if frame is not None:
        return frame_source(connection, frame, name), None
    path, dataset, keys = source_path(spec, name), spec.datasets[name], ("datasets", name)
    try:
        content = path.read_bytes()
    except OSError as error:
        siblings = [each.name for each in path.parent.glob("*") if each.name != path.name]
        match = nearest(path.name, siblings) if isinstance(error, FileNotFoundError) else None
        remedy = f"Did you mean {quoted(match)}?" if match else "Paths are relative to the spec's folder."
        message = f"Cannot read {dataset.path!r}: {error.strerror}."
        raise InputError(spec.source.problem((*keys, "path"), message, remedy)) from None
    checksum = hashlib.sha256(content).hexdigest()
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or path.suffix.lower() == ".parquet"):
        if dataset.names:
            message = "A Parquet file names its own columns."
            raise InputError(spec.source.problem((*keys, "names"), message, "Remove `names`."))
        return parquet_source(connection, path, str(path)), checksum
    return DelimitedText(connection, content, str(path), dataset, clues), checksum
