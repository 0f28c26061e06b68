"""What the commands' options ask for."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.core.problems import InputError, Problem, quoted

if TYPE_CHECKING:
    from reportgen.execution.preparation import Prepared, Request


@dataclass(frozen=True)
class Arguments:
    specs: list[Path]
    out: Path | None = None
    formats: str | None = None
    settings: list[str] | None = None
    only: list[str] | None = None
    no_cache: bool = False
    period: str | None = None

    def prepared(self, every_group: bool = False) -> list["Prepared"]:
        from reportgen.execution.preparation import prepare_all

        return prepare_all(self.specs, replace(self.request(), every_group=every_group))

    def request(self) -> "Request":
        from reportgen.execution.preparation import Request, parse_formats, parse_period

        only: dict[str, list[str]] = {}
        for column, value in _assignments("--only", self.only):
            only.setdefault(column, []).append(value)
        params = dict(_assignments("--set", self.settings))
        request = Request(self.out, parse_formats(self.formats), params, only, {}, not self.no_cache)
        if self.period is not None:
            from reportgen.schedule.by_hand import earlier_reports

            request = replace(request, period=parse_period(self.period), earlier=earlier_reports)
        return request


def _assignments(option: str, texts: list[str] | None) -> list[tuple[str, str]]:
    if malformed := [text for text in texts or () if "=" not in text]:
        raise InputError(
            *(Problem(f"{option} {quoted(text)} has no '='.", f"Write {option} NAME=VALUE.") for text in malformed)
        )
    return [(name.strip(), value) for name, _, value in (text.partition("=") for text in texts or ())]
