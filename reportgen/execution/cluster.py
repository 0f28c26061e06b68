"""Runs jobs on dask.distributed. Jobs carry their rows, so workers need no access to the files."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, Self

from reportgen.core.problems import InputError, Problem
from reportgen.execution.in_process import carry_out
from reportgen.execution.jobs import Built, Job, lost

_PATIENCE_SECONDS = 30
_JOBS_PER_THREAD = 2


def _identity() -> tuple[str, str, str]:
    from reportgen.plan.fingerprints import other_versions, own_source, templates, versions

    return (
        ", ".join(f"{name} {version}" for name, version in (versions() | other_versions()).items() if name != "Python"),
        own_source(),
        templates(),
    )


def _carry_out_if_alike(job: Job, identity: tuple[str, str, str]) -> Built:
    """For a worker that joined after the others were checked."""
    return carry_out(job) if _identity() == identity else lost(f"its worker has another version ({_identity()[0]})")


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address

    def __enter__(self) -> Self:
        try:
            import distributed
        except ImportError:
            raise InputError(
                Problem("`--dask` needs dask.distributed.", "Install it with: pip install 'reportgen[dask]'")
            ) from None
        self._distributed: Any = distributed
        try:
            self._client = self._distributed.Client(self._address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(Problem(f"Cannot reach a Dask scheduler: {error}", "Check the address.")) from None
        try:
            self._check_workers()
        except BaseException:
            self._client.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(Problem("The Dask scheduler has no workers.", "Start some with `dask worker`.")) from None
        problems = []
        for worker, found in self._client.run(_identity, on_error="return").items():
            if isinstance(found, BaseException) or tuple(found) != _identity():
                theirs = (
                    "cannot load this version of reportgen"
                    if isinstance(found, BaseException)
                    else f"has another version ({found[0]})"
                )
                problems.append(
                    Problem(f"The worker {worker} {theirs}.", f"Give it exactly what runs here: {_identity()[0]}.")
                )
        if problems:
            raise InputError(*problems)

    def map(self, jobs: Iterable[tuple[int, Job]]) -> Iterator[tuple[int, Built]]:
        """Dask blames a worker's death on every job that it held, running or waiting, so each is tried again alone."""
        suspects: list[tuple[int, Job]] = []
        for number, job, built in self._outcomes(jobs):
            if built:
                yield number, built
            else:
                suspects.append((number, job))
        for suspect in suspects:
            for number, _, built in self._outcomes([suspect]):
                yield number, built or lost("its worker died each time, perhaps for lack of memory")

    def _outcomes(self, jobs: Iterable[tuple[int, Job]]) -> Iterator[tuple[int, Job, Built | None]]:
        running: dict[Any, tuple[int, Job]] = {}
        for number, job in jobs:
            while running and len(running) >= _JOBS_PER_THREAD * self._threads():
                yield from self._finished(running)
            # Dask would merge calls that look alike, and search the arguments for tasks of its own.
            running[self._client.submit(_carry_out_if_alike, job, _identity(), pure=False)] = number, job
        while running:
            yield from self._finished(running)

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except OSError:
            return 0

    def _finished(self, running: dict[Any, tuple[int, Job]]) -> Iterator[tuple[int, Job, Built | None]]:
        """At least one. Dask gives a dead worker's jobs to another, but would wait for ever if none is left."""
        staffed = time.monotonic()
        while not (done := [future for future in running if future.done()]):
            try:
                next(self._distributed.as_completed(running, loop=self._client.loop, raise_errors=False, timeout=1))
            except TimeoutError:
                staffed = time.monotonic() if self._threads() else staffed
                if time.monotonic() - staffed > _PATIENCE_SECONDS:
                    raise InputError(
                        Problem("The Dask cluster has no workers left.", "Start some, and run again.")
                    ) from None
        for future in done:
            try:
                built = future.result()
            except self._distributed.KilledWorker:
                built = None
            except (Exception, self._distributed.CancelledError) as error:
                built = lost(f"Dask gave up on it ({type(error).__name__})")
            yield *running.pop(future), built
