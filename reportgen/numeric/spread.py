"""Whether residuals are equally spread along a predictor or between groups."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.inference import f_p_value
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.ranks import midranks, tie_codes
from reportgen.numeric.rounding import is_constant

_ROWS_PER_BAND = 20
_FEWEST_ROWS_IN_BAND = 5
_FEWEST_ROWS_IN_GROUP = 3
_MOST_BANDS = 5


@dataclass(frozen=True)
class Spread:
    sd: Floats
    """In each band of x, from low to high; or in each group, NaN if it is too small."""
    p: float
    evened: Floats
    """The residuals, each divided by its band's standard deviation."""

    @property
    def widest(self) -> str:
        return {0: "low", len(self.sd) - 1: "high"}.get(int(np.nanargmax(self.sd)), "middle")

    @property
    def ratio(self) -> float:
        low, high = float(np.nanmin(self.sd)), float(np.nanmax(self.sd))
        return high / low if low > 1e-9 * high else math.inf


def spread_along(x: Floats, residuals: Floats) -> Spread | None:
    """Tests the distances from each band's median for any difference between bands, a trend, and a bow.

    The p-value is the smallest, times three. Bands are of about equal size, and tied x share one. None without two.
    """
    count = min(max(len(x) // _ROWS_PER_BAND, 2), _MOST_BANDS)
    edges: list[float] = []
    for edge in np.quantile(x, np.arange(1, count) / count, method="lower"):
        edge = edge if edge < x.max() else np.max(x, where=x < edge, initial=-np.inf)
        inside = np.count_nonzero((x <= edge) & (x > (edges[-1] if edges else -np.inf)))
        if min(inside, np.count_nonzero(x > edge)) >= _FEWEST_ROWS_IN_BAND:
            edges.append(float(edge))
    if not edges:
        return None
    shares = midranks(tie_codes(x)) / len(x)
    return _spread(np.searchsorted(edges, x), residuals, [shares[None], np.abs(shares[None] - 0.5)])


def spread_between(groups: Integers, residuals: Floats) -> Spread | None:
    """Brown and Forsythe's test, on roots of the distances. Groups of fewer than three rows count for nothing."""
    usable = np.bincount(groups)[groups] >= _FEWEST_ROWS_IN_GROUP
    codes, band = np.unique(groups[usable], return_inverse=True)
    if len(codes) < 2 or not (found := _spread(band, residuals[usable], [])):
        return None
    sd, evened = np.full(groups.max() + 1, np.nan), residuals / (residuals.std() or 1)
    sd[codes], evened[usable] = found.sd, found.evened
    return Spread(sd, found.p, evened)


def _spread(band: Integers, residuals: Floats, trends: list[Floats]) -> Spread | None:
    counts = np.bincount(band)
    members = np.split(residuals[np.argsort(band, kind="stable")], np.cumsum(counts)[:-1])
    sd = np.array([values.std(ddof=1) for values in members])
    # Roots of the distances are nearly normal, which the F test needs in small samples.
    roots = np.sqrt(np.abs(residuals - np.array([np.median(values) for values in members])[band]))
    if is_constant(roots):
        return None
    means = np.bincount(band, roots) / counts
    between, within = counts @ (means - roots.mean()) ** 2, float(((roots - means[band]) ** 2).sum())
    dfs = len(counts) - 1, len(roots) - len(counts)
    p = [f_p_value(between / dfs[0] / (within / dfs[1]), *dfs) if within else 0.0]
    fits = (fit for trend in trends if (fit := least_squares(trend, roots)).df_model)
    p += [0.0 if fit.exact else f_p_value(fit.f, fit.df_model, fit.df_error) for fit in fits]
    return Spread(sd, min(len(p) * min(p), 1), residuals / np.where(sd > 0, sd, 1)[band])
