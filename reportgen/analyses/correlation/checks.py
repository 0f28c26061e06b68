import math
from collections.abc import Callable
from dataclasses import replace

from reportgen.analyses import line_checks
from reportgen.analyses.correlation.measuring import Measurer, correlation_estimate
from reportgen.analyses.line_checks import Scatter
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.correlation import Variable
from reportgen.numeric.least_squares import least_squares
from reportgen.result import Check, Estimate
from reportgen.table import RowName


def examine_pair(
    measurer: Measurer, reported: Estimate, data: Floats, names: Callable[[Integers], list[RowName]]
) -> tuple[Scatter, list[Check]]:
    """`data` has a row each for x, y and any controls, whose part is taken out of the scatter."""
    x, y = (least_squares(data[2:], values).residuals if len(data) > 2 else values for values in data[:2])
    scatter = line_checks.examine(x, y, least_squares(x[None], y), measurer.streams("checks", reported.term))
    method = measurer.options.method[0]
    plain = Measurer(measurer.options.model_copy(update={"method": (method,)}), measurer.streams, 0, permutes=False)

    def refit(rows: Mask) -> Estimate:
        first, second, *controls = (Variable(values[rows]) for values in data)
        found = plain.measure("", first, second, controls)
        if found.obstacle:
            return Estimate(method, "", math.nan)
        return correlation_estimate(found.correlations[method], "", plain.inference)

    linearity = line_checks.linearity_check(scatter)
    if method != "pearson" and linearity.facts.get("shape") in ("rising", "falling"):
        linearity = replace(linearity, verdict="ok", finding="monotone")
    return scatter, [linearity, line_checks.outliers_check(scatter, reported, refit, names, method == "pearson")]
