"""Start values for Baum-Welch."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.data.scales import sampled_rows
from statewise.emissions.detrending import ATTEMPTS
from statewise.emissions.protocols import Emission, as_block
from statewise.emissions.recipe import Recipe
from statewise.emissions.templates import template
from statewise.inference import exact
from statewise.inference.baum_welch import Fit, Trainer
from statewise.kernels import clustering
from statewise.transitions.chain import normalised
from statewise.transitions.matrix import Dense, Independent, checked_mask, topology_mask

CLUSTERED_ROWS = 32_768  # of longer data, a sample of about this size is clustered
K_MEANS_ROUNDS = 20
ROWS_PER_RARE_ROW = 1000  # one row in so many seeds a rare state
WINDOW = np.array([1, 1, 2, 3, 4, 3, 2, 1, 1]) / 18  # the weights of a row's neighbourhood
# The mixture that gives the paper's start values ends at this gain per row, or after this many iterations.
MIXTURE_GAIN = 1e-3
MIXTURE_ITERATIONS = 100


def clustered_start(trainer: Trainer, n_states: int, attempt: int) -> tuple[Dense, Emission]:
    """Start values from clusters of the rows. Attempts take turns to cluster single rows and neighbourhoods."""
    template = trainer.template
    rng = trainer.random(n_states, attempt)
    rows = sampled_rows(trainer.data.n_rows, max(CLUSTERED_ROWS, 256 * n_states))
    if template.state_names:  # the rows that name a state may be few
        rows = np.union1d(np.arange(trainer.data.n_rows)[rows], np.flatnonzero(trainer.inputs.known_state >= 0))
    inputs = trainer.inputs.take(rows)
    if trainer.spec.left_right:
        labels = _labels_in_order(trainer, n_states, rng if attempt else None, rows)
    else:
        points = template.signatures(inputs, trainer.regularisation.scales, attempt)
        is_odd_attempt = attempt % 2 == 1
        if template.rows_tell_states == is_odd_attempt:  # neighbourhoods come first where single rows tell little
            points = np.column_stack([np.convolve(column, WINDOW)[4:-4] for column in points.T])
        labels = k_means(points, n_states, rng)[0]
        if template.state_names:
            labels = _with_known_states(labels, points, inputs.known_state, len(template.state_names), n_states)
    if trainer.spec.masked and not template.state_names:
        mask = checked_mask(trainer.spec.topology)[:-1]
        labels = _names_under_mask(_steps(labels, n_states), mask, rng)[labels]
    return labelled_start(trainer, inputs, labels, n_states, rng)


def with_white_noise(trainer: Trainer) -> Trainer:
    """A trainer of the same levels without their ``noise_lag``, whose fits serve as start values."""
    spec = replace(trainer.spec, noise_lag=0, shared=())
    scales = trainer.regularisation.scales
    columns = trainer.data.columns
    domains = trainer.template.domains
    recipe = Recipe(columns, ("gaussian",) * len(columns), domains, outliers=spec.outliers)
    emission = template(recipe, Inputs.plain(trainer.data.values), scales)
    return Trainer(replace(trainer.prepared, spec=spec), trainer.settings, trainer.clock, emission, scales)


def slow_start(trainer: Trainer, n_states: int) -> tuple[Dense, Emission]:
    """Start values from clusters of long windows, in whose means a small but lasting difference stands out.

    A drift would hide it there. So with a baseline, this is the best start among all ways to take the drift off.
    """
    if trainer.spec.baseline:
        starts = [clustered_start(trainer, n_states, attempt) for attempt in range(len(ATTEMPTS))]
        return max(starts, key=lambda start: trainer.expectation.log_likelihood(*start))
    rng = trainer.random(n_states, 0, 6)
    inputs = trainer.inputs.take(sampled_rows(trainer.data.n_rows, 4 * CLUSTERED_ROWS))
    length = int(min(trainer.settings.min_stay or 2 * np.sqrt(inputs.n_rows), inputs.n_rows / (4 * n_states))) + 1
    points = trainer.template.signatures(inputs, trainer.regularisation.scales, 0)
    firsts = np.arange(0, inputs.n_rows, length)
    lengths = np.diff(firsts, append=inputs.n_rows)
    # Windows may differ in spread too, which the mean distance from the centre shows.
    means = np.add.reduceat(np.hstack([points, abs(points - points.mean(axis=0))]), firsts) / lengths[:, None]
    return labelled_start(trainer, inputs, k_means(means, n_states, rng)[0].repeat(lengths), n_states, rng)


def rare_start(trainer: Trainer, fit: Fit) -> tuple[Dense, Emission]:
    """Start values with one more state than the fit, for the rows that it explains worst."""
    features = trainer.expectation.features
    count = fit.n_states
    best = exact.log_densities(fit.emission, as_block(features))[:, : len(features)].max(axis=0)
    by_neighbourhood = np.convolve(np.maximum(best, -1e6), WINDOW, "same")
    worst = np.argsort(by_neighbourhood)[: max(len(best) // ROWS_PER_RARE_ROW, 2 * len(WINDOW))]
    # The new state begins as a copy of the fullest one.
    emission = fit.emission.take(np.append(np.arange(count), fit.occupancy.argmax()))
    weights = np.ones((1, len(worst)))
    rare = emission.take([count]).fitted_to(trainer.inputs.take(worst), weights, trainer.regularisation, rounds=3)
    emission.parameters[count] = rare.parameters[0]
    with_column = np.pad(fit.chain.state_counts(fit.counts), ((0, 0), (0, 1)))
    steps = np.insert(with_column, count, 0, axis=0) + 1
    steps[count, count] = len(WINDOW) * count
    return Dense.from_counts(steps, left_right=False), emission


def masked_start(trainer: Trainer, free: Fit, attempt: int) -> tuple[Dense, Emission]:
    """The states of a fit without the mask, named so that the mask permits most of their steps."""
    allowed = checked_mask(trainer.spec.topology)
    steps = free.chain.state_counts(free.counts)
    order = np.argsort(_names_under_mask(steps[:-1], allowed[:-1], trainer.random(free.n_states, attempt, 7)))
    rows = normalised(steps[np.ix_(np.append(order, -1), order)] + 1, allowed)
    return Dense(rows, allowed), free.emission.take(order)


def labelled_start(
    trainer: Trainer, inputs: Inputs, labels: Integers, n_states: int, rng: np.random.Generator
) -> tuple[Dense, Emission]:
    """Start values that are estimated from a state label for each row of ``inputs``."""
    weights = (labels == np.arange(n_states)[:, None]).astype(np.float64)
    emission = trainer.template.seeded(inputs, weights, trainer.regularisation, rng)
    counts = np.ones((n_states + 1, n_states))
    counts[:-1] += _steps(labels, n_states)
    if trainer.spec.masked:
        allowed = checked_mask(trainer.spec.topology)
    else:
        allowed = topology_mask(n_states, trainer.spec.left_right)
    return Dense(normalised(counts, allowed), allowed, trainer.spec.left_right), emission


def mixture_start(trainer: Trainer, n_states: int, attempt: int) -> tuple[Dense, Emission]:
    """The paper's start values: a mixture fitted to the pooled rows, and uniform transitions.

    Left-right chains, and families that a mixture of single rows cannot tell apart, start from clusters.
    """
    if trainer.spec.left_right or not trainer.template.rows_tell_states:
        return clustered_start(trainer, n_states, attempt)
    chain, emission = clustered_start(trainer, n_states, 2 * attempt)
    shares = Independent(chain.long_run())
    mixture = trainer.unrefined().fit(shares, emission, rough=MIXTURE_GAIN, most=MIXTURE_ITERATIONS)
    trainer.iterations[n_states] -= len(mixture.history)  # passes, but not Baum-Welch iterations
    return Dense.from_counts(np.ones(chain.rows.shape), left_right=False), mixture.emission


def k_means(points: Floats, n_clusters: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Each point's cluster, and the centres."""
    columns = as_block(points)
    centres = np.empty((n_clusters, points.shape[1]))
    work = np.zeros((3, columns.shape[1]))
    work[clustering.LIVE, : len(points)] = 1
    clustering.k_means(columns, len(points), rng.random(n_clusters), K_MEANS_ROUNDS, centres, work)
    return work[clustering.LABEL, : len(points)].astype(np.int64), centres


def _labels_in_order(
    trainer: Trainer, n_states: int, rng: np.random.Generator | None, rows: Integers | slice
) -> Integers:
    """Labels that cut each sequence into parts in order: equal ones, or with an ``rng`` at random."""
    data = trainer.data
    index = np.arange(data.n_rows)[rows]
    sequence = np.searchsorted(data.offsets, index, side="right") - 1
    cuts = np.arange(1, n_states) / n_states if rng is None else np.sort(rng.random(n_states - 1))
    return np.searchsorted(cuts, (index - data.offsets[sequence]) / data.lengths[sequence], side="right")


def _with_known_states(clusters: Integers, points: Floats, known: Floats, named: int, n_states: int) -> Integers:
    """Labels that keep the known states.

    A row without a name joins the nearest named state, unless its cluster is among the farthest from them all.
    """
    centres = [points[known == state].mean(axis=0) if (known == state).any() else points[0] for state in range(named)]
    distances = np.column_stack([((points - centre) ** 2).sum(axis=1) for centre in centres])
    labels = distances.argmin(axis=1)
    remoteness = np.bincount(clusters, distances.min(axis=1) * np.isnan(known), n_states)
    for state, cluster in enumerate(np.argsort(-remoteness)[: n_states - named], start=named):
        labels[clusters == cluster] = state
    return np.where(np.isnan(known), labels, np.nan_to_num(known).astype(np.int64))


def _steps(labels: Integers, n_states: int) -> Integers:
    """(states, states): how often each label follows each."""
    return np.bincount(labels[:-1] * n_states + labels[1:], minlength=n_states**2).reshape(n_states, n_states)


def _names_under_mask(steps: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> Integers:
    """A state for each cluster, found by swapping pairs while the mask then permits more of the observed steps."""
    names = rng.permutation(len(mask))
    best = (steps * mask[np.ix_(names, names)]).sum()
    improved = True
    while improved:
        improved = False
        for pair in np.transpose(np.triu_indices(len(mask), 1)):
            names[pair] = names[pair[::-1]]
            permitted = (steps * mask[np.ix_(names, names)]).sum()
            if permitted > best:
                best = permitted
                improved = True
            else:
                names[pair] = names[pair[::-1]]
    return names
