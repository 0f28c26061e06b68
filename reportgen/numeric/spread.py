"""Whether residuals are equally spread along a predictor."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.numeric.arrays import Floats
from reportgen.numeric.inference import f_p_value
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.ranks import midranks, tie_codes

_ROWS_PER_BAND = 20
_FEWEST_ROWS_IN_BAND = 5
_MOST_BANDS = 5


@dataclass(frozen=True)
class Spread:
    sd: Floats
    """In each band of x, from low to high."""
    p: float
    evened: Floats
    """The residuals, each divided by its band's standard deviation."""

    @property
    def ratio(self) -> float:
        return float(self.sd.max() / self.sd.min()) if self.sd.min() > 1e-9 * self.sd.max() else math.inf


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
    band = np.searchsorted(edges, x)
    members = [residuals[band == index] for index in range(len(edges) + 1)]
    sd = np.array([values.std(ddof=1) for values in members])
    distances = np.abs(residuals - np.array([np.median(values) for values in members])[band])
    shares = midranks(tie_codes(x)) / len(x)
    designs = [(band == np.arange(1, len(members))[:, None]).astype(float), shares[None], np.abs(shares[None] - 0.5)]
    # Roots of the distances are nearly normal, which the F test needs in small samples.
    fits = [fit for design in designs if (fit := least_squares(design, np.sqrt(distances))).df_model]
    if not fits[0].sst:
        return None
    p = min(len(fits) * min(0.0 if fit.exact else f_p_value(fit.f, fit.df_model, fit.df_error) for fit in fits), 1)
    return Spread(sd, p, residuals / np.where(sd > 0, sd, 1)[band])
