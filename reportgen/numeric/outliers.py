"""Rows that stand apart from the rest, found from a trimmed fit so that they cannot mask each other."""

import math

import numpy as np

from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.inference import Inference
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.rounding import NOISE, is_constant, magnitude

_TRIMMED_FIT_ROWS = 2000
_TRIMMED_SHARE = 0.25
_CONCENTRATION_STEPS = 3
_MOST_OUTLYING_SHARE = 0.2


def isolated_rows(predictors: Floats, y: Floats, alpha: float, gap: float) -> Integers:
    """Rows, farthest first, that lie too far from the fit to the others and at least `gap` times as far as any of them.

    Too far means that normal errors would put any row there with probability below `alpha`. The gap separates stray
    values from the end of a long tail. With no predictors, the fit is the centre of y.
    """
    n, parameters = len(y), len(predictors) + 1
    most = min(max(int(_MOST_OUTLYING_SHARE * n), 1), n - parameters - 2)
    if most < 1:
        return np.empty(0, dtype=np.intp)
    distances = np.abs(y - _trimmed_fit(predictors, y))
    distances[distances <= NOISE * magnitude(y)] = 0
    ordered = np.sort(distances)
    farthest = ordered[::-1][: most + 1]
    squares_within = np.cumsum(ordered * ordered)[::-1]
    for count in np.flatnonzero(farthest[:-1] > gap * farthest[1:])[::-1] + 1:
        # Picking several rows after seeing them takes more evidence than picking one.
        critical = Inference(1 - alpha / n / count).critical(n - count - parameters)
        if farthest[count - 1] <= critical * math.sqrt(squares_within[count] / (n - count - parameters)) / 2:
            continue
        apart = distances > farthest[count]
        rest = least_squares(predictors[:, ~apart], y[~apart])
        # The rarer value of a yes/no column is not an outlier, though a lone wild value among equal ones is.
        if is_constant(y[~apart]) and (count > 1 or magnitude(y) <= 1):
            continue
        rows = np.flatnonzero(apart)
        errors = np.abs(y[rows] - rest.predict(predictors[:, rows]))
        confirmed = rows[errors > critical * rest.sigma * np.sqrt(1 + rest.leverage_at(predictors[:, rows]))]
        if len(confirmed):
            return confirmed[np.argsort(-distances[confirmed], kind="stable")]
    return np.empty(0, dtype=np.intp)


def _trimmed_fit(predictors: Floats, y: Floats) -> Floats | float:
    """Least trimmed squares (Rousseeuw and Van Driessen, 2006) from a few fixed starts, at every row."""
    if not len(predictors):
        return float(np.median(y))
    step = -(-len(y) // _TRIMMED_FIT_ROWS)
    some_predictors, some_y = predictors[:, ::step], y[::step]
    keep = len(some_y) - int(_TRIMMED_SHARE * len(some_y))
    starts = [
        least_squares(some_predictors, some_y).residuals,
        some_y - np.median(some_y),
        some_predictors[0] - np.median(some_predictors[0]),
    ]
    fits = []
    for misfit in starts:
        for _ in range(_CONCENTRATION_STEPS):
            # Single precision keeps rounding from deciding between rows that are equally far.
            nearness = (np.abs(misfit) / (magnitude(misfit) or 1)).astype(np.float32)
            nearest = np.argsort(nearness, kind="stable")[:keep]
            fit = least_squares(some_predictors[:, nearest], some_y[nearest])
            misfit = some_y - fit.predict(some_predictors)
        fits.append(fit)
    return min(fits, key=lambda fit: fit.sse).predict(predictors)
