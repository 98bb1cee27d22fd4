"""`discover` points to `cluster` where generated sequences fall into groups, and nowhere else."""

import numpy as np
import pytest

import statewise as sw
from statewise.clustering.hint import GROUPS, falls_into_groups
from statewise.readers.tables import training_data


def switching(rng, leaving, length=60):
    return (rng.integers(2) + np.cumsum(rng.random(length) < leaving)) % 2


ORDINARY = {
    "noise": lambda rng: rng.normal(size=60),
    "heavy tails": lambda rng: rng.standard_t(2, size=60),
    "regimes": lambda rng: 5 * switching(rng, 0.1) + rng.normal(size=60),
    "slow regimes": lambda rng: 5 * switching(rng, 0.02) + rng.normal(size=60),
    "levels of their own": lambda rng: rng.normal(0, 3) + rng.normal(size=60),
    "walks": lambda rng: rng.normal(size=60).cumsum(),
    "symbols": lambda rng: ["ab"[state] for state in switching(rng, 0.05)],
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_sequences_of_one_kind_are_no_groups(kind):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        assert not falls_into_groups(training_data([ORDINARY[kind](rng) for _ in range(40)]))


@pytest.mark.parametrize("count", [2, 3])
def test_levels_that_sequences_keep_are_groups(count):
    rng = np.random.default_rng(0)
    assert falls_into_groups(training_data([rng.normal(3 * (n % count), 1, 60) for n in range(40)]))


def test_discover_points_to_cluster():
    rng = np.random.default_rng(0)
    data = [["ab"[state] for state in switching(rng, [0.1, 0.9][n % 2], 36)] for n in range(30)]
    assert GROUPS in sw.discover(data, max_states=3).notes
    assert GROUPS not in sw.discover(data[::2] * 2, max_states=3).notes
