"""The two known trees that the studies of memory generate their sequences from."""

from __future__ import annotations

import numpy as np

from statewise.api import fit
from statewise.basics.arrays import Floats
from statewise.emissions.choices import Gaussian
from statewise.model.model import Model
from statewise.transitions.chain import Context
from statewise_studies.recovery import drawn

HELD_OUT_ROWS = 50_000
# Next-state probabilities by context, newest state first. The first has the shape of the tree in Wang's text.
TRUTHS: dict[str, dict[Context, tuple[float, ...]]] = {
    "faq": {
        (0,): (0.1, 0.7, 0.2),
        (1,): (0.2, 0.1, 0.7),
        (1, 2): (0.7, 0.2, 0.1),
        (2, 0): (0.1, 0.8, 0.1),
        (2, 1): (0.15, 0.15, 0.7),
        (2, 2): (0.7, 0.2, 0.1),
    },
    "binary": {
        (0,): (0.25, 0.75),
        (1, 1): (0.8, 0.2),
        (1, 0, 0): (0.1, 0.9),
        (1, 0, 1, 0): (0.15, 0.85),
        (1, 0, 1, 1): (0.9, 0.1),
    },
}


def true_model(truth: str, sd: float) -> Model:
    """The model with the named tree, in which state s emits N(s, sd^2) and the start is uniform."""
    count = len(TRUTHS[truth][(0,)])
    return Model(np.full(count, 1 / count), TRUTHS[truth], Gaussian(np.arange(count), np.full(count, sd**2)))


def has_true_tree(model: Model, truth: str) -> bool:
    return model.contexts.keys() == TRUTHS[truth].keys()


def generated(truth: str, sd: float, length: int, seed: int) -> tuple[Model, list[Floats], list[Floats]]:
    """The true model, a training sequence, and a long one held out."""
    model = true_model(truth, sd)
    rng = np.random.default_rng(seed)
    return model, drawn(model, 1, length, rng), drawn(model, 1, HELD_OUT_ROWS, rng)


def learn_tree(truth: str, sd: float, length: int, seed: int) -> Model:
    """The VLHMM learned from a generated sequence. It is told the number of states, but not the depth."""
    model, train, _ = generated(truth, sd, length, seed)
    return fit(train, model.n_states, order="variable", seed=seed, threads=1).model
