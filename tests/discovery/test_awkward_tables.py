"""`discover` answers for any small table that has values, and lets no warning out. The tables are generated."""

import itertools
import warnings

import numpy as np
import pytest

import statewise as sw
from statewise.inference.baum_welch import Trainer
from statewise.inference.breakdown import BreakdownError


def awkward_column(rng, regimes):
    noise = rng.normal(size=len(regimes))
    kinds = [
        3 * regimes + noise,
        np.round(regimes + noise),
        np.cumsum(noise),
        np.exp(4 * regimes + noise),
        np.where(regimes == 0, 0, 400 + 20 * noise),
        rng.poisson(1 + 20 * regimes),
        np.clip(0.4 * regimes + 0.2 * noise, 0, 1),
        np.round(20 + np.sin(np.arange(len(regimes)) / 4) + 0.05 * noise, 1),
    ]
    return kinds[rng.integers(len(kinds))] * rng.choice([1, 1, 1, 1e-6, 1e6])


def awkward_sequence(rng, rows):
    rows = rows.copy()
    first, last = np.sort(rng.integers(len(rows) + 1, size=2))
    if rng.random() < 0.4:  # padding
        rows[last:] = rng.choice([0, -1, np.nan])
    if rng.random() < 0.4:  # a sensor that sticks
        rows[first:last] = rows[min(first, len(rows) - 1)]
    if rng.random() < 0.2:
        rows[rng.random(rows.shape) < 0.2] = np.nan
    return rows


def awkward_table(seed):
    rng = np.random.default_rng(seed)
    n_sequences = rng.choice([1, 1, 2, 5])
    n_rows = n_sequences * rng.choice([2, 3, 6, 15, 45, 80])
    regimes = np.cumsum(rng.random(n_rows) < 0.1) % rng.integers(1, 4)
    values = np.column_stack([awkward_column(rng, regimes) for _ in range(rng.integers(1, 4))]).astype(float)
    return [awkward_sequence(rng, rows) for rows in np.split(values, n_sequences)]


@pytest.mark.parametrize("seed", range(12))
def test_an_awkward_table_gets_an_answer_or_a_true_refusal(seed):
    sequences = awkward_table(seed)
    if np.isnan(np.vstack(sequences)).all():
        with pytest.raises(sw.InputError):
            sw.discover(sequences, threads=1)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        found = sw.discover(sequences, threads=1)
        assert np.isfinite(found.log_likelihood)
        assert np.isfinite(found.model.log_likelihood(sequences))


def test_the_spread_of_a_constant_sequence_stops_at_the_floor():
    rng = np.random.default_rng(0)
    sequences = [np.zeros(50), *rng.normal(size=(3, 50))]
    found = sw.fit(sequences, 1, per_sequence=["mean", "sd"], max_iterations=500)
    # No row can be denser than at the peak of a Gaussian whose spread is a millionth of the data's.
    assert found.log_likelihood < 50 * np.log(1e6)


@pytest.mark.parametrize("error", [BreakdownError, np.linalg.LinAlgError])
def test_a_search_answers_though_many_of_its_fits_break_down(error, monkeypatch):
    fit, calls = Trainer.fit, itertools.count(1)

    def unreliable(trainer, chain, emission, **limits):
        is_probe = limits.get("most") in (2, 4)  # the first iterations of a split or of another explanation
        if is_probe and next(calls) % 3 == 0:
            raise error("broken on purpose")
        return fit(trainer, chain, emission, **limits)

    monkeypatch.setattr(Trainer, "fit", unreliable)
    values = 6.0 * np.repeat([0, 1, 0, 1], 50) + np.random.default_rng(0).normal(size=200)
    assert sw.discover(values, regimes="brief", threads=1).model.n_states == 2
    assert next(calls) > 10
