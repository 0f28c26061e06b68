"""A store of bytes by content key. It only ever saves time: whatever goes wrong with it counts as a miss."""

import contextlib
import hashlib
import os
import secrets
import time
from pathlib import Path

DEFAULT_MEGABYTES = 2000

_CHECKSUM_BYTES = 32
_ABANDONED_SECONDS = 3600


class Cache:
    def __init__(self, state: Path | None) -> None:
        """None keeps nothing."""
        self._folder = state and state / "cache"
        limit = os.environ.get("REPORTGEN_CACHE_MB", "")
        self._limit = 1_000_000 * (int(limit) if limit.isdecimal() else DEFAULT_MEGABYTES)
        self._added = 0

    @property
    def enabled(self) -> bool:
        return self._folder is not None

    def get(self, key: str, touch: bool = True) -> bytes | None:
        if self._folder is None:
            return None
        try:
            stored = (self._folder / key).read_bytes()
        except OSError:
            return None
        content = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] != _checksum(key, content):
            return None
        if touch:
            with contextlib.suppress(OSError):
                os.utime(self._folder / key)
        return content

    def put(self, key: str, content: bytes) -> None:
        if self._folder is None:
            return
        draft = self._folder / f"{secrets.token_hex(8)}.tmp"
        try:
            if not self._folder.is_dir():
                # It holds users' data, so it is private, and kept out of their repository.
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
            draft.write_bytes(_checksum(key, content) + content)
            draft.replace(self._folder / key)
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
        self._added += len(content)
        if self._added > max(self._limit // 10, 10_000_000):
            self.trim()

    def trim(self) -> None:
        """Removes the entries that were used longest ago, until the rest are within the limit."""
        if self._folder is None or not self._added:
            return
        self._added, entries = 0, []
        for path in self._folder.glob("[!.]*"):
            with contextlib.suppress(OSError):
                status = path.stat()
                if path.suffix != ".tmp":
                    entries.append((status.st_mtime_ns, status.st_size, path))
                elif status.st_mtime < time.time() - _ABANDONED_SECONDS:
                    path.unlink()
        excess = sum(size for _, size, _ in entries) - self._limit
        for _, size, path in sorted(entries):
            if excess <= 0:
                break
            excess -= size
            with contextlib.suppress(OSError):
                path.unlink()


def _checksum(key: str, content: bytes) -> bytes:
    """With the key, so that an entry under the wrong name is a damaged one."""
    checksum = hashlib.sha256(key.encode())
    checksum.update(content)
    return checksum.digest()
