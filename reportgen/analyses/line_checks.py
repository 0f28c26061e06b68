"""Whether a straight line describes a scatter: the checks that correlation and regression share.

Each cause is taken out before the next is looked for, so that an outlier is not also reported as a curve, nor a
curve as unequal spread.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.sample_checks import (
    MOST_FLAGGED,
    no_outliers,
    outlier_check,
    outlier_verdict,
    side_of,
    stray_rows,
)
from reportgen.core.table import RowName
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.curve import Curve, fit_curve, powers
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.residuals import cooks_contour
from reportgen.numeric.spread import spread_along
from reportgen.result import Check, Estimate, Verdict


@dataclass(frozen=True)
class Scatter:
    x: Floats
    y: Floats
    line: Fit
    apart: Integers
    """Rows that stand apart from the rest, or one that lies so far along x that it sets the line."""
    lone: bool
    """Whether that one row has leverage near 1."""
    pulls: bool
    """Whether it is there for its leverage, of whatever size."""
    curve: Curve | None
    """Through the other rows."""
    examined: Integers
    """The other rows, or a sample of them."""

    @property
    def sampled(self) -> int:
        """The size of the sample, if one was taken."""
        return len(self.examined) if len(self.x) > thresholds.EXAMINED_ROWS else 0

    def smoother(self) -> tuple[Floats, Floats] | None:
        if self.curve is None:
            return None
        x = self.x[self.examined]
        grid = np.linspace(x.min(), x.max(), 80)
        return grid, self.curve.at(grid)

    @property
    def degree(self) -> int:
        return int(self.line.kept.max()) + 1

    def leftovers_at(self, rows: Integers | Mask) -> Floats:
        """Residuals from the fit to the examined rows, which is the curve if there is one to speak of."""
        x, y = self.x[rows], self.y[rows]
        if self.curve and is_curved(self.curve):
            return np.zeros(len(y)) if self.curve.fit.exact else y - self.curve.at(x)
        fit = least_squares(powers(self.x[self.examined], self.degree), self.y[self.examined])
        return np.zeros(len(y)) if fit.exact else y - fit.predict(powers(x, self.degree))


def all_but(rows: Integers, n: int) -> Mask:
    mask = np.ones(n, dtype=bool)
    mask[rows] = False
    return mask


def _curve_verdict(curve: Curve) -> Verdict:
    return thresholds.CURVE.verdict(curve.p, curve.share_of_residuals, curve.fit.n)


def is_curved(curve: Curve | None) -> bool:
    return curve is not None and _curve_verdict(curve) in ("caution", "problem")


def examine(x: Floats, y: Floats, line: Fit, rng: np.random.Generator) -> Scatter:
    n, degree = len(x), int(line.kept.max()) + 1
    chosen = rng.choice(n, thresholds.EXAMINED_ROWS, replace=False) if n > thresholds.EXAMINED_ROWS else np.arange(n)

    def without(apart: Integers, lone: bool = False) -> Scatter:
        examined = chosen[~np.isin(chosen, apart)] if len(apart) else chosen
        return Scatter(x, y, line, apart, lone, lone, fit_curve(x[examined], y[examined], degree), examined)

    farthest = np.array([line.leverage.argmax()])
    if line.leverage[farthest[0]] >= thresholds.LEVERAGE_PROBLEM and n >= 5 * degree:
        return without(farthest, lone=True)
    scatter = without(stray_rows(y, powers(x, degree)))
    if len(scatter.apart) and is_curved(scatter.curve):
        # The ends of a bend are far from any line, so what stands apart is judged again from the curve.
        whole = without(np.empty(0, dtype=np.intp))
        if whole.curve and is_curved(whole.curve):
            apart = np.intersect1d(scatter.apart, stray_rows(y - whole.curve.at(x)))
            return without(apart) if len(apart) else whole
    if not len(scatter.apart) and n >= 10 * degree and pulls(line, int(farthest[0])):
        return replace(scatter, apart=farthest, pulls=True)
    return scatter


def pulls(line: Fit, row: int) -> bool:
    leverage, parameters = float(line.leverage[row]), line.parameters
    if leverage >= thresholds.LEVERAGE_CAUTION:
        return True
    if line.exact or leverage < thresholds.LEVERAGE_MULTIPLE * parameters / line.n:
        return False
    return abs(line.residuals[row]) / line.sigma / math.sqrt(1 - leverage) >= cooks_contour(
        np.array(leverage), thresholds.COOKS_DISTANCE, parameters
    )


def linearity_check(scatter: Scatter) -> Check:
    curve, n = scatter.curve, len(scatter.examined)
    facts = {"sampled": scatter.sampled, "set_aside": len(scatter.apart) if scatter.lone or not scatter.pulls else 0}
    if curve is None:
        x = scatter.x[scatter.examined]
        distinct = len(np.unique(x))
        if 1 < distinct <= scatter.degree + 1:
            return Check("linearity", "ok", "two_values", facts)
        if distinct > 2 and n > 4:
            return Check("linearity", "ok", "straight", facts)
        return Check("linearity", "unknown", "few", facts)
    verdict = _curve_verdict(curve)
    if not is_curved(curve):
        return Check("linearity", verdict, "straight" if verdict == "ok" else "few", facts)
    if curve.fit.r_squared - curve.line.r_squared < thresholds.CURVE_GAIN:
        verdict = "caution"
    shape = curve.shape(scatter.x[scatter.examined])
    fits = {"curve_r2": curve.fit.r_squared, "line_r2": curve.line.r_squared}
    return Check("linearity", verdict, "curved" if verdict == "problem" else "bent", facts | fits | {"shape": shape})


def outliers_check(
    scatter: Scatter,
    reported: Estimate,
    refit: Callable[[Mask], Estimate],
    names: Callable[[Integers], list[RowName]],
    scatter_matters: bool = True,
) -> Check:
    """`refit` gives the reported estimate from some of the rows. For ranks, a wider scatter does not matter."""
    x, y, line, apart = scatter.x, scatter.y, scatter.line, scatter.apart
    lone = scatter.pulls
    if not len(apart):
        return no_outliers(len(x))
    rest = all_but(apart, len(x))
    without, others = refit(rest), least_squares(powers(x[rest], scatter.degree), y[rest])
    inflation = line.sigma / others.sigma if others.sigma > 0 else math.inf
    verdict = outlier_verdict(reported, without, inflation if scatter_matters else 1)
    if not scatter_matters and verdict == "problem" and without.defined and without.value * reported.value > 0:
        # Ranks already bound a row's pull. It misleads only if the finding would not stand without it.
        verdict = "problem" if side_of(reported, 0) and without.has_interval and not side_of(without, 0) else "caution"
    if lone and scatter_matters:
        overturned = without.has_interval and side_of(reported, 0) != side_of(without, 0)
        verdict = "problem" if scatter.lone or (overturned and verdict == "problem") else "caution"
    errors = y[apart] - others.predict(powers(x[apart], scatter.degree))
    return outlier_check(
        verdict,
        "lone" if lone else "apart",
        names(apart[:MOST_FLAGGED]),
        len(apart),
        reported=reported,
        without=without,
        others=others.n,
        side="above" if errors.min() > 0 else "below" if errors.max() < 0 else "from",
        others_r2=others.r_squared,
        leverage=float(line.leverage[apart[0]]),
    )


def spread_check(scatter: Scatter) -> tuple[Check, Floats]:
    """Also the residuals with any unequal spread taken out, for the next check."""
    residuals, facts = scatter.leftovers_at(scatter.examined), {"sampled": scatter.sampled}
    spread = spread_along(scatter.x[scatter.examined], residuals)
    if spread is None:
        return Check("equal_variance", "unknown", "few", facts), residuals
    verdict = thresholds.SPREAD.verdict(spread.p, spread.ratio, len(residuals))
    if verdict in ("ok", "unknown"):
        return Check("equal_variance", verdict, "even" if verdict == "ok" else "few", facts), residuals
    return Check(
        "equal_variance", verdict, "uneven", facts | {"ratio": spread.ratio, "widest": spread.widest}
    ), spread.evened
