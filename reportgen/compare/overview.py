"""The sections of a batch's overview."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from reportgen.analyses.composer import (
    FULL_WIDTH,
    MAIN_HEIGHT,
    Composed,
    Composer,
    Context,
    Parts,
    assembled,
)
from reportgen.charts.plot import Key
from reportgen.compare.comparison import CORRELATIONS, MOST_NAMED_GROUPS, Series, compare, series_of
from reportgen.document.blocks import Figures, GroupRow, GroupTable, Paragraph, Section, Trust
from reportgen.document.cells import DASH, correlation_cells, estimate_cells, interval_headings
from reportgen.document.wording import Wording, check_title, term
from reportgen.result import Estimate
from reportgen.spec.analysis import Analysis
from reportgen.text import numerals
from reportgen.text.labels import Variable

_MOST_COMPARISONS = 60
_MOST_TABLE_ESTIMATES = 4
_MOST_STANDOUTS = 25


@dataclass(frozen=True)
class Overview:
    comparisons: dict[str, Composed]
    groups: Section
    groups_first: bool
    """A table of many pages would bury the comparisons."""


def compose_overview(batch: Mapping[str, Any]) -> Overview:
    """`batch` has the `reports` as summarised, what was left out, and each analysis's confidence level."""
    reports = batch["reports"]
    comparisons, columns = {}, []
    for series in series_of(reports, list(batch["confidence"]))[:_MOST_COMPARISONS]:
        # What comes from a shared dataset is the same in every report.
        if series.analysis in batch["overlapping"] and len({each.value for each in series.estimates.values()}) == 1:
            continue
        composer = _composer(series, batch)
        key = "/".join(filter(None, (series.analysis, series.name, series.term, *series.basis)))
        comparisons[key] = assembled(composer, composer.words.say("title"), _parts(composer))
        columns.append((composer.words.say("axis"), series, composer.facts["margin"]))
    # The table has room for few, so each analysis gets one column before any gets a second.
    owners = [series.analysis for _, series, _ in columns]
    turns = [owners[:place].count(owner) for place, owner in enumerate(owners)]
    chosen = sorted(sorted(range(len(columns)), key=turns.__getitem__)[:_MOST_TABLE_ESTIMATES])
    return Overview(
        comparisons, _groups(batch, [columns[place] for place in chosen]), len(reports) <= MOST_NAMED_GROUPS
    )


def _composer(series: Series, batch: Mapping[str, Any]) -> Composer[Analysis]:
    options = Analysis(type="comparison", confidence=batch["confidence"][series.analysis])
    result = compare(series, len(batch["reports"]), 1 - options.confidence, series.analysis not in batch["overlapping"])
    result = replace(result, facts={**result.facts, "group": Variable(batch["noun"])})
    return Composer(options, result, Context({}))


def _cells(name: str, estimate: Estimate) -> list[str]:
    return correlation_cells(estimate) if name in CORRELATIONS else [estimate_cells(estimate)[i] for i in (0, 2, 3)]


def _parts(composer: Composer[Analysis]) -> Parts:
    facts, axis, result = composer.facts, composer.words.say("axis"), composer.result
    legend = [Key(term("median_of_groups"), "line", "reference")]
    legend += [Key(term("stands_out"), "point", "flagged")] if facts["standouts"] else []
    if facts["named"]:
        height = 26 + 3.1 * len(result.plots["forest"].y.levels)
        figure = composer.figure("forest", axis, "", (FULL_WIDTH, height), legend)
    else:
        figure = composer.figure("forest", term("groups_in_order"), axis, (FULL_WIDTH, MAIN_HEIGHT), legend)
    rows = [
        [each.term, *_cells(facts["name"], each), numerals.p_value(test.p_adjusted)]
        for each in facts["standouts"][:_MOST_STANDOUTS]
        if (test := result.test("stands_out", each.term))
    ]
    headings = [term("group"), term("estimate"), *interval_headings(composer.options.confidence), term("p_adjusted")]
    return Parts([Figures((figure,))], [composer.table("standouts", headings, rows, shown=len(rows))] if rows else [])


def _groups(batch: Mapping[str, Any], columns: list[tuple[str, Series, float]]) -> Section:
    rows = []
    for place, report in enumerate(batch["reports"]):
        cells: list[tuple[str, float | None]] = [(numerals.count(report["rows"]), float(report["rows"]))]
        for _, series, margin in columns:
            found = series.estimates.get(place)
            cells.append((_rounded(series.name, found.value, margin), found.value) if found else (DASH, None))
        worst = (entry for entry in report["analyses"].values() if entry["trust"] == report["trust"])
        concerns = tuple(dict.fromkeys(check_title(name) for entry in worst for name in entry["concerns"]))
        rows.append(GroupRow(report["name"], report["links"], report["trust"], concerns, tuple(cells)))
    counts = Counter(report["trust"] for report in batch["reports"])
    failed = [report["name"] for report in batch["reports"] if report["trust"] == "failed"]
    words = Wording(
        "groups",
        {"options": {"confidence": 0.95}, "counts": counts, "total": len(rows), "failed": failed, **batch["left_out"]},
    )
    trust: Trust = (
        "failed"
        if failed
        else "caution"
        if counts.keys() - {"ok", "unknown", "unchecked"} or not rows
        else "unknown"
        if counts["unknown"]
        else "ok"
    )
    headings = (", ".join(batch["keys"]), term("trust"), term("rows"), *(heading for heading, _, _ in columns))
    table = [GroupTable(words.say("caption"), headings, tuple(rows))] if rows else []
    return Section(
        term("groups"), words.say("headline"), trust, (*map(Paragraph, words.paragraphs("body")), *table), True
    )


def _rounded(name: str, value: float, margin: float) -> str:
    if name in CORRELATIONS:
        return numerals.bounded(value, 3 if margin < 0.01 else 2)
    return numerals.within(value, margin) if margin > 0 else numerals.significant(value, 4)
