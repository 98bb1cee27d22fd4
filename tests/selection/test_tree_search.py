import numpy as np
import pytest
from reference import OPTIONS, observations, trainer_for

import statewise as sw
from statewise.inference.starts import clustered_start
from statewise.selection import tree_search
from statewise_studies.memory import models as memory


@pytest.mark.parametrize(("truth", "most_loss"), [("faq", 0.007), ("binary", 0.0035)])
def test_the_true_tree_is_found(truth, most_loss):
    exact, losses = 0, []
    for seed in range(20):
        true_model, _, held_out = memory.generated(truth, 0.4, 2000, seed)
        model = memory.learn_tree(truth, 0.4, 2000, seed)
        exact += memory.has_true_tree(model, truth)
        losses.append((true_model.log_likelihood(held_out) - model.log_likelihood(held_out)) / len(held_out[0]))
    assert exact >= 18
    assert np.mean(losses) <= most_loss


def test_the_tree_is_found_when_emissions_overlap():
    assert sum(memory.has_true_tree(memory.learn_tree("faq", 0.55, 10_000, seed), "faq") for seed in range(10)) >= 9


def test_a_first_order_truth_stays_first_order():
    orders = []
    for seed in range(20):
        transitions = np.random.default_rng(seed).dirichlet([2, 2, 2], 3)
        truth = sw.Model(np.full(3, 1 / 3), transitions, sw.Gaussian([0, 1, 2], [0.16] * 3))
        orders.append(sw.fit(observations(truth, 2000, seed), 3, order="variable").model.order)
    assert orders.count(1) >= 19


@pytest.mark.parametrize("truth", memory.TRUTHS)
def test_select_finds_the_number_of_states(truth):
    found = [sw.select(memory.generated(truth, 0.4, 2000, seed)[1], order="variable") for seed in range(10)]
    assert sum(s.model.n_states == memory.true_model(truth, 0.4).n_states for s in found) >= 9


@pytest.mark.parametrize("seed", range(5))
def test_accepted_bic_never_falls(seed):
    trainer = trainer_for(memory.generated("binary", 0.5, 3000, seed)[1], order="variable")
    searcher = tree_search._Searcher(trainer, 2)
    accepted = searcher.climb(searcher.full_fit([clustered_start(trainer, 2, 0)], depth=1)).accepted
    assert len(accepted) > 1
    assert (np.diff(accepted) > 0).all()


@pytest.mark.parametrize(
    "emission",
    [
        sw.Poisson([1, 12, 35]),
        sw.Categorical(0.02 + 0.94 * np.eye(3)),
        sw.Gaussian([[0, 0], [3, 0], [6, 3]], covariances=[[[1, 0.5], [0.5, 1]]] * 3),
        sw.Mixture.from_parameters([[0.5, 0.5]] * 3, [[0, 2], [6, 8], [12, 14]], np.full((3, 2), 0.3)),
        sw.Autoregressive.from_parameters([0, 5, 10], [[0.2, 0.1]] * 3, [1, 1, 1]),
    ],
    ids=lambda emission: emission.name,
)
def test_every_family_learns_the_tree_over_many_sequences(emission):
    truth = sw.Model(np.full(3, 1 / 3), memory.TRUTHS["faq"], emission)
    data = [observations(truth, 300, seed) for seed in range(15)]
    assert memory.has_true_tree(sw.fit(data, 3, emission=OPTIONS[emission.name], order="variable").model, "faq")


def test_emissions_by_context_are_recovered():
    means = [0, 5, 5.8, 9.5, 10, 10.5]
    truth = sw.Model(np.full(3, 1 / 3), memory.TRUTHS["faq"], sw.Gaussian(means, [0.5] * 6))
    model = sw.fit(observations(truth, 6000, 0), 3, order=sw.Variable(emissions="context")).model
    np.testing.assert_allclose(model.emission.means.ravel(), means, atol=0.1)
    assert model.n_parameters == 12 + 2 + 12


def test_fixed_order_is_a_full_tree():
    model = sw.fit(memory.generated("faq", 0.3, 8000, 0)[1], 3, order=2).model
    assert (len(model.contexts), model.n_parameters) == (9, 26)
    np.testing.assert_allclose(model.contexts[1, 2], memory.TRUTHS["faq"][1, 2], atol=0.06)


def test_many_symbols_are_pooled_greedily():
    contexts = {(s,): np.full(9, 1 / 9) for s in range(9)} | {(4, 7): 0.02 + 0.82 * np.eye(9)[0]}
    rows = observations(sw.Model(np.full(9, 1 / 9), contexts, sw.Categorical(np.eye(9))), 20_000, 0)
    assert sw.select(rows, emission="observed", order="variable").model.contexts.keys() == contexts.keys()
