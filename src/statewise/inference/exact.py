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
    log_densities: Floats  # (rows,) of each row, given those before
    predicted: Floats  # (rows, emissions) given the rows before
    filtered: Floats  # (rows, emissions) given the row too
    log_nodes: Floats  # (sequences, K) after each last row


class Smoothed(NamedTuple):
    log_likelihood: float
    log_path: float  # the expected log-probability of the states alone, if it was asked for
    posteriors: Floats  # (emissions, rows and padding)
    counts: Floats  # (K + 1, statistics of a node)


def log_densities(emission: Emission, block: Floats) -> Floats:
    """(emissions, rows). The block may end with the chain's features."""
    out = np.empty((len(emission), block.shape[1]))
    for first in range(0, block.shape[1], CHUNK):
        out[:, first : first + CHUNK] = emission.log_densities(_chunk(block[: emission.n_features], first))
    return out


def statistics(emission: Emission, block: Floats, weights: Floats) -> Floats:
    firsts, own = range(0, block.shape[1], CHUNK), block[: emission.n_features]
    first, *others = (emission.statistics(_chunk(own, first), _chunk(weights, first)) for first in firsts)
    return sum(others, first)


def tables_by_chunk(
    chain: Chain, features: Floats, most_rows: int = CHUNK, backwards: bool = False
) -> Iterator[tuple[int, int, Floats]]:
    """The first row and the end of each chunk, with the chain's tables for it. The chain's ``features`` come last."""
    size = min(max(TABLE_CELLS // chain.table.size, 1), most_rows) if chain.n_features else most_rows
    for first in range(0, len(features), size)[:: -1 if backwards else 1]:
        own = _of_chain(chain, features[first : first + size])
        yield first, first + len(own), np.ascontiguousarray(chain.tables(own))


def filter_rows(
    chain: Chain, by_row: Floats, features: Floats, offsets: Integers, log_nodes: Floats | None = None,
    kept: Floats = _NOT_KEPT, chunks: Sequence[tuple[int, int, Floats]] = (),
) -> Filtered:  # fmt: skip
    """``by_row`` holds the log-densities. With ``log_nodes``, each sequence goes on from an earlier one."""
    shape, resumed, work = (offsets[-1], len(by_row)), log_nodes is not None, np.empty((5, len(chain.emits)))
    log_nodes = np.empty((len(offsets) - 1, len(chain.emits))) if log_nodes is None else log_nodes.copy()
    out = Filtered(np.empty(shape[0]), np.zeros(shape), np.zeros(shape), log_nodes)
    starts = None if resumed else chain.starts(_of_chain(chain, features[offsets[:-1]]))
    by_row = by_row if starts is None else _started(chain, by_row, offsets[:-1], starts)
    same = _sequences(offsets), offsets, chain.arrays, work, resumed, log_nodes, *out[:3], kept
    for first, end, tables in chunks or tables_by_chunk(chain, features):
        log_space.filter_rows(by_row, tables, first, end, *same)
    if starts is not None:
        out.predicted[np.ix_(offsets[:-1], _first_emissions(chain))] = starts
    if chain.n_features:  # whose tables may hold densities
        out.predicted[:] /= np.maximum(out.predicted.sum(axis=1, keepdims=True), 1e-300)
    return out


def _first_emissions(chain: Chain) -> Integers:
    return chain.emits[chain.successors[-1]]


def _started(chain: Chain, by_row: Floats, firsts: Integers, starts: Floats) -> Floats:
    """The kernels know one start. So how a sequence's own differs from it goes into the densities of its first row."""
    by_row = by_row.copy()
    by_row[np.ix_(_first_emissions(chain), firsts)] += (log_shares(starts) - log_shares(chain.table[-1])).T
    return by_row


def smooth(chain: Chain, emission: Emission, features: Floats, offsets: Integers, with_path: bool = False) -> Smoothed:
    """In batches of whole sequences, as the filter of every row in a batch is kept."""
    edges = np.unique(np.searchsorted(offsets, [*range(0, offsets[-1], CHUNK), offsets[-1]]))
    batches = [
        _smooth(chain, emission, features[offsets[a] : offsets[b]], offsets[a : b + 1] - offsets[a], with_path)
        for a, b in pairwise(edges)
    ]
    totals, log_paths, posteriors, counts = zip(*batches, strict=True)
    return Smoothed(sum(totals), sum(log_paths), padded(np.hstack(posteriors)), np.sum(counts, axis=0))


def _smooth(chain: Chain, emission: Emission, features: Floats, offsets: Integers, with_path: bool = False) -> Smoothed:
    by_row, kept = log_densities(emission, as_block(features)), np.empty((len(features), len(chain.emits)))
    chunks = list(tables_by_chunk(chain, features)) if len(features) * chain.table.size < KEPT_CELLS else []
    total = float(filter_rows(chain, by_row, features, offsets, kept=kept, chunks=chunks).log_densities.sum())
    posteriors, counts = np.zeros((len(emission), len(features))), np.zeros((len(chain.table), chain.n_statistics))
    starts, log_path = counts[-1, : chain.n_states], 0.0
    same = _sequences(offsets), offsets, chain.arrays, np.empty((5, len(chain.emits))), kept, posteriors, starts
    for first, end, tables in chunks[::-1] or tables_by_chunk(chain, features, backwards=True):
        log_space.smooth_rows(tables, first, end, *same, steps := np.zeros(tables.shape))
        counts[:-1] += chain.statistics(_of_chain(chain, features[first:end]), tables, steps)
        log_path += (steps * log_shares(tables)).sum() if with_path else 0
    firsts = offsets[:-1]
    counts[-1] += chain.start_statistics(
        _of_chain(chain, features[firsts]), posteriors[np.ix_(_first_emissions(chain), firsts)].T
    )
    return Smoothed(total, float(log_path + starts @ log_shares(chain.table[-1])), posteriors, counts)


def best_path(chain: Chain, emission: Emission, features: Floats, offsets: Integers) -> tuple[Integers, Floats]:
    """The most probable path of states, and its log-probability in each sequence."""
    nodes, sequence = len(chain.emits), 0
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
            if len(firsts) and (starts := chain.starts(_of_chain(chain, features[firsts]))) is not None:
                by_row = _started(chain, by_row, firsts - first, starts)
            chunk = by_row, np.log(tables), first, end - first
            sequence = viterbi.advance(*chunk, sequence, offsets, chain.arrays, tuple(trellis))
    return trellis.path if nodes == chain.n_states else chain.node_states[trellis.path], trellis.scores


def _of_chain(chain: Chain, features: Floats) -> Floats:
    return features[:, features.shape[1] - chain.n_features :]


def _sequences(offsets: Integers) -> Integers:
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def _chunk(lines: Floats, first: int) -> Floats:
    return np.ascontiguousarray(lines[:, first : first + CHUNK])
