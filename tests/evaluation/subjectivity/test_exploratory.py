import sys

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from music21_rnbert.core.errors import AnalysisError, OptionError, RnbertError
from music21_rnbert.evaluation.subjectivity import (
    minimum_average_partial,
    parallel_analysis,
    polyserial,
    principal_factors,
)

PATTERN = np.kron(np.eye(3), np.ones((4, 1))) * [0.9, 0.8, 0.7]
BETWEEN = np.array([[1, 0.4, 0.2], [0.4, 1, 0.3], [0.2, 0.3, 1]])
COMMON = PATTERN @ BETWEEN @ PATTERN.T
POPULATION = pd.DataFrame(COMMON + np.diag(1 - np.diag(COMMON)))


def cut_pair(r, size):
    x, hidden = np.random.default_rng(1).multivariate_normal([0, 0], [[1, r], [r, 1]], size).T
    return 10 + 3 * x, np.digitize(hidden, [-0.3, 0.6, 1.2])


@pytest.mark.parametrize("r", [-0.9, 0, 0.5, 0.97])
def test_polyserial_recovers_the_hidden_correlation(r):
    assert polyserial(*cut_pair(r, 20_000)) == pytest.approx(r, abs=0.015)


@pytest.mark.parametrize("r", [-0.6, 0.2, 0.95])
def test_polyserial_is_the_maximum_that_a_general_optimiser_finds(r):
    x, levels = cut_pair(r, 60)
    cuts = stats.norm.ppf(np.r_[0, np.bincount(levels).cumsum()] / len(x))

    def cost(r):
        hidden = stats.norm(r * stats.zscore(x), np.sqrt(1 - r**2))
        return -np.log(hidden.cdf(cuts[levels + 1]) - hidden.cdf(cuts[levels])).sum()

    best = optimize.minimize_scalar(cost, bounds=(-0.99, 0.99), method="bounded").x
    assert polyserial(x, levels) == pytest.approx(best, abs=1e-4)


def test_polyserial_of_perfectly_ordered_levels_is_nearly_one():
    assert polyserial(range(40), np.arange(40) // 20) > 0.99


@pytest.mark.parametrize(
    ("levels", "cause"), [([2, 2, 2], "same in every row"), ([1, np.nan, 2], "missing values")]
)
def test_polyserial_names_what_is_wrong_with_its_input(levels, cause):
    with pytest.raises(AnalysisError, match=cause):
        polyserial([1, 2, 3], levels)


def test_both_criteria_count_three_simulated_factors():
    rows = np.random.default_rng(2).multivariate_normal(np.zeros(12), POPULATION, 400)
    sample = pd.DataFrame(rows).corr()
    assert parallel_analysis(sample, 400, draws=100) == 3
    assert parallel_analysis(sample, 400, draws=100, reduced=False) == 3
    assert minimum_average_partial(sample) == 3


def test_unrelated_indicators_have_no_factors():
    unrelated = pd.DataFrame(np.eye(8))
    assert parallel_analysis(unrelated, 100, draws=50) == minimum_average_partial(unrelated) == 0


def test_a_simple_structure_comes_back_in_order_of_variance():
    solution = principal_factors(POPULATION, 3)
    assert solution.converged
    np.testing.assert_allclose(solution.loadings, PATTERN, atol=1e-3)
    np.testing.assert_allclose(solution.factor_correlations, BETWEEN, atol=1e-3)
    np.testing.assert_allclose(solution.communalities, np.diag(COMMON), atol=1e-3)
    np.testing.assert_allclose(solution.variance_shares, np.square([0.9, 0.8, 0.7]) / 3, atol=1e-3)


def test_one_factor_and_two_equal_indicators():
    twins = POPULATION.iloc[[0, 0, 1, 2, 3], [0, 0, 1, 2, 3]]
    assert (principal_factors(twins, 1).loadings > 0.85).all(axis=None)
    assert minimum_average_partial(twins) == 1


def test_too_few_rows_or_too_many_factors():
    with pytest.raises(AnalysisError, match="10 rows are too few"):
        parallel_analysis(POPULATION, 10)
    with pytest.raises(OptionError, match="expected 1 to 11"):
        principal_factors(POPULATION, 12)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "statsmodels.multivariate.factor_rotation", None)
    with pytest.raises(RnbertError, match=r"needs statsmodels.*\[stats\]"):
        principal_factors(POPULATION, 3)
