"""The pieces from which the merge strategy ranks pairs of states."""

import numpy as np
import pytest
from reference import FAMILIES, observations, random_emission

import statewise as sw
from statewise.data.scales import measure
from statewise.emissions.protocols import as_block, padded
from statewise.parameters.regularisation import Regularisation

FIRST, SECOND = np.array([0, 0, 1]), np.array([1, 2, 2])


def fitted_to_weights(emission):
    """The emission after M-steps on soft labels, the block, the weights, and the regularisation."""
    model = sw.Model(np.full(3, 1 / 3), np.full((3, 3), 1 / 3), emission)
    rows = observations(model, 600, 0)
    inputs, weights = model.applied_to(rows).inputs, model.smooth(rows).T
    regularisation = Regularisation(measure(rows), 0.0)
    fitted = emission.fitted_to(inputs, weights, regularisation, rounds=20)
    return fitted, as_block(emission.features(inputs)), padded(weights), regularisation


def gains_by_rows(emission, merged, block, weights):
    apart = (emission.log_densities(block) * weights).sum(axis=1)
    together = emission.with_parameters(merged).log_densities(block) * (weights[FIRST] + weights[SECOND])
    return together.sum(axis=1) - apart[FIRST] - apart[SECOND]


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "mixture"])
def test_pooled_statistics_and_gains_are_those_of_summed_weights(family):
    emission, block, weights, regularisation = fitted_to_weights(random_emission(family, 3, np.random.default_rng(0)))
    statistics = emission.statistics(block, weights)
    pooled, direct = emission.take(FIRST), emission.take(FIRST)
    pooled.m_step(emission.pooled(statistics, FIRST, SECOND), regularisation)
    direct.m_step(direct.statistics(block, weights[FIRST] + weights[SECOND]), regularisation)
    np.testing.assert_allclose(pooled.parameters, direct.parameters, atol=1e-9)
    merged, gains = emission.merge(statistics, FIRST, SECOND, regularisation)
    np.testing.assert_allclose(gains, gains_by_rows(emission, merged, block, weights), atol=1e-7)


@pytest.mark.parametrize(
    "emission",
    [
        sw.Model([1, 0, 0], np.eye(3), sw.Gamma([1, 1.3, 4], [0.5, 0.6, 2])).emission,
        sw.Model([1, 0, 0], np.eye(3), sw.VonMises([3, -2.9, 1], [5, 5, 5])).emission,
        sw.Mixture.from_parameters(np.full((3, 2), 0.5), [[0, 4], [0.5, 4.5], [9, 14]], np.ones((3, 2))),
    ],
    ids=lambda emission: emission.name,
)
def test_approximate_gains_find_the_closest_pair(emission):
    emission, block, weights, regularisation = fitted_to_weights(emission)
    merged, gains = emission.merge(emission.statistics(block, weights), FIRST, SECOND, regularisation)
    assert gains.argmax() == gains_by_rows(emission, merged, block, weights).argmax() == 0
    assert (gains < 0).all()
