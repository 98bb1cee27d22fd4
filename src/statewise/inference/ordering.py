"""The order of a model's states: by mean, by spread, or as in another model."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import turns_of
from statewise.data.inputs import Inputs
from statewise.emissions.protocols import Emission
from statewise.inference.predictive import Predictive
from statewise.parameters.links import wrapped
from statewise.transitions.chain import Chain

ONE_SD = 0.158655, 0.841345  # the shares of a Gaussian below its mean minus and plus one standard deviation


def reordered(chain: Chain, emission: Emission, order: Integers) -> tuple[Chain, Emission]:
    """The same model, with state ``order[i]`` called i."""
    relabelled, emissions = chain.relabelled(order)
    return relabelled.changed(stationary=chain.stationary), emission.take(emissions)


def canonical(chain: Chain, emission: Emission) -> Integers:
    """The usual order of states: named ones first, and the others by each column's typical value in turn.

    A left-right chain keeps its order.
    """
    if chain.left_right:
        return np.arange(chain.n_states)
    labels = np.empty(chain.n_states, np.int64)
    labels[chain.emission_states] = emission.labels
    locations = by_state(chain, emission.locations())
    named_first = np.where(labels < 0, chain.n_states, labels)
    return np.lexsort([*locations.T[::-1], named_first])  # the last key counts most


def by_state(chain: Chain, by_emission: Floats) -> Floats:
    """The mean over each state's contexts, if they have emissions of their own."""
    if not chain.context_emissions:
        return by_emission
    weights = np.bincount(chain.emits, chain.long_run()) + 1e-12
    members = weights * (chain.emission_states == np.arange(chain.n_states)[:, None])
    return members @ by_emission / members.sum(axis=1, keepdims=True)


def spreads(chain: Chain, emission: Emission) -> Floats:
    """(states, columns): half the range that one standard deviation either way would cover, in a typical row."""
    predictive = Predictive(emission, np.eye(len(emission)), typical_rows(emission))
    _, lower, upper = predictive.interval(ONE_SD)
    return by_state(chain, np.where(upper < lower, upper - lower + turns_of(emission.domains), upper - lower) / 2)


def matching(ours: tuple[Floats, Floats], theirs: tuple[Floats, Floats], turns: Floats) -> Integers:
    """The order that brings our states closest to theirs, from the centres and spreads of each. Extra ones go last."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    centres, widths = ours
    other_centres, other_widths = (part[:, None] for part in theirs)
    gaps = other_centres - centres
    least = 1e-3 * np.maximum(widths.max(axis=0), 1e-100)
    widths = widths + least
    other_widths = other_widths + least
    variances = widths**2 + other_widths**2
    # Bhattacharyya's distance between Gaussians of these centres and spreads.
    costs = wrapped(gaps, turns) ** 2 / (4 * variances) + np.log(variances / (2 * widths * other_widths)) / 2
    matched = linear_sum_assignment(costs.sum(axis=2))[1]
    return np.append(matched, np.setdiff1d(np.arange(len(centres)), matched))


def typical_rows(emission: Emission) -> Inputs:
    """An empty row for each state, whose past lies at the state's location and whose covariates are average."""
    locations = emission.locations()
    rows = Inputs.plain(np.full(locations.shape, np.nan), locations[:, None].repeat(emission.lag, axis=1))
    rows = rows._replace(known_values=emission.typical_known_values(len(emission)))
    return rows._replace(mean_covariates=np.tile(emission.covariate_means, (len(emission), 1)))
