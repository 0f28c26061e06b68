"""Whether rows are independent, judged in their order in time. Without such an order it cannot be judged."""

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.sample import Sample
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.correlation import RankedColumn, pair, product_moment
from reportgen.numeric.inference import Inference
from reportgen.numeric.serial import autocorrelation, by_time
from reportgen.result import Check

NO_ORDER = Check("independence", "unknown", "no_order", applies=False)


def _too_few_times(rows: int) -> Check:
    """Many rows on a few dates, as in a weekly report, have little order to check, and are not few rows."""
    return Check("independence", "unknown", "few", applies=rows < thresholds.ENOUGH_ROWS)


def times_of(sample: Sample, name: str | None) -> Floats | None:
    if name is None:
        return None
    name = sample.table.spelling(name)
    values = sample[name]
    return np.where(values < 0, np.nan, values) if sample.table[name].kind == "category" else values


def time_order(sample: Sample, times: Floats) -> Integers:
    """Rows of one time keep the file's order."""
    return np.lexsort((sample.in_table(np.arange(sample.n)), times))


def residual_independence(times: Floats, residuals: Floats, allowed_for: bool) -> Check:
    if not (found := autocorrelation(by_time(times, residuals))):
        return _too_few_times(len(times))
    verdict = thresholds.AUTOCORRELATION.verdict(found.p, abs(found.r), found.n)
    if verdict in ("ok", "unknown"):
        return Check("independence", "ok", "independent") if verdict == "ok" else _too_few_times(len(times))
    if found.r < 0:
        return Check("independence", "caution", "alternating", {"r": found.r})
    if found.r >= thresholds.WANDERING:
        return Check("independence", verdict, "wandering", {"r": found.r})
    return Check(
        "independence", "ok" if allowed_for else verdict, "allowed" if allowed_for else "drifting", {"r": found.r}
    )


def shared_trend(times: Floats, x: Floats, y: Floats, alpha: float) -> Check:
    """A correlation's test fails only if both series drift. Their changes then show if they really move together."""
    series = [by_time(times, values) for values in (x, y)]
    first, second = map(autocorrelation, series)
    if not first or not second:
        return _too_few_times(len(times))
    size = max(first.r, 0) * max(second.r, 0)
    verdict = thresholds.SHARED_DRIFT.verdict(max(first.p, second.p), size, first.n)
    if verdict in ("ok", "unknown"):
        return Check("independence", "ok", "no_shared_trend") if verdict == "ok" else _too_few_times(len(times))
    facts = {"effective": max(round(first.n * (1 - size) / (1 + size)), 1), "times": first.n, "changes": None}
    x_steps, y_steps = (RankedColumn(np.diff(values)) for values in series)
    if not (x_steps.constant or y_steps.constant) and (directions := pair("pearson", x_steps, y_steps)):
        changes = product_moment("pearson", directions)
        same_sign = changes.r * float((series[0] - series[0].mean()) @ series[1]) > 0
        if same_sign and changes.p_value(Inference()) < alpha:
            return Check("independence", "caution", "trend_and_link", {**facts, "changes": changes.r})
        return Check("independence", verdict, "shared_trend", {**facts, "changes": changes.r})
    return Check("independence", verdict, "shared_trend", facts)
