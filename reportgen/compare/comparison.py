"""One key estimate across the groups of a batch, or across periods."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen.charts import geometry
from reportgen.charts.plot import Layer, Line, Plot, Points, Rule, Scale
from reportgen.numeric.arrays import Floats
from reportgen.numeric.heterogeneity import heterogeneity, standing_out
from reportgen.numeric.inference import adjusted_p_values
from reportgen.result import Check, Estimate, Result, Rows, Test

CORRELATIONS = ("pearson", "spearman", "kendall")
MOST_NAMED_GROUPS = 42


@dataclass
class Series:
    analysis: str
    name: str
    term: str
    basis: tuple[str, ...]
    title: str = ""
    label: str = ""
    unit: str = ""
    estimates: dict[int, Estimate] = field(default_factory=dict)
    """By the place of the report, and each with its group as the term."""
    df: dict[int, float] = field(default_factory=dict)
    doubted: set[int] = field(default_factory=set)
    matters: dict[int, str | None] = field(default_factory=dict)
    null: float | None = None


def series_of(reports: Sequence[Mapping[str, Any]], analyses: Sequence[str]) -> list[Series]:
    found: dict[tuple[Any, ...], Series] = {}
    for place, report in enumerate(reports):
        for analysis, entry in report["analyses"].items():
            for row in entry["estimates"]:
                key = analysis, row["name"], row["term"], tuple(row["basis"])
                series = found.get(key) or found.setdefault(key, Series(*key))
                series.title, series.label, series.unit = entry["title"], row["label"], row["unit"]
                low = -math.inf if row["low"] is None and row["high"] is not None else row["low"]
                high = math.inf if row["high"] is None and row["low"] is not None else row["high"]
                se, low, high = (math.nan if value is None else value for value in (row["se"], low, high))
                series.estimates[place] = Estimate("group", report["name"], row["value"], se, low, high)
                series.df[place], series.matters[place], series.null = (
                    row["df"] or math.inf,
                    row["matters"],
                    row["null"],
                )
                if entry["trust"] == "problem":
                    series.doubted.add(place)
    return sorted(found.values(), key=lambda series: analyses.index(series.analysis))


def on_test_scale(series: Series, places: Sequence[int]) -> tuple[Floats, Floats, Floats]:
    """Values, standard errors and degrees of freedom; of correlations, on Fisher's z scale."""
    values, se = (np.array([getattr(series.estimates[place], key) for place in places]) for key in ("value", "se"))
    if series.name not in CORRELATIONS:
        return values, se, np.array([series.df[place] for place in places], dtype=float)
    inside = np.clip(values, -1 + 1e-16, 1 - 1e-16)
    return np.arctanh(inside), se / (1 - inside**2), np.full(len(places), math.inf)


def compare(series: Series, reports: int, alpha: float, independent: bool) -> Result:
    """An estimate that a check calls a problem, or that has no standard error, is shown but not tested."""
    places = [place for place, each in series.estimates.items() if each.se > 0 and place not in series.doubted]
    tested = [series.estimates[place] for place in places]
    scaled, se, df = on_test_scale(series, places)

    everyone = sorted(series.estimates, key=lambda place: series.estimates[place].value)
    # Where nothing is tested, nothing is left out.
    shown = tested if tested and independent else list(series.estimates.values())
    median = float(np.median([each.value for each in shown]))
    estimates, tests, standouts = [Estimate("median", "", median), *series.estimates.values()], [], []
    if independent and len(tested) > 1:
        found = heterogeneity(scaled, se, df)
        estimates.append(Estimate("i_squared", "", found.i_squared))
        tests.append(Test("cochran_q", "", found.q, (len(tested) - 1,), found.p, "calibrated for small groups"))
    if independent and len(tested) > 2:
        p = standing_out(scaled, se, df)
        adjusted = adjusted_p_values(p, "fdr")
        for each, raw, corrected in zip(tested, p.tolist(), adjusted.tolist(), strict=True):
            tests.append(
                Test("stands_out", each.term, each.value - median, (), raw, "against the median", p_adjusted=corrected)
            )
        standouts = [places[i] for i in np.argsort(p, kind="stable") if adjusted[i] < alpha]

    facts = {
        "name": series.name,
        "term": series.term,
        "label": series.label,
        "unit": series.unit,
        "title": series.title,
        "tested": len(tested),
        "left_out": [each.term for place, each in series.estimates.items() if place not in places]
        if shown is tested
        else [],
        "independent": independent,
        "lowest": min(shown, key=lambda each: each.value),
        "highest": max(shown, key=lambda each: each.value),
        "margin": float(np.median([each.margin for each in shown if each.margin > 0] or [math.nan])),
        "standouts": [series.estimates[place] for place in standouts],
        "named": len(everyone) <= MOST_NAMED_GROUPS,
    }
    doubted = [series.estimates[place].term for place in sorted(series.doubted)]
    absent = reports - len(tested) - len(doubted)
    verdict = Check(
        "comparability", "caution" if doubted or absent else "ok", "groups", {"doubted": doubted, "absent": absent}
    )
    plot = _forest(series, everyone, standouts, median)
    return Result(Rows(), tuple(estimates), tuple(tests), (verdict,), facts, {"forest": plot})


def _forest(series: Series, ordered: list[int], standouts: list[int], median: float) -> Plot:
    """A named row for each of a few groups; many stand side by side in order, with the exceptions named."""
    named = len(ordered) <= MOST_NAMED_GROUPS
    ordered = ordered[::-1] if named else ordered
    estimates = [series.estimates[place] for place in ordered]
    value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
    at = np.arange(len(ordered), dtype=float) + (not named)
    doubted = np.isin(ordered, list(series.doubted))
    flagged = np.array([ordered.index(place) for place in standouts], dtype=np.intp)
    # One tiny group's interval would otherwise squeeze all the others into a line.
    ends = np.append(low, high)
    ends = np.append(value, np.quantile(ends[np.isfinite(ends)], [0.03, 0.97]) if np.isfinite(ends).any() else [])
    slack = 0.06 * float(np.ptp(ends)) or abs(median) / 10 or 1.0
    scale = Scale(limits=(float(ends.min()) - slack, float(ends.max()) + slack))
    layers: list[Layer] = [Rule("x" if named else "y", median)]
    if named:
        for rows in (doubted, ~doubted):
            segments = geometry.segments(low[rows], at[rows], high[rows], at[rows])
            layers.append(Line(*segments, "faint" if rows is doubted else "interval"))
        layers += [Points(value[doubted], at[doubted]), Points(value[~doubted], at[~doubted], "estimate")]
        layers.append(Points(value[flagged], at[flagged], "flagged"))
        return Plot(tuple(layers), scale, Scale("category", tuple(each.term for each in estimates)))
    layers.insert(0, Line(*geometry.segments(at, low, at, high), "crowd"))
    layers += [Points(at[doubted], value[doubted], "faint"), Points(at[~doubted], value[~doubted])]
    layers += geometry.named_points(at[flagged], value[flagged], [estimates[i].term for i in flagged])
    return Plot(tuple(layers), Scale("count"), scale)
