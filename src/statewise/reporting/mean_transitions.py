"""One matrix of transitions for a model whose transitions may change from row to row.

Covariates are held at their means. But the means of a cycle's sines and cosines are no time of day, so under a cycle
each state's transitions are averaged over the rows that it occupies.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.timing import Phase
from statewise.inference.applied import Applied
from statewise.model.model import Model
from statewise.transitions.chain import Chain
from statewise.transitions.continuous import Continuous

NEARNESS = 1e-3  # the share of the way to each plausible model over which a figure's slope is taken
_NORMAL_QUANTILE = 1.96
_MOST_ROWS = 10_000  # that are sampled
_ROWS_AT_ONCE = 500  # of a chain with a memory, whose tables are large


def with_ends(values: Floats, link: str) -> Floats:
    """The estimate and the ends of its 95% interval, from the values of `Decoded.nearby` along the first axis.

    This is the delta method on the scale of the ``link``, as in ``summary``. Without draws the ends are NaN.
    """
    estimate = values[0]
    if len(values) == 1:
        return np.array([estimate, np.nan * estimate, np.nan * estimate])
    errors = values[1:].std(axis=0) / NEARNESS
    scales = estimate * (1 - estimate) if link == "logit" else abs(estimate)
    factors = np.exp(np.minimum(_NORMAL_QUANTILE * errors / np.maximum(scales, 1e-9), 30))
    ends = np.array([estimate / factors, estimate * factors])
    if link == "logit":
        ends /= ends + np.maximum(1 - estimate, 0)
    return np.array([estimate, *ends])


def follows_a_cycle(model: Model) -> bool:
    """Whether the transitions do."""
    return model.n_states > 1 and any(isinstance(factor, Phase) for factor in model.schema.roles.transitions_on)


def mean_transitions(model: Model, applied: Applied, chains: Sequence[Chain]) -> Floats:
    """(chains, states, states): the rates in continuous time, and otherwise the chances from one row to the next.

    ``chains`` are the model's own and then nearby ones, which are left out where they would take long.
    """
    chains = [chain.stepping for chain in chains]
    has_memory = len(chains[0].emits) > model.n_states
    if has_memory:
        chains = chains[:1]
    if not follows_a_cycle(model):
        return np.array([chain.rates if isinstance(chain, Continuous) else chain.one_step() for chain in chains])
    rows = np.delete(np.arange(applied.data.n_rows), applied.data.offsets[:-1])
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    if has_memory:
        return _along_path(chains[0], applied, rows)[None]
    features, weights = _occupied(chains[0], applied, rows)
    return np.array([np.einsum("rs,rst->st", weights, _at(chain, features)) for chain in chains])


def _along_path(chain: Chain, applied: Applied, rows: Integers) -> Floats:
    """The mean chances into these rows, for a chain that remembers more of the most probable path than its state."""
    successors = chain.successors.tolist()
    nodes = []
    for path in np.split(applied.path, applied.data.offsets[1:-1]):
        node = -1  # the start
        for state in path.tolist():
            node = successors[node][state]
            nodes.append(node)
    sums = 1e-9 * chain.one_step()  # for a state without rows
    earlier_nodes = np.array(nodes)
    for some in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE):
        tables = chain.tables(chain.features(applied.inputs.take(some)))
        np.add.at(sums, applied.path[some - 1], tables[np.arange(len(some)), earlier_nodes[some - 1]])
    return np.asarray(sums / sums.sum(axis=1, keepdims=True))


def _occupied(chain: Chain, applied: Applied, rows: Integers) -> tuple[Floats, Floats]:
    """The distinct features that these rows are entered with, and the share of each state's time that each one gets."""
    inputs = applied.inputs.take(rows)
    by_row = applied.by_state(applied.posteriors[rows - 1]) + 1e-300
    if isinstance(chain, Continuous):
        by_row *= inputs.elapsed[:, None]
    features, places = np.unique(chain.features(inputs).round(3), axis=0, return_inverse=True)
    weights = np.zeros((len(features), chain.n_states))
    np.add.at(weights, places, by_row)
    return features, weights / weights.sum(axis=0)


def _at(chain: Chain, features: Floats) -> Floats:
    """(rows, states, states): the rates or the chances at these features."""
    if isinstance(chain, Continuous):
        return chain.rates_at(features)
    return chain.tables(features)
