from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.analyses.composer import FULL_WIDTH, MAIN_HEIGHT, Composer, Parts, paired_off
from reportgen.analyses.modelling import presentation
from reportgen.analyses.regression.options import Options
from reportgen.charts.plot import Key
from reportgen.document.blocks import Figure, Figures, PageTable
from reportgen.document.cells import DASH, cell, column_cells, interval_headings, p_cell, statistic_cell
from reportgen.document.wording import term
from reportgen.text import numerals


def parts(composer: Composer[Options]) -> Parts:
    main = [Figures((figure,)) for figure in _main_figures(composer)]
    if composer.facts["exact"]:
        return Parts(main[:1], [_coefficients(composer), *_readings(composer)], main[1:])
    terms = presentation.term_tests_table(composer, "f", "f")
    tables = [_coefficients(composer), *terms, _variance(composer), *_readings(composer)]
    tables += [_rows(composer)] if composer.facts["listed"] else []
    return Parts(main[:1], [*main[1:], *tables], _diagnostics(composer))


def _main_figures(composer: Composer[Options]) -> list[Figure]:
    options, facts, plots = composer.options, composer.facts, composer.result.plots
    y = composer.variables[options.y]
    if "fit" in plots:
        level, is_curve = numerals.exact(100 * options.confidence), len(facts["terms"]) > 1 or options.log
        legend = [Key(term("fitted_curve" if is_curve else "fitted_line"), "line", "estimate")]
        if not facts["exact"]:
            legend += [Key(term(f"{band}_band", level=level), "area", band) for band in ("confidence", "prediction")]
            legend += [Key(term("smooth_curve"), "line", "smooth")] if facts["curve_drawn"] else []
        return [
            composer.figure("fit", composer.variables[options.x[0]].axis, y.axis, (FULL_WIDTH, MAIN_HEIGHT), legend)
        ]
    effects = [presentation.effects_figure(composer, composer.words.say("effects_axis"))] if "effects" in plots else []
    curves = [presentation.curves_figure(composer, y.axis)] if "curves" in plots else []
    return curves + effects if curves and facts["curves"]["is_whole"] else effects + curves


def _diagnostics(composer: Composer[Options]) -> list[Figures]:
    options, y = composer.options, composer.variables[composer.options.y]
    fitted, residual = (
        term("with_unit", label=term(key), unit=y.unit) if y.unit and not composer.facts["log_y"] else term(key)
        for key in ("fitted", "residual")
    )
    residual = term("weighted_residual") if options.weights else residual
    figures = [
        composer.figure("residuals", fitted, residual),
        composer.figure("qq", term("normal_quantile"), term("standardised_residual")),
        composer.figure("spread", fitted, term("root_residual")),
        composer.figure("leverage", term("leverage"), term("standardised_residual")),
    ]
    outcome = term("logarithm", label=y.label) if composer.facts["log_y"] else y.axis
    for name in (key.removeprefix("added:") for key in composer.result.plots if key.startswith("added:")):
        axes = (term("adjusted_axis", axis=axis) for axis in (presentation.title_of(composer, name), outcome))
        figures.append(composer.figure("added", next(axes), next(axes), of=name, term=name))
    if "order" not in composer.result.plots:
        return paired_off(figures)
    time = next(
        each for name, each in composer.variables.items() if name.casefold() == (options.order_by or "").casefold()
    )
    return [*paired_off(figures), Figures((composer.figure("order", time.axis, residual, (FULL_WIDTH, 45)),))]


def _coefficients(composer: Composer[Options]) -> PageTable:
    def standardised(name: str) -> str:
        return cell(numerals.fixed, composer.result.estimate("standardised_coefficient", name).value, 2)

    inflation = presentation.inflation_column(composer)
    return presentation.coefficients_table(
        composer, "t", {term("standardised"): standardised} | inflation if inflation else {}
    )


def _variance(composer: Composer[Options]) -> PageTable:
    result, f = composer.result, composer.result.test("f")
    df_model = len(composer.facts["terms"])
    tested = [statistic_cell(f.statistic), statistic_cell(f.critical), p_cell(f)] if f else [DASH] * 3
    sums = [numerals.significant(result.estimate(name).value, 4) for name in ("ssm", "sse", "sst")]
    means = [numerals.significant(result.estimate(name).value, 4) for name in ("msm", "mse")]
    df_total = result.rows.used - composer.options.intercept
    dfs = [numerals.count(df) for df in (df_model, df_total - df_model, df_total)]
    rows = [
        [term("model"), sums[0], dfs[0], means[0], *tested],
        [term("residual"), sums[1], dfs[1], means[1], "", "", ""],
        [term("total"), sums[2], dfs[2], "", "", "", ""],
    ]
    return composer.table("variance", map(term, ("source", "ss", "df", "ms", "f", "critical", "p")), rows)


def _readings(composer: Composer[Options]) -> Iterator[PageTable]:
    options, estimate, facts = composer.options, composer.result.estimate, composer.facts
    width = 1 if facts["exact"] else None

    def predicted(question: Mapping[str, Any]) -> list[str]:
        mean, row = estimate("fitted", question["term"]), estimate("prediction", question["term"])
        values = (mean.value, mean.low, mean.high, row.low, row.high)
        return [cell(numerals.within, value, mean.margin / 2, 3) for value in values][:width]

    centre = ("median_lower", "median_upper") if facts["log_y"] else ("mean_lower", "mean_upper")
    headings = [composer.variables[options.y].axis, *map(term, (*centre, "row_lower", "row_upper"))]
    yield from presentation.answers_table(composer, "predictions", headings[:width], predicted, options.x)

    unknowns = list(dict.fromkeys(question["unknown"] for question in facts["solutions"]))

    def solved(question: Mapping[str, Any]) -> list[str]:
        found, (low, high) = estimate("solution", question["term"]), facts["ranges"][question["unknown"]]
        margin = found.margin if found.has_interval or width else high - low
        return [cell(numerals.within, value, margin, 3) for value in (found.value, found.low, found.high)][:width]

    heading = composer.variables[unknowns[0]].axis if len(unknowns) == 1 else term("solution")
    shown = [options.y, *(name for name in options.x if [name] != unknowns)]
    headings = [heading, *interval_headings(options.confidence)]
    yield from presentation.answers_table(composer, "solutions", headings[:width], solved, shown)


def _rows(composer: Composer[Options]) -> PageTable:
    options, listed, estimate = composer.options, composer.facts["listed"], composer.result.estimate
    sigma = estimate("sigma").value

    def column(name: str, decimals: int) -> list[str]:
        values = (estimate(name, row["term"]).value for row in listed)
        return [cell(numerals.fixed, round(value, decimals), decimals) for value in values]

    decimals = numerals.decimals_for(sigma, 3)
    decimals = max(decimals, 0) if sigma < 1e6 else decimals
    columns = [
        [str(row["name"]) for row in listed],
        *([column_cells([row["x"] for row in listed])] if composer.facts["is_line"] else []),
        column_cells([round(row["y"], decimals) if composer.facts["log_y"] else row["y"] for row in listed]),
        *(column(name, decimals) for name in ("row_fitted", "residual")),
        column("studentised_residual", 2),
        *(
            column(name, max(3, numerals.power_of(composer.result.rows.used) + 1))
            for name in ("leverage", "cooks_distance")
        ),
    ]
    x, y = (composer.variables[name] for name in (options.x[0], options.y))
    headings = [
        term("row"),
        *[x.heading] * composer.facts["is_line"],
        term("logarithm", label=y.label) if composer.facts["log_y"] else y.heading,
    ]
    headings += map(term, ("fitted", "residual", "studentised_residual", "leverage", "cooks_distance"))
    return composer.table("rows", headings, zip(*columns, strict=True))
