import numpy as np
import pytest
from reference import (
    FAMILIES,
    assert_lanes_match_log_space,
    assert_matches_enumeration,
    observations,
    random_emission,
    random_model,
)

import statewise as sw
from statewise.transitions.tree import ContextTree

LEFT_RIGHT = sw.Model([1, 0, 0], [[0.9, 0.1, 0], [0, 0.9, 0.1], [0, 0, 1]], sw.Gaussian([0, 50, 100], [1, 1, 1]))


def random_tree_model(family, rng, context_emissions):
    k = int(rng.integers(2, 4))
    tree = ContextTree(k, [tuple(rng.integers(k, size=rng.integers(2, 5)).tolist()) for _ in range(3)])
    contexts = {context: rng.dirichlet(np.ones(k)) for context in tree.contexts}
    emission = random_emission(family, len(contexts) if context_emissions else k, rng)
    return sw.Model(rng.dirichlet(np.ones(k)), contexts, emission)


def assert_matches_hmmlearn(model, sequences):
    peer, rows, lengths = model.to_hmmlearn(), np.concatenate(sequences), [len(s) for s in sequences]
    rows = rows.astype(int) if model.emission.name in ("poisson", "categorical") else rows
    log_likelihood, posteriors = peer.score_samples(rows, lengths)
    np.testing.assert_allclose(model.log_likelihood(sequences), log_likelihood, rtol=1e-10)
    np.testing.assert_allclose(model.smooth(sequences), posteriors, atol=1e-8, rtol=0)
    if model.emission.name != "categorical":  # repeated symbols make paths tie exactly
        np.testing.assert_array_equal(model.decode(sequences), peer.predict(rows, lengths))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_matches_enumeration(family, gaps):
    for k in 1, 2, 3:
        model = random_model(family, k, np.random.default_rng(k))
        rows = observations(model, 7, k)
        if gaps:
            rows[2, 0] = rows[6, -1] = rows[1] = np.nan
        assert_matches_enumeration(model, rows)


@pytest.mark.parametrize("context_emissions", [False, True])
def test_random_trees_match_enumeration(context_emissions):
    not_closed = 0
    for seed in range(18):
        model = random_tree_model(FAMILIES[seed % 6], np.random.default_rng(seed), context_emissions)
        not_closed += len(model.chain.emits) > len(model.contexts)
        assert_matches_enumeration(model, observations(model, 6, seed))
    assert not_closed > 5


def test_a_tree_of_depth_one_is_the_ordinary_model_and_refining_it_changes_nothing():
    model = random_model("gaussian-diag", 3, np.random.default_rng(0))
    rows = observations(model, 3000, 0)
    refined = model.contexts | {(1, 2, 0): model.transitions[1], (1, 2): model.transitions[1]}
    for contexts in model.contexts, refined:
        tree = sw.Model(model.start, contexts, model.emission)
        assert tree.log_likelihood(rows) == pytest.approx(model.log_likelihood(rows), abs=1e-9)
        np.testing.assert_allclose(tree.transitions, model.transitions, atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES[:-1])
def test_sequences_of_unequal_length_match_hmmlearn(family):
    rng = np.random.default_rng(1)
    model = random_model(family, 5, rng)
    lengths = [1, 1, 2, 5000, *rng.integers(1, 300, 20).tolist(), 1]
    sequences = [observations(model, length, seed) for seed, length in enumerate(lengths)]
    assert_matches_hmmlearn(model, sequences)
    np.testing.assert_allclose(model.log_likelihoods(sequences), [*map(model.log_likelihood, sequences)], rtol=1e-12)
    assert sw.from_hmmlearn(model.to_hmmlearn()).log_likelihood(sequences) == model.log_likelihood(sequences)


def test_a_million_steps_match_hmmlearn():
    model = random_model("gaussian-diag", 4, np.random.default_rng(2))
    assert_matches_hmmlearn(model, [observations(model, 1_000_000, 0)])


@pytest.mark.parametrize(
    "transitions",
    [[[0.999, 0.001], [0.001, 0.999]], [[0, 1], [1, 0]], [[1, 0], [0, 1]], [[0.9999, 0.0001], [0, 1]]],
    ids=["slow to forget", "periodic", "reducible", "left-right"],
)
def test_a_long_sequence_is_exact_when_the_chain_does_not_forget(transitions):
    model = sw.Model([0.7, 0.3], transitions, sw.Gaussian([0, 0.03], [1, 1]))
    assert_matches_hmmlearn(model, [observations(model, 20_000, 0)])


def test_a_sequence_too_long_to_run_uncut_goes_to_log_space(monkeypatch):
    monkeypatch.setattr("statewise.inference.expectation.MOST_SCRATCH_DOUBLES", 200_000)
    model = sw.Model([0.7, 0.3], np.eye(2), sw.Gaussian([0, 0.03], [1, 1]))
    assert_matches_hmmlearn(model, [observations(model, 20_000, 0), observations(model, 30, 1)])


@pytest.mark.parametrize("rows", [[100, 0, 1, 50, 99, 100], [0, 100, 0, 0, 50, 100], [0, 0, 50, 100, 100, 0]])
def test_an_outlier_that_only_an_unreachable_state_explains(rows):
    rows = np.array(rows, float)[:, None]
    assert_matches_enumeration(LEFT_RIGHT, rows)
    assert_matches_hmmlearn(LEFT_RIGHT, [observations(LEFT_RIGHT, 40, 0), rows, observations(LEFT_RIGHT, 9, 1)])
    assert (LEFT_RIGHT.smooth(rows)[0] == [pytest.approx(1), 0, 0]).all()


@pytest.mark.parametrize("seed", range(30))
def test_lanes_and_log_space_agree_on_any_lengths(seed):
    rng = np.random.default_rng(seed)
    family = FAMILIES[seed % 6]
    model = (
        random_model(family, int(rng.integers(1, 14)), rng) if seed % 4 else random_tree_model(family, rng, seed % 8)
    )
    lengths = np.exp(rng.uniform(0, rng.uniform(1, 9), rng.integers(1, 40))).astype(int)
    assert_lanes_match_log_space(model, [observations(model, int(length), n) for n, length in enumerate(lengths)])


def test_impossible_data_scores_minus_infinity_and_cannot_be_decoded():
    model = sw.Model([1, 0], [[0.5, 0.5], [0, 1]], sw.Categorical(np.eye(2), symbols="ab"))
    scores = model.log_likelihoods([list("aab"), list("aba"), list("ab")])
    np.testing.assert_allclose(scores, [np.log(0.25), -np.inf, np.log(0.5)])
    for method in model.decode, model.smooth, model.filter:
        with pytest.raises(sw.InputError, match="row 2 a probability of zero"):
            method(list("aba"))
