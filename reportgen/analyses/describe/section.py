import math
from collections.abc import Iterator

from reportgen import numerals
from reportgen.analyses.composer import FULL_WIDTH, HALF_WIDTH, Composer, Parts, height_for, paired_off
from reportgen.analyses.describe.options import Options
from reportgen.document.blocks import Figure, Table
from reportgen.document.cells import DASH, cell, estimate_cells, interval_headings, p_cell
from reportgen.document.wording import term

_MOST_FIGURES = 60
_BLOCKS = {
    "means": ("n", "missing", "mean", "se", "lower", "upper", "sd"),
    "quartiles": ("min", "q1", "median", "q3", "max", "range"),
    "shapes": ("mode", "variance", "skewness", "kurtosis", "shapiro_wilk_p"),
}


def parts(composer: Composer[Options]) -> Parts:
    figures = list(_figures(composer))[:_MOST_FIGURES]
    # Beyond the first row, the figures would push the text and tables out of sight.
    rows = paired_off(figures)
    return Parts(rows[:1], [*_number_tables(composer), *_count_tables(composer), *_date_tables(composer)], rows[1:])


def _figures(composer: Composer[Options]) -> Iterator[Figure]:
    plots, group = composer.result.plots, composer.options.group
    size = FULL_WIDTH if len(plots) == 1 else HALF_WIDTH
    for key, plot in plots.items():
        kind, _, name = key.partition(":")
        axis = composer.variables[name].axis
        labels = {
            "histogram": (axis, term("rows")),
            "qq": (term("normal_quantile"), axis),
            "boxes": (axis, composer.variables[group].heading if group else ""),
            "bars": (term("rows"), ""),
        }[kind]
        yield composer.figure(kind, *labels, (size, height_for(len(plot.y.levels))), of=name, name_of_column=name)


def _number_tables(composer: Composer[Options]) -> Iterator[Table]:
    series = []
    for name in composer.facts["numbers"]:
        axis = composer.variables[name].axis
        series.append((axis, _summary_cells(composer, name)))
        for level in composer.facts["groups"]:
            series.append((term("within", column=axis, level=level), _summary_cells(composer, f"{name} | {level}")))
    lower, upper = interval_headings(composer.options.confidence)

    def heading(key: str) -> str:
        return {"lower": lower, "upper": upper}.get(key) or term(key)

    for block, keys in _BLOCKS.items() if series else ():
        rows = ([title, *(cells[key] for key in keys)] for title, cells in series)
        yield composer.table("numbers", [term("column"), *map(heading, keys)], rows, block=block)


def _summary_cells(composer: Composer[Options], key: str) -> dict[str, str]:
    def value(name: str) -> float:
        return composer.result.estimate(name, key).value

    cells = {name: numerals.count(value(name)) for name in ("n", "missing")}
    cells |= zip(("mean", "se", "lower", "upper"), estimate_cells(composer.result.estimate("mean", key)), strict=True)
    cells |= {name: cell(numerals.significant, value(name), 4) for name in ("sd", "variance")}
    cells |= {name: cell(numerals.fixed, value(name), 2) for name in ("skewness", "kurtosis")}
    ordered = {name: value(name) for name in (*_BLOCKS["quartiles"], "mode")}
    # As the data have them, unless they carry more digits than their spread makes worth reading.
    decimals = max((numerals.decimals_needed(each) for each in ordered.values() if math.isfinite(each)), default=0)
    spread = value("q3") - value("q1") or value("sd")
    if spread > 0:
        decimals = min(decimals, max(numerals.decimals_for(spread, 5), 0))
    cells |= {name: cell(numerals.fixed, each, decimals) for name, each in ordered.items()}
    return cells | {"shapiro_wilk_p": p_cell(composer.result.test("shapiro_wilk", key))}


def _count_tables(composer: Composer[Options]) -> Iterator[Table]:
    estimate, groups = composer.result.estimate, composer.facts["groups"]
    for name in composer.facts["categories"]:
        filled, rows = estimate("n", name).value, []
        for level in composer.facts["levels"][name]["shown"]:
            key = f"{name}[{level}]"
            count = estimate("count", key).value
            by_group = [numerals.count(estimate("count", f"{key} | {group}").value) for group in groups]
            rows.append(
                [level, numerals.count(count), numerals.fixed(100 * count / filled, 1) if filled else DASH, *by_group]
            )
        if rows:
            headings = [composer.variables[name].heading, term("rows"), term("percent"), *groups]
            yield composer.table("counts", headings, rows, name_of_column=name)


def _date_tables(composer: Composer[Options]) -> Iterator[Table]:
    rows = [
        [
            composer.variables[name].heading,
            *(numerals.count(composer.result.estimate(key, name).value) for key in ("n", "missing")),
            *(cell(numerals.date, end) for end in span),
        ]
        for name, span in composer.facts["spans"].items()
    ]
    if rows:
        yield composer.table("dates", map(term, ("column", "n", "missing", "earliest", "latest")), rows)
