"""Analyses that suit a survey's columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.authoring.survey import MOST_LEVELS, Survey
from reportgen.core.problems import InputError, Problem, listed, quoted, suggestion
from reportgen.core.table import Column
from reportgen.data.names import folded
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.least_squares import least_squares

_OUTCOME = re.compile(
    r"\b(y|outcome|target|response|result|score|quality|rating|sales|revenue|profit|price|yield|count|churn(ed)?|survived)$",
    re.IGNORECASE,
)
_MOST_DESCRIBED = 12
_MOST_RELATED = 8
_MOST_PREDICTORS = 6
_FEWEST_ROWS = 3
_SURVEYED_ROWS = 20_000
# A predictor that the earlier ones account for this much of would only blur their coefficients.
_REDUNDANT = 0.75
_EXACT = 1 - 1e-9
_YES = ("1", "true", "yes", "y")


@dataclass(frozen=True)
class Suggestion:
    name: str
    comment: str
    options: dict[str, Any]


def outcome_of(found: Survey, wanted: str | None) -> str | None:
    """Without one that is named or is called like one, there is none: the last column is as likely to be anything."""
    if wanted is None:
        usable = (name for name, column in found.columns.items() if column.kind == "number" or len(column.levels) == 2)
        return next((name for name in usable if _OUTCOME.search(re.sub(r"\(.*\)|[\W_]+", " ", name).strip())), None)
    if not (name := next((name for name in found.columns if folded(name) == folded(wanted)), None)):
        everything = [*found.columns, *(name for names in found.skipped.values() for name in names)]
        raise InputError(
            Problem(f"There is no column {quoted(wanted)}.", suggestion(wanted, everything), found.options["path"])
        )
    column = found.columns[name]
    if column.kind == "date" or len(column.levels) > MOST_LEVELS or len(np.unique(column.values[column.present])) < 2:
        message = f"The column {quoted(name)} cannot be an outcome."
        raise InputError(
            Problem(message, "Name one that varies, and holds numbers or a few levels.", found.options["path"])
        )
    return name


def _two_values(column: Column) -> list[str]:
    """Empty unless it has just two."""
    values = np.unique(column.values[column.present])
    names = column.levels or [repr(value).removesuffix(".0") for value in values[:3].tolist()]
    return list(names) if len(names) == 2 and np.count_nonzero(column.present) > _FEWEST_ROWS else []


def _factors(found: Survey, y: str | None) -> list[str]:
    """The categories with enough rows in each level, among those that have `y`."""
    rows = found.columns[y].present if y else True

    def is_usable(column: Column) -> bool:
        counts = np.bincount(column.values[column.present & rows], minlength=len(column.levels))
        return len(column.levels) <= MOST_LEVELS and counts.min() >= thresholds.FEWEST_IN_LEVEL

    return [name for name in found.of_kind("category") if name != y and is_usable(found.columns[name])]


def _numeric(column: Column, rows: Integers) -> Floats:
    values = column.values[rows]
    if column.kind == "number":
        return np.where(np.isnan(values), np.nanmean(column.values), values)[None]
    return (values == np.arange(1, len(column.levels))[:, None]) * 1.0


def _surveyed(column: Column) -> Integers:
    rows = np.flatnonzero(column.present)
    return rows[:: len(rows) // _SURVEYED_ROWS + 1]


def _strength(found: Survey, y: str, name: str) -> float:
    rows = _surveyed(found.columns[y])
    fit = least_squares(_numeric(found.columns[name], rows), _numeric(found.columns[y], rows)[0])
    return float(np.nan_to_num(fit.r_squared))


def _by_strength(found: Survey, y: str, names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: -_strength(found, y, name))


def _predictors(found: Survey, y: str, room: int) -> tuple[list[str], bool]:
    """Also whether they were picked for how well they go with the outcome."""
    rows = _surveyed(found.columns[y])
    if len(rows) < _FEWEST_ROWS:
        return [], False
    candidates = [
        name
        for name in (*found.of_kind("number"), *_factors(found, y))
        if name != y and found.columns[name].present[rows].mean() > 0.7
    ]
    blocks = {name: _numeric(found.columns[name], rows) for name in candidates}
    if is_picked := len(candidates) > _MOST_PREDICTORS or sum(map(len, blocks.values())) > room:
        candidates = _by_strength(found, y, candidates)
    chosen: list[str] = []
    for name in candidates:
        earlier = np.vstack([np.empty((0, len(rows))), *(blocks[each] for each in chosen)])
        overlap = max(np.nan_to_num(least_squares(earlier, column).r_squared, nan=1) for column in blocks[name])
        if len(chosen) < _MOST_PREDICTORS and len(earlier) + len(blocks[name]) <= max(room, 1) and overlap < _REDUNDANT:
            chosen.append(name)
    return [name for name in found.columns if name in chosen], is_picked


def suggest(found: Survey, y: str | None) -> Iterator[Suggestion]:
    if not found.columns:
        left_out = "; ".join(f"{listed(names)} as {reason}" for reason, names in found.skipped.items())
        remedy = f"Left out: {left_out}. To keep one, name it with --y." if left_out else "Add a column of numbers."
        raise InputError(Problem("No column holds anything to analyse.", remedy, found.options["path"]))
    by_interest = sorted(found.columns, key=lambda name: (name != y, len(found.columns[name].levels) > MOST_LEVELS))
    described = by_interest[:_MOST_DESCRIBED]
    yield Suggestion("summary", "What each column looks like.", {"type": "describe", "columns": described})

    is_category = bool(y and (found.columns[y].kind == "category" or _two_values(found.columns[y])))
    numbers = [name for name in found.of_kind("number") if name != y or not is_category]
    measure = y if y in numbers else next(iter(numbers), None)
    factors = _factors(found, measure or y)
    # A price that follows from the plan leaves no scatter to test against.
    factors = [name for name in factors if not measure or _strength(found, measure, name) < _EXACT]
    if found.time and measure and found.times > 5:
        # As many rows as times and levels make one series for each level.
        series = [{"group": name} for name in factors if len(found.columns[name].levels) * found.times == found.rows]
        options = {"type": "plot", "x": found.time, "y": measure, **next(iter(series), {})}
        yield Suggestion("over_time", "The course over time.", options)
    yield from _correlations(found, numbers, None if is_category else y, [name for name in factors if name != y])
    if y and is_category:
        yield from _for_a_category(found, y, _factors(found, y))
        return
    if measure and factors:
        factor = _by_strength(found, measure, factors)[0]
        two = len(found.columns[factor].levels) == 2
        options = {"type": "t_test" if two else "anova", "y": measure, "group" if two else "between": factor}
        picked = " Of the categories, this one differs most." * (len(factors) > 1)
        yield Suggestion("groups", f"Whether the groups differ.{picked}", options)
    elif len(factors) > 1:
        options = {"type": "crosstab", "x": factors[0], "y": factors[1]}
        yield Suggestion("counts", "Whether the categories go together.", options)
    if y and (chosen := _predictors(found, y, found.rows // 10))[0] and chosen[0] not in ([name] for name in factors):
        # Rows in time are seldom independent.
        errors = {"standard_errors": "hac"} if found.times >= thresholds.ENOUGH_ROWS else {}
        yield Suggestion("model", _model_comment(chosen[1]), {"type": "regression", "y": y, "x": chosen[0], **errors})


def _correlations(found: Survey, numbers: list[str], y: str | None, factors: list[str]) -> Iterator[Suggestion]:
    others = [name for name in numbers if name != y]
    if y and len(others) >= _MOST_RELATED:
        others = _by_strength(found, y, others)
    related = [*filter(None, [y]), *others][:_MOST_RELATED]
    filled_per_row = np.sum([found.columns[name].present for name in related], axis=0)
    if np.count_nonzero(filled_per_row > 1) < _FEWEST_ROWS:
        return
    options: dict[str, Any]
    if len(related) > 2:
        # Nobody has looked at these pairs yet, and among so many some will be curved or have outliers.
        options = {"type": "correlation", "columns": related, "method": "spearman"}
        yield Suggestion("links", "Which numbers rise and fall together, by their ranks.", options)
    elif not y or factors:
        options = {"type": "correlation", "x": others[0], "y": y or others[1]}
        options |= {"group": factors[0]} if factors else {}
        yield Suggestion("link", "Whether the two numbers go together.", options)


def _model_comment(is_picked: bool) -> str:
    picked = " These predictors were picked by looking at the data, which flatters their p-values." * is_picked
    return f"What goes with the outcome.{picked} Keep those that your question is about."


def _for_a_category(found: Survey, y: str, factors: list[str]) -> Iterator[Suggestion]:
    column = found.columns[y]
    if factors:
        yield Suggestion("counts", "The outcome's shares in each group.", {"type": "crosstab", "x": factors[0], "y": y})
    if not (levels := _two_values(column)):
        if numbers := found.of_kind("number"):
            yield Suggestion(
                "groups", "Whether the outcome's groups differ.", {"type": "anova", "y": numbers[0], "between": y}
            )
        return
    counts = np.unique(column.values[column.present], return_counts=True)[1]
    event = next((level for level in levels if level.lower() in _YES), levels[int(counts.argmin())])
    predictors, is_picked = _predictors(found, y, int(counts.min()) // thresholds.EVENTS_PER_COEFFICIENT[0])
    if predictors and counts.min() >= thresholds.FEWEST_IN_LEVEL:
        yield Suggestion(
            "model", _model_comment(is_picked), {"type": "logistic", "y": y, "event": event, "x": predictors}
        )
