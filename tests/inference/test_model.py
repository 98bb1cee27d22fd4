import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hmmlearn import hmm
from reference import FAMILIES, OPTIONS, observations, random_model
from scipy import stats

import statewise as sw

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format1"
SAVED = sorted(FIXTURES.glob("model-*.json"))


@pytest.mark.parametrize(
    ("start", "transitions", "shares"),
    [
        ([1, 0], [[0.9, 0.1], [0.3, 0.7]], [0.75, 0.25]),
        ([1, 0, 0], [[0, 1, 0], [0, 0, 1], [1, 0, 0]], [1 / 3] * 3),
        ([1, 0, 0], [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]], [0, 0, 1]),
        ([0.2, 0.8, 0], [[1, 0, 0], [0.1, 0.6, 0.3], [0, 0, 1]], [0.4, 0, 0.6]),
        ([1, 0], [[1, 1e-40], [3e-40, 1]], [0.75, 0.25]),
    ],
    ids=["ergodic", "periodic", "absorbing", "two classes", "nearly reducible"],
)
def test_stationary_distribution(start, transitions, shares):
    model = sw.Model(start, transitions, sw.Poisson(np.ones(len(start))))
    np.testing.assert_allclose(model.stationary, shares, atol=1e-14)


@pytest.mark.parametrize("seed", range(20))
def test_stationary_is_the_limit_of_any_sparse_chain(seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((7, 7)) * (rng.random((7, 7)) < 0.12) + np.eye(7)[rng.integers(7, size=7)]
    model = sw.Model(rng.dirichlet(np.ones(7)), weights / weights.sum(1, keepdims=True), sw.Poisson(np.ones(7)))
    limit = model.start @ np.linalg.matrix_power((model.transitions + np.eye(7)) / 2, 2**20)
    np.testing.assert_allclose(model.stationary, limit, atol=1e-8)


def test_an_expanded_mixture_has_the_same_likelihood():
    model = random_model("mixture", 3, np.random.default_rng(0))
    rows, expanded = observations(model, 200, 0), model.expand()
    assert (expanded.n_states, expanded.emission.name) == (6, "gaussian-diag")
    assert expanded.log_likelihood(rows) == pytest.approx(model.log_likelihood(rows), abs=1e-10)
    np.testing.assert_allclose(expanded.smooth(rows).reshape(-1, 3, 2).sum(axis=2), model.smooth(rows), atol=1e-10)


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_have_standard_normal_pseudo_residuals(family):
    model = random_model(family, 3, np.random.default_rng(4))
    residuals = model.one_step(observations(model, 5000, 1)).filter(like="_residual").to_numpy()[2:]
    for column in residuals.T:
        assert stats.kstest(column, "norm").pvalue > 1e-3
        assert abs(np.corrcoef(column[1:], column[:-1])[0, 1]) < 0.05


def test_a_gaussian_forecast_worked_by_hand():
    model = sw.Model([1, 0], [[0.8, 0.2], [0.4, 0.6]], sw.Gaussian([0, 10], [1, 4]))
    forecast = model.forecast([[0.3], [0.1]], 2, level=0.9)
    assert forecast[["sequence", "step"]].to_numpy().tolist() == [[0, 1], [0, 2], [1, 1], [1, 2]]
    np.testing.assert_allclose(forecast["p_state_1"], [0.2, 0.28] * 2)
    np.testing.assert_allclose(forecast["x_mean"], [2, 2.8] * 2)
    ends = forecast.loc[0, ["x_lower", "x_upper"]].to_numpy(float)
    np.testing.assert_allclose(0.8 * stats.norm.cdf(ends) + 0.2 * stats.norm.cdf(ends, 10, 2), [0.05, 0.95])


def test_forecasts_of_counts_symbols_and_autoregressions():
    counts = sw.Model([1], [[1]], sw.Poisson([7.5])).forecast([3], 1)
    assert counts.loc[0, ["x_lower", "x_upper"]].tolist() == list(stats.poisson.interval(0.95, 7.5))
    symbols = sw.Model([1, 0], [[0.8, 0.2], [0, 1]], sw.Categorical([[1, 0], [0.5, 0.5]], symbols="ab"))
    assert symbols.forecast(["a"], 1).loc[0, "P(x = b)"] == pytest.approx(0.1)
    switching = sw.Autoregressive.from_parameters([1, 0], [0.5, -1], [1, 1])
    forecast = sw.Model([1, 0], [[0.8, 0.2], [0.4, 0.6]], switching).forecast([4.0], 2)
    assert forecast["x_mean"].tolist() == pytest.approx([1.6, 0.64 * 2.5 - 0.16 * 3 - 0.08 * 1 + 0.12 * 4])
    single = sw.Model([1], [[1]], sw.Autoregressive.from_parameters([1], [0.5], [1])).forecast([4.0], 2)
    np.testing.assert_allclose(single["x_upper"], [3 + 1.96, 2.5 + 1.96 * 1.25**0.5], atol=0.06)


@pytest.mark.parametrize("kind", ["diag", "full", "tied", "spherical"])
def test_import_from_hmmlearn(kind):
    rows = observations(random_model("gaussian-full", 2, np.random.default_rng(0)), 300, 0)
    peer = hmm.GaussianHMM(2, kind, random_state=0).fit(rows)
    assert sw.from_hmmlearn(peer).log_likelihood(rows) == pytest.approx(peer.score(rows), rel=1e-10)


@pytest.mark.parametrize("structure", [{}, {"topology": "left-right"}, {"order": sw.Variable(3, "context")}])
@pytest.mark.parametrize("family", FAMILIES)
def test_saved_and_pickled_models_score_identically(family, structure, tmp_path):
    rows = observations(random_model(family, 2, np.random.default_rng(0)), 400, 0)
    frame = pd.DataFrame(rows).rename(columns={0: "Größe", 1: "=1+1"})
    model = sw.fit(frame, 2, emission=OPTIONS[family], **structure).model
    model.save(tmp_path / "model.json")
    for other in sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert other.log_likelihood(frame) == model.log_likelihood(frame)
        assert (other.columns, other.n_parameters, repr(other)) == (model.columns, model.n_parameters, repr(model))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_format_1_files_always_open(path):
    """The files were fitted to generated data. Never regenerate them."""
    recorded = json.loads((FIXTURES / "scores.json").read_text())[path.name]
    score = sw.load(path).log_likelihood(pd.DataFrame(recorded["data"]))
    assert score == pytest.approx(recorded["log_likelihood"], rel=1e-12)
