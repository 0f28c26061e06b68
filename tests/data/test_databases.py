import getpass
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

import reportgen

PASSWORD = "s3cr:t@/#pass"
SETUP = """
CREATE TABLE t (x integer, y numeric, code text);
INSERT INTO t VALUES (1, 2.5, '007'), (2, 4.5, '7'), (3, NULL, 'a')
"""


@pytest.fixture(scope="module")
def postgresql():
    """A real server on loopback. Returns its URL, with the password left to the environment."""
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
            with psycopg.connect(
                host="127.0.0.1", port=port, user="me", password=PASSWORD, dbname="postgres"
            ) as connection:
                connection.execute(SETUP)
                connection.execute("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t; SELECT 1'")
            yield f"postgresql://me:${{DB_PASSWORD}}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(SETUP)
    return "sqlite:///shop.db"


def spec_for(project, url, query):
    return project(
        f"params: {{least: 1}}\ndatasets:\n  d:\n    database: {url}\n    query: {query}\n"
        "analyses: {a: {type: describe, columns: [y, code]}}"
    )


def summary(project, url, query="SELECT * FROM t"):
    estimates = reportgen.run(spec_for(project, url, query), formats="html").results["analyses"]["a"]["estimates"]
    return {(row["name"], row["term"]): row["value"] for row in estimates}


def test_a_query_with_bound_parameters(project, url):
    found = summary(project, url)
    assert [found[key] for key in (("mean", "y"), ("missing", "y"), ("count", "code[007]"))] == [3.5, 1, 1]
    assert summary(project, url, "SELECT * FROM t WHERE x > $least AND code NOT LIKE '$least%'")["mean", "y"] == 4.5


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM t RETURNING *",
        "SELECT * FROM t; COMMIT; DELETE FROM t; COMMIT",
        "SELECT wipe(), * FROM t",
        "VACUUM INTO 'copy.db'",
    ],
)
def test_a_query_cannot_write(project, url, query):
    with pytest.raises(reportgen.InputError, match="The query failed"):
        summary(project, url, query)
    assert summary(project, url)["n", "code"] == 3


def test_the_password_appears_nowhere(project, postgresql, cli, tmp_path):
    written_out = postgresql.replace("${DB_PASSWORD}", "s3cr%3At%40%2F%23pass")
    urls = [
        postgresql,
        written_out,
        "${DB_URL}",
        written_out.replace("me:", "nobody:"),
        written_out.replace("127.0.0.1:", "127.0.0.1:x"),
    ]
    runs = [
        cli(
            "run",
            spec_for(project, url, "SELECT * FROM t"),
            "--format",
            "html",
            DB_PASSWORD=PASSWORD,
            DB_URL=written_out,
        )
        for url in urls
    ]
    assert [run.returncode for run in runs] == [0, 0, 0, 2, 2]
    kept = [
        path.read_bytes()
        for folder in ("reports", ".reportgen")
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    ]
    assert not [text for text in (*kept, *((run.stdout + run.stderr).encode() for run in runs)) if b"s3cr" in text]
