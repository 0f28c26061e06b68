"""Matches the spec's names to one source's columns, and loads just those."""

from collections.abc import Callable, Mapping
from typing import Any

import duckdb

from reportgen.core.problems import InputError, Problem, quoted, suggestion
from reportgen.core.table import Column
from reportgen.data.cells import MAX_COLUMNS, TOO_WIDE, Cells, RawColumn, Reader
from reportgen.data.columns import identifiers, typed_column
from reportgen.data.names import Header, folded
from reportgen.data.opening import lengthened
from reportgen.data.queries import QueryInput
from reportgen.data.sandbox import for_sql
from reportgen.data.stored import Derived, Stored
from reportgen.data.syntax import BadExpression, Expression, parse
from reportgen.spec.analysis import AddressColumns, Analysis, ColumnUse, Need
from reportgen.spec.dataset import ColumnOptions
from reportgen.spec.model import Spec
from reportgen.spec.source import KeyPath


def _keys_of(reader: str, use: ColumnUse) -> KeyPath:
    """A companion's columns are blamed on the analysis that it belongs to."""
    return "analyses", reader.partition("\n\n")[0], *use.keys


class DatasetLoader:
    """A derived column has a position too, after those of the source."""

    def __init__(
        self,
        spec: Spec,
        name: str,
        inputs: Mapping[str, Analysis],
        problems: list[Problem],
        splits: bool = True,
        cuts: bool = False,
    ) -> None:
        self._spec, self._name, self._problems = spec, name, problems
        self._dataset, self._cuts = spec.datasets[name], cuts
        self._analyses = {
            key: each for key, each in {**spec.readers, **inputs}.items() if each.reads_data and each.data == name
        }
        batch = spec.settings.batch
        self._by = batch.by if batch and splits and not self._dataset.shared else ()
        self._keys: KeyPath = ("datasets", name)
        self._header, self._read_columns = Header([]), 0
        self._reader: Reader
        self._options: dict[int, ColumnOptions] = {}
        self._read_by_sql: set[int | None] = set()
        self._columns: dict[tuple[int, Need], Column | None] = {}

    def load(self, connection: duckdb.DuckDBPyConnection, opened: Callable[[list[str]], Reader]) -> Stored:
        dataset, before = self._dataset, len(self._problems)
        expressions = self._expressions(connection)
        clues = [use.name for analysis in self._analyses.values() for use in analysis.uses(())]
        clues += [
            *dataset.id,
            *dataset.columns,
            *self._by,
            *(name for each in expressions.values() for name in each.columns),
        ]
        clues += dataset.stack.columns if dataset.stack else ()
        reader = self._reader = lengthened(opened(clues), self._spec, self._name)
        self._name_columns(reader.names)
        inputs = self._inputs(expressions)
        ids = [self._position(name, (*self._keys, "id", index)) for index, name in enumerate(dataset.id)]
        by = self._batch_positions()
        calculable = len(self._problems) == before

        for name, options in dataset.columns.items():
            if (position := self._position(name, (*self._keys, "columns", name))) is not None:
                self._options[position] = options
        time = self._position(dataset.time, (*self._keys, "time")) if dataset.time else None
        if dataset.time and time is None:
            raise InputError
        time = time if dataset.expect.max_age is not None or self._cuts else None
        named = list(filter(None, self._header.names))
        offered = [name for position, name in enumerate(self._header.names) if name and position not in (*ids, *by)]
        uses = {
            key: [
                (use, self._position(use.name, _keys_of(key, use)))
                for use in analysis.uses(named if isinstance(analysis, QueryInput | AddressColumns) else offered)
            ]
            for key, analysis in self._analyses.items()
        }
        wanted = {position for found in uses.values() for _, position in found} | {*ids, *by, *inputs, time}
        texts = {position for found in uses.values() for use, position in found if use.need in ("category", "group")}
        texts |= {
            *ids,
            *by,
            *(place for place, each in self._options.items() if each.levels or each.type not in (None, "number")),
        }
        queried = (found for key, found in uses.items() if isinstance(self._analyses[key], QueryInput))
        self._read_by_sql = {*inputs, *(position for found in queried for _, position in found)}
        reader.as_numbers = (
            {position for position in wanted - texts if position is not None} if dataset.decimal != "," else set()
        )
        cells = reader.load(sorted(each for each in wanted if each is not None and each < self._read_columns))

        how_read: dict[str, Any] = {
            "path": None,
            "sha256": None,
            "files": None,
            "query": None,
            "columns": self._read_columns,
        }
        how_read["stacked"] = list(dataset.stack.columns) if dataset.stack else None
        how_read |= {"empty_rows": cells.empty_rows, "decimal": dataset.decimal or cells.decimal, **reader.how_read}
        header = tuple(name for position, name in enumerate(self._header.names) if position not in by)
        stored = Stored(self._name, dataset, cells.row_count, header, how_read, self._spec.settings.zone)
        stored.notices, stored.expressions = reader.notices, expressions
        stored.time = None if time is None else self._derived(time, "any") or self._column(cells, time, "any")
        stored.columns = {
            key: own for key, found in uses.items() if (own := self._columns_for(key, found, cells)) is not None
        }
        stored.derived_options = {name: self._declared(self._read_columns + i) for i, name in enumerate(dataset.derive)}
        stored.ids = [
            self._derived(each, "group") or identifiers(self._raw(cells, each)) for each in ids if each is not None
        ]
        stored.by = [
            column for each in by if (column := self._derived(each, "group") or self._column(cells, each, "group"))
        ]
        stored.inputs = {
            self._header.names[each]: column
            for each, need in inputs.items()
            if (column := self._column(cells, each, need))
        }
        if not calculable or len(stored.inputs) < len(inputs) or len(stored.by) < len(by):
            raise InputError
        return stored

    def _expressions(self, connection: duckdb.DuckDBPyConnection) -> dict[KeyPath, Expression]:
        texts: dict[KeyPath, str | None] = {
            (*self._keys, "derive", name): text for name, text in self._dataset.derive.items()
        }
        texts[(*self._keys, "where")] = self._dataset.where
        texts |= {("analyses", key, "where"): analysis.where for key, analysis in self._analyses.items()}
        expressions, known = {}, self._spec.settings.sql_params
        for keys, text in texts.items():
            try:
                expression = text and parse(connection, text)
            except BadExpression as error:
                self._report(keys, f"This is not one valid SQL expression: {error}.", "Correct it.")
                continue
            if not expression:
                continue
            expressions[keys] = expression
            for name in sorted(expression.params.keys() - known):
                remedy = suggestion(name, sorted(known)) or "Give it a default under `params`."
                self._report(keys, f"The parameter {quoted(name)} has no value.", remedy)
        return expressions

    def _name_columns(self, names: list[str]) -> None:
        if len(names) > MAX_COLUMNS:
            raise InputError(self._spec.source.problem(self._keys, *TOO_WIDE))
        taken = set(map(folded, names))
        for name in self._dataset.derive:
            if folded(name) in taken:
                message = f"There is already a column {quoted(name)}."
                raise InputError(
                    self._spec.source.problem((*self._keys, "derive", name), message, "Choose another name.")
                )
            taken.add(folded(name))
        self._header, self._read_columns = Header([*names, *self._dataset.derive]), len(names)

    def _inputs(self, expressions: Mapping[KeyPath, Expression]) -> dict[int, Need]:
        """In the source's order. A name that need not be a column's is DuckDB's to judge."""
        named = {
            self._position(name, keys)
            for keys, expression in expressions.items()
            for name in expression.columns
            if self._header.find(name) or name not in expression.optional
        }
        takes_all = any(each.takes_all for each in expressions.values())
        return {
            position: "any" if position in named else "as written"
            for position, name in enumerate(self._header.names[: self._read_columns])
            if position in named or (takes_all and len(self._header.find(name)) == 1 and name)
        }

    def _batch_positions(self) -> list[int]:
        for name in self._by:
            if not self._header.find(name):
                message = f"The dataset {quoted(self._name)} has no column {quoted(name)} to split it by."
                hint = suggestion(name, filter(None, self._header.names))
                remedy = f"{hint} If every group may see all of it, add `shared: true`."
                self._report(self._keys, message, remedy)
        found = (self._position(name, ("batch", "by")) for name in self._by if self._header.find(name))
        return [position for position in found if position is not None]

    def _position(self, name: str, keys: KeyPath) -> int | None:
        positions = self._header.find(name)
        if not positions:
            message = f"The dataset {quoted(self._name)} has no column {quoted(name)}."
            self._report(keys, message, suggestion(name, filter(None, self._header.names)))
        elif len(positions) > 1:
            twins = ", ".join(f"{quoted(self._header.names[at])} (column {at + 1})" for at in positions[:8])
            message = f"The dataset {quoted(self._name)} has more than one column of this name: {twins}."
            self._report(keys, message, "Rename one of them in the file, or all of them with `names`.")
        return positions[0] if len(positions) == 1 else None

    def _columns_for(
        self, key: str, uses: list[tuple[ColumnUse, int | None]], cells: Cells
    ) -> dict[str, Column | Derived] | None:
        """None if any of them is unusable."""
        columns, roles = dict[str, Column | Derived](), dict[int, KeyPath]()
        for use, position in uses:
            keys = _keys_of(key, use)
            if position is None:
                continue
            if roles.setdefault(position, use.keys) != use.keys:
                message = f"The column {quoted(use.name)} is already this analysis's `{roles[position][0]}`."
                self._report(keys, message, "Name a different column.")
            elif use.need == "number" and (kind := self._declared(position).type) not in (None, "number"):
                message = f"The column {quoted(use.name)} is declared as a {kind}, but numbers are needed here."
                self._report(keys, message, "Name a column of numbers, or change its `type`.")
            else:
                names_groups = use.need != "number" and folded(use.name) in map(folded, self._by)
                need = "group" if names_groups else use.need
                if column := self._derived(position, need) or self._column(cells, position, need):
                    columns[use.name] = column
        return columns if len(columns) == len(uses) else None

    def _derived(self, position: int, need: Need) -> Derived | None:
        place = position - self._read_columns
        return Derived(list(self._dataset.derive)[place], need) if place >= 0 else None

    def _column(self, cells: Cells, position: int, need: Need) -> Column | None:
        if (position, need) not in self._columns:
            # What has been read as numbers without being asked to is the same when numbers are required.
            found = self._columns.get((position, "any")) if need == "number" else None
            try:
                if not found or found.kind != "number":
                    raw = self._raw(cells, position)
                    found = typed_column(raw, need, self._declared(position), self._dataset)
                    found = for_sql(found, raw) if position in self._read_by_sql else found
            except InputError as error:
                found = None
                reported = {(each.file, each.line, each.message) for each in self._problems}
                self._problems += [
                    each for each in error.problems if (each.file, each.line, each.message) not in reported
                ]
            self._columns[position, need] = found
        return self._columns[position, need]

    def _declared(self, position: int) -> ColumnOptions:
        declared, reader = self._options.get(position) or ColumnOptions(), self._reader
        words = {
            "label": declared.label or reader.labels.get(position, ""),
            "unit": declared.unit or reader.units.get(position, ""),
        }
        return declared.model_copy(update=words)

    def _raw(self, cells: Cells, position: int) -> RawColumn:
        missing = (*self._dataset.missing, *self._declared(position).missing)
        return RawColumn(
            cells, position, self._header.names[position], missing, self._reader.value_labels.get(position, {})
        )

    def _report(self, keys: KeyPath, message: str, remedy: str) -> None:
        self._problems.append(self._spec.source.problem(keys, message, remedy))
