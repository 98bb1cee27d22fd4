"""Two Dirichlet priors on a context's row: one that shrinks its estimate, and one that weighs its evidence."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.abilities import CountingSymbols
from statewise.emissions.protocols import Emission
from statewise.selection.history_counts import HistoryCounts, log_likelihood
from statewise.transitions.chain import Context
from statewise.transitions.tree import ContextTree

BORROWED_STEPS = 1.0  # from the next shorter context
SPARSE = 0.1  # below 1, so that a row pays little for the steps that it never takes
LEAST_EVIDENCE = 1.0  # nats that a context must add: a prior on trees, without which empty contexts would be free


def shrunk(tree: ContextTree, counts: HistoryCounts) -> ContextTree:
    """The tree with a prior that pulls each row towards its parent's, and so on up to the uniform."""
    n_states = tree.n_states
    lent: dict[Context, Floats] = {(): np.full(n_states, BORROWED_STEPS / n_states)}
    for node in sorted({node[:-1] for node in tree.nodes if len(node) > 1}, key=len):
        pooled = counts.of(node)[:n_states] + lent[node[:-1]]
        lent[node] = BORROWED_STEPS * pooled / pooled.sum()
    return tree.changed(prior=np.array([lent[context[:-1]] for context in tree.contexts]))


def log_evidence(counts: Floats) -> Floats:
    """The log-probability of steps with these counts (..., S), their row integrated out under the sparse prior."""
    from scipy.special import gammaln  # slow to import

    n_states = counts.shape[-1]
    both = np.maximum(counts, 0) + SPARSE
    constant = gammaln(n_states * SPARSE) - n_states * gammaln(SPARSE)
    return gammaln(both).sum(axis=-1) - gammaln(both.sum(axis=-1)) + constant


def evidence_cost(counts: Floats) -> Floats:
    """What counts (..., S) lose when their row is integrated out rather than fitted."""
    return log_likelihood(counts) - log_evidence(counts)


def symbols_cost(emission: Emission, tree: ContextTree, statistics: Floats) -> Floats | None:
    """Each context's `evidence_cost` for its symbols' probabilities, or None if it has none of its own."""
    if not tree.context_emissions or not isinstance(emission, CountingSymbols):
        return None
    return np.sum([evidence_cost(counts) for counts in emission.symbol_counts(statistics)], axis=0)
