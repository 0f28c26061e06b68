"""Hands a letter to a mail server. No error that leaves this module holds a secret."""

import base64
import contextlib
import ipaddress
import mimetypes
import os
import re
import smtplib
import ssl
from collections.abc import Callable, Mapping, Sequence
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from typing import Self
from urllib.parse import parse_qs, unquote, urlsplit

from reportgen.schedule.letters import Letter, Undelivered
from reportgen.schedule.routing import SERVER_ANSWERED
from reportgen.schedule.scheduled import SMTP_VARIABLE
from reportgen.spec.scheduling import in_ascii, mailbox

_TIMEOUT = 60
# RFC 5321, 4.5.3.2.6: a server may check a message for this long before it answers.
_FINAL_TIMEOUT = 600
_PORTS = {"smtp": 587, "smtps": 465}


def _inert(text: str) -> str:
    """For a header, in which =? would open an encoded word that can hold anything."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).replace("=?", "= ?").strip()


def _address(written: str) -> str:
    return in_ascii((mailbox(written) or ("", ""))[1]) or ""


def compose_mail(
    letter: Letter, sender: str, recipients: Sequence[str], files: Mapping[str, bytes], identity: str
) -> bytes:
    name, address = (mailbox(sender) or ("", ""))[0], _address(sender)
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = (
        Address(_inert(name), addr_spec=address),
        [Address(addr_spec=_address(each)) for each in recipients],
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


def _require(reply: tuple[int, bytes], wanted: int) -> None:
    if reply[0] != wanted:
        raise smtplib.SMTPResponseException(*reply)


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    """smtplib can send only ASCII, where RFC 4616 asks for UTF-8."""
    if (user + password).isascii():
        server.login(user, password)
        return
    is_plain = "PLAIN" in server.esmtp_features.get("auth", "").upper().split()
    reply = server.docmd("AUTH", "PLAIN" if is_plain else "LOGIN")
    for answer in [f"\0{user}\0{password}"] if is_plain else [user, password]:
        _require(reply, 334)
        reply = server.docmd(base64.b64encode(answer.encode(errors="surrogateescape")).decode())
    _require(reply, 235)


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
        self._secrets = [url.password or "", password]
        if url.scheme == "smtps":
            self._server = smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT, context=context)
        else:
            self._server = smtplib.SMTP(host, port, timeout=_TIMEOUT)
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
            _log_in(self._server, user, password)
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

    def _refusal(self, error: smtplib.SMTPResponseException) -> Undelivered:
        return Undelivered(f"{SERVER_ANSWERED} {self._told(error)}", "refused" if error.smtp_code >= 500 else "pending")

    def send(
        self, sender: str, recipients: Sequence[str], content: bytes, about_to: Callable[[list[str]], None]
    ) -> dict[str, Undelivered]:
        """Returns the recipients that did not get it. `about_to` hears of the others just before it goes."""
        failed, accepted, is_out = {}, list[str](), False
        try:
            server = self._connected()
            _require(server.mail(_address(sender)), 250)
            for recipient in recipients:
                if (reply := server.rcpt(_address(recipient)))[0] in (250, 251):
                    accepted.append(recipient)
                else:
                    failed[recipient] = self._refusal(smtplib.SMTPResponseException(*reply))
            if not accepted:
                server.rset()
                return failed
            _require(server.docmd("DATA"), 354)
            assert server.sock is not None
            server.sock.settimeout(_FINAL_TIMEOUT)
            # A server drops a message that lacks its closing dot, so until then it is safe to start again.
            server.send(re.sub(rb"(?m)^\.", b"..", content.removesuffix(b"\r\n") + b"\r\n"))
            about_to(accepted)
            server.send(b".\r\n")
            is_out = True
            _require(server.getreply(), 250)
            server.sock.settimeout(_TIMEOUT)
            return failed
        except Undelivered as error:
            trouble = error
        except smtplib.SMTPResponseException as error:
            trouble = self._refusal(error)
        except OSError as error:
            trouble = Undelivered(
                f"the connection to the mail server broke: {self._told(error)}", "uncertain" if is_out else "pending"
            )
        self._hang_up()
        return dict.fromkeys(recipients, trouble) | failed
