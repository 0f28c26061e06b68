"""Hands a letter to a chat service or webhook, through Apprise. No error that leaves this module holds a secret."""

import logging
import time
from typing import Any

from reportgen.document.wording import Wording
from reportgen.schedule.letters import Letter, Undelivered
from reportgen.schedule.scheduled import filled_from_environment

# Apprise's own 4 seconds are too few for many a webhook, and it ends any call after 60.
_READ_TIMEOUT = 45
_FORMATTING = 20


def services_of(urls: str) -> list[Any]:
    try:
        import apprise

        services = apprise.Apprise()
        # Its log may quote the URL.
        logging.getLogger("apprise").disabled = True
        if not services.add(filled_from_environment(urls)):
            raise Undelivered("this is not a URL that Apprise knows")
    except ImportError:
        raise Undelivered("`notify` needs an extra: pip install 'reportgen[notify]'") from None
    except KeyError as error:
        raise Undelivered(f"the environment variable {error.args[0]} is not set") from None
    return list(services)


def notify(service: Any, letter: Letter) -> None:
    import apprise

    # A name such as @everyone in the data must not summon anyone.
    title, body = (
        text.replace("@", "@\u200b").replace("<!", "<\u200b!")
        for text in (letter.subject, letter.text.partition("\n\n")[2])
    )
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        body, service.overflow_mode = _fitted(body, title, service), apprise.OverflowMode.TRUNCATE
    if service.socket_read_timeout == apprise.URLBase.socket_read_timeout:
        service.socket_read_timeout = _READ_TIMEOUT
    # Apprise does not say why it failed, but then only a request that went out can have taken so long.
    service.socket_connect_timeout = min(service.socket_connect_timeout, service.socket_read_timeout / 2)
    kind, start = apprise.NotifyType.FAILURE if letter.is_failure else apprise.NotifyType.INFO, time.monotonic()
    if apprise.Apprise(service).notify(body or title, title, kind, body_format=apprise.NotifyFormat.TEXT):
        return
    if time.monotonic() - start >= service.socket_read_timeout:
        raise Undelivered("the service did not answer in time", "uncertain")
    raise Undelivered("the service could not be reached, or did not accept the message")


def _fitted(body: str, title: str, service: Any) -> str:
    """Cut after a whole finding if it can be. In one piece, it cannot half arrive and then be sent again."""
    shares_room = service.overflow_amalgamate_title or not service.title_maxlen
    room = service.body_maxlen - (len(title) + _FORMATTING) * shares_room
    if len(body) <= room or service.body_maxlen <= 0:
        return body
    ending = "\n\n" + Wording("mail", {}).say("shortened")
    kept = body[: max(room - len(ending), 0)]
    return (kept.rpartition("\n\n")[0] or kept) + ending
