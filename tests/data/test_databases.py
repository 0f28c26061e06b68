import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

import reportgen
from reportgen.data.databases import sqlite_uri
from reportgen.execution.preparation import Request, prepare

SETUP = """
CREATE TABLE t (x integer, y numeric, code text);
INSERT INTO t VALUES (1, 2.5, '007'), (2, 4.5, '7'), (3, NULL, 'a');
CREATE TABLE codes (n integer, price numeric, code text, day date);
INSERT INTO codes VALUES (1, 1.1, '1.1', '2026-01-01'), (2, 2.2, '1.10', '2026-01-10'), (3, 0.4, '1234', '2026-01-20');
"""
WIPE = "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t; SELECT 1'"


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql")(SETUP + WIPE)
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
        "ATTACH 'other.db' AS other",
        "PRAGMA query_only = false",
        "CREATE TEMP TABLE u AS SELECT 1",
    ],
)
def test_a_query_cannot_write(project, url, query):
    with pytest.raises(reportgen.InputError, match="The query failed"):
        summary(project, url, query)
    assert summary(project, url)["n", "code"] == 3


def test_the_password_appears_nowhere(project, postgresql, cli, tmp_path):
    url = postgresql(SETUP)
    written_out = url.replace("${DB_PASSWORD}", "s3cr%3At%40%2F%23pass")
    urls = [
        url,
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


def numbers_from(tmp_path, url, query, value="", **settings):
    spec = {
        "params": {"p": value, "one": "1"},
        "datasets": {"d": {"database": url.replace("sqlite:///", f"sqlite:///{tmp_path}/"), "query": query}},
        "analyses": {"a": {"type": "table", "columns": "n"}},
    }
    planner = prepare(spec | settings, Request()).planner
    return planner.plan(planner.whole).tasks[0].table["n"].values.tolist()


@pytest.mark.parametrize(
    ("where", "value", "kept"),
    [
        ("code = $p", "1.10", [2]),
        ("code=$p", "1.1", [1]),
        ("code <> $p", "1.10", [1, 3]),
        ("$p = code", "1.10", [2]),
        ("code = $p", "1234", [3]),
        ("n > $one AND code IN ('x', $p) AND price * $one < 3", "1.10", [2]),
        ("substr(code, 1, 2) = $p", "12", [3]),
        ("code LIKE $p || '%'", "1.10", [2]),
        ("price = $p", "1.10", [1]),
        ("price * 2 > $p", "0.90", [1, 2]),
        ("n * $p > 1", "0.50", [3]),
        ("n + 1 = $p", "3", [2]),
        ("n = $p + $one", "2", [3]),
        ("n + 0 IN ($p, $one)", "3", [1, 3]),
        ("day >= $p AND code <> $one", "2026-01-10", [2, 3]),
        ("code = $p", "1' OR true --", []),
    ],
)
def test_a_parameter_is_text_beside_text_and_a_number_beside_numbers(tmp_path, url, where, value, kept):
    assert numbers_from(tmp_path, url, f"SELECT n FROM codes WHERE {where} ORDER BY n", value) == kept


def test_postgresql_keeps_the_reports_clock_whatever_the_servers(tmp_path, postgresql, monkeypatch):
    url = postgresql("CREATE TABLE t AS SELECT timestamptz '2026-03-29 22:30Z' AS at")
    monkeypatch.setenv("PGTZ", "America/Los_Angeles")
    query = "SELECT extract(day FROM at) AS n FROM t WHERE at >= $p - 1"
    assert numbers_from(tmp_path, url, query, "2026-03-31", timezone="Europe/Berlin") == [30]
    assert numbers_from(tmp_path, url, query, "2026-03-30") == [29]


def test_sqlites_own_table_functions_and_indexes_can_be_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "odd ?#%41.db")) as connection:
        connection.executescript("CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('a'), ('b c')")
    url = "sqlite:///odd ?#%41.db"
    assert numbers_from(tmp_path, url, "SELECT value AS n FROM json_each('[4, 5]')") == [4, 5]
    assert numbers_from(tmp_path, url, "SELECT rowid AS n FROM notes WHERE notes MATCH $p", "c") == [2]


def test_a_windows_path_gives_sqlite_no_host():
    # The forms of https://sqlite.org/uri.html, whose authority must be blank.
    assert sqlite_uri(PureWindowsPath(r"\\files\shop\a b.db")) == "file:////files/shop/a%20b.db?mode=ro"
    assert sqlite_uri(PureWindowsPath(r"C:\data\shop.db")) == "file:///C:/data/shop.db?mode=ro"
