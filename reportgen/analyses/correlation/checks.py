import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyses import line_checks, thresholds
from reportgen.analyses.conclusion_checks import Refit, practical_importance, robustness_check, sample_size_check
from reportgen.analyses.correlation.measuring import Measured, Measurer, correlation_estimate
from reportgen.analyses.correlation.options import Method
from reportgen.analyses.line_checks import Scatter
from reportgen.analyses.order_checks import NO_ORDER, shared_trend
from reportgen.core.table import RowName
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.correlation import Correlation, RankedColumn
from reportgen.numeric.dependence import dependence, huddling_p, standard_error_ratio
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.normality import SHAPIRO_WILK_ROWS, shapiro_wilk
from reportgen.result import Check, Estimate


@dataclass(frozen=True)
class PairRows:
    columns: list[Floats]
    """Those of x, y and any controls."""
    times: Floats | None
    names: Callable[[Integers], list[RowName]]

    def only(self, places: Integers) -> "PairRows":
        times = None if self.times is None else self.times[places]
        return PairRows([each[places] for each in self.columns], times, lambda rows: self.names(places[rows]))

    def variables(self) -> tuple[RankedColumn, RankedColumn, list[RankedColumn]]:
        x, y, *controls = map(RankedColumn, self.columns)
        return x, y, controls


def examine_pair(measurer: Measurer, found: Measured, rows: PairRows) -> tuple[Scatter, list[Check]]:
    """The controls' part is taken out of the scatter."""
    controls, method, inference = np.array(rows.columns[2:]), measurer.options.method[0], measurer.inference
    reported = correlation_estimate(found.correlations[method], found.term, inference)
    x, y = (least_squares(controls, each).residuals if len(controls) else each for each in rows.columns[:2])
    scatter = line_checks.examine(x, y, least_squares(x[None], y), measurer.streams("checks", found.term))

    def refit(kept: Mask) -> Estimate:
        again = _correlation(measurer, method, rows.only(np.flatnonzero(kept)))
        return correlation_estimate(again, "", inference) if again else Estimate(method, "", math.nan)

    linearity = line_checks.linearity_check(scatter)
    by_ranks = 0.0 if method == "pearson" else abs(reported.value)
    hidden = _hidden_dependence(scatter, linearity, by_ranks, measurer.streams("huddling", found.term))
    if method != "pearson" and linearity.facts.get("shape") in ("rising", "falling"):
        linearity = replace(linearity, verdict="ok", finding="monotone")
    outliers = line_checks.outliers_check(scatter, reported, refit, rows.names, method == "pearson")
    independence = NO_ORDER if rows.times is None else shared_trend(rows.times, x, y, inference.alpha)
    matters = practical_importance(reported, measurer.options.matters)
    size = sample_size_check(found.n, found.correlations[method].n - 2, "rows", matters)
    if "problem" in (linearity.verdict, hidden.verdict):
        normality, robustness = (Check(name, "unknown", "masked") for name in ("normality", "robustness"))
    else:
        normality, robustness = _normality(scatter, method), _robustness(measurer, found, rows, scatter)
    return scatter, [linearity, hidden, outliers, independence, normality, size, robustness]


def _correlation(measurer: Measurer, method: Method, rows: PairRows) -> Correlation | None:
    plain = Measurer(measurer.options.model_copy(update={"method": (method,)}), measurer.streams, 0, permutes=False)
    return plain.measure("", *rows.variables()).correlations.get(method)


def _hidden_dependence(scatter: Scatter, linearity: Check, by_ranks: float, rng: np.random.Generator) -> Check:
    """A link that a reported rank correlation shows is not hidden, though a line may miss it."""
    x, y = scatter.x[scatter.examined], scatter.y[scatter.examined]
    strength = max(math.sqrt(np.nan_to_num(least_squares(x[None], y).r_squared)), by_ranks)
    if strength >= thresholds.WEAK_CORRELATION:
        return Check("hidden_dependence", "ok", "not_weak")
    if linearity.verdict == "problem" and linearity.facts["curve_r2"] >= thresholds.DEPENDENCE.problem_size**2:
        return Check("hidden_dependence", "problem", "curve", {"strength": math.sqrt(linearity.facts["curve_r2"])})
    if not (found := dependence(x, y)):
        return Check("hidden_dependence", "unknown", "few")
    # Only what goes beyond the correlation is hidden by it.
    verdict = thresholds.DEPENDENCE.verdict(found.p, math.sqrt(max(found.strength**2 - strength**2, 0)), len(x))
    if verdict == "ok" and len(x) <= thresholds.HUDDLING_ROWS and huddling_p(x, y, rng) < thresholds.HUDDLING_P:
        return Check("hidden_dependence", "caution", "fine_pattern")
    finding = {"ok": "none", "unknown": "few"}.get(verdict, "pattern")
    return Check("hidden_dependence", verdict, finding, {"strength": found.strength, "sampled": scatter.sampled})


def _normality(scatter: Scatter, method: Method) -> Check:
    """It matters only as far as it makes the Fisher interval too narrow."""
    if method != "pearson":
        return Check("normality", "ok", "ranks")
    x, y = scatter.x[scatter.examined], scatter.y[scatter.examined]
    tests = [shapiro_wilk(np.sort(values[:SHAPIRO_WILK_ROWS] if scatter.sampled else values))[1] for values in (x, y)]
    if len(x) <= SHAPIRO_WILK_ROWS and np.isnan(tests).any():
        return Check("normality", "unknown", "few")
    ratio = standard_error_ratio(x, y) if scatter.curve or len(x) > SHAPIRO_WILK_ROWS else 1.0
    verdict = thresholds.NARROW_INTERVAL.verdict(2 * float(np.nan_to_num(min(tests))), ratio, len(x))
    finding = {"ok": "interval_holds", "unknown": "few"}.get(verdict, "narrow")
    return Check("normality", verdict, finding, {"ratio": ratio, "sampled": scatter.sampled})


def _robustness(measurer: Measurer, found: Measured, rows: PairRows, scatter: Scatter) -> Check:
    method, inference, n = measurer.options.method[0], measurer.inference, found.n

    def as_refit(name: str, correlation: Correlation | None) -> Refit:
        if correlation is None:
            return Refit(name, math.nan, math.nan)
        return Refit(name, correlation.r, correlation.p_value(inference))

    other: Method = "spearman" if method == "pearson" else "pearson"
    permuted = {
        test.name.removesuffix("_permutation"): test for test in found.tests if test.name.endswith("_permutation")
    }
    reported = as_refit("", found.correlations[method])
    refits = [as_refit(other, found.correlations.get(other) or _correlation(measurer, other, rows))]
    if method in permuted and permuted[method].method == "exact":
        # The exact tests are the ones that the headline goes by.
        reported = replace(reported, p=permuted[method].p)
        refits = [replace(refits[0], p=permuted[other].p)] if other in permuted else refits
    elif method in permuted and 1 / (measurer.resamples + 1) < inference.alpha / thresholds.MARGINAL_FACTOR:
        refits.append(Refit("permutation", permuted[method].statistic, permuted[method].p))
    left_out = scatter.apart
    if thresholds.FEW_ROWS <= n <= thresholds.REFITTED_ROWS:
        pull = scatter.line.residuals**2 * scatter.line.leverage / np.maximum(1 - scatter.line.leverage, 1e-12) ** 2
        left_out = left_out if len(left_out) else np.array([pull.argmax()])
        refits.append(as_refit("without", _correlation(measurer, method, rows.only(np.delete(np.arange(n), left_out)))))
    facts = {"left_out": rows.names(left_out[:5]), "left_out_count": len(left_out)}
    check = robustness_check(reported, refits, inference.alpha, **facts)
    # Ranks are chosen so as not to depend on what moves Pearson's r.
    return replace(check, verdict="caution") if method != "pearson" and check.verdict == "problem" else check
