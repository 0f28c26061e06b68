import pytest

import reportgen

DATA = {"x": [1, 2, 3, 4], "y": [2, 4, 6, 9], "flat": [1, 1, 1, 1], "g": ["*a*", "*a*", "<b>", "<b>"]}


@pytest.fixture
def write(tmp_path):
    def run(body):
        analyses = {
            "note": {"type": "text", "body": body},
            "model": {"type": "regression", "y": "y", "x": "x"},
            "no-answer": {"type": "regression", "y": "flat", "x": "x"},
            "groups": {"type": "t_test", "y": "y", "group": "g"},
        }
        report = reportgen.run({"analyses": analyses}, data={"d": DATA}, out=tmp_path, formats="html")
        assert report.results["analyses"]["model"]["status"] == "ok"
        return report.results["analyses"]["note"], report.files["html"].read_text(encoding="utf-8")

    return run


def test_a_text_quotes_results_that_come_after_it(write):
    # By hand: the slope is 11.5 / 5, its standard error sqrt(0.15 / 5), and t at 2 df is 4.303.
    slope = 'model.estimate("coefficient", "x")'
    entry, html = write(
        f"Slope **{{{{ {slope} }}}}** ({{{{ {slope}.interval }}}}); {{{{ {slope}.value * 10 }}}} per ten."
    )
    assert entry["text"] == "Slope 2.30 (1.55 to 3.05); 23 per ten."
    assert "<strong>2.30</strong>" in html


def test_quoted_labels_stay_text(write):
    entry, html = write("{{ groups.headline }}")
    assert "for <b> than for *a*" in entry["text"]
    assert "<em>" not in html
    assert "for <b>" not in html


def test_a_misspelt_quote_fails_only_the_text(write):
    entry, html = write('{{ model.estimate("coeficient", "x") }}')
    assert entry["status"] == "failed"
    assert "Did you mean 'coefficient'?" in entry["headline"]
    assert "could not be completed" in html


def test_quoting_an_analysis_without_an_answer_leaves_no_hole(write):
    entry, _ = write('It is {{ analyses["no-answer"].estimate("sigma") }}.')
    assert entry["status"] == "undefined"
    assert "It is" not in entry["text"]


@pytest.mark.parametrize(
    "expression",
    [
        "model.__class__.__mro__",
        "model._composed.result",
        "model.estimate.__func__.__globals__",
        "'{0.__class__}'.format(model)",
        "'x' * 10000000000000",
        "'x'.ljust(10000000000000)",
        "9 ** (9 ** 9)",
        "model.estimate",
    ],
)
def test_a_template_reaches_nothing_else(write, expression):
    assert write(f"{{{{ {expression} }}}}")[0]["status"] == "failed"
