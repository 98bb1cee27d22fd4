"""Where a row's density depends on earlier states too, the recursions run over histories of states."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_AUTOMATON_STATES
from statewise.data.inputs import ages
from statewise.emissions.protocols import Emission, as_block
from statewise.inference import exact
from statewise.inference.breakdown import BreakdownError
from statewise.inference.expectation import Expectation, Expected
from statewise.inference.history_sweeps import HistorySweep, UnderflowError
from statewise.kernels.ascent import NO_ASCENT
from statewise.transitions.chain import Chain

R = TypeVar("R")
Chunks = Iterable[tuple[Floats, Floats]]  # blocks of rows and their posteriors by history, the last first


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
    nodes = np.arange(n_states * newest_digit)
    states = np.arange(n_states)
    successors = states * newest_digit + nodes[:, None] // n_states
    starts = states * sum(n_states**n for n in range(lag + 1))
    return np.append(nodes // newest_digit, n_states), np.vstack([successors, starts])


class _Summed(NamedTuple):
    """What a pass gives besides the posteriors."""

    log_likelihoods: Floats  # by sequence
    counts: Floats  # (S + 1, S)


class OverHistories(Expectation):
    """E-steps over histories of states. Counts and posteriors are by state, and statistics by history."""

    ascends = False

    def __init__(self, features: Floats, offsets: Integers, threads: int) -> None:
        super().__init__(features, offsets, threads)
        self._offsets = offsets
        self._block = as_block(features)
        self._is_first = (ages(offsets) == 0).astype(np.int64)

    def _pass(self, chain: Chain, emission: Emission, use: Callable[[Emission, Chunks], R]) -> tuple[_Summed, R]:
        """One pass over the rows, in log space if the scaled one underflows: its sums, and what ``use`` returns.

        ``use`` gets the emission by history, and must go through all the chunks.
        """
        self.passes += 1
        nodes, by_history = unfolded(chain, emission)
        try:
            sweep = HistorySweep(chain, by_history, self._block, self._is_first)
            result = use(by_history, sweep.posteriors())
            log_densities = sweep.log_densities
            counts = sweep.counts
        except UnderflowError:
            smoothed = exact.smooth(nodes, by_history, self.features, self._offsets)
            result = use(by_history, [(self._block, smoothed.posteriors)])
            by_row = exact.log_densities(by_history, self._block)
            log_densities = exact.filter_rows(nodes, by_row, self.features, self._offsets).log_densities
            counts = nodes.state_counts(smoothed.counts)
        return _Summed(np.add.reduceat(log_densities, self._offsets[:-1]), counts), result

    def expect(self, chain: Chain, emission: Emission, ascent: object = NO_ASCENT) -> Expected:
        def statistics(by_history: Emission, chunks: Chunks) -> Floats:
            return reduce(np.add, (by_history.statistics(block, weights) for block, weights in chunks))

        summed, found = self._pass(chain, emission, statistics)
        return Expected(float(summed.log_likelihoods.sum()), summed.counts, found)

    def log_likelihood(self, chain: Chain, emission: Emission) -> float:
        return float(self.log_likelihoods(chain, emission).sum())

    def log_likelihoods(self, chain: Chain, emission: Emission) -> Floats:
        """The log-likelihood of each sequence. The way back is still taken, as it is what vouches for the filter."""

        def discard(_: Emission, chunks: Chunks) -> None:
            for _chunk in chunks:
                pass

        summed, _ = self._pass(chain, emission, discard)
        return summed.log_likelihoods

    def posteriors(self, chain: Chain, emission: Emission) -> tuple[Floats, float]:
        def by_state(_: Emission, chunks: Chunks) -> Floats:
            parts = [weights.reshape(len(emission), -1, block.shape[1]).sum(axis=1) for block, weights in chunks]
            return np.hstack(parts[::-1])[:, : len(self.features)]

        summed, found = self._pass(chain, emission, by_state)
        return found, float(summed.log_likelihoods.sum())

    def expected_log_density(self, chain: Chain, emission: Emission) -> float:
        """The log-density of all rows given the states, averaged over the posterior."""

        def averaged(by_history: Emission, chunks: Chunks) -> float:
            return float(sum(np.vdot(weights, by_history.log_densities(block)) for block, weights in chunks))

        return self._pass(chain, emission, averaged)[1]
