"""Carries out jobs in the process that holds them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reportgen.execution.jobs import Built, Job, Printer, lost


def carry_out(job: Job, printer: Printer | None = None) -> Built:
    """Imports the heavy libraries only now, which a run that finds everything cached never does."""
    from reportgen.execution.building import build, described

    try:
        return build(job, printer)
    except Exception as error:
        return lost(described(error))


@dataclass(frozen=True)
class InProcess:
    printer: Printer | None = None

    def map(self, jobs: Iterable[tuple[int, Job]]) -> Iterator[tuple[int, Built]]:
        return ((number, carry_out(job, self.printer)) for number, job in jobs)
