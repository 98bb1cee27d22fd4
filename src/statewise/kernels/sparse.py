"""Scaled recursions along the K * S edges of a context automaton. The steps mirror those of `dense`."""

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import (
    EVERY_LANE,
    NEGLIGIBLE,
    OWNED,
    SCALE,
    STARTS,
    SUSPECT,
    TILE,
    TINY,
    ChainArrays,
    Scratch,
)
from statewise.kernels.compiling import step
from statewise.kernels.vectors import LANES, at_most, fill, load, peek, store, where

WORKING_ROW = TILE + 1  # of ``Scratch.messages``


@step
def prepare(automaton: ChainArrays, scratch: Scratch) -> None:
    """Do nothing, since the table serves as it is."""


@step
def forward(marks: Integers, rows: Floats, automaton: ChainArrays, scratch: Scratch) -> None:
    """Fill a block's forward values and their scales."""
    table = automaton.table
    successors = automaton.successors
    emits = automaton.emits
    nodes = len(emits)
    states = table.shape[1]
    densities = scratch.densities
    values = scratch.forward
    predicted = scratch.messages
    for u in range(nodes):
        store(predicted, (0, u), fill(0.0))
    scale = fill(1.0)
    for t in range(len(marks)):
        starts = marks[t, STARTS]
        mass = fill(0.0)
        for u in range(nodes + (starts != 0)):
            value = where(starts, 0.0, load(values, (t, u))) if u < nodes else where(starts, fill(1.0), 0.0)
            for s in range(states):
                at = (0, peek(successors, (u, s)))
                store(predicted, at, load(predicted, at) + value * peek(table, (u, s)))
        scale = where(starts, 1.0, scale)
        for u in range(nodes):
            value = load(predicted, (0, u)) * (load(densities, (emits[u], t * LANES)) * scale) + TINY
            store(predicted, (0, u), fill(0.0))
            store(values, (t + 1, u), value)
            mass += value
        scale = 1.0 / mass
        store(scratch.scales, (SCALE, t * LANES), scale)


@step
def backward(
    marks: Integers,
    rows: Floats,
    low: int,
    high: int,
    automaton: ChainArrays,
    emissions: int,
    counting: bool,
    scratch: Scratch,
) -> None:
    """Go back through the tile of steps from ``low`` to ``high``, and if ``counting`` add up its transitions."""
    table = automaton.table
    successors = automaton.successors
    emits = automaton.emits
    densities = scratch.densities
    values = scratch.forward
    messages = scratch.messages
    for j in range(emissions):
        store(messages, (WORKING_ROW, j), fill(0.0))
    for t in range(high - 1, low - 1, -1):
        ends = marks[t + 1, STARTS] if t + 1 < len(marks) else EVERY_LANE
        linked = marks[t + 1, OWNED] & ~ends if t + 1 < len(marks) else 0
        owned = marks[t, OWNED]
        scale = load(scratch.scales, (SCALE, t * LANES))
        mass = fill(0.0)
        for u in range(len(emits)):
            pulled = fill(0.0)
            j = emits[u]
            for s in range(table.shape[1]):
                pulled += load(messages, (t + 1 - low, peek(successors, (u, s)))) * peek(table, (u, s))
            beta = where(ends, 1.0, pulled)
            value = load(values, (t + 1, u)) * scale
            store(messages, (t - low, u), beta * (load(densities, (j, t * LANES)) * scale) + TINY)
            store(values, (t + 1, u), where(linked, value, 0.0))
            store(messages, (WORKING_ROW, j), load(messages, (WORKING_ROW, j)) + beta * value)
            mass += beta
        for j in range(emissions):
            posterior = load(messages, (WORKING_ROW, j))
            store(densities, (j, t * LANES), where(owned & at_most(NEGLIGIBLE, posterior), posterior, 0.0))
            store(messages, (WORKING_ROW, j), fill(0.0))
        marks[t, SUSPECT] = owned & ~at_most(mass * scale, NEGLIGIBLE / TINY)
    if counting:
        _add_pairs(low, high, successors, scratch)


@step
def _add_pairs(low: int, high: int, successors: Integers, scratch: Scratch) -> None:
    """Add forward value times message along each edge. Tiles have even lengths, so two sums can be in flight."""
    values = scratch.forward
    messages = scratch.messages
    pairs = scratch.pairs
    for u in range(len(successors) - 1):
        for s in range(successors.shape[1]):
            odd = load(pairs, (u, s))
            even = fill(0.0)
            v = successors[u, s]
            for half in range((high - low) >> 1):
                t = 2 * half + 1
                odd += load(values, (low + t, u)) * load(messages, (t, v))
                even += load(values, (low + t + 1, u)) * load(messages, (t + 1, v))
            store(pairs, (u, s), odd + even)
