"""When a spec runs, and who is sent what."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field

from reportgen.core.period import Unit
from reportgen.core.problems import nearest, quoted
from reportgen.spec.fields import Distinct, Duration, Format, Line, Many, Name, Objection, Options

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 1,4,7,10 *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FEWEST_DAYS: dict[Unit, int] = {"year": 360, "quarter": 84, "month": 27, "week": 7, "day": 0}
_ADDRESS = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+(?:\.[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+)*@[^\s@<>,;\"]+"
_MAILBOX = re.compile(rf'(?:"?([^"<>@]*?)"? ?<({_ADDRESS})>|({_ADDRESS}))')
_A_MONDAY = datetime(2024, 1, 1, tzinfo=UTC)

Condition = Literal["always", "changed", "problem", "failed"]


def mailbox(text: str) -> tuple[str, str] | None:
    """The name, which may be empty, and the address."""
    match = _MAILBOX.fullmatch(text.strip()) if len(text) < 400 and "=?" not in text else None
    return (match[1] or "", match[2] or match[3]) if match and in_ascii(match[2] or match[3]) else None


def in_ascii(address: str) -> str | None:
    """As a mail server takes it. Python's own codec would send straße.de's mail to strasse.de."""
    name, _, domain = address.rpartition("@")
    if domain.isascii():
        return address if re.fullmatch(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*", domain) else None
    import idna

    try:
        return f"{name}@{idna.encode(domain, uts46=True).decode()}"
    except UnicodeError:
        return None


def _mailbox(text: str) -> str:
    if not mailbox(text):
        raise ValueError(f"is not a mail address: {quoted(text)}. Write one such as team@example.org")
    return text


def _cron(text: str) -> str:
    expression = _SHORTHANDS.get(text.lower(), text)
    try:
        if len(expression.split()) == 5 and next(CronSim(expression, _A_MONDAY), None):
            return expression
        reason = "it needs five fields, from minute to weekday"
    except CronSimError as error:
        reason = str(error).lower()
    raise ValueError(f'is not a cron expression that ever comes due ({reason}). For Mondays at 7, write "0 7 * * MON"')


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = sorted(available_timezones())
        match = next((zone for zone in zones if zone.lower().endswith(f"/{name.lower()}")), None) or nearest(
            name, zones
        )
        raise ValueError(f"is not a known time zone. Try {match or 'Europe/Berlin'}") from None


Zone = Annotated[Line, AfterValidator(_zone)]


class Schedule(Options):
    """When the report runs by itself."""

    cron: Annotated[Line, AfterValidator(_cron)]
    """Five fields from minute to weekday, or `@daily`, `@weekly`, `@monthly`, `@quarterly` or `@yearly`."""
    timezone: Zone = "UTC"
    """Of `cron`, and of the periods' midnights."""
    period: Unit | None = None
    """A run reports on the last whole one before its time. Left out, it follows from how often `cron` comes due."""
    catch_up: Annotated[int, Field(ge=0, le=1000)] = 4
    """How many missed periods are built besides the latest."""
    retries: Annotated[int, Field(ge=0, le=20)] = 8
    """How often a failed period is tried again, at doubling intervals from 15 minutes."""
    wait: Duration | None = None
    """Such as `2h`: how long after its time a report waits for incomplete data. Left out, a day, or 6 hours for a
    daily one."""

    @property
    def patience(self) -> timedelta:
        return (
            timedelta(seconds=self.wait) if self.wait is not None else timedelta(hours=6 if self.unit == "day" else 24)
        )

    @property
    def unit(self) -> Unit:
        if self.period:
            return self.period
        gap = min(
            ((later - earlier).days for earlier, later in pairwise(islice(CronSim(self.cron, _A_MONDAY), 13))),
            default=365,
        )
        return next(unit for unit, days in _FEWEST_DAYS.items() if gap >= days)


class Recipient(Options):
    address: Annotated[Line, AfterValidator(_mailbox)] | None = None
    """A fixed address, which can also be written by itself. In a batch it gets only the overview."""
    column: Name | None = None
    """In a batch, the column that has each group's own address."""


def _recipient(value: Any) -> Any:
    return {"address": value} if isinstance(value, str) else value


class Email(Options):
    sender: Annotated[Line, AfterValidator(_mailbox)] = Field(alias="from")
    """The sender. The server comes from `$REPORTGEN_SMTP_URL`."""
    to: Annotated[Many[Annotated[Recipient, BeforeValidator(_recipient, str | Recipient)]], Field(min_length=1)]
    """Addresses and, in a batch, `{column: NAME}`."""
    attach: Distinct[Literal["pdf", "html", "docx", "xlsx", "json"]] | None = None
    """Formats to attach. Left out, it is the PDF, or else the first format."""

    def attached(self, formats: tuple[Format, ...]) -> tuple[str, ...]:
        return (
            self.attach
            if self.attach is not None
            else ("pdf",)
            if "pdf" in formats
            else tuple(form for form in formats if form != "svg")[:1]
        )


class Delivery(Options):
    """One entry of `deliver`."""

    email: Email | None = None
    """Sends the findings by mail, with the report attached."""
    notify: Name | None = None
    """An Apprise URL for chat or a webhook, best given as `${VARIABLE}`. Needs the `notify` extra."""
    when: Annotated[Distinct[Condition], Field(min_length=1)] = ("always",)
    """Any one of these is enough. `failed` tells of whatever could not be built, completed or delivered."""

    def conflicts(self) -> Iterator[Objection]:
        if bool(self.email) == bool(self.notify):
            yield Objection((), "A delivery needs either `email` or `notify`.", "Give exactly one of them.")
        if self.email and any(bool(each.address) == bool(each.column) for each in self.email.to):
            yield Objection(("email", "to"), "A recipient is an address or a `column`.", "Give exactly one of them.")
