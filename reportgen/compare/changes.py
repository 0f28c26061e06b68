"""What differs between two results, and whether a conclusion does.

The comparison comes round every period and covers every estimate, so it asks for more evidence than one test would.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import special

from reportgen.compare.comparison import Series, on_test_scale, series_of
from reportgen.compare.summary import summarise
from reportgen.core.withheld import comparable
from reportgen.numeric.heterogeneity import heterogeneity
from reportgen.numeric.inference import adjusted_p_values
from reportgen.result import Estimate

LEVEL = 0.02
"""For all of a report's differences together."""
# About how often a sound analysis's verdict flickers, by being called a problem in one of two periods.
_FLICKER = 0.01
_GRAVE = ("problem", "undefined", "failed")
# Options that leave the meaning of an estimate as it is.
_INCIDENTAL = {
    "seed",
    "confidence",
    "scope",
    "matters",
    "predict",
    "solve",
    "resamples",
    "bootstrap",
    "adjust",
    "standard_errors",
    "lags",
    "cluster",
    "order_by",
}

Results = Mapping[str, Any]


def _subject(options: Mapping[str, Any]) -> str:
    """What an analysis's estimates are about. Once that changes, they are other quantities, with other labels."""
    partner = options["x"] if options["type"] == "correlation" else None
    is_logged = str(options.get("y")).casefold() in map(str.casefold, options.get("log", ()))
    return repr((options.get("y"), is_logged, options.get("event"), partner))


def series_over(reports: list[Results]) -> list[Series]:
    summaries = [{"name": (each["period"] or {}).get("name", ""), **summarise(each)} for each in reports]
    for results, summary in zip(reports, summaries, strict=True):
        for name, entry in summary["analyses"].items():
            subject = _subject(results["provenance"]["options"][name])
            entry["estimates"] = [row | {"basis": [*row["basis"], subject]} for row in entry["estimates"]]
    return series_of(summaries, list(dict.fromkeys(name for each in reversed(reports) for name in each["analyses"])))


def changes_between(then: Results, now: Results) -> dict[str, Any]:
    estimates = [_estimate_change(each, then, now) for each in series_over([then, now]) if len(each.estimates) == 2]
    adjusted = adjusted_p_values(np.array([math.nan if each["p"] is None else each["p"] for each in estimates]), "holm")
    for each, p in zip(estimates, adjusted.tolist(), strict=True):
        each["p_adjusted"] = None if math.isnan(p) else p
        each["change"] = each["change"] or ("difference" if p < LEVEL else None)
    before, after = (summarise(each)["analyses"] for each in (then, now))
    verdicts = [
        _verdict_change(name, before.get(name), after.get(name))
        for name in {**after, **before}
        if name not in before or name not in after or before[name]["trust"] != after[name]["trust"]
    ]
    return {
        "since": (then["period"] or {}).get("name"),
        "changed": any(each["change"] for each in (*estimates, *verdicts)),
        "differs": {
            name: part(then) != part(now) for name, part in (("data", _data), ("spec", _spec), ("software", _software))
        },
        "estimates": estimates,
        "verdicts": verdicts,
    }


def _data(results: Results) -> object:
    return [(each["sha256"], each["files"], each.get("period")) for each in results["provenance"]["sources"].values()]


def _software(results: Results) -> object:
    return results["provenance"]["versions"]


def _reading(results: Results) -> object:
    provenance = results["provenance"]
    texts = (each[key] for each in provenance["sources"].values() for key in ("derive", "where", "query"))
    return list(map(comparable, (provenance["params"], *texts)))


def _spec(results: Results) -> object:
    return comparable(results["provenance"]["options"]), _reading(results)


def _obstacle(series: Series, then: Results, now: Results) -> str | None:
    """Why the difference cannot be tested."""
    first, second = (each["provenance"] for each in (then, now))
    meanings = [
        {key: value for key, value in each["options"][series.analysis].items() if key not in _INCIDENTAL}
        for each in (first, second)
    ]
    if comparable(meanings[0]) != comparable(meanings[1]) or _reading(then) != _reading(now):
        return "spec"
    spans = [each["spans"].get(series.analysis) for each in (first, second)]
    if None in spans or max(span[0] for span in spans) < min(span[1] for span in spans):
        return "shared_rows"
    if series.doubted:
        return "problem"
    return None if all(each.se > 0 for each in series.estimates.values()) else "no_error"


def _plain(estimate: Estimate) -> dict[str, float | None]:
    values = {key: getattr(estimate, key) for key in ("value", "se", "low", "high")}
    return {key: value if math.isfinite(value) else None for key, value in values.items()}


def _estimate_change(series: Series, then: Results, now: Results) -> dict[str, Any]:
    """Only a move from one clear answer to the opposite one counts: from clear to unclear is a step across p = 0.05."""
    obstacle, (before, after), null = _obstacle(series, then, now), series.estimates.values(), series.null
    change = None
    if obstacle != "spec" and not series.doubted:
        if null is not None and (before.high < null < after.low or after.high < null < before.low):
            change = "direction"
        elif set(series.matters.values()) == {"matters", "too_small"}:
            change = "matters"
    return {
        **{key: getattr(series, key) for key in ("analysis", "name", "term", "label", "unit")},
        "then": _plain(before) | {"matters": series.matters[0]},
        "now": _plain(after) | {"matters": series.matters[1]},
        "p": None if obstacle else heterogeneity(*on_test_scale(series, [0, 1])).p,
        "untested": obstacle,
        "change": change,
    }


def _verdict_change(name: str, before: Mapping[str, Any] | None, after: Mapping[str, Any] | None) -> dict[str, Any]:
    """Cautions come and go by chance, so only a problem or a status is a conclusion."""
    then, now = (each and each["trust"] for each in (before, after))
    is_status = not {then, now}.isdisjoint({None, "undefined", "failed"})
    return {
        "analysis": name,
        "title": (after or before or {})["title"],
        "then": then,
        "now": now,
        "concerns": after["concerns"] if after else [],
        "change": "status" if is_status else "verdict" if then in _GRAVE or now in _GRAVE else None,
    }


def groups_that_changed(
    changes: Mapping[str, Mapping[str, Any]], has_lasted: Callable[[str, Mapping[str, Any]], bool]
) -> list[str]:
    """Among many groups, some change by chance, so the evidence has to allow for their number.

    A group's verdict counts if more have changed than chance would give, or if its problem `has_lasted`.
    """
    tested = sum(each["p"] is not None for own in changes.values() for each in own["estimates"])
    flips = [(name, each) for name, own in changes.items() for each in own["verdicts"] if each["change"] == "verdict"]
    analyses = sum(
        len({each["analysis"] for each in (*own["estimates"], *own["verdicts"])}) for own in changes.values()
    )
    are_many = bool(flips) and special.bdtrc(len(flips) - 1, analyses, _FLICKER) < 2.5 * LEVEL
    flipped = {name for name, each in flips if are_many or has_lasted(name, each)}

    def has_changed(name: str) -> bool:
        moved = (
            each["change"] if each["p"] is None else each["p"] * tested < LEVEL for each in changes[name]["estimates"]
        )
        return any(moved) or name in flipped or any(each["change"] == "status" for each in changes[name]["verdicts"])

    return list(filter(has_changed, changes))


def batch_has_changed(then: Mapping[str, Results], now: Mapping[str, Results]) -> bool:
    """Of each group's results. A problem has lasted if it was also there in the period before."""

    def has_lasted(group: str, flip: Mapping[str, Any]) -> bool:
        own = (then if flip["then"] == "problem" else now)[group]["changes"]
        return bool(own and own["since"]) and all(each["analysis"] != flip["analysis"] for each in own["verdicts"])

    return then.keys() != now.keys() or bool(
        groups_that_changed({name: changes_between(then[name], now[name]) for name in now}, has_lasted)
    )
