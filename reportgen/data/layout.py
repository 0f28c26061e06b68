"""Finds the delimiter and the header of a text table from its first lines.

DuckDB's own sniffer is not used: it drops rows that start with '#' and has no use for the best clue there is, the
column names in the spec.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from reportgen.data.names import folded
from reportgen.data.numbers import decimal_marks
from reportgen.data.unpacking import aligned_as_csv
from reportgen.spec.dataset import NO_HEADER, Dataset

_DELIMITERS = "\t;,|"


@dataclass(frozen=True)
class Record:
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    def fits(self, width: int) -> bool:
        """Empty cells after the last column do no harm."""
        return len(self.cells) >= width and not any(self.cells[width:])


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Record | None
    rows: list[Record]
    """The first few."""
    names: list[str]
    lines_before_data: int


def records(lines: Iterable[str], delimiter: str, lines_before: int = 0, strict: bool = False) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)
    done = 0
    for cells in reader:
        yield Record(lines_before + done + 1, lines_before + reader.line_num, cells)
        done = reader.line_num


def is_too_wide(lines: Sequence[str], most: int) -> bool:
    """Cheap, unlike finding the layout of such lines."""
    long = [line for line in lines if len(line) > most]
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            if any(row.filled > most for row in records(long, delimiter)):
                return True
    return False


def find_layout(lines: Sequence[str], dataset: Dataset, clues: Collection[str]) -> Layout | None:
    """None if the lines hold no header. `clues` are the column names that the spec uses."""
    hint = re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0]) if lines else None
    skipped = dataset.header - 1 if dataset.header else int(bool(hint))
    delimiters = dataset.delimiter or (hint[1] if hint and hint[1].isascii() else _DELIMITERS)
    wanted = set(map(folded, clues))
    layouts = [_layout(lines[skipped:], skipped, delimiter, dataset, wanted) for delimiter in delimiters]
    return max(filter(None, layouts), key=lambda layout: _merit(layout, dataset, wanted), default=None)


def aligned_layout(
    lines: Sequence[str], dataset: Dataset, clues: Collection[str], delimited: Layout | None
) -> Layout | None:
    """The layout once runs of spaces are made commas, if that is asked for or is clearly what the lines mean."""
    if dataset.delimiter not in (None, " "):
        return None
    converted = aligned_as_csv(lines).decode().splitlines(keepends=True)
    aligned = find_layout(converted, dataset.model_copy(update={"delimiter": ","}), clues)
    if dataset.delimiter or not aligned or not delimited:
        return aligned
    wanted = set(map(folded, clues))
    ours, theirs = _merit(aligned, dataset, wanted), _merit(delimited, dataset, wanted)
    # One column of text with spaces in it must not come apart, so there have to be numbers, in rows that all fit.
    numeric = any(decimal_marks(cell) for row in aligned.rows[:5] for cell in row.cells)
    if aligned.lines_before_data > delimited.lines_before_data and ours[0] <= theirs[0]:
        numeric &= not any(map(decimal_marks, aligned.names))
    return aligned if ours[:3] > theirs[:3] and numeric and ours[3] > 0.9 else None


def _layout(lines: Sequence[str], skipped: int, delimiter: str, dataset: Dataset, wanted: set[str]) -> Layout | None:
    try:
        found = [record for record in records(lines, delimiter, skipped) if record.filled]
    except csv.Error:
        return None
    if not found:
        return None
    if dataset.header == NO_HEADER:
        return Layout(delimiter, None, found, list(dataset.names), skipped)
    place = 0 if dataset.header else _header_place(found, wanted)
    header, rows = found[place], found[place + 1 :]
    names = list(header.cells)
    while not names[-1].strip() and not any("".join(row.cells[len(names) - 1 :]).strip() for row in rows):
        names.pop()
    # R writes row names without a heading for them. Trailing numbers, though, may be split decimal commas.
    if len(rows) > 1 and all(len(row.cells) == len(names) + 1 and row.cells[-1] for row in rows):
        first_line = lines[rows[0].first_line - skipped - 1]
        names = ["", *names] if first_line.startswith('"') else names
    return Layout(delimiter, header, rows, names, header.last_line)


def _header_place(found: list[Record], wanted: set[str]) -> int:
    """The first record that is about as full as the rest, unless a later one has more of the spec's names."""
    usual = Counter(record.filled for record in found[len(found) // 2 :]).most_common(1)[0][0]
    # An index column has no heading, but is not missing from the header as the cells after a title are.
    widths = (record.filled + (record.cells[0] == "" and len(record.cells) == usual) for record in found)
    full = (i for i, width in enumerate(widths) if 2 * width > usual and not found[i].cells[0].startswith("# "))
    best = next(full, 0)
    # Some tables number their columns in a row above the names.
    numeric = [
        sum(bool(decimal_marks(cell)) for cell in record.cells) / record.filled for record in found[best : best + 3]
    ]
    if len(numeric) == 3 and usual > 2 and numeric[1] == 0 < 0.5 < min(numeric[0], numeric[2]):
        best += [cell for cell in found[best].cells if decimal_marks(cell)][:3] == ["1", "2", "3"]
    most = len(wanted & set(map(folded, found[best].cells)))
    for place, record in enumerate(found[:50]):
        names = set(map(folded, record.cells))
        # A row of data may happen to hold a column's name, but it also holds numbers.
        if len(wanted & names) > most and (place < best or not any(map(decimal_marks, names - wanted))):
            best, most = place, len(wanted & names)
    return best


def _merit(layout: Layout, dataset: Dataset, wanted: set[str]) -> tuple[int, bool, bool, float, int, int]:
    width = len(dataset.names or layout.names)
    matches = 0 if dataset.names else len(wanted & set(map(folded, layout.names)))
    fitting = sum(row.fits(width) for row in layout.rows) / max(len(layout.rows), 1)
    worded = not all(map(decimal_marks, layout.names))
    # Split at their decimal commas, rows of numbers make a wider table, but one that starts below the real header.
    return matches, worded and fitting > 0.5, width > 1, fitting, -layout.lines_before_data, width
