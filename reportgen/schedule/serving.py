"""Ticks until it is told to stop. Each tick is a fresh process, so memory and edits to a spec never carry over."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

# Cron's times are whole minutes.
_MINUTE = 60


def serve(tick_arguments: Sequence[str]) -> None:
    stopping, ticks = threading.Event(), list[subprocess.Popen[bytes]]()

    def stop(*_: object) -> None:
        stopping.set()
        for tick in ticks:
            tick.terminate()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    while not stopping.is_set():
        ticks[:] = [subprocess.Popen([sys.executable, "-m", "reportgen", "schedule", "tick", *tick_arguments])]
        if stopping.is_set():
            stop()
        ticks[0].wait()
        stopping.wait(_MINUTE - time.time() % _MINUTE)
