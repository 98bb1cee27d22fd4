import numpy as np
import pytest


@pytest.fixture
def two_speeds():
    """Classes with the same values, which only their order tells apart."""

    def draw(per_class=4, seed=0):
        rng = np.random.default_rng(seed)
        labels = ["slow", "fast"] * per_class
        sequences = []
        for label in labels:
            switches = rng.random(rng.integers(50, 70)) < (0.1 if label == "slow" else 0.8)
            states = np.cumsum(switches) % 2
            sequences.append(5 * states[:, None] + rng.normal(size=(len(states), 2)))
        return sequences, labels

    return draw
