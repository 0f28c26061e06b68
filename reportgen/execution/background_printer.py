"""Prints PDFs in a second process, which loads WeasyPrint while this one reads data and computes."""

import contextlib
import multiprocessing
import signal
from multiprocessing.connection import Connection
from types import TracebackType
from typing import Self

from reportgen.execution.process import collect_garbage_rarely
from reportgen.render.pdf import PdfUnavailable, print_pdf

# Printing this loads the fonts and the modules that WeasyPrint leaves until they are needed.
_WARM_UP = '<p style="font-family: Report">a <b>b</b></p>'


class BackgroundPrinter:
    def __enter__(self) -> Self:
        # Forking once DuckDB has started its threads can crash.
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self._process.start()
        far_end.close()
        return self

    def __call__(self, html: str) -> bytes:
        try:
            self._pipe.send(html)
            answer = self._pipe.recv()
        except (EOFError, OSError):
            raise RuntimeError("the process that prints PDFs was stopped") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._pipe.close()
        self._process.join()


def _serve(pipe: Connection) -> None:
    """Ends when the other process closes the pipe, which it also does by dying."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_rarely()
    # Whatever fails here fails again with the first report, where it can be told.
    with contextlib.suppress(Exception):
        print_pdf(_WARM_UP)
    with contextlib.suppress(EOFError, OSError):
        while True:
            html = pipe.recv()
            try:
                pipe.send(print_pdf(html))
            except Exception as error:
                pipe.send(error if isinstance(error, PdfUnavailable) else RuntimeError(repr(error)))
