"""Checks on the conclusion itself: whether it rests on enough rows, survives other methods, and matters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.analyses import thresholds
from reportgen.result import Check, Estimate, Verdict


@dataclass(frozen=True)
class Refit:
    name: str
    direction: float
    """The estimate's excess over its null value, of which only the sign counts."""
    p: float


def robustness_check(reported: Refit, refits: Sequence[Refit], alpha: float, **facts: Any) -> Check:
    """A p-value that merely steps across the level has not changed the conclusion, but shown it to be marginal."""
    refits = [each for each in refits if not math.isnan(each.p)]
    if not refits or math.isnan(reported.p):
        return Check("robustness", "unknown", "untried")
    clear, margin = reported.p < alpha, thresholds.MARGINAL_FACTOR
    lost = [each for each in refits if clear and each.p > alpha * margin]
    reversing = [each for each in refits if clear and each.p < alpha and each.direction * reported.direction < 0]
    gained = [each for each in refits if not clear and each.p < alpha / margin]
    crossing = [each for each in refits if (each.p < alpha) != clear]
    collapsed = any(each.p > thresholds.COLLAPSED_P for each in lost) and reported.p < alpha / margin
    verdict: Verdict = "problem" if reversing or collapsed else "caution" if crossing else "ok"
    finding = (
        "reversed" if reversing else "lost" if lost else "gained" if gained else "marginal" if crossing else "survives"
    )
    named = reversing or lost or gained or crossing or refits
    return Check("robustness", verdict, finding, {"refits": [(each.name, each.p) for each in named], **facts})


def sample_size_check(smallest: int, df: float, unit: str, matters: dict[str, Any] | None = None) -> Check:
    """`smallest` counts the `unit` that there is least of: rows, pairs, rows in a group, or clusters."""
    facts = {"count": smallest, "unit": unit}
    few, too_few = thresholds.CLUSTERS if unit == "clusters" else (thresholds.FEW_ROWS, 0)
    if df < thresholds.FEWEST_DF or smallest < too_few:
        return Check("sample_size", "problem", "few", facts)
    if smallest < few:
        return Check("sample_size", "caution", "few", facts)
    if matters and matters["class"] == "undecided":
        return Check("sample_size", "caution", "undecided", facts | matters)
    return Check("sample_size", "ok", "enough", facts)


def practical_importance(estimate: Estimate, size: float | None, null: float = 0.0) -> dict[str, Any] | None:
    """Where the interval lies against the smallest effect worth acting on."""
    if size is None:
        return None
    low, high = (estimate.low, estimate.high) if estimate.has_interval else (estimate.value, estimate.value)
    if not estimate.has_interval and estimate.name in ("pearson", "spearman", "kendall"):
        return {"size": size, "class": "undecided"}
    beyond, inside = low - null >= size or high - null <= -size, -size < low - null and high - null < size
    return {"size": size, "class": "matters" if beyond else "too_small" if inside else "undecided"}
