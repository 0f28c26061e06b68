"""Checks on a design, whatever the outcome: predictors that repeat each other, and what a model could lack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.modelling.model import Model
from reportgen.analyses.modelling.options import MAX_DEGREE, Formula
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.curve import bends
from reportgen.result import Check, Estimate, Verdict

_MOST_PAIRED = 6
_WIDEST_PRODUCT = 24
_FEWEST_EXAMINED = 10_000


def examined_rows(model: Model, rng: np.random.Generator, most: int = thresholds.EXAMINED_ROWS) -> Integers:
    """All of them, or a sample that is smaller where there is more to try on each row."""
    n, most = model.fit.n, max(most // len(model.design.predictors), _FEWEST_EXAMINED)
    return np.sort(rng.choice(n, most, replace=False)) if n > most else np.arange(n)


def _generalised_inflation(correlations: Floats, places: Sequence[int]) -> float:
    """Fox and Monette's (1992)."""
    block = np.ix_(places, places)
    return float(np.exp(min(sum(np.linalg.slogdet(each[block])[1] for each in correlations), 230)))


def inflation_estimates(model: Model) -> list[Estimate]:
    if not model.design.intercept:
        return []
    found = zip(model.columns, model.fit.variance_inflation.tolist(), strict=True)
    estimates = [Estimate("vif", column.name, max(value, 1)) for column, value in found]
    triangle = np.linalg.inv(model.fit.inverse)
    both = np.array([triangle.T @ triangle, model.fit.inverse @ model.fit.inverse.T])
    return estimates + [
        Estimate("vif", term, _generalised_inflation(both, places), method="generalised")
        for term, places in model.terms.items()
        if all(model.columns[place].name != term for place in places)
    ]


def collinearity_check(model: Model, has_errors: bool) -> Check:
    """Judged among the predictors themselves: that a power or a product resembles its parts does no harm."""
    left_out = [model.design.columns[index] for index in model.dropped]
    gone = [each.name for each in model.design.predictors if not model.places_of(each.name)]
    facts: dict[str, Any] = {
        "constant": [name for name in gone if np.ptp(model.values[name]) <= 1e-14 * np.abs(model.values[name][0])],
        "terms": [column.name for column in left_out if not set(column.names) & set(gone)],
        "inflated": [],
    }
    facts["repeats"] = [name for name in gone if name not in facts["constant"]]
    main: dict[str, list[int]] = {}
    for place, (part, *others) in enumerate(column.parts for column in model.columns):
        if not others and (part.predictor.levels or part.index == 1):
            main.setdefault(part.predictor.name, []).append(place)
    verdict: Verdict = "caution" if left_out else "ok"
    if len(main) > 1 and model.design.intercept and has_errors:
        chosen = [place for places in main.values() for place in places]
        triangle = np.asarray(np.linalg.qr(np.linalg.inv(model.fit.inverse)[:, chosen], mode="r"))
        inverse = np.linalg.inv(triangle)
        both, alpha = np.array([triangle.T @ triangle, inverse @ inverse.T]), model.inference.alpha
        sizes = {
            name: _generalised_inflation(both, list(map(chosen.index, places))) ** (1 / len(places))
            for name, places in main.items()
        }
        mild, strong = thresholds.INFLATED
        unclear = {
            name for name, size in sizes.items() if size >= mild and model.wald("", model.places_of(name)).p >= alpha
        }
        named = sorted(
            (name for name in sizes if sizes[name] >= strong or name in unclear), key=lambda name: -sizes[name]
        )
        entangled = [name for name in named if sizes[name] >= strong]
        together = model.wald("", sorted({place for name in entangled for place in model.places_of(name)}))
        hidden = bool(entangled) and unclear >= set(entangled) and together.p < alpha / 10
        verdict = "problem" if hidden else "caution" if named else verdict
        facts |= {"inflated": named, "largest": max(sizes.values())}
    return Check("collinearity", verdict, "terms", facts, applies=bool(left_out) or len(model.design.predictors) > 1)


@dataclass(frozen=True)
class Addition:
    """Columns that a model might lack."""

    kind: str
    """`curve`, `interaction`, `fitted` or `intercept`."""
    names: tuple[str, ...]
    columns: Floats


def additions(model: Model, fitted: Floats) -> Iterator[Addition]:
    design = model.design
    present = [each for each in design.predictors if model.places_of(each.name)]
    for each in (each for each in present if not each.levels):
        values = model.values[each.name]
        for columns in bends(np.log(values) if each.logged else values, each.degree):
            yield Addition("curve", (each.name,), columns)
    strength = np.abs(model.fit.slopes * model.fit.scales)
    strongest = sorted(present, key=lambda each: -strength[model.places_of(each.name)].max())[:_MOST_PAIRED]
    for pair in combinations((each.name for each in present if each in strongest), 2):
        if set(pair) not in map(set, design.terms):
            first, second = (_first_powers(model, name) for name in pair)
            if 0 < len(first) * len(second) <= _WIDEST_PRODUCT:
                yield Addition("interaction", pair, (first[:, None] * second).reshape(-1, model.fit.n))
    if len(present) > 1:
        yield from (Addition("fitted", (), columns) for columns in bends(fitted, 1)[:1])
    if not design.intercept:
        yield Addition("intercept", (), np.ones((1, model.fit.n)))


def _first_powers(model: Model, name: str) -> Floats:
    own = [index for index, column in enumerate(model.design.columns) if column.names == (name,)]
    columns = model.matrix[own if model.design[name].levels else own[:1]]
    return columns - columns.mean(axis=1, keepdims=True)


@dataclass(frozen=True)
class Misfit:
    addition: Addition
    p: float
    share: float
    """Of what the model leaves unexplained, how much the addition accounts for beyond chance."""
    gain: float
    """In the share of all the variation that is accounted for."""


def worst_misfit(found: Sequence[Misfit], tried: int) -> Misfit | None:
    """With its p-value multiplied by the number that were tried."""
    worst = min(found, key=lambda each: (each.p, -each.share), default=None)
    return worst and replace(worst, p=min(worst.p * tried, 1))


def remedies(options: Formula, model: Model, addition: Addition) -> Iterator[dict[str, Any]]:
    """Changes to the options that might remove a misfit, the simplest first."""
    if addition.kind == "intercept":
        yield {"intercept": True}
    if addition.kind == "interaction":
        yield {"interactions": (*options.interactions, addition.names)}
    curved = addition.names if addition.kind == "curve" else ()
    loggable = [name for name in curved if model.ranges[name][0] > 0 and not options.is_logged(name)]
    outcome = [options.y] if options.logs_outcome and not options.is_logged(options.y) else []
    for names in dict.fromkeys(map(tuple, (loggable, outcome, loggable + outcome))):
        yield from [{"log": (*options.log, *names)}] * bool(names)
    for name, more in ((name, more) for name in curved for more in (1, 2)):
        if options.degree_of(name) + more <= MAX_DEGREE:
            others = {key: power for key, power in options.degree.items() if options.spelt(key) != name}
            yield {"degree": others | {name: options.degree_of(name) + more}}


def misfit_facts(misfit: Misfit, remedy: dict[str, Any] | None) -> dict[str, Any]:
    return {"kind": misfit.addition.kind, "names": misfit.addition.names, "share": misfit.share, "remedy": remedy}


def rare_levels(model: Model) -> list[tuple[str, str]]:
    return [
        (each.name, each.levels[code])
        for each in model.design.predictors
        if each.levels
        for code in np.flatnonzero(np.bincount(model.values[each.name]) < thresholds.FEWEST_IN_LEVEL)
    ]
