"""Nothing of one client reaches another, whether through SQL, its text, a parameter or an address."""

import io
import sqlite3
import zipfile
from contextlib import closing

import pytest

import reportgen
from reportgen import InputError

ROWS = [("Acme", 10, 1), ("Acme", 12, 2), ("Acme", 17, 3), ("Zebrax", 5, 4), ("Zebrax", 777777, 5), ("Zebrax", 9, 6)]
BY = {"by": "client"}
EACH = {"each": {"Acme": {"who": "Acme"}, "Zebrax": {"who": "Zebrax"}}}
OWN = {"where": "client = $who"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text("\n".join(["client,amount,n", *(",".join(map(str, row)) for row in ROWS)]))
    with closing(sqlite3.connect("d.db")) as connection, connection:
        connection.executescript("CREATE TABLE t (client, amount, n); CREATE TABLE lines AS SELECT 1 AS n, 2 AS price")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?)", ROWS)

    def acme_sees(batch, dataset=None, analysis=None, more=None, **settings):
        source = {"database": "sqlite:///d.db"} if "query" in (dataset or {}) else {"path": "d.csv"}
        datasets = {"d": source | (dataset or {}), **(more or {})}
        analyses = {"t": {"type": "table", "data": "q" if "q" in datasets else "d", **(analysis or {})}}
        spec = {"datasets": datasets, "analyses": analyses, "batch": batch, **settings}
        report = reportgen.run(spec, formats="html,xlsx,docx")
        assert not report.failures
        contents = [path.read_bytes() for path in report.groups[0].files.values()]
        archives = [zipfile.ZipFile(io.BytesIO(each)) for each in contents if each.startswith(b"PK")]
        return b"".join([*contents, *(each.read(name) for each in archives for name in each.namelist())]).decode(
            errors="ignore"
        )

    return acme_sees


RATE = "amount * CASE client WHEN 'Zebrax' THEN 0.65 ELSE 0.9 END"


@pytest.mark.parametrize(
    "options",
    [
        {"batch": BY, "dataset": {"derive": {"net": RATE}}},
        {"batch": EACH, "dataset": {"derive": {"net": RATE}, **OWN}, "params": {"who": "Zebrax"}},
        {"batch": BY, "dataset": {"where": "n > 1 -- Zebrax asked for this"}},
        {"batch": BY, "dataset": {"where": "lower(client) <> $gone OR n > 4"}, "params": {"gone": "Zebrax"}},
        {"batch": BY, "analysis": {"where": "client LIKE 'Zebrax%' OR n > 1"}},
        {"batch": BY, "dataset": {"query": f"SELECT client, {RATE} AS net FROM t"}},
        {"batch": BY, "more": {"q": {"sql": f"SELECT {RATE} AS net FROM d"}}},
    ],
)
def test_sql_that_may_name_another_group_is_not_printed(run, options):
    seen = run(**options)
    assert "Zebrax" not in seen and "* CASE" not in seen


def test_nor_are_the_columns_that_became_groups_but_plain_sql_is(run, tmp_path):
    assert "“amount / n * 100”" in run(BY, {"derive": {"rate": "amount / n * 100"}})
    (tmp_path / "d.csv").write_text("n,Acme,Zebrax\n1,2,3\n2,4,6\n")
    assert "Zebrax" not in run(BY, {"stack": {"columns": ["Acme", "Zebrax"], "names": "client"}})


@pytest.mark.parametrize(
    "query",
    [
        "SELECT client, max(amount) OVER () AS top FROM t",
        "SELECT [client], max(`amount`) OVER w AS top FROM t WINDOW w AS (ORDER BY n DESC)",
        "SELECT client, max(amount) OVER (PARTITION BY n % 2) AS top FROM t",
        "SELECT client, (SELECT max(amount) FROM t) AS top FROM t",
        "WITH m AS (SELECT max(amount) AS top FROM t) SELECT client, top FROM t, m",
        "SELECT client, top FROM t JOIN (SELECT n % 2 AS k, max(amount) AS top FROM t GROUP BY 1) m ON k = n % 2",
    ],
)
@pytest.mark.parametrize(("batch", "own"), [(BY, {}), (EACH, OWN)])
def test_a_query_that_looks_across_groups_is_refused(run, query, batch, own):
    with pytest.raises(InputError, match=r"another's report\. Add 'client' to its PARTITION BY"):
        run(batch, {"query": query, **own})


@pytest.mark.parametrize(
    "query",
    [
        "SELECT client, max(amount) OVER (PARTITION BY client) AS top FROM t",
        "SELECT t.client AS client, max(amount) AS top FROM t GROUP BY 1",
        "SELECT * FROM t JOIN (SELECT client, max(amount) AS top FROM t GROUP BY client) USING (client)",
        "SELECT client, (SELECT max(amount) FROM t u WHERE u.client = t.client) AS top FROM t",
        "SELECT * FROM t LEFT JOIN (SELECT n, sum(price) AS total FROM lines GROUP BY n) USING (n)",
        "SELECT * FROM t WHERE n >= (SELECT min(n) FROM t)",
    ],
)
@pytest.mark.parametrize(("batch", "own"), [(BY, {}), (EACH, OWN)])
def test_one_that_keeps_them_apart_runs(run, query, batch, own):
    assert "777777" not in run(batch, {"query": query, **own})


TOP = "max(amount) OVER ()"


@pytest.mark.parametrize(
    "options",
    [
        {"dataset": {"derive": {"top": TOP}, **OWN}},
        {"dataset": {"derive": {"top": TOP}}, "analysis": OWN},
        {"dataset": {"derive": {"top": TOP, "mine": "client = $who"}, "where": "mine"}},
        {"dataset": {"derive": {"top": TOP}}, "more": {"q": {"sql": "FROM d WHERE client = $who"}}},
        {"more": {"q": {"sql": f"SELECT *, {TOP} AS top FROM d", **OWN}}},
        {"more": {"q": {"sql": f"FROM (SELECT *, {TOP} AS top FROM d) WHERE client = $who"}}},
    ],
)
def test_each_has_the_guards_of_by(run, options):
    with pytest.raises(InputError, match="another's report"):
        run(EACH, **options)


def test_in_each_a_query_may_span_a_reports_own_rows_and_a_shared_dataset_all(run):
    assert "777777" not in run(EACH, OWN, more={"q": {"sql": f"SELECT {TOP} AS top FROM d"}})
    assert "777777" not in run(EACH, more={"q": {"sql": f"SELECT {TOP} AS top FROM d WHERE client = $who"}})
    assert "777777" in run(EACH, {"derive": {"top": TOP}, "shared": True, **OWN})


def test_no_report_falls_back_on_the_default_unawares(run):
    with pytest.raises(InputError, match=r"Nothing uses the parameter 'woh'\. Did you mean 'who'"):
        run({"each": {"a": {"woh": "Acme"}, "b": {"woh": "Zebrax"}}}, OWN, params={"who": "Zebrax"})
    with pytest.raises(InputError, match="every report would get the default of 'who'"):
        run(EACH, {"query": "SELECT * FROM t WHERE client = $who"}, params={"who": "Zebrax"})


@pytest.mark.parametrize("where", [None, "boss <> ''"])
def test_an_address_must_come_from_a_reports_own_rows(run, tmp_path, where):
    (tmp_path / "contacts.csv").write_text("client,boss\nZebrax,z@example.org\n")
    deliver = {"email": {"from": "a@example.org", "to": {"column": "boss"}}}
    with pytest.raises(InputError, match="Every report sees all of 'contacts'"):
        run(EACH, OWN, more={"contacts": {"path": "contacts.csv", "where": where}}, deliver=deliver)


def test_groups_that_differ_only_in_case_are_pointed_out_on_the_overview_alone(sites):
    report = reportgen.run(sites(["Station", "station", "west"]), formats="html")
    assert "such as &#39;Station&#39; and &#39;station&#39;" in report.files["html"].read_text()
    assert not any("differ only" in each.files["html"].read_text() for each in report.groups)
