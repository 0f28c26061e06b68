"""What `run` has to do with the history: its earlier periods, and `--deliver`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from reportgen.core.period import Period
from reportgen.core.problems import InputError, Problem
from reportgen.schedule.delivering import Event, deliver, recover
from reportgen.schedule.history import open_history, sole_run
from reportgen.spec.source import Source

if TYPE_CHECKING:
    from reportgen.execution.preparation import Prepared
    from reportgen.execution.reporting import Written


def earlier_reports(source: Source, period: Period) -> dict[str, list[dict[str, Any]]]:
    if not source.path:
        return {}
    with open_history(source, create=False) as history:
        return history.earlier(period)


def require_deliveries(everything: Sequence["Prepared"]) -> None:
    """Before anything is built."""
    for prepared in everything:
        spec, written = prepared.spec, {*prepared.planner.formats, "json"}
        attached = {
            form
            for each in spec.settings.deliver
            if each.email
            for form in each.email.attached(spec.settings.output.formats)
        }
        if lacking := sorted(attached - written):
            raise InputError(
                spec.source.problem(("deliver",), f"This run writes no {lacking[0]} to attach.", "Add it to --format.")
            )
        if spec.settings.address_columns and (
            shared := sorted(spec.settings.own_params & prepared.request.params.keys())
        ):
            message = f"With `--set {shared[0]}`, each group's address could be sent another's rows."
            raise InputError(spec.source.problem(("batch", "each"), message, "Change it in the spec instead."))
        if not spec.source.path:
            raise InputError(
                Problem("A spec given as a dict has no history to keep deliveries in.", "Save it as a file.")
            )
    if not any(each.spec.settings.deliver for each in everything):
        raise InputError(everything[0].spec.source.problem((), "There is nobody to deliver to.", "Add `deliver:`."))


def finish_by_hand(prepared: "Prepared", report: "Written", seconds: float, sends: bool) -> list[Event]:
    """A period built as the spec has it enters the history. One built with other data or parameters is a trial."""
    from reportgen.schedule.recording import record

    source, request, now = prepared.spec.source, prepared.request, datetime.now(UTC)
    is_trial = bool(request.params or request.only or request.frames or not source.path)
    if not sends and (is_trial or not request.period):
        return []
    with sole_run(source, wait=True), open_history(source, create=True) as history:
        events = list(recover(history, source))
        run = history.add_run(
            request.period,
            trigger="trial" if is_trial else "manual",
            started=now.isoformat(),
            status="running",
            routed=not sends,
        )
        record(history, run, prepared, report, seconds)
        if sends:
            events += deliver(history, source, prepared.spec.settings, now, None)
            events += (
                [] if events else [Event("unneeded", f"{source.name}: no `when` is met, or it has been sent before.")]
            )
        return events
