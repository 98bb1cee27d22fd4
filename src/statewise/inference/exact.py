"""Inference in log space: slower than the scaled recursions, and safe on any sequence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.protocols import Emission, as_block, padded
from statewise.kernels import log_space, viterbi
from statewise.kernels.vectors import LANES
from statewise.parameters.links import log_shares
from statewise.transitions.chain import Chain

CHUNK = 32_768  # rows at a time, for an emission that works on whole arrays
DECODED_CHUNK = 8_160  # rows whose log-densities stay in cache; lines a power of two apart would evict each other
TABLE_CELLS = 100_000  # in a chunk's tables, where they vary by row
KEPT_CELLS = 5_000_000  # of tables that are kept for the way back
_NOT_KEPT = np.empty((0, 0))


class Filtered(NamedTuple):
    """What the filter finds: each row is judged from the rows up to it."""

    log_densities: Floats  # (rows,) of each row, given those before
    predicted: Floats  # (rows, emissions) given the rows before
    filtered: Floats  # (rows, emissions) given the row too
    log_nodes: Floats  # (sequences, K) after each last row


class Smoothed(NamedTuple):
    """What the forward and backward passes find: each row is judged from its whole sequence."""

    log_likelihood: float
    log_path: float  # the expected log-probability of the states alone, if it was asked for
    posteriors: Floats  # (emissions, rows and padding)
    counts: Floats  # (K + 1, statistics of a node)


def log_densities(emission: Emission, block: Floats) -> Floats:
    """(emissions, rows): each row's log-density. The block may end with the chain's features."""
    out = np.empty((len(emission), block.shape[1]))
    for first in range(0, block.shape[1], CHUNK):
        out[:, first : first + CHUNK] = emission.log_densities(_chunk(block[: emission.n_features], first))
    return out


def statistics(emission: Emission, block: Floats, weights: Floats) -> Floats:
    """The emission's sufficient statistics of a block of rows, with ``weights`` (emissions, rows)."""
    own = block[: emission.n_features]
    total = emission.statistics(_chunk(own, 0), _chunk(weights, 0))
    for first in range(CHUNK, block.shape[1], CHUNK):
        total = total + emission.statistics(_chunk(own, first), _chunk(weights, first))
    return total


def tables_by_chunk(
    chain: Chain, features: Floats, most_rows: int = CHUNK, backwards: bool = False
) -> Iterator[tuple[int, int, Floats]]:
    """The first row and the end of each chunk, with the chain's tables for it. The chain's ``features`` come last."""
    size = min(max(TABLE_CELLS // chain.table.size, 1), most_rows) if chain.n_features else most_rows
    firsts = range(0, len(features), size)
    for first in reversed(firsts) if backwards else firsts:
        own = _of_chain(chain, features[first : first + size])
        yield first, first + len(own), np.ascontiguousarray(chain.tables(own))


def filter_rows(
    chain: Chain,
    by_row: Floats,
    features: Floats,
    offsets: Integers,
    log_nodes: Floats | None = None,
    kept: Floats = _NOT_KEPT,
    chunks: Sequence[tuple[int, int, Floats]] = (),
) -> Filtered:
    """The filter over all rows, whose log-densities (emissions, rows) are in ``by_row``.

    With ``log_nodes``, each sequence goes on from an earlier one. ``kept`` gets the filter after every row.
    ``chunks`` are those of `tables_by_chunk`, if the caller has them already.
    """
    n_rows = offsets[-1]
    n_nodes = len(chain.emits)
    resumed = log_nodes is not None
    out = Filtered(
        log_densities=np.empty(n_rows),
        predicted=np.zeros((n_rows, len(by_row))),
        filtered=np.zeros((n_rows, len(by_row))),
        log_nodes=np.empty((len(offsets) - 1, n_nodes)) if log_nodes is None else log_nodes.copy(),
    )
    starts = None if resumed else chain.starts(_of_chain(chain, features[offsets[:-1]]))
    if starts is not None:
        by_row = _started(chain, by_row, offsets[:-1], starts)
    given = _sequences(offsets), offsets, chain.arrays, np.empty((5, n_nodes)), resumed
    filled = out.log_nodes, out.log_densities, out.predicted, out.filtered, kept
    for first, end, tables in chunks or tables_by_chunk(chain, features):
        log_space.filter_rows(by_row, tables, first, end, *given, *filled)
    if starts is not None:
        out.predicted[np.ix_(offsets[:-1], _first_emissions(chain))] = starts
    if chain.n_features:  # whose tables may hold densities
        out.predicted[:] /= np.maximum(out.predicted.sum(axis=1, keepdims=True), 1e-300)
    return out


def _first_emissions(chain: Chain) -> Integers:
    """For each state, the emission of a sequence that begins in it."""
    return chain.emits[chain.successors[-1]]


def _started(chain: Chain, by_row: Floats, firsts: Integers, starts: Floats) -> Floats:
    """The log-densities, with each sequence's own start probabilities folded into its first row.

    The kernels know only the chain's one start, so that row gets the ratio of the two.
    """
    by_row = by_row.copy()
    by_row[np.ix_(_first_emissions(chain), firsts)] += (log_shares(starts) - log_shares(chain.table[-1])).T
    return by_row


def smooth(chain: Chain, emission: Emission, features: Floats, offsets: Integers, with_path: bool = False) -> Smoothed:
    """The posteriors and expected counts, in batches of whole sequences, as a batch keeps each row's filter."""
    edges = np.unique(np.searchsorted(offsets, [*range(0, offsets[-1], CHUNK), offsets[-1]]))
    batches = [
        _smooth_batch(chain, emission, features[offsets[a] : offsets[b]], offsets[a : b + 1] - offsets[a], with_path)
        for a, b in pairwise(edges)
    ]
    totals, log_paths, posteriors, counts = zip(*batches, strict=True)
    return Smoothed(sum(totals), sum(log_paths), padded(np.hstack(posteriors)), np.sum(counts, axis=0))


def _smooth_batch(
    chain: Chain, emission: Emission, features: Floats, offsets: Integers, with_path: bool = False
) -> Smoothed:
    by_row = log_densities(emission, as_block(features))
    kept = np.empty((len(features), len(chain.emits)))
    chunks = list(tables_by_chunk(chain, features)) if len(features) * chain.table.size < KEPT_CELLS else []
    total = float(filter_rows(chain, by_row, features, offsets, kept=kept, chunks=chunks).log_densities.sum())
    posteriors = np.zeros((len(emission), len(features)))
    counts = np.zeros((len(chain.table), chain.n_statistics))
    starts = counts[-1, : chain.n_states]
    log_path = 0.0
    given = _sequences(offsets), offsets, chain.arrays, np.empty((5, len(chain.emits))), kept
    for first, end, tables in chunks[::-1] or tables_by_chunk(chain, features, backwards=True):
        steps = np.zeros(tables.shape)
        log_space.smooth_rows(tables, first, end, *given, posteriors, starts, steps)
        counts[:-1] += chain.statistics(_of_chain(chain, features[first:end]), tables, steps)
        if with_path:
            log_path += (steps * log_shares(tables)).sum()
    firsts = offsets[:-1]
    counts[-1] += chain.start_statistics(
        _of_chain(chain, features[firsts]), posteriors[np.ix_(_first_emissions(chain), firsts)].T
    )
    return Smoothed(total, float(log_path + starts @ log_shares(chain.table[-1])), posteriors, counts)


def best_path(chain: Chain, emission: Emission, features: Floats, offsets: Integers) -> tuple[Integers, Floats]:
    """The most probable path of states, and its log-probability in each sequence."""
    nodes = len(chain.emits)
    sequence = 0
    trellis = viterbi.Trellis(
        log_table=np.full((nodes + 1, chain.n_states + LANES), -np.inf),
        work=np.full((4, (1 + nodes // LANES) * LANES), -np.inf),
        sources=np.empty((np.diff(offsets).max() + LANES, nodes), np.int16),
        path=np.empty(offsets[-1], np.int64),
        scores=np.zeros(len(offsets) - 1),
    )
    with np.errstate(divide="ignore"):
        trellis.log_table[-1, : chain.n_states] = np.log(chain.table[-1])
        for first, end, tables in tables_by_chunk(chain, features, DECODED_CHUNK):
            by_row = np.ascontiguousarray(emission.log_densities(as_block(features[first:end, : emission.n_features])))
            firsts = offsets[slice(*np.searchsorted(offsets, [first, end]))]
            starts = chain.starts(_of_chain(chain, features[firsts])) if len(firsts) else None
            if starts is not None:
                by_row = _started(chain, by_row, firsts - first, starts)
            chunk = by_row, np.log(tables), first, end - first
            sequence = viterbi.advance(*chunk, sequence, offsets, chain.arrays, tuple(trellis))
    path = trellis.path if nodes == chain.n_states else chain.node_states[trellis.path]
    return path, trellis.scores


def _of_chain(chain: Chain, features: Floats) -> Floats:
    """The chain's features, which are the last columns."""
    return features[:, features.shape[1] - chain.n_features :]


def _sequences(offsets: Integers) -> Integers:
    """The sequence of each row."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def _chunk(lines: Floats, first: int) -> Floats:
    return np.ascontiguousarray(lines[:, first : first + CHUNK])
