"""The same small table, saved in every format, reads the same."""

import gzip
import io
import json
import zipfile
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pyarrow
import pyreadstat
import pytest
import xlwt

from reportgen import InputError
from reportgen.data import unpacking
from reportgen.execution.preparation import Request, prepare

FRAME = pd.DataFrame(
    {
        "day": [date(2024, 1, 31), date(2024, 2, 1), date(2024, 12, 5)],
        "y": [1234.5, -0.25, None],
        "place": ["St Gallen", "Genève", "St Gallen"],
        "code": ["007", "7", "010"],
    }
)
ROWS = [[None if value != value else value for value in row] for row in FRAME.astype({"day": str}).to_numpy().tolist()]
RECORDS = [dict(zip(FRAME.columns, row, strict=True)) for row in ROWS]
EVERYTHING = {"type": "table", "columns": list(FRAME.columns)}
ALIGNED = """\
day         y       place        code
2024-01-31  1234.5  "St Gallen"  007
 2024-02-01 -0.25\tGenève 7
2024-12-05  ?       "St Gallen"  010\x20
"""


def write_xls(path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Data")
    for number, row in enumerate([list(FRAME.columns), *ROWS]):
        for place, value in enumerate(row):
            sheet.write(number + 2, place + 1, value)
    workbook.save(path)


def write_among_sheets(path):
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"Notes": ["See the next sheet"]}).to_excel(writer, sheet_name="Cover", index=False)
        FRAME.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)


WRITERS = {
    "a.csv": lambda path: FRAME.to_csv(path, index=False),
    "a.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "a.dat": lambda path: path.write_text(ALIGNED, encoding="utf-8"),
    "a.parquet": lambda path: FRAME.to_parquet(path),
    "a.json": lambda path: path.write_text(json.dumps(RECORDS, indent=1)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"count": 3, "items": RECORDS}), encoding="utf-16"),
    "a.jsonl.gz": lambda path: path.write_bytes(gzip.compress("\r\n".join(map(json.dumps, RECORDS)).encode())),
    "a.xlsx": write_among_sheets,
    "a.ods": write_among_sheets,
    "a.xls": write_xls,
    "a.sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "a.dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "a.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}


def assert_is_the_table(table):
    assert table["day"].values.tolist() == [datetime(*day.timetuple()[:3], tzinfo=UTC).timestamp() for day in FRAME.day]
    np.testing.assert_array_equal(table["y"].values, FRAME.y)
    for name in ("place", "code"):
        assert [table[name].levels[code] for code in table[name].values] == list(FRAME[name])


@pytest.mark.parametrize("name", WRITERS)
def test_every_format(read, tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_is_the_table(read(None, EVERYTHING, name=name))


@pytest.mark.parametrize("convert", [pd.DataFrame, polars.from_pandas, pyarrow.Table.from_pandas])
def test_every_kind_of_frame(convert):
    planner = prepare({"analyses": {"a": EVERYTHING}}, Request(frames={"d": convert(FRAME)})).planner
    assert_is_the_table(planner.plan(planner.whole).tasks[0].table)


def test_spss_labels_and_missing_codes(read, tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"x": [1.0, 2, 99], "y": [2.0, 1, 2]}),
        tmp_path / "a.sav",
        column_labels={"x": "Age in years"},
        variable_value_labels={"y": {1: "Low", 2: "High"}},
        missing_ranges={"x": [99]},
    )
    table = read(None, {"type": "describe"}, name="a.sav")
    np.testing.assert_array_equal(table["x"].values, [1, 2, np.nan])
    assert (table["x"].label, table["y"].levels, table["y"].values.tolist()) == (
        "Age in years",
        ("Low", "High"),
        [1, 0, 1],
    )
    assert read(None, name="a.sav")["y"].values.tolist() == [2, 1, 2]


def test_sas_labels_come_from_the_catalog_beside_the_file(read):
    # Both files were written with ReadStat's C library: x is 1, 2 and the special missing value .A; y is 2, 1, 2.
    table = read(None, {"type": "describe"}, name=Path(__file__).parent / "sas" / "grades.sas7bdat")
    np.testing.assert_array_equal(table["x"].values, [1, 2, np.nan])
    assert table["x"].label == "Age in years"
    assert (table["y"].levels, table["y"].values.tolist()) == (("Low", "High"), [1, 0, 1])


def test_too_many_columns_are_refused(read):
    with pytest.raises(InputError, match="more than 10,000 columns"):
        read("x,y" + ",z" * 10_000 + "\n1,2" + ",3" * 10_000 + "\n")


def test_a_late_empty_row_is_told_from_one_that_lacks_the_used_columns(read):
    table = read("x,y,z\n" + "1,2,3\n" * 300 + ",,\n,,4\n5,6,7\n")
    np.testing.assert_array_equal(table["x"].values[-3:], [1, np.nan, 5])


@pytest.mark.parametrize("cell", ["1_000", "inf"])
def test_what_only_a_program_takes_for_a_number_is_refused_however_late(read, cell):
    with pytest.raises(InputError, match=f"data.csv:302: .*{cell}"):
        read("x,y,my_z\n" + "1,2,3\n" * 300 + f"{cell},6,7\n")


def test_two_sheets_that_both_fit_need_the_option_and_a_typo_has_its_row(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as writer:
        for sheet, y in (("2023", [1, 2, "6O"]), ("2024", [3, 4, 5])):
            pd.DataFrame({"x": [1, 2, 3], "y": y}).to_excel(writer, sheet_name=sheet, index=False, startrow=1)
    with pytest.raises(InputError, match="`sheet`"):
        read(None, name="a.xlsx")
    assert read(None, name="a.xlsx", sheet=2024)["y"].values.tolist() == [3, 4, 5]
    with pytest.raises(InputError, match=r"a.xlsx:5: .*'6O'"):
        read(None, name="a.xlsx", sheet=1)


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.json", '[{"x": 1},\n{"x": }]', "a.json:2: This is not valid JSON"),
        ("a.json", "[1, 2]", "not a table"),
        ("a.xlsx", b"PK\x03\x04 cut short", "cannot be opened"),
        ("a.sav", b"not really", "cannot be read"),
        ("a.csv.gz", gzip.compress(b"x,y\n1,2\n", mtime=0)[:-6], "damaged"),
    ],
)
def test_a_damaged_file_is_refused(read, name, content, says):
    with pytest.raises(InputError, match=says):
        read(content, name=name)


def test_what_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_WORKBOOK_BYTES", 1000)
    monkeypatch.setattr(unpacking, "MAX_GZIP_BYTES", 1000)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(2000))
    for name, packed in (("a.xlsx", content.getvalue()), ("a.csv.gz", gzip.compress(bytes(2000)))):
        with pytest.raises(InputError, match="unpacks to more than 1,000 bytes"):
            read(packed, name=name)


@pytest.mark.parametrize("ending", ["3,4,Zürich\n".encode("cp1252"), b"3,4,b\r\n", b"  \n3,4,b\n"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_what_comes_late_in_a_long_file_is_still_read(read, ending, line_end):
    table = read(
        (b"x,y,place\n" + b"1,2,a\n" * 800_000).replace(b"\n", line_end) + ending,
        {"type": "plot", "x": "x", "y": "y", "group": "place"},
    )
    assert (table.row_count, table["y"].values[-1], table["place"].levels[1] in ("b", "Zürich")) == (800_001, 4, True)


def test_one_column_of_text_with_spaces_stays_whole(read):
    assert read("home town\nNew York\nSt Gallen\n", {"type": "describe"})["home town"].levels == (
        "New York",
        "St Gallen",
    )
