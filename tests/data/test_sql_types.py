"""DuckDB itself, on the same file, says what SQL should give."""

import duckdb
import numpy as np
import pytest

import reportgen
from reportgen.execution.preparation import Request, prepare

DATA = """\
age,price,q,start,stop,at,name,paid,dose,q1,q2
37,10.0,1,2026-01-01,2026-01-04,2026-01-01 10:30:00,Ann Lee,True,10,1,5
41,12.0,2,2026-01-02,2026-01-03,2026-01-02 00:00:00,Bo,False,2,4,2
,7.0,2,2026-01-30,,2026-01-03 23:00:00,Cy,True,2,3,3
-58,9.0,4,2026-02-05,2026-03-10,,,,5,0,
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "d.csv").write_text(DATA)
    return tmp_path / "d.csv"


def ours(file, dataset, sql=None, params=None, **settings):
    datasets = {"d": {"path": file, **dataset}} | ({"q": {"sql": sql}} if sql else {})
    analyses = {"a": {"type": "table", "data": list(datasets)[-1], "columns": "v"}}
    planner = prepare(
        {"datasets": datasets, "analyses": analyses, "params": params or {}} | settings, Request()
    ).planner
    column = planner.plan((planner.groups or [planner.whole])[0]).tasks[0].table["v"]
    if column.kind == "category":
        return [column.levels[code] if code >= 0 else None for code in column.values]
    return [None if np.isnan(value) else value for value in column.values]


def theirs(file, query):
    connection = duckdb.connect()
    connection.execute("SET lambda_syntax = 'ENABLE_SINGLE_ARROW'")
    connection.read_csv(str(file)).to_table("d")
    return [value for (value,) in connection.execute(f"SELECT v FROM ({query})").fetchall()]


@pytest.mark.parametrize(
    "expression",
    [
        "age // 10 * 10",
        "age % 7",
        "age / 4",
        "price // 4",
        "'Q' || q",
        "'P' || price",
        "'D' || (start + 7)",
        "stop - start",
        "'T' || \"at\"",
        "q << 2",
        "if(paid, 1, 0) + paid::INT",
        "if(dose > q, 1, 0)",
        "name.lower().replace(' ', '_')",
        "list_sum(list_transform([age, q], x -> x * q))",
        "len(list_filter(string_split(name, ' '), lambda word: len(word) > 2))",
        "list_sum([n * n for n in [q1, q2]])",
        "greatest(*COLUMNS('^q[0-9]'))",
        "len(concat(*COLUMNS('r')))",
        "{'a': age}.a",
        "log(price) + log(2, price) + sqrt(q)",
    ],
)
@pytest.mark.parametrize("as_query", [False, True])
def test_an_expression_gives_what_duckdb_gives(file, expression, as_query):
    query, columns = f"SELECT {expression} AS v FROM d", {"dose": {"type": "category"}}
    found = (
        ours(file, {"columns": columns}, query)
        if as_query
        else ours(file, {"derive": {"v": expression}, "columns": columns})
    )
    assert found == pytest.approx(theirs(file, query))


@pytest.mark.parametrize(
    "query",
    [
        'SELECT "2" AS v FROM (PIVOT d ON q USING sum(price) GROUP BY dose) ORDER BY dose',
        'WITH wide AS (PIVOT d ON q USING count(*) GROUP BY name) SELECT "1" + "4" AS v FROM wide ORDER BY name;',
        "FROM (UNPIVOT d ON q1, q2 INTO NAME item VALUE v) ORDER BY start, item",
        "SELECT dose AS v FROM d ORDER BY dose",
        "SELECT #3 AS v FROM d WHERE name IS DISTINCT FROM 'é;';",
        "SELECT b AS v FROM d AS t(a, b)",
        "SELECT sum(paid) AS v FROM d",
    ],
)
def test_a_query_gives_what_duckdb_gives(file, query):
    found = ours(file, {"columns": {"dose": {"levels": [2, 5, 10]}}}, query)
    assert [each and float(each) for each in found] == theirs(file, query.removesuffix(";"))


def test_a_column_called_rowid_reorders_nothing(file):
    file.write_text("rowid,row\n9,3\n8,2\n")
    assert (
        ours(file, {"derive": {"v": "rowid + row"}})
        == ours(file, {}, "SELECT rowid + row AS v FROM d; -- end")
        == [12, 10]
    )
    with pytest.raises(reportgen.InputError, match="name the columns"):
        ours(file, {"derive": {"v": "greatest(*COLUMNS(*))"}})


def test_a_pivot_by_itself(file):
    assert ours(
        file, {"derive": {"k": "if(q = 2, 'v', 'w')"}}, "PIVOT d ON k USING sum(price) GROUP BY dose ORDER BY dose"
    ) == [19, None, None]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("coalesce(q / q1, -1)", [1, 0.5, 2 / 3, -1]),
        ("coalesce(q // q1, price % q1, -1)", [1, 0, 0, -1]),
        ("if(price / q1 > 9, 1, 0)", [1, 0, 0, 0]),
        ("if(sqrt(age) > 6.2, 1, 0)", [0, 1, 0, 0]),
        ("ln(q1)", [0, np.log(4), np.log(3), None]),
        ("day(start + q)", [2, 4, 1, 9]),
        ("epoch(stop - start) / 86400", [3, 1, None, 33]),
        ("age * 1000000000000 * 1000000000 / 1e21", [37, 41, None, -58]),
        ("if(dose LIKE '1%', 1, 0)", [1, 0, 0, 0]),
    ],
)
def test_where_duckdb_has_no_useful_answer(file, expression, expected):
    found = ours(file, {"derive": {"v": expression}, "columns": {"dose": {"type": "category"}}})
    assert found == pytest.approx(expected)


def test_a_truth_value_is_a_condition_and_keeps_its_spelling(file):
    assert ours(file, {"derive": {"old": "age > 40", "v": "q"}, "where": "old OR paid"}) == [1, 2, 2]
    assert ours(file, {"derive": {"v": "q"}, "where": "paid"}) == [1, 2]
    file.write_text("v\nTrue\nFalse\n")
    assert ours(file, {}, "FROM d WHERE v") == ["True"]


def test_the_whole_column_decides_the_type_in_every_group(file):
    file.write_text("g,x\na,7\nb,7.5\n")
    assert ours(file, {}, "SELECT x // 2 AS v FROM d", batch={"by": "g"}) == [3.5]


@pytest.mark.parametrize(("cells", "half"), [("1.001;0,5", 500), ("7,0;0,5", 3.5), ("7;0,5", 3)])
def test_thousands_marks_leave_a_number_whole(file, cells, half):
    file.write_text(f"x;y\n{cells}\n")
    assert ours(file, {"derive": {"v": "x // 2"}}) == [half]


@pytest.mark.parametrize("where", ["lower(code) = $p", "coalesce(code, '') IN ($p)", "code = $p || ''", "code LIKE $p"])
def test_a_parameter_beside_any_text_is_text(file, where):
    file.write_text("code,v\n1.1,1\n1.10,2\nx,3\ny,4\nz,5\n")
    assert ours(file, {"where": where}, params={"p": "1.10"}) == [2]


@pytest.mark.parametrize(
    ("dataset", "sql", "says"),
    [
        ({"derive": {"v": "unnest([1, 2])"}}, None, "one value for each row"),
        ({"derive": {"v": "list_transform([1], x -> x + agee)"}}, None, "Did you mean 'age'"),
        ({}, "CREATE TABLE t AS PIVOT d ON q", "exactly one SELECT"),
        ({}, "PIVOT read_csv('pyproject.toml') ON q", "may not read files"),
    ],
)
def test_refusals(file, dataset, sql, says):
    with pytest.raises(reportgen.InputError, match=says):
        ours(file, dataset, sql)
