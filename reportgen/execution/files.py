"""Writes files so that a reader, a crash or a second run never meets half of one."""

import contextlib
import json
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import get_args

from reportgen.core.problems import InputError, Problem
from reportgen.execution.ownership import is_ours, results_in
from reportgen.spec.fields import Format

OUTDATED = "outdated.d"
"""Group files are named without a dot, so no group can take this name."""
ENDINGS = {"svg": "figures"}
"""The figures go in a folder of their own."""


def _refusal(error: OSError, path: Path) -> InputError:
    remedy = "Check that the folder can be written to, has space, and that the file is not open elsewhere."
    return InputError(Problem(f"Cannot write here: {error.strerror}.", remedy, str(path)))


@contextlib.contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Waits for any other run that is writing here. The lock is on the folder itself, and dies with its process."""
    with contextlib.ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if sys.platform != "win32":
                import fcntl

                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                # Some network file systems cannot lock a folder. Renames keep each file whole there too.
                with contextlib.suppress(OSError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                    for abandoned in folder.glob(".reportgen-*.tmp"):
                        abandoned.unlink()
        except OSError as error:
            raise _refusal(error, folder) from None
        yield


def write_together(contents: Mapping[Path, bytes]) -> None:
    """All that differ are written in full under other names before the first is renamed into place."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise IsADirectoryError(0, "a folder has that name")
            if holds(path, content):
                continue
            draft = drafts[path] = path.with_name(f".reportgen-{secrets.token_hex(8)}.tmp")
            with draft.open("xb") as file:
                # A report that its owner has made private stays so.
                with contextlib.suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise _refusal(error, path) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def as_files(paths: Mapping[str, Path], contents: Mapping[str, bytes]) -> dict[Path, bytes]:
    """Both are by format. The figures travel together, as JSON."""
    files = {paths[form]: content for form, content in contents.items() if form != "svg"}
    figures: list[str] = json.loads(contents.get("svg", b"[]"))
    return files | {paths["svg"] / f"figure-{number:02}.svg": text.encode() for number, text in enumerate(figures, 1)}


def write_report(paths: Mapping[str, Path], contents: Mapping[str, bytes]) -> None:
    files = as_files(paths, contents)
    try:
        if "svg" in contents:
            paths["svg"].mkdir(exist_ok=True)
        write_together(files)
        for left_over in set(paths["svg"].iterdir()) - files.keys() if "svg" in contents else ():
            if left_over.match(".reportgen-*.tmp") or is_ours(left_over):
                left_over.unlink()
    except OSError as error:
        raise _refusal(error, paths["svg"]) from None


def holds(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def retire_others(folder: Path, current: Collection[str]) -> list[str]:
    """Moves the reports of all other groups out of the way, and names them. Files that are not ours stay."""
    retired = []
    for results in sorted(folder.glob("*.json")):
        if results.stem in current or not results_in(results).get("batch"):
            continue
        figures = results.with_suffix(f".{ENDINGS['svg']}")
        # The results go last, so that a run that is cut short finds the rest again.
        files = (*(results.with_suffix(f".{form}") for form in get_args(Format)), *figures.glob("*.svg"), results)
        try:
            for path in list(filter(is_ours, files)):
                place = folder / OUTDATED / path.relative_to(folder)
                while place.exists() and not is_ours(place):
                    place = place.with_stem(f"{place.stem}_")
                place.parent.mkdir(parents=True, exist_ok=True)
                path.replace(place)
        except OSError as error:
            raise _refusal(error, folder / OUTDATED) from None
        with contextlib.suppress(OSError):
            figures.rmdir()
        retired.append(results.stem)
    return retired
