"""The section that a scheduled report opens with, and the same account for any two results."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.analyses.composer import FULL_WIDTH, HALF_WIDTH
from reportgen.charts import geometry
from reportgen.charts.plot import Chart, Layer, Line, Plot, Points, Scale
from reportgen.compare.changes import LEVEL, Results, changes_between, groups_that_changed, series_over
from reportgen.compare.comparison import CORRELATIONS, Series
from reportgen.core.period import Period, seconds_of
from reportgen.document.blocks import Block, Figure, Figures, PageTable, Paragraph, Section
from reportgen.document.cells import cell
from reportgen.document.wording import Wording, check_title, term
from reportgen.text import numerals

_MOST_ROWS = 8
_MOST_TRENDS = 2
_TREND_HEIGHT = 36


def compose_changes(
    now: Results, earlier: Sequence[Results], revised: Sequence[str], groups: Sequence[Mapping[str, Any]] | None
) -> tuple[dict[str, Any], Section]:
    """For the results file, and for the page. `groups` are an overview's reports, each with its own changes."""
    changes: dict[str, Any] = {"since": None, "changed": False, "differs": None, "estimates": [], "verdicts": []}
    if earlier:
        changes = changes_between(earlier[-1], now)
        changes |= (
            among_groups(earlier[-1], now, {each["name"]: each.get("changes") for each in groups}, changes)
            if groups is not None
            else {}
        )
    changes["revised"] = list(revised)
    changes["headline"], blocks = worded(changes, _MOST_ROWS)
    trends = _trends([*earlier, now], changes)
    section = Section(
        term("changes"), changes["headline"], "caution" if changes["changed"] else "ok", (*blocks, *trends), False
    )
    return changes, section


def among_groups(then: Results, now: Results, own: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    before, after = (
        [", ".join(each["batch"].values()) for each in results.get("reports", ())] for results in (then, now)
    )
    compared = {name: each for name, each in own.items() if each and each["differs"]}
    unreported = {
        ", ".join(each["batch"].values()) for each in now.get("skipped", ()) if each["reason"] == "not selected"
    }
    groups: dict[str, Any] = {
        "compared": len(compared),
        "changed": groups_that_changed(compared, has_lasted=lambda *_: True),
        "new": sorted(set(after) - set(before), key=after.index),
        "gone": sorted(set(before) - set(after) - unreported, key=before.index),
    }
    differs = {
        key: value or any(each["differs"][key] for each in compared.values())
        for key, value in changes["differs"].items()
    }
    groups["headlines"] = {
        name: compared[name]["headline"] for name in groups["changed"] if "headline" in compared[name]
    }
    changed = changes["changed"] or any(groups[key] for key in ("changed", "new", "gone"))
    return {"groups": groups, "differs": differs, "changed": changed}


def _number(change: Mapping[str, Any], value: float) -> str:
    margins = [2 * change[side]["se"] for side in ("then", "now") if change[side]["se"]]
    if change["name"] in CORRELATIONS and abs(value) <= 1:
        return numerals.bounded(value, 3 if min(margins, default=1) < 0.01 else 2)
    return numerals.within(value, min(margins)) if margins else numerals.significant(value, 4)


def worded(changes: Mapping[str, Any], most: int | None = None) -> tuple[str, list[Block]]:
    """A headline and what follows it."""
    estimates = [
        each | {f"{side}_text": _number(each, each[side]["value"]) for side in ("then", "now")}
        for each in changes["estimates"]
    ]
    words = Wording(
        "changes",
        {
            "options": {"confidence": 1 - LEVEL},
            "check_title": check_title,
            "groups": None,
            "revised": [],
            **changes,
            "estimates": estimates,
        },
    )

    def with_interval(change: Mapping[str, Any], side: str) -> str:
        value, low, high = (change[side][key] for key in ("value", "low", "high"))
        if low is None or high is None:
            return _number(change, value)
        return f"{_number(change, value)} ({term('from_to', low=_number(change, low), high=_number(change, high))})"

    rows = [
        (
            words.say("quantity", change=each),
            *(with_interval(each, side) for side in ("then", "now")),
            cell(numerals.p_value, math.nan if each["p_adjusted"] is None else each["p_adjusted"]),
            term(f"change_{each['change'] or ('untested' if each['untested'] else 'none')}"),
        )
        for each in sorted(estimates, key=lambda each: not each["change"])[:most]
    ]
    headings = ("", changes["since"] or term("then"), term("now"), term("p_adjusted"), term("change"))
    caption, *note = words.paragraphs("table", shown=len(rows))
    table = [PageTable(caption, headings, tuple(rows), frozenset({0, 4}), " ".join(note))] if rows else []
    return words.say("headline"), [*map(Paragraph, words.paragraphs("body")), *table]


def _trends(reports: list[Results], changes: Mapping[str, Any]) -> list[Block]:
    """Of the estimates that changed, and then of each analysis's first."""
    moved = {(each["analysis"], each["name"], each["term"]) for each in changes["estimates"] if each["change"]}
    current = [each for each in series_over(reports) if len(reports) - 1 in each.estimates and len(each.estimates) > 1]
    analyses = [each.analysis for each in current]
    ranks = [
        ((each.analysis, each.name, each.term) not in moved, each.null is None, analyses[:place].count(each.analysis))
        for place, each in enumerate(current)
    ]
    chosen = sorted(range(len(current)), key=ranks.__getitem__)[:_MOST_TRENDS]
    width = HALF_WIDTH if len(chosen) > 1 else FULL_WIDTH
    return [Figures(tuple(_trend(current[place], reports, width) for place in sorted(chosen)))] if chosen else []


def _trend(series: Series, reports: list[Results], width: float) -> Figure:
    def meaning(place: int) -> object:
        return {
            key: reports[place]["provenance"]["options"][series.analysis].get(key)
            for key in ("type", "y", "x", "where")
        }

    places = [place for place in series.estimates if meaning(place) == meaning(len(reports) - 1)]
    x = np.array([seconds_of(Period.named(reports[place]["period"]["name"]).start) for place in places])
    value, low, high = np.array(
        [(each.value, each.low, each.high) for each in map(series.estimates.__getitem__, places)]
    ).T
    doubted = np.isin(places, list(series.doubted))
    layers: list[Layer] = [Line(*geometry.segments(x, low, x, high), "interval"), Line(x, value, "faint")]
    layers += [Points(x[~doubted], value[~doubted], "estimate"), Points(x[doubted], value[doubted], "flagged")]
    title, *guidance = Wording("changes", {"options": {"confidence": 1 - LEVEL}}).paragraphs(
        "trend", label=series.label, doubted=bool(doubted.any())
    )
    return Figure(
        Chart(Plot(tuple(layers), Scale("date")), "", series.unit, width, _TREND_HEIGHT), title, " ".join(guidance)
    )
