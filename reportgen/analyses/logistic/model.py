"""The declared logistic regression, fitted."""

from dataclasses import dataclass

import numpy as np

from reportgen.analyses.logistic.options import Options
from reportgen.analyses.modelling.model import Model, design_of, rows_of
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.design import Values
from reportgen.numeric.inference import NORMAL, Inference
from reportgen.numeric.logistic import Logit, fit_firth, fit_logit
from reportgen.numeric.standard_errors import Uncertainty


@dataclass(frozen=True)
class Logistic(Model):
    options: Options
    events: Mask
    likelihood: Logit
    """The ordinary fit. Under separation, the coefficients are Firth's instead."""
    log_odds: Floats

    @property
    def is_separated(self) -> bool:
        return self.likelihood.separation != "none"

    def refit(self, rows: Integers | Mask, options: Options | None = None) -> "Logistic | None":
        """None unless both outcomes are left."""
        if self.events[rows].all() or not self.events[rows].any():
            return None
        levels = {each.name: each.levels for each in self.design.predictors}
        return fit_logistic(options or self.options, levels, rows_of(self.values, rows), self.events[rows])


def fit_logistic(options: Options, levels: dict[str, tuple[str, ...]], values: Values, events: Mask) -> Logistic:
    design = design_of(options, levels)
    likelihood = fit_logit(matrix := design.matrix(values), events)
    used = likelihood if likelihood.separation == "none" else fit_firth(matrix, events)
    uncertainty, method = (
        Uncertainty(used.fit, np.eye(used.fit.parameters)),
        "Wald" if used is likelihood else "Firth, Wald",
    )
    inference = Inference(options.confidence)
    return Logistic(
        design, values, matrix, uncertainty, inference, NORMAL, method, options, events, likelihood, used.log_odds
    )
