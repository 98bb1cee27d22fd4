"""Scaled recursions for an ordinary transition matrix, four states at a time.

Forward values are scaled a step late, so that the division overlaps the next product. The last one or two
states take the same code with a width of two, from which the compiler drops the other half. Sums start at
-0.0, the one value that it may skip adding.
"""

import math

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import (
    EVERY_LANE,
    NEGLIGIBLE,
    OWNED,
    QUAD,
    SCALE,
    STARTS,
    SUSPECT,
    TINY,
    ChainArrays,
    Scratch,
)
from statewise.kernels.compiling import inlined, step
from statewise.kernels.vectors import LANES, Vector, at_most, fill, load, peek, store, where


@step
def prepare(automaton: ChainArrays, scratch: Scratch) -> None:
    """Lay out the table and then its transpose: for each four outputs, the start and then a line per input."""
    table = automaton.table
    matrices = scratch.matrices
    quads = len(matrices) // 2
    matrices[:] = 0.0
    for j in range(table.shape[1]):
        matrices[j // QUAD, j % QUAD] = table[-1, j]
        for i in range(table.shape[1]):
            matrices[j // QUAD, QUAD * (1 + i) + j % QUAD] = table[i, j]
            matrices[quads + i // QUAD, QUAD * (1 + j) + i % QUAD] = table[i, j]


@inlined
def _product(source: Floats, row: int, matrices: Floats, quad: int, size: int) -> tuple[Vector, ...]:
    """Four outputs of a row times a matrix. Two terms a turn keep eight sums in flight."""
    even, odd = load(source, (row, 0)), load(source, (row, 1))
    a, e = even * peek(matrices, (quad, 4)), odd * peek(matrices, (quad, 8))
    b, f = even * peek(matrices, (quad, 5)), odd * peek(matrices, (quad, 9))
    c, g = even * peek(matrices, (quad, 6)), odd * peek(matrices, (quad, 10))
    d, h = even * peek(matrices, (quad, 7)), odd * peek(matrices, (quad, 11))
    for half in range(1, (size + 1) >> 1):
        even, odd = load(source, (row, 2 * half)), load(source, (row, 2 * half + 1))
        i = QUAD * (2 * half + 1)
        a, e = a + even * peek(matrices, (quad, i)), e + odd * peek(matrices, (quad, i + 4))
        b, f = b + even * peek(matrices, (quad, i + 1)), f + odd * peek(matrices, (quad, i + 5))
        c, g = c + even * peek(matrices, (quad, i + 2)), g + odd * peek(matrices, (quad, i + 6))
        d, h = d + even * peek(matrices, (quad, i + 3)), h + odd * peek(matrices, (quad, i + 7))
    return a + e, b + f, c + g, d + h


@inlined
def _forward_step(t: int, quad: int, width: int, size: int, starts: int, scale: Vector, scratch: Scratch) -> Vector:
    """The forward values of ``width`` states, four or two. Returns their sum."""
    a, b, c, d = _product(scratch.forward, t, scratch.matrices, quad, size)
    a, b, c, d = a * scale, b * scale, c * scale, d * scale
    first = scratch.matrices
    if starts:
        a, b = where(starts, peek(first, (quad, 0)), a), where(starts, peek(first, (quad, 1)), b)
        c, d = where(starts, peek(first, (quad, 2)), c), where(starts, peek(first, (quad, 3)), d)
    priors = (a, b, c, d)
    mass = fill(-0.0)
    for n in range(0, width, 2):
        j = QUAD * quad + n
        even = priors[n] * load(scratch.densities, (j, t * LANES)) + TINY
        odd = priors[n + 1] * load(scratch.densities, (j + 1, t * LANES)) + TINY
        store(scratch.forward, (t + 1, j), even)
        store(scratch.forward, (t + 1, j + 1), odd)
        mass += even + odd
    return mass


@step
def forward(marks: Integers, rows: Floats, automaton: ChainArrays, scratch: Scratch) -> None:
    """Fill a block's forward values and their scales."""
    size = len(automaton.emits)
    scale = fill(1.0)
    quads = (size + 1) >> 2
    for t in range(len(marks)):
        starts = peek(marks, (t, STARTS))
        mass = fill(-0.0)
        for quad in range(quads):
            mass += _forward_step(t, quad, QUAD, size, starts, scale, scratch)
        if QUAD * quads < size:
            mass += _forward_step(t, quads, 2, size, starts, scale, scratch)
        scale = 1.0 / mass
        store(scratch.scales, (SCALE, t * LANES), scale)


@inlined
def _backward_step(
    t: int, low: int, quad: int, width: int, size: int, row: tuple[Vector, ...], scratch: Scratch
) -> Vector:
    """The backward step of ``width`` states, four or two. Returns the sum of their scaled backward values."""
    densities = scratch.densities
    values = scratch.forward
    messages = scratch.messages
    matrices = scratch.matrices
    ends, scale, link, least = row
    a, b, c, d = _product(messages, t + 1 - low, matrices, (len(matrices) >> 1) + quad, size)
    if ends:
        a, b, c, d = where(ends, 1.0, a), where(ends, 1.0, b), where(ends, 1.0, c), where(ends, 1.0, d)
    betas = (a * scale, b * scale, c * scale, d * scale)
    mass = fill(-0.0)
    for n in range(width):
        j = QUAD * quad + n
        value = load(values, (t + 1, j))
        store(messages, (t - low, j), betas[n] * load(densities, (j, t * LANES)) + TINY)
        store(values, (t + 1, j), value * link)
        posterior = betas[n] * value
        store(densities, (j, t * LANES), where(at_most(least, posterior), posterior, 0.0))
        mass += betas[n]
    return mass


@step
def _backward(marks: Integers, low: int, high: int, size: int, scratch: Scratch) -> None:
    """Steps high - 1 down to low: densities become posteriors, and forward values their weight in the next pair."""
    quads = (size + 1) >> 2
    for t in range(high - 1, low - 1, -1):
        ends = peek(marks, (t + 1, STARTS)) if t + 1 < len(marks) else EVERY_LANE
        linked = peek(marks, (t + 1, OWNED)) & ~ends if t + 1 < len(marks) else 0
        owned = peek(marks, (t, OWNED))
        scale = load(scratch.scales, (SCALE, t * LANES))
        mass = fill(-0.0)
        row = ends, scale, where(linked, scale, 0.0), where(owned, fill(NEGLIGIBLE), math.inf)
        for quad in range(quads):
            mass += _backward_step(t, low, quad, QUAD, size, row, scratch)
        if QUAD * quads < size:
            mass += _backward_step(t, low, quads, 2, size, row, scratch)
        marks[t, SUSPECT] = owned & ~at_most(mass, NEGLIGIBLE / TINY)


@inlined
def _add_columns(low: int, high: int, j: int, width: int, size: int, scratch: Scratch) -> None:
    """Add a tile's pairs to ``width`` columns from ``j``, two rows at a time."""
    values = scratch.forward
    messages = scratch.messages
    pairs = scratch.pairs
    for i in range(0, size, 2):
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = fill(0.0)
        for t in range(1, high - low + 1):
            a, b = load(values, (low + t, i)), load(values, (low + t, i + 1))
            m0, m1 = load(messages, (t, j)), load(messages, (t, j + 1))
            m2, m3 = load(messages, (t, j + 2)), load(messages, (t, j + 3))
            a0, a1, a2, a3 = a0 + a * m0, a1 + a * m1, a2 + a * m2, a3 + a * m3
            b0, b1, b2, b3 = b0 + b * m0, b1 + b * m1, b2 + b * m2, b3 + b * m3
        upper = (a0, a1, a2, a3)
        lower = (b0, b1, b2, b3)
        for n in range(width):
            store(pairs, (i, j + n), load(pairs, (i, j + n)) + upper[n])
            store(pairs, (i + 1, j + n), load(pairs, (i + 1, j + n)) + lower[n])


@step
def _add_pairs(low: int, high: int, size: int, scratch: Scratch) -> None:
    """Add forward[t, i] * message[t + 1, j] over a tile."""
    quads = (size + 1) >> 2
    for quad in range(quads):
        _add_columns(low, high, QUAD * quad, QUAD, size, scratch)
    if QUAD * quads < size:
        _add_columns(low, high, QUAD * quads, 2, size, scratch)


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
    _backward(marks, low, high, len(automaton.emits), scratch)
    if counting:
        _add_pairs(low, high, len(automaton.emits), scratch)
