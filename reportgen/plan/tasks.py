"""The work that one report takes. A plan carries all its inputs, so it can be run anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reportgen.core.period import Period
from reportgen.core.table import Table
from reportgen.document.theme import Theme
from reportgen.plan.fingerprints import digest, foreign_source, software, templates
from reportgen.spec.analysis import Analysis
from reportgen.spec.fields import Format

# Options that change what is said about a result, but not the result.
_WORDING = {"title", "note", "body", "scope"}


@dataclass(frozen=True)
class Task:
    name: str
    options: Analysis
    table: Table
    group: tuple[str, ...]
    keeps_rows: bool
    """Whether the result's values for each row are wanted."""

    @cached_property
    def parts(self) -> dict[str, str]:
        """Everything that the result depends on, kept apart so that a change can be named."""
        options = self.name, self.group, self.keeps_rows, self.options.model_dump_json(exclude=_WORDING)
        return {
            "options": digest(options),
            "data": self.table.digest,
            "software": software() + foreign_source(self.options.type),
        }

    @property
    def key(self) -> str:
        return digest(self.parts)


@dataclass(frozen=True)
class Masthead:
    title: str
    subtitle: str
    author: str
    footer: str
    group: str
    """Which group the report is about, in words."""
    values: Mapping[str, Mapping[str, str]]
    """What `batch` and `params` stand for in a title or a text."""


@dataclass(frozen=True)
class Past:
    """A period's report among those before it."""

    period: Period
    spans: Mapping[str, tuple[str, str] | None]
    """By analysis: the dates that its rows keep to, if they do."""
    earlier: tuple[Mapping[str, Any], ...]
    revised: tuple[str, ...]
    shortages: tuple[str, ...]
    """What its data lack, compared with theirs."""
    is_incomplete: bool
    """Whether some of that may yet come."""


@dataclass(frozen=True)
class Plan:
    heading: Masthead
    tasks: tuple[Task, ...]
    """In the report's order."""
    sources: Mapping[str, Mapping[str, Any]]
    batch: Mapping[str, str] | None
    params: Mapping[str, str]
    formats: tuple[Format, ...]
    theme: Theme
    paper: str
    brief: bool
    epoch: int | None
    """The fixed time stamp, if there is one."""
    overview: Mapping[str, Any] | None = None
    """For a batch's overview, what it needs to know of the groups."""
    past: Past | None = None

    def in_running_order(self) -> list[Task]:
        """Only texts quote, and they quote only analyses of data, so one pass over each kind is enough."""
        return sorted(self.tasks, key=lambda task: not task.options.reads_data)

    @cached_property
    def parts(self) -> dict[str, str]:
        """Everything that the files depend on."""
        words = [
            (
                task.options.model_dump_json(include=_WORDING),
                [(each.label, each.unit) for each in task.table.columns.values()],
            )
            for task in self.tasks
        ]
        return {
            "results": digest([task.key for task in self.tasks]),
            "sources": digest(self.sources),
            "wording": digest((self.heading, words, self.batch, self.params)),
            "layout": digest((self.paper, self.brief, self.epoch)),
            "templates": templates() + self.theme.digest,
            "software": software(),
            "groups": digest(self.overview),
            "past": digest(self.past),
        }

    def key(self, form: str) -> str:
        return digest((self.parts, form))
