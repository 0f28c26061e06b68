import json
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import InputError


def test_a_glob_stacks_files_by_column_name_in_natural_order(read, tmp_path):
    (tmp_path / "part10.csv").write_text("Y;x\n3,5;3\n")
    (tmp_path / "part11.csv").write_text("x\n4\n")
    pd.DataFrame({"x": [1, 2], "y": [1, 2], "other": 0}).to_parquet(tmp_path / "part2.parquet")
    table = read(None, name="part*")
    np.testing.assert_array_equal([table["x"].values, table["y"].values], [[1, 2, 3, 4], [1, 2, 3.5, np.nan]])
    (tmp_path / "part12.csv").write_text("x,y\n5,5\n6,six\n")
    with pytest.raises(InputError, match=r"part12.csv:3: .*'six'"):
        read(None, name="part*")


def test_stack_keeps_missing_values_and_the_columns_order(read):
    stack = {"columns": ["pre", "post"], "names": "visit", "values": "score"}
    table = read(
        "id,post,pre\na,2,1\nb,,3\n", {"type": "t_test", "y": "score", "group": "visit", "subject": "id"}, stack=stack
    )
    np.testing.assert_array_equal(table["score"].values, [1, 2, 3, np.nan])
    assert (table["visit"].levels, table["id"].values.tolist()) == (("pre", "post"), [0, 0, 1, 1])
    with pytest.raises(InputError, match=r"data.csv:3: .*'x'"):
        read("id,post,pre\na,2,1\nb,x,3\n", {"type": "t_test", "y": "score"}, stack=stack)


SALES = {"site": list("aaabbb"), "item": ["007", "7", "007"] * 2, "sold": [1, 2, 3, 10, 20, 30]}
PRICES = {"item": ["007", "7"], "price": [2, 5]}


def run_query(tmp_path, sql, batch=None, **datasets):
    spec = {
        "params": {"least": 1},
        "datasets": {"prices": {"shared": True}, "joined": {"sql": sql}, **datasets},
        "analyses": {"a": {"type": "describe", "data": next(reversed(datasets), "joined"), "columns": "v"}},
        "batch": batch,
    }
    return reportgen.run(spec, data={"sales": SALES, "prices": PRICES}, out=tmp_path, formats="html")


def mean_in(results):
    return next(row["value"] for row in results["analyses"]["a"]["estimates"] if row["name"] == "mean")


def test_sql_joins_datasets_and_queries_build_on_each_other(tmp_path):
    sql = "SELECT sold * price AS v FROM sales JOIN prices USING (item) WHERE sold > $least;"
    assert mean_in(run_query(tmp_path, sql).results) == pytest.approx((10 + 6 + 20 + 100 + 60) / 5)
    assert (
        mean_in(run_query(tmp_path, sql, top={"sql": "WITH t AS (FROM joined) SELECT max(v) AS v FROM t"}).results)
        == 100
    )


def test_in_a_batch_no_aggregate_mixes_groups_and_a_failure_stays_in_its_own(tmp_path):
    run_query(tmp_path, "SELECT sum(sold) AS v FROM sales", {"by": "site"})
    assert [mean_in(json.loads((tmp_path / "report" / f"{site}.json").read_bytes())) for site in "ab"] == [6, 60]
    report = run_query(tmp_path, "SELECT if(sold > 9, error('too many'), sold) AS v FROM sales", {"by": "site"})
    assert [entry["status"] for entry in report.results["reports"]] == ["ok", "failed"]


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        ("SELECT 1 AS v FROM read_csv('pyproject.toml')", "may not read files"),
        ("SELECT 1 AS v FROM 'configs/data/cars.csv'", "may not read files|does not exist"),
        ("SELECT 1 AS v; SELECT 2", "exactly one SELECT"),
        ("INSTALL httpfs", "exactly one SELECT"),
        ("COPY sales TO 'out.csv'", "exactly one SELECT"),
        ("SELECT sold AS v FROM sails", "sails"),
        ("SELECT sold AS w FROM sales", "no column 'v'"),
    ],
)
def test_sql_reaches_only_the_declared_datasets(tmp_path, sql, says):
    with pytest.raises(InputError, match=says):
        run_query(tmp_path, sql)


@pytest.mark.parametrize(
    ("met", "unmet", "says"),
    [
        ({"min_rows": 4}, {"min_rows": 5}, "At least 5 rows"),
        ({"max_age": "2 weeks"}, {"max_age": "7d"}, "too old"),
        ({"max_missing": "25%"}, {"max_missing": 0.2}, "'y' are missing: 25%"),
    ],
)
def test_expect(read, met, unmet, says):
    content = "day,x,y\n" + "".join(f"{date.today() - timedelta(10 + x)},{x},{x or ''}\n" for x in range(4))
    assert read(content, time="day", expect=met).row_count == 4
    with pytest.raises(InputError, match=says):
        read(content, time="day", expect=unmet)


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("a,3\nb,5\na,-999\nb,4\na,7\n", "add `missing: [-999]`"),
        ("a,300\nb,1500\na,-200\nb,40\na,700\n", "add `missing: [-200]`"),
        ("a,3\nb,5\na,2\nb,4\n,14\n", "Data row 5 of 'y' is the sum of all the others"),
        ("a,3\nb,5\nTotal,4\n", "the level 'Total'"),
        ("New York,3\nnewyork,5\n", "differ only in case or spacing"),
        ("a,3\nb,99\na,60\nb,4\na,87\n", None),
    ],
)
def test_likely_mistakes_are_pointed_out_by_check_and_on_the_first_page(cli, project, tmp_path, rows, says):
    spec = project("datasets: {d: data.csv}\nanalyses: {a: {type: describe, columns: [g, y]}}")
    (tmp_path / "data.csv").write_text("g,y\n" + rows)
    checked, report = cli("check", spec), reportgen.run(spec, formats="html")
    assert checked.returncode == 0
    assert says in checked.stderr if says else checked.stderr == ""
    assert ("Check the data first" in report.files["html"].read_text("utf-8")) == bool(says)
