"""Small dense systems: Cholesky's factor, and the damped Newton step of M-steps that have no closed form."""

import math

from statewise.basics.arrays import Floats
from statewise.kernels.compiling import inlined, kernel, step


@step
def cholesky(matrix: Floats, size: int) -> bool:
    """Replace the lower triangle by its Cholesky factor. False if it is not positive definite."""
    for a in range(size):
        for b in range(a + 1):
            value = matrix[a, b]
            for c in range(b):
                value -= matrix[a, c] * matrix[b, c]
            if a == b and not value > 0:
                return False
            matrix[a, b] = math.sqrt(value) if a == b else value / matrix[b, b]
    return True


@inlined
def solve(factor: Floats, size: int, x: Floats) -> None:
    """Replace x by the solution y of A y = x, where A is the matrix of this Cholesky factor."""
    for a in range(size):
        for b in range(a):
            x[a] -= factor[a, b] * x[b]
        x[a] /= factor[a, a]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            x[a] -= factor[b, a] * x[b]
        x[a] /= factor[a, a]


@kernel
def ascend(
    points: Floats, gradients: Floats, informations: Floats, low: Floats, high: Floats, reach: Floats, stride: float
) -> None:
    """Move each of ``points`` (blocks, q) by stride * (information + diag(|gradient| / reach))^-1 gradient.

    The added diagonal keeps a coordinate's step within about its ``reach``, and vanishes at the maximum.
    A coordinate that presses on its bound stays there. ``gradients`` and ``informations`` are used up.
    """
    size = points.shape[1]
    for block in range(len(points)):
        point = points[block]
        move = gradients[block]
        matrix = informations[block]
        for a in range(size):
            is_at_bound = point[a] <= low[block, a] if move[a] < 0 else point[a] >= high[block, a]
            if is_at_bound:
                for b in range(size):
                    matrix[a, b] = matrix[b, a] = 0.0
                move[a] = 0.0
            matrix[a, a] += 1e-10 * matrix[a, a] + abs(move[a]) / reach[a] + 1e-280
        solved = cholesky(matrix, size)
        solve(matrix, size, move)
        for a in range(size):
            moved = point[a] + stride * move[a] if solved and math.isfinite(move[a]) else point[a]
            point[a] = min(max(moved, low[block, a]), high[block, a])
