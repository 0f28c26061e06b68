"""The answers to `predict` and `solve`, in the data's own units."""

import math

import numpy as np

from reportgen.analyses.modelling.model import bounded_exp, exponentiated
from reportgen.analyses.modelling.options import number_in
from reportgen.analyses.modelling.questions import Question, answer_or_nan, mark_extrapolation, points_of
from reportgen.analyses.regression.model import Regression
from reportgen.numeric.arrays import Floats
from reportgen.numeric.prediction import Prediction, solve
from reportgen.numeric.rounding import denoised
from reportgen.result import Estimate


def _weight(model: Regression, question: Question) -> float:
    return number_in(question["row"].get(model.options.weights) or "1")


def predictions(model: Regression, questions: list[Question]) -> list[Estimate]:
    if not questions:
        return []
    mark_extrapolation(questions, model)
    found = model.at(points_of(questions, model), np.array([_weight(model, each) for each in questions]))
    size = abs(model.fit.mean) + abs(model.fit.intercept)
    return [
        model.in_units(model.estimate(name, question["term"], answer_or_nan(question, denoised(value, size)), se))
        for question, value, mean_se, row_se in zip(questions, found.value, found.mean_se, found.row_se, strict=True)
        for name, se in (("fitted", mean_se), ("prediction", row_se))
    ]


def solutions(model: Regression, questions: list[Question]) -> list[Estimate]:
    estimates = [_solution(model, question) for question in questions]
    mark_extrapolation(questions, model)
    return estimates


def _solution(model: Regression, question: Question) -> Estimate:
    y, unknown = model.options.y, next(name for name in model.ranges if name not in question["row"])
    target, logged = number_in(question["row"][y]), model.design[unknown].logged
    question |= {"unknown": unknown, "target": target, "several": False}
    question["given"].insert(0, (y, "" if math.isnan(target) else target))
    if math.isnan(target):
        question |= {"doubt": "blank", "column": y}
    if question["doubt"]:
        return Estimate("solution", question["term"], math.nan)

    def at(scaled: Floats) -> Prediction:
        others = {name: np.full(len(scaled), value) for name, value in question["setting"].items()}
        return model.at(others | {unknown: bounded_exp(scaled) if logged else scaled}, _weight(model, question))

    low, high = map(math.log if logged else float, model.ranges[unknown])
    root = solve(at, math.log(target) if model.logs_outcome else target, low, high, model.critical)
    found = Estimate(
        "solution", question["term"], denoised(root.value, high - low), math.nan, root.low, root.high, "inversion"
    )
    found = exponentiated(found) if logged else found
    question["several"] = bool(root.others)
    question["setting"][unknown] = min(max(found.value, model.ranges[unknown][0]), model.ranges[unknown][1])
    if not found.defined:
        question |= {"doubt": "unreached", "column": unknown}
    return found
