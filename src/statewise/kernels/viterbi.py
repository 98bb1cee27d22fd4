"""The most probable path through the automaton of `scaled`, in log space.

The best score is brought back to 0 whenever it drifts, which keeps the precision after an outlier.
Ties go to the first node.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import ChainArrays
from statewise.kernels.compiling import inlined, kernel, step
from statewise.kernels.vectors import LANES, at_most, fill, load, look_up, maximum, peek, store, store_shorts, where

EARLIER, BEST, SOURCE, PLACE = range(4)  # the rows of ``Trellis.work``
DRIFT = 1000.0  # nats from 0, past which the best score is brought back


class Trellis(NamedTuple):
    """What is carried from one chunk of rows to the next. Lines of nodes and states are padded with -inf."""

    log_table: Floats  # (K + 1, S), of the row that is being entered
    work: Floats  # (4, K): the last row's scores; the best way into each node and its source; its line of densities
    sources: NDArray[np.int16]  # (longest sequence + LANES, K): a vector may spill over into later rows
    path: Integers  # (rows,) of nodes
    scores: Floats  # (sequences,), from 0; -inf marks an impossible one


@inlined
def _condition(log_densities: Floats, work: Floats, sources: Any, t: int) -> bool:
    """Add a row's log-densities, and note the sources of step t. True if the best score has drifted."""
    near = high = 0
    for v in range(0, sources.shape[1], LANES):
        scores = load(work, (BEST, v)) + look_up(log_densities, load(work, (PLACE, v)))
        near = near | at_most(-DRIFT, scores)
        high = high | at_most(DRIFT, scores)
        store(work, (EARLIER, v), scores)
        store_shorts(sources, t, v, load(work, (SOURCE, v)))
    return high != 0 or near == 0


@step
def _dense_rows(log_densities: Floats, log_table: Floats, work: Floats, sources: Any) -> int:
    """best[v] = max over u of earlier[u] + log_table[u, v], for a vector of v at a time.

    Takes a row for each of ``sources``, or stops where the scores drift. Returns how many it took.
    """
    for r in range(len(sources)):
        for v in range(0, sources.shape[1], LANES):
            best = load(log_table, (0, v)) + peek(work, (EARLIER, 0))
            source = u_in_lanes = fill(0.0)
            for u in range(1, sources.shape[1]):
                score = load(log_table, (u, v)) + peek(work, (EARLIER, u))
                u_in_lanes = u_in_lanes + 1.0
                best, source = maximum(score, best), where(at_most(score, best), source, u_in_lanes)
            store(work, (BEST, v), best)
            store(work, (SOURCE, v), source)
        if _condition(log_densities[r:], work, sources, r):
            return r + 1
    return len(sources)


@step
def _sparse_step(automaton: ChainArrays, starting: bool, log_table: Floats, work: Floats) -> None:
    """Find the best way into each node along the automaton's edges, or from the start if ``starting``."""
    nodes = len(automaton.emits)
    for v in range(nodes):
        work[BEST, v] = -math.inf
        work[SOURCE, v] = 0
    for u in range(nodes * starting, nodes + starting):
        for s in range(automaton.table.shape[1]):
            v = automaton.successors[u, s]
            score = (0.0 if starting else work[EARLIER, u]) + log_table[u, s]
            if score > work[BEST, v]:
                work[BEST, v] = score
                work[SOURCE, v] = u


@step
def _copy_table(source: Floats, log_table: Floats) -> None:
    for u in range(len(source)):
        for s in range(source.shape[1]):
            log_table[u, s] = source[u, s]


@step
def _recentre(scores: Floats) -> tuple[int, float]:
    """Shift the scores so that the best is 0. Returns the best node, and the score that it had."""
    best = 0
    for v in range(len(scores)):
        best = v if scores[v] > scores[best] else best
    top = scores[best]
    for v in range(len(scores) if top > -math.inf else 0):
        scores[v] -= top
    return best, top


@step
def _trace_back(last_node: int, sources: Any, path: Integers) -> None:
    """Fill a sequence's ``path``, backwards from its last node."""
    node = np.uint16(last_node)  # unsigned, which spares each step the test for a negative index
    for t in range(len(path) - 1, -1, -1):
        path[t] = node
        node = np.uint16(sources[t, node])


@kernel
def advance(
    log_densities: Floats,
    log_tables: Floats,
    first: int,
    rows: int,
    sequence: int,
    offsets: Integers,
    chain: Any,
    carried: Any,
) -> int:
    """Take in so many ``rows`` from ``first``, which lies in this sequence. Returns the sequence of the next row.

    ``log_densities`` is (emissions, rows), and contiguous. ``log_tables`` is (rows, K, S), or has one table for all.
    A path is filled in as its sequence ends.
    """
    automaton = ChainArrays(*chain)
    trellis = Trellis(*carried)
    nodes = len(automaton.emits)
    log_table = trellis.log_table
    work = trellis.work
    for v in range(work.shape[1]):
        work[PLACE, v] = automaton.emits[v] * log_densities.shape[1] if v < nodes else 0
    r = 0
    is_dense = nodes == automaton.table.shape[1] and len(log_tables) == 1
    _copy_table(log_tables[0], log_table)
    while r < rows:
        begin = offsets[sequence]
        end = offsets[sequence + 1]
        t = first + r - begin
        stop = min(end, first + rows) - begin
        if t and is_dense:
            r += _dense_rows(log_densities[0][r:], log_table, work, trellis.sources[t:stop])
        else:
            if len(log_tables) > 1:
                _copy_table(log_tables[r], log_table)
            _sparse_step(automaton, t == 0, log_table, work)
            _condition(log_densities[0][r:], work, trellis.sources, t)
            r += 1
        node, top = _recentre(work[EARLIER][:nodes])
        trellis.scores[sequence] += top
        if first + r == end:
            _trace_back(node, trellis.sources, trellis.path[begin:end])
            sequence += 1
    return sequence
