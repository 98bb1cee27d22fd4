"""k-means for start values. Points are (features, rows), padded to whole vectors."""

import math

from statewise.basics.arrays import Floats
from statewise.kernels.compiling import kernel, step
from statewise.kernels.vectors import WIDE, at_most, fill_wide, load_wide, store, total, where

LABEL, DISTANCE, LIVE = range(3)  # the rows of ``work``: nearest centre, its squared distance, 0 for padding


@step
def _assign_nearest(points: Floats, centres: Floats, j: int, work: Floats) -> float:
    """Give centre j the points that are nearest to it so far. Returns the sum of squared distances."""
    cost = fill_wide(0.0)
    for r in range(0, points.shape[1], WIDE):
        distance = fill_wide(0.0)
        for c in range(len(points)):
            offset = load_wide(points, (c, r)) - centres[j, c]
            distance += offset * offset
        nearest = load_wide(work, (DISTANCE, r)) if j else fill_wide(math.inf)
        kept = at_most(nearest, distance)
        store(work, (DISTANCE, r), where(kept, nearest, distance))
        store(work, (LABEL, r), where(kept, load_wide(work, (LABEL, r)), j))
        cost += where(kept, nearest, distance) * load_wide(work, (LIVE, r))
    return total(cost)


@kernel
def k_means(points: Floats, count: int, draws: Floats, rounds: int, centres: Floats, work: Floats) -> None:
    """Seed by k-means++ from uniform ``draws``, one a centre, then run Lloyd's rounds on ``count`` points."""
    cost = 0.0
    for j in range(len(centres)):
        chosen = int(draws[j] * count)
        if cost > 0:
            left = draws[j] * cost - work[DISTANCE, 0]
            chosen = 0
            while left >= 0 and chosen < count - 1:
                chosen += 1
                left -= work[DISTANCE, chosen]
        for c in range(len(points)):
            centres[j, c] = points[c, chosen]
        cost = _assign_nearest(points, centres, j, work)
    for _ in range(rounds):
        for j in range(len(centres)):
            for c in range(len(points)):
                members = summed = fill_wide(0.0)
                for r in range(0, points.shape[1], WIDE):
                    label = load_wide(work, (LABEL, r))
                    member = where(at_most(label, j) & at_most(j, label), load_wide(work, (LIVE, r)), 0.0)
                    members += member
                    summed += member * load_wide(points, (c, r))
                if total(members) > 0:
                    centres[j, c] = total(summed) / total(members)
        earlier = cost
        for j in range(len(centres)):
            cost = _assign_nearest(points, centres, j, work)
        if cost >= earlier * (1 - 1e-4):
            break
