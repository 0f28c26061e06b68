"""Tells how a run is going: with a bar on a terminal, and with plain lines elsewhere."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from reportgen.cli.terminal import counted, say
from reportgen.core.problems import Problem
from reportgen.execution.files import OUTDATED
from reportgen.execution.preparation import Prepared
from reportgen.execution.reporting import Outcome, Written

if TYPE_CHECKING:
    from rich import progress


class Progress:
    def __init__(self, total: int, strict: bool, quiet: bool) -> None:
        self._total, self._strict, self._quiet, self._start = total, strict, quiet, time.monotonic()
        self._bar: progress.Progress | None = None
        self.states: Counter[str] = Counter()
        self.errors: set[Problem] = set()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def __enter__(self) -> Self:
        if self._total > 1 and not self._quiet and sys.stdout.isatty():
            from rich import progress

            columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
            self._bar = progress.Progress("Reports", *columns, transient=True, redirect_stderr=sys.stderr.isatty())
            self._bar.add_task("", total=self._total)
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def tell(self, outcome: Outcome) -> None:
        self.states[outcome.state] += 1
        for problem in outcome.failures + (outcome.unanswered if self._strict else ()):
            if problem not in self.errors:
                say(str(problem), trouble=True, colour="red", lead="error:")
            self.errors.add(problem)
        if self._quiet:
            return
        for note in (*outcome.notices, *(() if self._strict else outcome.unanswered)):
            say(str(note), trouble=True, colour="yellow", lead="note:")
        if self._bar:
            self._bar.advance(self._bar.task_ids[0])
        elif self._total > 1:
            say(f"[{self.states.total()}/{self._total}] {outcome.state} {outcome.name}")

    def sum_up(self, everything: Sequence[Prepared], reports: Sequence[Written]) -> None:
        if self._quiet:
            return
        for prepared, report in zip(everything, reports, strict=True):
            if report.files:
                groups = sum(bool(each.files) for each in report.groups)
                more = f", and {counted(groups, 'report')} in {prepared.group_folder}" if prepared.planner.batch else ""
                say(", ".join(map(str, report.files.values())) + more, colour="green", lead="wrote")
            if doubts := report.outcome.doubts:
                say(f"found a problem in {', '.join(doubts)}", colour="yellow", lead="checks")
            if doubted := sum(bool(each.doubts) for each in report.groups):
                say(f"found a problem in {counted(doubted, 'group')}", colour="yellow", lead="checks")
            if small := sum(map(prepared.planner.is_too_small, prepared.planner.groups)):
                say(f"{counted(small, 'group')} with too few rows", colour="yellow", lead="skipped")
            if report.retired:
                moved = f"{counted(len(report.retired), 'outdated report')} to {prepared.group_folder / OUTDATED}"
                say(moved, colour="yellow", lead="moved")
        if self._total > 1:
            states = ", ".join(f"{self.states[state]:,} {state}" for state in ("built", "unchanged", "failed"))
            say(f"{states}, in {self.seconds:.1f} s")
