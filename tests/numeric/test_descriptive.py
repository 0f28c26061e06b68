import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from reportgen.numeric.descriptive import mode, moments, quantile
from reportgen.numeric.normality import normal_quantiles, shapiro_wilk


@pytest.mark.parametrize("n", [4, 7, 100])
def test_moments_agree_with_scipy(rng, n):
    values = rng.gamma(2, 3, n)
    found = moments(values)
    assert (found.mean, found.variance, found.se) == pytest.approx(
        (values.mean(), values.var(ddof=1), stats.sem(values))
    )
    assert found.skewness == pytest.approx(stats.skew(values, bias=False))
    assert found.kurtosis == pytest.approx(stats.kurtosis(values, bias=False))


def test_variance_under_a_large_offset_agrees_with_exact_fractions(rng):
    values = 1e12 + rng.integers(0, 9, 500) / 8
    assert moments(values).variance == pytest.approx(float(statistics.variance(map(Fraction, values))), rel=1e-13)


def test_a_constant_sample_has_no_spread_and_no_shape():
    found = moments(np.array([0.3, 0.1 + 0.2, 0.3, 0.3]))
    assert found.variance == 0
    assert math.isnan(found.skewness)
    assert math.isnan(found.kurtosis)


def test_a_mean_that_is_only_rounding_is_zero():
    assert moments(np.array([0.1, 0.2, -0.3])).mean == 0


@pytest.mark.parametrize("n", [1, 2, 5, 12])
def test_quartiles_agree_with_numpy(rng, n):
    values = np.sort(rng.normal(size=n))
    assert [quantile(values, share) for share in (0.25, 0.5, 0.75)] == pytest.approx(
        np.percentile(values, [25, 50, 75])
    )


def test_mode_is_the_smallest_of_the_most_frequent():
    found = mode(np.array([1.0, 2, 2, 3, 5, 5]))
    assert (found.value, found.rivals) == (2, 1)
    assert math.isnan(mode(np.array([1.0, 2, 3])).value)


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 50, 5000])
def test_shapiro_wilk_agrees_with_scipy(rng, n):
    values = np.sort(rng.gamma(n, size=n))
    assert shapiro_wilk(values) == pytest.approx(tuple(stats.shapiro(values)), rel=1e-4)


def test_qq_limits_hold_each_order_statistic_95_times_in_100(rng):
    limits = normal_quantiles(20)
    samples = np.sort(rng.normal(size=(4000, 20)))
    assert ((samples > limits.low) & (samples < limits.high)).mean() == pytest.approx(0.95, abs=0.01)


def test_qq_points_of_a_large_sample_are_few_and_keep_the_extremes():
    positions = normal_quantiles(1_000_000).positions
    assert len(positions) <= 600
    assert {0, 1, 2, 999_998, 999_999} <= set(positions)
