"""Writes files so that a reader, a crash or a second run never meets half of one."""

import contextlib
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import get_args

from reportgen.problems import InputError, Problem
from reportgen.spec.fields import Format

OUTDATED = "outdated.d"
"""Group files are named without a dot, so no group can take this name."""
ENDINGS = {"svg": "figures"}
"""The figures go in a folder of their own."""
_OURS_AMONG_FIGURES = re.compile(r"figure-[0-9]{2,}\.svg|\.reportgen-\w+\.tmp")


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
            if _OURS_AMONG_FIGURES.fullmatch(left_over.name):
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
        if results.stem in current or not _is_group_report(results):
            continue
        try:
            (folder / OUTDATED).mkdir(exist_ok=True)
            # The results go last, since they are what marks the others as ours.
            others = (results.with_suffix(f".{ENDINGS.get(form, form)}") for form in get_args(Format))
            for path in filter(Path.exists, (*others, results)):
                if path.is_dir():
                    shutil.rmtree(folder / OUTDATED / path.name, ignore_errors=True)
                path.replace(folder / OUTDATED / path.name)
        except OSError as error:
            raise _refusal(error, folder / OUTDATED) from None
        retired.append(results.stem)
    return retired


def _is_group_report(path: Path) -> bool:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(content, dict) and bool(content.get("batch")) and {"format", "provenance"} <= content.keys()
