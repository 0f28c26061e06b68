"""What a model says in the data's own units: its effect, its course, and the answers to `predict` and `solve`."""

import math
from typing import Any

import numpy as np

from reportgen import numerals
from reportgen.analyses.regression.model import Model, to_scale, to_units
from reportgen.numeric.curve import shape_of
from reportgen.numeric.prediction import solve
from reportgen.numeric.rounding import denoised
from reportgen.result import Check, Estimate

# A logged predictor's effect is told per rise of this share.
PROPORTIONAL_STEP = 0.1


def effect(model: Model, low: float, high: float) -> tuple[Estimate, float]:
    """The change in y for one step of x, as a percentage if y is logged; and that step."""
    options, slope = model.options, model.coefficients[1]
    step = 1.0 if high - low >= 1 else 10.0 ** numerals.power_of((high - low) / 2)
    scaled = np.array([slope.value, slope.low, slope.high])
    scaled *= math.log1p(PROPORTIONAL_STEP) if options.is_logged(options.x[0]) else step
    value, first, second = (
        100 * np.expm1(np.minimum(scaled, 200)) if options.is_logged(options.y) else scaled
    ).tolist()
    return Estimate("effect", slope.term, value, math.nan, first, second, slope.method), step


def course(model: Model) -> dict[str, Any]:
    """Of a curve: its shape, its ends and where it turns."""
    options, grid = model.options, np.linspace(model.x.min(), model.x.max(), 2001)
    heights = model.at(grid).value
    shape = shape_of(heights)
    turn = grid[[heights.argmax() if shape == "peak" else heights.argmin()]]
    first, last = to_units(options, options.y, heights[[0, -1]]).tolist()
    return {"shape": shape, "turn": float(to_units(options, options.x[0], turn)[0]), "first": first, "last": last}


def answers(model: Model, low: float, high: float) -> tuple[list[Estimate], Check, list[int]]:
    """Also whether they stay within the data, and which solutions are only the lowest of several."""
    options, x, y = model.options, model.options.x[0], model.options.y
    estimates, targets = [], options.targets("predict")
    found = model.at(to_scale(options, x, np.array(targets, dtype=float)))
    for number, (value, mean_se, row_se) in enumerate(zip(found.value, found.mean_se, found.row_se, strict=True), 1):
        value = denoised(value, abs(model.fit.mean) + abs(model.fit.intercept))
        pairs = (("fitted", mean_se), ("prediction", row_se))
        estimates += [model.in_units(model.estimate(name, str(number), value, se), y) for name, se in pairs]
    unreached, several = [], []
    for number, target in enumerate(options.targets("solve"), 1):
        first, last = float(model.x.min()), float(model.x.max())
        root = solve(model.at, float(to_scale(options, y, np.array(target))), first, last, model.critical)
        solution = Estimate(
            "solution", str(number), denoised(root.value, last - first), math.nan, root.low, root.high, "inversion"
        )
        estimates.append(model.in_units(solution, x))
        unreached += [] if solution.defined else [target]
        several += [number] if root.others else []
    outside = {"predict": [target for target in targets if not low <= target <= high], "solve": unreached}
    check = Check(
        "extrapolation", "problem" if any(outside.values()) else "ok", "range", outside, applies=bool(estimates)
    )
    return estimates, check, several
