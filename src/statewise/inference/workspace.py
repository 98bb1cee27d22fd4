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

MOST_SHARES = 16
KEPT_DOUBLES = 8_000_000
_kept = threading.local()


def scratch_shapes(layout: Layout, chain: Chain, emission: Emission) -> list[tuple[int, ...]]:
    counts = len(chain.emits), chain.n_states, chain.n_statistics, len(emission)
    codes = (
        emission.n_codes if emission.n_codes + WIDE <= layout.longest * LANES / 2 else 0
    )  # a longer table would not pay
    nodes, states, width, emissions = (-(-count // QUAD) * QUAD for count in counts)
    rows, nodes, width = (odd_lines(count * LANES) for count in (layout.longest, nodes, width))
    return [
        (emissions, rows),
        (1 + layout.longest, nodes // LANES, LANES),
        (2, rows),
        (TILE + 2, nodes // LANES, LANES),
        (nodes // LANES, width // LANES, LANES),
        (2 * states // QUAD, QUAD * (2 + states)),
        (3, states + QUAD * (1 + chain.n_features // QUAD), LANES),
        (2 * codes, emissions + QUAD),
    ]


def carve(shapes: list[tuple[int, ...]], workers: int) -> list[Scratch]:
    """Buffers for each worker. They hold nothing between E-steps, so all E-steps of a thread can share them."""
    sizes = [math.prod(shape) for shape in shapes]
    memory, used, carved = _memory(workers * sum(sizes)), 0, []
    for _ in range(workers):
        buffers = []
        for shape, size in zip(shapes, sizes, strict=True):
            buffers.append(memory[used : used + size].reshape(shape))
            used += size
        carved.append(Scratch(*buffers))
    return carved


def _memory(count: int) -> Floats:
    """Fresh memory costs a page fault every 4 kB, which is more than a small E-step takes."""
    memory: Floats = getattr(_kept, "memory", np.empty(0))
    if len(memory) < count:
        memory = aligned_empty(count)
        memory[:] = 0  # padding is read, and leftovers could be slow denormals
        if count <= KEPT_DOUBLES:
            _kept.memory = memory
    return memory


def new_sums(layout: Layout, table_shape: tuple[int, ...], statistics_shape: tuple[int, int]) -> Sums:
    shares = min(len(layout.lanes.blocks) - 1, MOST_SHARES)
    return Sums(
        log_likelihood=np.empty(shares),
        counts=np.empty((shares, *table_shape)),
        statistics=np.empty((shares, *statistics_shape)),
        probed=np.empty((2 * layout.n_probes, table_shape[0] - 1, LANES)),
    )
