"""Settings for processes that reportgen owns. The Python interface leaves its host's alone."""

import atexit
import gc
import os
import signal


def collect_garbage_rarely() -> None:
    """Imports and page layout make many objects that live on, which the collector would walk again and again."""
    gc.set_threshold(200_000, 5, 5)
    atexit.register(gc.freeze)


def start_no_blas_threads() -> None:
    """Reports are built with one, and the others would spin while the libraries load."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def stop_on_termination() -> None:
    """SIGTERM then unwinds like Ctrl-C, so that workers are stopped and the history says what happened."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
