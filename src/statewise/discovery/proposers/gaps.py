"""Levels that anyone can see: clusters of rows with gaps between them, in whatever order the rows come."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.scales import sampled_rows
from statewise.inference.starts import k_means

LEAST_LEVEL_DISTANCE = 4.3  # in standard deviations. Cutting an even spread into bands gives 3.5
LEAST_SPREAD = 1e-6  # in standard units. A cluster with less holds one value of a rounded signal
FEWEST_LEVEL_ROWS = 10  # so that a few wild rows are no level
MOST_CLUSTERED_ROWS = 2000
K_MEANS_STARTS = 2  # for each count, since one start can put two centres in one level


def separated_levels(values: Floats, most: int, seed: int) -> Integers | None:
    """Each row's level, for the largest count up to ``most`` at which all levels lie apart. None if there is none."""
    filled = np.nan_to_num(values)
    sample = filled[~np.isnan(values).all(axis=1)]
    sample = sample[sampled_rows(len(sample), MOST_CLUSTERED_ROWS)]
    rng = np.random.default_rng(seed)
    for count in range(min(most, len(sample) // FEWEST_LEVEL_ROWS), 1, -1):
        for _ in range(K_MEANS_STARTS):
            clusters, centres = k_means(sample, count, rng)
            if _lie_apart(sample, clusters, centres):
                return np.argmin([((filled - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
    return None


def _lie_apart(points: Floats, clusters: Integers, centres: Floats) -> bool:
    """Whether a gap lies between every two clusters, in some column."""
    if np.bincount(clusters, minlength=len(centres)).min() < FEWEST_LEVEL_ROWS:
        return False
    spreads = np.array([points[clusters == cluster].std(axis=0) for cluster in range(len(centres))])
    if spreads.min() < LEAST_SPREAD:
        return False
    first, second = np.triu_indices(len(centres), 1)
    distances = 2 * abs(centres[first] - centres[second]) / (spreads[first] + spreads[second])
    return bool(distances.max(axis=1).min() > LEAST_LEVEL_DISTANCE)
