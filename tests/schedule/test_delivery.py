import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

MONDAY = "2026-01-05T07:00"
PASSWORD = "s3cr3t/pa55"


@pytest.fixture(autouse=True)
def filled(shop):
    shop.fill("2026-01-19")


def everything_in(message):
    return " ".join(str(part.get_content()) for part in message.walk() if not part.is_multipart()) + str(
        message.items()
    )


def stored(shop):
    return b"".join(path.read_bytes() for path in shop.folder.rglob("*") if path.is_file())


def test_each_group_gets_only_its_own_report_and_fixed_addresses_only_the_overview(shop, mail_server):
    server = mail_server()
    assert "north@example.org: north (findings, html), when always" in shop.command("check", shop.spec)[1]
    assert (shop.command("run", shop.spec, "--period", "2026-W01")[0], server.received) == (0, [])
    shop.tick(MONDAY)
    mails = {address: message for (address,), message in server.received}
    for address, own, other in (
        ("north", "sales/north", "south"),
        ("south", "sales/south", "north"),
        ("boss", "sales", "nobody"),
    ):
        (attachment,) = (message := mails[f"{address}@example.org"]).iter_attachments()
        assert attachment.get_payload(decode=True) == (shop.folder / "reports/2026-W01" / f"{own}.html").read_bytes()
        assert f"{other}@" not in everything_in(message) and f"at {other}" not in everything_in(message)
    assert (
        shop.results("2026-W01")["analyses"]["model"]["headline"]
        in mails["north@example.org"].get_body("plain").get_content()
    )


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        ([""], "its rows have no 'manager'"),
        (["a@example.org", "b@example.org"], "different addresses"),
        (["x@example.org\nBcc: y@example.org"], "not a mail address"),
    ],
)
def test_a_missing_or_conflicting_address_holds_back_only_that_mail(shop, mail_server, cells, says):
    server, turns = mail_server(), iter(cells * 1000)
    shop.fill("2026-01-05", manager=lambda site: next(turns) if site == "north" else "S@example.org; t@example.org")
    code, output = shop.tick(MONDAY)
    assert (code, says in output) == (1, True)
    assert [recipients for recipients, _ in server.received] == [
        ["boss@example.org"],
        ["S@example.org", "t@example.org"],
        ["analyst@example.org"],
    ]
    assert server.subjects("analyst@example.org") == ["Not delivered: sales · 2026-W01"]
    assert says in server.received[-1][1].get_body("plain").get_content()


def test_a_groups_name_stays_text_in_headers_and_body(shop, mail_server):
    server, name = mail_server(), "=?utf-8?q?a=0D=0ABcc:_x@example.org?= <b>Ü/.."
    shop.fill("2026-01-05", sites=[name], manager=lambda site: "m@example.org")
    assert shop.tick(MONDAY)[0] == 0
    recipients, message = server.received[-1]
    assert (recipients, message["Bcc"], "<b>Ü/.." in message["Subject"]) == (["m@example.org"], None, True)
    assert "&lt;b&gt;Ü" in message.get_body("html").get_content()
    assert "/" not in next(message.iter_attachments()).get_filename()


def test_only_what_failed_is_sent_again_and_nothing_is_rebuilt(shop, mail_server):
    server = mail_server()
    shop.edit("boss@example.org", "boss@example.org, full@example.org, gone@example.org")
    server.refuses = {"full@example.org": "452 Mailbox full", "gone@example.org": "550 No such user"}
    assert shop.tick(MONDAY)[0] == 1
    server.refuses = {}
    (shop.folder / "rows.csv").unlink()
    assert [shop.tick(MONDAY)[0] for _ in range(2)] == [0, 0]
    assert [len(server.subjects(f"{name}@example.org")) for name in ("boss", "full", "gone", "north")] == [1, 1, 0, 1]


def test_a_file_that_was_replaced_since_is_not_attached(shop, mail_server):
    server = mail_server()
    server.stop()
    shop.tick(MONDAY)
    folder = shop.folder / "reports/2026-W01/sales"
    (folder / "north.html").write_bytes((folder / "south.html").read_bytes())
    server.start()
    assert "north.html has changed" in shop.tick(MONDAY)[1]
    assert server.subjects("north@example.org") == []


def test_by_hand_a_period_is_sent_once_unless_its_results_differ(shop, mail_server):
    server, by_hand = mail_server(), ("run", shop.spec, "--period", "2026-W01", "--deliver")
    shop.command(*by_hand), shop.command(*by_hand), shop.tick(MONDAY)
    shop.fill("2026-01-19", slope=lambda site, day: 3 if site == "south" else 2)
    shop.command(*by_hand)
    assert [len(server.subjects(f"{name}@example.org")) for name in ("north", "south")] == [1, 2]


def test_changed_is_since_the_last_delivery_and_a_doubled_slope_fires_it(shop, mail_server):
    server = mail_server()
    shop.edit("{column: manager}]}", "{column: manager}]}\n    when: changed")
    shop.fill("2026-01-19", slope=lambda site, day: 4 if site == "south" and str(day) >= "2026-01-12" else 2)
    for day in ("05", "12", "19"):
        shop.tick(f"2026-01-{day}T07:00")
    weeks = {
        name: [subject.split("-W")[1][:2] for subject in server.subjects(f"{name}@example.org")]
        for name in ("north", "south", "boss")
    }
    assert weeks == {"north": ["01"], "south": ["01", "03"], "boss": ["01", "03"]}


@pytest.fixture
def secured(tmp_path_factory, monkeypatch):
    authority, context, logins = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(file := tmp_path_factory.mktemp("authority") / "ca.pem")

    def authenticator(server, session, envelope, mechanism, data):
        logins.append(data.password.decode())
        return AuthResult(success=logins[-1] == PASSWORD, handled=False)

    return (
        context,
        logins,
        {"authenticator": authenticator, "auth_require_tls": False},
        lambda: monkeypatch.setenv("SSL_CERT_FILE", str(file)),
    )


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_tls_is_verified_before_the_password_is_sent(shop, mail_server, secured, scheme, option):
    context, logins, options, trust = secured
    server = mail_server(f"{scheme}://me:s3cr3t%2Fpa55@127.0.0.1:{{}}", **{option: context}, **options)
    code, output = shop.tick(MONDAY)
    assert (code, "certificate" in output, logins, server.received) == (1, True, [], [])
    trust()
    assert (shop.tick(MONDAY)[0], logins, len(server.received)) == (0, [PASSWORD], 3)
    assert b"s3cr3t" not in stored(shop) + output.encode()


def test_a_password_is_never_sent_in_clear(shop, mail_server, secured):
    _, logins, options, _ = secured
    server = mail_server("smtp://me:s3cr3t@127.0.0.1:{}?tls=optional", **options)
    assert "never sent in clear" in shop.tick(MONDAY)[1]
    assert (logins, server.received) == ([], [])


def test_a_webhook_gets_the_overview_once_it_is_up_and_its_url_is_kept_nowhere(shop, monkeypatch):
    posts, answers = [], iter([500, 200])

    class Listener(BaseHTTPRequestHandler):
        def log_message(self, *_):
            """It would print the path into the output that is searched for it."""

        def do_POST(self):
            posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(next(answers))
            self.end_headers()

    shop.edit(shop.text[shop.text.index("deliver:") :], "deliver:\n  - notify: ${CHAT_URL}\n")
    shop.fill("2026-01-05", sites=["@everyone", "south"])
    with HTTPServer(("127.0.0.1", 0), Listener) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        monkeypatch.setenv("CHAT_URL", f"json://127.0.0.1:{listener.server_port}/t0k3n")
        ticks = [shop.tick(MONDAY) for _ in range(3)]
        listener.shutdown()
    assert [code for code, _ in ticks] == [1, 0, 0]
    path, post = posts[-1]
    assert (len(posts), path, post["title"].split(" (")[0]) == (2, "/t0k3n", "Sales at each site · 2026-W01")
    assert "everyone" in post["message"] and "@everyone" not in post["message"]
    assert b"t0k3n" not in stored(shop) + str(ticks).encode()
