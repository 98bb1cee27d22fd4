"""Levels under autoregressive noise, on generated data."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import statewise as sw
from statewise.emissions.protocols import as_block
from statewise.inference import exact
from statewise.inference.histories import unfolded
from statewise.selection.criteria import path_entropy


def levels(count, seed, step=5.0):
    """Each level is visited four times, under noise that keeps 0.7 of its last value."""
    rng = np.random.default_rng(seed)
    visits = np.concatenate([rng.permutation(count) for _ in range(4)])
    states = visits.repeat(rng.integers(60, 180, len(visits)))
    return states, step * states + lfilter([0.5], [1, -0.7], rng.normal(size=len(states)))


@pytest.mark.parametrize("count", [1, 3, 5])
def test_select_finds_the_levels(count):
    states, x = levels(count, seed=count)
    model = sw.select(x, noise_lag=1, threads=1).model
    assert (model.n_states, model.order, model.transitions.shape) == (count, 1, (count, count))
    assert (model.decode(x) == states).mean() > 0.99
    np.testing.assert_allclose(model.emission.means[:, 0], 5 * np.arange(count), atol=0.35)
    np.testing.assert_allclose(model.emission.coefficients, [[0.7]], atol=0.12)


@pytest.mark.parametrize("seed", range(3))
def test_the_noise_does_not_absorb_one_of_many_levels(seed):
    states, x = levels(10, seed)
    assert (sw.select(x, noise_lag=1, min_states=10, max_states=10, threads=1).model.decode(x) == states).mean() > 0.99


@pytest.mark.parametrize("wild", [0.0, 1e4], ids=["scaled", "underflowing"])
def test_the_sweeps_agree_with_log_space(wild):
    x = levels(5, seed=0, step=1.5)[1]
    x[::37] = np.nan
    winner = sw.fit([x[:900], x[900:903], x[903:]], 5, noise_lag=2, restarts=1, max_iterations=5, threads=1).winner
    rows = winner.trainer.data
    rows.values[500] += wild
    expectation = winner.trainer.on(rows).expectation
    chain, emission = winner.fit.chain, winner.fit.emission
    nodes, by_history = unfolded(chain, emission)
    smoothed = exact.smooth(nodes, by_history, expectation.features, rows.offsets)
    expected = expectation.expect(chain, emission)
    assert expected.log_likelihood == pytest.approx(smoothed.log_likelihood, rel=1e-12)
    np.testing.assert_allclose(expected.counts, nodes.state_counts(smoothed.counts), atol=1e-8)
    statistics = exact.statistics(by_history, as_block(expectation.features), smoothed.posteriors)
    np.testing.assert_allclose(expected.statistics, statistics, rtol=1e-8, atol=1e-6)
    by_state = smoothed.posteriors.reshape(5, 25, -1).sum(axis=1)[:, : rows.n_rows]
    np.testing.assert_allclose(expectation.posteriors(chain, emission)[0], by_state, atol=1e-9)


def test_a_certain_path_has_no_entropy():
    winner = sw.fit(levels(2, seed=0, step=20)[1], 2, noise_lag=1, threads=1).winner
    assert path_entropy(winner.fit, winner.trainer) < 1  # the first row only serves as a past


@pytest.mark.parametrize("lag", [1, 3])
def test_the_noise_is_stationary_even_if_the_data_explodes(lag):
    x = lfilter([1], [1, -1.02], np.random.default_rng(0).normal(size=300))
    model = sw.fit(x, 1, noise_lag=lag, threads=1).model
    assert abs(np.roots(np.append(1, -model.emission.coefficients[:, 0]))).max() < 1


@pytest.mark.parametrize("lag", [1, 2])
def test_a_trend_does_not_carry_the_levels_away(lag):
    x = np.arange(2000) + np.random.default_rng(0).normal(size=2000)
    model = sw.fit(x, 4, noise_lag=lag, restarts=1, threads=1).model
    assert abs(model.sample(5000).iloc[:, 1]).max() < 2 * x.max()


def test_a_fit_goes_on_from_a_saved_model(tmp_path):
    x = levels(3, seed=1)[1]
    sw.fit(x[:700], 3, noise_lag=2, threads=1).model.save(tmp_path / "model.json")
    initial = sw.load(tmp_path / "model.json")
    further = sw.fit(x, initial=initial, noise_lag=2, threads=1)
    assert further.log_likelihood == pytest.approx(sw.fit(x, 3, noise_lag=2, threads=1).log_likelihood, abs=0.01)
    for keywords in {"noise_lag": 1}, {"lag": 2}, {"stays": "free"}:
        with pytest.raises(sw.InputError, match="lag"):
            sw.fit(x, initial=initial, **keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"lag": 1}, "noise_lag does not go with lag"),
        ({"order": 2}, "noise_lag does not go with a higher order"),
        ({"emission": "student-t"}, "needs the family 'gaussian'"),
        ({"shared": ["mean"]}, "shared can only be 'sd'"),
        ({"noise_lag": 8}, "room for 2 states with noise_lag=8"),
    ],
)
def test_what_has_no_meaning_is_refused(keywords, message):
    with pytest.raises(sw.InputError, match=message):
        sw.fit(pd.DataFrame({"x": levels(3, seed=0)[1]}), 3, **({"noise_lag": 1} | keywords))


def test_an_export_to_hmmlearn_is_refused_by_name():
    model = sw.fit(np.random.default_rng(0).normal(size=100), 1, noise_lag=1).model
    with pytest.raises(sw.InputError, match="noise_lag"):
        model.to_hmmlearn()
