"""Mail servers and webhooks as they really behave."""

import asyncio
import json
import smtplib
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

MONDAY = "2026-01-05T07:00"


@pytest.fixture(autouse=True)
def filled(shop):
    shop.fill("2026-01-05")


def statuses(shop):
    return [each["status"] for each in shop.history()[-1]["deliveries"] if each["kind"] == "report"]


def test_a_drop_before_any_content_is_tried_again(shop, mail_server, monkeypatch):
    async def hang_up(self, _):
        self.transport.close()

    server = mail_server()
    with monkeypatch.context() as patched:
        patched.setattr(SMTP, "smtp_DATA", hang_up)
        shop.tick(MONDAY)
    assert statuses(shop) == ["pending"] * 3
    assert (shop.tick(MONDAY)[0], len(server.received)) == (0, 3)


def test_the_final_reply_may_take_longer_than_any_other(shop, mail_server, monkeypatch):
    server = mail_server()
    handle = type(server).handle_DATA

    async def slowly(self, *arguments):
        await asyncio.sleep(0 if self.received else 2.5)
        return await handle(self, *arguments)

    monkeypatch.setattr(type(server), "handle_DATA", slowly)
    monkeypatch.setattr("reportgen.schedule.mail._TIMEOUT", 2)
    assert (shop.tick(MONDAY)[0], statuses(shop)) == (0, ["sent"] * 3)


@pytest.mark.parametrize("command", ["MAIL", "RCPT", "DATA"])
@pytest.mark.parametrize(
    ("reply", "status"), [("554 Never", "refused"), ("501 No", "refused"), ("451 Later", "pending")]
)
def test_every_5xx_is_final_and_no_4xx(shop, mail_server, monkeypatch, command, reply, status):
    mail_server()
    monkeypatch.setattr(SMTP, f"smtp_{command}", lambda self, _: self.push(reply))
    shop.tick(MONDAY)
    assert statuses(shop) == [status] * 3


def test_the_greeting_has_a_full_name_and_a_line_may_start_with_a_dot(shop, mail_server, monkeypatch):
    server, names, ehlo = mail_server(), [], smtplib.SMTP.ehlo
    monkeypatch.setattr("socket.getfqdn", lambda *_: "laptop")
    monkeypatch.setattr("socket.gethostbyname", lambda _: "127.0.0.1")
    monkeypatch.setattr(smtplib.SMTP, "ehlo", lambda self: names.append(self.local_hostname) or ehlo(self))
    shop.edit("title: Sales", "title: .Sales")
    shop.tick(MONDAY)
    assert names == ["[127.0.0.1]"]
    assert server.received[0][1].get_body("plain").get_content().startswith(".Sales")


@pytest.mark.parametrize("excluded", [[], ["PLAIN"]])
def test_a_password_in_any_script(shop, mail_server, monkeypatch, tmp_path, excluded):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    server = mail_server(
        "smtp://jörg:falsch€@127.0.0.1:{}",
        tls_context=context,
        auth_exclude_mechanism=excluded,
        authenticator=lambda *given: AuthResult(success=given[-1] == ("jörg".encode(), "paß€".encode()), handled=False),
    )
    code, output = shop.tick(MONDAY)
    assert (code, "535" in output, "€" in output or "20ac" in output) == (1, True, False)
    monkeypatch.setenv("REPORTGEN_SMTP_URL", f"smtp://jörg:pa%C3%9F€@127.0.0.1:{server.port}")
    assert (shop.tick(MONDAY)[0], len(server.received)) == (0, 3)


def test_a_domain_in_any_script(shop, mail_server):
    server = mail_server()
    shop.edit("boss@example.org", "info@müller.example", "Reports <reports@example.org>", "a@bücher.example")
    shop.fill("2026-01-05", sites=["north"], manager=lambda _: "Chef <chef@straße.example>")
    assert shop.tick(MONDAY)[0] == 0
    assert [(to, message["To"]) for (to,), message in server.received] == [
        ("info@xn--mller-kva.example",) * 2,
        ("chef@xn--strae-oqa.example",) * 2,
    ]


@pytest.fixture
def hooks(shop, monkeypatch):
    """Sets $HOOKS to these paths on a listener, whose `answer` gives each path's status."""
    posts = []

    class Listener(BaseHTTPRequestHandler):
        def log_message(self, *_):
            """Quiet."""

        def do_POST(self):
            posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(listener.answer(self.path))
            self.end_headers()

    def point_at(*paths, answer=lambda _: 200):
        listener.answer = answer
        monkeypatch.setenv("HOOKS", ", ".join(f"json://127.0.0.1:{listener.server_port}{path}" for path in paths))
        return posts

    shop.edit(shop.text[shop.text.index("deliver:") :], "deliver:\n  - notify: ${HOOKS}\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield point_at
        listener.shutdown()


@pytest.mark.parametrize(("options", "seconds", "status"), [("", 5, "sent"), ("?rto=1", 2, "uncertain")])
def test_a_slow_webhook_gets_one_copy(shop, hooks, options, seconds, status):
    posts = hooks(f"/slow{options}", answer=lambda _: time.sleep(seconds) or 200)
    shop.tick(MONDAY), shop.tick(MONDAY)
    assert (len(posts), statuses(shop)) == (1, [status])


@pytest.mark.parametrize("broken", ["/a", "/b"])
def test_of_two_webhooks_only_the_one_that_failed_is_tried_again(shop, hooks, broken):
    posts = hooks("/a", "/b", answer=lambda path: 500 if path == broken else 200)
    assert " of 2)" in shop.tick(MONDAY)[1]
    hooks("/a", "/b")
    shop.tick(MONDAY), shop.tick(MONDAY)
    assert ([path for path, _ in posts], statuses(shop)) == (["/a", "/b", broken], ["sent"])


def test_a_long_notice_is_cut_to_what_the_service_takes(shop, hooks, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 200)
    posts = hooks("/a")
    shop.tick(MONDAY)
    ((_, post),) = posts
    assert len(post["message"]) <= 200 and post["message"].endswith("The report has the rest.")
