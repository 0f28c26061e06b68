"""Decides who is to be sent what, and queues it. A group's address is only ever paired with that group's report."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from reportgen.core.problems import listed, quoted
from reportgen.schedule.history import BY_HAND, History, Row
from reportgen.spec.scheduling import Delivery, mailbox

WHOLE = ""
"""The key of a single report, or of a batch's overview."""
REPORTS = ("report", "correction")
"""The kinds of delivery that carry a report. The others are `failure`, `final` and `undelivered`."""
SERVER_ANSWERED = "the mail server answered"
WITHDRAWN = "the spec no longer asks for it"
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


def is_undelivered(delivery: Row) -> bool:
    """Whether a report will not arrive unless someone acts."""
    is_lost = delivery["status"] in ("held", "refused", "abandoned")
    return is_lost and delivery["kind"] in REPORTS and delivery["message"] != WITHDRAWN


def troubles_of(run: Row, report: Row | None) -> list[str]:
    """The whole run's message may quote any group, so a group has only its own."""
    if report is None or report["batch"] == WHOLE:
        return (run["message"] or "").splitlines()
    return json.loads(report["failures"])


class Router:
    def __init__(
        self, history: History, deliveries: Sequence[Delivery], run: Row, now: datetime, counted: Collection[int]
    ) -> None:
        """`counted` are the runs whose notices of failure still stand."""
        self._history, self._deliveries, self._run, self._now = history, deliveries, run, now.isoformat()
        self._reports = {each["batch"]: each for each in history.reports(run["id"])}
        self._addresses = {batch: json.loads(each["addresses"]) for batch, each in self._reports.items()}
        self._verdicts: dict[tuple[int, str], bool] = {}
        self._counted = counted

    def _earlier(self, kinds: Collection[str], target: str, route: Route) -> list[Row]:
        rows = self._history.deliveries(batch=route.batch, target=target, recipient=route.recipient)
        return [each for each in rows if each["kind"] in kinds]

    def _of_this_period(self, rows: Iterable[Row]) -> list[Row]:
        return [each for each in rows if self._run["period"] and each["period"] == self._run["period"]]

    def _queue(self, kind: str, target: str, route: Route, status: str, reached: str | None = None) -> int:
        where = {"run": self._run["id"], "batch": route.batch, "target": target, "recipient": route.recipient}
        state = {"status": status, "queued": self._now, "message": route.obstacle, "reached": reached}
        return self._history.add("deliveries", kind=kind, **where, **state)

    def _listeners(self) -> Iterator[tuple[str, Route]]:
        for delivery in (each for each in self._deliveries if "failed" in each.when):
            for route in (each for each in dict.fromkeys(routes(delivery, self._addresses)) if not each.obstacle):
                yield target_of(delivery), route

    def queue_failures(self, is_last_retry: bool) -> None:
        """Once for each period, and once more if the retries end without mending it."""
        for target, route in self._listeners():
            told = self._of_this_period(self._earlier(("failure", "final"), target, route))
            kind = "final" if is_last_retry else "failure"
            is_news = all(
                each["run"] not in self._counted or (each["kind"], kind) == ("failure", "final") for each in told
            )
            if is_news and troubles_of(self._run, self._reports.get(route.batch)):
                self._queue(kind, target, route, "pending")

    def queue_undelivered(self) -> None:
        for target, route in self._listeners():
            if route.batch == WHOLE:
                self._queue("undelivered", target, route, "pending")

    def queue_reports(self, waits: bool, is_closing: bool) -> list[int]:
        """If it `waits`, incomplete reports stay back. `is_closing` says that no better data are likely to come."""
        queued = []
        for delivery in (each for each in self._deliveries if set(each.when) != {"failed"}):
            for route in dict.fromkeys(routes(delivery, self._addresses)):
                if (report := self._reports.get(route.batch)) and report["keynotes"]:
                    queued += self._queue_report(delivery, route, report, waits, is_closing)
        return queued

    def _queue_report(self, delivery: Delivery, route: Route, report: Row, waits: bool, is_closing: bool) -> list[int]:
        target, start = target_of(delivery), self._run["period_start"] or ""
        older = [each for each in self._earlier(REPORTS, target, route) if (each["period_start"] or "") <= start]
        own, gone = self._of_this_period(older), [each for each in older if each["status"] in _GONE]
        is_incomplete, sent = json.loads(report["keynotes"]).get("incomplete"), self._of_this_period(gone)
        is_by_hand = self._run["trigger"] in BY_HAND
        if sent:
            is_ready = is_by_hand or ((is_closing or not is_incomplete) and self._is_mended(sent[-1], report))
            if sent[-1]["digest"] == report["digest"] or not is_ready:
                return []
        last = max(gone, key=lambda each: (each["period_start"] or "", each["id"]), default=None)
        if not sent and is_incomplete and waits:
            status = "waiting"
        elif sent or self._is_wanted(delivery, report, last["run"] if last else None):
            status = "held" if route.obstacle else "pending"
        else:
            status = "unneeded"
        if own and not is_by_hand and (own[-1]["status"] == status != "pending" or _was_refused(own[-1])):
            return []
        # A newer report replaces one that could not be sent, but not a correction, nor one that has only just come.
        stuck = (each for each in older if each["kind"] == "report" and each["attempts"])
        replaced = [each for each in stuck if each["status"] == "pending" == status]
        replaced += [each for each in own if each["status"] in ("pending", "waiting")]
        self._history.update("deliveries", [each["id"] for each in replaced], status="superseded")
        reached = own[-1]["reached"] if own and own[-1]["digest"] == report["digest"] else None
        return [self._queue("correction" if sent else "report", target, route, status, reached)]

    def _is_mended(self, sent: Row, report: Row) -> bool:
        """Results that merely differ, after an edit or a small revision, are no reason to write to anyone again."""
        then = self._history.run(sent["run"])
        if then["trigger"] in BY_HAND or then["id"] not in self._counted or self._run["trigger"] == "addition":
            return True
        pairs = (None, None), (self._history.report(then["id"], report["batch"]), report)
        return any(len(troubles_of(self._run, new)) < len(troubles_of(then, old)) for old, new in pairs)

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


def _was_refused(delivery: Row) -> bool:
    """By the server, which would only do so again."""
    return delivery["status"] == "refused" and delivery["message"].startswith(SERVER_ANSWERED)


def _has_problem(results: Mapping[str, Any]) -> bool:
    if results.get("incomplete"):
        return True
    own = (each["status"] != "ok" or each["verdict"] == "problem" for each in results["analyses"].values())
    return any(own) or any(each["verdict"] in ("problem", "undefined", "failed") for each in results.get("reports", ()))
