"""Takes prepared specs through the cache and an executor to files on disk."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reportgen.compare.summary import concerns_of, summarise
from reportgen.core.problems import InputError, Problem
from reportgen.execution.files import as_files, holds, retire_others, sole_use, write_report
from reportgen.execution.jobs import Built, Executor, Job, lost
from reportgen.execution.preparation import Prepared
from reportgen.execution.reuse import Reuse
from reportgen.plan.grouping import Group
from reportgen.render.results_file import notices_of


@dataclass(frozen=True)
class Outcome:
    """Of one report: a spec's, a group's or an overview."""

    name: str
    state: Literal["built", "unchanged", "failed"]
    files: dict[str, Path]
    failures: tuple[Problem, ...]
    unanswered: tuple[Problem, ...]
    notices: tuple[str, ...] = ()
    """What looks wrong in its data."""
    key: str = ""
    """Of its group."""
    doubts: tuple[str, ...] = ()
    """The analyses in which a check found a problem, each with the checks that did."""


@dataclass(frozen=True)
class Written:
    """Of one spec. For a batch, `results` and `files` are the overview's, and the problems those of every group."""

    results: dict[str, Any]
    files: dict[str, Path]
    failures: tuple[Problem, ...]
    """Analyses that failed, and files that could not be made."""
    unanswered: tuple[Problem, ...]
    """Analyses that the data cannot answer."""
    outcome: Outcome
    """Of the single report or the overview by itself."""
    groups: tuple[Outcome, ...] = ()
    retired: tuple[str, ...] = ()
    """The file names of groups that no longer have a report."""


@dataclass
class _Progress:
    prepared: Prepared
    summaries: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By the group's file name."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)

    def report(self) -> Written:
        groups = tuple(
            self.outcomes[group.file] for group in self.prepared.planner.groups if group.file in self.outcomes
        )
        outcomes = (*groups, self.outcomes[""])
        failures = tuple(dict.fromkeys(problem for each in outcomes for problem in each.failures))
        unanswered = tuple(problem for each in outcomes for problem in each.unanswered)
        return Written(
            self.results, self.outcomes[""].files, failures, unanswered, self.outcomes[""], groups, tuple(self.retired)
        )


def count_reports(everything: Sequence[Prepared]) -> int:
    return sum(sum(map(each.is_selected, each.reported)) + bool(each.planner.batch) for each in everything)


def make_reports(
    everything: Sequence[Prepared], executor: Executor, tell: Callable[[Outcome], None] = lambda _: None
) -> list[Written]:
    """Raises InputError if a file cannot be written."""
    if problems := [problem for each in everything for problem in each.files_in_the_way()]:
        raise InputError(*problems)
    progress = [_Progress(prepared) for prepared in everything]
    batches = [each for each in progress if each.prepared.planner.batch]
    run = _Run(executor, tell)
    with ExitStack() as stack:
        for each in progress:
            stack.callback(each.prepared.cache.trim)
        # In one order everywhere, so that two runs cannot each hold what the other waits for.
        for each in sorted(batches, key=lambda each: each.prepared.group_folder.resolve()):
            stack.enter_context(sole_use(each.prepared.group_folder))
            each.retired = retire_others(each.prepared.group_folder, {group.file for group in each.prepared.reported})
        run.make((each, group, None) for each in progress for group in each.prepared.reported)
        run.make((each, each.prepared.planner.whole, _overview_inputs(each)) for each in batches)
    return [each.report() for each in progress]


class _Run:
    def __init__(self, executor: Executor, tell: Callable[[Outcome], None]) -> None:
        self._executor, self._tell = executor, tell
        self._out: dict[int, tuple[_Progress, Group, Reuse]] = {}

    def make(self, wanted: Iterable[tuple[_Progress, Group, Mapping[str, Any] | None]]) -> None:
        for number, built in self._executor.map(self._jobs(wanted)):
            progress, group, reuse = self._out.pop(number)
            reuse.keep(built, complete=not self._finish(progress, group, built, "built").failures)

    def _jobs(self, wanted: Iterable[tuple[_Progress, Group, Mapping[str, Any] | None]]) -> Iterator[tuple[int, Job]]:
        for number, (progress, group, overview) in enumerate(wanted):
            prepared = progress.prepared
            try:
                plan = prepared.planner.plan(group, overview)
            except InputError as error:
                # A query or an `expect` that fails on one group's rows costs only that group's report.
                self._finish(progress, group, lost(" ".join(str(error).split()).rstrip(".")), "built")
                continue
            reuse = Reuse.of(prepared, plan)
            if not prepared.is_selected(group):
                _adopt(progress, group, reuse)
            elif contents := reuse.files():
                self._finish(progress, group, Built(contents), "unchanged")
                reuse.note_run()
            else:
                self._out[number] = progress, group, reuse
                yield number, reuse.job(plan)

    def _finish(self, progress: _Progress, group: Group, built: Built, state: Literal["built", "unchanged"]) -> Outcome:
        prepared = progress.prepared
        files = {form: path for form, path in prepared.files(group).items() if form in built.contents}
        with ExitStack() as stack:
            if not group.values:
                stack.enter_context(sole_use(prepared.folder))
            write_report(files, built.contents)
        results = json.loads(built.contents["json"]) if files else {"analyses": {}}
        if group.values:
            _summarise(progress, group, results, files)
        else:
            progress.results = results

        prefix = f"{group.name}: " if group.values else ""

        def with_status(status: str) -> list[Problem]:
            return [
                prepared.spec.source.problem(("analyses", name), f"{prefix}{name}: {' '.join(entry['text'].split())}")
                for name, entry in results["analyses"].items()
                if entry["status"] == status
            ]

        # A format that cannot be made is the same trouble in every group, and is told once.
        troubles = [
            Problem(text if files else f"{prefix or prepared.spec.name + ': '}{text}") for text in built.troubles
        ]
        notices = tuple(prefix + text for text in notices_of(results))
        failures = (*with_status("failed"), *troubles)
        name = f"{prepared.spec.name}: {group.name}" if group.values else prepared.spec.name
        outcome = Outcome(
            name,
            "failed" if failures else state,
            files,
            failures,
            tuple(with_status("undefined")),
            notices,
            group.key,
            _doubts(results),
        )
        progress.outcomes[group.file] = outcome
        self._tell(outcome)
        return outcome


def _doubts(results: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(
        f"{name} ({', '.join(concerns_of(entry))})"
        for name, entry in results["analyses"].items()
        if entry["verdict"] == "problem"
    )


def _adopt(progress: _Progress, group: Group, reuse: Reuse, on_disk: bool = True) -> None:
    """A group that is not built in this run stays on the overview if the files that it has are up to date."""
    contents, files = reuse.files(touch=False), progress.prepared.files(group)
    if contents and (not on_disk or all(holds(*each) for each in as_files(files, contents).items())):
        _summarise(progress, group, json.loads(contents["json"]), files)


def current_overview_inputs(prepared: Prepared) -> dict[str, Any]:
    """As a run would find them if it had to build no group."""
    progress = _Progress(prepared)
    for group in prepared.reported:
        with suppress(InputError):
            plan = prepared.planner.plan(group)
            _adopt(progress, group, Reuse.of(prepared, plan), on_disk=not prepared.is_selected(group))
    return _overview_inputs(progress)


def _summarise(progress: _Progress, group: Group, results: Mapping[str, Any], files: Mapping[str, Path]) -> None:
    prepared = progress.prepared
    summary = summarise(results) if files else {"status": "failed", "trust": "failed", "analyses": {}}
    links = {form: path.relative_to(prepared.folder).as_posix() for form, path in files.items()}
    progress.summaries[group.file] = {
        "name": group.name,
        "batch": dict(group.values),
        "rows": group.rows,
        "links": links,
        **summary,
    }


def _overview_inputs(progress: _Progress) -> dict[str, Any]:
    prepared, planner = progress.prepared, progress.prepared.planner
    assert planner.batch is not None
    too_small = [group for group in planner.groups if planner.is_too_small(group)]
    not_selected = [group for group in prepared.reported if group.file not in progress.summaries]
    skipped = [(group, "too few rows") for group in too_small] + [(group, "not selected") for group in not_selected]
    skipped += [(group, "no rows") for group, _ in planner.arrivals.missing]
    return {
        "keys": list(map(planner.label, planner.batch.keys)),
        "reports": [progress.summaries[group.file] for group in prepared.reported if group.file in progress.summaries],
        "skipped": [{"batch": dict(group.values), "rows": group.rows, "reason": reason} for group, reason in skipped],
        "confidence": {name: each.confidence for name, each in prepared.spec.analyses.items()},
        "overlapping": planner.overlapping,
        "noun": planner.label(planner.batch.by[0], capital=False) if len(planner.batch.by) == 1 else "group",
        "left_out": {
            "too_small": [group.name for group in too_small],
            "not_selected": [group.name for group in not_selected],
            "missing": [group.name for group, _ in planner.arrivals.missing],
            "skip_below": planner.batch.skip_below,
            "ungrouped": planner.ungrouped,
        },
    }
