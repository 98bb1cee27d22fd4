"""Drawing paths of states, and rows."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.emissions.baseline import OverBaseline
from statewise.emissions.protocols import Emission
from statewise.inference.exact import tables_by_chunk
from statewise.inference.histories import unfolded
from statewise.kernels import chains
from statewise.transitions.chain import Chain

POOL_WINDOWS = 8  # a pool holds at least so many times the draws that one call takes from it


class Recycling(np.random.Generator):
    """A generator for many paths side by side, whose fresh draws would cost more than all the rest.

    Uniform and normal draws are windows on a fixed pool, at random places. Along one path they stay independent.
    """

    def __init__(self, seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def random(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return self._window(normal=False, size=size)

    def standard_normal(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return self._window(normal=True, size=size)

    def _window(self, normal: bool, size: int | tuple[int, ...]) -> Floats:
        count = math.prod(size) if isinstance(size, tuple) else size
        pool = _pool(normal, count.bit_length())
        first = self.integers(len(pool) - count)
        return pool[first : first + count].reshape(size).copy()


@lru_cache(4)
def _pool(normal: bool, bits: int) -> Floats:
    """Normal or uniform draws, for windows whose length has so many bits.

    Each draw comes with its mirror image, as any error in the pool's mean would add up over the steps.
    """
    rng = np.random.default_rng([normal, bits])
    half = POOL_WINDOWS * 2**bits // 2
    draws = rng.standard_normal(half) if normal else rng.random(half)
    return rng.permutation(np.append(draws, -draws if normal else 1 - draws))


def walk(chain: Chain, inputs: Inputs, firsts: Integers, rng: np.random.Generator) -> Integers:
    """(paths, rows): the nodes that follow each of ``firsts``. The node after the last one is the start."""
    paths = np.empty((len(firsts), inputs.n_rows), np.int64)
    draws = rng.random(paths.shape)
    nodes = firsts.copy()
    inputs = inputs._replace(watched=np.zeros(inputs.n_rows), known_state=np.full(inputs.n_rows, np.nan))
    for first, end, tables in tables_by_chunk(chain, chain.features(inputs)):
        chains.walk(chain.arrays, tables, first, end, draws, nodes, paths)
    return paths


def simulate(
    chain: Chain, emission: Emission, inputs: Inputs, offsets: Integers, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """New states and values for the rows of ``inputs``. The first rows stay, if lags need them and they are there."""
    chain, emission = unfolded(chain, emission)
    if isinstance(emission, OverBaseline):
        inputs = emission.with_drawn_baseline(inputs, offsets, rng)
    nodes = np.empty(inputs.n_rows, np.int64)
    values = inputs.values.copy()
    start = np.array([len(chain.emits)])
    for low, high in pairwise(offsets):
        own = chain.starts(chain.features(inputs.take(slice(low, low + 1))))
        started = chain if own is None else chain.with_rows(np.vstack([chain.rows[:-1], own]))
        nodes[low:high] = walk(started, inputs.take(slice(low, high)), start, rng)[0]
        first = low if np.isnan(values[low : low + emission.lag]).any() else low + emission.lag
        if emission.lag and first < high:
            values[first:high] = emission.sample_sequence(
                chain.emits[nodes[first:high]], inputs.take(slice(first, high)), rng
            )
    if not emission.lag:
        values = emission.sample(chain.emits[nodes], inputs, rng)
    return chain.node_states[nodes], values
