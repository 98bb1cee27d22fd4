"""The exponentials of many rate matrices at once, and their derivatives. The last axis runs over the matrices."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.kernels.compiling import kernel, step
from statewise.kernels.vectors import LANES, fill, load, store

# Taylor's series of this degree is exact to rounding for matrices up to this norm.
DEGREE = 8
LARGEST_NORM = 0.125
TILE = 32  # matrices at a time
_NO_DIRECTIONS = np.empty((0, 0, 0))
# The kernel's ``work`` is (6, S, S, TILE). It holds the scaled matrices at 0, the result so far at 2, and a product in
# the making at 4. Each has its derivative right after it.


def exponentials(generators: Floats) -> Floats:
    """The matrix exponential of each of the ``generators`` (S, S, n)."""
    return _with_derivatives(generators, _NO_DIRECTIONS)[0]


def pulled_back(generators: Floats, weights: Floats) -> Floats:
    """The gradient of sum(weights * exponentials(generators))."""
    return _with_derivatives(generators.swapaxes(0, 1), weights)[1]


def _with_derivatives(generators: Floats, directions: Floats) -> Floats:
    """(2, S, S, n): the exponentials, and their derivatives in the ``directions`` if there are any."""
    out = np.empty((2, *generators.shape))
    work = np.zeros((6, len(generators), len(generators), TILE))
    _exponentiate(np.ascontiguousarray(generators), np.ascontiguousarray(directions), work, np.empty(TILE), out)
    return out


@step
def _multiply(work: Floats, left: int, factor: float, diagonal: float, derive: bool) -> None:
    """Set work[2] to factor * work[left] @ work[2] + diagonal, and if ``derive`` work[3] to its derivative."""
    size = work.shape[1]
    for i in range(size):
        for j in range(size):
            for r in range(0, TILE, LANES):
                value = fill(0.0)
                slope = fill(0.0)
                for k in range(size):
                    a = load(work, (left, i, k, r))
                    b = load(work, (2, k, j, r))
                    value = value + a * b
                    if derive:
                        slope = slope + load(work, (left + 1, i, k, r)) * b + a * load(work, (3, k, j, r))
                store(work, (4, i, j, r), factor * value + diagonal * (i == j))
                store(work, (5, i, j, r), factor * slope)
    for i in range(size):
        for j in range(size):
            for r in range(0, TILE, LANES):
                store(work, (2, i, j, r), load(work, (4, i, j, r)))
                store(work, (3, i, j, r), load(work, (5, i, j, r)))


@kernel
def _exponentiate(generators: Floats, directions: Floats, work: Floats, shifts: Floats, out: Floats) -> None:
    """Fill ``out`` by scaling and squaring. A shift of the diagonal makes every term positive, so zeros stay exact."""
    size = len(generators)
    derive = len(directions) > 0
    for first in range(0, generators.shape[2], TILE):
        count = min(TILE, generators.shape[2] - first)
        squarings = 0
        scale = 1.0
        for r in range(count):
            shifts[r] = 0.0
            for i in range(size):
                shifts[r] = max(shifts[r], -generators[i, i, first + r])
            while shifts[r] * scale > LARGEST_NORM:
                squarings = squarings + 1
                scale = scale / 2
        for i in range(size):
            for j in range(size):
                for r in range(count):
                    work[0, i, j, r] = scale * (generators[i, j, first + r] + shifts[r] * (i == j))
                    work[1, i, j, r] = scale * directions[i, j, first + r] if derive else 0.0
                    work[2, i, j, r] = i == j
                    work[3, i, j, r] = 0.0
        for n in range(DEGREE, 0, -1):
            _multiply(work, 0, 1.0 / n, 1.0, derive)
        _undo_shifts(work, shifts, scale, count)
        for _ in range(squarings):
            _multiply(work, 2, 1.0, 0.0, derive)
        for i in range(size):
            for j in range(size):
                for r in range(count):
                    out[0, i, j, first + r], out[1, i, j, first + r] = work[2, i, j, r], work[3, i, j, r]


@step
def _undo_shifts(work: Floats, shifts: Floats, scale: float, count: int) -> None:
    """Divide the first ``count`` results by the factor that the shift of their diagonal brought in."""
    size = work.shape[1]
    for r in range(count):
        decay = np.exp(-scale * shifts[r])
        for i in range(size):
            for j in range(size):
                work[2, i, j, r], work[3, i, j, r] = decay * work[2, i, j, r], decay * work[3, i, j, r]
