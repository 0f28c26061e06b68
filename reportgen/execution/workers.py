"""Worker processes on this machine. Each holds one job at a time, so a death costs exactly that job."""

import contextlib
import multiprocessing
import os
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from multiprocessing.connection import Connection, wait
from typing import Any, Self

from reportgen.document.theme import Theme
from reportgen.execution.in_process import InProcess, carry_out
from reportgen.execution.jobs import Built, Job, lost
from reportgen.execution.process import collect_garbage_rarely
from reportgen.render.pdf import PdfUnavailable, Printable, print_pdf
from reportgen.render.styles import printer_styles

_SAFE_ROWS = 100_000
# Printing this loads the usual styles, the fonts and the modules that WeasyPrint leaves until they are needed.
_WARM_UP = """<h1>Title</h1><p class="headline">A <b>sample</b></p>
<table class="marked"><tr><td class="mark ok">OK<td>0.123456789</table>"""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerDied(Exception):
    pass


class _Worker:
    def __init__(self, scratch: str, prints: bool) -> None:
        # Forking once DuckDB has started its threads can crash.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, scratch, prints), daemon=True)
        self._process.start()
        far_end.close()

    def ask(self, function: Callable[..., Any], *arguments: Any) -> None:
        """If it is dead, `answer` says so."""
        with contextlib.suppress(OSError):
            self.pipe.send((function, arguments))

    def answer(self) -> Any:
        try:
            found = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            code = self._process.exitcode or 0
            cause = f"exit status {code}" if code >= 0 else signal.Signals(-code).name
            raise WorkerDied(f"its process ended ({cause}){', perhaps for lack of memory' * (code == -9)}") from None
        if isinstance(found, Exception):
            raise found
        return found

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


class Workers:
    """Starts them only as jobs arrive, unless told to start one early."""

    def __init__(self, most: int) -> None:
        self._most, self._have_built = most, False
        self._idle: list[_Worker] = []
        self._busy: dict[Any, tuple[_Worker, int]] = {}

    def __enter__(self) -> Self:
        # Workers are killed, not asked to leave, so their temporary files are this process's to remove.
        self._scratch = tempfile.TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
        return self

    def __exit__(self, *_: object) -> None:
        for worker in (*self._idle, *(worker for worker, _ in self._busy.values())):
            worker.stop()
        self._scratch.cleanup()

    def start_printer(self) -> None:
        """It loads WeasyPrint while this process reads the data."""
        self._idle.append(_Worker(self._scratch.name, prints=True))

    def _free_worker(self) -> _Worker:
        while self._idle:
            if (worker := self._idle.pop()).alive:
                return worker
            worker.stop()
        return _Worker(self._scratch.name, prints=False)

    def print_pdf(self, page: Printable) -> bytes:
        self._idle.append(worker := self._free_worker())
        worker.ask(print_pdf, page)
        return worker.answer()

    def map(self, jobs: Iterable[tuple[int, Job]]) -> Iterator[tuple[int, Built]]:
        first = list(islice(jobs := iter(jobs), 2))
        if len(first) == 1 and self._is_best_built_here(first[0][1]):
            yield from InProcess(self.print_pdf if self._idle else None).map(first)
            return
        for number, job in chain(first, jobs):
            self._have_built = True
            # The next job goes out before the last is handed back to be written, so that no worker waits on the disk.
            finished = [self._next_finished()] if len(self._busy) >= self._most else []
            worker = self._free_worker()
            self._busy[worker.pipe] = worker, number
            worker.ask(carry_out, job)
            yield from finished
        while self._busy:
            yield self._next_finished()

    def _is_best_built_here(self, lone: Job) -> bool:
        """This process has loaded half of the libraries already, and a printer the other half.

        But a group that ran out of memory here, or crashed Pango, would take the overview and deliveries with it.
        """
        is_small = all(task.table.row_count <= _SAFE_ROWS for task in lone.plan.tasks)
        return not self._have_built and (not lone.plan.batch or (is_small and bool(self._idle)))

    def _next_finished(self) -> tuple[int, Built]:
        worker, number = self._busy.pop(wait(list(self._busy))[0])
        self._idle.append(worker)
        try:
            return number, worker.answer()
        except (WorkerDied, RuntimeError) as error:
            return number, lost(str(error))


def _serve(pipe: Connection, scratch: str, prints: bool) -> None:
    """Ends when the caller closes the pipe, which it also does by dying."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = scratch
    collect_garbage_rarely()
    if prints:
        # Whatever fails here fails again with the first report, where it can be told.
        with contextlib.suppress(Exception):
            print_pdf(Printable(_WARM_UP, printer_styles(Theme(), "A4")))
    with contextlib.suppress(EOFError, OSError):
        while True:
            function, arguments = pipe.recv()
            try:
                answer = function(*arguments)
            except Exception as error:
                answer = error if isinstance(error, PdfUnavailable) else RuntimeError(repr(error))
            pipe.send(answer)
