"""Planted faults are found and named alone; sound data are left in peace."""

import numpy as np
import pytest

from reportgen.analyses.regression.compute import compute
from reportgen.analyses.regression.options import Options
from reportgen.analyses.sample import Streams
from reportgen.core.table import Column, Table


def drifting(noise, rho):
    for i in range(1, len(noise)):
        noise[i] = rho * noise[i - 1] + np.sqrt(1 - rho**2) * noise[i]
    return noise


def with_cluster(x, noise):
    x[: len(x) // 15] = 2 + noise[: len(x) // 15] / 30
    return noise - 9 * (np.arange(len(x)) < len(x) // 15)


SHAPES = {
    "clean": (None, lambda rng, x, e: e),
    "heavy tails": (None, lambda rng, x, e: rng.standard_t(7, len(x))),
    "skewed errors": (None, lambda rng, x, e: rng.exponential(size=len(x))),
    "counts": (None, lambda rng, x, e: rng.poisson(0.4, len(x))),
    "slight fan": (None, lambda rng, x, e: e * (1 + 0.2 * x)),
    "logarithm": ("linearity", lambda rng, x, e: e + 3 * np.log(x + 0.01)),
    "wave": ("linearity", lambda rng, x, e: e + 2 * np.sin(15 * x)),
    "step": ("linearity", lambda rng, x, e: e + 5 * (x > 0.4)),
    "shrinking fan": ("equal_variance", lambda rng, x, e: e * (2.2 - 2 * x)),
    "masking cluster": ("outliers", lambda rng, x, e: with_cluster(x, e)),
    "drift": ("independence", lambda rng, x, e: drifting(e, 0.6)),
}


@pytest.mark.parametrize("n", [150, 3000])
@pytest.mark.parametrize("shape", SHAPES)
def test_regression_faults(rng, shape, n):
    fault, make_noise = SHAPES[shape]
    right = 0
    for _ in range(20):
        x = rng.uniform(size=n)
        noise = make_noise(rng, x, rng.normal(size=n))
        columns = {"y": 3 * x + noise, "x": x, "t": np.arange(float(n))}
        table = Table({name: Column("number", values) for name, values in columns.items()}, n)
        checks = compute(Options(type="regression", y="y", x="x", order_by="t"), table, Streams(0, ())).checks
        right += {check.name for check in checks if check.verdict == "problem"} - {"robustness"} == {fault} - {None}
    assert right >= 18


def regression(analyse, x, y, **options):
    return analyse({"x": x, "y": y, "t": np.arange(len(x))}, type="regression", y="y", x="x", **options)


@pytest.mark.parametrize(
    ("make_y", "check", "says", "remedy"),
    [
        (lambda x, e: (x - 4) ** 2 + e, "linearity", "degree: {x: 2}", {"degree": {"x": 2}}),
        (lambda x, e: 9 * np.log(x) + e - 20, "linearity", "log: [x]", {"log": "x"}),
        (lambda x, e: np.exp(x / 2 + e / 20), "linearity", "log: [y]", {"log": "y"}),
        (lambda x, e: x + x * e, "equal_variance", "standard_errors: hc3", {"standard_errors": "hc3"}),
        (lambda x, e: x + drifting(e, 0.6), "independence", "standard_errors: hac", {"standard_errors": "hac"}),
    ],
)
def test_the_remedy_that_a_check_names_cures_it(analyse, rng, make_y, check, says, remedy):
    x = rng.uniform(0.2, 10, 300)
    y = make_y(x, rng.normal(size=300))
    before = regression(analyse, x, y, order_by="t").check(check)
    assert (before["verdict"], says in before["message"]) == ("problem", True)
    assert regression(analyse, x, y, order_by="t", **remedy).check(check)["verdict"] == "ok"


def test_few_rows_that_show_nothing_are_unknown_and_no_order_spoils_no_verdict(analyse, rng):
    x = np.arange(60.0)
    small, large = (regression(analyse, x[:n], x[:n] + rng.normal(size=n)) for n in (12, 60))
    assert (small["verdict"], large["verdict"], large.check("independence")["verdict"]) == ("unknown", "ok", "unknown")


def test_rows_of_one_time_are_not_taken_for_a_drift(analyse, rng):
    x = rng.normal(size=600).round()
    data = {"x": x, "y": x + rng.normal(size=600), "day": np.arange(600) // 20}
    assert analyse(data, {"time": "day"}, type="regression", y="y", x="x").check("independence")["verdict"] == "ok"


@pytest.mark.parametrize(
    "pattern",
    [
        lambda a: (np.cos(a), np.sin(a)),
        lambda a: (a, np.sign(np.sin(99 * a)) * (a - np.pi)),
        lambda a: (a, np.cos(2 * a)),
    ],
)
def test_a_pattern_behind_a_weak_correlation_is_found(analyse, rng, pattern):
    x, y = pattern(rng.uniform(0, 2 * np.pi, 200)) + rng.normal(0, 0.1, (2, 200))
    found = analyse({"x": x, "y": y}, type="correlation", x="x", y="y", resamples=0)
    assert found.check("hidden_dependence")["verdict"] == "problem"
    assert "no clear" not in found["headline"]


def test_independent_columns_raise_no_problem(analyse, rng):
    samples = (dict(zip("xy", rng.normal(size=(2, 80)), strict=True)) for _ in range(30))
    verdicts = [analyse(data, type="correlation", x="x", y="y", resamples=0)["verdict"] for data in samples]
    assert (verdicts.count("problem") <= 1, verdicts.count("ok") >= 22) == (True, True)


def test_series_that_merely_trend_together_are_told_from_linked_ones(analyse, rng):
    first, second = (1 + rng.normal(size=(2, 80))).cumsum(axis=1)
    options = {"type": "correlation", "x": "x", "y": "y", "order_by": "t", "resamples": 0}
    found = [
        analyse({"x": first, "y": y, "t": np.arange(80)}, **options) for y in (second, first + rng.normal(0, 0.5, 80))
    ]
    assert [each.check("independence")["verdict"] for each in found] == ["problem", "caution"]


def test_a_pooled_correlation_that_opposes_its_groups_is_pointed_out(analyse, rng):
    g, x = np.repeat([0, 1, 2], 30), rng.normal(size=90)
    data = {"g": g, "x": x + 5 * g, "y": 5 * g - x + rng.normal(size=90)}
    found = analyse(data, type="correlation", x="x", y="y", group="g", resamples=0)
    assert found.check("robustness")["verdict"] == "problem"
    assert found["headline"].startswith("Pooling the groups reverses")


def test_a_pooled_test_that_welch_overturns_is_not_robust(analyse):
    data = {"y": [*np.linspace(-1, 1, 60), *np.linspace(-11, 19, 6)], "g": [0] * 60 + [1] * 6}
    found = analyse(data, type="t_test", y="y", group="g", equal_variance=True)
    assert (found.test("t")["method"], found.check("robustness")["verdict"]) == ("pooled", "problem")
    assert "does not survive" in found["headline"]


@pytest.mark.parametrize(
    ("size", "kind", "says"),
    [
        (0.5, "matters", "large enough to matter"),
        (1, "undecided", "too little data"),
        (2, "too_small", "too small to matter"),
    ],
)
def test_matters(analyse, size, kind, says):
    # The mean is 1, with an interval of about 0.8 to 1.2.
    found = analyse({"y": np.linspace(0, 2, 40)}, type="t_test", y="y", matters=size)
    assert (found["matters"]["class"], says in found["headline"]) == (kind, True)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.lognormal(0, 0.8, 3000),
        lambda rng: rng.exponential(2, 3000).round(1) * (rng.uniform(size=3000) < 0.05),
    ],
)
def test_a_long_tail_is_not_called_outliers(analyse, rng, draw):
    verdicts = [analyse({"y": draw(rng)}, type="describe").check("outliers")["verdict"] for _ in range(10)]
    assert "problem" not in verdicts
