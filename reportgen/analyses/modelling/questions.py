"""The points at which `predict` and `solve` read a model, and whether the data reach them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.analyses.modelling.model import Model
from reportgen.analyses.modelling.options import Formula, level_named, number_in
from reportgen.core.table import Table
from reportgen.numeric.arrays import Floats
from reportgen.result import Check, Verdict

Question = dict[str, Any]


def questions_of(options: Formula, key: str, table: Table, model: Model) -> list[Question]:
    """Each has its `term`, its values as `given` and as a `setting`, and a `doubt` if it cannot be answered."""
    rows, questions = options.asked(key, table), []
    names = table.companions[key].row_names(range(len(rows))) if key in table.companions else []
    for number, row in enumerate(rows, 1):
        question: Question = {"term": str(number), "row": row, "given": [], "setting": {}, "doubt": None}
        question["name"] = names[number - 1] or None if names and isinstance(names[number - 1], str) else None
        for predictor in (each for each in model.design.predictors if each.name in row):
            name, text = predictor.name, row[predictor.name]
            value = level_named(text, predictor.levels) if predictor.levels else number_in(text) if text else None
            shown = text if value is None else predictor.levels[int(value)] if predictor.levels else value
            question["given"].append((name, shown))
            question["setting"][name] = value
            if value is None:
                question |= {"doubt": "level" if text else "blank", "column": name}
        questions.append(question)
    return questions


def points_of(questions: Sequence[Question], model: Model) -> Mapping[str, Floats]:
    """Values that are unknown are filled from the first row, to keep the arithmetic clean."""
    return {
        name: np.array([values[0] if (own := each["setting"].get(name)) is None else own for each in questions], float)
        for name, values in model.values.items()
    }


def mark_extrapolation(questions: Sequence[Question], model: Model) -> None:
    """Beyond one predictor's range; or within each, but farther from the centre of them all than any row is."""
    if not (asked := [each for each in questions if not each["doubt"]]):
        return
    points = points_of(asked, model)
    rows = model.design.matrix(points)
    joint = np.asarray(model.departures(rows).any(axis=0))
    if len(model.design.predictors) > 1:
        reach = (model.fit.leverage / (1 if model.fit.roots is None else model.fit.roots**2)).max()
        joint |= model.fit.leverage_at(rows) > reach * (1 + 1e-9)
    for place, question in enumerate(asked):
        beyond = [name for name, (low, high) in model.ranges.items() if not low <= points[name][place] <= high]
        if beyond or joint[place]:
            question |= {"doubt": "range", "column": beyond[0]} if beyond else {"doubt": "joint"}


def is_answered(question: Question) -> bool:
    return question["doubt"] in (None, "range", "joint")


def answer_or_nan(question: Question, value: float) -> float:
    return float(value) if is_answered(question) else math.nan


def extrapolation_check(predictions: Sequence[Question], solutions: Sequence[Question] = ()) -> Check:
    doubts = {each["doubt"] for each in (*predictions, *solutions)} - {None}
    verdict: Verdict = "problem" if doubts - {"blank"} else "caution" if doubts else "ok"
    return Check("extrapolation", verdict, "range", applies=bool(predictions or solutions))
