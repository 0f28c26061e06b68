"""Settings for processes that reportgen owns. The Python interface leaves its host's alone."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Importing and page layout make millions of objects that live on, which the collector would walk again and again."""
    gc.set_threshold(200_000, 5, 5)
    atexit.register(gc.freeze)
