"""A model of lasting regimes does all that a model does."""

import itertools
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import statewise as sw

ROWS = pd.read_csv(Path(__file__).parents[2] / "data/examples/pump.csv")["vibration"].to_numpy()


@pytest.fixture(scope="module")
def model():
    return sw.fit(ROWS, 3, regimes="lasting").model


def test_its_regimes_agree_with_enumerated_paths_over_the_evidence_of_their_own_models(model):
    rows = ROWS[515:523]
    densities = np.column_stack([model.within(r).one_step(rows)["log_density"] for r in range(3)])
    evidence = np.maximum(model.nesting.weight * (densities - densities.max(axis=1, keepdims=True)), -3)
    paths = np.array(list(itertools.product(range(3), repeat=len(rows))))
    weights = model.start[paths[:, 0]] * model.transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    weights *= np.exp(evidence[np.arange(len(rows)), paths].sum(axis=1))
    np.testing.assert_allclose(model.smooth(rows), np.tensordot(weights, np.eye(3)[paths], 1) / weights.sum())
    assert model.decode(rows).tolist() == paths[weights.argmax()].tolist()


def test_its_likelihood_mixes_the_regimes_densities_by_their_enumerated_chances(model):
    rows = ROWS[515:523]
    densities = np.column_stack([model.within(r).one_step(rows)["log_density"] for r in range(3)])
    evidence = np.maximum(model.nesting.weight * (densities - densities.max(axis=1, keepdims=True)), -3)
    total = 0.0
    for t in range(len(rows)):
        paths = np.array(list(itertools.product(range(3), repeat=t + 1)))
        weights = model.start[paths[:, 0]] * model.transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
        weights *= np.exp(evidence[np.arange(t), paths[:, :t]].sum(axis=1))
        total += np.log(np.average(np.exp(densities[t, paths[:, t]]), weights=weights))
    assert model.log_likelihood(rows) == pytest.approx(total)


def test_each_row_has_a_density_that_uses_the_past_alone(model):
    grid = np.linspace(-4, 4, 801)
    scores = model.log_likelihoods([np.append(ROWS[500:530], value) for value in grid])
    assert np.trapezoid(np.exp(scores - model.log_likelihood(ROWS[500:530])), grid) == pytest.approx(1, abs=1e-3)
    table = model.one_step(ROWS)
    assert table["log_density"].sum() == pytest.approx(model.log_likelihood(ROWS))
    assert np.mean((table["x_lower"] < ROWS) & (table["x_upper"] > ROWS)) == pytest.approx(0.95, abs=0.02)


def test_it_filters_online_across_a_save(model, tmp_path):
    online = model.online()
    first = [online.update(value) for value in ROWS[500:520]]
    online.save(tmp_path / "online.json")
    online = sw.load(tmp_path / "online.json")
    np.testing.assert_allclose([*first, *map(online.update, ROWS[520:560])], model.filter(ROWS[500:560]), atol=1e-12)


def test_it_survives_a_file_a_pickle_and_another_order(model, tmp_path):
    model.save(tmp_path / "model.json")
    turned = model.reordered(np.array([2, 0, 1]))
    for twin in sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)), turned.aligned(model):
        np.testing.assert_allclose(twin.smooth(ROWS), model.smooth(ROWS), atol=1e-9)


def test_it_forecasts_the_wave_and_samples_regimes_that_last(model):
    ends = np.arange(200, 480, 20)
    ahead = model.forecast([ROWS[:end] for end in ends], 5).query("step == 5")
    assert abs(ahead["x_mean"] - ROWS[ends + 4]).mean() < abs(ROWS[ends - 1] - ROWS[ends + 4]).mean()
    assert ahead.filter(like="p_state").max(axis=1).min() > 0.9
    assert 1 / (1 - model.transitions.diagonal()) == pytest.approx([430] * 3, abs=40)
    assert 2 <= np.count_nonzero(np.diff(model.sample(4000)["state"])) <= 25
