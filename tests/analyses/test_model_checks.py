"""Faults planted in simulated data are found and named, and sound data are left alone."""

import numpy as np
import pytest
from scipy.special import expit

from reportgen.analyses.catalogue import OPTION_MODELS, part
from reportgen.analyses.sample import Streams
from reportgen.core.table import Column, Table

REGRESSION = {"type": "regression", "y": "y", "x": ["a", "b", "g"]}
LOGISTIC = {"type": "logistic", "y": "y", "x": ["a", "b", "g"]}
ONE_WAY = {"type": "anova", "y": "y", "between": "g"}
FACTORIAL = {"type": "anova", "y": "y", "between": ["g", "h"]}
ADJUSTED = {"type": "anova", "y": "y", "between": "g", "covariates": "a"}
MIXED = {"type": "anova", "y": "y", "between": "arm", "within": "visit", "subject": "person"}


class Draw:
    def __init__(self, seed, n):
        self.rng = rng = np.random.default_rng(seed)
        self.n, self.a, self.e = n, rng.normal(size=n), rng.normal(size=n)
        self.b = 0.5 * self.a + rng.normal(size=n)
        self.g, self.h = rng.permutation(np.arange(n) % 3), rng.permutation(np.arange(n) % 5 < 2) * 1
        self.person, self.visit = np.arange(n) // 4, np.arange(n) % 4
        self.arm, self.level = self.person % 2, rng.normal(size=n)[self.person]
        self.plane = self.a - 0.7 * self.b + 0.5 * self.g

    def spikes(self, count, size):
        return size * (np.arange(self.n) < count)

    def events(self, log_odds):
        return (self.rng.uniform(size=self.n) < expit(log_odds)) * 1

    def moved(self, name, values):
        setattr(self, name, values)
        return 0


SOUND = {
    "regression": (REGRESSION, lambda d: d.plane + d.e),
    "regression on a skewed predictor": (REGRESSION, lambda d: d.moved("a", np.exp(d.a / 2)) + d.a + d.e),
    "weighted": (
        REGRESSION | {"weights": "w"},
        lambda d: d.moved("w", d.rng.uniform(1, 20, d.n)) + d.plane + d.e / d.w**0.5,
    ),
    "one way": (ONE_WAY, lambda d: 2 * d.g + d.e),
    "factorial": (FACTORIAL, lambda d: 2 * d.g + 2 * d.g * d.h + d.e),
    "adjusted": (ADJUSTED, lambda d: 2 * d.g + d.a + d.e),
    "mixed": (MIXED, lambda d: d.visit + d.level + d.e),
    "logistic": (LOGISTIC, lambda d: d.events(d.plane - 0.5)),
    "strong logistic": (LOGISTIC, lambda d: d.events(2.5 * d.plane - 1)),
}
FAULTS = {
    "curve": (REGRESSION, lambda d: d.plane + 0.7 * d.b**2 + d.e, "linearity"),
    "interaction": (REGRESSION, lambda d: d.plane + 1.5 * d.a * d.g + d.e, "linearity"),
    "origin": (REGRESSION | {"x": ["a", "b"], "intercept": False}, lambda d: 2 + d.a + d.e, "linearity"),
    "fan": (REGRESSION, lambda d: d.plane + d.e * (0.15 + expit(3 * d.b)), "equal_variance"),
    "wide level": (REGRESSION, lambda d: d.plane + d.e * (1 + 3 * (d.g == 1)), "equal_variance"),
    "outlier": (REGRESSION, lambda d: d.plane + d.e + d.spikes(1, 15), "outliers"),
    "outliers": (REGRESSION, lambda d: d.plane + d.e + d.spikes(4, 12), "outliers"),
    "lever": (REGRESSION, lambda d: d.moved("a", d.a + d.spikes(1, 60)) + d.plane + d.e, "outliers"),
    "twins": (REGRESSION, lambda d: d.moved("b", d.a + 0.02 * d.b) + d.a + d.e, "collinearity"),
    "drift": (
        REGRESSION | {"order_by": "t"},
        lambda d: d.plane + np.convolve(d.e, np.ones(5), "same") / 2,
        "independence",
    ),
    "wide group": (ONE_WAY, lambda d: d.g + d.e * (1 + 3 * (d.g == 1)), "equal_variance"),
    "wide cell": (FACTORIAL, lambda d: d.g + d.e * (1 + 4 * (d.g == 1) * d.h), "equal_variance"),
    "stray value": (ONE_WAY, lambda d: d.g + d.e + d.spikes(1, 15), "outliers"),
    "stray visit": (MIXED, lambda d: d.visit + d.level + d.e + d.spikes(1, 15), "outliers"),
    "skew": (ONE_WAY, lambda d: d.g + d.rng.gamma(0.4, size=d.n), "normality"),
    "own slopes": (ADJUSTED, lambda d: 1.5 * d.g * d.a + d.e, "linearity"),
    "growth": (MIXED, lambda d: d.visit * (1 + 2 * d.level) + d.e, "sphericity"),
    "bent odds": (LOGISTIC, lambda d: d.events(d.plane + 1.2 * d.b**2 - 1.5), "linearity"),
    "joint odds": (LOGISTIC, lambda d: d.events(2.5 * d.a * (d.g - 1)), "linearity"),
    "mislabelled": (
        LOGISTIC,
        lambda d: d.events(3 * d.a) * (d.moved("a", d.a + d.spikes(1, 9)) + 1 - d.spikes(1, 1)),
        "outliers",
    ),
    "threshold": (LOGISTIC, lambda d: (d.a + d.b > 0) * 1, "separation"),
    "certain level": (LOGISTIC, lambda d: d.events(d.plane) * (d.g != 0), "separation"),
    "rare event": (LOGISTIC, lambda d: d.spikes(8, 1), "sample_size"),
}


def verdicts(options, outcome, seed, n):
    draw = Draw(seed, n)
    draw.y, draw.t = outcome(draw), np.arange(n) * 1.0
    columns = {
        name: Column("number", values)
        if values.dtype.kind == "f"
        else Column("category", values, tuple(map(str, range(values.max() + 1))))
        for name, values in vars(draw).items()
        if isinstance(values, np.ndarray)
    }
    kind = options["type"]
    result = part(kind, "compute").compute(OPTION_MODELS[kind](**options), Table(columns, n), Streams(0, ()))
    return {check.name: check.verdict for check in result.checks}


def rows_for(options):
    return 300 if options["type"] == "logistic" else 120


@pytest.mark.parametrize("name", SOUND)
def test_sound_data_seldom_raise_an_alarm(name):
    options, outcome = SOUND[name]
    found = [set(verdicts(options, outcome, seed, rows_for(options)).values()) for seed in range(30)]
    assert sum("problem" in each for each in found) <= 1
    assert sum("caution" in each for each in found) <= 5


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_and_not_blamed_on_another_cause(name):
    options, outcome, check = FAULTS[name]
    found = [verdicts(options, outcome, seed, rows_for(options)) for seed in range(15)]
    assert sum(each.pop(check) in ("caution", "problem") for each in found) >= 13
    assert sum("problem" in each.values() for each in found) <= 3
