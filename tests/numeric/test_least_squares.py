import math
from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan

from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.prediction import predict, solve
from reportgen.numeric.residuals import breusch_pagan, influence, studentised
from reportgen.numeric.standard_errors import classical


@pytest.mark.parametrize(("n", "k"), [(5, 1), (40, 3), (70_000, 2)])
def test_fit_agrees_with_statsmodels(rng, n, k):
    x = rng.normal(5, 2, (k, n))
    y = x.sum(axis=0) + rng.normal(size=n)
    fit, expected = least_squares(x, y), sm.OLS(y, sm.add_constant(x.T)).fit()
    assert [fit.intercept, *fit.slopes] == pytest.approx(expected.params)
    assert [classical(fit).intercept, *classical(fit).slopes] == pytest.approx(expected.bse)
    assert (fit.sst, fit.ssm, fit.sse) == pytest.approx((expected.centered_tss, expected.ess, expected.ssr))
    assert (fit.f, fit.r_squared, fit.adj_r_squared) == pytest.approx(
        (expected.fvalue, expected.rsquared, expected.rsquared_adj)
    )
    assert breusch_pagan(fit, x)[::2] == pytest.approx(het_breuschpagan(expected.resid, expected.model.exog)[:2])


def test_influence_and_prediction_agree_with_statsmodels(rng):
    x, y, new = rng.normal(size=(2, 25)), rng.normal(size=25), rng.normal(size=(2, 4))
    fit, expected = least_squares(x, y), sm.OLS(y, sm.add_constant(x.T)).fit()
    found, theirs = influence(fit), expected.get_influence()
    assert fit.leverage == pytest.approx(theirs.hat_matrix_diag)
    assert found.cooks_distance == pytest.approx(theirs.cooks_distance[0])
    assert studentised(found.standardised, fit.df_error) == pytest.approx(theirs.resid_studentized_external)
    ours, theirs = predict(classical(fit), new), expected.get_prediction(sm.add_constant(new.T))
    assert np.array([ours.value, ours.mean_se, ours.row_se]) == pytest.approx(
        np.array([theirs.predicted_mean, theirs.se_mean, theirs.se_obs])
    )


def exact_coefficients(predictors, y):
    """The normal equations in rational arithmetic, by Gauss and Jordan."""
    rows = [[Fraction(value) for value in row] for row in [np.ones(len(y)), *predictors, y]]
    system = [[sum(a * b for a, b in zip(left, right, strict=True)) for right in rows] for left in rows[:-1]]
    for i in range(len(system)):
        system[i] = [value / system[i][i] for value in system[i]]
        for j in set(range(len(system))) - {i}:
            system[j] = [a - system[j][i] * b for a, b in zip(system[j], system[i], strict=True)]
    return [float(row[-1]) for row in system]


def test_a_tenth_degree_polynomial_agrees_with_exact_fractions(rng):
    x = rng.uniform(-9, -3, 80)
    powers, y = np.array([x**power for power in range(1, 11)]), np.sin(x) + rng.normal(0, 0.01, 80)
    fit = least_squares(powers, y)
    assert [fit.intercept, *fit.slopes] == pytest.approx(exact_coefficients(powers, y), rel=1e-5)


def test_large_offsets_agree_with_exact_fractions(rng):
    x, y = 1.7e9 + rng.uniform(0, 10, (1, 30)), 1e9 + rng.normal(size=30)
    fit = least_squares(x, y)
    assert [fit.intercept, *fit.slopes] == pytest.approx(exact_coefficients(x, y), rel=1e-10)


def test_constant_and_redundant_predictors_are_left_out(rng):
    a, b = rng.normal(size=(2, 20))
    assert list(least_squares(np.array([a, np.full(20, 0.1), 2 * a + 1e9, b, a - b]), a * b).kept) == [0, 3]


@given(st.integers(-9, 9), st.integers(-9, 9), st.integers(1, 999), st.integers(3, 300), st.sampled_from([0, 1000]))
def test_an_exact_line_leaves_no_rounding_noise(x_power, y_power, slope, n, offset):
    steps = np.arange(1, n + 1) + offset
    x, y = (np.array([float(f"{v}e{p}") for v in values]) for values, p in ((steps, x_power), (slope * steps, y_power)))
    fit = least_squares(x[None], y)
    assert (fit.exact, fit.intercept, fit.r_squared) == (True, 0, 1)
    assert fit.slopes[0] == pytest.approx(slope * 10.0 ** (y_power - x_power))


def test_a_symmetric_parabola_has_a_slope_of_exactly_zero():
    x = np.arange(-5, 6) / 10
    fit = least_squares(x[None] + 100, x**2)
    assert (fit.slopes[0], fit.r_squared) == (0, 0)


def test_a_row_with_leverage_one_has_no_standardised_residual():
    fit = least_squares(np.array([[8.0, 8, 8, 8, 19]]), np.array([6.0, 5, 7, 8, 12]))
    assert np.isnan(influence(fit).standardised).tolist() == [False] * 4 + [True]


def solved(fit, *arguments):
    return solve(lambda x: predict(classical(fit), x[None]), *arguments)


def test_solving_ends_where_the_prediction_band_of_statsmodels_meets_the_target(rng):
    x = rng.uniform(0, 10, 15)
    y = 3 - 2 * x + rng.normal(0, 2, 15)
    found = solved(least_squares(x[None], y), -4, 0, 10, stats.t.ppf(0.975, 13))
    points = [found.value, found.low, found.high]
    band = sm.OLS(y, sm.add_constant(x)).fit().get_prediction(sm.add_constant(points)).summary_frame()
    assert [band["mean"][0], band["obs_ci_lower"][1], band["obs_ci_upper"][2]] == pytest.approx([-4] * 3)


def test_solving_has_no_bounds_when_the_slope_could_be_zero():
    fit = least_squares(np.array([[1.0, 2, 3, 4]]), np.array([1.0, 3, 1, 2]))
    assert math.isnan(solved(fit, 1.8, 1, 4, 4.3).low)
