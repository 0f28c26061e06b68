"""What a model says of each predictor, as differences that a reader can picture.

A predictor in an interaction has no one effect, so it gets one for each setting of the others in it.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from reportgen.analyses.modelling.model import Model
from reportgen.core.colours import SERIES_COLOURS
from reportgen.numeric.arrays import Floats, Mask
from reportgen.numeric.curve import shape_of
from reportgen.numeric.design import Predictor
from reportgen.result import Estimate, KeyEstimate
from reportgen.text import numerals

# A logged predictor's effect is told per rise of this share.
PROPORTIONAL_STEP = 0.1
_MOST_SETTINGS = 12
_MOST_DRAWN = 30

Setting = dict[str, float]


def _quartiles(model: Model, name: str) -> list[float]:
    """Observed values. Where the two are the same, the extremes."""
    values = model.values[name].copy()
    first, third = (round(share * (len(values) - 1)) for share in (0.25, 0.75))
    # numpy selects one place several times faster than two at once.
    values.partition(third)
    high = float(values[third])
    values[: third + 1].partition(first)
    low = float(values[first])
    return [low, high] if low < high else list(dict.fromkeys(model.ranges[name]))


def _marks(model: Model, predictor: Predictor) -> list[float]:
    return list(range(len(predictor.levels))) or _quartiles(model, predictor.name)


def _described(model: Model, setting: Setting) -> list[tuple[str, str | float]]:
    return [(name, levels[int(at)] if (levels := model.design[name].levels) else at) for name, at in setting.items()]


def model_facts(
    model: Model, preferred: list[str], in_words: Callable[[Estimate], Estimate], steps_by_spread: bool = False
) -> dict[str, Any]:
    """What the wording of any model needs. `in_words` takes an effect to the scale on which it is told."""
    entries = _effects_of(model, steps_by_spread)
    conditional = [effect["told"] for entry in entries for effect in entry["effects"] if effect["at"]]
    for effect in (effect for entry in entries for effect in entry["effects"]):
        effect["told"] = in_words(effect["told"])
    lead = _leading(entries, preferred)
    return {
        "effects": entries,
        "conditional": conditional,
        "lead": lead,
        "drawn": _drawn(entries),
        "curves": _curve_subject(model, entries, lead),
        "terms": [column.name for column in model.columns],
        "parts": model.described_columns(),
        "references": {each.name: each.levels[0] for each in model.design.predictors if each.levels},
        "ranges": model.ranges,
    }


def _effects_of(model: Model, steps_by_spread: bool) -> list[dict[str, Any]]:
    """An entry for each predictor that is in the fit. A step is 1 where it can be, or else follows the spread."""
    predictors = [each for each in model.design.predictors if model.places_of(each.name)]
    marks = {each.name: _marks(model, each) for each in predictors}
    entries = []
    for predictor in predictors:
        name, places = predictor.name, model.places_of(predictor.name)
        joint = [place for place in places if len(model.columns[place].parts) > 1]
        moderators = list(dict.fromkeys(other for at in joint for other in model.columns[at].names if other != name))
        own = [place for place in places if place not in joint]
        # Without an intercept, each of the first category's levels has a coefficient of its own.
        test = model.wald(name, own, of_equality=True) if len(own) == len(predictor.levels) else None
        entry: dict[str, Any] = {
            "name": name,
            "kind": "levels" if predictor.levels else "curve" if len(own) > 1 else "slope",
            "logged": predictor.logged,
            "test": test if test and not joint else model.wald(name, places),
            "moderators": moderators,
            "interaction": model.wald(name, joint) if joint else None,
            "step": _step(model, name, marks[name], steps_by_spread),
            "range": model.ranges.get(name),
        }
        while len(moderators) > 1 and math.prod(len(marks[other]) for other in moderators) > _MOST_SETTINGS:
            moderators = moderators[:-1]
        settings = list(product(*(marks[other] for other in moderators)))[:_MOST_SETTINGS]
        entry["effects"] = [
            effect
            for setting in settings
            for effect in _contrasts(model, entry, marks[name], dict(zip(moderators, setting, strict=True)))
        ]
        entry["course"] = _course(model, name) if entry["kind"] == "curve" and not joint else None
        entries += [entry] if entry["effects"] else []
    return entries


def _step(model: Model, name: str, marks: list[float], by_spread: bool) -> float:
    if name not in model.ranges:
        return 1.0
    low, high = model.ranges[name]
    if by_spread:
        return 10.0 ** numerals.power_of(marks[-1] - marks[0])
    return 1.0 if high - low >= 1 else 10.0 ** numerals.power_of((high - low) / 2)


def _contrasts(model: Model, entry: dict[str, Any], marks: list[float], setting: Setting) -> Iterator[dict[str, Any]]:
    """Each level against the first, or the upper quartile against the lower."""
    name, points = entry["name"], np.array(marks)
    rows = model.design.at(
        {name: points} | {key: np.full(len(points), at) for key, at in setting.items()}, model.averages
    )
    differences = rows[:, 1:] - rows[:, :1]
    # A predictor that was left out for repeating this one moves with it, and is not held fixed.
    own = [name in model.design.columns[index].names for index in model.dropped]
    unknown = model.departures(differences, are_differences=True)[np.array(own, dtype=bool)].any(axis=0)
    weights = differences[model.fit.kept]
    values, errors = model.fit.slopes @ weights, model.uncertainty.of_combinations(weights)
    values[np.abs(values) <= 1e-13 * (np.abs(model.fit.slopes) @ np.abs(weights))] = 0
    at, start = _described(model, setting), _described(model, {name: marks[0]})[0][1]
    for place in np.flatnonzero(~unknown):
        end, per_step = _described(model, {name: marks[place + 1]})[0][1], 1.0
        if entry["kind"] == "slope":
            length = math.log(marks[1] / marks[0]) if entry["logged"] else marks[1] - marks[0]
            per_step = (math.log1p(PROPORTIONAL_STEP) if entry["logged"] else entry["step"]) / length
        term = f"{name}[{end} - {start}]" if entry["kind"] == "levels" else name
        term += " | " * bool(at) + ", ".join(f"{key}[{value}]".replace(".0]", "]") for key, value in at)
        span = model.estimate("effect", term, values[place], errors[place])
        told = model.estimate("effect", term, values[place] * per_step, errors[place] * per_step)
        marked = {"from": marks[0], "to": marks[place + 1], "setting": setting}
        yield {"start": start, "end": end, "at": at, "span": span, "told": told, "p": model.p_value(span), **marked}


def _course(model: Model, name: str) -> dict[str, Any]:
    """Of a curve: its shape, and where it turns."""
    grid = grid_of(model, name, 2001)
    heights = model.at({name: grid}).value
    shape = shape_of(heights)
    return {"shape": shape, "turn": float(grid[heights.argmax() if shape == "peak" else heights.argmin()])}


def grid_of(model: Model, name: str, count: int, rows: Mask | slice = slice(None)) -> Floats:
    values = model.values[name][rows]
    return (np.geomspace if model.design[name].logged else np.linspace)(values.min(), values.max(), count)


def _leading(entries: list[dict[str, Any]], preferred: list[str]) -> dict[str, Any] | None:
    """The predictor that the headline is about: one that the spec cares about, or else the clearest."""

    def clarity(entry: dict[str, Any]) -> tuple[bool, float, float]:
        p, f = (0.0 if math.isnan(each) else each for each in (1 - entry["test"].p, entry["test"].statistic))
        return entry["name"] in preferred, p, f * entry["test"].df[0]

    lead = max(entries, key=clarity, default=None)
    # How a slope differs between levels is easier to take in than how a difference of levels slopes.
    slopes = (each for each in entries if lead and each["name"] in lead["moderators"] and each["kind"] == "slope")
    return next(slopes, lead) if lead and lead["kind"] == "levels" else lead


def _drawn(entries: list[dict[str, Any]]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Of many, the clearest, still in the model's order."""
    pairs = [(entry, effect) for entry in entries for effect in entry["effects"]]
    clearest = np.argsort([effect["p"] for _, effect in pairs], kind="stable")[:_MOST_DRAWN]
    return [pairs[place] for place in sorted(clearest)]


def _curve_subject(model: Model, entries: list[dict[str, Any]], lead: dict[str, Any] | None) -> dict[str, Any] | None:
    """The number along which the fit is worth drawing, and the predictor that splits it into several curves."""
    numbers = [each for each in entries if each["kind"] != "levels"]
    others = [each for each in model.design.predictors if each.levels]
    is_whole = len(numbers) == 1 and len(model.design.predictors) == 1 + len(others) <= 2
    shaped = [each for each in numbers if is_whole or each["moderators"] or each["kind"] == "curve"]
    if not (chosen := next((each for each in shaped if each is lead), next(iter(shaped), None))):
        return None
    by = next(iter(chosen["moderators"] or [each.name for each in others if is_whole]), None)
    if by and len(model.design[by].levels) > len(SERIES_COLOURS):
        return None
    marks = _marks(model, model.design[by]) if by else []
    series = [_described(model, {by: mark})[0] for mark in marks] if by else []
    return {"name": chosen["name"], "by": by, "marks": marks, "series": series, "is_whole": is_whole}


def key_estimates(model: Model, matters: dict[str, dict[str, Any]]) -> tuple[KeyEstimate, ...]:
    """The coefficients that mean something singly: no lower power, and no level's at a moderator's zero."""
    keys = []
    for column in model.columns:
        first, names = column.parts[0], set(column.names)
        larger = [other for other in model.columns if names < set(other.names)]
        moderators = [model.design[name] for other in larger for name in other.names if name not in names]
        is_lower_power = not first.predictor.levels and model.columns[model.terms[column.term][-1]] is not column
        if (len(names) > 1 or not is_lower_power) and all(each.levels for each in moderators):
            categories = dict.fromkeys([*(part.predictor for part in column.parts), *moderators])
            basis = tuple(f"{each.name}[{each.levels[0]}]" for each in categories if each.levels)
            weighed = matters.get(column.name, {}).get("class")
            keys.append(KeyEstimate("coefficient", column.name, model.df, basis, weighed))
    return tuple(sorted(keys, key=lambda key: key.matters is None))


def as_percentage(estimate: Estimate) -> Estimate:
    """A difference of logarithms."""
    value, low, high = (100 * np.expm1(np.minimum([estimate.value, estimate.low, estimate.high], 200))).tolist()
    return Estimate(estimate.name, estimate.term, value, math.nan, low, high, estimate.method)
