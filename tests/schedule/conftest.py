import csv
import email.policy
import json
import socket
from datetime import date, timedelta

import numpy as np
import pytest
from aiosmtpd.controller import Controller
from typer.testing import CliRunner

from reportgen.cli import app
from reportgen.execution.in_process import InProcess
from reportgen.execution.workers import Workers

SPEC = """\
title: Sales at {{ batch.site }}
datasets:
  d: {path: rows.csv, time: day, expect: {min_rows: 40}}
analyses:
  model: {type: regression, y: y, x: x}
batch: {by: site}
output: {formats: html, detail: brief}
schedule: {cron: "0 7 * * MON", timezone: Europe/Berlin}
deliver:
  - email: {from: Reports <reports@example.org>, to: [boss@example.org, {column: manager}]}
  - email: {from: reports@example.org, to: analyst@example.org}
    when: failed
"""


class MailServer:
    """A real one, on loopback. `reply` may answer for it once a message has arrived."""

    def __init__(self, **options):
        self.received, self.refuses, self.reply, self.options, self._controller = [], {}, lambda: None, options, None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def start(self):
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="mail.test", **self.options
        )
        self._controller.start()
        return self

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos += [address] * (address not in self.refuses)
        return self.refuses.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.received.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        return self.reply() or "250 OK"

    def briefly(self, name):
        """Subjects, without the checks' verdict, which is beside the point of most tests."""
        return [each.replace(" (a check found a problem)", "") for each in self.subjects(f"{name}@example.org")]

    def subjects(self, address):
        return [message["Subject"] for recipients, message in self.received if address in recipients]


@pytest.fixture
def mail_server(monkeypatch):
    servers = []

    def start(url="smtp://127.0.0.1:{}", **options):
        servers.append(MailServer(**options).start())
        monkeypatch.setenv("REPORTGEN_SMTP_URL", url.format(servers[-1].port))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


class Shop:
    """A folder with a weekly batch, whose commands run in this process."""

    def __init__(self, folder):
        self.folder, self.spec, self.text = folder, folder / "sales.yaml", SPEC
        self.spec.write_text(SPEC)

    def edit(self, *pairs):
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in self.text
            self.text = self.text.replace(old, new)
        self.spec.write_text(self.text, encoding="utf-8")

    def fill(
        self,
        until,
        since="2025-12-15",
        sites=("north", "south"),
        slope=lambda site, day: 2,
        manager="{}@example.org".format,
        stalled=None,
    ):
        """A site's rows for a day are the same whatever else the file holds. `stalled` has sites' first missing day."""
        with (self.folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
            rows, day = csv.writer(file), date.fromisoformat(since)
            rows.writerow(["day", "site", "manager", "x", "y"])
            while day < date.fromisoformat(str(until)):
                for site in (site for site in sites if str(day) < (stalled or {}).get(site, "9")):
                    x, noise = np.random.default_rng([day.toordinal(), *site.encode()]).normal(size=(2, 6))
                    rows.writerows(
                        [day, site, manager(site), *row] for row in np.c_[x, slope(site, day) * x + noise].round(3)
                    )
                day += timedelta(1)

    def command(self, *arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return done.exit_code, done.output

    def tick(self, now):
        return self.command("schedule", "tick", self.spec, "--now", now)

    def history(self):
        return json.loads(self.command("history", self.spec, "--json", "--last", 1000)[1])

    def results(self, period, name="sales/north"):
        return json.loads((self.folder / "reports" / period / f"{name}.json").read_bytes())


@pytest.fixture
def shop(tmp_path, monkeypatch):
    # Starting workers for each of a year's ticks would take minutes, and the settings for a process are not pytest's.
    monkeypatch.setattr(Workers, "map", lambda _, jobs: InProcess().map(jobs))
    monkeypatch.setattr(Workers, "start_printer", lambda *_: None)
    monkeypatch.setattr("reportgen.cli.collect_garbage_rarely", lambda: None)
    monkeypatch.setattr("reportgen.cli.start_no_blas_threads", lambda: None)
    monkeypatch.setattr("reportgen.cli.schedule.stop_on_termination", lambda: None)
    return Shop(tmp_path)
