"""Every kind of column carries its row's number, through tables of several of DuckDB's blocks of 122,880 rows."""

import io
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from reportgen.core.period import Period
from reportgen.execution.preparation import Request, prepare

ROWS = 500_000
START = np.datetime64("2026-01-01T00:00:00")
COLUMNS = ["n", "real", "price", "iso", "day", "site"]


@pytest.fixture(scope="module")
def frame():
    n = pl.int_range(ROWS)
    minute = pl.datetime(2026, 1, 1) + pl.duration(minutes=n)
    return pl.select(
        n=n,
        real=n + 0.5,
        price=pl.format("€{}.25", n),
        iso=minute.dt.strftime("%Y-%m-%d %H:%M:%S"),
        day=(pl.date(1500, 1, 1) + pl.duration(days=n)).dt.strftime("%d/%m/%Y"),
        site=pl.format("s{}", n % 7),
        name=pl.format("r{}", n),
    )


@pytest.fixture(autouse=True)
def four_threads(monkeypatch):
    connect = duckdb.connect
    monkeypatch.setattr(duckdb, "connect", lambda config: connect(config=config | {"threads": 4}))


def write_workbook(frame, path):
    """By hand, which takes a twentieth of a library's time."""
    with xlsxwriter.Workbook(blank := io.BytesIO()) as book:
        book.add_worksheet()
    text = '<c t="inlineStr"><is><t>{}</t></is></c>'
    cells = [pl.format("<c><v>{}</v></c>" if kind.is_numeric() else text, name) for name, kind in frame.schema.items()]
    rows = ["".join(map(text.format, frame.columns)), *frame.select(pl.concat_str(cells)).to_series()]
    sheet = f"<worksheet><sheetData><row>{'</row><row>'.join(rows)}</row></sheetData></worksheet>"
    with zipfile.ZipFile(blank) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))


def write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE t ({', '.join(frame.columns)})")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?)", frame.iter_rows())


def write_parts(frame, path):
    frame[:200_000].write_csv(path.with_name("part1.csv"))
    frame[200_000:].write_parquet(path.with_name("part2.parquet"))


WRITERS = {
    "plain.csv": pl.DataFrame.write_csv,
    "titled.csv": lambda frame, path: path.write_text(
        "Export\n\n" + frame.write_csv().replace(",r9\n", ",r9\n,,,,,,\n")
    ),
    "a.parquet": lambda frame, path: frame.write_parquet(path, row_group_size=50_000),
    "a.jsonl": pl.DataFrame.write_ndjson,
    "a.xlsx": write_workbook,
    "a.sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "a.db": write_sqlite,
    "part*": write_parts,
}
FRAMES = {
    "pandas": lambda frame: pd.DataFrame(frame.to_dict(as_series=False)).astype({"iso": object}),
    "polars": lambda frame: frame,
    "arrow": lambda frame: frame.to_arrow(),
}
IN_POSTGRESQL = f"""
SELECT n, n + 0.5 AS real, '€' || n || '.25' AS price, timestamp '2026-01-01' + n * interval '1 minute' AS iso,
    to_char(date '1500-01-01' + n, 'DD/MM/YYYY') AS day, 's' || n % 7 AS site, 'r' || n AS name
FROM generate_series(0, {ROWS - 1}) AS n ORDER BY n"""


def assert_in_line(table, n):
    np.testing.assert_array_equal(table["n"].values, n)
    np.testing.assert_array_equal(table["real"].values, n + 0.5)
    np.testing.assert_array_equal(table["price"].values, n + 0.25)
    np.testing.assert_array_equal(table["iso"].values, START.astype(int) + 60 * n)
    np.testing.assert_array_equal(table["day"].values, 86_400 * (np.datetime64("1500-01-01").astype(int) + n))
    np.testing.assert_array_equal(
        np.array([int(each[1:]) for each in table["site"].levels])[table["site"].values], n % 7
    )
    assert table.ids[0].tolist() == [f"r{each}" for each in n]


def tables(dataset, columns, frames=None, period=None, **settings):
    spec = {"datasets": {"d": dataset | {"id": "name"}} | settings.pop("datasets", {})}
    spec["analyses"] = {"a": {"type": "describe", "columns": columns, "data": list(spec["datasets"])[-1]}}
    prepared = prepare(spec | settings, Request(frames=frames or {}, period=period))
    return [prepared.planner.plan(group).tasks[0].table for group in prepared.reported]


@pytest.mark.parametrize("source", [*WRITERS, *FRAMES, "postgresql"])
def test_every_reader_keeps_each_value_on_its_row(frame, tmp_path, source, request):
    dataset, frames = {}, {"d": FRAMES[source](frame)} if source in FRAMES else None
    if source in WRITERS:
        WRITERS[source](frame, path := tmp_path / source)
        dataset = {"database": f"sqlite:///{path}", "query": "SELECT * FROM t"} if source == "a.db" else {"path": path}
    elif source == "postgresql":
        dataset = {"database": request.getfixturevalue("postgresql")(""), "query": IN_POSTGRESQL}
    assert_in_line(*tables(dataset, COLUMNS, frames), np.arange(ROWS))


def test_so_do_stack_derive_where_periods_and_batches(frame, tmp_path):
    write_parts(frame.with_columns(a=pl.col("n") * 2, b=pl.col("n") * 2 + 1), tmp_path / "part")
    listed = ", ".join(map(str, range(0, 60, 2)))
    dataset = {
        "path": tmp_path / "part*",
        "stack": {"columns": ["a", "b"], "names": "half", "values": "turn"},
        "derive": {
            "next": f"CASE WHEN n % 60 IN ({listed}) THEN day + 1 END",
            "before": "strftime(day - 1, '%d.%m.%Y')",
        },
        "where": f"n % 60 IN ({listed})",
        "time": "iso",
        "window": 11,
    }
    columns = [*COLUMNS, "half", "turn", "next", "before"]
    found = tables(dataset, columns, period=Period.named("2026-11"), batch={"by": "site"})
    minutes = (np.datetime64("2026-12-01") - START) // np.timedelta64(1, "m")
    assert len(found) == 7
    for site, table in enumerate(found):
        turns = np.array([turn for turn in range(2 * minutes) if turn // 2 % 7 == site and turn // 2 % 2 == 0])
        assert_in_line(table, turns // 2)
        np.testing.assert_array_equal([table["turn"].values, table["half"].values], [turns, turns % 2])
        np.testing.assert_array_equal(table["next"].values, table["day"].values + 86_400)
        np.testing.assert_array_equal(table["before"].values, table["day"].values - 86_400)


def test_so_does_a_query(frame):
    rows = f"FROM d WHERE n % 9 IN ({', '.join(map(str, range(8)))}) ORDER BY n DESC"
    query = {"sql": f"SELECT {', '.join(COLUMNS)}, 'r' || n AS name {rows}", "id": "name"}
    (table,) = tables({}, COLUMNS, {"d": frame}, datasets={"q": query})
    assert_in_line(table, np.array([n for n in reversed(range(ROWS)) if n % 9 < 8]))
