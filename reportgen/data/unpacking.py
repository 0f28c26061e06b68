"""Turns compressed files, workbooks and aligned text into delimited text, so that one reader judges them all."""

import csv
import datetime
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable
from functools import partial
from itertools import islice
from numbers import Number
from typing import Any

from reportgen.core.problems import InputError, Problem, quoted, suggestion
from reportgen.data.names import STORED_POINT, folded

MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 50_000_000
MAX_GZIP_BYTES = 4_000_000_000

# Tables shrink tenfold or so. Beyond this, a large result is a bomb and not data.
_MAX_RATIO = 200
_ALWAYS_UNPACKED = 100_000_000
_CLUE_ROWS = 50
_FIELD = re.compile(r'"((?:[^"]|"")*)"|(\S+)')


def gunzipped(content: bytes, file: str) -> bytes:
    packed, unpacked, limit = io.BytesIO(content), io.BytesIO(), 0
    try:
        with gzip.open(packed) as stream:
            while unpacked.tell() <= limit and (chunk := stream.read(1 << 24)):
                unpacked.write(chunk)
                limit = min(max(_MAX_RATIO * packed.tell(), _ALWAYS_UNPACKED), MAX_GZIP_BYTES)
    except (OSError, EOFError, zlib.error):
        raise InputError(Problem("The compressed file is damaged or cut short.", "Fetch it again.", file)) from None
    if unpacked.tell() > limit:
        raise InputError(Problem(f"The file unpacks to more than {limit:,} bytes.", "Unpack it first.", file))
    return unpacked.getvalue()


def as_text(value: Any) -> str:
    """A typed value as a careful person would write it in a CSV file."""
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def as_cell(value: Any) -> str:
    """The same, for a column that has yet to be typed: a number in it must not be read again by some notation."""
    is_number = not isinstance(value, str) and isinstance(value, Number)
    return as_text(value).replace(".", STORED_POINT) if is_number else as_text(value)


def _as_csv(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="replace")


def aligned_as_csv(lines: Iterable[str]) -> bytes:
    """Cells are set apart by runs of spaces and tabs, and quoted if they hold any."""
    return _as_csv([plain or inside.replace('""', '"') for inside, plain in _FIELD.findall(line)] for line in lines)


def workbook_as_csv(content: bytes, file: str, sheet: str | None, clues: Collection[str]) -> tuple[bytes, str]:
    """With a line for each row of the sheet; and the sheet's name."""
    import python_calamine

    try:
        if content.startswith(b"PK"):
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            if size > MAX_WORKBOOK_BYTES:
                message = f"The workbook unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes."
                raise InputError(Problem(message, "Save the sheet as CSV.", file))
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        found = _sheet(workbook, file, sheet, clues)
        if (found.total_height + 1) * (found.total_width + 1) > MAX_WORKBOOK_CELLS:
            raise InputError(
                Problem(f"The sheet spans more than {MAX_WORKBOOK_CELLS:,} cells.", "Save it as CSV.", file)
            )
        rows = found.to_python(skip_empty_area=False)
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        remedy = "Remove any password, and save it again as a workbook or as CSV."
        raise InputError(Problem(f"The workbook cannot be opened: {error}.", remedy, file)) from None
    return _as_csv([" ".join(as_cell(cell).splitlines()) for cell in row] for row in rows), found.name


def _sheet(workbook: Any, file: str, wanted: str | None, clues: Collection[str]) -> Any:
    """Unless one is named, the visible sheet that has most of the spec's columns; a tie is the user's to settle."""
    names, load = workbook.sheet_names, partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        matches = [name for name in names if folded(name) == folded(wanted)]
        if not matches and not (wanted.isdecimal() and 1 <= int(wanted) <= len(names)):
            raise InputError(Problem(f"There is no sheet {quoted(wanted)}.", suggestion(wanted, names), file))
        return load(matches[0] if matches else names[int(wanted) - 1])
    visible = [each.name for each in workbook.sheets_metadata if str(each.visible).endswith(".Visible")] or names
    best: list[Any] = []
    most, sought = -1, set(map(folded, clues))
    for sheet in map(load, visible):
        if sheet.height:
            cells = {folded(as_text(cell)) for row in islice(sheet.iter_rows(), _CLUE_ROWS) for cell in row}
            score = len(sought & cells)
            best, most = ([sheet], score) if score > most else ([*best, sheet], most) if score == most else (best, most)
    if len(best) > 1:
        message = f"The sheets {quoted(best[0].name)} and {quoted(best[1].name)} could each be the one that is meant."
        raise InputError(Problem(message, "Give the dataset its `sheet`.", file))
    return best[0] if best else load(names[0])
