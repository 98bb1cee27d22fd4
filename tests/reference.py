"""Slow, plain versions to test the engine against, and random models to test it on."""

from itertools import product

import numpy as np
from scipy import stats
from scipy.special import logsumexp

import statewise as sw
from statewise.emissions.protocols import as_block
from statewise.inference import exact
from statewise.inference.applied import features_of
from statewise.inference.expectation import Expectation
from statewise.inference.preparation import prepare
from statewise.readers.packing import pack
from statewise.selection.trainers import trainers_for
from statewise.spec import split_keywords

FAMILIES = ["gaussian-diag", "gaussian-full", "poisson", "categorical", "mixture", "autoregressive"]
OPTIONS = {name: name for name in FAMILIES} | {"mixture": sw.Mixture(2), "autoregressive": sw.Autoregressive(2)}


def random_emission(family, k, rng):
    means, roots = rng.normal(0, 2, (k, 2)), rng.normal(0, 0.6, (k, 2, 2))
    covariances = roots @ roots.mT + 0.3 * np.eye(2)
    return {
        "gaussian-diag": lambda: sw.Gaussian(means, rng.uniform(0.3, 2, (k, 2))),
        "gaussian-full": lambda: sw.Gaussian(means, covariances=covariances),
        "poisson": lambda: sw.Poisson(rng.uniform(0.5, 12, (k, 2))),
        "categorical": lambda: sw.Categorical(rng.dirichlet(np.ones(4), k)),
        "mixture": lambda: sw.Mixture.from_parameters(
            rng.dirichlet([3, 3], k), rng.normal(0, 3, (k, 2, 2)), rng.uniform(0.3, 2, (k, 2, 2))
        ),
        "autoregressive": lambda: sw.Autoregressive.from_parameters(
            means, rng.uniform(-0.2, 0.2, (k, 2, 2, 2)), covariances
        ),
    }[family]()


def random_model(family, k, rng):
    return sw.Model(rng.dirichlet(np.ones(k)), rng.dirichlet(np.ones(k), k), random_emission(family, k, rng))


def observations(model, length, seed):
    return model.sample(length, seed).to_numpy(float)[:, 1:].copy()


def two_regimes(seed=0, columns=1):
    """400 rows from two sticky states whose means are 4 deviations apart, and the states."""
    means = np.outer([0, 4], np.ones(columns))
    model = sw.Model([0.5, 0.5], [[0.96, 0.04], [0.04, 0.96]], sw.Gaussian(means, np.ones((2, columns))))
    sample = model.sample(400, seed).to_numpy()
    return sample[:, 1:].squeeze(), sample[:, 0].astype(int)


def log_density(emission, j, rows, t):
    """Of row t in state j by SciPy, with missing cells marginalised."""
    seen = ~np.isnan(rows[t])
    row = rows[t][seen]
    if not seen.any():
        return 0.0
    if emission.name == "poisson":
        return stats.poisson.logpmf(row, emission.rates[j][seen]).sum()
    if emission.name == "categorical":
        return np.log(emission.probabilities[j, int(row[0])])
    if emission.name == "mixture":
        parts = stats.norm.logpdf(row, emission.means[j][:, seen], np.sqrt(emission.variances[j][:, seen]))
        return logsumexp(parts.sum(axis=1), b=emission.weights[j])
    if emission.name == "autoregressive":
        lag = emission.coefficients.shape[1]
        if t < lag or np.isnan(rows[: t - lag + 1]).all():
            return 0.0
        if np.isnan(rows[t - lag : t]).any():
            lags = rows[t - lag : t][::-1].ravel()
            return _joint_log_density(emission, j, np.append(lags, rows[t])) - _joint_log_density(emission, j, lags)
        mean = emission.intercepts[j] + sum(emission.coefficients[j, n] @ rows[t - n - 1] for n in range(lag))
    else:
        mean = emission.means[j]
    return stats.multivariate_normal.logpdf(row, mean[seen], emission.covariances[j][np.ix_(seen, seen)])


def _joint_log_density(emission, j, cells):
    """Of those cells that are there, among the first of a state's lags and values."""
    plain = emission.to_plain()
    seen = np.flatnonzero(~np.isnan(cells))
    if not len(seen):
        return 0.0
    covariance = np.array(plain["joint_covariances"][j])[np.ix_(seen, seen)]
    return stats.multivariate_normal.logpdf(cells[seen], np.array(plain["joint_means"][j])[seen], covariance)


def enumerate_paths(model, rows):
    """Every path of states, and its joint log-probability with the rows."""
    contexts, emission = model.contexts, model.emission
    densities = [[log_density(emission, j, rows, t) for j in range(len(emission))] for t in range(len(rows))]
    paths = np.array(list(product(range(model.n_states), repeat=len(rows))))
    scores = []
    for path in paths.tolist():
        score, probabilities = 0.0, model.start
        for t, state in enumerate(path):
            history = (*path[t::-1], *[path[0]] * model.order)
            context = max((c for c in contexts if history[: len(c)] == c), key=len)
            j = state if len(emission) == model.n_states else list(contexts).index(context)
            score += (np.log(probabilities[state]) if probabilities[state] else -np.inf) + densities[t][j]
            probabilities = contexts[context]
        scores.append(score)
    return paths, np.array(scores)


def posteriors_of(paths, scores, n_states):
    weights = np.exp(scores - scores.max())
    return np.einsum("p,ptk->tk", weights / weights.sum(), np.eye(n_states)[paths])


def assert_matches_enumeration(model, rows):
    paths, scores = enumerate_paths(model, rows)
    np.testing.assert_allclose(model.log_likelihood(rows), logsumexp(scores), rtol=1e-13, atol=1e-10)
    np.testing.assert_allclose(model.smooth(rows), posteriors_of(paths, scores, model.n_states), atol=1e-10, rtol=0)
    decoded = (paths == model.decode(rows)).all(axis=1)
    np.testing.assert_allclose(scores[decoded], scores.max(), rtol=1e-13, atol=1e-10)
    early = posteriors_of(*enumerate_paths(model, rows[:3]), model.n_states)
    np.testing.assert_allclose(model.filter(rows)[2], early[2], atol=1e-10, rtol=0)


def trainer_for(data, **keywords):
    spec, settings = split_keywords(keywords)
    return trainers_for(prepare(pack(data), spec), settings)[0]


def assert_never_falls(history):
    assert (np.diff(history) >= -1e-9 * np.abs(history[1:]) - 1e-9).all()


def assert_lanes_match_log_space(model, data):
    applied = model.applied_to(data)
    chain, emission = applied.chain, applied.emission
    features, offsets = features_of(emission, chain, applied.inputs), applied.data.offsets
    expected = Expectation(features, offsets, 1).expect(chain, emission)
    smoothed = exact.smooth(chain, emission, features, offsets)
    np.testing.assert_allclose(expected.log_likelihood, smoothed.log_likelihood, rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(expected.counts, smoothed.counts, rtol=1e-10, atol=1e-10)
    statistics = exact.statistics(emission, as_block(features), smoothed.posteriors)
    np.testing.assert_allclose(expected.statistics, statistics, rtol=1e-9, atol=1e-8)
