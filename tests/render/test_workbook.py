import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from openpyxl.utils.escape import unescape

import reportgen
from reportgen.render import workbook

LINE = {"type": "regression", "y": "y", "x": "x"}
FIXED_SHEETS = ["Findings", "Estimates", "Tests", "Checks", "About"]


@pytest.fixture
def frame(rng):
    x, g = rng.uniform(1, 9, 40), np.tile(["north", "south"], 20)
    y = 5 + 2 * x + (g == "south") + rng.normal(size=40)
    return pd.DataFrame({"x": x, "g": g, "y": y, "w": rng.uniform(1, 3, 40), "won": 1 * (y > rng.normal(15, 6, 40))})


def build(out, data, analyses, dataset=None, **spec):
    spec |= {"datasets": {"d": dataset or {}}, "analyses": analyses}
    report = reportgen.run(spec, data=data if data is None else {"d": data}, out=out, formats="xlsx")
    assert not report.failures
    return report


def sheets(report):
    return pd.read_excel(report.files["xlsx"], sheet_name=None, engine="openpyxl")


def test_a_regression_agrees_with_statsmodels(tmp_path, frame):
    frame.loc[[3, 17], "x"] = np.nan
    book = sheets(build(tmp_path, frame, {"m": LINE | {"x": ["x", "g"], "confidence": 0.9}}))
    fit = smf.ols("y ~ x + g", frame).fit()
    theirs, influence = ["Intercept", "x", "g[T.south]"], fit.get_influence()
    ours = ["(intercept)", "x", "g[south]"]
    found = book["Estimates"].query("Name == 'coefficient'").set_index("Term").loc[ours]
    expected = pd.concat([fit.params, fit.bse, fit.conf_int(0.1)], axis=1).loc[theirs]
    np.testing.assert_allclose(found[["Estimate", "Std. error", "Lower", "Upper"]], expected, rtol=1e-10)
    assert set(found["Confidence"]) == {0.9}
    tests = book["Tests"].fillna({"Term": ""}).set_index(["Name", "Term"])
    np.testing.assert_allclose(tests.loc["t"].loc[ours, "p"], fit.pvalues[theirs], rtol=1e-8)
    np.testing.assert_allclose(list(tests.loc[("f", ""), ["Statistic", "df", "Error df"]]), [fit.fvalue, 2, 35])

    rows = book["m"]
    assert list(rows["Row"]) == list(frame.dropna().index + 1)
    assert list(rows["g"]) == list(frame.dropna()["g"])
    columns = ["Fitted value", "Residual", "Standardised residual", "Leverage", "Cook's distance"]
    expected = [fit.fittedvalues, fit.resid, influence.resid_studentized_internal, influence.hat_matrix_diag]
    np.testing.assert_allclose(rows[columns].T, [*expected, influence.cooks_distance[0]], rtol=1e-8)


def test_the_rows_of_other_models_agree_with_statsmodels(tmp_path, frame):
    frame["h"] = np.repeat(["early", "late"], 20)
    analyses = {
        "weighted": LINE | {"weights": "w"},
        "logged": LINE | {"log": "y"},
        "anova": {"type": "anova", "y": "y", "between": ["g", "h"]},
        "logistic": {"type": "logistic", "y": "won", "x": "x"},
    }
    book = sheets(build(tmp_path, frame, analyses))
    weighted, logged = smf.wls("y ~ x", frame, weights=frame["w"]).fit(), smf.ols("np.log(y) ~ x", frame).fit()
    cells, logit = smf.ols("y ~ g * h", frame).fit(), smf.logit("won ~ x", frame).fit(disp=0)
    expected = {
        "weighted": {"Fitted value": weighted.fittedvalues, "Residual": weighted.resid},
        "logged": {"Fitted value": np.exp(logged.fittedvalues), "Residual of the logarithm": logged.resid},
        "anova": {"Fitted value": cells.fittedvalues, "Residual": cells.resid},
        "logistic": {"Fitted probability": logit.predict(), "Residual": logit.resid_response},
    }
    for name, columns in expected.items():
        for heading, values in columns.items():
            np.testing.assert_allclose(book[name][heading], values, rtol=1e-6, err_msg=f"{name}: {heading}")


def test_checks_name_their_rows(tmp_path, frame):
    frame.loc[6, "y"] += 100
    checks = sheets(build(tmp_path, frame, {"m": LINE}))["Checks"].set_index("Name")
    assert (checks.loc["Outliers", "Verdict"], int(checks.loc["Outliers", "Rows"])) == ("Problem", 7)


def test_text_stays_text(tmp_path):
    texts = ["=1+1", "+x", "-2+3", "@SUM(A1)", "{=A1}", "https://example.org", "00501", "<r>a&b</r>", "TRUE"]
    dataset = {"columns": {"=A1": {"type": "category"}}}
    report = build(tmp_path, {"=A1": texts}, {"t": {"type": "table"}}, dataset, title="=2+2")
    book = openpyxl.load_workbook(report.files["xlsx"])
    cells = [*book["t"]["B"], book["About"]["B2"]]
    assert [cell.value for cell in cells] == ["=A1", *texts, "=2+2"]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_an_id_keeps_its_zeros(tmp_path):
    (tmp_path / "d.csv").write_text("zip,x,y\n00501,1,2\n01001,2,5\n02108,3,5\n10001,4,9\n")
    report = build(tmp_path, None, {"m": LINE}, {"path": str(tmp_path / "d.csv"), "id": "zip"})
    ids = [cell.value for cell in openpyxl.load_workbook(report.files["xlsx"])["m"]["B"]]
    assert ids == ["Id", "00501", "01001", "02108", "10001"]


def test_control_characters_survive_and_overlong_text_is_marked(tmp_path):
    texts, odd = ["c\ufffed", "_x0041_", "x" * 40_000], "a\x01b\x1bc"
    report = build(tmp_path, {"text": texts}, {"t": {"type": "table"}}, title="c\ufffed", params={"odd": odd})
    book = openpyxl.load_workbook(report.files["xlsx"])
    assert [unescape(cell.value) for cell in book["t"]["B"][1:]] == [*texts[:2], "x" * 32_766 + "…"]
    assert unescape(dict(book["About"].values)["odd"]) == odd


def test_dates_are_dates_where_excel_has_them(tmp_path):
    data = {"day": np.array(["2026-03-05", "1879-06-05"], "datetime64[s]")}
    sheet = openpyxl.load_workbook(build(tmp_path, data, {"t": {"type": "table"}}).files["xlsx"])["t"]
    assert [cell.value for cell in sheet["B"]] == ["day", datetime(2026, 3, 5), "1879-06-05"]


def test_any_id_gives_a_legal_sheet_name_of_its_own(tmp_path):
    names = ["tests", "History", "a/b:c", "a?b*c", "'[]'", "L" * 40 + "1", "L" * 40 + "2", "📈" * 20]
    report = build(tmp_path, {"x": [1, 2]}, {name: {"type": "table"} for name in names})
    expected = ["tests (2)", "History (2)", "a b c", "a b c (2)", "Table", "L" * 31, "L" * 27 + " (2)", "📈" * 15]
    assert list(sheets(report)) == FIXED_SHEETS + expected


def test_rows_beyond_a_sheet_go_on_in_the_next(tmp_path, frame, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 20)
    book = sheets(build(tmp_path, frame, {"m": LINE, "n": LINE | {"where": "g = 'north'"}}))
    assert [name for name in book if name[0] in "mn"] == ["m", "m (2)", "n"]
    np.testing.assert_allclose(pd.concat([book["m"], book["m (2)"]])["y"], frame["y"])


def test_a_groups_workbook_holds_nothing_of_another(tmp_path, frame):
    frame["who"] = [f"{group}-{number}" for number, group in enumerate(frame["g"])]
    frame.loc[39, "g"] = "westerly"
    report = build(tmp_path, frame, {"m": LINE}, {"id": "who"}, batch={"by": "g", "skip_below": 5})
    north = report.groups[0]
    with zipfile.ZipFile(north.files["xlsx"]) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert [word in stored for word in (b"north", b"south", b"westerly")] == [True, False, False]
    rows = sheets(north)["m"]
    assert list(rows["Row"]) == list(range(1, 21))
    np.testing.assert_allclose(rows["Residual"], smf.ols("y ~ x", frame.query("g == 'north'")).fit().resid)
    groups = sheets(report)["The groups"]
    assert dict(zip(groups["Group"], groups["Rows"], strict=True)) == {"north": 20, "south": 19, "westerly": 1}
