"""Rows that stand apart from the rest, found from a trimmed fit so that they cannot mask each other."""

import math

import numpy as np

from reportgen.numeric.arrays import Floats, Integers, chunks
from reportgen.numeric.inference import Inference
from reportgen.numeric.least_squares import Fit, least_squares
from reportgen.numeric.residuals import influence
from reportgen.numeric.rounding import NOISE, is_constant, magnitude

_TRIMMED_FIT_ROWS = 2000
_MEDIAN_ROWS = 200_000
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
_TRIMMED_SHARE = 0.25
_CONCENTRATION_STEPS = 3
_MOST_OUTLYING_SHARE = 0.2

# Where most values are the same, as in daily snowfall, the steps between the others are gaps of no meaning.
_GAP_AMONG_EQUALS = 10

_MEDIAN_DEVIATE = 0.6745
# Outliers smear their neighbours' residuals, so it takes less to be a suspect than to be confirmed.
_SUSPICION = 5
_SMEARING = 1.15
_CROWDED = 200
_FEWEST_IN_CROWD = 10


def isolated_rows(predictors: Floats, y: Floats, alpha: float, gap: float) -> Integers:
    """Rows, farthest first, that lie too far from the fit to the others and at least `gap` times as far as any of them.

    Too far means that normal errors would put any row there with probability below `alpha`. The gap separates stray
    values from the end of a long tail. With no predictors, the fit is the centre of y.
    """
    n, parameters = len(y), len(predictors) + 1
    most = min(max(int(_MOST_OUTLYING_SHARE * n), 1), n - parameters - 2)
    if most < 1:
        return np.empty(0, dtype=np.intp)
    residuals = _trimmed_residuals(predictors, y)
    noise = NOISE * magnitude(y)

    def distances_at(rows: Integers | slice) -> Floats:
        distances = np.abs(residuals[rows])
        distances[distances <= noise] = 0
        return distances

    upper_half = np.sort(distances_at(_spread_over(n)))
    upper_half = upper_half[len(upper_half) // 2 :]
    gap = gap if upper_half[0] else _GAP_AMONG_EQUALS
    # A gap among all rows is one among some of them too, so only the rows from their first gap on need sorting.
    floor = upper_half[next(iter(np.flatnonzero(upper_half[1:] > gap * upper_half[:-1])), -1)]
    beyond, squares_below = [], 0.0
    for distances in map(distances_at, chunks(n)):
        beyond.append(distances[far := distances >= floor])
        distances[far] = 0
        squares_below += float(distances @ distances)
    ordered = np.sort(np.concatenate(beyond))
    farthest, squares_within = ordered[::-1][: most + 1], (squares_below + np.cumsum(ordered**2))[::-1]
    counts = np.flatnonzero(farthest[:-1] > gap * farthest[1:])[::-1] + 1
    for count in counts:
        # Picking several rows after seeing them takes more evidence than picking one.
        critical = Inference(1 - alpha / n / count).critical(n - count - parameters)
        if farthest[count - 1] <= critical * math.sqrt(squares_within[count] / (n - count - parameters)) / 2:
            continue
        apart = np.abs(residuals) > max(farthest[count], noise)
        rest = least_squares(predictors[:, ~apart], y[~apart])
        # The rarer value of a yes/no column is not an outlier, though a lone wild value among equal ones is.
        if is_constant(y[~apart]) and (count > 1 or magnitude(y) <= 1):
            continue
        rows = np.flatnonzero(apart)
        errors = np.abs(y[rows] - rest.predict(predictors[:, rows]))
        confirmed = rows[errors > critical * rest.sigma * np.sqrt(1 + rest.leverage_at(predictors[:, rows]))]
        if 2 * len(confirmed) >= count:
            return confirmed[np.argsort(-distances_at(confirmed), kind="stable")]
    cluster = _beyond_a_valley(residuals, upper_half[0] / _MEDIAN_DEVIATE, most)
    return cluster[np.argsort(-distances_at(cluster), kind="stable")]


def outlying_residuals(predictors: Floats, y: Floats, fit: Fit, alpha: float, gap: float) -> Integers:
    """The same for a fit with levels, weights or many predictors, which trimming would take apart.

    Suspects are found among its residuals, and then held against the fit to the other rows.
    """
    if fit.exact or fit.df_error < 4:
        return np.empty(0, dtype=np.intp)
    standardised = np.nan_to_num(influence(fit).standardised)
    scores = standardised / np.sqrt(np.maximum(1 - standardised**2 / fit.df_error, 1e-12))
    rows = isolated_rows(np.empty((0, fit.n)), scores, alpha * _SUSPICION, gap / _SMEARING)
    if not 0 < len(rows) < fit.df_error - 2:
        return rows[:0]
    others, roots = np.delete(np.arange(fit.n), rows), np.ones(fit.n) if fit.roots is None else fit.roots
    rest = least_squares(
        predictors[:, others], y[others], None if fit.roots is None else roots[others] ** 2, fit.has_intercept
    )
    if rest.df_model < fit.df_model:
        return rows[:0]
    errors = np.abs(y[rows] - rest.predict(predictors[:, rows]))
    errors /= np.sqrt(roots[rows] ** -2 + rest.leverage_at(predictors[:, rows]))
    critical = Inference(1 - alpha / fit.n / len(rows)).critical(rest.df_error)
    return rows[errors > max(critical * rest.sigma, gap * magnitude(rest.residuals), NOISE * magnitude(y * roots))]


def _beyond_a_valley(residuals: Floats, sd: float, most: int) -> Integers:
    """A second crowd of rows. Among thousands, the two crowds' fringes meet, and there is no gap but only a dip."""
    if not (sd > 0 and len(residuals) >= _CROWDED):
        return np.empty(0, dtype=np.intp)
    # In steps of half an SD on each side, from 1 to 20 of them.
    clipped = (np.clip(residuals[part], -20.2 * sd, 20.2 * sd) for part in chunks(len(residuals)))
    steps = sum(np.bincount((each / (sd / 2)).astype(np.intp) + 40, minlength=81) for each in clipped)
    for side in (1, -1):
        counts = np.asarray(steps)[::side][42:80]
        for place in range(4, len(counts) - 1):
            peak = place + 1 + int(counts[place + 1 :].argmax())
            crowd, inside = counts[max(peak - 2, place + 1) : peak + 3].sum(), counts[place - 4 : place].sum()
            # A tail, even a long one of whole numbers, thins out: no stretch of it holds more than one before.
            if crowd > max(inside, _FEWEST_IN_CROWD) and 5 * counts[place] < counts[peak]:
                deepest = place + int(counts[place : peak + 1].argmin())
                if len(rows := np.flatnonzero(side * residuals > (1.25 + deepest / 2) * sd)) <= most:
                    return rows
    return np.empty(0, dtype=np.intp)


def _spread_over(n: int) -> Integers | slice:
    """All rows or, of very many, some at uneven steps, which cannot fall in with a pattern in the file."""
    return slice(None) if n <= _MEDIAN_ROWS else (np.arange(_MEDIAN_ROWS) * _GOLDEN_RATIO % 1 * n).astype(np.intp)


def _trimmed_residuals(predictors: Floats, y: Floats) -> Floats:
    """From least trimmed squares (Rousseeuw and Van Driessen, 2006) with a few fixed starts, at every row."""
    if not len(predictors):
        return y - np.median(y[_spread_over(len(y))])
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
    fitted = min(fits, key=lambda fit: fit.sse).predict(predictors)
    return np.subtract(y, fitted, out=fitted)
