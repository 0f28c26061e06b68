"""Serves a spec's report on loopback, from memory, and rebuilds it when a file is saved."""

import contextlib
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from reportgen.core.problems import InputError, Problem
from reportgen.core.resources import TEMPLATES
from reportgen.document.templating import environment
from reportgen.execution.preparation import Request, prepare
from reportgen.execution.reporting import make_reports
from reportgen.execution.workers import Workers
from reportgen.spec.locating import find_sources, stamp_of
from reportgen.spec.source import Source

_POLL_SECONDS = 0.15
_LONGEST_WAIT = 25
_POLICY = re.compile(rb"""(<meta http-equiv="Content-Security-Policy" content=")default-src 'none'([^"]*)""")


class Site:
    """The pages of the latest build, or what is wrong with it."""

    def __init__(self) -> None:
        self._pages: dict[str, bytes] = {}
        self._problems: Sequence[Problem] | None = None
        # From the clock, so that a page left open from an earlier preview reloads.
        self._version, self._changed = time.time_ns(), threading.Condition()

    def show(self, pages: dict[str, bytes], problems: Sequence[Problem]) -> None:
        with self._changed:
            self._pages, self._problems, self._version = pages, problems, self._version + 1
            self._changed.notify_all()

    def version_after(self, known: str) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: str(self._version) != known, _LONGEST_WAIT)
            return str(self._version).encode()

    def page(self, path: str) -> tuple[HTTPStatus, bytes]:
        """Even one that is missing reloads, since the next save may bring its group back."""
        with self._changed:
            self._changed.wait_for(lambda: self._problems is not None)
            pages, problems, version = self._pages, self._problems, self._version
        is_missing = bool(pages) and path not in pages
        template = environment().get_template("problems.html.j2")
        page = pages.get(path) or template.render(problems=problems, is_missing=is_missing).encode()
        # The page's own policy forbids scripts and connections, so it is opened for this server alone.
        page = _POLICY.sub(
            lambda match: match[1] + b"default-src 'self'" + match[2].replace(b"script-src", b"script-src 'self'"),
            page,
            1,
        )
        script = f'<script src="/reload.js" data-version="{version}"></script>'
        return HTTPStatus.NOT_FOUND if is_missing else HTTPStatus.OK, page + script.encode()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, site: Site, *arguments: Any) -> None:
        self._site = site
        with contextlib.suppress(ConnectionError):
            super().__init__(*arguments)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        # Under any other name, this is a web page that has pointed its own name at loopback to read the report.
        if not re.fullmatch(r"(localhost|127\.0\.0\.1)(:\d+)?", self.headers.get("Host", "")):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif url.path == "/reload.js":
            self._answer((TEMPLATES / "reload.js").read_bytes(), "text/javascript")
        elif url.path == "/version":
            self._answer(self._site.version_after(url.query), "text/plain")
        else:
            status, page = self._site.page(unquote(url.path))
            self._answer(page, "text/html", status)

    def _answer(self, content: bytes, media_type: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Each reload would print several lines."""


@contextlib.contextmanager
def serving(site: Site, port: int) -> Iterator[str]:
    """Yields the address."""
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), lambda *arguments: _Handler(site, *arguments))
    except OSError as error:
        raise InputError(
            Problem(f"Cannot listen on port {port}: {error.strerror}.", "Choose another with --port.")
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _build(spec: Path, request: Request, workers: Workers) -> tuple[dict[str, bytes], Sequence[Problem]]:
    with tempfile.TemporaryDirectory(prefix="reportgen-") as folder:
        try:
            prepared = prepare(spec, replace(request, out=Path(folder), formats=("html",)))
            (report,) = make_reports([prepared], workers)
        except InputError as error:
            return {}, error.problems
        if "html" not in report.files:
            return {}, report.failures
        files = (each.files["html"] for each in report.groups if "html" in each.files)
        pages = {f"/{file.relative_to(prepared.folder).as_posix()}": file.read_bytes() for file in files}
        return pages | {"/": report.files["html"].read_bytes()}, report.failures


def _watched(spec: Path) -> tuple[Source | None, list[Problem]]:
    problems: list[Problem] = []
    return next(iter(find_sources([spec], problems)), None), problems


def keep_building(
    spec: Path, request: Request, workers: Workers, site: Site, tell: Callable[[Sequence[Problem]], None]
) -> None:
    """Until it is interrupted. Polling also sees files that an editor replaces, and new ones of a pattern."""
    while True:
        source, obstacles = _watched(spec)
        stamp = source and stamp_of(source)
        pages, problems = _build(spec, request, workers)
        site.show(pages, problems)
        tell(problems)
        # A spec that cannot be read at all does not say what it extends, so a change is found by trying again.
        while stamp_of(source) == stamp if source else _watched(spec) == (None, obstacles):
            time.sleep(_POLL_SECONDS)
