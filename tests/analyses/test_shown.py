"""What tables and figures show.

The snapshots notice any change; after an intended one, run with UPDATE_SNAPSHOTS=1 and read the diff. That the
most telling marks are right in the first place is held against statsmodels.
"""

import dataclasses
import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import reportgen
from reportgen.charts.plot import Band, Points
from reportgen.document.blocks import Figures, PageTable
from reportgen.execution import building

DATA = Path(__file__).parents[2] / "configs" / "data"
SNAPSHOTS = Path(__file__).with_name("snapshots")
CASES = {
    "describe": ("airquality", {"type": "describe", "columns": ["Ozone", "Wind"], "group": "Month"}),
    "one_sample": ("michelson", {"type": "t_test", "y": "Speed"}),
    "two_samples": ("teeth", {"type": "t_test", "y": "len", "group": "supp"}),
    "paired": ("sleep", {"type": "t_test", "y": "extra", "group": "group", "subject": "ID"}),
    "correlation": ("cars", {"type": "correlation", "x": "speed", "y": "dist", "resamples": 999}),
    "correlation_matrix": ("motors", {"type": "correlation", "columns": ["mpg", "wt", "hp"]}),
    "line": (
        "cars",
        {
            "type": "regression",
            "y": "dist",
            "x": "speed",
            "predict": [{"speed": 10}, {"speed": 21}],
            "solve": [{"dist": 40}],
        },
    ),
    "logarithms": (
        "airquality",
        {"type": "regression", "y": "Ozone", "x": "Temp", "log": "Ozone", "predict": [{"Temp": 70}]},
    ),
    "regression": ("motors", {"type": "regression", "y": "mpg", "x": ["wt", "hp", "qsec"]}),
    "interaction": (
        "teeth",
        {"type": "regression", "y": "len", "x": ["dose", "supp"], "interactions": [["dose", "supp"]]},
    ),
    "anova": ("teeth", {"type": "anova", "y": "len", "between": ["supp", "dose"]}),
    "repeated": ("plants", {"type": "anova", "y": "uptake", "between": "Type", "within": "conc", "subject": "Plant"}),
    "logistic": ("titanic", {"type": "logistic", "y": "Survived", "event": "Yes", "x": ["Class", "Sex"]}),
    "logistic_curve": ("motors", {"type": "logistic", "y": "am", "x": "wt", "predict": [{"wt": 3}]}),
    "crosstab": ("titanic", {"type": "crosstab", "x": "Class", "y": "Survived"}),
    "plot": ("airquality", {"type": "plot", "x": "Temp", "y": "Ozone", "group": "Month"}),
}


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """A case's tables and figures, as they go to the page."""

    def build(case):
        documents, (data, analysis) = [], CASES[case]
        monkeypatch.setattr(building, "render_page", lambda document, *_: documents.append(document) or "")
        spec = {"datasets": {"d": DATA / f"{data}.csv"}, "analyses": {"a": analysis}}
        assert not reportgen.run(spec, out=tmp_path, formats="html").failures
        blocks = documents[0].sections[0].blocks
        figures = [figure for block in blocks if isinstance(block, Figures) for figure in block.figures]
        return [block for block in blocks if isinstance(block, PageTable)], figures

    return build


def digest(value):
    """A long array by its ends, and by a mean that also changes with the order."""
    if isinstance(value, float):
        return f"{round(value, 9) + 0.0:.4g}"
    if isinstance(value, tuple):
        return f"({', '.join(map(digest, value))})"
    if not isinstance(value, np.ndarray):
        return str(value)
    values = value.astype(float).ravel()
    if len(values) <= 8:
        return f"[{' '.join(map(digest, values))}]"
    finite = values[np.isfinite(values)]
    weighted = np.average(finite, weights=np.arange(1, len(finite) + 1))
    return f"[{len(values)}: {digest(finite[0])} .. {digest(finite[-1])}, weighted {digest(weighted)}]"


def described(thing):
    fields = ((each, getattr(thing, each.name)) for each in dataclasses.fields(thing))
    given = (f"{each.name}={digest(value)}" for each, value in fields if digest(value) != digest(each.default))
    return " ".join([type(thing).__name__, *given])


@pytest.mark.parametrize("case", CASES)
def test_tables_and_figures_match_their_snapshot(shown, case):
    tables, figures = shown(case)
    lines = []
    for table in tables:
        lines += [
            f"Table: {table.caption}",
            *(f"  {' | '.join(row)}".rstrip() for row in (table.headings, *table.rows)),
        ]
    for figure in figures:
        chart = figure.chart
        lines += [f"Figure: {figure.title}", f"  across {chart.x_label!r} {described(chart.plot.x)}"]
        lines += [f"  up {chart.y_label!r} {described(chart.plot.y)}"]
        lines += [f"  {described(each)}" for each in (*chart.legend, *chart.plot.layers)]
    snapshot = SNAPSHOTS / f"{case}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert lines == snapshot.read_text(encoding="utf-8").splitlines()


def test_a_lines_bands_and_predictions_are_those_of_statsmodels(shown):
    tables, figures = shown("line")
    fit = smf.ols("dist ~ speed", pd.read_csv(DATA / "cars.csv")).fit()
    bands = {layer.role: layer for layer in figures[0].chart.plot.layers if isinstance(layer, Band)}
    for role, of_a_row in (("confidence", False), ("prediction", True)):
        expected = fit.get_prediction({"speed": bands[role].x}).conf_int(obs=of_a_row)
        np.testing.assert_allclose(np.c_[bands[role].low, bands[role].high], expected, rtol=1e-9)
    (table,) = (each for each in tables if each.caption.startswith("Predict"))
    found = {
        heading: [float(row[place].replace("−", "-")) for row in table.rows]
        for place, heading in enumerate(table.headings)
    }
    expected = fit.get_prediction({"speed": [10, 21]}).summary_frame()
    for kind, side in product((("Mean", "mean"), ("One row", "obs")), ("lower", "upper")):
        heading, name = f"{kind[0]}, {side}", f"{kind[1]}_ci_{side}"
        assert found[heading] == pytest.approx(expected[name].tolist(), abs=0.0051)


def test_each_row_of_a_forest_plot_has_its_own_label(shown):
    forest = shown("logistic")[1][0].chart.plot
    people = (
        pd.read_csv(DATA / "titanic.csv")
        .rename(columns=str.title)
        .assign(lived=lambda rows: (rows.Survived == "Yes").astype(int))
    )
    expected = smf.logit("lived ~ Class + Sex", people).fit(disp=False).params.drop("Intercept")
    (points,) = (layer for layer in forest.layers if isinstance(layer, Points))
    labelled = {forest.y.levels[round(place)]: value for place, value in zip(points.y, points.x, strict=True)}
    for term, value in expected.items():
        (found,) = (each for label, each in labelled.items() if f": {term.partition('T.')[2][:-1]} against" in label)
        assert found == pytest.approx(value, rel=1e-6)
