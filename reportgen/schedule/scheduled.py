"""A spec's schedule and deliveries, which can be read even when its analyses cannot."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from reportgen.core.period import Period
from reportgen.core.problems import InputError, Problem, quoted
from reportgen.schedule.timetable import Timetable
from reportgen.spec.locating import clashes, find_sources, located
from reportgen.spec.model import Settings
from reportgen.spec.scheduling import Schedule
from reportgen.spec.source import Source
from reportgen.spec.validation import validate

VARIABLE = re.compile(r"\$\{(\w+)\}")
SMTP_VARIABLE = "REPORTGEN_SMTP_URL"


@dataclass(frozen=True)
class Scheduled:
    source: Source
    settings: Settings
    schedule: Schedule
    faults: tuple[Problem, ...] = ()
    """Why the spec cannot be read. The settings then hold just enough to tell someone so when a period is due."""

    @property
    def timetable(self) -> Timetable:
        return Timetable(self.schedule)

    def deadline(self, period: Period) -> datetime | None:
        """Until when incomplete data are waited for."""
        due = self.timetable.due(period)
        return due and due + self.schedule.patience

    def moment(self, now: datetime | None) -> datetime:
        """A time without an offset is in the spec's zone."""
        now = now or datetime.now(UTC)
        return (now if now.tzinfo else now.replace(tzinfo=ZoneInfo(self.schedule.timezone))).astimezone(UTC)


def needed_variables(settings: Settings) -> list[str]:
    """Those of the environment that a run needs."""
    texts = [each.notify or f"${{{SMTP_VARIABLE}}}" for each in settings.deliver]
    texts += [str(each.get("database")) for each in settings.datasets.values() if isinstance(each, dict)]
    return list(dict.fromkeys(name for text in texts for name in VARIABLE.findall(text)))


def settings_of(source: Source) -> tuple[Settings | None, list[Problem]]:
    """None unless it has a schedule. Without its deliveries, a tick would take what is queued for no longer wanted."""
    settings, faults = validate(Settings, source.content, source, ())
    is_usable = settings and settings.schedule and (settings.deliver or not source.content.get("deliver"))
    return settings if is_usable else None, faults


def find_scheduled(specs: Sequence[Path], problems: list[Problem]) -> list[Scheduled]:
    """In a folder, specs without a schedule are passed over."""
    found, named = [], {spec.resolve() for spec in specs}
    for source in find_sources(specs, problems):
        settings, faults = settings_of(source)
        if settings and settings.schedule:
            found.append(Scheduled(source, settings, settings.schedule))
        elif faults:
            problems += faults
        elif source.path and source.path.resolve() in named:
            problems.append(source.problem((), "The spec has no schedule.", 'Add `schedule: {cron: "0 7 * * MON"}`.'))
    if not found and not problems:
        problems.append(Problem("None of these specs has a schedule.", "Add `schedule:` to one."))
    # Which of two would keep its files depends on their order, so neither runs.
    outputs = [(each.source, located(each.source.folder, each.settings.output.dir)) for each in found]
    clashing = clashes(outputs[::-1]) | clashes(outputs)
    return [replace(each, faults=(fault,)) if (fault := clashing.get(each.source.path)) else each for each in found]


def parse_time(text: str | None) -> datetime | None:
    try:
        if (moment := None if text is None else datetime.fromisoformat(text)) is None or 1710 < moment.year < 2980:
            return moment
    except ValueError:
        pass
    raise InputError(Problem(f"--now {quoted(text)} is not a time.", "Write it as in 2026-04-06T07:00."))


def filled_from_environment(text: str) -> str:
    """Raises KeyError for a variable that is unset or empty."""
    return VARIABLE.sub(lambda match: {name: value for name, value in os.environ.items() if value}[match[1]], text)
