from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import FAMILIES, OPTIONS, assert_never_falls, observations, random_model, two_regimes
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import statewise as sw


@pytest.mark.parametrize("family", FAMILIES[:4])
def test_iterations_match_hmmlearn(family):
    rng = np.random.default_rng(3)
    truth, start = random_model(family, 3, rng), random_model(family, 3, rng)
    sequences = [observations(truth, length, length) for length in (300, 1, 2500, 40)]
    result = sw.fit(sequences, initial=start, max_iterations=5, tolerance=None, smoothing=0)
    peer, rows = start.to_hmmlearn(), np.concatenate(sequences)
    peer.n_iter, peer.covars_prior, peer.monitor_.tol = 5, 0, -np.inf
    rows, lengths = rows if "gaussian" in family else rows.astype(int), [*map(len, sequences)]
    peer.fit(rows, lengths)
    assert result.iterations == len(result.history) == 5
    assert result.log_likelihood == result.history[-1] == pytest.approx(peer.score(rows, lengths), rel=1e-10)
    np.testing.assert_allclose(result.model.transitions, peer.transmat_, atol=1e-8)


def test_a_mixture_step_matches_hmmlearn_in_weights_and_means():
    """hmmlearn takes its variances about the old means, so only one step, and not those, can be compared."""
    start = random_model("mixture", 2, np.random.default_rng(0))
    rows, peer = observations(start, 2000, 0), start.to_hmmlearn()
    peer.n_iter = 1
    ours = sw.fit(rows, initial=start, max_iterations=1, smoothing=0).model.emission
    np.testing.assert_allclose(ours.weights, peer.fit(rows).weights_, atol=1e-8)
    np.testing.assert_allclose(ours.means, peer.means_, atol=1e-8)


def test_one_autoregressive_state_is_least_squares():
    rows = observations(random_model("autoregressive", 1, np.random.default_rng(0)), 500, 0)
    solution = np.linalg.lstsq(np.column_stack([rows[1:-1], rows[:-2], np.ones(498)]), rows[2:])[0]
    emission = sw.fit(rows, 1, emission=sw.Autoregressive(2)).model.emission
    np.testing.assert_allclose(emission.coefficients[0], solution[:4].reshape(2, 2, 2).mT, atol=1e-10)
    np.testing.assert_allclose(emission.intercepts[0], solution[4], atol=1e-10)


def test_missing_cells_under_full_covariance_reach_the_direct_maximum():
    rng = np.random.default_rng(0)
    rows = rng.multivariate_normal([1, 2], [[1, 0.8], [0.8, 2]], 200)
    rows[:60, 0] = rows[150:, 1] = np.nan

    def loss(p):
        root = np.array([[p[2], 0], [p[3], p[4]]])
        c = root @ root.T
        parts = [(rows[60:150], p[:2], c), (rows[:60, 1], p[1], c[1, 1]), (rows[150:, 0], p[0], c[0, 0])]
        return -sum(multivariate_normal.logpdf(*part).sum() for part in parts)

    result = sw.fit(rows, 1, emission="gaussian-full", tolerance=1e-13)
    assert result.log_likelihood == pytest.approx(-minimize(loss, [0, 0, 1, 0, 1]).fun, abs=1e-6)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 10_000),
    family=st.sampled_from(FAMILIES),
    k=st.integers(1, 4),
    structure=st.sampled_from([{}, {"topology": "left-right"}, {"order": 2}, {"order": sw.Variable(3, "context")}]),
    smoothing=st.sampled_from([0, 0.01, 2]),
    flaw=st.sampled_from(["none", "gaps", "rounded", "outlier"]),
)
def test_invariants_hold_for_any_fit(seed, family, k, structure, smoothing, flaw):
    rng = np.random.default_rng(seed)
    truth = random_model(family, 3, rng)
    data = [observations(truth, int(length), seed + n) for n, length in enumerate([60, *rng.integers(1, 90, 2)])]
    if flaw == "gaps":
        data[0][rng.random(data[0].shape) < 0.2] = np.nan
    data = [rows.round() for rows in data] if flaw == "rounded" else data
    data[0][7] += 1e6 * (flaw == "outlier")
    result = sw.fit(data, k, emission=OPTIONS[family], smoothing=smoothing, max_iterations=30, restarts=1, **structure)
    model = result.model
    assert_never_falls(result.history)
    assert model.log_likelihood(data) == pytest.approx(result.log_likelihood, rel=1e-8, abs=1e-8)
    for probabilities in (model.start, model.stationary, model.transitions, model.smooth(data), model.filter(data)):
        assert (probabilities >= 0).all()
        np.testing.assert_allclose(probabilities.sum(axis=-1), 1, atol=1e-9)
    assert np.isfinite(model.emission.describe()).all(axis=None)
    if not model.chain.left_right:
        chain, order = model.chain.relabelled(rng.permutation(k))
        relabelled = sw.Model.of(chain, model.emission.take(order), model.schema)
        assert relabelled.log_likelihood(data) == pytest.approx(result.log_likelihood, rel=1e-8, abs=1e-8)


def test_any_number_of_threads_gives_the_same_bits():
    truth = random_model("gaussian-diag", 6, np.random.default_rng(0))
    data = [observations(truth, 60_000, 0), *np.split(observations(truth, 40_000, 1), 800)]
    fits = [sw.fit(data, initial=truth, max_iterations=4, threads=threads) for threads in (1, 2, 3)]
    assert fits[0].history.tolist() == fits[1].history.tolist() == fits[2].history.tolist()


def test_a_thread_that_wakes_after_its_pass_touches_nothing(monkeypatch):
    truth = random_model("gaussian-diag", 6, np.random.default_rng(0))
    data, late = np.split(observations(truth, 40_000, 1), 800), []
    monkeypatch.setattr(ThreadPoolExecutor, "submit", lambda _, *call: late.append(call))
    alone, unaided = (sw.fit(data, initial=truth, max_iterations=3, threads=threads) for threads in (1, 2))
    assert unaided.history.tolist() == alone.history.tolist()
    kernel, progress, (lanes, scratch, sums), *model = late[0]
    for array in (*scratch, *sums):
        array[:] = 7
    kernel(progress, (lanes, scratch, sums), *model)
    assert all((array == 7).all() for array in (*scratch, *sums))


def test_a_mask_keeps_its_zeros_and_its_order():
    mask = np.array([[1, 0, 1], [1, 1, 0], [0, 1, 1]])
    truth = sw.Model([1, 0, 0], mask * (0.1 + 0.8 * np.eye(3)), sw.Gaussian([0, 5, 10], [1, 1, 1]))
    rows = observations(truth, 1000, 0)
    for seed in range(5):
        result = sw.fit(rows, topology=mask, seed=seed)
        assert (result.model.transitions[mask == 0] == 0).all()
        assert result.model.n_parameters == 3 + 2 + 6
        assert result.log_likelihood > truth.log_likelihood(rows) - 1


def test_the_initial_model_keeps_its_order_and_is_left_alone():
    start = sw.Model([0.5, 0.5], np.full((2, 2), 0.5), sw.Gaussian([3, 1], [1, 1]))
    means = sw.fit(two_regimes()[0], initial=start).model.emission.means
    np.testing.assert_allclose(means.ravel(), [4, 0], atol=0.3)
    assert start.emission.means.ravel().tolist() == [3, 1]
