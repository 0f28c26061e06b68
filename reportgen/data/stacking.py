"""Readers made of readers: files stacked by column name, and wide columns stacked into long ones."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import duckdb

from reportgen.core.problems import InputError, Problem, quoted
from reportgen.data.cells import Cells, RawColumn, Reader, literal
from reportgen.data.names import Header, folded, tidy


def _common_kind(kinds: set[str]) -> str:
    return kinds.pop() if len(kinds) == 1 else "text"


def _selected(cells: Cells, position: int, kind: str) -> str:
    return f"c{position}" if kind == cells.stored_as.get(position, "text") else RawColumn(cells, position, "").numeral


class Files(Reader):
    def __init__(self, connection: duckdb.DuckDBPyConnection, readers: Mapping[str, Reader]) -> None:
        first = next(iter(readers.values()))
        names = {folded(name): name for reader in reversed(list(readers.values())) for name in reader.names}
        order = dict.fromkeys(folded(name) for reader in readers.values() for name in reader.names)
        super().__init__([names[key] for key in order], first.how_read)
        self._connection, self._readers = connection, readers

    def load(self, positions: Collection[int]) -> Cells:
        reals: set[int] = set()
        floats: set[int] = set()
        parts = []
        for number, file in enumerate(self._readers):
            cells, own = self._part(file, positions)
            numbers = [each for each in own if cells.stored_as.get(own[each]) == "number"]
            reals.update(each for each in numbers if own[each] in cells.reals)
            floats.update(each for each in numbers if not RawColumn(cells, own[each], "").is_integer)
            self._connection.execute(f"ALTER TABLE cells RENAME TO part{number}")
            parts.append((cells, own))
        kinds = {
            each: _common_kind({cells.stored_as.get(own[each], "text") for cells, own in parts if each in own})
            for each in positions
        }
        # As floats, long identifiers would run together.
        types = {
            each: {"text": "VARCHAR", "date": "TIMESTAMP"}.get(kind, "DOUBLE" if each in floats else "HUGEINT")
            for each, kind in kinds.items()
        }
        for number, (cells, own) in enumerate(parts):
            columns = "".join(
                f", ({_selected(cells, own[each], kind) if each in own else 'NULL'})::{types[each]} AS c{each}"
                for each, kind in kinds.items()
            )
            target = "INSERT INTO cells" if number else "CREATE TABLE cells AS"
            self._connection.execute(
                f"{target} SELECT {number} AS part{columns} FROM part{number} ORDER BY rowid; DROP TABLE part{number}"
            )
        ends = list(accumulate(cells.row_count for cells, _ in parts))

        def place(row: int) -> tuple[str, int | None]:
            cells = parts[number := bisect_right(ends, row)][0]
            return cells.place_of(row - ends[number] + cells.row_count)

        notations = tuple(cells.notations[0] for cells, _ in parts)
        empty = sum(cells.empty_rows for cells, _ in parts)
        return Cells(self._connection, parts[0][0].file, ends[-1], place, kinds, frozenset(reals), notations, empty)

    def _part(self, file: str, positions: Collection[int]) -> tuple[Cells, dict[int, int]]:
        reader, own = self._readers[file], {}
        header = Header(reader.names)
        for position in positions:
            found, name = header.find(self.names[position]), quoted(self.names[position])
            if len(found) > 1:
                raise InputError(Problem(f"There is more than one column {name}.", "Rename one of them.", file))
            if found:
                own[position] = found[0]
            else:
                self.notices.append(
                    Problem(f"One of the files has no column {name}.", "Its rows count as missing there.", file)
                )
        cells = reader.load(sorted(own.values()))
        self.notices += reader.notices
        return cells, own


class Lengthened(Reader):
    """The other columns, then the stacked ones' names, then their values."""

    def __init__(self, wide: Reader, stacked: Sequence[int], labels: Sequence[str], names: str, values: str) -> None:
        self._wide, self._stacked, self._labels = wide, stacked, labels
        self._others = [position for position in range(len(wide.names)) if position not in stacked]
        super().__init__([*(wide.names[position] for position in self._others), names, values], wide.how_read)
        self.notices = wide.notices
        for place, position in enumerate(self._others):
            self.labels[place], self.value_labels[place] = (
                wide.labels.get(position, ""),
                wide.value_labels.get(position, {}),
            )
        self.value_labels[len(self._others)] = {tidy(label): tidy(label) for label in labels}

    def load(self, positions: Collection[int]) -> Cells:
        kept = {place: self._others[place] for place in positions if place < len(self._others)}
        wide, count, names_at = (
            self._wide.load(sorted([*kept.values(), *self._stacked])),
            len(self._stacked),
            len(self._others),
        )
        kind = _common_kind({wide.stored_as.get(position, "text") for position in self._stacked})
        values = ", ".join(_selected(wide, position, kind) for position in self._stacked)
        others = "".join(f"c{position} AS c{place}, " for place, position in kept.items())
        labels = ", ".join(map(literal, self._labels))
        wide.connection.execute(
            f"CREATE OR REPLACE TABLE cells AS SELECT {wide.part} AS part, {others}unnest([{labels}]) AS c{names_at}, "
            f"unnest([{values}]) AS c{names_at + 1}, unnest(range({count})) AS turn FROM cells ORDER BY rowid, turn"
        )
        sources = {place: [position] for place, position in kept.items()} | {names_at + 1: list(self._stacked)}
        stored_as = {place: wide.stored_as.get(position, "text") for place, position in kept.items()}
        return replace(
            wide,
            row_count=wide.row_count * count,
            place=lambda row: wide.place_of(row // count),
            stored_as=stored_as | {names_at + 1: kind},
            reals=frozenset(place for place, own in sources.items() if wide.reals.intersection(own)),
        )
