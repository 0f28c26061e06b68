import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import reportgen
from reportgen.authoring.draft import SCHEMA_FILE, write_draft

EXAMPLES = sorted((Path(__file__).parents[2] / "configs" / "data").glob("*.csv"))
ROWS = 60


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def numbers(rng):
    return lambda: rng.normal(10, 2, ROWS).round(2)


class Draft:
    """A spec that `init` wrote, which has run unedited and answered every question in it."""

    def __init__(self, data, y=None, sheet=None, **writing):
        if not isinstance(data, Path):
            pd.DataFrame(data).to_csv(data := Path("table.csv"), index=False, **writing)
        path, self.unreadable = write_draft(data, y, None, sheet)
        self.text, self.report = path.read_text("utf-8"), reportgen.run(path, formats="json", cache=False)
        assert (self.report.failures, self.report.unanswered) == ((), ())
        spec = yaml.load(self.text, yaml.BaseLoader)
        self.dataset, self.analyses = spec["datasets"]["data"], spec["analyses"]
        self.described = self.analyses["summary"]["columns"]
        self.types = [each["type"] for each in self.analyses.values()]


@pytest.mark.parametrize("data", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_file_gets_a_short_spec_that_runs(data):
    assert len(Draft(data).text.splitlines()) < 55


def test_init_and_then_run_find_a_planted_slope(cli, numbers, tmp_path):
    spend = numbers()
    pd.DataFrame({"spend": spend, "income": 3 * spend + numbers() / 10}).to_csv("my sales.csv", index=False)
    assert "reportgen run 'my sales.yaml'" in cli("init", "my sales.csv", "--y", "INCOME").stdout
    assert cli("run", "my sales.yaml", "--format", "html").returncode == 0
    results = reportgen.load(tmp_path / "reports" / "my sales.json")
    assert results["model"].estimate("coefficient", "spend").value == pytest.approx(3, abs=0.05)
    link = (tmp_path / "my sales.yaml").read_text("utf-8").splitlines()[0]
    assert json.loads((tmp_path / link.partition("$schema=")[2]).read_text("utf-8"))["title"] == "reportgen spec"


def test_nothing_is_overwritten(project, tmp_path):
    (tmp_path / SCHEMA_FILE).write_text("mine")
    write_draft(Path("data.csv"), None, None)
    (tmp_path / "data.yaml").write_text("edited")
    with pytest.raises(reportgen.InputError, match=r"exists already.*--out"):
        write_draft(Path("data.csv"), None, None)
    assert [(tmp_path / name).read_text() for name in (SCHEMA_FILE, "data.yaml")] == ["mine", "edited"]


def test_a_spec_in_another_folder_still_finds_its_data(project):
    spec, _ = write_draft(Path("data.csv"), None, Path("specs/first.yaml"))
    assert reportgen.run(spec, formats="json")["summary"].rows_used == 6


def test_names_that_mean_something_to_yaml_stay_names(numbers):
    names = [
        "größe, 体重",
        "a: b",
        'it\'s "so"',
        "# n",
        "null",
        "{{ x }}",
        "1e3",
        "~",
        "<<",
        "[a]",
        "long " * 30 + "end",
    ]
    draft = Draft({name: numbers() for name in names}, y=names[0])
    assert draft.described == names
    assert {each.term for each in draft.report["summary"].estimates} == set(names)


def test_identifiers_free_text_and_constants_are_left_out(numbers, rng):
    table = {
        "CustomerID": range(1000, 1000 + ROWS),
        "who": [f"Person {number}" for number in range(ROWS)],
        "email": [f"p{number % 4}@example.org" for number in range(ROWS)],
        "remark": [f"{'word ' * 15}{number % 3}" for number in range(ROWS)],
        "account": rng.integers(10**8, 10**9, ROWS),
        "country": "NO",
        "blank": None,
        "price index": rng.integers(90, 120, ROWS),
        "product code": ["A", "B", "C"] * 20,
        "weight (kg)": numbers(),
    }
    draft = Draft(table)
    assert draft.described == ["price index", "product code", "weight (kg)"]
    assert draft.dataset["id"] == "CustomerID"
    assert draft.dataset["columns"] == {"weight (kg)": {"label": "weight", "unit": "kg"}}
    assert "Person" not in json.dumps(draft.report.results)


def test_rows_in_time_get_a_series_for_each_group_and_robust_errors(numbers):
    months = np.repeat(pd.date_range("2024-01-01", periods=20, freq="MS"), 3)
    draft = Draft({"month": months, "shop": ["a", "b", "c"] * 20, "ads": numbers(), "sales": numbers()})
    assert draft.dataset["time"] == "month"
    assert draft.analyses["over_time"] == {"type": "plot", "x": "month", "y": "sales", "group": "shop"}
    assert draft.analyses["model"]["standard_errors"] == "hac"


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("no", "yes"), ("stayed", "left")])
def test_an_outcome_of_two_values_gets_a_logistic_model(numbers, no, yes):
    x = numbers()
    draft = Draft({"x": x, "g": ["a", "b"] * 30, "won": np.where(x + numbers() > 21, yes, no)}, y="won")
    assert draft.types == ["describe", "crosstab", "logistic"]
    assert draft.analyses["model"]["event"] == yes
    assert draft.report["model"].estimate("odds_ratio", "x").low > 1


def test_an_outcome_of_several_levels_is_compared_across_them(numbers):
    draft = Draft({"x": numbers(), "tier": ["a", "b", "c"] * 20}, y="tier")
    assert draft.analyses["groups"] == {"type": "anova", "y": "x", "between": "tier"}


@pytest.mark.parametrize(
    ("table", "y", "types"),
    [
        ({"v": [1.5, 2, 4, 8]}, "v", ["describe"]),
        ({"g": list("aabab")}, None, ["describe"]),
        ({"a": [1, 2], "b": [2.5, 3.1]}, "b", ["describe"]),
        ({"a": [1, 2, 3], "b": [2.5, 3.1, 7]}, "b", ["describe", "regression"]),
        ({"fee": [5, 5, 5, 9, 9, 9], "plan": list("aaabbb")}, None, ["describe"]),
        ({"x": [1.5, 2, 4, 8, 3, 5], "won": [1, 0, 0, 0, 0, 0]}, "won", ["describe"]),
        ({"y": [1, 2, 4, 8, None, None, None], "g": list("aaaabbb")}, "y", ["describe"]),
    ],
)
def test_a_small_table_is_asked_only_what_it_can_answer(table, y, types):
    assert Draft(table, y).types == types


def test_a_predictor_that_repeats_another_is_not_added(numbers):
    x = numbers()
    assert Draft({"cm": x, "inches": x / 2.54, "z": numbers(), "y": x + numbers()}).analyses["model"]["x"] == [
        "cm",
        "z",
    ]


def test_semicolons_decimal_commas_and_codes_for_no_value(numbers):
    values = numbers()
    draft = Draft({"Länge": [*values[:-3], -999, -999, -999], "Ort": ["a", "b"] * 30}, sep=";", decimal=",")
    assert draft.dataset["missing"] == ["-999"]
    assert draft.report["summary"].estimate("mean", "Länge").value == pytest.approx(values[:-3].mean())


def test_totals_are_left_out_but_not_rows_that_only_sound_like_them(numbers):
    films = ["Total Recall", "Up", "Jaws"] * 19 + ["Up", "Kids' total", "Total"]
    assert Draft({"film": films, "visits": numbers()}).report["summary"].estimate("n", "visits").value == ROWS - 2


def test_a_file_without_a_header_keeps_its_first_row():
    Path("plain.txt").write_text("1.5  2  3\n2.5  1  7\n4.0  8  6\n3.5  5  9\n")
    assert Draft(Path("plain.txt")).report["summary"].rows_used == 4


def test_a_column_that_cannot_be_read_is_left_out_with_its_reason(numbers):
    days = [f"0{1 + number % 9}/0{1 + number // 9}/2024" for number in range(ROWS)]
    draft = Draft({"day": days, "x": [*numbers()[:-1], "12..3"], "z": numbers()})
    assert draft.described == ["z"]
    assert [(each.line, each.message.count("'12..3'")) for each in draft.unreadable] == [(3, 0), (61, 1)]
    assert "date_format" in draft.text
    with pytest.raises(reportgen.InputError, match=r"table.csv:61: The column 'x' should hold numbers"):
        write_draft(Path("table.csv"), "x", Path("other.yaml"))


def test_a_workbook_of_several_sheets_asks_for_one(numbers):
    with pd.ExcelWriter(book := Path("book.xlsx")) as writer:
        for name in ("Plan", "Actual"):
            pd.DataFrame({name: numbers(), "b": numbers()}).to_excel(writer, sheet_name=name, index=False)
    with pytest.raises(reportgen.InputError, match="--sheet"):
        write_draft(book, None, None)
    assert Draft(book, sheet="Actual").described == ["Actual", "b"]


@pytest.mark.parametrize(
    ("content", "y", "message"),
    [
        ("a,b\n", None, "no rows"),
        ("a,b\n1,2\n", None, "'a', 'b' as never varying"),
        ("spend,b\n1,2\n3,5\n", "spent", "Did you mean 'spend'"),
        ("day,b\n2024-01-01,2\n2024-01-02,5\n", "day", "cannot be an outcome"),
    ],
)
def test_what_cannot_be_drafted_is_refused_and_nothing_is_written(content, y, message, tmp_path):
    Path("t.csv").write_text(content)
    with pytest.raises(reportgen.InputError, match=f"^t.csv: .*{message}"):
        write_draft(Path("t.csv"), y, None)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_table_of_nothing_but_decimal_commas_is_split_at_its_semicolons(numbers):
    assert Draft({"Höhe": numbers(), "Breite": numbers()}, sep=";", decimal=",").described == ["Höhe", "Breite"]


def test_accents_side_by_side_are_not_taken_for_japanese():
    Path("de.csv").write_bytes(
        ("Größe;Gewicht;Ort\n" + "".join(f"{n},5;{n * n},25;{n % 3}\n" for n in range(ROWS))).encode("cp1252")
    )
    assert Draft(Path("de.csv")).described[0] == "Größe"
