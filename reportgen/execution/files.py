"""Writes files so that a reader, or a crash, never meets half of one."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from reportgen.problems import InputError, Problem


def write_together(contents: Mapping[Path, bytes]) -> None:
    """All are written in full under other names before the first is renamed into place."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise IsADirectoryError(0, "a folder has that name")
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
        remedy = "Check that the folder can be written to, has space, and that the file is not open elsewhere."
        raise InputError(Problem(f"Cannot write this file: {error.strerror}.", remedy, str(path))) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
