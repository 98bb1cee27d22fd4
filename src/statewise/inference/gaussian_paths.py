"""Forecasts of a linear Gaussian model with a lag, for which no rows are drawn.

Along one path of states the future is Gaussian, with known moments, so a forecast is a mixture over such paths. Each
likely path is followed with its exact probability. A seeded sample of the unlikely ones stands for them all.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.emissions.family import special
from statewise.emissions.protocols import Emission
from statewise.inference.normal_quantiles import lower_quantiles
from statewise.transitions.chain import Chain

WIDEST_PAST = 64  # lag times columns; with many more, the covariances cost as much as drawing rows
BATCH_CELLS = 1 << 20  # in the covariances and the steps of one batch's paths
NEGLIGIBLE_PATH = 1e-12  # the probability below which a path is dropped


class _Paths(NamedTuple):
    """Paths of states, in order of their sequence, then their node, and then their earlier nodes."""

    sequences: Integers
    nodes: Integers
    weights: Floats
    is_drawn: np.ndarray
    means: Floats  # (paths, lag * columns) of the latest rows, newest first
    covariances: Floats  # (paths, lag * columns, lag * columns)


def _allowed_error(tails: tuple[float, float], draws: int) -> float:
    """The standard error of a tail's probability among this many independent draws."""
    return math.sqrt(tails[0] * (1 - tails[0]) / draws)


def _unlikely(tails: tuple[float, float], draws: int) -> float:
    """The probability below which a path is left to the sample."""
    return max(_allowed_error(tails, draws), 1 / draws)


def batch_size(chain: Chain, emission: Emission, tails: tuple[float, float], draws: int) -> int:
    """How many sequences `bands` should get at once. It is 0 for a model that `bands` cannot serve."""
    width = emission.lag * emission.n_columns
    if width > WIDEST_PAST or emission.gaussian_form() is None:
        return 0
    most_paths = 1 / _unlikely(tails, draws) + len(chain.emits)
    return math.ceil(BATCH_CELLS / (most_paths * (width**2 + chain.n_states)))


def bands(
    chain: Chain,
    emission: Emission,
    nodes: Floats,
    pasts: Floats,
    ahead: Inputs,
    tails: tuple[float, float],
    draws: int,
) -> Floats:
    """(sequences, 3, steps, columns): the exact means, and the lower and upper ends of the intervals.

    Each sequence has the probabilities of its ``nodes``, its complete past, and equally many empty rows ``ahead``.
    An end is NaN where it is less precise than the quantile of ``draws`` independent rows would be.
    """
    form = emission.gaussian_form()
    assert form is not None
    count = len(nodes)
    columns = emission.n_columns
    steps = ahead.n_rows // count
    slopes = form.slopes.reshape(len(emission), columns, -1)
    intercepts = _intercepts(emission, ahead).reshape(count, steps, len(emission), columns)
    features = chain.features(ahead._replace(watched=np.zeros(ahead.n_rows))).reshape(count, steps, chain.n_features)
    pasts = pasts.reshape(count, -1)
    paths = _setting_out(nodes, pasts)
    moments = nodes[:, :, None] * pasts[:, None]
    rng = np.random.default_rng(0)
    found = np.empty((count, 3, steps, columns))
    scores = np.full((2, columns, count), special().ndtri(tails[0]))
    for step in range(steps):
        tables = chain.tables(np.ascontiguousarray(features[:, step]))
        nodes, moments = _moments_after(chain, tables, slopes, intercepts[:, step], nodes, moments)
        found[:, 0, step] = moments[:, :, :columns].sum(axis=1)
        paths = _branched(paths, chain, tables, _unlikely(tails, draws), rng)
        states = chain.emits[paths.nodes]
        own_intercepts = intercepts[paths.sequences, step, states]
        paths = _with_next_row(paths, own_intercepts, slopes.take(states, 0), form.covariances.take(states, 0))
        ends, errors = _ends(paths, tails[0], scores)
        ends[errors > _allowed_error(tails, draws) ** 2] = np.nan
        found[:, 1:, step] = ends.transpose(2, 0, 1)
    return found


def _intercepts(emission: Emission, ahead: Inputs) -> Floats:
    """(rows, states, columns): the means after a past of zeros."""
    at_zero = ahead._replace(past=np.zeros(ahead.past.shape))
    return np.stack([emission.mean(np.full(ahead.n_rows, state), at_zero) for state in range(len(emission))], axis=1)


def _moments_after(
    chain: Chain, tables: Floats, slopes: Floats, intercepts: Floats, nodes: Floats, moments: Floats
) -> tuple[Floats, Floats]:
    """The probability of each node a step later, and E[the latest rows, and being in that node]. Both are exact.

    `paths_ahead._exact_means` is this recursion for one sequence under any emission whose mean is linear in the past.
    This one needs the slopes as matrices, and with them takes many sequences at once.
    """
    count = len(chain.emits)
    arrivals = np.zeros((len(tables), count, count))
    arrivals[:, chain.successors[:-1], np.arange(count)[:, None]] = tables
    shares = arrivals @ nodes[:, :, None]
    moments = arrivals @ moments
    rows = shares * intercepts[:, chain.emits] + np.einsum("kcp,skp->skc", slopes[chain.emits], moments)
    return shares[:, :, 0], np.concatenate([rows, moments[:, :, : -rows.shape[2]]], axis=2)


def _setting_out(nodes: Floats, pasts: Floats) -> _Paths:
    """A path for each node that a sequence may be in. Its past is known, and so has no variance."""
    sequences, own_nodes = np.nonzero(nodes)
    count = len(sequences)
    width = pasts.shape[1]
    return _Paths(
        sequences=sequences,
        nodes=own_nodes,
        weights=nodes[sequences, own_nodes],
        is_drawn=np.zeros(count, bool),
        means=pasts[sequences],
        covariances=np.zeros((count, width, width)),
    )


def _branched(paths: _Paths, chain: Chain, tables: Floats, unlikely: float, rng: np.random.Generator) -> _Paths:
    """The paths after one more step of the chain, with the unlikely ones thinned. Their rows are not yet added."""
    n_nodes = len(chain.emits)
    table_rows = paths.nodes if len(tables) == 1 else paths.sequences * n_nodes + paths.nodes
    weights = (paths.weights[:, None] * tables.reshape(-1, chain.n_states).take(table_rows, 0)).ravel()
    groups = (paths.sequences[:, None] * n_nodes + chain.successors.take(paths.nodes, 0)).ravel()
    order = np.argsort(groups, kind="stable")
    order = order[weights[order] > NEGLIGIBLE_PATH]
    weights = weights[order]
    groups = groups[order]
    is_unlikely = weights < unlikely
    own_groups = groups[is_unlikely]
    offsets = rng.random(n_nodes)[own_groups % n_nodes]
    weights[is_unlikely] = _thinned(weights[is_unlikely], own_groups, unlikely, offsets)
    kept = np.flatnonzero(weights > 0)
    parents = order[kept] // chain.n_states
    sequences = paths.sequences[parents]
    return _Paths(
        sequences=sequences,
        nodes=groups[kept] - sequences * n_nodes,
        weights=weights[kept],
        is_drawn=is_unlikely[kept] | paths.is_drawn[parents],
        means=paths.means.take(parents, 0),
        covariances=paths.covariances.take(parents, 0),
    )


def _thinned(weights: Floats, groups: Integers, spacing: float, offsets: Floats) -> Floats:
    """The weights of a systematic sample, which keeps each group's total. ``offsets`` are uniform, one for a group."""
    totals = np.bincount(groups, weights)[groups]
    units = totals / np.ceil(totals / spacing)
    marks = np.append(0.0, np.cumsum(weights / units))
    return units * (np.floor(marks[1:] + offsets) - np.floor(marks[:-1] + offsets))


def _with_next_row(paths: _Paths, intercepts: Floats, slopes: Floats, noise: Floats) -> _Paths:
    """The paths with the moments of one more row, from each path's own regression."""
    columns = intercepts.shape[1]
    rows = intercepts + np.einsum("ncp,np->nc", slopes, paths.means)
    with_past = slopes @ paths.covariances
    covariances = np.empty(paths.covariances.shape)
    covariances[:, :columns, :columns] = with_past @ slopes.mT + noise
    covariances[:, :columns, columns:] = with_past[:, :, :-columns]
    covariances[:, columns:, :columns] = with_past[:, :, :-columns].mT
    covariances[:, columns:, columns:] = paths.covariances[:, :-columns, :-columns]
    return paths._replace(means=np.hstack([rows, paths.means[:, :-columns]]), covariances=covariances)


def _ends(paths: _Paths, tail: float, scores: Floats) -> tuple[Floats, Floats]:
    """The intervals' ends (2, columns, sequences), and the variances of the probabilities beyond them.

    ``scores`` are the ends of the step before, in standard deviations from the mean. They serve as first guesses, and
    are brought up to date.
    """
    _, columns, count = scores.shape
    offsets = np.searchsorted(paths.sequences, np.arange(count + 1))
    drawn = np.where(paths.is_drawn, paths.weights, 0.0)
    score = special().ndtri(tail)
    ends = np.empty(scores.shape)
    errors = np.empty(scores.shape)
    for column in range(columns):
        means = paths.means[:, column]
        variances = paths.covariances[:, column, column]
        deviations = np.sqrt(variances)
        centres = np.add.reduceat(paths.weights * means, offsets[:-1])
        squares = variances + (means - centres[paths.sequences]) ** 2
        spreads = np.sqrt(np.add.reduceat(paths.weights * squares, offsets[:-1]))
        for side, sign in enumerate((1, -1)):  # an upper end is the lower end of the mirror image
            end = sign * centres + scores[side, column] * spreads
            lower_quantiles(
                offsets, paths.weights, drawn, sign * means, deviations, tail, score, end, errors[side, column]
            )
            scores[side, column] = (end - sign * centres) / spreads
            ends[side, column] = sign * end
    return ends, errors
