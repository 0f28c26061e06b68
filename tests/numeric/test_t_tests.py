from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from reportgen.numeric.descriptive import moments
from reportgen.numeric.inference import Inference, adjusted_p_values
from reportgen.numeric.rank_tests import rank_sum, signed_rank
from reportgen.numeric.t_tests import Contrast, cohens_d_interval, one_sample, two_samples

alternatives = pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])


def assert_same_test(contrast, inference, expected):
    assert (contrast.t, contrast.df) == pytest.approx((expected.statistic, expected.df))
    assert inference.p_value(contrast.t, contrast.df) == pytest.approx(expected.pvalue)
    interval = inference.interval(contrast.value, contrast.se, contrast.df)
    assert interval == pytest.approx(tuple(expected.confidence_interval(inference.confidence)))


@alternatives
def test_one_sample_agrees_with_scipy(rng, alternative):
    values = rng.normal(3, 2, 9)
    expected = stats.ttest_1samp(values, 2, alternative=alternative)
    assert_same_test(one_sample(moments(values), 2), Inference(0.9, alternative), expected)


@alternatives
@pytest.mark.parametrize("pooled", [True, False])
def test_two_samples_agree_with_scipy(rng, alternative, pooled):
    first, second = rng.normal(0, 1, 7), rng.normal(1, 3, 15)
    expected = stats.ttest_ind(second, first, equal_var=pooled, alternative=alternative)
    assert_same_test(two_samples(moments(first), moments(second), pooled), Inference(0.99, alternative), expected)


@pytest.mark.parametrize(
    ("t", "df"), [(0, 5), (2.5, 1), (-4, 9), (30, 200), (400, 3), (1500, 4), (-1500, 4e6), (1100, 900)]
)
def test_cohens_d_limits_leave_the_stated_tails_in_simulation(rng, t, df):
    low, high = cohens_d_interval(Contrast(t, 1, df, 1), Inference(0.9))
    noise, sd = rng.normal(size=100_000), np.sqrt(rng.chisquare(df, 100_000) / df)
    assert np.mean((low + noise) / sd > t) == pytest.approx(0.05, abs=0.004)
    assert np.mean((high + noise) / sd < t) == pytest.approx(0.05, abs=0.004)


@alternatives
@pytest.mark.parametrize(("n", "method", "decimals"), [(12, "exact", 9), (80, "asymptotic", 1)])
def test_rank_tests_agree_with_scipy(rng, alternative, n, method, decimals):
    first, second = rng.normal(0, 1, n).round(decimals), rng.normal(0.3, 1, n + 3).round(decimals)
    inference = Inference(alternative=alternative)
    found = rank_sum(first, second, inference)
    expected = stats.mannwhitneyu(second, first, alternative=alternative, method=method)
    assert (found.statistic, found.p) == pytest.approx(tuple(expected))
    expected = stats.wilcoxon(second, alternative=alternative, method=method, correction=True)
    assert signed_rank(second, 0.0, inference).p == pytest.approx(expected.pvalue)


def test_exact_rank_tests_with_ties_agree_with_enumeration():
    values = np.array([1.0, -1, 2, 2, 3, -2, 4, 4])
    ranks = stats.rankdata(np.abs(values))
    sums = np.array([ranks @ signs for signs in product([0, 1], repeat=8)])
    greater = Inference(alternative="greater")
    assert signed_rank(values, 0.0, greater).p == pytest.approx(np.mean(sums >= ranks[values > 0].sum()))

    ranks = stats.rankdata(values)
    sums = np.array([sum(chosen) for chosen in combinations(ranks, 3)])
    expected = np.mean(np.abs(sums - 13.5) >= abs(ranks[5:].sum() - 13.5))
    assert rank_sum(values[:5], values[5:], Inference()).p == pytest.approx(expected)


def test_rounding_breaks_no_tie_between_differences():
    before = np.array([1000.1, 0.3, 7.7, 20.2, 0.1 + 0.2])
    after = np.array([1000.3, 0.1, 7.9, 20.0, 0.3])
    # Four differences of size 0.2 share the rank 2.5, two of them are positive, and the fifth is zero.
    assert signed_rank(after, before, Inference()).statistic == 5


@pytest.mark.parametrize(("ours", "theirs"), [("holm", "holm"), ("fdr", "fdr_bh")])
def test_adjusted_p_values_agree_with_statsmodels(rng, ours, theirs):
    p = rng.uniform(0, 0.3, 12)
    adjusted = adjusted_p_values(np.append(np.nan, p), ours)
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p, method=theirs)[1])
