"""What one E-step says about other trees over the same hidden states: which look better, and their start values."""

from __future__ import annotations

from functools import partial

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.abilities import Pooling
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.selection.history_counts import HistoryCounts, Nodes, log_likelihood
from statewise.selection.shrinkage import LEAST_EVIDENCE, evidence_cost, shrunk, symbols_cost
from statewise.transitions.tree import ContextTree

BORROWED_ROWS = 2.0  # from its state, so that the emission of a rare context does not collapse onto a row or two


class Proposals:
    """The trees that a fit's expected counts suggest. The fit need not have run any iteration.

    ``price`` is what the criterion charges per parameter.
    """

    def __init__(self, fit: Fit, trainer: Trainer, price: float) -> None:
        self.tree = tree_of(fit)
        self.emission = fit.emission
        self.price = price
        self.n_states = fit.n_states
        pools = self.tree.context_emissions and isinstance(fit.emission, Pooling)
        self.emissions = _Emissions(fit, trainer) if pools else None
        statistics = self.emissions.statistics if self.emissions else None
        self.counts = HistoryCounts.expected(self.tree, fit.counts, statistics)
        self.wanted = trainer.spec.memory
        self._emission_size = fit.emission.own_counts.max() if self.tree.context_emissions else 0

    def best(self, harshness: float) -> Nodes:
        """The best tree if contexts cost this many times what they do."""
        return self.counts.pruned(partial(self._worth, harshness))

    def neighbours(self, nodes: Nodes, count: int) -> list[Nodes]:
        """The most promising trees that are one move away from these nodes."""
        return self.counts.neighbours(nodes, partial(self._worth, 1), count)

    def start(self, nodes: Nodes) -> tuple[ContextTree, Emission]:
        """Start values for the tree of these nodes."""
        tree = self.counts.tree(nodes, self.tree.rows[-1], self.tree.context_emissions)
        if self.wanted.shrink:
            tree = shrunk(tree, self.counts)
        if self.emissions:
            statistics = self.counts.by_context(tree)[:, self.n_states :]
            return tree, self.emissions.fitted(tree.emission_states, statistics)[0]
        if tree.context_emissions:
            return tree, self.emission.take(self._busiest(tree))
        return tree, self.emission

    def _busiest(self, tree: ContextTree) -> list[int]:
        """For each context of another tree, the one of ours that has the most rows in common with it."""
        both = ContextTree(self.n_states, tree.nodes | self.tree.nodes)
        rows = self.counts.by_context(both).sum(axis=1)
        pairs = sorted(zip(rows, both.sources(tree), both.sources(self.tree), strict=True))
        busiest = {theirs: ours for _, theirs, ours in pairs}  # the last pair of each has the most rows
        return [busiest[theirs] for theirs in sorted(busiest)]

    def _worth(self, harshness: float, states: list[int], tallies: Floats) -> Floats:
        """What contexts with these counts and statistics gain, less ``harshness`` times what they cost."""
        counts = tallies[..., : self.n_states]
        statistics = tallies[..., self.n_states :]
        gain = log_likelihood(counts)
        cost: Floats | float
        if self.wanted.tree == "evidence":
            cost = evidence_cost(counts) + LEAST_EVIDENCE
            symbols = symbols_cost(self.emission, self.tree, statistics)
        else:
            cost = (self.n_states - 1) * self.price
            symbols = None
        cost = cost + (self._emission_size * self.price if symbols is None else symbols)
        if self.emissions:
            each = np.repeat(states, tallies.shape[1])
            gain = gain + self.emissions.worth(each, statistics.reshape(len(each), -1)).reshape(gain.shape)
        return gain - harshness * cost


class _Emissions:
    """The statistics of the contexts' emissions, gathered about one reference per state so that they add up."""

    def __init__(self, fit: Fit, trainer: Trainer) -> None:
        assert isinstance(fit.emission, Pooling)
        states = fit.chain.emission_states
        n_states = fit.n_states
        rows = np.bincount(fit.chain.emits, fit.counts[:-1].sum(axis=1))
        busiest = [np.where(states == state, rows, -1).argmax() for state in range(n_states)]
        self._references = fit.emission.take(busiest)
        self._regularisation = trainer.regularisation
        both = fit.emission.take([*busiest, *range(len(states))])
        gathered = np.vstack([np.zeros((n_states, both.n_statistics)), fit.statistics])
        self.statistics = both.pooled(gathered, states, n_states + np.arange(len(states)))
        members = states == np.arange(n_states)[:, None]
        self._borrowed = members @ self.statistics * (BORROWED_ROWS / np.maximum(members @ rows, 1))[:, None]
        self._of_borrowed = self.fitted(np.arange(n_states), np.zeros_like(self._borrowed))[1]

    def fitted(self, states: np.ndarray, statistics: Floats) -> tuple[Emission, Floats]:
        """An emission for each row of statistics, and its expected log-density."""
        emission = self._references.take(states)
        statistics = statistics + self._borrowed[states]
        emission.m_step(statistics, self._regularisation)
        return emission, emission.expected_log_density(statistics)

    def worth(self, states: np.ndarray, statistics: Floats) -> Floats:
        """The expected log-density of each row of statistics under its own emission, less that of the borrowed."""
        return self.fitted(states, statistics)[1] - self._of_borrowed[states]


def tree_of(fit: Fit) -> ContextTree:
    assert isinstance(fit.chain, ContextTree)
    return fit.chain
