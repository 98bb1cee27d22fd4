"""Levels over a drifting baseline, on generated data. `test_every_kind.py` has what it shares with other models."""

from itertools import product

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

import statewise as sw
from statewise.emissions.baseline import OverBaseline

pytestmark = pytest.mark.filterwarnings("error")
STEPS = np.array([[0.9, 0.1], [0.2, 0.8]])


def path(rng, rows, n_states, leaving):
    return np.cumsum((rng.random(rows) < leaving) * rng.integers(1, n_states, rows)) % n_states


def two_levels(seed=0, rows=1500):
    """The rows, their states and their baseline, which rises by twice the gap between the levels."""
    rng = np.random.default_rng(seed)
    states, drift = path(rng, rows, 2, 0.03), np.linspace(0, 4, rows)
    return 2 * states + drift + rng.normal(0, 0.3, rows), states, drift


def covariance(rows, step, opening):
    return opening + step * np.minimum.outer(np.arange(rows), np.arange(rows))


def test_one_state_is_an_exact_kalman_filter():
    values = np.random.default_rng(0).normal(size=60).cumsum()
    values[[0, 7, 8, 59]] = np.nan
    model = sw.Model([1], [[1]], OverBaseline(["gaussian"], [[1.0]], [[np.log(0.5)]], [np.log(0.3)], [9.0]))
    seen, prior = ~np.isnan(values), covariance(60, 0.3, 9.0)
    joint = prior[np.ix_(seen, seen)] + 0.5 * np.eye(56)
    assert model.log_likelihood(values) == pytest.approx(stats.multivariate_normal.logpdf(values[seen] - 1, cov=joint))
    expected = prior[:, seen] @ np.linalg.solve(joint, values[seen] - 1)
    np.testing.assert_allclose(model.baseline(values)[:, 0], expected, atol=1e-10)


@pytest.mark.parametrize("gap", [1.5, 4.0, 8.0])
@pytest.mark.parametrize(("opening", "nats"), [(0.1, 0.05), (4.0, 0.5)])
def test_pooling_stays_close_to_enumerated_paths(gap, opening, nats):
    """Each of the 1,024 paths has a Gaussian likelihood. The filter errs most while the baseline is still unknown."""
    emission = OverBaseline(["gaussian"], [[0.0], [gap]], np.zeros((2, 1)), [np.log(0.01)], [opening])
    model, paths = sw.Model([0.5, 0.5], STEPS, emission), np.array(list(product(range(2), repeat=10)))
    prior = covariance(10, 0.01, opening)
    errors = []
    for seed in range(20):
        values = model.sample(10, seed).iloc[:, 1].to_numpy()
        scores = stats.multivariate_normal.logpdf(values - gap * paths, cov=prior + np.eye(10))
        scores += np.log(0.5) + np.log(STEPS[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
        weights = np.exp(scores - logsumexp(scores))
        by_row = abs(model.smooth(values)[:, 1] - weights @ paths).mean()
        errors.append([abs(model.log_likelihood(values) - logsumexp(scores)), by_row])
    assert (np.mean(errors, axis=0) < [nats, 0.02]).all()


@pytest.mark.parametrize("rate", [0.5, 5, 500])
def test_the_predictions_of_a_count_are_a_distribution(rate):
    model = sw.Model([1], [[1]], OverBaseline(["poisson"], [[np.log(rate)]], [[0.0]], [-6.0], [0.25]))
    counts = np.arange(int(20 * rate) + 20.0)
    chances = np.exp(model.log_likelihoods(counts[:, None, None]))
    assert chances.sum() == pytest.approx(1, abs=0.005)
    first = model.one_step(np.array([[1.0]])).iloc[0]
    assert first.filter(like="_mean").item() == pytest.approx(chances @ counts, rel=0.01)
    assert first.filter(like="_upper").item() == pytest.approx(np.searchsorted(chances.cumsum(), 0.975), rel=0.02)


def test_select_finds_the_levels_and_the_drift():
    values, states, drift = two_levels()
    found = sw.select(values, baseline=True, threads=1)
    assert (found.model.n_states, found.verdict) == (2, "clear")
    assert (found.model.decode(values) == states).mean() > 0.99
    assert np.std(found.model.baseline(values)[:, 0] - drift) < 0.1
    later, states, _ = two_levels(seed=1)
    assert (found.model.decode(later + 4) == states).mean() > 0.99


@pytest.mark.parametrize(("n_states", "leaving"), [(2, 0.005), (3, 0.3), (4, 0.03)])
def test_the_drift_may_be_far_larger_than_the_gaps(n_states, leaving):
    rng = np.random.default_rng(0)
    states = path(rng, 2000, n_states, leaving)
    values = rng.normal(6 * states + np.linspace(0, 40, 2000) + rng.normal(0, 0.05, 2000).cumsum())
    model = sw.select(values, baseline=True, max_states=6, threads=1).model
    assert (model.decode(values) == states).mean() > 0.98


def test_each_column_and_sequence_has_its_own_baseline():
    rng = np.random.default_rng(0)
    states = path(rng, 1600, 2, 0.05)
    drifts = (rng.normal(0, 0.02, (4, 400, 2)).cumsum(axis=1) + rng.normal(size=(4, 1, 2)) * [5, 0.5]).reshape(-1, 2)
    frame = pd.DataFrame({"level": rng.normal(2 * states + drifts[:, 0], 0.5)})
    frame["count"] = rng.poisson(np.exp(3 + states + drifts[:, 1]))
    frame = frame.mask(rng.random(frame.shape) < 0.05).assign(id=np.arange(1600) // 400)
    model = sw.fit(sw.read_table(frame, sequence="id"), 2, emission={"count": "poisson"}, baseline=True).model
    assert (model.decode(frame) == states).mean() > 0.99
    assert (np.std(model.baseline(frame) - drifts, axis=0) < 0.12).all()
    shown = model.emission.describe(model.columns).loc[1]
    assert shown["level mean above state 0"] == pytest.approx(2, abs=0.15)
    assert shown["count rate over state 0"] == pytest.approx(np.e, rel=0.08)


def test_columns_may_have_the_same_family():
    values, states, drift = two_levels()
    both = np.column_stack([values, np.random.default_rng(1).normal(states - drift)])
    model = sw.fit(both, 2, baseline=True).model
    assert (np.std(model.baseline(both) - np.outer(drift, [1, -1]), axis=0) < 0.2).all()


def test_a_wild_value_leaves_the_rows_far_from_it_alone():
    values, states, _ = two_levels()
    model = sw.fit(values, 2, baseline=True, restarts=1).model
    values[1400] = 1e9
    found = model.smooth(values)
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert (found.argmax(axis=1) == states)[:1000].mean() > 0.99


def noisy_walk(rng):
    return rng.normal(rng.normal(0, 0.1, 2000).cumsum())


def rising_counts(rng):
    return rng.poisson(np.linspace(1, 9, 2000))


def pink_noise(rng):
    spectrum = (rng.normal(size=4000) + 1j * rng.normal(size=4000)) / np.sqrt(np.arange(1, 4001))
    return np.fft.irfft(np.append(0, spectrum))[:2000]


def close_levels(rng):
    return rng.normal(1.5 * path(rng, 2000, 2, 0.02))


@pytest.mark.parametrize(
    ("draw", "only_drifts"), [(noisy_walk, True), (rising_counts, True), (pink_noise, True), (close_levels, False)]
)
def test_one_drifting_state_beats_plain_states_unless_they_are_real(draw, only_drifts):
    values, emission = draw(np.random.default_rng(0)), "poisson" if draw is rising_counts else "gaussian"
    drifting = sw.select(values, emission=emission, baseline=True, max_states=1, threads=1)
    plain = sw.select(values, emission=emission, threads=1)
    assert (drifting.table["bic"].max() > plain.table["bic"].max()) == only_drifts


def test_paths_spread_as_the_forecast_does():
    values = two_levels()[0]
    model = sw.fit(values, 2, baseline=True, restarts=1).model
    (column,) = model.columns
    last = model.forecast(values, 100, covariance=True).iloc[-1]
    drawn = model.paths(values, 100, 4000).query("step == 100")[column]
    expected = last[[f"{column}_lower", f"{column}_upper"]].to_numpy(float)
    np.testing.assert_allclose(drawn.quantile([0.025, 0.975]), expected, atol=0.08)
    assert drawn.var() == pytest.approx(last[f"cov({column}, {column})"], rel=0.1)


def test_it_goes_on_from_an_initial_model():
    first, values = sw.fit(two_levels()[0], 2, baseline=True, restarts=1).model, two_levels(seed=1)[0]
    further = sw.fit(values, initial=first, emission="gaussian")
    afresh = sw.fit(values, 2, baseline=True)
    np.testing.assert_allclose(further.model.emission.parameters, afresh.model.emission.parameters, atol=0.01)
    held = sw.fit(values, initial=first, fixed=["emission"]).model
    np.testing.assert_array_equal(held.emission.parameters, first.emission.parameters)
    with pytest.raises(sw.InputError, match="baseline disagrees"):
        sw.fit(values, initial=sw.fit(values, 2).model, baseline=True)


@pytest.mark.parametrize(
    "keywords",
    [{"lag": 1}, {"noise_lag": 1}, {"outliers": True}, {"emission": "student-t"}, {"criterion": "icl"}],
    ids=str,
)
def test_what_it_cannot_do_is_refused(keywords):
    with pytest.raises(sw.InputError, match="baseline"):
        sw.select(two_levels()[0], baseline=True, **keywords)


def test_partitions_are_refused():
    frame = pd.DataFrame({"signal": two_levels()[0]})
    model, parts = (
        sw.fit(frame, 2, baseline=True, restarts=1).model,
        sw.read_table(dd.from_pandas(frame, npartitions=2)),
    )
    with pytest.raises(sw.InputError, match="baseline does not work"):
        sw.fit(parts, 2, baseline=True)
    with pytest.raises(sw.InputError, match="baseline does not work"):
        model.decode(parts)
    with pytest.raises(sw.InputError, match="baseline does not work"):
        sw.fit(parts, initial=model)


def test_a_plain_model_has_no_baseline():
    with pytest.raises(sw.InputError, match="no baseline"):
        sw.Model([1], [[1]], sw.Gaussian([0], [1])).baseline([0.0, 1.0])
