"""`reportgen init`, `help`, `schema` and `preview`."""

import contextlib
import json
import shlex
import time
import webbrowser
from collections.abc import Sequence
from pathlib import Path

from reportgen.cli.arguments import Arguments
from reportgen.cli.terminal import say
from reportgen.core.problems import InputError, Problem


def _note(problems: Sequence[Problem]) -> None:
    for problem in problems:
        say(str(problem), trouble=True, colour="yellow", lead="note:")


def draft_spec(data: Path, y: str | None, out: Path | None, sheet: str | None) -> None:
    from reportgen.authoring.draft import write_draft

    spec, unreadable = write_draft(data, y, out, sheet)
    _note(unreadable)
    say(f"{spec}. Build its report with: reportgen run {shlex.quote(str(spec))} --open", colour="green", lead="wrote")


def show_help(topic: str | None, markdown: bool) -> None:
    from reportgen.analyses.catalogue import loadable_models
    from reportgen.authoring.reference import help_text, manual_page

    say(manual_page() if markdown else help_text(topic))
    if topic is None:
        _note(loadable_models()[1])


def show_schema() -> None:
    from reportgen.analyses.catalogue import loadable_models
    from reportgen.authoring.schema import json_schema

    print(json.dumps(json_schema(), indent=1))
    _note(loadable_models()[1])


def preview_spec(arguments: Arguments, port: int, opens: bool) -> None:
    from reportgen.authoring.preview import Site, keep_building, serving
    from reportgen.execution.process import stop_on_termination
    from reportgen.execution.workers import Workers, available_cores

    def tell(problems: Sequence[Problem]) -> None:
        for problem in problems:
            say(str(problem), trouble=True, colour="red", lead="error:")
        say(
            f"{'with errors ' * bool(problems)}at {time.strftime('%H:%M:%S')}",
            colour="yellow" if problems else "green",
            lead="built",
        )

    (spec,), request = arguments.specs, arguments.request()
    if not spec.is_file():
        raise InputError(Problem("There is no such spec.", "Name one YAML file.", str(spec)))
    stop_on_termination()
    with (
        contextlib.suppress(KeyboardInterrupt),
        serving(site := Site(), port) as address,
        Workers(available_cores()) as workers,
    ):
        say(f"{address} (Ctrl-C stops it)", colour="green", lead="serving")
        if opens:
            webbrowser.open(address)
        keep_building(spec, request, workers, site, tell)
