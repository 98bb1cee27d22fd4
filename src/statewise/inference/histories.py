"""Where a row's density depends on earlier states too, the recursions run over histories of states."""

from __future__ import annotations

from functools import cache

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_AUTOMATON_STATES
from statewise.emissions.protocols import Emission
from statewise.inference.breakdown import BreakdownError
from statewise.inference.expectation import Expectation, Expected
from statewise.kernels.ascent import NO_ASCENT
from statewise.transitions.chain import Chain


def most_states_with(noise_lag: int) -> int:
    """The most states whose histories the recursions can hold."""
    return int((MAX_AUTOMATON_STATES + 0.5) ** (1 / (noise_lag + 1)))


def unfolded(chain: Chain, emission: Emission) -> tuple[Chain, Emission]:
    """The same model with a node and an emission for each history. A model that needs none comes back as it is."""
    lag = emission.noise_lag
    if not lag:
        return chain, emission
    if len(chain.emits) > chain.n_states or chain.n_features:
        raise BreakdownError("Autoregressive noise needs a plain matrix of transitions.")
    if chain.n_states > most_states_with(lag):
        raise BreakdownError(f"With noise_lag={lag} there can be at most {most_states_with(lag)} states.")
    states, successors = _automaton(chain.n_states, lag)
    over_histories = chain.changed(
        table=chain.table[states],
        owners=chain.owners[states],
        successors=successors,
        node_states=states[:-1],
        emits=np.arange(len(states) - 1),
    )
    return over_histories, emission.by_history()


@cache
def _automaton(n_states: int, lag: int) -> tuple[Integers, Integers]:
    """Each node's newest state and its successors, with the start last.

    A node's number has its history as digits, newest first. The past before a sequence is its first state repeated.
    """
    newest_digit = n_states**lag
    nodes, states = np.arange(n_states * newest_digit), np.arange(n_states)
    successors = states * newest_digit + nodes[:, None] // n_states
    starts = states * sum(n_states**n for n in range(lag + 1))
    return np.append(nodes // newest_digit, n_states), np.vstack([successors, starts])


class OverHistories(Expectation):
    """Its counts and posteriors are by state, and its statistics by history."""

    ascends = False

    def expect(self, chain: Chain, emission: Emission, ascent: object = NO_ASCENT) -> Expected:
        expected = super().expect(*unfolded(chain, emission))
        steps = expected.counts[:-1].reshape(chain.n_states, -1, chain.n_states).sum(axis=1)
        return expected._replace(counts=np.concatenate([steps, expected.counts[-1:]]))

    def log_likelihood(self, chain: Chain, emission: Emission) -> float:
        return super().log_likelihood(*unfolded(chain, emission))

    def log_likelihoods(self, chain: Chain, emission: Emission) -> Floats:
        return super().log_likelihoods(*unfolded(chain, emission))

    def posteriors(self, chain: Chain, emission: Emission) -> tuple[Floats, float]:
        by_history, log_likelihood = super().posteriors(*unfolded(chain, emission))
        return by_history.reshape(len(emission), -1, by_history.shape[1]).sum(axis=1), log_likelihood
