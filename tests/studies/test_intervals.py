import numpy as np
import pytest
from scipy import stats

from statewise_studies.presentation.intervals import mean_difference, paired_spread, share_difference


def test_mean_difference_is_the_paired_t_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert mean_difference(first, second)[1:] == pytest.approx(expected)


def test_share_difference_covers_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(0)
    intervals = [share_difference(rng.random(50) < 0.9, rng.random(50) < 0.7) for _ in range(2000)]
    assert 0.93 < np.mean([low <= 0.2 <= high for _, low, high in intervals]) < 0.98


def test_two_perfect_scores_are_no_proof_of_equality():
    estimate, low, high = share_difference([1] * 50, [1] * 50)
    assert low < estimate == 0 < high


@pytest.mark.parametrize("estimator", [mean_difference, share_difference])
@pytest.mark.parametrize("pairs", [1, 4])
def test_too_few_pairs_give_no_interval(estimator, pairs):
    assert np.isnan(estimator([1] * pairs, [0] * pairs)[1:]).all()


def test_a_few_bad_runs_do_not_prove_a_method_less_steady():
    steady, mostly = np.ones(60), np.repeat([0.5, 1.0], [3, 57])
    found = paired_spread(mostly, steady).interval(0.99)
    assert found.estimate == pytest.approx(mostly.std(ddof=1)) and found.low < 0
    assert paired_spread(np.repeat([0.5, 1.0], [15, 45]), steady).interval(0.99).low > 0


def test_the_interval_of_two_spreads_errs_as_often_as_it_says():
    pairs = np.random.default_rng(0).normal(size=(1000, 2, 40))
    intervals = np.array([paired_spread(*pair).interval(0.9) for pair in pairs])
    assert np.mean((intervals[:, 1] > 0) | (intervals[:, 2] < 0)) == pytest.approx(0.1, abs=0.025)
