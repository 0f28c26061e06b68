"""A plot as plain data: layers of plot-sized arrays, each with a role that decides its style."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Values = NDArray[Any]
Role = Literal[
    "data",
    "faint",
    "flagged",
    "estimate",
    "interval",
    "crowd",
    "smooth",
    "reference",
    "contour",
    "confidence",
    "prediction",
    "bar",
    "box",
]


@dataclass(frozen=True)
class Points:
    x: Values
    y: Values
    role: Role = "data"
    series: int | None = None


@dataclass(frozen=True)
class Line:
    """NaN breaks it into pieces. A `contour` is cut off at the axes rather than stretching them."""

    x: Values
    y: Values
    role: Role
    series: int | None = None


@dataclass(frozen=True)
class Band:
    x: Values
    low: Values
    high: Values
    role: Role


@dataclass(frozen=True)
class Rectangles:
    left: Values
    right: Values
    bottom: Values
    top: Values
    role: Role
    series: int | None = None


@dataclass(frozen=True)
class Rule:
    """A line right across the plot, at this value of this axis."""

    axis: Literal["x", "y"]
    at: float
    role: Role = "reference"


@dataclass(frozen=True)
class Density:
    counts: Values
    """The first row is the lowest."""
    x: tuple[float, float]
    y: tuple[float, float]


@dataclass(frozen=True)
class Heat:
    """A square of correlations on two category axes; NaN is left blank."""

    values: Values


@dataclass(frozen=True)
class Labels:
    x: Values
    y: Values
    texts: tuple[str, ...]
    role: Role = "flagged"


Layer = Points | Line | Band | Rectangles | Rule | Density | Heat | Labels


@dataclass(frozen=True)
class Scale:
    kind: Literal["number", "count", "date", "category", "ratio"] = "number"
    """On a `ratio` scale the values are logarithms, and the ticks name the ratios."""
    levels: tuple[str, ...] = ()
    """At 0, 1, 2 and so on; from the top on a vertical axis."""
    limits: tuple[float, float] | None = None
    last_tick: float | None = None


@dataclass(frozen=True)
class Plot:
    layers: tuple[Layer, ...]
    x: Scale = Scale()
    y: Scale = Scale()


@dataclass(frozen=True)
class Key:
    """An entry of a legend."""

    text: str
    mark: Literal["point", "line", "area"]
    role: Role
    series: int | None = None


@dataclass(frozen=True)
class Chart:
    """A plot with its words and its printed size in millimetres."""

    plot: Plot
    x_label: str
    y_label: str
    width: float
    height: float
    legend: tuple[Key, ...] = ()
