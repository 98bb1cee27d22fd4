"""Several states taken as one regime. ``groups`` gives each state's regime."""

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.transitions.matrix import Dense


def joined(groups: Integers, one: int, other: int) -> Integers:
    return np.unique(np.where(groups == other, one, groups), return_inverse=True)[1]


def members_of(groups: Integers) -> Floats:
    """(groups, states)."""
    return (groups == np.arange(groups.max() + 1)[:, None]).astype(np.float64)


def grouped_chain(counts: Floats, members: Floats) -> Dense:
    return Dense.from_counts(np.vstack([members @ counts[:-1], counts[-1]]) @ members.T + 0.01, False)
