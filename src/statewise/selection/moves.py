"""Start values one state away from a fit: by merging, dropping or splitting."""

from __future__ import annotations

from functools import cache

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.abilities import WithOffsets
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.kernels import chains
from statewise.selection.history_counts import log_likelihood
from statewise.transitions.matrix import Dense, all_but, doubled
from statewise.transitions.tree import ContextTree

MOST_REMEMBERED_STATES = 12  # counting pairs of states costs as much as this many iterations
UNUSED = 1e-14  # the share of its state's visits that a twin takes, if it must change nothing
POOLED_DOUBLES = 4_000_000  # pairs are pooled in batches of about this size


def smaller_starts(trainer: Trainer, fit: Fit, count: int) -> list[tuple[Dense, Emission]]:
    """The ``count`` merges that lose least expected complete log-likelihood, then the least used state dropped."""
    chain = Dense.approximating(fit.chain, fit.counts)
    emission = fit.emission
    first, second = chain.mergeable_pairs()
    counts = fit.chain.state_counts(fit.counts)
    gains = np.empty(len(first))
    chains.merge_gains(counts, first, second, gains)
    batch = max(POOLED_DOUBLES // emission.parameters.shape[1], 1)
    for low in range(0, len(first), batch):
        some = slice(low, low + batch)
        merged, changes = emission.merge(fit.statistics, first[some], second[some], trainer.regularisation)
        gains[some] += changes
    best = np.argsort(-gains, kind="stable")[: min(count, np.count_nonzero(gains > -np.inf))]
    in_batches = len(first) > batch
    if in_batches:  # only the last batch is still at hand, so the best pairs are pooled again
        merged = emission.merge(fit.statistics, first[best], second[best], trainer.regularisation)[0]
    starts = []
    for place, (kept, gone) in enumerate(zip(first[best].tolist(), second[best].tolist(), strict=True)):
        smaller = emission.take(all_but(gone, fit.n_states))
        smaller.parameters[kept] = merged[place if in_batches else best[place]]
        starts.append((chain.merged(counts, kept, gone), smaller))
    return [*starts, without_least(fit, fit.occupancy)]


def merged_start(trainer: Trainer, fit: Fit, kept: int, gone: int) -> tuple[Dense, Emission]:
    """The fit with two given states merged. The first must have the lower number."""
    merged = fit.emission.merge(fit.statistics, np.array([kept]), np.array([gone]), trainer.regularisation)[0]
    emission = fit.emission.take(all_but(gone, fit.n_states))
    emission.parameters[kept] = merged[0]
    chain = Dense.approximating(fit.chain, fit.counts)
    return chain.merged(fit.chain.state_counts(fit.counts), kept, gone), emission


def without_least(fit: Fit, uses: Floats) -> tuple[Dense, Emission]:
    """The fit without the state of least use, among those that have no name."""
    least = int(np.where(fit.emission.labels < 0, uses, np.inf).argmin())
    return Dense.approximating(fit.chain, fit.counts).without(least), fit.emission.take(all_but(least, fit.n_states))


def split_start(fit: Fit, state: int, rng: np.random.Generator, attempt: int) -> tuple[Dense, Emission]:
    """The fit with one state cut into two neighbours. Each ``attempt`` cuts it in another way."""
    emission = fit.emission.take(doubled(state, fit.n_states))
    emission.parameters[state : state + 2] = fit.emission.split(state, fit.statistics, rng, attempt)
    return Dense.approximating(fit.chain, fit.counts).split(state, rng), emission


def twin_start(fit: Fit, state: int, has_offsets: bool = False) -> tuple[Dense, Emission]:
    """The same model with one more state. Only the last of a left-right chain can have a twin, and no named one."""
    chain = Dense.approximating(fit.chain, fit.counts)
    state = fit.n_states - 1 if chain.left_right else state
    if fit.emission.labels[state] < 0 and isinstance(fit.emission, WithOffsets) and has_offsets:
        # A twin in use would pay for its offsets a second time.
        emission: Emission = fit.emission.take(doubled(state, fit.n_states))
        emission.parameters[state + 1] = fit.emission.with_offsets(np.zeros).parameters[state]
        return chain.with_twin(state, UNUSED), emission
    if fit.emission.labels[state] < 0:
        return chain.with_twin(state, 0.5), fit.emission.take(doubled(state, fit.n_states))
    emission = fit.emission.take(doubled(state, fit.n_states))
    emission.parameters[state + 1] = fit.emission.split(state, fit.statistics, np.random.default_rng(0), 0)[1]
    return chain.with_twin(state, UNUSED), emission


def memory_split_starts(trainer: Trainer, fit: Fit, count: int) -> list[tuple[Dense, Emission]]:
    """Split the states whose successor depends most on their predecessor. Their halves emit alike."""
    k = fit.n_states
    chain = Dense.approximating(fit.chain, fit.counts)
    if chain.left_right or fit.emission.state_names or not 1 < k <= MOST_REMEMBERED_STATES:
        return []
    if fit.emission.noise_lag:  # whose recursions take no second order
        return []
    second_order = _second_order(k).with_rows(np.vstack([chain.rows[:-1].repeat(k, axis=0), chain.rows[-1]]))
    triples = trainer.expectation.expect(second_order, fit.emission).counts[:-1].reshape(k, k, k) + 1e-6
    # Correspondence analysis of each state's table of predecessor against successor.
    independent = triples.sum(2, keepdims=True) * triples.sum(1, keepdims=True) / triples.sum((1, 2), keepdims=True)
    axes = np.linalg.svd((triples - independent) / np.sqrt(independent))[0][:, :, 0]
    sides = np.stack([axes * axes[:, :1] > 0, axes * axes[:, :1] <= 0], axis=1)
    outgoing = sides @ triples + 1e-6
    gains = log_likelihood(outgoing).sum(axis=1) - log_likelihood(triples.sum(axis=1))
    return [
        (chain.split_by_origin(state, sides[state, 0], outgoing[state]), fit.emission.take(doubled(state, k)))
        for state in np.argsort(-gains, kind="stable")[:count].tolist()
    ]


@cache
def _second_order(n_states: int) -> ContextTree:
    return ContextTree.full(n_states, 2)
