"""Puts a finished run into the history, with all that its delivery will need."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.compare.keynotes import keynotes
from reportgen.execution.preparation import Prepared
from reportgen.execution.reporting import Outcome, Written
from reportgen.plan.fingerprints import digest
from reportgen.plan.grouping import Group
from reportgen.schedule.history import History, packed

_INCIDENTAL = ("provenance", "changes", "incomplete", "shortages")


def record(history: History, run: int, prepared: Prepared, report: Written, seconds: float) -> str:
    """Returns the run's status."""
    planner, status = prepared.planner, "incomplete" if report.results.get("incomplete") else "done"
    if report.failures:
        status = "partial" if report.files else "failed"
    groups = {group.key: group for group in planner.groups}
    everyone = planner.groups if planner.batch else [planner.whole]
    troubles = [
        *map(str, report.failures),
        *(f"{group.name}: There are no rows, unlike in earlier periods." for group, _ in planner.arrivals.missing),
        *(f"{group.name}: {text}".removeprefix(": ") for group in everyone for text in planner.arrivals.awaited(group)),
    ]
    with history.transaction():
        for outcome in report.groups:
            results = json.loads(outcome.files["json"].read_bytes()) if outcome.files else None
            _add(history, run, prepared, groups[outcome.key], outcome, results)
        _add(history, run, prepared, planner.whole, report.outcome, report.results if report.files else None)
        message = "\n".join(troubles or report.results.get("shortages", []) * (status == "incomplete")) or None
        history.update(
            "runs", [run], status=status, seconds=seconds, message=message, fingerprints=_fingerprints(prepared, report)
        )
    return status


def _add(
    history: History, run: int, prepared: Prepared, group: Group, outcome: Outcome, results: Mapping[str, Any] | None
) -> None:
    home = prepared.spec.source.folder.resolve()
    files = {}
    for form, path in ((form, path.resolve()) for form, path in outcome.files.items() if path.is_file()):
        place = path.relative_to(home) if path.is_relative_to(home) else path
        files[form] = {"path": place.as_posix(), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    history.add(
        "reports",
        run=run,
        batch=group.key,
        results=results and packed(results),
        digest=results and digest({key: value for key, value in results.items() if key not in _INCIDENTAL}),
        keynotes=results and json.dumps(keynotes(results)),
        files=json.dumps(files),
        addresses=json.dumps(prepared.planner.addresses(group)),
        failures=json.dumps(
            [*(problem.message for problem in outcome.failures), *prepared.planner.arrivals.awaited(group)]
        ),
    )


def _fingerprints(prepared: Prepared, report: Written) -> str:
    provenance = report.results.get("provenance", {})
    sources: Sequence[Mapping[str, Any]] = list(provenance.get("sources", {}).values())
    options = [each.model_dump_json() for each in prepared.spec.analyses.values()]
    options += [each.model_dump_json(exclude={"database"}) for each in prepared.spec.datasets.values()]
    parts = {
        "spec": options,
        "data": [each["sha256"] or each["files"] for each in sources],
        "software": provenance.get("versions"),
    }
    return json.dumps({name: digest(part) for name, part in parts.items()})
