"""The usual baseline for classifying sequences: the nearest neighbour under dynamic time warping."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit

from statewise.basics.arrays import Floats, Integers


@njit
def warping_distance(one: Floats, other: Floats) -> float:
    """The least sum of squared distances between matched rows, with no limit on the warping."""
    # One row of the table of costs, overwritten from left to right. `diagonal` keeps the cell last overwritten.
    above = np.full(len(other) + 1, np.inf)
    above[0] = 0.0
    for i in range(len(one)):
        diagonal = above[0]
        above[0] = np.inf
        for j in range(len(other)):
            cost = 0.0
            for c in range(one.shape[1]):
                cost += (one[i, c] - other[j, c]) ** 2
            best_before = min(diagonal, above[j], above[j + 1])
            diagonal = above[j + 1]
            above[j + 1] = cost + best_before
    return above[-1]


def nearest_neighbours(training: Sequence[Floats], tested: Sequence[Floats]) -> Integers:
    """For each tested sequence, the index of the nearest training sequence."""
    return np.array([np.argmin([warping_distance(one, other) for other in training]) for one in tested])
