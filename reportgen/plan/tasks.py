"""The work that a report takes. A plan carries all its inputs, so it can be run anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.data.loading import Loaded
from reportgen.spec.model import Analysis, Format, Settings, Spec
from reportgen.table import Table


@dataclass(frozen=True)
class Task:
    name: str
    options: Analysis
    table: Table
    needs: frozenset[str]
    """The tasks whose results it quotes."""


@dataclass(frozen=True)
class Plan:
    name: str
    settings: Settings
    tasks: tuple[Task, ...]
    """In the report's order."""
    sources: Mapping[str, Mapping[str, Any]]
    formats: tuple[Format, ...]

    @property
    def title(self) -> str:
        words = self.name.replace("_", " ")
        return self.settings.title or words[:1].upper() + words[1:]

    def in_running_order(self) -> list[Task]:
        """Only texts quote, and they quote only analyses of data, so one pass over each kind is enough."""
        return sorted(self.tasks, key=lambda task: not task.options.reads_data)


def make_plan(spec: Spec, loaded: Loaded, formats: tuple[Format, ...] | None) -> Plan:
    tasks = tuple(
        Task(name, options, loaded.tables.get(name, Table()), frozenset(options.quotes()))
        for name, options in spec.analyses.items()
    )
    return Plan(
        spec.name, spec.settings, tasks, loaded.sources, spec.settings.output.formats if formats is None else formats
    )
