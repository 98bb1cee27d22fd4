"""The fast path of a `Logit` chain: scaled recursions whose table varies by row.

The steps mirror those of `sparse`. With x the last c features of the row that is entered, state s follows node u with
a probability in proportion to table[u, s] * exp(slopes[owners[u], s] @ x). After its S counts, each node's statistics
hold, for z = (1, x): the gradient, (observed - expected steps to s) z for each s; and the information, p_s p_l z z'
for each l < s, as a lower triangle.
"""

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
from statewise.kernels.compiling import inlined, step
from statewise.kernels.vectors import LANES, Vector, at_most, exp, fill, load, maximum, peek, store, where

WORKING_ROW = TILE + 1  # of ``Scratch.messages``
TILTS, SHARES, DESIGN = range(3)  # the rows of ``scratch.by_state``


@step
def prepare(automaton: ChainArrays, scratch: Scratch) -> None:
    """Set the constant of z."""
    store(scratch.by_state, (DESIGN, 0), fill(1.0))


@inlined
def _read_covariates(t: int, rows: Floats, count: int, by_state: Floats) -> None:
    """Set the rest of z to the last ``count`` features of step t."""
    for c in range(count):
        store(by_state, (DESIGN, 1 + c), load(rows, (len(rows) - count + c, t * LANES)))


@inlined
def _normaliser(u: int, automaton: ChainArrays, by_state: Floats) -> Vector:
    """What turns table * tilts into node u's probabilities. Nodes that share a row share its tilts."""
    table = automaton.table
    owners = automaton.owners
    slopes = automaton.slopes
    if u == 0 or peek(owners, (u,)) != peek(owners, (u - 1,)):
        own = slopes[owners[u]]
        top = fill(0.0)
        for s in range(table.shape[1]):
            logit = fill(0.0)
            for c in range(own.shape[1]):
                logit += load(by_state, (DESIGN, 1 + c)) * peek(own, (s, c))
            store(by_state, (TILTS, s), logit)
            top = maximum(top, logit)
        for s in range(table.shape[1]):
            store(by_state, (TILTS, s), exp(load(by_state, (TILTS, s)) - top))
    mass = fill(0.0)
    for s in range(table.shape[1]):
        mass += load(by_state, (TILTS, s)) * peek(table, (u, s))
    return 1.0 / mass


@step
def forward(marks: Integers, rows: Floats, automaton: ChainArrays, scratch: Scratch) -> None:
    """Fill a block's forward values and their scales."""
    table = automaton.table
    successors = automaton.successors
    emits = automaton.emits
    nodes = len(automaton.emits)
    densities = scratch.densities
    values = scratch.forward
    predicted = scratch.messages
    by_state = scratch.by_state
    scale = fill(1.0)
    for t in range(len(marks)):
        starts = marks[t, STARTS]
        mass = fill(0.0)
        _read_covariates(t, rows, automaton.slopes.shape[2], by_state)
        for u in range(nodes):
            store(predicted, (0, u), fill(0.0))
        for s in range(table.shape[1] if starts else 0):
            store(predicted, (0, successors[nodes, s]), where(starts, fill(table[nodes, s]), 0.0))
        for u in range(nodes):
            value = where(starts, 0.0, load(values, (t, u)) * scale) * _normaliser(u, automaton, by_state)
            for s in range(table.shape[1]):
                at = (0, peek(successors, (u, s)))
                store(predicted, at, load(predicted, at) + value * (load(by_state, (TILTS, s)) * peek(table, (u, s))))
        for u in range(nodes):
            value = load(predicted, (0, u)) * load(densities, (emits[u], t * LANES)) + TINY
            store(values, (t + 1, u), value)
            mass += value
        scale = 1.0 / mass
        store(scratch.scales, (SCALE, t * LANES), scale)


@inlined
def _add(pairs: Floats, u: int, place: int, amount: Vector) -> int:
    """Add to one of node u's statistics. Returns the place of the next."""
    store(pairs, (u, place), load(pairs, (u, place)) + amount)
    return place + 1


@inlined
def _count(u: int, later: int, weight: Vector, pulled: Vector, automaton: ChainArrays, scratch: Scratch) -> None:
    """Add one step's terms to node u's statistics.

    ``weight`` times a state's share, its entry of the table and its message is the posterior of the step to that state.
    """
    table = automaton.table
    by_state = scratch.by_state
    pairs = scratch.pairs
    states = table.shape[1]
    width = 1 + automaton.slopes.shape[2]
    place = states
    for s in range(states):
        message = load(scratch.messages, (later, peek(automaton.successors, (u, s))))
        share = load(by_state, (SHARES, s))
        _add(pairs, u, s, weight * message * share)
        surplus = weight * (message - pulled) * (share * peek(table, (u, s)))
        for c in range(width):
            place = _add(pairs, u, place, surplus * load(by_state, (DESIGN, c)))
    for s in range(1, states):
        expected = weight * pulled * (load(by_state, (SHARES, s)) * peek(table, (u, s)))
        for other in range(s):
            both = expected * (load(by_state, (SHARES, other)) * peek(table, (u, other)))
            for c in range(width):
                for d in range(c + 1):
                    place = _add(pairs, u, place, both * load(by_state, (DESIGN, c)) * load(by_state, (DESIGN, d)))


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
    """Go back through the tile of steps from ``low`` to ``high``, and if ``counting`` add up its statistics."""
    table = automaton.table
    successors = automaton.successors
    emits = automaton.emits
    densities = scratch.densities
    values = scratch.forward
    messages = scratch.messages
    by_state = scratch.by_state
    for t in range(high - 1, low - 1, -1):
        ends = marks[t + 1, STARTS] if t + 1 < len(marks) else EVERY_LANE
        linked = marks[t + 1, OWNED] & ~ends if t + 1 < len(marks) else 0
        owned = marks[t, OWNED]
        scale = load(scratch.scales, (SCALE, t * LANES))
        mass = fill(0.0)
        _read_covariates(min(t + 1, len(marks) - 1), rows, automaton.slopes.shape[2], by_state)
        for j in range(emissions):
            store(messages, (WORKING_ROW, j), fill(0.0))
        for u in range(len(emits)):
            pulled = fill(0.0)
            j = emits[u]
            normaliser = _normaliser(u, automaton, by_state)
            for s in range(table.shape[1]):
                share = load(by_state, (TILTS, s)) * normaliser
                store(by_state, (SHARES, s), share)
                pulled += load(messages, (t + 1 - low, peek(successors, (u, s)))) * (share * peek(table, (u, s)))
            beta = where(ends, 1.0, pulled)
            value = load(values, (t + 1, u)) * scale
            if counting:
                _count(u, t + 1 - low, where(linked, value, 0.0), pulled, automaton, scratch)
            store(messages, (t - low, u), beta * (load(densities, (j, t * LANES)) * scale) + TINY)
            store(messages, (WORKING_ROW, j), load(messages, (WORKING_ROW, j)) + beta * value)
            mass += beta
        for j in range(emissions):
            posterior = load(messages, (WORKING_ROW, j))
            store(densities, (j, t * LANES), where(owned & at_most(NEGLIGIBLE, posterior), posterior, 0.0))
        marks[t, SUSPECT] = owned & ~at_most(mass * scale, NEGLIGIBLE / TINY)
