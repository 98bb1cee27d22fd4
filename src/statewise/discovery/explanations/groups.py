"""Several states taken as one regime. ``groups`` gives each state's regime."""

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.transitions.matrix import Dense


def joined(groups: Integers, one: int, other: int) -> Integers:
    """The groups after two of them become one, numbered from 0 again."""
    return np.unique(np.where(groups == other, one, groups), return_inverse=True)[1]


def members_of(groups: Integers) -> Floats:
    """(groups, states): 1 where the state belongs to the group, and 0 elsewhere."""
    return (groups == np.arange(groups.max() + 1)[:, None]).astype(np.float64)


def grouped_chain(counts: Floats, members: Floats) -> Dense:
    """The chain among the groups, from the counts of steps among the states. Their last row counts the starts."""
    from_groups = np.vstack([members @ counts[:-1], counts[-1]])
    return Dense.from_counts(from_groups @ members.T + 0.01, left_right=False)
