"""Each verdict of `discover`, and each doubt that keeps an answer from being clear."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import statewise as sw
from statewise_studies.misfit.kinds import path, sticky

brief = partial(sw.discover, regimes="brief")
GAUSSIANS_ONLY = {"emission": "gaussian-diag", "outliers": False, "lag": 0, "stays": "geometric", "order": 1}
SEEDS = range(2)


def regimes(means, rows=800, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(np.array(means)[path(sticky(len(means), 0.9), rows, rng)])


def outcome(found):
    return found.model.n_states, found.verdict


def test_distinct_regimes_are_clear():
    found = brief(regimes([0, 4]))
    assert outcome(found) == (2, "clear")
    assert found.clarity.startswith("2 regimes stand out clearly")


def with_lead(search, least, most):
    """The result of ``search(strength)`` at a strength from 0 to 1 where three states lead two by this much.

    Chance moves the lead by more than the width of a close call, so no one strength would suit every sample.
    The result is None if the lead jumps over that range.
    """
    weak, strong = 0.0, 1.0
    for _ in range(12):
        strength = (weak + strong) / 2
        found = search(strength)
        best = found.steps.groupby("n_states")["score"].max()
        by_size = pd.concat([best, found.table.set_index("n_states")["bic"]]).groupby(level=0).max()
        lead = by_size.get(3, -np.inf) - by_size[2]
        if least < lead < most:
            return found
        if lead <= least:
            weak = strength
        else:
            strong = strength
    return None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_lead_of_under_five_is_close(seed):
    found = with_lead(lambda strength: brief(regimes([0, 2 * strength, 6], seed=seed), **GAUSSIANS_ONLY), 1, 4)
    assert outcome(found) == (3, "close")
    assert 0 < found.margin < 5
    assert found.clarity.count(". ") == 1 and "a lead under 5 is a close call" in found.clarity


@pytest.mark.parametrize("seed", SEEDS)
def test_it_is_close_if_further_states_gain_most_of_their_price(seed):
    found = with_lead(lambda strength: brief(regimes([0, 2 * strength, 6], seed=seed), **GAUSSIANS_ONLY), -8, -6)
    assert outcome(found) == (2, "close")
    assert found.margin > 5 and "Further regimes still improve the fit" in found.clarity


@pytest.mark.parametrize("seed", SEEDS)
def test_it_is_close_if_another_explanation_is_just_behind_with_another_size(seed):
    """Wide rows that come one at a time are outliers, and those that come in runs are a state."""

    def search(sample, strength):
        rng = np.random.default_rng([seed, sample])
        levels = 8.0 * path(sticky(2, 0.95), 800, rng)
        stay = 0.9 * strength
        enter = 0.08 * (1 - stay)
        is_wide = path(np.array([[1 - enter, enter], [1 - stay, stay]]), 800, rng) == 1
        rows = np.where(is_wide & (levels == 0), rng.normal(4, 12, 800), rng.normal(levels))
        return brief(rows, emission="gaussian-diag", lag=0, stays="geometric", order=1)

    found = next(filter(None, (with_lead(partial(search, sample), -4.5, 4.5) for sample in range(10))))
    assert found.verdict == "close"
    assert found.margin > 5
    assert "Another explanation, with" in found.clarity and "than the answer" in found.clarity


def test_it_is_close_if_the_lag_is_the_longest_tried_unless_the_user_chose_it():
    rows = lfilter([1, 0.95], [1], np.random.default_rng(0).normal(size=1500))  # which no finite lag describes
    found = brief(rows)
    assert outcome(found) == (1, "close")
    assert "the longest lag tried" in found.clarity
    assert outcome(brief(rows, lag=4)) == (1, "clear")


def test_all_the_rows_may_pay_for_a_state_that_the_sample_does_not():
    """The regimes differ in one column of many, too little for the sample to pay for a state."""
    rng = np.random.default_rng(0)
    shifts = 0.6 * np.outer(path(sticky(2, 0.995), 30_000, rng), np.arange(25) == 0)
    found = brief(rng.normal(shifts), **GAUSSIANS_ONLY)
    assert outcome(found) == (2, "close") and "compared on a sample of the rows" in found.clarity


def test_it_is_close_if_signs_of_surplus_states_remain():
    rng = np.random.default_rng(0)
    found = brief(rng.normal(6 * rng.integers(2, size=600)), **GAUSSIANS_ONLY)
    assert outcome(found) == (2, "close")
    assert "signs that some regimes are needless" in found.clarity and "two pieces of one regime" in found.notes[0]


@pytest.mark.parametrize(
    ("limits", "doubt"),
    [({"min_states": 2}, "the smallest count tried"), ({"max_states": 1}, "no other count was compared")],
    ids=str,
)
def test_it_is_close_if_the_range_hides_a_rival(limits, doubt):
    found = brief(regimes([0, 4]), **limits, **GAUSSIANS_ONLY)
    assert found.verdict == "close" and doubt in found.clarity


def test_there_is_no_peak_if_the_criterion_rises_to_the_end_of_the_range():
    found = brief(regimes(8 * np.arange(6)), max_states=4, **GAUSSIANS_ONLY)
    assert found.verdict == "no peak"
    assert found.ladder["n_states"].tolist() == [1, 2, 3, 4]
    assert "the fewest that give 90% of what regimes gain" in found.clarity


def test_what_wins_because_the_plainest_model_may_have_no_more_states_is_not_clear():
    rng = np.random.default_rng(0)
    found = brief(rng.normal(9 * rng.integers(0, 8, 80).repeat(10)), max_states=5, emission="gaussian-diag")
    assert found.verdict == "close" and "more than the 5 regimes allowed" in found.clarity


def test_there_is_no_peak_at_the_end_of_the_range_even_with_too_few_rows_for_a_ladder():
    found = brief(np.random.default_rng(0).normal(20 * (np.arange(8) // 4)), max_states=2, **GAUSSIANS_ONLY)
    assert outcome(found) == (2, "no peak") and found.ladder is None
    assert "the largest count tried" in found.clarity


@pytest.mark.parametrize("seed", SEEDS)
def test_there_is_no_peak_if_the_gains_only_tail_off_among_many_states(seed):
    """The best score is at a dozen or so bands of the wave, well within the range."""
    wave = np.sin(np.arange(3000) / 20) + np.random.default_rng(seed).normal(0, 0.03, 3000)
    found = brief(wave, means_on=[], transitions_on=[], **GAUSSIANS_ONLY)
    assert found.verdict == "no peak"
    assert found.model.n_states < found.steps["n_states"][0] < found.table["n_states"].max()


def test_a_stopped_search_gives_that_as_its_doubt():
    found = brief(regimes([0, 4]), time_limit=0)
    assert found.verdict == "stopped" and "The search was stopped early" in found.clarity
