"""Scaled recursions for an ordinary transition matrix, four states at a time.

Forward values are scaled a step late, so that the division overlaps the next product.
"""

from statewise.kernels.buffers import EVERY_LANE, NEGLIGIBLE, OWNED, QUAD, STARTS, SUSPECT, TINY, Scratch
from statewise.kernels.compiling import inlined, step
from statewise.kernels.vectors import LANES, Vector, at_most, fill, load, peek, store, where
from statewise.sequences import Floats, Integers


@step
def arrange(table: Floats, matrices: Floats) -> None:
    padded = matrices.shape[1]
    matrices[:] = 0.0
    for j in range(table.shape[1]):
        matrices[-1, j] = table[-1, j]
        for i in range(table.shape[1]):
            matrices[i, j] = matrices[padded + j, i] = table[i, j]


@inlined
def _product(source: Floats, row: int, matrices: Floats, first: int, size: int, j: int) -> tuple[Vector, ...]:
    """Outputs j to j + 3 of a row times a matrix. Two terms a turn keep eight sums in flight."""
    a = b = c = d = e = f = g = h = fill(0.0)
    for half in range((size + 1) >> 1):
        even, odd, i = load(source, (row, 2 * half)), load(source, (row, 2 * half + 1)), first + 2 * half
        a, e = a + even * peek(matrices, (i, j)), e + odd * peek(matrices, (i + 1, j))
        b, f = b + even * peek(matrices, (i, j + 1)), f + odd * peek(matrices, (i + 1, j + 1))
        c, g = c + even * peek(matrices, (i, j + 2)), g + odd * peek(matrices, (i + 1, j + 2))
        d, h = d + even * peek(matrices, (i, j + 3)), h + odd * peek(matrices, (i + 1, j + 3))
    return a + e, b + f, c + g, d + h


@step
def forward(marks: Integers, size: int, scratch: Scratch) -> None:
    densities, values, matrices = scratch.densities, scratch.forward, scratch.matrices
    scale = fill(1.0)
    for t in range(len(marks)):
        starts, mass = marks[t, STARTS], fill(0.0)
        for quad in range((size + QUAD - 1) >> 2):
            predicted = _product(values, t, matrices, 0, size, QUAD * quad)
            for n in range(QUAD):
                j = QUAD * quad + n
                prior = where(starts, peek(matrices, (len(matrices) - 1, j)), predicted[n] * scale)
                value = prior * load(densities, (j, t * LANES)) + TINY
                store(values, (t + 1, j), value)
                mass += value
        scale = 1.0 / mass
        store(scratch.scales, (0, t * LANES), scale)


@step
def backward(marks: Integers, low: int, high: int, size: int, scratch: Scratch) -> None:
    """Steps high - 1 down to low: densities become posteriors, and forward values their weight in the next pair."""
    densities, values, messages, matrices = (scratch.densities, scratch.forward, scratch.messages, scratch.matrices)
    for t in range(high - 1, low - 1, -1):
        ends = marks[t + 1, STARTS] if t + 1 < len(marks) else EVERY_LANE
        linked = marks[t + 1, OWNED] & ~ends if t + 1 < len(marks) else 0
        owned, scale, exposure = marks[t, OWNED], load(scratch.scales, (0, t * LANES)), fill(0.0)
        for quad in range((size + QUAD - 1) >> 2):
            pulled = _product(messages, t + 1 - low, matrices, matrices.shape[1], size, QUAD * quad)
            for n in range(QUAD):
                j = QUAD * quad + n
                beta, value = where(ends, 1.0, pulled[n]), load(values, (t + 1, j)) * scale
                store(messages, (t - low, j), beta * (load(densities, (j, t * LANES)) * scale) + TINY)
                store(values, (t + 1, j), where(linked, value, 0.0))
                posterior = beta * value
                store(densities, (j, t * LANES), where(owned & at_most(NEGLIGIBLE, posterior), posterior, 0.0))
                exposure += beta
        marks[t, SUSPECT] = owned & ~at_most(exposure * scale, NEGLIGIBLE / TINY)


@step
def add_pairs(low: int, high: int, size: int, scratch: Scratch) -> None:
    """Add forward[t, i] * message[t + 1, j] over a tile, two rows by four columns at a time."""
    values, messages, pairs = scratch.forward, scratch.messages, scratch.pairs
    for i in range(0, size, 2):
        for j in range(0, size, QUAD):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = fill(0.0)
            for t in range(1, high - low + 1):
                a, b = load(values, (low + t, i)), load(values, (low + t, i + 1))
                m0, m1 = load(messages, (t, j)), load(messages, (t, j + 1))
                m2, m3 = load(messages, (t, j + 2)), load(messages, (t, j + 3))
                a0, a1, a2, a3 = a0 + a * m0, a1 + a * m1, a2 + a * m2, a3 + a * m3
                b0, b1, b2, b3 = b0 + b * m0, b1 + b * m1, b2 + b * m2, b3 + b * m3
            found = (a0, a1, a2, a3, b0, b1, b2, b3)
            for n in range(2 * QUAD):
                at = (i + n // QUAD, j + n % QUAD)
                store(pairs, at, load(pairs, at) + found[n])
