"""Measures whole processes, with everything that they start."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

Command = Sequence[object]
REPORTGEN = (sys.executable, "-m", "reportgen")

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The most that all its processes held at one time. Pages that they share count in each."""


def measure(*steps: Sequence[Command], folder: Path | None = None) -> Cost:
    """The commands of one step share the cores, and each step waits for the one before."""
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(_POLL_SECONDS):
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in psutil.Process().children(recursive=True)))

    def run(command: Command) -> None:
        # Every side gets to keep its Python bytecode, as it would once installed.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        ended = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
        if ended.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{ended.stderr}")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        try:
            for commands in steps:
                list(pool.map(run, commands))
        finally:
            done.set()
        return Cost(time.perf_counter() - start, peak / 1e6)
