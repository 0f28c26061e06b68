"""What a source stores as a number, a date or an order arrives as that."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen import InputError
from reportgen.execution.preparation import Request, prepare

V = {"type": "describe", "columns": "v"}


def column_of(frame=None, **dataset):
    planner = prepare(
        {"datasets": {"d": dataset}, "analyses": {"a": V}}, Request(frames={"d": frame} if frame is not None else {})
    ).planner
    return planner.plan(planner.whole).tasks[0].table["v"]


def days(column):
    assert column.kind == "date"
    return [
        None if np.isnan(each) else str(np.datetime64(int(each), "s")).removesuffix("T00:00:00")
        for each in column.values
    ]


def as_workbook(values, path):
    book = openpyxl.Workbook()
    for value in ("v", *values):
        book.active.append([value])
    book.save(path := path / "d.xlsx")
    return {"path": path}


def as_json(values, path):
    (path / "d.json").write_text(json.dumps([{"v": value} for value in values]))
    return {"path": path / "d.json"}


def as_sqlite(values, path):
    with closing(sqlite3.connect(path / "d.db")) as connection, connection:
        connection.execute("CREATE TABLE t (v)")
        connection.executemany("INSERT INTO t VALUES (?)", zip(values))
    return {"database": f"sqlite:///{path / 'd.db'}", "query": "SELECT v FROM t"}


def as_two_files(values, path):
    pd.DataFrame({"v": values[:2]}).to_parquet(path / "d1.parquet")
    (path / "d2.csv").write_text("\n".join(["v;w", *(f"{each};a" for each in values[2:])]))
    return {"path": path / "d?.*"}


def as_stacked(values, path):
    pd.DataFrame({str(place): [value] for place, value in enumerate(values)}).to_parquet(path / "d.parquet")
    return {"path": path / "d.parquet", "stack": {"columns": list("0123"), "values": "v"}}


def as_dict(values, _):
    return {"frame": {"v": [Decimal(str(values[0])), np.float32(values[1]), *values[2:]]}}


def as_pandas(values, _):
    return {"frame": pd.DataFrame({"v": values})}


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize("stored", [as_workbook, as_json, as_sqlite, as_two_files, as_stacked, as_dict, as_pandas])
def test_a_stored_number_is_never_read_again_as_text(tmp_path, stored, decimal):
    found = column_of(**stored([1.251, 2.5, "0,98", "1.250,5"], tmp_path), decimal=decimal)
    assert found.values.tolist() == [1.251, 2.5, 0.98, 1250.5]


def test_stored_numbers_do_not_settle_typed_ones_and_are_plain_as_levels(tmp_path):
    with pytest.raises(InputError, match="'1,251' may mark decimals or thousands"):
        column_of(**as_workbook([1.5, "1,251"], tmp_path))
    assert column_of(**as_workbook([1.5, "low", "high"], tmp_path)).levels == ("1.5", "high", "low")


@given(
    st.lists(
        st.tuples(st.sampled_from([";,", ",.", "\t.", "\t,", ";."]), st.integers(1, 99_999)), min_size=2, max_size=4
    )
)
def test_each_file_has_its_own_decimal_mark(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("marks")
    for number, ((delimiter, mark), thousandths) in enumerate(files):
        cells = (f"{value}{delimiter}a".replace(".", mark) for value in (f"{thousandths / 1000:.3f}", "0.5"))
        (folder / f"{number}.csv").write_text("\n".join([f"v{delimiter}w", *cells]))
    assert column_of(path=folder / "*.csv").values.tolist() == [each for _, n in files for each in (n / 1000, 0.5)]


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        ("v;w\n0,98;a", "v,w\n1.250,a", 1.25),
        ("v;w\n0,98;a", "v;w\n1,250;a", 1.25),
        ("v\tw\n1.000,5\ta", "v\tw\n1.250\ta", 1250),
        ("v\tw\n0,5\ta", "v\tw\n1.250\ta", None),
        ("v,w\n0.5,a", "v;w\n1,250;a", None),
    ],
)
def test_a_file_that_reads_both_ways_follows_only_files_of_its_kind(tmp_path, first, second, value):
    (tmp_path / "1.csv").write_text(first), (tmp_path / "2.csv").write_text(second)
    if value:
        assert column_of(path=tmp_path / "*.csv").values[1] == value
    else:
        with pytest.raises(InputError, match=r"2.csv:2: .* may mark decimals or thousands"):
            column_of(path=tmp_path / "*.csv")


def test_typed_decimal_commas_elsewhere_in_a_workbook_put_a_typed_point_in_doubt(tmp_path):
    pd.DataFrame({"v": ["1.200", "37"], "w": ["0,98", 1.251]}).to_excel(tmp_path / "d.xlsx", index=False)
    with pytest.raises(InputError, match="may mark decimals or thousands"):
        column_of(path=tmp_path / "d.xlsx")


def test_long_identifiers_stay_apart_across_files(tmp_path):
    for number in (1, 2):
        pd.DataFrame({"v": [2**60 + number]}).to_parquet(tmp_path / f"{number}.parquet")
    assert column_of(path=tmp_path / "*.parquet").levels == (str(2**60 + 1), str(2**60 + 2))


def test_no_sample_decides_a_column_of_objects():
    values = [1] * 5000 + [2.75, None, pd.NA] + [1] * 5000
    found = column_of(pd.DataFrame({"v": pd.Series(values, dtype=object), 0: object()}).set_axis([7] * 10_003))
    assert (np.nansum(found.values), np.isnan(found.values).sum()) == (10_002.75, 2)


LEVELS = ["low", "mid", "high"]


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"v": pl.Series(["high", "low", "mid"], dtype=pl.Enum(LEVELS))}),
        pl.LazyFrame({"v": pl.Series(["high", "low", "mid"], dtype=pl.Enum(LEVELS))}),
        pa.table({"v": pa.DictionaryArray.from_arrays([2, 0, 1], LEVELS, ordered=True)}),
        pd.DataFrame({"v": pd.Categorical(["high", "low", "mid"], LEVELS, ordered=True)}),
        {"v": pd.Series(pd.Categorical(["high", "low", "mid"], LEVELS, ordered=True))},
    ],
)
def test_a_frames_order_of_levels_is_kept(frame):
    found = column_of(frame)
    assert (list(found.levels), found.values.tolist(), found.ordered) == (LEVELS, [2, 0, 1], True)


def test_pandas_bins_and_periods():
    found = column_of(pd.DataFrame({"v": pd.cut([15, 3, 7, 99], [-5, 5, 10, 20])}))
    assert (found.levels, found.values.tolist()) == (("(-5, 5]", "(5, 10]", "(10, 20]"), [2, 0, 1, -1])
    assert days(column_of(pd.DataFrame({"v": pd.PeriodIndex(["2026Q2", None], freq="Q")}))) == ["2026-04-01", None]


def test_odd_columns_give_values_or_a_message():
    assert column_of(pd.DataFrame({"v": pd.Categorical([1, "1", 2.5])})).values.tolist() == [1, 1, 2.5]
    with pytest.raises(InputError, match="not a table"):
        column_of({"v": np.ones((2, 2))})


def test_polars_needs_no_pyarrow(tmp_path):
    program = """
import sys
sys.modules["pyarrow"] = sys.modules["pandas"] = None
import polars, reportgen
frame = polars.DataFrame({"v": [1, 2, 6], "g": polars.Series(["b", "a", "b"], dtype=polars.Enum(["b", "a"]))})
report = reportgen.run({"analyses": {"a": {"type": "describe"}}}, data={"d": frame}, formats="json")
print(*(each["value"] for each in report.results["analyses"]["a"]["estimates"] if each["name"] in ("mean", "count")))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert list(map(float, done.stdout.split())) == [3, 2, 1], done.stderr


SINCE_1960 = (date(2026, 4, 1) - date(1960, 1, 1)).days
SINCE_1582 = (date(2026, 4, 1) - date(1582, 10, 14)).days * 86_400


@pytest.mark.parametrize(
    ("ending", "display", "stored", "meant"),
    [
        ("dta", "%tm", 66 * 12 + 3, "2026-04-01"),
        ("dta", "%tmMon_CCYY", -1, "1959-12-01"),
        ("dta", "%tq", 66 * 4 + 1, "2026-04-01"),
        ("dta", "%th", 66 * 2 + 1, "2026-07-01"),
        ("dta", "%tw", 66 * 52 + 2, "2026-01-15"),
        ("dta", "%tdDD/NN/CCYY", SINCE_1960, "2026-04-01"),
        ("dta", "%td", SINCE_1960, "2026-04-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", SINCE_1960 * 86_400_000 + 60_000, "2026-04-01T00:01:00"),
        ("sav", "MOYR8", SINCE_1582, "2026-04-01"),
        ("sav", "QYR8", SINCE_1582, "2026-04-01"),
        ("xpt", "MONYY7.", SINCE_1960, "2026-04-01"),
        ("xpt", "YYQ6.", SINCE_1960, "2026-04-01"),
        ("xpt", "DTDATE9.", SINCE_1960 * 86_400, "2026-04-01"),
    ],
)
def test_a_statistics_packages_dates(tmp_path, ending, display, stored, meant):
    write = getattr(pyreadstat, f"write_{'xport' if ending == 'xpt' else ending}")
    write(
        pd.DataFrame({"v": [stored, np.nan], "w": 1.0}), str(tmp_path / f"d.{ending}"), variable_format={"v": display}
    )
    assert days(column_of(path=tmp_path / f"d.{ending}")) == [meant, None]


def test_a_time_of_more_than_a_day_is_not_wrapped(tmp_path):
    frame = pd.DataFrame({"v": [3700.0, 100_000.0]})
    pyreadstat.write_sav(frame, str(tmp_path / "d.sav"), variable_format={"v": "TIME8"})
    assert column_of(path=tmp_path / "d.sav").levels == ("01:01:40", "27:46:40")


def test_statas_floats_are_as_typed_and_its_whole_numbers_are_integers(tmp_path):
    pd.DataFrame({"x": np.float32([0.1, 0.3]), "age": [37.0, 41.0]}).to_stata(path := tmp_path / "d.dta")
    assert column_of(path=path, derive={"v": "x || ' at ' || age // 10"}).levels == ("0.1 at 3", "0.3 at 4")


INSTANT = datetime(2026, 3, 29, 22, 30, tzinfo=UTC)
ZONED = f"""
import datetime, numpy, pandas, polars
from reportgen.execution.preparation import Request, prepare
instant = {INSTANT!r}
sources = [
    ({{"v": ["2026-03-30T07:30:00+09:00"]}}, {{}}),
    ({{"v": ["2026-03-29 22:30:00Z"]}}, {{}}),
    ({{"v": ["29/03/2026 17:30 -0500"]}}, {{"date_format": "%d/%m/%Y %H:%M %z"}}),
    ({{"s": [instant.timestamp()]}}, {{"derive": {{"v": "to_timestamp(s)"}}}}),
    ({{"s": [instant.timestamp()]}}, {{"derive": {{"v": "strftime(to_timestamp(s), '%Y-%m-%d %H:%M')"}}}}),
    ({{"v": [instant]}}, {{}}),
    (pandas.DataFrame({{"v": pandas.to_datetime([instant]).as_unit("ns").tz_convert("Asia/Kolkata")}}), {{}}),
    (polars.DataFrame({{"v": [instant]}}), {{}}),
    ({{"s": [instant.timestamp()]}}, {{"sql": "SELECT to_timestamp(s) AS v FROM d"}}),
]
berlin = {{"timezone": "Europe/Berlin"}}
for settings in ({{}}, berlin, {{"schedule": {{"cron": "@daily", **berlin}}}}):
    for frame, dataset in sources:
        name = "q" if "sql" in dataset else "d"
        spec = {{"datasets": {{name: dataset}}, "analyses": {{"a": {{"type": "table", "columns": "v", "data": name}}}}}}
        planner = prepare(spec | settings, Request(frames={{"d": frame}})).planner
        print(planner.plan(planner.whole).tasks[0].table["v"].values.astype("datetime64[s]")[0])
"""


def test_every_instant_is_read_on_the_specs_clock_and_never_on_the_machines(monkeypatch):
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    done = subprocess.run([sys.executable, "-c", ZONED], capture_output=True, text=True)
    assert done.stdout.split() == ["2026-03-29T22:30:00"] * 9 + ["2026-03-30T00:30:00"] * 18, done.stderr


THIS_YEAR = date.today().year


@pytest.mark.parametrize(
    ("years", "latest"),
    [
        ([1944, 1951, 1968, 1969], None),
        ([THIS_YEAR - 95, 1950, 1975, 1999, 2005], None),
        ([1995, 2010, THIS_YEAR], None),
        ([THIS_YEAR - 1, THIS_YEAR + 3], None),
        ([1944, 1951], THIS_YEAR),
        ([2030, 2075], 2099),
        ([1910, 1999], 2000),
    ],
)
def test_two_digit_years(years, latest):
    frame = {"v": [f"13/03/{year % 100:02} 10:30" for year in years] + [None]}
    found = column_of(frame, columns={"v": {"latest_year": latest}})
    assert days(found) == [f"{year}-03-13T10:30:00" for year in years] + [None]


def test_a_century_that_cannot_be_told_is_asked_for():
    with pytest.raises(InputError, match=r"row 2: .*'14/02/61'.* 1961 or 2061.*`latest_year`"):
        column_of({"v": ["13/01/54", "14/02/61"]})
    with pytest.raises(InputError, match="two-digit year"):
        column_of({"v": ["13/01/95", f"14/02/{(THIS_YEAR + 3) % 100:02}"]})
