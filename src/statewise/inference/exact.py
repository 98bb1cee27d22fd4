"""Inference in log space: slower than the scaled recursions, and safe on any sequence."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.protocols import Emission, as_block
from statewise.kernels import log_space, viterbi
from statewise.kernels.vectors import LANES
from statewise.transitions.chain import Chain

CHUNK = 32_768  # rows at a time, for an emission that works on whole arrays
DECODED_CHUNK = 8_160  # rows whose log-densities stay in cache; lines a power of two apart would evict each other


class Filtered(NamedTuple):
    log_densities: Floats  # (rows,) of each row, given those before
    predicted: Floats  # (rows, emissions) given the rows before
    filtered: Floats  # (rows, emissions) given the row too
    log_nodes: Floats  # (sequences, K) after each last row


class Smoothed(NamedTuple):
    log_likelihood: float
    log_path: float  # the expected log-probability of the states alone
    posteriors: Floats  # (emissions, rows and padding)
    counts: Floats  # (K + 1, statistics of a node)


def log_densities(emission: Emission, block: Floats) -> Floats:
    """(emissions, rows). The block may end with the covariates of the transitions."""
    out = np.empty((len(emission), block.shape[1]))
    for first in range(0, block.shape[1], CHUNK):
        out[:, first : first + CHUNK] = emission.log_densities(_chunk(block[: emission.n_features], first))
    return out


def statistics(emission: Emission, block: Floats, weights: Floats) -> Floats:
    firsts, own = range(0, block.shape[1], CHUNK), block[: emission.n_features]
    first, *others = (emission.statistics(_chunk(own, first), _chunk(weights, first)) for first in firsts)
    return sum(others, first)


def filter_rows(
    chain: Chain, by_row: Floats, features: Floats, offsets: Integers, log_nodes: Floats | None = None
) -> Filtered:
    """``by_row`` holds the log-densities. With ``log_nodes``, each sequence goes on from an earlier one."""
    shape, resumed = (offsets[-1], len(by_row)), log_nodes is not None
    log_nodes = np.empty((len(offsets) - 1, len(chain.emits))) if log_nodes is None else log_nodes.copy()
    out = Filtered(np.empty(shape[0]), np.zeros(shape), np.zeros(shape), log_nodes)
    log_space.filter_rows(by_row, *_arguments(chain, features, offsets), resumed, log_nodes, *out[:3])
    return out


def smooth(chain: Chain, emission: Emission, features: Floats, offsets: Integers) -> Smoothed:
    by_row = log_densities(emission, as_block(features))
    posteriors, counts = np.zeros(by_row.shape), np.zeros((len(chain.table), chain.n_statistics))
    work = np.empty((np.diff(offsets).max(), len(chain.emits))), np.empty(chain.n_states)
    total, log_path = log_space.forward_backward(
        by_row, *_arguments(chain, features, offsets), *work, posteriors, counts
    )
    return Smoothed(total, log_path, posteriors, counts)


def best_path(chain: Chain, emission: Emission, features: Floats, offsets: Integers) -> tuple[Integers, Floats]:
    """The most probable path of states, and its log-probability in each sequence."""
    nodes, sequence = len(chain.emits), 0
    trellis = viterbi.Trellis(
        log_table=np.full((nodes + 1, chain.n_states + LANES), -np.inf),
        work=np.full((4, (1 + nodes // LANES) * LANES), -np.inf),
        sources=np.empty((np.diff(offsets).max(), nodes), np.int16),
        path=np.empty(offsets[-1], np.int64),
        scores=np.zeros(len(offsets) - 1),
    )
    with np.errstate(divide="ignore"):
        trellis.log_table[:, : chain.n_states] = np.log(chain.table)
    for first in range(0, len(features), DECODED_CHUNK):
        rows = features[first : first + DECODED_CHUNK]
        by_row = np.ascontiguousarray(emission.log_densities(as_block(rows[:, : emission.n_features])))
        sequence = viterbi.advance(
            by_row, _covariates(chain, rows), first, sequence, offsets, chain.automaton, tuple(trellis)
        )
    return trellis.path if nodes == chain.n_states else chain.node_states[trellis.path], trellis.scores


def _covariates(chain: Chain, features: Floats) -> Floats:
    return features[:, features.shape[1] - chain.slopes.shape[2] :].copy()


def _arguments(chain: Chain, features: Floats, offsets: Integers) -> tuple[Any, ...]:
    return _covariates(chain, features), offsets, chain.automaton, chain.table.copy(), np.empty((5, len(chain.emits)))


def _chunk(lines: Floats, first: int) -> Floats:
    return np.ascontiguousarray(lines[:, first : first + CHUNK])
