"""Forecasts of linear Gaussian models with lags, against enumeration and large simulations of generated models."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import statewise as sw
from statewise.inference import paths_ahead

DRAWS = 100_000


def sticky(states, stay):
    return np.where(np.eye(states), stay, (1 - stay) / (states - 1))


# The transitions, and each state's intercept, slopes and variance.
SWITCHING = {
    "levels": (sticky(5, 0.9), 2 * np.arange(5.0), [[0.5]] * 5, [1] * 5),
    "volatility": (sticky(3, 0.95), [0, 0, 0], [[0.9, 0], [0.2, -0.5], [1.2, -0.3]], [1, 25, 0.1]),
    "rare spikes": ([[0.997, 0.003], [0.9, 0.1]], [0, 50], [[0.9], [0.9]], [1, 1]),
    "only the states matter": (sticky(2, 0.8), [-1, 1], [[1], [1]], [0.01, 0.01]),
    "no memory of states": (sticky(4, 0.25), 3 * np.arange(4.0), [[0.7]] * 4, [0.3] * 4),
}


def switching(case):
    transitions, intercepts, slopes, variances = map(np.array, SWITCHING[case])
    emission = sw.Autoregressive.from_parameters(intercepts, slopes[:, :, None, None], variances)
    return sw.Model(np.full(len(transitions), 1 / len(transitions)), transitions, emission)


def simulated(case, now, past, steps, draws=DRAWS):
    """(steps, draws), by NumPy alone. ``past`` is newest first."""
    transitions, intercepts, slopes, variances = map(np.array, SWITCHING[case])
    rng = np.random.default_rng(1)
    states = rng.choice(len(now), draws, p=now)
    rows = [np.full(draws, value) for value in past[::-1]]
    for _ in range(steps):
        states = (rng.random((draws, 1)) > transitions.cumsum(axis=1)[states, :-1]).sum(axis=1)
        carried = sum(slope[states] * rows[-1 - n] for n, slope in enumerate(slopes.T))
        rows.append(rng.normal(intercepts[states] + carried, np.sqrt(variances)[states]))
    return np.array(rows[-steps:])


def assert_agrees(ahead, column, rows, level):
    """Each tail holds its share of the ``rows`` (steps, draws), as nearly as the quantiles of 20,000 draws would."""
    tail = (1 - level) / 2
    below = (rows < ahead[[f"{column}_lower"]].to_numpy()).mean(axis=1)
    above = (rows > ahead[[f"{column}_upper"]].to_numpy()).mean(axis=1)
    error = np.sqrt(tail * (1 - tail) * (1 / 20_000 + 1 / rows.shape[1]))
    np.testing.assert_allclose([below, above], tail, atol=4.5 * error)
    misses = (ahead[f"{column}_mean"] - rows.mean(axis=1)) / stats.sem(rows, axis=1)
    assert abs(misses).max() < 5


@pytest.fixture
def without_drawn_rows(monkeypatch):
    monkeypatch.delattr(paths_ahead, "_band")


@pytest.mark.parametrize("case", SWITCHING)
def test_intervals_hold_their_share_of_a_large_simulation(case):
    model = switching(case)
    rows = model.sample(30)["x"].to_numpy()
    future = simulated(case, np.asarray(model.filter(rows))[-1], rows[:-3:-1], 30)
    for level in 0.5, 0.95, 0.995:
        assert_agrees(model.forecast(rows, 30, level=level), "x", future, level)


@pytest.mark.usefixtures("without_drawn_rows")
def test_a_short_forecast_is_the_mixture_over_all_paths_of_states():
    transitions, intercepts, slopes, variances = sticky(2, 0.7), [0.0, 6.0], [0.8, -0.3], [1.0, 0.25]
    model = sw.Model([1, 0], transitions, sw.Autoregressive.from_parameters(intercepts, slopes, variances))
    last = model.forecast([4.0], 4).iloc[-1]
    mean, shares = 0, 0
    for path in product(range(2), repeat=4):
        weight, centre, variance = transitions[(0, *path[:-1]), path].prod(), 4.0, 0.0
        for state in path:
            centre = intercepts[state] + slopes[state] * centre
            variance = variances[state] + slopes[state] ** 2 * variance
        mean += weight * centre
        shares += weight * stats.norm.cdf([last["x_lower"], last["x_upper"]], centre, np.sqrt(variance))
    assert last["x_mean"] == pytest.approx(mean)
    assert shares == pytest.approx([0.025, 0.975], abs=1e-5)


def test_a_sequence_has_the_same_forecast_alone_and_among_others():
    model = switching("volatility")
    sequences = [model.sample(20, seed)["x"].to_numpy(copy=True) for seed in range(6)]
    sequences[2][-2:] = np.nan
    together = model.forecast(sequences, 12)
    alone = pd.concat([model.forecast(rows, 12) for rows in sequences])
    np.testing.assert_allclose(together.iloc[:, 1:], alone.iloc[:, 1:], atol=1e-9)


def two_columns():
    rng = np.random.default_rng(0)
    states, dose = np.arange(600) // 50 % 2, rng.normal(5, 3, 600)
    noise = rng.normal(size=(600, 2)) @ [[1, 0.7], [0, 0.5]]
    noise = signal.lfilter([1], [1, -0.9, 0.3], noise * (1 + states[:, None]), axis=0)
    first = 6 * states + 0.2 * dose + noise[:, 0]
    return pd.DataFrame({"a": first, "b": 100 + 10 * (noise[:, 1] + 0.5 * np.roll(first, 1)), "dose": dose})


@pytest.mark.usefixtures("without_drawn_rows")
@pytest.mark.parametrize(
    "keywords",
    [
        {"lag": 2, "emission": "gaussian-full"},
        {"lag": 2, "emission": "gaussian-diag", "means_on": ["dose"]},
        {"lag": 1, "emission": "gaussian-diag", "transitions_on": ["dose"]},
        {"noise_lag": 2},
        {"regimes": "lasting", "emission": "gaussian-full", "lag": 2},
    ],
    ids=str,
)
def test_fitted_models_forecast_as_their_own_drawn_paths_go(keywords):
    frame = two_columns()
    has_dose = "means_on" in keywords or "transitions_on" in keywords
    scenario = {"dose": [0, 9, 4, 12, 1, 5]} if has_dose else None
    frame = frame if has_dose else frame[["a", "b"]]
    model = sw.fit(frame, 2, restarts=1, **keywords).model
    ahead = model.forecast(frame[:251], 6, covariates=scenario)
    paths = model.paths(frame[:251], 6, DRAWS, covariates=scenario)
    for column in "a", "b":
        assert_agrees(ahead, column, paths[column].to_numpy().reshape(DRAWS, 6).T, 0.95)
