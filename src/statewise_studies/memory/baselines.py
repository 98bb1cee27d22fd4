"""What Wang compares the variable-length HMM with: MTD and cluster+VLMM."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.starts import clustered_start, k_means
from statewise.readers.packing import pack
from statewise.selection import vlmm
from statewise.spec import Variable
from statewise_studies.memory.mtd import MixtureTransition

MTD_STARTS = 8
CLUSTER_STARTS = 10


def hidden_mtd(trainer: Trainer, n_states: int, order: int) -> Fit:
    """An HMM with MTD transitions, from the best of several starts: a first-order fit's matrix, then random ones."""
    first = max((trainer.fit(*clustered_start(trainer, n_states, n)) for n in range(2)), key=_likelihood)
    rng = trainer.random(n_states, order, 2)
    chains = [MixtureTransition.of(np.full(order, 1 / order), 0.9 * first.chain.rows[:-1] + 0.1 / n_states)]
    chains += [_random_mtd(n_states, order, rng) for _ in range(MTD_STARTS - 1)]
    return trainer.resume(max((trainer.fit(c, first.emission, rough=1e-4) for c in chains), key=_likelihood))


def cluster_vlmm(trainer: Trainer, n_states: int, max_depth: int) -> Fit:
    """k-means, then a VLMM of the cluster numbers. It is scored as an HMM with one emission per cluster."""
    template = trainer.template
    rng = trainer.random(n_states, 3)
    points = template.signatures(trainer.inputs, trainer.regularisation.scales, 0)
    clusterings = (k_means(points, n_states, rng) for _ in range(CLUSTER_STARTS))

    def squared_error(clustering: tuple[Integers, Floats]) -> float:
        assigned, centres = clustering
        return ((points - centres[assigned]) ** 2).sum()

    labels, _ = min(clusterings, key=squared_error)
    weights = (labels == np.arange(n_states)[:, None]).astype(np.float64)
    tree = vlmm.observed_tree(pack(np.split(labels, trainer.data.offsets[1:-1])), n_states, Variable(max_depth))
    return trainer.fit(tree, template.seeded(trainer.inputs, weights, trainer.regularisation, rng), most=0)


def _random_mtd(n_states: int, order: int, rng: np.random.Generator) -> MixtureTransition:
    return MixtureTransition.of(rng.dirichlet(np.ones(order)), rng.dirichlet(np.ones(n_states), n_states))


def _likelihood(fit: Fit) -> float:
    return fit.log_likelihood
