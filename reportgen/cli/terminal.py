"""Printing for people: results on standard output, trouble on standard error."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import typer

from reportgen.core.problems import InputError

_MOST_PROBLEMS = 100


def say(text: str, trouble: bool = False, colour: str | None = None, lead: str = "") -> None:
    """Control codes in a user's text must not reach the terminal."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
    encoding = (sys.stderr if trouble else sys.stdout).encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    styled = lead if os.environ.get("NO_COLOR") else typer.style(lead, fg=colour, bold=True)
    typer.echo(f"{styled} {text}" if lead else text, err=trouble)


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@contextmanager
def exit_status(writes: bool = True) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for problem in error.problems[:_MOST_PROBLEMS]:
            say(str(problem), trouble=True, colour="red", lead="error:")
        if writes:
            say(f"{counted(len(error.problems), 'problem')}. Nothing was written.", trouble=True)
        raise typer.Exit(2) from None
