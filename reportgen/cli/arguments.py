"""What the commands' options ask for."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.problems import InputError, Problem, quoted

if TYPE_CHECKING:
    from reportgen.execution.preparation import Prepared


@dataclass(frozen=True)
class Arguments:
    specs: list[Path]
    out: Path | None = None
    formats: str | None = None
    settings: list[str] | None = None
    only: list[str] | None = None
    no_cache: bool = False

    def prepared(self, every_group: bool = False) -> list["Prepared"]:
        from reportgen.execution.preparation import Request, parse_formats, prepare_all

        only: dict[str, list[str]] = {}
        for column, value in _assignments("--only", self.only):
            only.setdefault(column, []).append(value)
        params = dict(_assignments("--set", self.settings))
        return prepare_all(
            self.specs, Request(self.out, parse_formats(self.formats), params, only, {}, not self.no_cache, every_group)
        )


def _assignments(option: str, texts: list[str] | None) -> list[tuple[str, str]]:
    if malformed := [text for text in texts or () if "=" not in text]:
        raise InputError(
            *(Problem(f"{option} {quoted(text)} has no '='.", f"Write {option} NAME=VALUE.") for text in malformed)
        )
    return [(name.strip(), value) for name, _, value in (text.partition("=") for text in texts or ())]
