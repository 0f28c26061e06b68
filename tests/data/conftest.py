import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from reportgen.execution.preparation import Request, prepare

PASSWORD = "s3cr:t@/#pass"


@pytest.fixture
def read(tmp_path):
    """The table that an analysis gets from a file with this content."""

    def load(content, analysis=None, name="data.csv", **dataset):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        spec = {
            "datasets": {"d": {"path": tmp_path / name, **dataset}},
            "analyses": {"a": analysis or {"type": "regression", "x": "x", "y": "y"}},
        }
        planner = prepare(spec, Request()).planner
        return planner.plan(planner.whole).tasks[0].table

    return load


@pytest.fixture(scope="session")
def postgresql_port():
    """A real server on loopback."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("needs PostgreSQL's programs")
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        shutil.chown(folder, user or getpass.getuser())
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)

        def call(program, *arguments):
            subprocess.run(
                [Path(initdb).with_name(program), "-D", "data", *arguments],
                cwd=folder,
                user=user,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        call("initdb", "-U", "me", "--auth", "scram-sha-256", "--pwfile", "password", "--no-sync")
        call("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            yield port
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgresql(postgresql_port, monkeypatch):
    """Runs statements in an emptied database, and returns its URL, with the password left to the environment."""
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)

    def set_up(statements):
        with psycopg.connect(
            host="127.0.0.1", port=postgresql_port, user="me", password=PASSWORD, dbname="postgres"
        ) as connection:
            connection.execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {statements}")
        return f"postgresql://me:${{DB_PASSWORD}}@127.0.0.1:{postgresql_port}/postgres"

    return set_up
