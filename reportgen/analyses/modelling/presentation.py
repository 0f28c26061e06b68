"""The tables and figures that any model has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from reportgen.analyses.composer import FULL_WIDTH, MAIN_HEIGHT, Composer, height_for_names
from reportgen.analyses.modelling.options import INTERCEPT
from reportgen.charts.plot import Key
from reportgen.document.blocks import Figure, PageTable
from reportgen.document.cells import DASH, cell, estimate_cells, interval_headings, p_cell, statistic_cell
from reportgen.document.wording import term
from reportgen.text import numerals

MOST_ANSWERS = 60


def title_of(composer: Composer[Any], name: str) -> str:
    return composer.words.say("term_title", term=name)


def coefficients_table(
    composer: Composer[Any], test_name: str, extras: Mapping[str, Callable[[str], str]]
) -> PageTable:
    """`extras` are further columns, by their headings."""
    rows, width = [], None if composer.result.tests else 2
    for found in (each for each in composer.result.estimates if each.name == "coefficient"):
        test = composer.result.test(test_name, found.term)
        row = [title_of(composer, found.term), *estimate_cells(found), statistic_cell(test.statistic) if test else DASH]
        more = ("" if found.term == INTERCEPT else extra(found.term) for extra in extras.values())
        rows.append([*row, p_cell(test), *more][:width])
    headings = [term("term"), term("estimate"), term("se"), *interval_headings(composer.options.confidence)]
    return composer.table("coefficients", [*headings, term(test_name), term("p"), *extras][:width], rows)


def inflation_column(composer: Composer[Any]) -> dict[str, Callable[[str], str]]:
    if len(composer.options.x) == 1 or not any(each.name == "vif" for each in composer.result.estimates):
        return {}
    return {term("vif"): lambda name: cell(numerals.significant, composer.result.estimate("vif", name).value, 2)}


def term_tests_table(composer: Composer[Any], test_name: str, statistic: str) -> Iterator[PageTable]:
    tests = [each for each in composer.result.tests if each.name == test_name and each.term]
    if tests and len(composer.options.x) > 1:
        rows = [
            [title_of(composer, each.term), numerals.count(each.df[0]), statistic_cell(each.statistic), p_cell(each)]
            for each in tests
        ]
        yield composer.table("terms", map(term, ("term", "df", statistic, "p")), rows)


def answers_table(
    composer: Composer[Any],
    name: str,
    headings: Sequence[str],
    cells: Callable[[Mapping[str, Any]], Sequence[str]],
    shown: Sequence[str],
) -> Iterator[PageTable]:
    """A row for each of the first questions under this name, starting with its values of the columns `shown`."""
    if not (questions := composer.facts[name][:MOST_ANSWERS]):
        return
    named, rows = any(each["name"] for each in questions), []
    for question in questions:
        given = dict(question["given"])
        values = (given.get(column, "") for column in shown)
        row = [(value or DASH) if isinstance(value, str) else numerals.exact(value) for value in values]
        row = [*[question["name"] or question["term"]] * named, *row, *cells(question)]
        rows.append([row[0] + " †" * (question["doubt"] in ("range", "joint")), *row[1:]])
    first = [*[term("row")] * named, *(composer.variables[column].axis for column in shown)]
    texts = [place + named for place, column in enumerate(shown) if column in composer.facts["references"]]
    yield composer.table(name, [*first, *headings], rows, [0, *texts], shown=len(rows))


def effects_figure(composer: Composer[Any], axis: str) -> Figure:
    names = [
        composer.words.say("effect_title", entry=entry, effect=effect) for entry, effect in composer.facts["drawn"]
    ]
    size = FULL_WIDTH, height_for_names(names, 34)
    return composer.figure("effects", axis, "", size, y_levels=names)


def curves_figure(composer: Composer[Any], axis: str, more: Sequence[Key] = ()) -> Figure:
    subject = composer.facts["curves"]
    legend = [
        Key(composer.words.say("condition", name=name, value=value), "line", "estimate", series)
        for series, (name, value) in enumerate(subject["series"])
    ]
    level = numerals.exact(100 * composer.options.confidence)
    band = [Key(term("confidence_band", level=level), "area", "confidence")] if composer.result.tests else []
    legend = legend or [Key(term("fitted_curve"), "line", "estimate"), *band]
    x = composer.variables[subject["name"]]
    return composer.figure("curves", x.axis, axis, (FULL_WIDTH, MAIN_HEIGHT), [*legend, *more])
