"""Turns columns of any length into layers of bounded size."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.charts.plot import Density, Labels, Layer, Line, Points, Rectangles, Rule, Values

MOST_POINTS = 5000
MOST_STRIP_POINTS = 800
MOST_LABELS = 5

_DENSITY_BINS = (150, 90)
_SPARSE_CELL = 2
# Millions of rows are binned in pieces that fit the processor's cache.
_CHUNK = 1 << 16
_MOST_BARS = 50
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


def cloud(x: Values, y: Values) -> list[Layer]:
    """The points themselves or, of many, their density with the lonely ones still drawn singly."""
    if len(x) <= MOST_POINTS:
        return [Points(x, y)]
    x_range, y_range = ((float(np.fmin.reduce(values)), float(np.fmax.reduce(values))) for values in (x, y))
    columns, rows = _DENSITY_BINS
    cells, counts = np.empty(len(x), np.int16), np.zeros(rows * columns + 1, np.intp)
    for part in (slice(start, start + _CHUNK) for start in range(0, len(x), _CHUNK)):
        own = _bin(y[part], y_range, rows) * columns + _bin(x[part], x_range, columns)
        own[np.isnan(x[part] + y[part])] = rows * columns
        cells[part] = own
        counts += np.bincount(own, minlength=len(counts))
    counts[-1] = 0
    lonely = np.flatnonzero(((counts > 0) & (counts <= _SPARSE_CELL))[cells])
    dense = np.where(counts > _SPARSE_CELL, counts, 0)[:-1].reshape(rows, columns)
    return [Density(dense, x_range, y_range), Points(x[lonely], y[lonely], "faint")]


def _bin(values: Values, extent: tuple[float, float], bins: int) -> Values:
    low, high = extent
    scaled = values - low
    scaled *= bins / (high - low) if high > low else 0
    return np.fmin(scaled, bins - 1, out=scaled).astype(np.int32)


def named_points(x: Values, y: Values, names: Sequence[int | str]) -> list[Layer]:
    """Flagged points, of which the first few are named."""
    if not len(x):
        return []
    texts = tuple(map(str, names[:MOST_LABELS]))
    return [Points(x[:MOST_POINTS], y[:MOST_POINTS], "flagged"), Labels(x[: len(texts)], y[: len(texts)], texts)]


def evenly(count: int, most: int) -> Values:
    """At most this many positions, evenly spread and with both ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def strip(ordered: Values, at: float, depth: float) -> Points:
    """Sorted values along x, staggered so that they do not hide each other. Of many, evenly spaced quantiles."""
    shown = ordered[evenly(len(ordered), MOST_STRIP_POINTS)]
    return Points(shown, at + depth * stagger(len(shown)))


def stagger(count: int) -> Values:
    """Offsets between -0.5 and 0.5 in which neighbours are always far apart."""
    return (np.arange(count) * _GOLDEN_RATIO + 0.5) % 1 - 0.5


def segments(x_from: Values, y_from: Values, x_to: Values, y_to: Values) -> tuple[Values, Values]:
    gap = np.full(len(x_from), np.nan)
    return np.column_stack([x_from, x_to, gap]).ravel(), np.column_stack([y_from, y_to, gap]).ravel()


def interval_mark(value: float, low: float, high: float, at: float) -> list[Layer]:
    """A horizontal interval with its estimate. An open end runs off the plot."""
    point = Points(np.array([value]), np.array([at]), "estimate")
    return [Line(np.array([low, high]), np.array([at, at]), "estimate"), point]


def forest(value: Values, low: Values, high: Values, null: float = 0.0) -> tuple[Layer, ...]:
    """Horizontal intervals at 0, 1, 2 and so on, against the value of no effect."""
    at = np.arange(len(value), dtype=float)
    return Rule("x", null), Line(*segments(low, at, high, at), "estimate"), Points(value, at, "estimate")


def histogram(ordered: Values) -> Rectangles:
    """Bins of a round width near Freedman and Diaconis's. Whole numbers never fall on an edge."""
    n, low, high = len(ordered), float(ordered[0]), float(ordered[-1])
    span = (high - low) or abs(high) or 1.0
    by_spread = 2 * (ordered[3 * n // 4] - ordered[n // 4]) / n ** (1 / 3)
    width = round_width(max(min(by_spread or math.inf, span / (math.log2(n) + 1)), span / _MOST_BARS))
    probes = ordered[evenly(n, 1000)]
    shift = 0.0
    if width <= 10 and np.all(probes == np.round(probes)):
        width, shift = max(width, 1), 0.5
    # The slack keeps a value that is on an edge in decimal from slipping under it in binary.
    slack = 1e-9 * width
    first, last = (math.floor((end + shift + slack) / width) for end in (low, high))
    edges = (first + np.arange(last - first + 2, dtype=float)) * width - shift
    counts = np.diff(ordered.searchsorted(edges[1:-1] - slack), prepend=0, append=n)
    return Rectangles(edges[:-1], edges[1:], np.zeros(len(counts)), counts, "bar")


def round_width(width: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(width))
    return power * next(step for step, limit in ((1, 1.4), (2, 3.2), (5, 7.1), (10, 11)) if width / power < limit)


def box(ordered: Values, quartiles: Sequence[float], at: float, depth: float) -> list[Layer]:
    """Tukey's box plot along x: whiskers reach the last values within 1.5 box lengths."""
    q1, median, q3 = quartiles
    first, end = ordered.searchsorted(q1 - 1.5 * (q3 - q1)), ordered.searchsorted(q3 + 1.5 * (q3 - q1), "right")
    beyond = np.concatenate([_visibly_distinct(ordered[:first]), _visibly_distinct(ordered[end:])])
    bottom, top = at - depth / 2, at + depth / 2
    return [
        Line(np.array([min(ordered[first], q1), max(ordered[end - 1], q3)]), np.array([at, at]), "box"),
        Rectangles(np.array([q1]), np.array([q3]), np.array([bottom]), np.array([top]), "box"),
        Line(np.array([median, median]), np.array([bottom, top]), "estimate"),
        Points(beyond, np.full(len(beyond), at)),
    ]


def _visibly_distinct(ordered: Values) -> Values:
    if len(ordered) <= MOST_STRIP_POINTS:
        return ordered
    places = _bin(ordered, (ordered[0], ordered[-1]), MOST_STRIP_POINTS)
    return ordered[np.diff(places, append=MOST_STRIP_POINTS) > 0]


def envelope(x: Values, y: Values) -> tuple[Values, Values]:
    """A series in order of x, cut to the lowest and highest point of each short stretch: it draws the same."""
    if len(x) <= MOST_POINTS:
        return x, y
    stretches = np.flatnonzero(np.diff(_bin(x, (x[0], x[-1]), MOST_POINTS // 2), prepend=-1))
    extremes = np.column_stack([np.minimum.reduceat(y, stretches), np.maximum.reduceat(y, stretches)])
    return np.repeat(x[stretches], 2), extremes.ravel()
