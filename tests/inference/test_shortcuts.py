"""The quick ways through a fit or a decoding give what the plain ones do."""

import numpy as np
import pytest
from reference import observations, random_model

import statewise as sw
from statewise.inference import baum_welch, exact


@pytest.mark.parametrize("k", [1, 3, 8, 11])
def test_paths_match_hmmlearn_across_chunks_and_after_outliers(k):
    model, chunk = random_model("gaussian-diag", k, np.random.default_rng(k)), exact.DECODED_CHUNK
    sequences = [observations(model, length, length) for length in (chunk, 1, chunk - 2, 2 * chunk + 5)]
    sequences[3][[0, 1, 700, chunk]] += 300
    theirs = model.to_hmmlearn().predict(np.concatenate(sequences), [*map(len, sequences)])
    assert model.decode(sequences).tolist() == theirs.tolist()


@pytest.mark.parametrize(("k", "symbols"), [(2, 3), (5, 17), (9, 40), (3, 900)])
def test_symbols_by_table_match_hmmlearn(k, symbols):
    """900 symbols are too many for a table to pay."""
    rng = np.random.default_rng(symbols)
    emission = sw.Categorical(rng.dirichlet(np.ones(symbols), k))
    start = sw.Model(np.full(k, 1 / k), rng.dirichlet(np.ones(k), k), emission)
    sequences = [rng.integers(symbols, size=(length, 1)) for length in (700, 1, 33, 1500)]
    result = sw.fit(sequences, initial=start, max_iterations=6, tolerance=None, smoothing=0)
    peer, rows, lengths = start.to_hmmlearn(), np.concatenate(sequences), [*map(len, sequences)]
    peer.n_iter, peer.monitor_.n_iter, peer.monitor_.tol = 6, 6, -np.inf
    assert result.log_likelihood == pytest.approx(peer.fit(rows, lengths).score(rows, lengths), rel=1e-10)
    np.testing.assert_allclose(result.model.emission.probabilities, peer.emissionprob_, atol=1e-9)


@pytest.mark.parametrize("family", ["gaussian-diag", "categorical"])
@pytest.mark.parametrize(
    "keywords",
    [{}, {"order": 2}, {"smoothing": 2}, {"tolerance": None, "max_iterations": 230}, {"topology": "left-right"}],
)
def test_iterations_inside_the_kernel_are_those_of_the_loop(family, keywords, monkeypatch):
    rows = observations(random_model(family, 3, np.random.default_rng(1)), 600, 1)
    rows[np.random.default_rng(1).random(rows.shape) < 0.05] = np.nan
    inside = sw.fit(rows, 3, emission=family, restarts=1, **keywords)
    monkeypatch.setattr(baum_welch, "LONGEST_TRAIL", 1)
    outside = sw.fit(rows, 3, emission=family, restarts=1, **keywords)
    assert inside.iterations == outside.iterations > 3
    assert list(inside.history) == list(outside.history)
    assert inside.model.transitions.tolist() == outside.model.transitions.tolist()


def test_plain_rows_under_coloured_noise_are_filtered_online_as_in_a_batch():
    rng = np.random.default_rng(0)
    rows = 3 * (np.arange(300) // 30 % 3)[:, None] + rng.normal(size=(300, 2))
    model = sw.fit(rows, 3, noise_lag=2, restarts=1).model
    rows[100, 0] = np.nan
    live = model.online()
    np.testing.assert_allclose([live.update(row) for row in rows], model.filter(rows), atol=1e-12)
    assert live.log_likelihood == pytest.approx(model.log_likelihood(rows))
