import pickle

import numpy as np
import pandas as pd
import pytest
from reference import FAMILIES, OPTIONS, observations, trainer_for, two_regimes

import statewise as sw
from statewise.selection import strategies
from statewise.selection.results import TABULATED
from statewise.spec import STRATEGIES
from statewise_studies import recovery
from statewise_studies.memory import models as memory

STICKY = 0.03 + 0.91 * np.eye(3)
KNOWN = {
    "gaussian-diag": sw.Gaussian([[0, 0], [3, 0], [6, 3]], [[1, 0.5], [0.4, 1], [1, 2]]),
    "gaussian-full": sw.Gaussian([[0, 0], [2, 0], [5, 1]], covariances=[[[1, r], [r, 1]] for r in (0.8, -0.7, 0)]),
    "poisson": sw.Poisson([2, 9, 22]),
    "categorical": sw.Categorical([[0.7, 0.2, 0.05, 0.05], [0.05, 0.6, 0.3, 0.05], [0.1, 0.05, 0.15, 0.7]]),
    "mixture": sw.Mixture.from_parameters([[0.5, 0.5]] * 3, [[0, 9], [3, 12], [6, 15]], np.full((3, 2), 0.4)),
    "autoregressive": sw.Autoregressive.from_parameters(
        [-1, 0, 1], [[0.5, 0.2], [-0.7, 0], [0.2, -0.6]], [0.3, 1, 0.2]
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_recovers_a_known_model_and_its_size(family):
    truth = sw.Model(np.full(3, 1 / 3), STICKY, KNOWN[family])
    data = [observations(truth, 1000, seed) for seed in range(4)]
    model = sw.select(data, emission=OPTIONS[family]).model
    assert model.n_states == 3
    np.testing.assert_allclose(model.transitions, STICKY, atol=0.04)
    held_out = observations(truth, 20_000, 9)
    assert (truth.log_likelihood(held_out) - model.log_likelihood(held_out)) / 20_000 < 0.01
    assert (model.decode(held_out) == truth.decode(held_out)).mean() > 0.96


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_works_with_every_strategy_and_criterion(family, strategy):
    rows = observations(sw.Model(np.full(3, 1 / 3), STICKY, KNOWN[family]), 1500, 0)
    selection = sw.select(rows, emission=OPTIONS[family], strategy=strategy, max_states=5, restarts=3)
    table = selection.table.set_index("n_states")
    assert table["log_likelihood"].max() > table["log_likelihood"][1] + 200
    assert selection.passes > selection.iterations >= table["iterations"].sum()
    for criterion in TABULATED:
        assert selection.best(criterion).n_states == table[criterion].idxmax()
    for size, model in selection.models.items():
        assert model.log_likelihood(rows) == pytest.approx(table["log_likelihood"][size])


def test_pruning_drops_the_least_probable_state_and_renormalises(monkeypatch):
    """The stationary distribution is (5, 2, 5) / 12, so the middle state goes, though it has the most rows."""
    transitions = [[0.8, 0.1, 0.1], [0.25, 0.5, 0.25], [0.1, 0.1, 0.8]]
    model = sw.Model([0.1, 0.6, 0.3], transitions, sw.Gaussian([0, 5, 10], [1, 2, 3]))
    monkeypatch.setattr(strategies, "mixture_start", lambda *_: (model.chain, model.emission))
    trainer = trainer_for(np.linspace(4, 6, 50), max_iterations=0)
    pruned = strategies.pruning(trainer, 2, 3)[2]
    np.testing.assert_allclose(pruned.chain.rows, [[8 / 9, 1 / 9], [1 / 9, 8 / 9], [0.25, 0.75]])
    assert pruned.emission.describe().to_numpy().tolist() == [[0, 1], [10, 3**0.5]]


@pytest.mark.slow
def test_merge_reaches_the_true_models_bic():
    found = pd.DataFrame(row for seed in range(60) for row in recovery.run_problem(seed, ["merge"]))
    assert found["success"].mean() >= 0.97


def test_merge_finds_states_that_differ_only_in_what_follows():
    """The binary tree is an ordinary HMM of five states, three of which emit alike."""
    sizes = [sw.select(memory.generated("binary", 0.4, 2000, seed)[1]).model.n_states for seed in range(10)]
    assert sizes.count(5) >= 9


@pytest.mark.parametrize("seed", range(10))
def test_earthquakes_give_the_published_values(public_data, seed):
    counts = pd.read_csv(public_data / "earthquakes.csv")["count"]
    selection = sw.select(counts, emission="poisson", smoothing=0, seed=seed)
    losses = -selection.table["log_likelihood"]
    np.testing.assert_allclose(losses[:3], [391.9189, 341.8787, 328.5275], atol=1e-4)
    assert losses[3] <= 326.675
    np.testing.assert_allclose(selection.models[3].emission.rates.ravel(), [13.134, 19.713, 29.710], atol=0.005)
    assert (selection.model.n_states, selection.best("aic").n_states) == (2, 3)


def test_a_selection_says_how_clear_it_is_and_pickles():
    selection = pickle.loads(pickle.dumps(sw.select(two_regimes()[0])))
    first, second = selection.table["bic"].nlargest(2)
    assert selection.margin == pytest.approx(first - second)
    assert "2 states stand out clearly" in repr(selection)
