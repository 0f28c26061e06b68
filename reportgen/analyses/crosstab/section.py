from collections.abc import Iterator

from reportgen.analyses.composer import FULL_WIDTH, Composer, Parts, height_for
from reportgen.analyses.crosstab.options import Options
from reportgen.charts.plot import Key, Rectangles
from reportgen.document.blocks import Figures, PageTable
from reportgen.document.cells import DASH, cell, p_cell, statistic_cell
from reportgen.document.wording import term
from reportgen.text import numerals

_MOST_ROWS, _MOST_COLUMNS = 40, 20


def parts(composer: Composer[Options]) -> Parts:
    facts, x, y = composer.facts, composer.variables[composer.options.x], composer.variables[composer.options.y]
    names = [y.level(facts["y_levels"][place]) for place in facts["stacked"]]
    names += [term("other_levels")] * (len(names) < len(facts["y_levels"]))
    legend = [Key(name, "area", "bar", place) for place, name in enumerate(names)]
    bars = composer.result.plots["shares"].layers[0]
    assert isinstance(bars, Rectangles)
    levels = facts["x_levels"][: len(bars.left)]
    size = FULL_WIDTH, height_for(round(1.5 * len(levels)) + 2, 36)
    figure = composer.figure("shares", term("share_of_rows"), x.axis, size, legend, y_levels=levels, shown=len(levels))
    return Parts([Figures((figure,))], [_counts(composer), _tests(composer), *_standouts(composer)])


def _counts(composer: Composer[Options]) -> PageTable:
    facts, counts = composer.facts, composer.facts["counts"]

    def row(name: str, own: list[int]) -> list[str]:
        cells = [
            f"{numerals.count(count)}\u00a0({numerals.percent(count / sum(own), brief=True)})"
            for count in own[:_MOST_COLUMNS]
        ]
        return [name, *cells, numerals.count(sum(own))]

    rows = [
        *map(row, facts["x_levels"][:_MOST_ROWS], counts),
        row(term("total"), list(map(sum, zip(*counts, strict=True)))),
    ]
    y = composer.variables[composer.options.y]
    headings = [
        composer.variables[composer.options.x].heading,
        *map(y.level, facts["y_levels"][:_MOST_COLUMNS]),
        term("total"),
    ]
    return composer.table("counts", headings, rows, is_cut=len(counts) > _MOST_ROWS or len(counts[0]) > _MOST_COLUMNS)


def _tests(composer: Composer[Options]) -> PageTable:
    rows = [
        [
            term(f"test_{each.name}"),
            cell(statistic_cell, each.statistic),
            "".join(map(numerals.count, each.df)) or DASH,
            cell(numerals.fixed, each.critical, 3),
            p_cell(each),
        ]
        for each in composer.result.tests
        if not each.term
    ]
    return composer.table("tests", map(term, ("test", "statistic", "df", "critical", "p")), rows)


def _standouts(composer: Composer[Options]) -> Iterator[PageTable]:
    rows = [
        [
            composer.words.say("cell_title", found=each),
            numerals.count(each["count"]),
            numerals.fixed(each["expected"], 1),
            numerals.fixed(each["test"].statistic, 2),
            numerals.p_value(each["test"].p_adjusted),
        ]
        for each in composer.facts["standouts"]
    ]
    if rows and len(composer.facts["x_levels"]) * len(composer.facts["y_levels"]) > 4:
        yield composer.table(
            "standouts", map(term, ("cell", "observed", "expected", "adjusted_residual", "p_adjusted")), rows
        )
