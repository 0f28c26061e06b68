"""Runs large pieces of array work at the same time, since numpy lets go of the interpreter's lock."""

import contextvars
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Found = TypeVar("_Found")

# With fewer values than this, handing the lock back and forth costs more than a second core gives.
_WORTH_THREADS = 1_000_000
# Each piece has its own temporary arrays.
_MOST_THREADS = 4


def side_by_side(work: Callable[[_Item], _Found], items: Sequence[_Item], values: int) -> list[_Found]:
    """`values` is the length of the arrays in each piece of work. The answers do not depend on the cores."""
    return list(as_they_come(work, items, values, _MOST_THREADS))


def as_they_come(work: Callable[[_Item], _Found], items: Sequence[_Item], values: int, most: int) -> Iterator[_Found]:
    """The same, with each answer as soon as those before it are in."""
    threads = min(len(items), os.cpu_count() or 1, most)
    if values < _WORTH_THREADS or threads < 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        # The context carries numpy's error state.
        started = [pool.submit(contextvars.copy_context().run, work, item) for item in items]
        yield from (each.result() for each in started)
    finally:
        pool.shutdown(cancel_futures=True)
