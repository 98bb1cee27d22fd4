"""The work buffers of the scaled E-step, carved from memory that each thread keeps for reuse."""

from __future__ import annotations

import math
import threading

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.protocols import Emission
from statewise.inference.lanes import Layout, aligned_empty, odd_lines
from statewise.kernels.buffers import QUAD, TILE, Scratch, Sums
from statewise.kernels.vectors import LANES, WIDE
from statewise.transitions.chain import Chain

MOST_SHARES = 16  # of the blocks, each with sums of its own; no more threads can work at once
KEPT_DOUBLES = 8_000_000  # the most memory that a thread keeps between E-steps
_kept = threading.local()


def scratch_shapes(layout: Layout, chain: Chain, emission: Emission) -> list[tuple[int, ...]]:
    """The shape of each field of one worker's `Scratch`."""
    table_pays = emission.n_codes + WIDE <= layout.longest * LANES / 2
    codes = emission.n_codes if table_pays else 0
    states = _in_whole_quads(chain.n_states)
    emissions = _in_whole_quads(len(emission))
    rows = odd_lines(layout.longest * LANES)
    nodes = odd_lines(_in_whole_quads(len(chain.emits)) * LANES) // LANES
    statistics = odd_lines(_in_whole_quads(chain.n_statistics) * LANES) // LANES
    return [
        (emissions, rows),  # densities
        (1 + layout.longest, nodes, LANES),  # forward
        (2, rows),  # scales
        (TILE + 2, nodes, LANES),  # messages
        (nodes, statistics, LANES),  # pairs
        (2 * states // QUAD, QUAD * (2 + states)),  # matrices
        (3, states + QUAD * (1 + chain.n_features // QUAD), LANES),  # by_state
        (2 * codes, emissions + QUAD),  # by_code
    ]


def _in_whole_quads(count: int) -> int:
    """``count``, rounded up to a multiple of `QUAD`."""
    return -(-count // QUAD) * QUAD


def carve(shapes: list[tuple[int, ...]], workers: int) -> list[Scratch]:
    """Buffers for each worker. They hold nothing between E-steps, so all E-steps of a thread can share them."""
    sizes = [math.prod(shape) for shape in shapes]
    memory = _memory(workers * sum(sizes))
    used = 0
    carved = []
    for _ in range(workers):
        buffers = []
        for shape, size in zip(shapes, sizes, strict=True):
            buffers.append(memory[used : used + size].reshape(shape))
            used += size
        carved.append(Scratch(*buffers))
    return carved


def _memory(count: int) -> Floats:
    """At least ``count`` doubles, from what this thread keeps if that is enough.

    Fresh memory costs a page fault every 4 kB, which is more than a small E-step takes.
    """
    memory: Floats = getattr(_kept, "memory", np.empty(0))
    if len(memory) < count:
        memory = aligned_empty(count)
        memory[:] = 0  # padding is read, and leftovers could be slow denormals
        if count <= KEPT_DOUBLES:
            _kept.memory = memory
    return memory


def new_sums(layout: Layout, table_shape: tuple[int, ...], statistics_shape: tuple[int, int]) -> Sums:
    """Room for the sums of each share of the layout's blocks."""
    shares = min(len(layout.lanes.blocks) - 1, MOST_SHARES)
    return Sums(
        log_likelihood=np.empty(shares),
        counts=np.empty((shares, *table_shape)),
        statistics=np.empty((shares, *statistics_shape)),
        probed=np.empty((2 * layout.n_probes, table_shape[0] - 1, LANES)),
    )
