"""What goes to whoever builds a report, and what comes back. Only the caller touches the disk."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from reportgen.plan.tasks import Plan
    from reportgen.render.pdf import Printable

Printer = Callable[["Printable"], bytes]


@dataclass(frozen=True)
class Job:
    plan: "Plan"
    known: Mapping[str, bytes]
    """Results from the cache, by task."""


@dataclass(frozen=True)
class Built:
    contents: Mapping[str, bytes] = field(default_factory=dict)
    """By format. Empty if the job was lost."""
    computed: Mapping[str, bytes] = field(default_factory=dict)
    """New results for the cache, by task."""
    troubles: tuple[str, ...] = ()
    """Why a format that was asked for is missing."""


class Executor(Protocol):
    def map(self, jobs: Iterable[tuple[int, Job]]) -> Iterator[tuple[int, Built]]:
        """In any order. It takes jobs only a little faster than it finishes them."""


def lost(reason: str) -> Built:
    return Built(troubles=(f"The report was not built: {reason}.",))
