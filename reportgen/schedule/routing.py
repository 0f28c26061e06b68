"""Decides who is to be sent what, and queues it. A group's address is only ever paired with that group's report."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from reportgen.problems import listed, quoted
from reportgen.schedule.history import History, Row
from reportgen.spec.scheduling import Delivery, mailbox

WHOLE = ""
"""The key of a single report, or of a batch's overview."""
# Those that have gone out, or may have.
_GONE = ("sent", "sending", "uncertain")


@dataclass(frozen=True)
class Route:
    batch: str
    recipient: str
    obstacle: str | None = None


def target_of(delivery: Delivery) -> str:
    """Names an entry of `deliver` in the history. Its recipients may change, and a URL's secrets must stay out."""
    if delivery.email:
        return f"email:{delivery.email.sender}:{','.join(delivery.when)}:{','.join(delivery.email.attach or ())}"
    return f"notify:{hashlib.sha256(str(delivery.notify).encode()).hexdigest()[:12]}:{','.join(delivery.when)}"


def _shown(url: str) -> str:
    return url if re.fullmatch(r"\$\{\w+\}", url) else f"{url.partition(':')[0][:20] if '://' in url else 'notify'}://…"


def routes(delivery: Delivery, addresses: Mapping[str, Mapping[str, Sequence[str]]]) -> Iterator[Route]:
    """`addresses` has, for each report and address column, the different cells in its rows."""
    if not delivery.email:
        yield Route(WHOLE, _shown(delivery.notify or ""))
        return
    for each in delivery.email.to:
        if found := mailbox(each.address or ""):
            yield Route(WHOLE, found[1])
        for batch in (batch for batch in addresses if each.column and batch != WHOLE):
            yield from _own_routes(batch, str(each.column), addresses[batch].get(str(each.column), ()))


def _own_routes(batch: str, column: str, cells: Sequence[str]) -> list[Route]:
    """A cell may list several addresses, but all of a group's cells must list the same."""
    parsed = [
        [mailbox(cell)] if mailbox(cell) else [mailbox(part) for part in re.split("[;,]", cell) if part.strip()]
        for cell in cells
    ]
    if faulty := [cell for cell, found in zip(cells, parsed, strict=True) if not found or None in found]:
        return [Route(batch, column, f"{quoted(faulty[0])} is not a mail address")]
    lists = [{found[1].lower(): found[1] for found in own if found} for own in parsed]
    if not lists:
        return [Route(batch, column, f"its rows have no {quoted(column)}")]
    if any(own.keys() != lists[0].keys() for own in lists):
        return [Route(batch, column, f"its rows have different addresses: {listed(cells)}")]
    return [Route(batch, address) for address in lists[0].values()]


class Router:
    def __init__(self, history: History, deliveries: Sequence[Delivery], run: Row, now: datetime) -> None:
        self._history, self._deliveries, self._run, self._now = history, deliveries, run, now.isoformat()
        self._reports = {each["batch"]: each for each in history.reports(run["id"])}
        self._addresses = {batch: json.loads(each["addresses"]) for batch, each in self._reports.items()}
        self._verdicts: dict[tuple[int, str], bool] = {}

    def _earlier(self, kind: str, target: str, route: Route) -> list[Row]:
        return self._history.deliveries(batch=route.batch, target=target, recipient=route.recipient, kind=kind)

    def _queue(self, kind: str, target: str, route: Route, status: str) -> None:
        where = {
            "run": self._run["id"],
            "batch": route.batch,
            "kind": kind,
            "target": target,
            "recipient": route.recipient,
        }
        self._history.add("deliveries", **where, status=status, queued=self._now, message=route.obstacle)

    def queue_failures(self) -> None:
        """Once for each period. The whole run's message may quote any group, so a group hears only of its own."""
        for delivery in (each for each in self._deliveries if "failed" in each.when):
            for route in dict.fromkeys(routes(delivery, self._addresses)):
                own = (
                    self._run["message"] if route.batch == WHOLE else json.loads(self._reports[route.batch]["failures"])
                )
                told = (each for each in self._earlier("failure", target_of(delivery), route) if self._run["period"])
                if own and not route.obstacle and all(each["period"] != self._run["period"] for each in told):
                    self._queue("failure", target_of(delivery), route, "pending")

    def queue_reports(self) -> None:
        for delivery in (each for each in self._deliveries if set(each.when) != {"failed"}):
            target = target_of(delivery)
            for route in dict.fromkeys(routes(delivery, self._addresses)):
                report, earlier = self._reports.get(route.batch), self._earlier("report", target, route)
                if not report or not report["keynotes"] or any(self._is_repeat(each, report) for each in earlier):
                    continue
                last = next((each["run"] for each in reversed(earlier) if each["status"] in _GONE), None)
                if not self._is_wanted(delivery, report, last):
                    self._queue("report", target, route, "unneeded")
                    continue
                older = (each for each in earlier if (each["period_start"] or "") <= (self._run["period_start"] or ""))
                self._history.update(
                    "deliveries", [each["id"] for each in older if each["status"] == "pending"], status="superseded"
                )
                self._queue("report", target, route, "held" if route.obstacle else "pending")

    def _is_repeat(self, earlier: Row, report: Row) -> bool:
        """By hand, a period is sent again if its results differ; by the schedule, never."""
        if not self._run["period"] or earlier["period"] != self._run["period"] or earlier["status"] not in _GONE:
            return False
        return self._run["trigger"] != "manual" or earlier["digest"] == report["digest"]

    def _is_wanted(self, delivery: Delivery, report: Row, last: int | None) -> bool:
        if "always" in delivery.when or ("problem" in delivery.when and _has_problem(json.loads(report["keynotes"]))):
            return True
        if "changed" not in delivery.when or last is None:
            return "changed" in delivery.when
        if (last, report["batch"]) not in self._verdicts:
            self._verdicts[last, report["batch"]] = self._has_changed(report, last)
        return self._verdicts[last, report["batch"]]

    def _has_changed(self, report: Row, last: int) -> bool:
        from reportgen.compare.changes import batch_has_changed, changes_between

        def of_groups(reports: Iterable[Row]) -> dict[str, Any]:
            return {
                each["batch"]: json.loads(each["keynotes"]) for each in reports if each["batch"] and each["keynotes"]
            }

        then = self._history.report(last, report["batch"])
        if changes_between(json.loads(then["keynotes"]), json.loads(report["keynotes"]))["changed"]:
            return True
        return report["batch"] == WHOLE and batch_has_changed(
            of_groups(self._history.reports(last)), of_groups(self._reports.values())
        )


def _has_problem(results: Mapping[str, Any]) -> bool:
    own = (each["status"] != "ok" or each["verdict"] == "problem" for each in results["analyses"].values())
    return any(own) or any(each["verdict"] in ("problem", "undefined", "failed") for each in results.get("reports", ()))
