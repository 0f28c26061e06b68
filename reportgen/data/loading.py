"""Loads each dataset once, with just the columns that its analyses use, and holds those analyses against it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import duckdb

from reportgen.data.cells import Cells, RawColumn, connect
from reportgen.data.columns import identifiers, typed_column
from reportgen.data.delimited import DelimitedText
from reportgen.data.names import Header
from reportgen.data.typed_sources import frame_source, parquet_source
from reportgen.problems import InputError, Problem, listed, nearest, quoted, suggestion
from reportgen.spec.model import Analysis, ColumnOptions, ColumnUse, Need, Spec
from reportgen.spec.source import KeyPath
from reportgen.table import Column, Table

MAX_COLUMNS = 10_000


class Reader(Protocol):
    names: list[str]
    how_read: dict[str, Any]

    def load(self, positions: Collection[int]) -> Cells: ...


@dataclass
class Loaded:
    tables: dict[str, Table] = field(default_factory=dict)
    """By analysis."""
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By dataset: where it came from and how it was read."""
    problems: list[Problem] = field(default_factory=list)


def load_data(spec: Spec, frames: Mapping[str, Any]) -> Loaded:
    loaded = Loaded()
    for name in spec.datasets:
        analyses = {key: each for key, each in spec.analyses.items() if each.reads_data and each.data == name}
        try:
            with connect() as connection:
                _DatasetLoader(spec, name, analyses, loaded).load(connection, frames.get(name))
        except InputError as error:
            loaded.problems += error.problems
    return loaded


def source_path(spec: Spec, name: str) -> Path:
    return spec.source.folder / Path(spec.datasets[name].path or "").expanduser()


class _DatasetLoader:
    def __init__(self, spec: Spec, name: str, analyses: Mapping[str, Analysis], loaded: Loaded) -> None:
        self._spec, self._name, self._analyses, self._loaded = spec, name, analyses, loaded
        self._dataset = spec.datasets[name]
        self._keys: KeyPath = ("datasets", name)
        self._header = Header([])
        self._options: dict[int, ColumnOptions] = {}
        self._columns: dict[tuple[int, Need], Column | None] = {}

    def load(self, connection: duckdb.DuckDBPyConnection, frame: Any) -> None:
        dataset = self._dataset
        reader, checksum = (
            self._open(connection) if frame is None else (frame_source(connection, frame, self._name), None)
        )
        if len(reader.names) > MAX_COLUMNS:
            self._report(self._keys, f"The dataset has more than {MAX_COLUMNS:,} columns.", "Save only those you need.")
            return
        self._header = Header(reader.names)
        for name, options in dataset.columns.items():
            if (position := self._position(name, (*self._keys, "columns", name))) is not None:
                self._options[position] = options
        ids = [self._position(name, (*self._keys, "id", index)) for index, name in enumerate(dataset.id)]
        offered = [name for position, name in enumerate(self._header.names) if name and position not in ids]
        uses = {
            key: [(use, self._position(use.name, ("analyses", key, *use.keys))) for use in analysis.uses(offered)]
            for key, analysis in self._analyses.items()
        }
        wanted = {position for found in uses.values() for _, position in found} | set(ids)
        cells = reader.load(sorted(position for position in wanted if position is not None))
        id_values = tuple(identifiers(self._raw(cells, position)) for position in ids if position is not None)
        for key, found in uses.items():
            if (columns := self._columns_for(key, found, cells)) is not None:
                table = self._loaded.tables[key] = Table(columns, cells.row_count, id_values, self._header.names)
                for each in self._analyses[key].objections(table):
                    self._report(("analyses", key, *each.keys), each.message, each.remedy)
        self._loaded.sources[self._name] = {
            "path": dataset.path if frame is None else None,
            "sha256": checksum,
            "rows": cells.row_count,
            "columns": len(reader.names),
            "empty_rows": cells.empty_rows,
            "decimal": dataset.decimal or cells.decimal,
            **reader.how_read,
        }

    def _open(self, connection: duckdb.DuckDBPyConnection) -> tuple[Reader, str]:
        path, dataset = source_path(self._spec, self._name), self._dataset
        try:
            content = path.read_bytes()
        except OSError as error:
            siblings = [each.name for each in path.parent.glob("*") if each.name != path.name]
            match = nearest(path.name, siblings) if isinstance(error, FileNotFoundError) else None
            remedy = f"Did you mean {quoted(match)}?" if match else "Paths are relative to the spec's folder."
            message = f"Cannot read {dataset.path!r}: {error.strerror}."
            raise InputError(self._spec.source.problem((*self._keys, "path"), message, remedy)) from None
        checksum = hashlib.sha256(content).hexdigest()
        if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or path.suffix.lower() == ".parquet"):
            if dataset.names:
                message = "A Parquet file names its own columns."
                raise InputError(self._spec.source.problem((*self._keys, "names"), message, "Remove `names`."))
            return parquet_source(connection, path, str(path)), checksum
        clues = [use.name for analysis in self._analyses.values() for use in analysis.uses(())]
        return DelimitedText(connection, content, str(path), dataset, [*clues, *dataset.id, *dataset.columns]), checksum

    def _position(self, name: str, keys: KeyPath) -> int | None:
        positions = self._header.find(name)
        if not positions:
            message = f"The dataset {quoted(self._name)} has no column {quoted(name)}."
            self._report(keys, message, suggestion(name, filter(None, self._header.names)))
        elif len(positions) > 1:
            twins = listed(self._header.names[position] for position in positions)
            message = f"The dataset {quoted(self._name)} has more than one column of this name: {twins}."
            self._report(keys, message, "Rename one of them in the file, or all of them with `names`.")
        return positions[0] if len(positions) == 1 else None

    def _columns_for(
        self, key: str, uses: list[tuple[ColumnUse, int | None]], cells: Cells
    ) -> dict[str, Column] | None:
        """None if any of them is unusable."""
        columns, roles = {}, dict[int, KeyPath]()
        for use, position in uses:
            keys = ("analyses", key, *use.keys)
            if position is None:
                continue
            declared = self._options.get(position, ColumnOptions())
            if roles.setdefault(position, use.keys) != use.keys:
                message = f"The column {quoted(use.name)} is already this analysis's `{roles[position][0]}`."
                self._report(keys, message, "Name a different column.")
            elif use.need == "number" and declared.type not in (None, "number"):
                message = (
                    f"The column {quoted(use.name)} is declared as a {declared.type}, but numbers are needed here."
                )
                self._report(keys, message, "Name a column of numbers, or change its `type`.")
            elif column := self._column(cells, position, use.need, declared):
                columns[use.name] = column
        return columns if len(columns) == len(uses) else None

    def _column(self, cells: Cells, position: int, need: Need, declared: ColumnOptions) -> Column | None:
        if (position, need) not in self._columns:
            # What has been read as numbers without being asked to is the same when numbers are required.
            found = self._columns.get((position, "any")) if need == "number" else None
            try:
                if not found or found.kind != "number":
                    found = typed_column(self._raw(cells, position), need, declared, self._dataset)
            except InputError as error:
                found = None
                reported = {(each.file, each.line, each.message) for each in self._loaded.problems}
                self._loaded.problems += [p for p in error.problems if (p.file, p.line, p.message) not in reported]
            self._columns[position, need] = found
        return self._columns[position, need]

    def _raw(self, cells: Cells, position: int) -> RawColumn:
        own = self._options[position].missing if position in self._options else ()
        return RawColumn(cells, position, self._header.names[position], (*self._dataset.missing, *own))

    def _report(self, keys: KeyPath, message: str, remedy: str) -> None:
        self._loaded.problems.append(self._spec.source.problem(keys, message, remedy))
