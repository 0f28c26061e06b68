import math
import tracemalloc
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reportgen.numeric import bootstrap, kendall
from reportgen.numeric.correlation import (
    Correlation,
    RankedColumn,
    difference_interval,
    kendalls_tau,
    pair,
    product_moment,
)
from reportgen.numeric.inference import Inference
from reportgen.numeric.permutation import permutable_kendall, permutable_product_moment, permutation_tests
from reportgen.numeric.ranks import midranks, tie_codes

ORACLES = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
methods = pytest.mark.parametrize("method", ORACLES)
alternatives = pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])


def tied_sample(rng, n, decimals=1):
    x = rng.normal(size=n)
    return x.round(decimals), (0.5 * x + rng.normal(size=n)).round(decimals)


def correlate(method, x, y, controls=()):
    x, y, controls = RankedColumn(x), RankedColumn(y), [RankedColumn(control) for control in controls]
    return kendalls_tau(x, y) if method == "kendall" else product_moment(method, pair(method, x, y, controls))


def resampleable(method, x, y, controls=()):
    x, y, controls = RankedColumn(x), RankedColumn(y), [RankedColumn(control) for control in controls]
    if method == "pearson":
        return bootstrap.Pearson(pair(method, x, y, controls))
    return bootstrap.Spearman([*controls, x, y]) if method == "spearman" else bootstrap.Kendall(x, y)


def resampled(subject, rows):
    return bootstrap.correlations([subject], [bootstrap.Draws(rows)])[0]


def permutable(method, x, y):
    x, y = RankedColumn(x), RankedColumn(y)
    return permutable_kendall(x, y) if method == "kendall" else permutable_product_moment(pair(method, x, y))


def partial_by_inversion(method, *variables):
    precision = np.linalg.inv(np.corrcoef(variables if method == "pearson" else stats.rankdata(variables, axis=1)))
    return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])


@methods
@alternatives
@pytest.mark.parametrize("n", [8, 33, 500, 40_000])
def test_coefficient_and_test_agree_with_scipy(rng, method, alternative, n):
    x, y = tied_sample(rng, n)
    options = {"method": "asymptotic"} if method == "kendall" else {}
    expected, found = ORACLES[method](x, y, alternative=alternative, **options), correlate(method, x, y)
    assert found.r == pytest.approx(expected.statistic)
    assert Inference(0.95, alternative).p_value(found.statistic, found.df) == pytest.approx(
        expected.pvalue, 1e-6, 1e-290
    )


@alternatives
def test_fisher_interval_agrees_with_scipy(rng, alternative):
    x, y = tied_sample(rng, 20)
    expected = stats.pearsonr(x, y, alternative=alternative).confidence_interval(0.9)
    assert correlate("pearson", x, y).interval(Inference(0.9, alternative)) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_partial_correlation_agrees_with_the_inverse_matrix(rng, method):
    x, y, *controls = rng.normal(size=(4, 30)) + rng.normal(size=30)
    found = correlate(method, x, y, controls)
    assert (found.r, found.df) == pytest.approx((partial_by_inversion(method, x, y, *controls), 26))


def test_a_nearly_perfect_correlation_keeps_its_t(rng):
    x = np.arange(20.0)
    y = x + 1e-9 * rng.normal(size=20)
    sx, sy = ([Fraction(v) - sum(map(Fraction, values)) / 20 for v in values] for values in (x, y))
    r2 = np.dot(sx, sy) ** 2 / np.dot(sx, sx) / np.dot(sy, sy)
    assert correlate("pearson", x, y).statistic == pytest.approx(math.sqrt(18 * r2 / (1 - r2)), rel=1e-5)
    assert correlate("pearson", x / 10 + 1000, 0.3 * x).perfect


def test_the_difference_of_two_correlations_is_covered_at_its_level(rng):
    covered = 0
    for _ in range(2000):
        samples = [rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], n).T for rho, n in ((0.2, 15), (0.8, 25))]
        first, second = (Correlation("pearson", r := np.corrcoef(s)[0, 1], 1 - r * r, s.shape[1], 0) for s in samples)
        low, high = difference_interval(first, second, Inference(0.9))
        covered += low < 0.6 < high
    assert covered / 2000 == pytest.approx(0.9, abs=0.02)


def test_rounding_breaks_no_tie_between_ranks():
    assert midranks(tie_codes(np.array([0.1 + 0.2, 0.3, 1e-300, 0.30000001]))).tolist() == [2.5, 2.5, 1, 4]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=2, max_size=80))
def test_concordances_agree_with_comparing_every_pair(rows):
    x, y = (tie_codes(values) for values in np.array(rows, dtype=float).T)
    assert kendall.concordances(x, y).tolist() == (np.sign(x[:, None] - x) * np.sign(y[:, None] - y)).sum(1).tolist()


@methods
@alternatives
@pytest.mark.parametrize("offset", [0, 1e6])
def test_exact_permutation_p_agrees_with_integer_enumeration(rng, method, alternative, offset):
    x, y = np.array([1, 2, 2, 4, 7, 8, 9, 9]), np.array([3, 1, 4, 4, 5, 2, 6, 9])
    a, b = (x, y) if method == "pearson" else (2 * stats.rankdata(v) for v in (x, y))
    orders = np.array(list(permutations(b)))
    if method == "kendall":
        sums = (np.sign(orders[:, :, None] - orders[:, None]) * np.sign(a[:, None] - a)).sum(axis=(1, 2))
    else:
        sums = 8 * orders @ a - a.sum() * b.sum()
    hits = {"two-sided": abs(sums) >= abs(sums[0]), "greater": sums >= sums[0], "less": sums <= sums[0]}[alternative]
    (found,) = permutation_tests([permutable(method, x / 10 + offset, y / 10 + offset)], 8, 0, alternative, rng)
    assert (found.p, found.exact) == (hits.mean(), True)


@pytest.mark.parametrize(("method", "n"), [*product(ORACLES, (25, 600)), ("pearson", 70_000)])
def test_sampled_permutation_p_is_near_the_asymptotic_one(rng, method, n):
    x, y = np.sort(rng.normal(size=n)), rng.normal(size=n)
    (found,) = permutation_tests([permutable(method, x, y)], n, 3999, "two-sided", rng)
    assert found.p == pytest.approx(ORACLES[method](x, y).pvalue, abs=0.035)
    assert found.p * 4000 == pytest.approx(round(found.p * 4000))


@pytest.mark.parametrize("resamples", [15, 19])
def test_a_sampled_permutation_test_holds_its_level_exactly(rng, resamples):
    def p_value():
        x, y = rng.lognormal(size=(2, 12))
        return permutation_tests([permutable("pearson", x, y)], 12, resamples, "greater", rng)[0].p

    ranks = np.round([p_value() * (resamples + 1) for _ in range(2000)]).astype(int)
    assert stats.chisquare(np.bincount(ranks)[1:]).pvalue > 0.01


def test_a_sampled_permutation_p_varies_no_more_than_that_of_separate_shuffles(rng):
    subject = permutable("pearson", *rng.lognormal(size=(2, 11)))
    found = np.array([permutation_tests([subject], 11, 999, "two-sided", rng)[0].p for _ in range(600)])
    assert found.std() == pytest.approx(math.sqrt(found.mean() * (1 - found.mean()) / 999), rel=0.1)


def test_the_partial_permutation_test_agrees_with_refitting_shuffled_residuals(rng):
    z = rng.normal(size=14)
    x, y = z + rng.normal(size=(2, 14))
    fitted = np.polyval(np.polyfit(z, y, 1), z)
    shuffled = [partial_by_inversion("pearson", x, fitted + rng.permutation(y - fitted), z) for _ in range(4000)]
    subject = permutable_product_moment(pair("pearson", RankedColumn(x), RankedColumn(y), [RankedColumn(z)]))
    (found,) = permutation_tests([subject], 14, 3999, "two-sided", rng)
    assert stats.ks_2samp(found.statistics, shuffled).pvalue > 0.01


@pytest.mark.parametrize("n", [(1 << 15) - 1, 1 << 15, 70_000])
def test_packed_counts_never_overflow(rng, n):
    x, y = tied_sample(rng, n, 3)
    rows = rng.integers(0, n, (5, n))
    rows[1, 10:], rows[2, 10:] = np.argmax(x), np.argmin(y)
    expected = [stats.spearmanr(x[own], y[own])[0] for own in rows]
    assert resampled(resampleable("spearman", x, y), rows) == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [1, 6, 20])
def test_ranks_of_many_rows_agree_with_scipy(rng, decimals):
    values = rng.normal(size=300_000).round(decimals) * rng.choice([1, 1024], 300_000)
    assert np.abs(midranks(tie_codes(values)) - stats.rankdata(values)).max() <= (0.5 if decimals == 20 else 0)


@methods
@pytest.mark.parametrize(("n", "decimals"), [(12, 0), (70, 1), (70, 9)])
def test_resamples_and_jackknife_agree_with_scipy_on_the_same_rows(rng, method, n, decimals):
    x, y = tied_sample(rng, n, decimals)
    subject, rows = resampleable(method, x, y), rng.integers(0, n, (21, n))
    assert resampled(subject, rows) == pytest.approx([ORACLES[method](x[r], y[r])[0] for r in rows])
    expected = [ORACLES[method](np.delete(x, row), np.delete(y, row))[0] for row in range(n)]
    assert subject.leave_one_out() == pytest.approx(expected)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_partial_resamples_and_jackknife_agree_with_the_inverse_matrix(rng, method):
    data = (rng.normal(size=(4, 30)) + rng.normal(size=30)).round(1)
    subject, rows = resampleable(method, data[0], data[1], data[2:]), rng.integers(0, 30, (10, 30))
    expected = [partial_by_inversion(method, *data[:, chosen]) for chosen in rows]
    assert resampled(subject, rows) == pytest.approx(expected)
    expected = [partial_by_inversion(method, *np.delete(data, row, axis=1)) for row in range(30)]
    assert subject.leave_one_out() == pytest.approx(expected)


def test_a_wild_value_costs_the_other_resamples_no_digits(rng):
    x, y = tied_sample(rng, 20)
    x[0] = 1e9
    assert resampleable("pearson", x, y).leave_one_out()[0] == pytest.approx(stats.pearsonr(x[1:], y[1:])[0], rel=1e-6)


@methods
def test_degenerate_resamples_are_nan(method):
    subject = resampleable(method, np.array([0.1, 0.1, 0.7, 0.9]), np.array([1.0, 2, 3, 3]))
    found = resampled(subject, np.array([[0, 1, 1, 0], [2, 3, 3, 3], [2, 2, 2, 2], [0, 2, 2, 0]]))
    assert np.isnan(found).tolist() == [True, True, True, False]


def test_the_percentile_interval_is_the_25th_and_976th_of_1000():
    assert bootstrap.percentile_interval(500, np.delete(np.arange(1.0, 1001), 499), Inference()) == (25, 976)
    assert np.isnan(bootstrap.percentile_interval(0.5, np.linspace(0, 1, 10), Inference())).all()


def test_bca_agrees_with_scipy_on_the_same_resamples(rng):
    x = rng.lognormal(size=40)
    y = x + rng.lognormal(size=40)
    expected = stats.bootstrap((x, y), lambda a, b, axis: stats.pearsonr(a, b, axis=axis)[0], paired=True, rng=rng)
    jackknife = resampleable("pearson", x, y).leave_one_out()
    found = bootstrap.bca_interval(stats.pearsonr(x, y)[0], expected.bootstrap_distribution, jackknife, Inference())
    # scipy interpolates between neighbouring resamples and does not pool the estimate with them.
    ordered = np.sort(expected.bootstrap_distribution)
    assert ordered.searchsorted(found) == pytest.approx(ordered.searchsorted(expected.confidence_interval), abs=2)


def test_resampling_memory_does_not_grow_with_rows_times_resamples(rng):
    x, y = tied_sample(rng, 5000)
    tracemalloc.start()
    bootstrap.resample([resampleable("pearson", x, y), resampleable("spearman", x, y)], 5000, 2000, rng)
    permutation_tests([permutable("pearson", x, y)], 5000, 2000, "two-sided", rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 2000 * 8 / 8
