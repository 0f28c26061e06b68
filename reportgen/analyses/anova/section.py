from collections.abc import Iterator

from reportgen.analyses.anova.options import Options
from reportgen.analyses.composer import FULL_WIDTH, MAIN_HEIGHT, Composer, Parts, height_for, height_for_names
from reportgen.charts.plot import Key
from reportgen.document.blocks import Block, Figure, Figures, PageTable
from reportgen.document.cells import DASH, cell, estimate_cells, interval_headings, p_cell, statistic_cell
from reportgen.document.wording import term
from reportgen.result import Test
from reportgen.text import numerals

_MOST_ROWS = 40


def parts(composer: Composer[Options]) -> Parts:
    y = composer.variables[composer.options.y]
    fitted, residual = (
        term("with_unit", label=term(key), unit=y.unit) if y.unit else term(key) for key in ("fitted", "residual")
    )
    diagnostics = (
        composer.figure("residuals", fitted, residual),
        composer.figure("qq", term("normal_quantile"), residual),
    )
    tables = [
        _variance(composer),
        *_corrections(composer),
        _means(composer),
        *_simple_effects(composer),
        *_differences(composer),
    ]
    return Parts([Figures((_main_figure(composer),))], tables, [Figures(diagnostics)])


def _main_figure(composer: Composer[Options]) -> Figure:
    drawn, factors, y = composer.facts["drawn_by"], composer.facts["factors"], composer.variables[composer.options.y]
    along, levels = composer.variables[drawn["along"]], factors[drawn["along"]]["levels"]
    if not drawn["is_profile"]:
        size = FULL_WIDTH, height_for(round(len(levels) * (2.4 if len(levels) < 12 else 1.2)), 45)
        return composer.figure("means", y.axis, along.axis, size, y_levels=levels)
    by = drawn["series"]
    legend = [
        Key(composer.variables[by].level(level), "point", "estimate", place)
        for place, level in enumerate(factors[by]["levels"] if by else ())
    ]
    return composer.figure("means", along.axis, y.axis, (FULL_WIDTH, MAIN_HEIGHT), legend, x_levels=levels)


def _dfs(test: Test | None) -> str:
    return numerals.both_dfs(test.df) if test else DASH


def _variance(composer: Composer[Options]) -> PageTable:
    result, rows = composer.result, []
    terms = [(each, result.test("f", each["term"])) for each in composer.facts["terms"]]

    def error_of(place: int) -> list[str]:
        return [name for name in terms[place][0]["names"] if name in composer.options.within]

    for place, (each, f) in enumerate(terms):
        ss, error, eta = (
            result.estimate(name, each["term"]).value for name in ("ss", "ss_error", "partial_eta_squared")
        )
        title = composer.words.say("term_title", names=each["names"])
        if not f:
            rows.append([title, numerals.significant(ss, 4), *[DASH] * 6])
            continue
        tested = [statistic_cell(f.statistic), statistic_cell(f.critical), p_cell(f), numerals.bounded(eta, 3)]
        rows.append([title, *_squares(ss, f.df[0]), *tested])
        if place + 1 == len(terms) or error_of(place + 1) != error_of(place):
            rows.append(
                [composer.words.say("error_title", names=error_of(place)), *_squares(error, f.df[1]), *[""] * 4]
            )
    return composer.table(
        "variance", map(term, ("source", "ss", "df", "ms", "f", "critical", "p", "partial_eta_squared")), rows
    )


def _squares(ss: float, df: float) -> list[str]:
    return [numerals.significant(ss, 4), numerals.count(df), numerals.significant(ss / df, 4)]


def _corrections(composer: Composer[Options]) -> Iterator[PageTable]:
    result, rows = composer.result, []
    for each in (each for each in composer.facts["terms"] if each["corrected"]):
        mauchly, corrected = (result.test(name, each["term"]) for name in ("mauchly", "f_greenhouse_geisser"))
        w = numerals.significant(mauchly.statistic) if mauchly else DASH
        epsilon = numerals.bounded(result.estimate("epsilon", each["term"]).value, 3)
        title = composer.words.say("term_title", names=each["names"])
        rows.append([title, w, p_cell(mauchly), epsilon, _dfs(corrected), p_cell(corrected)])
    if rows:
        yield composer.table(
            "sphericity", map(term, ("source", "mauchly", "mauchly_p", "epsilon", "df", "p_corrected")), rows
        )


def _means(composer: Composer[Options]) -> PageTable:
    rows = [
        [
            term("within", column=composer.variables[name].heading, level=level),
            numerals.count(composer.result.estimate("n", mean.term).value),
            *estimate_cells(mean),
        ]
        for name, factor in composer.facts["factors"].items()
        for level, mean in zip(factor["levels"][:_MOST_ROWS], factor["means"], strict=False)
    ]
    headings = [term("level"), term("n"), term("mean"), term("se"), *interval_headings(composer.options.confidence)]
    return composer.table("means", headings, rows, most=_MOST_ROWS)


def _simple_effects(composer: Composer[Options]) -> Iterator[PageTable]:
    rows = [
        [
            composer.words.say("slice_title", found=each),
            _dfs(test),
            cell(statistic_cell, test.statistic),
            p_cell(test),
            cell(numerals.p_value, test.p_adjusted),
        ]
        for each in composer.facts["slices"][:_MOST_ROWS]
        if (test := each["test"])
    ]
    if rows:
        yield composer.table(
            "simple_effects", map(term, ("effect", "df", "f", "p", "p_adjusted")), rows, most=_MOST_ROWS
        )


def _differences(composer: Composer[Options]) -> Iterator[Block]:
    if not (shown := composer.facts["shown"]):
        return
    names = [composer.words.say("difference_title", found=each) for each in shown]
    rows = [
        [name, *estimate_cells(each["estimate"]), cell(numerals.p_value, each["test"].p_adjusted)]
        for name, each in zip(names, shown, strict=True)
    ]
    headings = [term("comparison"), term("difference"), term("se"), *interval_headings(composer.options.confidence)]
    yield composer.table("differences", [*headings, term("p_adjusted")], rows)
    size = FULL_WIDTH, height_for_names(names, 28)
    yield Figures((composer.figure("differences", composer.words.say("difference_axis"), "", size, y_levels=names),))
