"""What a run gives back."""

import html
import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from reportgen.api.results import Results
from reportgen.core.problems import Problem
from reportgen.execution.reporting import Outcome, Written
from reportgen.render.results_file import read_results
from reportgen.spec.model import group_name


def load(path: str | os.PathLike[str]) -> Results:
    """The results that a run wrote as JSON. Raises `InputError` if the file is not such results."""
    return Results(read_results(Path(path)))


class _WithFiles(Results):
    files: dict[str, Path]

    def _repr_html_(self) -> str:
        """In a frame, which keeps the report's styles and the notebook's apart."""
        if "html" not in self.files or not self.files["html"].exists():
            return super()._repr_html_()
        # Without a base of its own, a link to a section would load the notebook into the frame.
        page = self.files["html"].read_text(encoding="utf-8").replace("<head>", '<head><base href="about:srcdoc">', 1)
        page = html.escape(page)
        return f'<iframe srcdoc="{page}" title="Report" style="width: 100%; height: 75vh; border: none"></iframe>'


class GroupReport(_WithFiles):
    """One of a batch's reports. Its results are read when they are first asked for."""

    def __init__(self, outcome: Outcome) -> None:
        self.name, self.state, self.files = group_name(outcome.key), outcome.state, outcome.files
        self.batch: dict[str, str] = json.loads(outcome.key)

    @cached_property
    def results(self) -> dict[str, Any]:
        return read_results(self.files["json"]) if self.files else {"analyses": {}}


class Report(_WithFiles):
    """Of one spec. For a batch it is the overview, with the problems of every group."""

    def __init__(self, written: Written, undelivered: Sequence[Problem]) -> None:
        super().__init__(written.results)
        self.files, self.groups = written.files, tuple(map(GroupReport, written.groups))
        self.failures, self.unanswered = (*written.failures, *undelivered), written.unanswered
        self.retired = written.retired
