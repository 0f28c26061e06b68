from collections.abc import Iterator

from reportgen.analyses.composer import FULL_WIDTH, HALF_WIDTH, Composer, Parts, height_for, paired_off
from reportgen.analyses.describe.options import Options
from reportgen.document.blocks import Figure, PageTable
from reportgen.document.cells import DASH, cell, estimate_cells, interval_headings, p_cell
from reportgen.document.wording import term
from reportgen.text import numerals

_MOST_FIGURES = 60
_BLOCKS = {
    "means": ("n", "missing", "mean", "se", "lower", "upper", "sd"),
    "quartiles": ("min", "q1", "median", "q3", "max", "range"),
    "shapes": ("mode", "variance", "skewness", "kurtosis", "shapiro_wilk_p"),
}
_ORDERED = (*_BLOCKS["quartiles"], "mode")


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


def _number_tables(composer: Composer[Options]) -> Iterator[PageTable]:
    series = []
    for name in composer.facts["numbers"]:
        axis, levels = composer.variables[name].axis, composer.facts["groups"]
        group = composer.variables[composer.options.group or name]
        titles = [axis, *(term("within", column=axis, level=group.level(level)) for level in levels)]
        keys = [name, *(f"{name} | {level}" for level in levels)]
        decimals = _decimals(composer, keys)
        series += [(title, _summary_cells(composer, key, decimals)) for title, key in zip(titles, keys, strict=True)]
    lower, upper = interval_headings(composer.options.confidence)

    def heading(key: str) -> str:
        return {"lower": lower, "upper": upper}.get(key) or term(key)

    for block, shown in _BLOCKS.items() if series else ():
        rows = ([title, *(cells[key] for key in shown)] for title, cells in series)
        yield composer.table("numbers", [term("column"), *map(heading, shown)], rows, block=block)


def _decimals(composer: Composer[Options], keys: list[str]) -> int:
    """For one column's quartiles: as the data have them, unless that is more than their spread makes worth reading."""
    estimate = composer.result.estimate
    found = (estimate(name, key) for name in _ORDERED for key in keys)
    decimals = max((numerals.decimals_needed(each.value) for each in found if each.defined), default=0)
    spread = estimate("q3", keys[0]).value - estimate("q1", keys[0]).value or estimate("sd", keys[0]).value
    return min(decimals, max(numerals.decimals_for(spread, 4), 0)) if spread > 0 else decimals


def _summary_cells(composer: Composer[Options], key: str, decimals: int) -> dict[str, str]:
    def value(name: str) -> float:
        return composer.result.estimate(name, key).value

    cells = {name: numerals.count(value(name)) for name in ("n", "missing")}
    cells |= zip(("mean", "se", "lower", "upper"), estimate_cells(composer.result.estimate("mean", key)), strict=True)
    cells |= {name: cell(numerals.significant, value(name), 4) for name in ("sd", "variance")}
    cells |= {name: cell(numerals.fixed, value(name), 2) for name in ("skewness", "kurtosis")}
    cells |= {name: cell(numerals.fixed, value(name), decimals) for name in _ORDERED}
    return cells | {"shapiro_wilk_p": p_cell(composer.result.test("shapiro_wilk", key))}


def _count_tables(composer: Composer[Options]) -> Iterator[PageTable]:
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


def _date_tables(composer: Composer[Options]) -> Iterator[PageTable]:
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
