"""The note by which `discover` points to `cluster`. It fits no model, and takes milliseconds."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.clustering.profiles import main_directions, profiles
from statewise.data.sequences import Sequences
from statewise.selection.results import Selection

# These sizes are conventions: enough rows and sequences to show a gap, and few enough to take milliseconds.
FEWEST_SEQUENCES = 16
MOST_SEQUENCES = 400
SHORTEST_SEQUENCE = 10  # rows
LONGEST_HALF = 200  # rows
SMALLEST_GROUP = 5  # sequences

# In standard deviations. Cutting an even spread of sequences in two gives 3.5, and a bell gives 2.7.
LEAST_TYPE_DISTANCE = 4.5
MOST_STRAYS = 0.05  # the share of sequences that may end in the other group
GROUPS = (
    "The sequences seem to fall into groups that keep their own behaviour from beginning to end. "
    "To find the types of sequence and who belongs to each, use sw.cluster (statewise cluster)."
)


def with_note_on_groups(found: Selection, data: Sequences) -> Selection:
    """The result, with a note if the modelled columns put the sequences into groups."""
    if len(data) >= FEWEST_SEQUENCES and falls_into_groups(data.with_named(found.model.columns)):
        return replace(found, notes=[*found.notes, GROUPS])
    return found


def falls_into_groups(data: Sequences) -> bool:
    """Whether a division of the sequences by their beginnings also sets their endings well apart."""
    chosen = np.flatnonzero(data.lengths >= SHORTEST_SEQUENCE)
    if len(chosen) < FEWEST_SEQUENCES:
        return False
    chosen = np.random.default_rng(0).permutation(chosen)[:MOST_SEQUENCES]
    halves = np.minimum(data.lengths[chosen] // 2, LONGEST_HALF)
    firsts = np.concatenate([data.offsets[chosen], data.offsets[chosen + 1] - halves])
    beginnings, endings = np.split(main_directions(profiles(data, firsts, np.tile(halves, 2))), 2)
    return any(_are_apart(endings, labels) for labels in _divisions(beginnings))


def _divisions(points: Floats) -> list[Integers]:
    """The labels that divide the points into two, three and four groups, by Ward's method."""
    from scipy.cluster.hierarchy import fcluster, ward  # slow to import, and most data has few sequences

    tree = ward(points)
    return [fcluster(tree, count, "maxclust") for count in (2, 3, 4)]


def _are_apart(points: Floats, labels: Integers) -> bool:
    groups = [points[labels == label] for label in np.unique(labels)]
    if len(groups) < 2 or min(map(len, groups)) < SMALLEST_GROUP:
        return False
    return all(_have_a_gap(one, other) for one, other in combinations(groups, 2))


def _have_a_gap(one: Floats, other: Floats) -> bool:
    """Whether two groups of points lie far apart, with few strays, along the line through their means."""
    direction = other.mean(axis=0) - one.mean(axis=0)
    low = one @ direction
    high = other @ direction
    middle = (low.mean() + high.mean()) / 2
    strays = np.concatenate([low > middle, high < middle]).mean()
    spread = np.sqrt((low.var(ddof=1) + high.var(ddof=1)) / 2)
    return bool(high.mean() - low.mean() > LEAST_TYPE_DISTANCE * spread and strays <= MOST_STRAYS)
