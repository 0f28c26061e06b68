import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import Table
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint


def rows_of(counts):
    cells = np.repeat(np.arange(counts.size), counts.ravel())
    return {"x": cells // counts.shape[1], "y": cells % counts.shape[1]}


@pytest.mark.parametrize("shape", [(2, 2), (2, 4), (5, 3)])
def test_random_tables_agree_with_scipy_and_statsmodels(analyse, rng, shape):
    for _ in range(4):
        counts = rng.integers(1, 40, shape)
        found = analyse(rows_of(counts), type="crosstab", x="x", y="y")
        assert found.test("chi_square")["p"] == pytest.approx(stats.chi2_contingency(counts, correction=False).pvalue)
        assert found.value("cramers_v") == pytest.approx(stats.contingency.association(counts))
        assert found.test("cell", "x[1]:y[0]")["statistic"] == pytest.approx(Table(counts).standardized_resids[1, 0])
        assert found.interval("share", "x[1]:y[0]") == pytest.approx(
            proportion_confint(counts[1, 0], counts[1].sum(), method="wilson")
        )
        expected = confint_proportions_2indep(
            counts[1, 1], counts[1].sum(), counts[0, 1], counts[0].sum(), method="newcomb"
        )
        assert found.interval("difference", "y[1] | 1 - 0") == pytest.approx(expected)
        if shape == (2, 2):
            assert found.test("fisher")["p"] == pytest.approx(stats.fisher_exact(counts).pvalue)


def test_a_sparse_table_is_tested_among_random_tables(analyse, rng):
    counts = np.array([[3, 0, 1], [1, 4, 0], [0, 1, 2]])
    found = analyse(rows_of(counts), type="crosstab", x="x", y="y")
    tables, expected = (
        stats.random_table(counts.sum(1), counts.sum(0)).rvs(200_000, random_state=rng),
        stats.contingency.expected_freq(counts),
    )
    statistics = ((tables - expected) ** 2 / expected).sum(axis=(1, 2))
    p = np.mean(statistics >= found.test("chi_square")["statistic"] - 1e-9)
    assert found.test("chi_square_permutation")["p"] == pytest.approx(p, abs=0.01)
    assert found.check("sample_size")["verdict"] == "caution"


def test_a_planted_cell_stands_out_and_chance_ones_seldom_do(analyse, rng):
    def standing_out(counts):
        found = analyse(rows_of(counts), type="crosstab", x="x", y="y")
        return {
            row["term"]
            for row in found["tests"]
            if row["name"] == "cell" and row["p_adjusted"] < 0.05 < row["statistic"]
        }

    assert sum(bool(standing_out(rng.poisson(30, (4, 5)))) for _ in range(30)) <= 3
    assert standing_out(np.full((4, 5), 30) + 60 * (np.arange(20).reshape(4, 5) == 7)) == {"x[1]:y[2]"}
