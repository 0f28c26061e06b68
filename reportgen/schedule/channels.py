"""Hands a letter to a mail server or to Apprise. No error that leaves this module holds a secret."""

import contextlib
import ipaddress
import logging
import mimetypes
import os
import re
import smtplib
import socket
import ssl
from collections.abc import Callable, Mapping, Sequence
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from typing import Literal, Self
from urllib.parse import parse_qs, unquote, urlsplit

from reportgen.schedule.letters import Letter
from reportgen.schedule.scheduled import SMTP_VARIABLE, filled_from_environment
from reportgen.spec.scheduling import mailbox

_TIMEOUT = 60
_PORTS = {"smtp": 587, "smtps": 465}


class Undelivered(Exception):
    """`pending` is tried again; `refused` would only be refused again; `uncertain` may have arrived."""

    def __init__(self, reason: str, status: Literal["pending", "refused", "uncertain"] = "pending") -> None:
        super().__init__(reason)
        self.status = status


def _inert(text: str) -> str:
    """For a header, in which =? would open an encoded word that can hold anything."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).replace("=?", "= ?").strip()


def compose_mail(
    letter: Letter, sender: str, recipients: Sequence[str], files: Mapping[str, bytes], identity: str
) -> bytes:
    name, address = mailbox(sender) or ("", "")
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = (
        Address(_inert(name), addr_spec=address),
        [Address(addr_spec=each) for each in recipients],
    )
    message["Subject"], message["Date"] = _inert(letter.subject)[:300], formatdate(usegmt=True)
    message["Message-ID"], message["Auto-Submitted"] = f"<{identity}@{address.partition('@')[2]}>", "auto-generated"
    message.set_content(letter.text)
    message.add_alternative(letter.html, subtype="html")
    for file, content in files.items():
        kind, _, subtype = (mimetypes.guess_type(file)[0] or "application/octet-stream").partition("/")
        message.add_attachment(content, maintype=kind, subtype=subtype, filename=_inert(file))
    return message.as_bytes()


def _is_this_machine(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Mailer:
    """Connects once for all of a tick's mail, and does not try again within it if that fails."""

    def __init__(self) -> None:
        self._server: smtplib.SMTP | None = None
        self._obstacle: str | None = None
        self._secrets: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hang_up()

    def _hang_up(self) -> None:
        if server := self._server:
            self._server = None
            with contextlib.suppress(OSError), contextlib.closing(server):
                server.quit()

    def _told(self, error: object) -> str:
        if isinstance(error, smtplib.SMTPResponseException):
            reply = error.smtp_error
            error = f"{error.smtp_code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}"
        text = _inert(str(error))
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***")
        return text[:300].rstrip(".")

    def _connect(self) -> smtplib.SMTP:
        try:
            url = urlsplit(os.environ.get(SMTP_VARIABLE, "").strip())
            host, port = url.hostname, url.port or _PORTS[url.scheme]
            if not host or url.scheme not in _PORTS or "@" in url.path + url.query + url.fragment:
                raise ValueError
        except (KeyError, ValueError):
            raise Undelivered(
                f"${SMTP_VARIABLE} is not a URL like smtp://user:password@host:587, with / ? # percent-encoded"
            ) from None
        user, password, context = unquote(url.username or ""), unquote(url.password or ""), ssl.create_default_context()
        self._secrets, name = [url.password or "", password], socket.gethostname()
        if url.scheme == "smtps":
            self._server = smtplib.SMTP_SSL(host, port, name, timeout=_TIMEOUT, context=context)
        else:
            self._server = smtplib.SMTP(host, port, name, _TIMEOUT)
        self._server.ehlo_or_helo_if_needed()
        if url.scheme == "smtp" and self._server.has_extn("starttls"):
            self._server.starttls(context=context)
            self._server.ehlo()
        elif url.scheme == "smtp" and user:
            raise Undelivered("the mail server offers no STARTTLS, and a password is never sent in clear")
        elif url.scheme == "smtp" and not _is_this_machine(host) and parse_qs(url.query).get("tls") != ["optional"]:
            raise Undelivered(
                "the mail server offers no STARTTLS. To send in clear all the same, add ?tls=optional to its URL"
            )
        if user:
            self._server.login(user, password)
        return self._server

    def _connected(self) -> smtplib.SMTP:
        if self._obstacle is None:
            try:
                return self._server or self._connect()
            except (Undelivered, OSError, UnicodeError) as error:
                own = isinstance(error, Undelivered)
                self._obstacle = str(error) if own else f"the mail server could not be used: {self._told(error)}"
                self._hang_up()
        raise Undelivered(self._obstacle)

    def send(
        self, sender: str, recipients: Sequence[str], content: bytes, about_to: Callable[[list[str]], None]
    ) -> dict[str, Undelivered]:
        """Returns the recipients that did not get it. `about_to` hears of the others just before it goes."""
        failed, accepted, is_out = {}, list[str](), False
        try:
            server = self._connected()
            if (reply := server.mail((mailbox(sender) or ("", ""))[1]))[0] != 250:
                raise smtplib.SMTPResponseException(*reply)
            for recipient in recipients:
                if (reply := server.rcpt(recipient))[0] in (250, 251):
                    accepted.append(recipient)
                else:
                    reason = f"the mail server answered {self._told(smtplib.SMTPResponseException(*reply))}"
                    failed[recipient] = Undelivered(reason, "refused" if reply[0] in (550, 551, 553) else "pending")
            if not accepted:
                server.rset()
                return failed
            about_to(accepted)
            is_out = True
            if (reply := server.data(content))[0] != 250:
                raise smtplib.SMTPResponseException(*reply)
            return failed
        except Undelivered as error:
            trouble = error
        except smtplib.SMTPResponseException as error:
            trouble = Undelivered(
                f"the mail server answered {self._told(error)}",
                "refused" if is_out and error.smtp_code >= 500 else "pending",
            )
        except OSError as error:
            trouble = Undelivered(
                f"the connection to the mail server broke: {self._told(error)}", "uncertain" if is_out else "pending"
            )
        self._hang_up()
        return dict.fromkeys(recipients, trouble) | failed


def notify(url: str, letter: Letter, about_to: Callable[[], None]) -> None:
    try:
        import apprise

        service = apprise.Apprise()
        # Its log may quote the URL.
        logging.getLogger("apprise").disabled = True
        if not service.add(filled_from_environment(url)):
            raise Undelivered("this is not a URL that Apprise knows")
    except ImportError:
        raise Undelivered("`notify` needs an extra: pip install 'reportgen[notify]'") from None
    except KeyError as error:
        raise Undelivered(f"the environment variable {error.args[0]} is not set") from None
    # A name such as @everyone in the data must not summon anyone.
    title, body = (
        text.replace("@", "@\u200b").replace("<!", "<\u200b!")
        for text in (letter.subject, letter.text.partition("\n\n")[2])
    )
    about_to()
    kind = apprise.NotifyType.FAILURE if letter.is_failure else apprise.NotifyType.INFO
    if not service.notify(body or title, title, kind, body_format=apprise.NotifyFormat.TEXT):
        raise Undelivered("the service could not be reached, or did not accept the message")
