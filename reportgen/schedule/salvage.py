"""When a spec is due and who hears of its failures, for a spec that can no longer be read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from reportgen.core.problems import InputError, Problem
from reportgen.schedule.history import open_history
from reportgen.schedule.scheduled import VARIABLE, Scheduled, settings_of
from reportgen.spec.extending import extended
from reportgen.spec.locating import spec_paths
from reportgen.spec.model import Settings
from reportgen.spec.source import Source, read_source, read_text


def worth_remembering(spec: Scheduled) -> dict[str, Any]:
    """A URL that is written out may be a secret, and is never stored."""
    listeners = (each for each in spec.settings.deliver if "failed" in each.when)
    return {
        "schedule": spec.schedule.model_dump(mode="json", exclude={"wait"}),
        "deliver": [
            each.model_dump(mode="json", by_alias=True)
            for each in listeners
            if each.email or VARIABLE.fullmatch(each.notify or "")
        ],
    }


def salvaged(specs: Sequence[Path], found: Sequence[Scheduled]) -> Iterator[Scheduled]:
    """The broken ones among these, with what can be had from their own text or else from their last good tick."""
    paths = {path.resolve(): path for spec in specs for path in spec_paths(spec) if path.is_file()}
    usable = {each.source.path.resolve() for each in found if each.source.path}
    for path in (path for place, path in paths.items() if place not in usable):
        with suppress(InputError):
            if faults := _faults(path):
                with open_history(source := Source({}, path), create=False) as history:
                    settings = Settings.model_validate(history.remembered() | _sound_blocks(path))
                if settings.schedule:
                    yield Scheduled(source, settings, settings.schedule, faults)


def _faults(path: Path) -> tuple[Problem, ...]:
    try:
        return tuple(settings_of(extended(read_source(path)))[1])
    except InputError as error:
        return error.problems


def _sound_blocks(path: Path) -> dict[str, Any]:
    """A mistake in one top-level key leaves the others readable by themselves."""
    found: dict[str, Any] = {}
    for block in re.split(r"(?m)^(?=\w)", read_text(path)):
        if block.startswith(("schedule:", "deliver:")):
            with suppress(yaml.YAMLError, ValidationError, RecursionError):
                Settings.model_validate(content := yaml.load(block, yaml.BaseLoader))
                found |= content
    return found
