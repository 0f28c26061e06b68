from collections.abc import Iterator
from dataclasses import replace

from reportgen.analyses.composer import FULL_WIDTH, HALF_WIDTH, MAIN_HEIGHT, Composer, Parts, height_for, paired_off
from reportgen.analyses.correlation.options import Options
from reportgen.charts.plot import Key
from reportgen.document.blocks import Figures, PageTable
from reportgen.document.cells import DASH, cell, correlation_cells, interval_headings, p_cell, statistic_cell
from reportgen.document.wording import term
from reportgen.text import numerals

_MOST_COMPARISONS = 28


def parts(composer: Composer[Options]) -> Parts:
    return _matrix_parts(composer) if composer.options.columns else _pair_parts(composer)


def _pair_parts(composer: Composer[Options]) -> Parts:
    options, facts, plots = composer.options, composer.facts, composer.result.plots
    axes = [composer.variables[name or ""].axis for name in (options.x, options.y)]
    x_label, y_label = (term("adjusted_axis", axis=axis) if options.control else axis for axis in axes)
    levels = [composer.variables[options.group or ""].level(level) for level in facts["groups"]]
    legend = [Key(level, "point", "data", i) for i, level in enumerate(levels)] if facts["coloured"] else []
    size = (HALF_WIDTH, height_for(len(facts["groups"]), 64)) if facts["groups"] else (FULL_WIDTH, MAIN_HEIGHT)
    main = [composer.figure("scatter", x_label, y_label, (size[0], min(size[1], MAIN_HEIGHT)), legend)]
    tables = [_estimates(composer), *_tests(composer)]
    if facts["groups"]:
        main.append(composer.figure("groups", term(options.fisher_method), "", size))
        tables += [_groups(composer), *_comparisons(composer)]
    shown = [name for name in ("bootstrap", "permutation") if name in plots]
    small = [composer.figure(name, term(options.method[0]), term(f"{name}_share"), (HALF_WIDTH, 40)) for name in shown]
    return Parts([Figures(tuple(main))], tables, paired_off(small))


def _estimates(composer: Composer[Options]) -> PageTable:
    estimate, rows = composer.result.estimate, []
    for method in composer.options.method:
        for name, how in ((method, "fisher"), (f"{method}_bootstrap", composer.options.bootstrap)):
            if (found := estimate(name)).defined:
                kind = term(f"interval_{how}") if found.has_interval else DASH
                rows.append([term(method) if name == method else "", *correlation_cells(found), kind])
    headings = [term("measure"), term("estimate"), *interval_headings(composer.options.confidence), term("interval")]
    return composer.table("estimates", headings, rows, (0, 4))


def _tests(composer: Composer[Options]) -> Iterator[PageTable]:
    options, entries = composer.options, []
    for method in options.method:
        symbol = term(f"parameter_{method}")
        if test := composer.result.test(method):
            entries.append((term(f"test_{method}"), symbol, "0", test))
        if test := composer.result.test(f"{method}_permutation"):
            kind = "exact_permutation" if test.method == "exact" else "permutation"
            entries.append((term(f"test_{kind}", method=term(f"name_{method}")), symbol, "0", test))
    if test := composer.result.test("fisher_z"):
        title = term("test_fisher_z", method=term(f"name_{options.fisher_method}"))
        entries.append((title, term(f"parameter_{options.fisher_method}"), numerals.exact(options.rho0 or 0), test))
    if entries:
        yield composer.tests_table(entries)


def _measure_cells(composer: Composer[Options], method: str, key: str) -> list[str]:
    result = composer.result
    cells = [*correlation_cells(result.estimate(method, key)), p_cell(result.test(method, key))]
    return [numerals.count(result.estimate("n", key).value), *cells]


def _measure_headings(composer: Composer[Options], method: str) -> list[str]:
    return [term("n"), term(method), *interval_headings(composer.options.confidence), term("p")]


def _groups(composer: Composer[Options]) -> PageTable:
    options, lead = composer.options, composer.options.fisher_method
    others = [method for method in options.method if method != lead]
    rows = (
        [level, *_measure_cells(composer, lead, level)]
        + [correlation_cells(composer.result.estimate(method, level))[0] for method in others]
        for level in composer.facts["groups"]
    )
    headings = [composer.variables[options.group or ""].heading, *_measure_headings(composer, lead), *map(term, others)]
    return composer.table("groups", headings, rows)


def _comparisons(composer: Composer[Options]) -> Iterator[PageTable]:
    result, rows, several = composer.result, [], len(composer.facts["comparisons"]) > 1
    for each in composer.facts["comparisons"][:_MOST_COMPARISONS]:
        if test := result.test("difference", each["term"]):
            title = term("levels_difference", later=each["later"], earlier=each["earlier"])
            cells = correlation_cells(result.estimate("difference", each["term"]))
            adjusted = [numerals.p_value(test.p_adjusted)] if several else []
            rows.append([title, *cells, statistic_cell(test.statistic), p_cell(test), *adjusted])
    if rows:
        headings = [term("comparison"), term("difference"), *interval_headings(composer.options.confidence)]
        headings += [term("z"), term("p"), *([term("p_adjusted")] if several else [])]
        yield composer.table("comparisons", headings, rows, shown=len(rows))


def _matrix_parts(composer: Composer[Options]) -> Parts:
    options, result = composer.options, composer.result
    labels = tuple(composer.variables[name].heading for name in options.columns)
    side = len(labels) - 1
    size = min(FULL_WIDTH, 50 + 24 * side), min(165, 22 + 9.5 * side)
    figure = composer.figure("heat", "", "", size)
    plot = figure.chart.plot
    plot = replace(plot, x=replace(plot.x, levels=labels[:-1]), y=replace(plot.y, levels=labels[1:]))
    tables = []
    for method in options.method:
        rows = []
        for pair in composer.facts["pairs"]:
            x, y = (composer.variables[pair[key]] for key in "xy")
            title = term("pair", x=x.heading, y=y.label) + " †" * (pair["term"] in composer.facts["doubted"])
            test = result.test(method, pair["term"])
            row = [title, *_measure_cells(composer, method, pair["term"])]
            row.append(cell(numerals.p_value, test.p_adjusted) if test else DASH)
            if composer.facts["resamples"]:
                row += correlation_cells(result.estimate(f"{method}_bootstrap", pair["term"]))[1:]
                row.append(p_cell(result.test(f"{method}_permutation", pair["term"])))
            rows.append(row)
        headings = [term("columns"), *_measure_headings(composer, method), term("p_adjusted")]
        headings += map(
            term, ("bootstrap_lower", "bootstrap_upper", "permutation_p") if composer.facts["resamples"] else ()
        )
        tables.append(composer.table("pairs", headings, rows, measure=method))
    return Parts([Figures((replace(figure, chart=replace(figure.chart, plot=plot)),))], tables)
