"""One tick for one spec."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from reportgen.core.period import Period
from reportgen.core.problems import InputError
from reportgen.schedule.delivering import Event, deliver, recover, waits
from reportgen.schedule.due import Agenda, agenda
from reportgen.schedule.history import BUILT, BY_HAND, History, Row, open_history, sole_run
from reportgen.schedule.salvage import worth_remembering
from reportgen.schedule.scheduled import Scheduled

if TYPE_CHECKING:
    from reportgen.execution.jobs import Executor


def tick(spec: Scheduled, now: datetime, executor: "Executor") -> Iterator[Event]:
    source = spec.source
    with sole_run(source, wait=False) as is_alone:
        if not is_alone:
            yield Event("busy", f"{source.name} is being run by another process.")
            return
        with open_history(source, create=True) as history:
            if not spec.faults:
                history.remember(worth_remembering(spec))
            if history.renamed_from:
                yield Event("renamed", f"{source.name} carries on from the history of {history.renamed_from}.")
            yield from recover(history, source)
            todo = agenda(spec, history, now)
            for period in todo.skip:
                history.add_run(period, trigger="schedule", started=now.isoformat(), status="skipped", routed=1)
                yield Event(
                    "skipped", f"{source.name} {period.name} is beyond `catch_up`. Build it with `run --period`."
                )
            for period, trigger in (*todo.build, *_second_thoughts(history, spec, todo)):
                run = history.add_run(
                    period, trigger=trigger, started=now.isoformat(), status="running", inputs=todo.inputs
                )
                yield _build(history, run, spec, period, executor)
                _forget_repeat(history, history.run(run))
            yield from deliver(history, source, spec.settings, now, spec)


def _second_thoughts(history: History, spec: Scheduled, todo: Agenda) -> Iterator[tuple[Period, str]]:
    if run := todo.reconsider:
        from reportgen.schedule.additions import reason_to_rebuild

        if trigger := reason_to_rebuild(history, spec, run):
            yield Period.named(run["period"]), trigger
        else:
            history.update("runs", [run["id"]], inputs=todo.inputs)


def _forget_repeat(history: History, run: Row) -> None:
    """A file that is saved all day would otherwise fill the history with the same failure."""
    alike = [each for each in history.runs() if each["period"] == run["period"]][-2:]
    same = {(each["trigger"], each["status"], each["message"]) for each in alike}
    if (
        len(alike) == 2
        and same == {("change", run["status"], run["message"])}
        and not history.deliveries(run=alike[0]["id"])
    ):
        history.forget(alike[0]["id"])


def _build(history: History, run: int, spec: Scheduled, period: Period, executor: "Executor") -> Event:
    from reportgen.execution.preparation import Request, prepare_source
    from reportgen.execution.reporting import make_reports
    from reportgen.schedule.additions import has_rolled_over
    from reportgen.schedule.recording import record

    start, name = time.monotonic(), f"{spec.source.name} {period.name}"
    try:
        if spec.faults:
            raise InputError(*spec.faults)
        prepared = prepare_source(spec.source, Request(period=period, earlier=lambda *_: history.earlier(period)))
        built = [each for each in history.runs() if each["period"] == period.name and each["status"] in BUILT]
        if (
            last := next((each for each in reversed(built) if each["trigger"] not in BY_HAND), None)
        ) and has_rolled_over(prepared, history.reports(last["id"])):
            history.repeat(last["id"], run)
            return Event("skipped", f"{name} stays as it was built, since its first rows have left the data.")
        (report,) = make_reports([prepared], executor)
        status = record(history, run, prepared, report, time.monotonic() - start)
    except KeyboardInterrupt:
        history.update("runs", [run], status="interrupted", seconds=time.monotonic() - start)
        raise
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        history.update("runs", [run], status="failed", seconds=time.monotonic() - start, message=message)
        return Event("failed", f"{name}: {message}")
    row = history.run(run)
    status = "waiting" if status == "incomplete" and waits(spec, row) else status
    return Event(status, f"{name}: {row['message'] or prepared.folder}")
