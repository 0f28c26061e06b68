"""`reportgen diff`."""

import json
from pathlib import Path
from typing import Any

from reportgen.cli.terminal import say, say_table
from reportgen.compare.changes import changes_between
from reportgen.compare.changes_section import among_groups, worded
from reportgen.core.problems import InputError, Problem
from reportgen.document.blocks import PageTable, Paragraph
from reportgen.render.results_file import read_results


def _groups(path: Path, results: dict[str, Any]) -> dict[str, Path]:
    """Those of an overview whose own results are beside it."""
    files = {
        ", ".join(each["batch"].values()): path.parent / each["results"]
        for each in results.get("reports", ())
        if each["results"]
    }
    return {name: file for name, file in files.items() if file.is_file()}


def show_diff(first: Path, second: Path, as_json: bool) -> None:
    then, now = read_results(first), read_results(second)
    try:
        changes, before = changes_between(then, now), _groups(first, then)
        shared = {name: file for name, file in _groups(second, now).items() if name in before}
        own = {name: changes_between(read_results(before[name]), read_results(file)) for name, file in shared.items()}
        changes |= among_groups(then, now, own, changes) if "reports" in now else {}
    except (KeyError, TypeError, AttributeError, ValueError):
        raise InputError(
            Problem("One of these results files has been edited or damaged.", "Build it again.", f"{first}, {second}")
        ) from None
    if as_json:
        print(json.dumps(changes | ({"by_group": own} if own else {}), indent=1))
        return
    _show(changes)
    for name in changes["groups"]["changed"] if own else ():
        say(f"\n{name}")
        _show(own[name])


def _show(changes: dict[str, Any]) -> None:
    headline, blocks = worded(changes)
    say(headline)
    for block in blocks:
        if isinstance(block, Paragraph):
            say(block.text)
        elif isinstance(block, PageTable):
            say_table([block.headings, *block.rows])
            say(block.note)
