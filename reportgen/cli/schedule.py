"""`reportgen schedule`, `history` and `diff`."""

import json
import sys
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from reportgen.cli.terminal import counted, say, say_table
from reportgen.core.problems import InputError, Problem
from reportgen.execution.process import stop_on_termination
from reportgen.execution.workers import Workers, available_cores
from reportgen.schedule import installing, serving
from reportgen.schedule.delivering import Event, described_deliveries
from reportgen.schedule.history import open_history
from reportgen.schedule.salvage import salvaged
from reportgen.schedule.scheduled import Scheduled, find_scheduled, needed_variables, parse_time
from reportgen.schedule.ticking import tick
from reportgen.spec.locating import find_sources


def tell(events: Iterable[Event], quiet: bool) -> bool:
    """Whether any was trouble."""
    troubled = False
    for event in events:
        troubled |= event.is_trouble
        is_warning = event.is_trouble or event.status in ("skipped", "waiting")
        if is_warning or not quiet:
            say(
                event.text,
                is_warning,
                "red" if event.is_trouble else "yellow" if is_warning else "green",
                f"{event.status}:",
            )
    return troubled


def _usable(specs: list[Path]) -> list[Scheduled]:
    problems: list[Problem] = []
    found = find_scheduled(specs, problems)
    if problems := problems + [fault for spec in found for fault in spec.faults]:
        raise InputError(*problems)
    return found


def tick_specs(specs: list[Path], now: str | None, jobs: int | None, quiet: bool) -> int:
    """One spec's trouble does not keep the others from running."""
    problems: list[Problem] = []
    moment, found = parse_time(now), find_scheduled(specs, problems)
    usable = [spec for spec in found if not spec.faults]
    problems += [fault for spec in found for fault in spec.faults]
    troubled = bool(usable) and tell((Event("failed", str(problem)) for problem in problems), quiet)
    found += salvaged(specs, found) if problems else ()
    stop_on_termination()
    try:
        with Workers(jobs or available_cores()) as workers:
            for spec in found:
                try:
                    troubled |= tell(tick(spec, spec.moment(moment), workers), quiet)
                except InputError as error:
                    troubled |= tell([Event("failed", str(error))], quiet)
    except KeyboardInterrupt:
        say("Stopped. The next tick carries on from here.", trouble=True)
        return 130
    if not usable:
        raise InputError(*problems)
    return int(troubled)


def serve_specs(specs: list[Path], jobs: int | None, quiet: bool) -> None:
    _usable(specs)
    if not quiet:
        show_coming(specs, None, 1)
    serving.serve([*[f"--jobs={jobs}"] * bool(jobs), *["--quiet"] * quiet, "--", *map(str, specs)])


def _local(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%a %Y-%m-%d %H:%M %Z}"


def show_coming(specs: list[Path], now: str | None, count: int) -> None:
    moment, rows = parse_time(now), []
    for spec in _usable(specs):
        timetable = spec.timetable
        for slot in islice(timetable.coming(spec.moment(moment)), count):
            days = f"{slot.period.start} to {slot.period.last}" * (slot.period.unit != "day")
            rows.append((slot.due, (_local(slot.due, timetable.zone), spec.source.name, slot.period.name, days)))
    say_table([("Due", "Spec", "Period", ""), *(row for _, row in sorted(rows))])


def show_installation(specs: list[Path], systemd: bool) -> None:
    variables = list(dict.fromkeys(name for spec in _usable(specs) for name in needed_variables(spec.settings)))
    if sys.platform == "win32" and systemd:
        raise InputError(Problem("Windows has no systemd.", "Leave out --systemd, for a task in the Task Scheduler."))
    usual = installing.windows_task if sys.platform == "win32" else installing.crontab
    print((installing.systemd_unit if systemd else usual)(specs, variables))


def show_history(spec: Path, last: int, as_json: bool) -> None:
    problems: list[Problem] = []
    sources = find_sources([spec], problems)
    if problems or spec.is_dir():
        raise InputError(*problems or [Problem("This is a folder.", "Name one spec.", str(spec))])
    with open_history(sources[0], create=False) as history:
        runs = [(run, history.deliveries(run=run["id"])) for run in history.runs()[-last:]]
        total = len(history.runs())
    if as_json:
        shown = ("batch", "kind", "recipient", "status", "attempts", "tried", "message")
        entries = [
            {key: run[key] for key in ("period", "trigger", "started", "seconds", "status", "message")}
            | {"fingerprints": json.loads(run["fingerprints"] or "null")}
            | {"deliveries": [{key: each[key] for key in shown} for each in deliveries]}
            for run, deliveries in runs
        ]
        print(json.dumps(entries, indent=1))
        return
    rows, notes = [("Period", "Status", "Started (UTC)", "Seconds", "By", "Deliveries")], []
    for run, deliveries in runs:
        statuses = [each["status"] for each in deliveries]
        sent = ", ".join(f"{statuses.count(status):,} {status}" for status in dict.fromkeys(statuses))
        seconds = "" if run["seconds"] is None else f"{run['seconds']:.1f}"
        rows.append(
            (run["period"] or "-", run["status"], run["started"][:16].replace("T", " "), seconds, run["trigger"], sent)
        )
        notes += [f"{run['period'] or '-'} {run['status']}: {run['message'].splitlines()[0]}"] if run["message"] else []
        troubles = (each for each in described_deliveries(deliveries) if each.is_trouble)
        notes += [f"{each.status}: {each.text}" for each in troubles]
    if runs:
        say_table(rows)
    for note in dict.fromkeys(notes):
        say(note)
    if total > len(runs) or not runs:
        say(
            f"{counted(total - len(runs), 'earlier run')}; see them with --last."
            if runs
            else f"{spec} has not run yet."
        )
