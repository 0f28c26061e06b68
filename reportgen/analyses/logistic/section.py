from collections.abc import Iterable, Mapping
from typing import Any

from reportgen.analyses.composer import FULL_WIDTH, Composer, Parts
from reportgen.analyses.logistic.options import Options
from reportgen.analyses.modelling import presentation
from reportgen.document.blocks import Figures, PageTable
from reportgen.document.cells import cell, interval_headings
from reportgen.document.wording import term
from reportgen.text import numerals


def parts(composer: Composer[Options]) -> Parts:
    plots, facts = composer.result.plots, composer.facts
    effects = [presentation.effects_figure(composer, term("odds_ratio"))] if "effects" in plots else []
    curves = [presentation.curves_figure(composer, composer.words.say("probability_axis"))] if "curves" in plots else []
    main = [
        Figures((each,)) for each in (curves + effects if curves and facts["curves"]["is_whole"] else effects + curves)
    ]

    def predicted(question: Mapping[str, Any]) -> list[str]:
        found = composer.result.estimate("fitted", question["term"])
        return [cell(numerals.bounded, value, 3) for value in (found.value, found.low, found.high)]

    headings = [term("probability"), *interval_headings(composer.options.confidence)]
    tables = [
        *([_effects(composer)] if facts["drawn"] else []),
        presentation.coefficients_table(composer, "z", presentation.inflation_column(composer)),
        *presentation.term_tests_table(composer, "likelihood_ratio", "chi_square"),
        *presentation.answers_table(composer, "predictions", headings, predicted, composer.options.x),
    ]
    fitted = term("fitted_probability")
    pair = (
        composer.figure("calibration", fitted, term("observed_share")),
        composer.figure("roc", term("false_alarms"), term("hits")),
    )
    residuals = composer.figure("residuals", fitted, term("binned_residual"), (FULL_WIDTH, 45))
    return Parts(main[:1], [*main[1:], *tables], [Figures(pair), Figures((residuals,))])


def _effects(composer: Composer[Options]) -> PageTable:
    def span(ends: Iterable[str]) -> str:
        low, high = ends
        return term("from_to", low=low, high=high).replace(" ", numerals.NO_BREAK)

    rows = []
    for entry, effect in composer.facts["drawn"]:
        odds, points = effect["ratio"], effect["points"]
        ratio, *ratios = (numerals.ratio(each, odds.log_margin) for each in (odds.value, odds.low, odds.high))
        gap, *gaps = (
            numerals.within(100 * each, 100 * points.margin) for each in (points.value, points.low, points.high)
        )
        chances = (numerals.percent(each, brief=True) for each in effect["chances"])
        title = composer.words.say("effect_title", entry=entry, effect=effect)
        rows.append([title, ratio, span(ratios), span(chances), gap, span(gaps)])
    interval = term("ci", level=numerals.exact(100 * composer.options.confidence))
    headings = [
        term("comparison"),
        term("odds_ratio"),
        interval,
        term("probability"),
        term("percentage_points"),
        interval,
    ]
    return composer.table("effects", headings, rows)
