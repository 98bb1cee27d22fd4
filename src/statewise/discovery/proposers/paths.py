"""Measures of paths."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Integers
from statewise.data.rhythm import repeats
from statewise.inference.segments import Episodes

RETURNING = 3.0  # episodes per regime, which cutting a drift does not give
LASTING = 20  # rows, from which people speak of a stretch and no longer of a moment
CYCLIC = 0.5  # the correlation one period on. Two regimes that take turns, with stays of 50% to 150%, reach 0.35


def n_episodes(path: Integers) -> int:
    return 1 + int(np.count_nonzero(np.diff(path)))


def returns(path: Integers) -> bool:
    """Whether the regimes come back again and again."""
    return n_episodes(path) > RETURNING * len(np.unique(path))


def lasts(path: Integers) -> bool:
    """Whether every regime's typical episode is long."""
    return bool(Episodes.of(path, np.array([0, len(path)])).typical_stays().min() >= LASTING)


def is_cyclic(path: Integers) -> bool:
    """Whether the regimes keep time, as the phases of a wave do."""
    return repeats((path == path[0]).astype(np.float64), CYCLIC)


def information(one: Integers, other: Integers) -> float:
    """The mutual information of two paths, in nats per row. That of a path with itself is its entropy."""
    return _entropy(one) + _entropy(other) - _entropy(one * (other.max() + 1) + other)


def agreement(one: Integers, other: Integers) -> float:
    """Normalised mutual information: 1 for paths that differ only in their names, and 0 for unrelated ones."""
    entropies = _entropy(one) + _entropy(other)
    return 2 * information(one, other) / entropies if entropies else 1.0


def _entropy(path: Integers) -> float:
    counts = np.bincount(path)
    shares = counts[counts > 0] / len(path)
    return float(-shares @ np.log(shares))
