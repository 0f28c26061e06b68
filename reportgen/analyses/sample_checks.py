"""Checks that apply to any sample or set of residuals."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.charts.geometry import named_points
from reportgen.charts.plot import Band, Line, Plot, Points
from reportgen.core.table import RowName
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.descriptive import moments
from reportgen.numeric.inference import chi_square_p_value
from reportgen.numeric.normality import SHAPIRO_WILK_ROWS, normal_quantiles, normal_scores, shapiro_wilk
from reportgen.numeric.outliers import isolated_rows
from reportgen.result import Check, Estimate, Test, Verdict

MOST_FLAGGED = 1000
"""A check lists this many rows at most, the farthest first, and counts the rest."""


def stray_rows(y: Floats, predictors: Floats | None = None) -> Integers:
    predictors = np.empty((0, len(y))) if predictors is None else predictors
    return isolated_rows(predictors, y, thresholds.OUTLIER_ALPHA, thresholds.OUTLIER_GAP)


def outlier_verdict(reported: Estimate, without: Estimate, inflation: float, null: float = 0.0) -> Verdict:
    """By how much the outliers move the estimate and widen the scatter."""
    if not without.defined:
        return "problem"
    change = abs(without.value - reported.value)
    shift = change / (reported.margin / 2) if change and reported.margin > 0 else 0.0
    if change < thresholds.SHIFT_SHARE * abs(reported.value - null):
        shift = min(shift, thresholds.SHIFT_CAUTION)
    if shift >= thresholds.SHIFT_PROBLEM or inflation >= thresholds.INFLATION_PROBLEM:
        return "problem"
    if shift > thresholds.SHIFT_CAUTION or inflation >= thresholds.INFLATION_CAUTION:
        flips = without.has_interval and side_of(reported, null) != side_of(without, null)
        return "problem" if flips else "caution"
    return "ok"


def most_moved(pairs: Iterable[tuple[Estimate, Estimate]]) -> tuple[Estimate, Estimate]:
    """Of estimates with and without some rows, the pair that differs by most standard errors."""
    return max(
        pairs, key=lambda pair: np.nan_to_num(abs(pair[1].value - pair[0].value) / (pair[0].se or 1e-300), nan=np.inf)
    )


def side_of(estimate: Estimate, null: float) -> int:
    """1 if the whole interval is above the null value, -1 if below, and otherwise 0."""
    return (estimate.low > null) - (estimate.high < null)


def outlier_check(verdict: Verdict, finding: str, names: Sequence[RowName], count: int, **facts: Any) -> Check:
    return Check("outliers", verdict, finding, {"count": count, **facts}, tuple(names))


def no_outliers(n: int) -> Check:
    verdict = thresholds.nothing_seen(n)
    return Check("outliers", verdict, "none" if verdict == "ok" else "few")


def normality_check(values: Floats, n: int, skew_size: float | None = None, predicts: bool = False) -> Check:
    """`n` is the number of rows behind the estimate, of which `values` may be a sample."""
    shape = moments(values)
    if math.isnan(shape.kurtosis):
        return Check("normality", "unknown", "few")
    # Beyond the reach of Shapiro and Wilk's test, Jarque and Bera's has become accurate.
    jarque_bera = len(values) * (shape.skewness**2 / 6 + shape.kurtosis**2 / 24)
    p = shapiro_wilk(np.sort(values))[1] if len(values) <= SHAPIRO_WILK_ROWS else chi_square_p_value(jarque_bera, 2)
    size = abs(shape.skewness) / math.sqrt(n) if skew_size is None else skew_size
    verdict = thresholds.SKEW.verdict(p, size, n)
    skewed = abs(shape.skewness) >= thresholds.PREDICTION_SKEWNESS
    marked = p < thresholds.SKEW.caution_p and (skewed or shape.kurtosis >= thresholds.PREDICTION_KURTOSIS)
    if verdict in ("caution", "problem"):
        finding = "skewed"
    elif marked and predicts:
        verdict, finding = "caution", "predictions"
    else:
        finding = "few" if verdict == "unknown" else "harmless" if p < thresholds.SKEW.caution_p else "normal"
    return Check("normality", verdict, finding, {"skewness": shape.skewness, "kurtosis": shape.kurtosis})


def shapiro_wilk_tests(ordered: Floats, term: str = "") -> list[Test]:
    w, p = shapiro_wilk(ordered)
    return [] if math.isnan(w) else [Test("shapiro_wilk", term, w, (), p, "Royston's approximation")]


def qq_plot(ordered: Floats, mean: float, sd: float, flagged: Floats, names: Sequence[RowName]) -> Plot:
    normal = normal_quantiles(len(ordered))
    ends = normal.expected[[0, -1]]
    places = np.minimum(ordered.searchsorted(flagged), len(ordered) - 1)
    layers = (
        Band(normal.expected, mean + sd * normal.low, mean + sd * normal.high, "prediction"),
        Line(ends, mean + sd * ends, "reference"),
        Points(normal.expected, ordered[normal.positions]),
        *named_points(normal_scores(places, len(ordered)), flagged, names),
    )
    return Plot(layers)
