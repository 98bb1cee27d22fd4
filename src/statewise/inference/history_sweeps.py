"""The scaled recursions over histories of states, a chunk of rows at a time.

With S states and lag p, the S^(p + 1) histories are the edges here, and the nodes are their newest p states. That is
S times less work than a node for each history. Underflow is guarded as in `kernels.scaled`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.protocols import Emission
from statewise.kernels.buffers import NEGLIGIBLE, TINY
from statewise.kernels.compiling import kernel
from statewise.kernels.vectors import WIDE, exp, load_wide, maximum, store
from statewise.transitions.chain import Chain

CHUNK_CELLS = 60_000  # histories x rows that stay in cache
KEPT_CELLS = 2_000_000  # of densities that are kept for the way back


class UnderflowError(ArithmeticError):
    """The scaled recursions cannot vouch for their result."""


@kernel
def _exponentiate(densities: Floats, tops: Floats) -> None:
    """Turn log-densities into densities, relative to the largest in each row, which goes to ``tops``."""
    for r in range(0, densities.shape[1], WIDE):
        top = load_wide(densities, (0, r))
        for h in range(1, len(densities)):
            top = maximum(top, load_wide(densities, (h, r)))
        for h in range(len(densities)):
            store(densities, (h, r), exp(load_wide(densities, (h, r)) - top))
        store(tops, (r,), top)


@kernel
def _forward(
    densities: Floats, steps: Floats, start: Floats, is_first: Integers, filters: Floats, scales: Floats
) -> None:
    """The scaled filter: ``filters[t + 1]`` gets each node's probability after row t. ``steps`` is by history."""
    states = len(start)
    nodes = filters.shape[1]
    lasting = (len(densities) - 1) // max(states - 1, 1)  # times s, it is the history that was always in state s
    for t in range(len(is_first)):
        mass = 0.0
        if is_first[t]:
            filters[t + 1] = TINY
            for s in range(states):
                filters[t + 1, s * lasting // states] += start[s] * densities[s * lasting, t]
                mass += filters[t + 1, s * lasting // states]
        else:
            source = 0
            for node in range(nodes):
                value = TINY
                for oldest in range(states):
                    h = np.uint64(node * states + oldest)
                    value += filters[t, np.uint64(source + oldest)] * steps[h] * densities[h, t]
                source = 0 if source + states == nodes else source + states
                filters[t + 1, node] = value
                mass += value
        scales[t] = 1 / mass
        for node in range(nodes):
            filters[t + 1, node] *= scales[t]


@kernel
def _backward(
    densities: Floats,
    steps: Floats,
    is_first: Integers,
    filters: Floats,
    scales: Floats,
    messages: Floats,
    start_counts: Floats,
) -> bool:
    """The densities become posteriors. ``messages[0]`` carries on from the next chunk. Returns whether all is sound."""
    states = len(start_counts)
    nodes = filters.shape[1]
    lasting = (len(densities) - 1) // max(states - 1, 1)
    densities[:, len(is_first) :] = 0.0
    for t in range(len(is_first) - 1, -1, -1):
        mass = 0.0
        for node in range(nodes):
            messages[1, node] = messages[0, node] * scales[t]
            messages[0, node] = 1.0 if is_first[t] else TINY
            mass += messages[1, node]
        if not mass < NEGLIGIBLE / TINY:
            return False
        if is_first[t]:
            densities[:, t] = 0.0
            for s in range(states):
                node = s * lasting // states
                densities[s * lasting, t] = filters[t + 1, node] * messages[1, node] / scales[t]
                start_counts[s] += densities[s * lasting, t]
            continue
        source = 0
        for node in range(nodes):
            message = messages[1, node]
            for oldest in range(states):
                h = np.uint64(node * states + oldest)
                earlier = np.uint64(source + oldest)
                pulled = steps[h] * densities[h, t] * message
                messages[0, earlier] += pulled
                densities[h, t] = pulled * filters[t, earlier] if pulled > TINY else 0.0
            source = 0 if source + states == nodes else source + states
    return True


class HistorySweep:
    """One pass over the rows. Making it runs the filter, and `posteriors` goes back."""

    def __init__(self, chain: Chain, emission: Emission, block: Floats, is_first: Integers) -> None:
        """``emission`` is by history, and ``block`` holds its features."""
        self._emission = emission
        self._block = block
        self._is_first = is_first
        n_states = chain.n_states
        n_rows = len(is_first)
        self._steps = chain.table[:-1].T.repeat(len(emission) // n_states**2, axis=1).ravel()
        self._filters = np.empty((n_rows + 1, len(emission) // n_states))
        self._scales = np.empty(n_rows)
        self._tops = np.empty(block.shape[1])
        self._start_counts = np.zeros(n_states)
        self._visits = np.zeros(len(emission))
        # An odd number of vectors, so that the lines of a chunk do not evict each other from the cache.
        size = ((CHUNK_CELLS // len(emission) // WIDE) | 1) * WIDE
        self._chunks = [slice(first, first + size) for first in range(0, n_rows, size)]
        self._kept: dict[int, Floats] = {}
        for rows in self._chunks:
            densities = self._densities(rows)
            filters = self._filters[rows.start :]
            _forward(densities, self._steps, chain.table[-1], is_first[rows], filters, self._scales[rows])
            if (n_rows - rows.start) * len(emission) <= KEPT_CELLS:
                self._kept[rows.start] = densities
        self.log_densities = self._tops[:n_rows] - np.log(self._scales)
        if not math.isfinite(self.log_densities.sum()):
            raise UnderflowError

    def _densities(self, rows: slice) -> Floats:
        """(histories, rows): the densities of a chunk, relative to the largest in each row."""
        densities = self._emission.log_densities(np.ascontiguousarray(self._block[:, rows]))
        _exponentiate(densities, self._tops[rows])
        return densities

    def posteriors(self) -> Iterator[tuple[Floats, Floats]]:
        """Each chunk's block and its posteriors (histories, rows), the last chunk first."""
        messages = np.ones((2, self._filters.shape[1]))
        for rows in reversed(self._chunks):
            weights = self._kept.pop(rows.start) if rows.start in self._kept else self._densities(rows)
            own = self._is_first[rows], self._filters[rows.start :], self._scales[rows]
            if not _backward(weights, self._steps, *own, messages, self._start_counts):
                raise UnderflowError
            self._visits += weights @ np.ones(weights.shape[1])
            yield np.ascontiguousarray(self._block[:, rows]), weights

    @property
    def counts(self) -> Floats:
        """(S + 1, S) expected steps and starts, once `posteriors` is done."""
        n_states = len(self._start_counts)
        # A first row has the history of a state that stayed, yet it is no step.
        steps = self._visits.reshape(n_states, n_states, -1).sum(axis=2).T - np.diag(self._start_counts)
        return np.vstack([np.maximum(steps, 0), self._start_counts])
