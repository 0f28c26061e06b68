import html
import re
from datetime import date

import numpy as np
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal, get_group_symbol
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import reportgen
from reportgen.document.paging import padding
from reportgen.document.theme import Theme
from reportgen.text import numerals

LOCALES = ["de_DE", "fr_FR", "en_IN", "de_CH"]
LINE = {"type": "regression", "y": "y", "x": "x"}


@pytest.fixture
def data(rng):
    x = rng.uniform(0, 3, 60).round(2)
    days = np.datetime64("2026-03-05", "s") + np.arange(60) * 3 * 86_400
    groups = {"g": np.tile(["a", "b"], 30), "won": 1 * (x + rng.normal(size=60) > 1.5)}
    return {"x": x, "y": (x + rng.normal(size=60)).round(2), "big": 1e6 * x + 0.25, "day": days, **groups}


def build(out, data, locale, analyses, formats="html"):
    spec = {"analyses": analyses, "output": {"locale": locale} if locale else {}}
    report = reportgen.run(spec, data={"d": data}, out=out, formats=formats)
    assert not report.failures
    return report


def words_of(report):
    """Up to the software's versions, which are not numbers."""
    body = report.files["html"].read_text("utf-8").partition("<body>")[2].partition("<b>Software")[0]
    return html.unescape(re.sub(r"<[^>]+>", "\n", body))


def labels_of(report):
    """matplotlib notes each piece of text beside its outlines."""
    return re.findall(r"<!-- (.*?) -->", (report.files["svg"] / "figure-01.svg").read_text("utf-8"))


def grouped(value, locale, pattern=None):
    """Babel takes Switzerland's apostrophe for a quotation mark of its pattern, and drops it."""
    if locale == "de_CH":
        return format_decimal(value, pattern, "en").replace(",", get_group_symbol(locale))
    return format_decimal(value, pattern, locale)


@pytest.mark.parametrize("locale", LOCALES)
@given(cents=st.integers(-(10**13), 10**13))
def test_numbers_are_written_as_babel_writes_them(locale, cents):
    pattern = "#,##,##0.00" if locale == "en_IN" else "#,##0.00"
    with Theme(locale=locale).applied():
        assert numerals.fixed(cents / 100, 2) == grouped(cents / 100, locale, pattern).replace("-", "−")


@pytest.mark.parametrize("locale", LOCALES)
def test_tables_axes_and_dates(tmp_path, data, locale, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    analyses = {"p": {"type": "plot", "x": "day", "y": "big"}, "t": {"type": "table", "columns": ["day", "big"]}}
    report = build(tmp_path, data, locale, analyses, "html,svg")
    lines = words_of(report).split("\n")
    assert grouped(data["big"][0], locale) in lines
    assert format_date(date(2026, 3, 5), "medium", locale) in lines
    assert format_date(date(2023, 11, 14), "long", locale) in lines
    generated = f"Generated on {format_date(date(2023, 11, 14), 'medium', locale)} at 22:13 UTC."
    assert generated in report.files["html"].read_text("utf-8")
    labels = [" ".join(html.unescape(text).split()) for text in labels_of(report)]
    assert " ".join(grouped(2_000_000, locale).split()) in labels
    assert {"de": "Mai 2026", "fr": "mai 2026", "en": "May 2026"}[locale[:2]] in labels


def test_an_interval_reads_plainly_with_decimal_commas(tmp_path, data):
    analyses = {"r": {"type": "correlation", "x": "x", "y": "y", "method": "pearson", "resamples": 0}}
    headline = build(tmp_path, data, "de_DE", analyses, "json").results["analyses"]["r"]["headline"]
    found = stats.pearsonr(data["x"], data["y"])
    r, low, high = (f"{each:.2f}".replace(".", ",") for each in (found.statistic, *found.confidence_interval()))
    assert f"{r}; 95% CI {low} to {high}" in headline.replace("\u00a0", " ")


def test_no_type_of_analysis_keeps_a_decimal_point_or_passes_its_commas_on(tmp_path, data):
    analyses = {
        "m": LINE | {"predict": {"x": 1.5}, "matters": {"x": 0.5}},
        "d": {"type": "describe", "columns": ["x", "g"]},
        "t": {"type": "t_test", "y": "y", "group": "g"},
        "r": {"type": "correlation", "x": "x", "y": "y", "resamples": 99, "rho0": 0.5},
        "a": {"type": "anova", "y": "y", "between": "g", "covariates": "x"},
        "l": {"type": "logistic", "y": "won", "x": "x"},
        "c": {"type": "crosstab", "x": "g", "y": "won"},
        "w": {"type": "text", "body": '{{ m.estimate("coefficient", "x") }}'},
    }
    french, plain = (words_of(build(tmp_path, data, locale, analyses)) for locale in ("fr_FR", None))
    assert re.findall(r".{0,30}(?:\d\.\d|\d,\d+, −?\d).{0,30}", french) == []
    assert re.findall(r".{0,30}\d,\d.{0,30}", plain) == []
    assert ("distance 0,5 and" in french, "distance 0.5 and" in plain) == (True, True)


def test_the_results_keep_their_numbers_and_names(tmp_path, data):
    analyses = {"m": LINE, "a": {"type": "anova", "y": "y", "between": "dose"}}
    data["dose"] = np.tile([0.5, 1.5, 2500], 20)
    german, plain = (build(tmp_path, data, locale, analyses, "json").results["analyses"] for locale in ("de_DE", None))
    for name in analyses:
        assert (german[name]["estimates"], german[name]["tests"]) == (plain[name]["estimates"], plain[name]["tests"])


def test_decimal_commas_line_up():
    with Theme(locale="de_DE").applied():
        assert padding(["1.234,5", "0,125", "1.000"]) == ["00", "", ",000"]


def test_an_unknown_locale_is_refused(tmp_path, data):
    with pytest.raises(reportgen.InputError, match=r"not a known locale.*de_DE"):
        build(tmp_path, data, "xx_YY", {"m": LINE})
