import numpy as np
import pytest

import reportgen
from reportgen.execution.preparation import Request, prepare

DATA = "x,y,code,day,Net Sales\n1,0,007,2024-01-31,5\n2,4,7,2024-02-01,NA\n3,6,010,2024-03-01,7\n"


@pytest.fixture
def table(tmp_path):
    def load(params=None, columns="x", **dataset):
        (tmp_path / "data.csv").write_text(DATA)
        spec = {"params": params or {}, "datasets": {"d": {"path": tmp_path / "data.csv", **dataset}}}
        planner = prepare(spec | {"analyses": {"a": {"type": "table", "columns": columns}}}, Request()).planner
        return planner.plan(planner.whole).tasks[0].table

    return load


@pytest.mark.parametrize(
    ("where", "value", "kept"),
    [
        ("x * $p > 4", "2.5", [2, 3]),
        ("X < $p", 10, [1, 2, 3]),
        ("code = $p", "7", [2]),
        ("code IN ($p, '010')", "007", [1, 3]),
        ("code = $p", "7' OR true --", []),
        ("code > 8", "", [3]),
        ("day >= $p", "2024-02-01", [2, 3]),
        ("month(day) = 2 -- February", "", [2]),
        ('"net sales" > 0', "", [1, 3]),
    ],
)
def test_where_binds_its_parameters(table, where, value, kept):
    assert table({"p": value}, where=where)["x"].values.tolist() == kept


def test_derived_columns_build_on_each_other_and_infinity_is_missing(table):
    found = table(
        columns=["twice", "size"], derive={"ratio": "x / y", "twice": "2 * ratio", "size": "if(x > 1, 'big', 'small')"}
    )
    np.testing.assert_array_equal(found["twice"].values, [np.nan, 1, 1])
    assert [found["size"].levels[code] for code in found["size"].values] == ["small", "big", "big"]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"where": "xx > 1"}, "Did you mean 'x'"),
        ({"where": "x > $least"}, "'least' has no value"),
        ({"where": "x + 1"}, "not true or false"),
        ({"where": "true); DROP TABLE inputs; SELECT (1"}, "not one valid SQL expression"),
        ({"where": "(SELECT count(*) FROM glob('*')) > 0"}, "may not read files"),
        ({"derive": {"z": "(SELECT content FROM read_text('pyproject.toml'))"}}, "may not read files"),
        ({"derive": {"Y": "x"}}, "already a column"),
    ],
)
def test_bad_sql_is_refused(table, options, says):
    with pytest.raises(reportgen.InputError, match=says):
        table(**options)
