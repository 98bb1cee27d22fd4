import numpy as np
import pytest
from reference import enumerate_paths, observations, random_model, trainer_for
from scipy import stats
from scipy.special import logsumexp

import statewise as sw
from statewise.selection import criteria


def scores_of(model, rows):
    trainer = trainer_for(rows, emission=model.emission.name)
    fit = trainer.fit(model.chain, model.emission, most=0)
    return {name: criteria.score(name, fit, trainer) - fit.log_likelihood for name in ("bic", "mmdl", "aic", "icl")}


def test_penalties_worked_by_hand():
    """Stationary shares 3/4 and 1/4; 2 + 1 chain parameters, and 2 + 3 for each state."""
    emission = sw.Gaussian([[0, 0], [3, 3]], covariances=[np.eye(2)] * 2)
    model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.3, 0.7]], emission)
    penalties = scores_of(model, observations(model, 100, 0))
    assert penalties["bic"] == pytest.approx(-13 / 2 * np.log(100))
    assert penalties["aic"] == pytest.approx(-13)
    assert penalties["mmdl"] == pytest.approx(-3 / 2 * np.log(100) - 5 / 2 * (np.log(75) + np.log(25)))


def test_mmdl_gives_an_empty_state_no_reward():
    model = sw.Model([0.5, 0.5], [[1 - 1e-9, 1e-9], [0.5, 0.5]], sw.Gaussian([0, 9], [1, 1]))
    assert scores_of(model, observations(model, 100, 0))["mmdl"] == pytest.approx(-(3 + 2) / 2 * np.log(100))


def test_mmdl_of_a_left_right_chain_uses_occupancy():
    model = sw.Model([1, 0], [[0.9, 0.1], [0, 1]], sw.Gaussian([0, 20], [1, 1]))
    rows = np.repeat([0, 20], [30, 70]) + np.random.default_rng(0).normal(size=100)
    assert scores_of(model, rows)["mmdl"] == pytest.approx(-np.log(100) / 2 - np.log(30) - np.log(70))


def test_icl_is_bic_less_the_entropy_over_all_paths():
    model = random_model("gaussian-diag", 3, np.random.default_rng(5))
    rows = observations(model, 7, 0)
    scores, penalties = enumerate_paths(model, rows)[1], scores_of(model, rows)
    entropy = stats.entropy(np.exp(scores - logsumexp(scores)))
    assert penalties["bic"] - penalties["icl"] == pytest.approx(entropy, abs=1e-10)
