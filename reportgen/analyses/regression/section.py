from collections.abc import Iterator

from reportgen import numerals
from reportgen.analyses.composer import FULL_WIDTH, MAIN_HEIGHT, Composer, Parts, paired_off
from reportgen.analyses.regression.options import Options
from reportgen.charts.plot import Key
from reportgen.document.blocks import Figures, Table
from reportgen.document.cells import DASH, cell, column_cells, estimate_cells, interval_headings, p_cell, statistic_cell
from reportgen.document.wording import term


def parts(composer: Composer[Options]) -> Parts:
    options, facts = composer.options, composer.facts
    x, y = composer.variables[options.x[0]], composer.variables[options.y]
    level = numerals.exact(100 * options.confidence)
    legend = [Key(term("fitted_curve" if facts["course"] or options.log else "fitted_line"), "line", "estimate")]
    if not facts["exact"]:
        legend += [Key(term(f"{band}_band", level=level), "area", band) for band in ("confidence", "prediction")]
        legend += [Key(term("smooth_curve"), "line", "smooth")] if facts["curve_drawn"] else []
    main = [Figures((composer.figure("fit", x.axis, y.axis, (FULL_WIDTH, MAIN_HEIGHT), legend),))]
    if facts["exact"]:
        return Parts(main, [_coefficients(composer), *_readings(composer)])
    fitted, residual = (
        term("with_unit", label=term(key), unit=y.unit) if y.unit and not facts["log_y"] else term(key)
        for key in ("fitted", "residual")
    )
    diagnostics = [
        composer.figure("residuals", fitted, residual),
        composer.figure("qq", term("normal_quantile"), term("standardised_residual")),
        composer.figure("spread", fitted, term("root_residual")),
        composer.figure("leverage", term("leverage"), term("standardised_residual")),
    ]
    if "order" in composer.result.plots:
        time = next(
            each for name, each in composer.variables.items() if name.casefold() == (options.order_by or "").casefold()
        )
        diagnostics.append(composer.figure("order", time.axis, residual, (FULL_WIDTH, 45)))
    tables = [_coefficients(composer), _variance(composer), *_readings(composer), _rows(composer)]
    return Parts(main, tables, paired_off(diagnostics))


def _coefficients(composer: Composer[Options]) -> Table:
    rows, width = [], 2 if composer.facts["exact"] else None
    for found in (each for each in composer.result.estimates if each.name == "coefficient"):
        test = composer.result.test("t", found.term)
        row = [composer.words.say("term_title", term=found.term), *estimate_cells(found)]
        rows.append([*row, statistic_cell(test.statistic), p_cell(test)] if test else row[:width])
    headings = [term("term"), term("estimate"), term("se"), *interval_headings(composer.options.confidence)]
    return composer.table("coefficients", [*headings, term("t"), term("p")][:width], rows)


def _variance(composer: Composer[Options]) -> Table:
    result, f = composer.result, composer.result.test("f")
    df_model = len(composer.facts["terms"])
    tested = [statistic_cell(f.statistic), statistic_cell(f.critical), p_cell(f)] if f else [DASH] * 3
    sums = [numerals.significant(result.estimate(name).value, 4) for name in ("ssm", "sse", "sst")]
    means = [numerals.significant(result.estimate(name).value, 4) for name in ("msm", "mse")]
    dfs = [numerals.count(df) for df in (df_model, result.rows.used - df_model - 1, result.rows.used - 1)]
    rows = [
        [term("model"), sums[0], dfs[0], means[0], *tested],
        [term("residual"), sums[1], dfs[1], means[1], "", "", ""],
        [term("total"), sums[2], dfs[2], "", "", "", ""],
    ]
    return composer.table("variance", map(term, ("source", "ss", "df", "ms", "f", "critical", "p")), rows)


def _readings(composer: Composer[Options]) -> Iterator[Table]:
    options, estimate = composer.options, composer.result.estimate
    x, y = composer.variables[options.x[0]], composer.variables[options.y]
    width, rows = 2 if composer.facts["exact"] else None, []
    for number, target in enumerate(options.targets("predict"), 1):
        mean, row = estimate("fitted", str(number)), estimate("prediction", str(number))
        values = (mean.value, mean.low, mean.high, row.low, row.high)
        cells = [cell(numerals.within, value, mean.margin / 2, 3) for value in values]
        outside = not composer.facts["low"] <= target <= composer.facts["high"]
        rows.append([numerals.exact(target) + " †" * outside, *cells][:width])
    if rows:
        ends = map(term, ("mean_lower", "mean_upper", "row_lower", "row_upper"))
        yield composer.table("predictions", [x.axis, y.axis, *ends][:width], rows)
    rows = []
    for number, target in enumerate(options.targets("solve"), 1):
        found = estimate("solution", str(number))
        margin = found.margin if found.has_interval or width else composer.facts["high"] - composer.facts["low"]
        cells = [cell(numerals.within, value, margin, 3) for value in (found.value, found.low, found.high)]
        rows.append([numerals.exact(target), *cells][:width])
    if rows:
        yield composer.table("solutions", [y.axis, x.axis, *interval_headings(options.confidence)][:width], rows)


def _rows(composer: Composer[Options]) -> Table:
    options, listed, estimate = composer.options, composer.facts["listed"], composer.result.estimate
    sigma = estimate("sigma").value

    def column(name: str, decimals: int) -> list[str]:
        values = (estimate(name, row["term"]).value for row in listed)
        return [cell(numerals.fixed, round(value, decimals), decimals) for value in values]

    decimals = numerals.decimals_for(sigma, 3)
    decimals = max(decimals, 0) if sigma < 1e6 else decimals
    columns = [
        [str(row["name"]) for row in listed],
        *(column_cells([row[key] for row in listed]) for key in "xy"),
        *(column(name, decimals) for name in ("row_fitted", "residual")),
        column("studentised_residual", 2),
        *(
            column(name, max(3, numerals.power_of(composer.result.rows.used) + 1))
            for name in ("leverage", "cooks_distance")
        ),
    ]
    x, y = (composer.variables[name] for name in (options.x[0], options.y))
    headings = [term("row"), x.heading, term("logarithm", label=y.label) if composer.facts["log_y"] else y.heading]
    headings += map(term, ("fitted", "residual", "studentised_residual", "leverage", "cooks_distance"))
    return composer.table("rows", headings, zip(*columns, strict=True))
