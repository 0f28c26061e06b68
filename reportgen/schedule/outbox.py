"""Sends what is queued. A delivery is marked just before it can arrive, so that no crash can make it go twice."""

import hashlib
import json
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from reportgen.schedule.chat import notify, services_of
from reportgen.schedule.history import BY_HAND, History, Row, unpacked
from reportgen.schedule.letters import Letter, Undelivered, failure_letter, report_letter, undelivered_letter
from reportgen.schedule.mail import Mailer, compose_mail
from reportgen.schedule.routing import REPORTS, WHOLE, WITHDRAWN, is_undelivered, routes, target_of, troubles_of
from reportgen.spec.model import Settings, group_name
from reportgen.spec.scheduling import Delivery
from reportgen.spec.source import Source

_PROMPT_ATTEMPTS = 3
_LATER_WAIT = timedelta(minutes=15)
_GIVEN_UP_AFTER = timedelta(days=14)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A request to stop waits until it is known whether the message went."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for each in caught[:1]:
            signal.raise_signal(each)


@dataclass(frozen=True)
class Outbox:
    history: History
    source: Source
    settings: Settings
    now: datetime

    def send(self, wanted: Callable[[Row], bool]) -> list[int]:
        """Returns the deliveries that it dealt with."""
        messages: dict[tuple[int, str, str, str], list[Row]] = {}
        for row in filter(self._is_due, filter(wanted, self.history.deliveries(status="pending"))):
            messages.setdefault((row["run"], row["batch"], row["kind"], row["target"]), []).append(row)
        with Mailer() as mailer:
            for rows in messages.values():
                with _undisturbed():
                    self._settle(rows, self._attempt(mailer, rows))
        return [row["id"] for rows in messages.values() for row in rows]

    def _is_due(self, row: Row) -> bool:
        if row["attempts"] < _PROMPT_ATTEMPTS:
            return True
        return not timedelta(0) <= self.now - datetime.fromisoformat(row["tried"]) < _LATER_WAIT

    def _settle(self, rows: Sequence[Row], failed: dict[str, Undelivered]) -> None:
        with self.history.transaction():
            for row in rows:
                # A tick that only acts as if it were later gives nothing up.
                age = min(self.now, datetime.now(UTC)) - datetime.fromisoformat(row["queued"])
                error, is_old = failed.get(row["recipient"]), age > _GIVEN_UP_AFTER
                status = "sent" if not error else "abandoned" if error.status == "pending" and is_old else error.status
                told = {"status": status, "message": error and str(error)}
                self.history.update(
                    "deliveries", [row["id"]], **told, attempts=row["attempts"] + 1, tried=self.now.isoformat()
                )

    def _attempt(self, mailer: Mailer, rows: Sequence[Row]) -> dict[str, Undelivered]:
        first = rows[0]
        addresses = {first["batch"]: json.loads(self._report(first)["addresses"])} if first["batch"] != WHOLE else {}
        # The spec may have been edited since, and whoever it no longer names gets nothing.
        named = {
            route.recipient: each
            for each in self.settings.deliver
            for route in routes(each, addresses)
            if target_of(each) == first["target"] and route.batch == first["batch"]
        }
        gone = {row["recipient"]: Undelivered(WITHDRAWN, "refused") for row in rows if row["recipient"] not in named}
        if not (wanted := {row["recipient"]: row["id"] for row in rows if row["recipient"] in named}):
            return gone
        delivery = named[next(iter(wanted))]

        def about_to(recipients: Sequence[str]) -> None:
            self.history.update("deliveries", [wanted[each] for each in recipients], status="sending")

        try:
            letter = self._letter(first)
            if not delivery.email:
                self._notify(delivery.notify or "", letter, first)
                return gone
            identity = hashlib.sha256(repr((tuple(first)[:6], first["queued"], letter.text)).encode()).hexdigest()[:32]
            content = compose_mail(letter, delivery.email.sender, list(wanted), self._files(first, delivery), identity)
        except Undelivered as error:
            return gone | dict.fromkeys(wanted, error)
        return gone | mailer.send(delivery.email.sender, list(wanted), content, about_to)

    def _notify(self, urls: str, letter: Letter, row: Row) -> None:
        """Each of several services by itself. One that may have the notice never gets it again."""
        services, reached, failed = services_of(urls), json.loads(row["reached"] or "[]"), list[Undelivered]()
        for number, service in enumerate(services, 1):
            if number in reached:
                continue
            is_last = number == len(services) and not failed
            state = {"status": "sending" if is_last else "pending", "reached": json.dumps([*reached, number])}
            self.history.update("deliveries", [row["id"]], **state)
            try:
                notify(service, letter)
            except Undelivered as error:
                place = f" (service {number} of {len(services)})" * (len(services) > 1)
                failed.append(Undelivered(f"{error}{place}", error.status))
                if error.status == "pending":
                    self.history.update("deliveries", [row["id"]], status="pending", reached=json.dumps(reached))
                    continue
            reached.append(number)
        if failed:
            raise min(failed, key=lambda error: error.status != "pending")

    def _report(self, row: Row) -> Row:
        return self.history.report(row["run"], row["batch"])

    def _letter(self, row: Row) -> Letter:
        if row["kind"] in REPORTS:
            return report_letter(unpacked(self._report(row)["results"]), is_correction=row["kind"] == "correction")
        if row["kind"] == "undelivered":
            lost = filter(is_undelivered, self.history.deliveries(run=row["run"]))
            entries = [(group_name(each["batch"]), each["recipient"], each["message"]) for each in lost]
            return undelivered_letter(self.source.name, row["period"], entries)
        run, schedule = self.history.run(row["run"]), self.settings.schedule
        messages = troubles_of(run, None if row["batch"] == WHOLE else self._report(row))
        is_open = bool(schedule) and row["trigger"] not in BY_HAND and run["status"] != "done"
        retried = bool(is_open and schedule and schedule.retries and row["kind"] != "final")
        facts = {
            "retried": retried,
            "final": is_open and not retried,
            "incomplete": run["status"] in ("incomplete", "done"),
        }
        return failure_letter(self.source.name, row["period"], messages, **facts)

    def _files(self, row: Row, delivery: Delivery) -> dict[str, bytes]:
        """Only the very bytes that this run wrote for this group."""
        if row["kind"] not in REPORTS or not delivery.email:
            return {}
        written, files = json.loads(self._report(row)["files"]), {}
        for form in delivery.email.attached(self.settings.output.formats):
            try:
                content = (path := self.source.folder / Path(written[form]["path"])).read_bytes()
            except (KeyError, OSError):
                raise Undelivered(
                    f"there is no {form} file to attach", "pending" if form in written else "refused"
                ) from None
            if hashlib.sha256(content).hexdigest() != written[form]["sha256"]:
                raise Undelivered(
                    f"{path.name} has changed since it was built. Send it with `run --period --deliver`", "refused"
                )
            parts = self.source.name, path.stem if row["batch"] != WHOLE else None, row["period"]
            files["-".join(filter(None, parts)) + path.suffix] = content
        return files
