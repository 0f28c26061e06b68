"""Builds a prepared report and puts it on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.execution.building import build
from reportgen.execution.files import write_together
from reportgen.execution.preparation import Prepared
from reportgen.problems import Problem
from reportgen.render.pdf import print_pdf


@dataclass(frozen=True)
class Report:
    results: dict[str, Any]
    """The content of the results file."""
    files: dict[str, Path]
    """By format."""
    failures: tuple[Problem, ...]
    """Analyses that failed, and formats that could not be made."""
    unanswered: tuple[Problem, ...]
    """Analyses that the data cannot answer."""


def make_report(prepared: Prepared, printer: Callable[[str], bytes] = print_pdf) -> Report:
    built = build(prepared.plan, printer)
    files = {form: prepared.folder / f"{prepared.plan.name}.{form}" for form in built.contents}
    write_together({files[form]: content for form, content in built.contents.items()})

    def with_status(status: str) -> list[Problem]:
        return [
            prepared.spec.source.problem(("analyses", name), f"{name}: {' '.join(entry['text'].split())}")
            for name, entry in built.results["analyses"].items()
            if entry["status"] == status
        ]

    return Report(built.results, files, (*with_status("failed"), *built.problems), tuple(with_status("undefined")))
