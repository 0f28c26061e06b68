"""Tells the files that reportgen wrote from anyone else's, by their content.

So it needs no list, which could be lost or outdated, and knows the files of every release.
"""

import html
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from reportgen.core.problems import Problem
from reportgen.core.resources import GENERATOR

FIGURE = re.compile(r"figure-[0-9]{2,}\.svg")
_LARGEST_PART = 5_000_000


def in_the_way(paths: Iterable[Path]) -> Iterator[Problem]:
    """Of the files and folders of figures that a run would write."""
    for path in paths:
        is_figures = path.suffix == ".figures" and path.is_dir()
        for file in (each for each in path.iterdir() if FIGURE.fullmatch(each.name)) if is_figures else [path]:
            if file.is_file() and file.stat().st_size and not is_ours(file):
                message = "The report would replace this file, which reportgen did not write, or which has been edited."
                yield Problem(message, "Move it away, rename the spec, or write to another folder.", str(file))


def is_ours(path: Path) -> bool:
    try:
        return _JUDGES[path.suffix](path)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        return False


def results_in(path: Path) -> dict[str, Any]:
    """Empty unless it is a results file."""
    try:
        with path.open("rb") as file:
            # Someone's data may be far too large to parse for this.
            content = json.loads(start + file.read()) if b'"format"' in (start := file.read(64)) else None
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) and {"format", "provenance", "analyses"} <= content.keys() else {}


def _names_its_generator(page: Path) -> bool:
    return GENERATOR.encode() in page.read_bytes()


def _is_page(path: Path) -> bool:
    """A theme's own page did not always have to name its generator. It is then known by the results beside it."""
    if _names_its_generator(path):
        return True
    text, entries = html.unescape(path.read_text("utf-8")), results_in(path.with_suffix(".json")).get("analyses", {})
    return any(each["headline"] and each["headline"] in text for each in entries.values())


def _is_pdf(path: Path) -> bool:
    """A reader's notes are appended after the first end mark."""
    content, page = path.read_bytes(), path.with_suffix(".html")
    start = content.index(b"stream\n", content.rindex(b"/Type /ObjStm")) + len(b"stream\n")
    objects = zlib.decompressobj().decompress(content[start:], _LARGEST_PART * 20)
    if content.count(b"startxref") != 1 or b"/Producer (WeasyPrint" not in objects:
        return False
    return b"/Creator (reportgen)" in objects or (not _names_its_generator(page) and _is_page(page))


def _unedited_part(path: Path, name: str) -> str:
    """Empty if an office program has saved the file since it was made."""
    with zipfile.ZipFile(path) as archive:
        about, part = (
            io.TextIOWrapper(archive.open(each), "utf-8").read(_LARGEST_PART) for each in ("docProps/core.xml", name)
        )
        is_undated = all(each.date_time[0] == 1980 for each in archive.infolist())
    times = re.findall(r"W3CDTF\">([^<]*)", about)
    return about + part if is_undated and len(times) == 2 and times[0] == times[1] else ""


def _is_document(path: Path) -> bool:
    return 'w:styleId="HeadlineCaution"' in _unedited_part(path, "word/styles.xml")


def _is_workbook(path: Path) -> bool:
    """A theme may have renamed the sheets."""
    about = html.unescape(_unedited_part(path, "xl/workbook.xml"))
    title = results_in(path.with_suffix(".json")).get("title")
    return f"<dc:title>{title}</dc:title>" in about or all(
        mark in about for mark in ("<dc:title>", '<sheet name="Findings"', '<sheet name="About"')
    )


def _is_figure(path: Path) -> bool:
    content = path.read_bytes()
    return bool(FIGURE.fullmatch(path.name)) and b'id="Inter-' in content and b"<metadata" not in content


_JUDGES = {
    ".json": lambda path: bool(results_in(path)),
    ".html": _is_page,
    ".pdf": _is_pdf,
    ".docx": _is_document,
    ".xlsx": _is_workbook,
    ".svg": _is_figure,
}
