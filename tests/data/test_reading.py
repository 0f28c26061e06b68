from datetime import UTC, datetime
from itertools import product

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen import InputError
from reportgen.core.encoding import detect_encoding
from reportgen.data.layout import aligned_layout, find_layout
from reportgen.execution.preparation import Request, prepare
from reportgen.spec.dataset import Dataset

CLEAN = "x,y,place\n1,1234.5,Zürich\n2,-0.25,Genève\n3,,Zürich\n"
GERMAN = "x;y;place\n1;1.234,5;Zürich\n2;-0,25;Genève\n3;;Zürich\n"
BY_PLACE = {"type": "plot", "x": "x", "y": "y", "group": "place"}
SAVED = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "title": "Sales, by place\n\n" + CLEAN,
    "padded title": "Sales;;\nExported;2024-01-01;\n;;\n" + GERMAN,
    "comments": "# from the till, x,y\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2", "\n\n,,\n  \n2") + ",,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "names in other case": CLEAN.replace("x,y,place", " X ,Y,PLACE"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "currency and typeset minus": CLEAN.replace("1234.5", '"$1,234.50"').replace("-0.25", "−$0.25"),
    "accountants' negatives": CLEAN.replace("-0.25", "(0.25)"),
    "spreadsheet error": CLEAN.replace("3,,", "3,#DIV/0!,"),
    "row names from R": '"x","y","place"\n"a",1,1234.5,"Zürich"\n"b",2,-0.25,"Genève"\n"c",3,NA,"Zürich"\n',
}


def assert_is_the_clean_table(table):
    assert table["x"].values.tolist() == [1, 2, 3]
    np.testing.assert_array_equal(table["y"].values, [1234.5, -0.25, np.nan])
    assert (table["place"].levels, table["place"].values.tolist()) == (("Genève", "Zürich"), [1, 0, 1])


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, way):
    assert_is_the_clean_table(read(SAVED[way], BY_PLACE))


def test_parquet_reads_like_the_clean_file_whatever_its_path(read, tmp_path):
    (tmp_path / "x=9").mkdir()
    rows = "(1, 1234.5::DECIMAL(9, 2), 'Zürich'), (2, -0.25, 'Genève'), (3, NULL, 'Zürich')"
    duckdb.sql(f"FROM (VALUES {rows}) AS t(x, y, place)").write_parquet(str(tmp_path / "x=9" / "it's [1].parquet"))
    assert_is_the_clean_table(read(None, BY_PLACE, name="x=9/it's [1].parquet"))


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_a_frame_reads_like_the_clean_file(kind):
    frame = kind({"x": [1, 2, 3], "y": [1234.5, -0.25, None], "place": ["Zürich", "Genève", "Zürich"]})
    planner = prepare({"analyses": {"a": BY_PLACE}}, Request(frames={"d": frame})).planner
    assert_is_the_clean_table(planner.plan(planner.whole).tasks[0].table)


@pytest.mark.parametrize(
    ("content", "line", "says"),
    [
        ("x,y\n1,2\n2,4\n3,6O\n", 4, "'6O'"),
        ('Title\nx,y,note\n1,2,"two\nlines"\n\n2,four,\n', 6, "'four'"),
        ("x,y\n1,2\n2,inf\n", 3, "'inf'"),
        ("x,y\n1,2\n2,1_0\n", 3, "'1_0'"),
        ("x,y\n1,2\n2,1e200\n", 3, "1e100"),
        ("x,y\n1,2\n\n2,4,5\n3,6\n", 4, "3 cells"),
        ("x,y\n1,2\n2\n3,6\n", 3, "1 cell,"),
        ('x,y\n1,2\n2,"4\n3,6\n', 3, "quote"),
        ('x,y\n1,"1,234"\n2,"2,345"\n', 2, "decimal"),
        ("x;y\n1;1.234\n2;2.345\n", 2, "decimal"),
        ("x;y\n1;1,5\n2;2,5\n3;3.5\n", 4, "same way"),
        ("x,y\n1,$5\n2,€5\n", 3, "mixes units"),
        ("x,y\n1,50%\n2,0.5\n", 3, "mixes units"),
        ("1,2\n3,4\n5,6\n", 1, "header: false"),
        ("", None, "no table"),
        (b"\x89PNG\x00\x00\x01\x02" * 20, None, "Save it as CSV"),
        (b"PAR1 cut short PAR1", None, "cannot be read"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line(read, content, line, says):
    with pytest.raises(InputError) as caught:
        read(content)
    (problem,) = caught.value.problems
    assert (problem.file[-8:], problem.line) == ("data.csv", line)
    assert says in str(problem)


def test_only_a_column_that_is_used_can_stop_a_run(read):
    assert read("x,y,z,z\n1,2,3,oops\n2,4,6O,\n").row_count == 2
    with pytest.raises(InputError, match="more than one column"):
        read("x,y,y\n1,2,3\n")


def test_the_whole_column_decides(read):
    table = read("x,y,place\n" + "1,2,a\n" * 300_000 + "2.6,3,Zürich\n", BY_PLACE)
    assert (table["x"].values[-1], table["place"].levels) == (2.6, ("a", "Zürich"))


@pytest.mark.parametrize(
    ("late", "kind"), [("007", "category"), ("n/a", "number"), ("$5", "number"), ("1_0", None), ("inf", None)]
)
def test_an_odd_cell_after_many_plain_numbers_is_judged_like_an_early_one(read, late, kind):
    content, describe = "x,y\n" + "1,2\n" * 500 + f"1,{late}\n", {"type": "describe", "columns": "y"}
    if kind:
        assert read(content, describe)["y"].kind == kind
    else:
        with pytest.raises(InputError, match=f"data.csv:502: .*'{late}'"):
            read(content, describe)


def test_what_duckdb_would_guess_wrongly_stays_as_written(read):
    table = read("code,answer\n00501,NO\n#7,YES\n501,NO\n", {"type": "table"})
    assert (table["code"].levels, table["answer"].levels) == (("00501", "501", "#7"), ("NO", "YES"))


def test_a_single_column_with_decimal_commas(read):
    assert read("y\n1,5\n2,25\n3\n", {"type": "t_test", "y": "y"})["y"].values.tolist() == [1.5, 2.25, 3]


def test_other_columns_or_the_option_settle_the_decimal_mark(read):
    assert read("x;y\n0,5;1.234\n1,5;2.345\n")["y"].values.tolist() == [1234, 2345]
    assert read("x;y\n0.5;1.234\n1.5;2.345\n")["y"].values.tolist() == [1.234, 2.345]
    assert read("x;y\n1;1.234\n2;2.345\n", decimal=",")["y"].values.tolist() == [1234, 2345]


def test_header_and_names(read):
    assert read("1,2\n3,4\n", header=False, names=["y", "x"])["x"].values.tolist() == [2, 4]
    assert read("x,y\nx,y\n1,2\n", header=2)["y"].values.tolist() == [2]
    assert read("a,b\n1,2\n", header=1, names=["x", "y"])["y"].values.tolist() == [2]


def test_a_numeric_missing_code_matches_by_value(read):
    table = read("x;y\n1;-200,0\n-200;2,5\n3;gone\n", missing=[-200], columns={"y": {"missing": "gone"}})
    np.testing.assert_array_equal([table["x"].values, table["y"].values], [[1, np.nan, 3], [np.nan, 2.5, np.nan]])


@pytest.mark.parametrize(
    ("cells", "declared", "levels"),
    [
        ("week12 week4 Week5", [], ("week4", "Week5", "week12")),
        ("10 2 2.0 -1", [], ("-1", "2", "10")),
        ("007 7", [], ("007", "7")),
        ("red NA None", [], ("None", "red")),
        ("YES NO NA", [], ("NO", "YES")),
        ("EU NA APAC", [], ("APAC", "EU", "NA")),
        ("low NA high", ["low", "high", "NA"], ("low", "high", "NA")),
    ],
)
def test_levels(read, cells, declared, levels):
    content = "x,y,place\n" + "".join(f"1,1,{cell}\n" for cell in cells.split())
    assert read(content, BY_PLACE, columns={"place": {"levels": declared}})["place"].levels == levels


def test_a_value_outside_the_declared_levels_is_never_dropped_silently(read):
    with pytest.raises(InputError, match=r"data.csv:3: .*'Hihg'.*Did you mean 'High'"):
        read("x,y,place\n1,1,Low\n1,1,Hihg\n", BY_PLACE, columns={"place": {"levels": ["Low", "High"]}})


def test_rows_are_named_by_their_id_or_else_their_number(read):
    assert read("x,y,a,b\n1,1,007,n\n2,2,,\n", id=["a", "b"]).row_names([0, 1]) == ["007, n", 2]


@pytest.mark.parametrize(
    "cells",
    [
        "2024-02-01|2024-02-13",
        "01/02/2024|13/02/2024",
        "2/1/24|2/13/24",
        "01.02.2024|13.02.2024",
        "1 Feb 2024|13 Feb 2024",
    ],
)
def test_dates(read, cells):
    table = read("x,y\n" + "".join(f"{cell},1\n" for cell in cells.split("|")), {"type": "plot", "x": "x", "y": "y"})
    assert table["x"].values.tolist() == [datetime(2024, 2, day, tzinfo=UTC).timestamp() for day in (1, 13)]


def test_dates_that_read_both_ways_need_their_format(read):
    content, plot = "x,y\n01/02/2024,1\n03/04/2024,2\n", {"type": "plot", "x": "x", "y": "y"}
    with pytest.raises(InputError, match="date_format"):
        read(content, plot)
    assert read(content, plot, date_format="%m/%d/%Y")["x"].values[0] == datetime(2024, 1, 2, tzinfo=UTC).timestamp()


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(-1e90, 1e90), min_size=1, max_size=20), st.sampled_from([".", ","]))
def test_every_float_survives_the_round_trip(read, values, mark):
    values = [0.5, *values]
    content = "x;y\n" + "".join(f"1;{value!r}\n".replace(".", mark) for value in values)
    assert read(content)["y"].values.tolist() == values


def test_long_identifiers_stay_apart(read, tmp_path):
    ids, table = ["9007199254740992", "9007199254740993"], {"type": "table"}
    assert read("key,y\n" + "".join(f"{each},1\n" for each in ids), table)["key"].levels == tuple(ids)
    pd.DataFrame({"key": list(map(int, ids))}).to_parquet(tmp_path / "a.parquet")
    assert read(None, table, name="a.parquet")["key"].levels == tuple(ids)


def test_a_row_that_numbers_the_columns_is_not_the_header(read):
    assert read("No.,1,2,3\nname,a,b,c\nx,4,5,6\ny,7,8,9\n", {"type": "describe"})["b"].values.tolist() == [5, 8]


def test_an_index_column_without_a_heading(read):
    assert read(",name\n0,a\n1,b\n", {"type": "table"})["name"].levels == ("a", "b")


@pytest.mark.parametrize("ends", list(product(["\n", "\r\n", "\r"], repeat=3)))
def test_any_mixture_of_line_ends_loses_no_row(read, ends):
    content = "".join(line + end for line, end in zip(["x,y", "1,2", "3,4"], ends, strict=True)) + "5,6"
    assert read(content)["y"].values.tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Größe Gewicht"),
        ("cp1252", "Año Días"),
        ("cp1252", "Preço Ação"),
        ("cp1252", "£12.50 (£)"),
        ("cp1250", "Łódź Kraków"),
        ("cp1251", "Москва Казань"),
        ("cp932", "りんご みかん"),
        ("cp932", "売上 体重"),
        ("utf-16-le", "Größe Gewicht"),
        ("utf-8", "x Größe"),
    ],
)
@pytest.mark.parametrize("repeats", [False, True])
def test_a_few_words_among_many_numbers_give_the_encoding_away(encoding, words, repeats):
    text = words.replace(" ", ";") + "\n"
    text += "".join(f"{words.split()[n % 2] if repeats else n};{n * n},25\n" for n in range(40_000))
    assert text.encode(encoding).decode(detect_encoding(text.encode(encoding))) == text


def test_one_column_of_labels_with_numbers_in_them_keeps_its_header():
    lines = ["week\n", *(f"w {number}\n" for number in range(9))]
    dataset = Dataset(path="t.csv")
    assert aligned_layout(lines, dataset, (), find_layout(lines, dataset, ())) is None


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_a_character_cut_in_two_by_the_sample_does_not_hide_the_encoding(encoding, shift):
    content = (text := "a" * shift + "売上,体重\n" * 100_000).encode(encoding)
    assert content.decode(detect_encoding(content)) == text
