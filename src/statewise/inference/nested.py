"""Lasting regimes that each have a chain of brief states within, and inference in them.

Each regime's own model filters every row, and its density of a row is that regime's evidence. The evidence is weighted
and capped, since the rows of a recording are less independent than any small model says.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.data.sequences import Sequences
from statewise.emissions.protocols import Emission, as_block
from statewise.inference import exact
from statewise.inference.applied import Applied
from statewise.transitions.chain import Chain
from statewise.transitions.matrix import Dense

MOST_EVIDENCE = 3.0  # nats from one row, so that no outlier is an episode of its own
IMPOSSIBLE = -1e9  # a log-density from which a regime's own filter can still go on


@dataclass(frozen=True, eq=False)
class Nesting:
    """The chains within the regimes, and how much a row's evidence for a regime counts.

    The model's emission has the states of each regime in turn. Several regimes have plain chains.
    """

    within: Sequence[Chain]
    weight: float  # of a row's evidence
    most_evidence: float = MOST_EVIDENCE

    @cached_property
    def regimes(self) -> Integers:
        """The regime of each state of the emission."""
        return np.arange(len(self.within)).repeat([len(chain.emission_states) for chain in self.within])

    def flat(self, upper: Chain) -> Chain:
        """One chain over the states of all regimes, for the rows ahead. A regime begins as its own chain starts."""
        if len(self.within) == 1:
            return self.within[0]
        entering = np.concatenate([chain.rows[-1] for chain in self.within])
        rows = upper.rows[np.ix_(np.append(self.regimes, -1), self.regimes)] * entering
        for regime, chain in enumerate(self.within):
            own = np.flatnonzero(self.regimes == regime)
            rows[np.ix_(own, own)] = upper.rows[regime, regime] * chain.rows[:-1]
        return Dense(rows, rows > 0)


class NestedApplied(Applied):
    """A nested model applied to some rows. Its states are the regimes, whose chain is ``upper``."""

    def __init__(
        self,
        upper: Chain,
        nesting: Nesting,
        emission: Emission,
        data: Sequences,
        inputs: Inputs,
        log_nodes: Floats | None = None,
    ) -> None:
        super().__init__(nesting.flat(upper), emission, data, inputs, log_nodes)
        self.upper = upper
        self.nesting = nesting
        self.emission_states = nesting.regimes

    def on(self, data: Sequences, inputs: Inputs) -> NestedApplied:
        return NestedApplied(self.upper, self.nesting, self.emission, data, inputs)

    def log_likelihood(self) -> float:
        return float(self.log_likelihoods().sum())

    def log_likelihoods(self) -> Floats:
        return np.add.reduceat(self.unchecked_filter().log_densities, self.data.offsets[:-1])

    @cached_property
    def path(self) -> Integers:
        return regime_path(self.upper, self.weighted_evidence, self.data.offsets)

    @cached_property
    def posteriors(self) -> Floats:
        """A regime's probability, shared among its states as the filter has them."""
        by_regime = regime_posteriors(self.upper, self.weighted_evidence, self.data.offsets)
        return np.hstack([own.filtered for own in self._within]) * by_regime[:, self.emission_states]

    @property
    def weighted_evidence(self) -> Floats:
        """(rows, regimes): the `evidence`, as the chain over the regimes sees it."""
        return weighted(self.evidence, self.nesting.weight, self.nesting.most_evidence)

    @property
    def evidence(self) -> Floats:
        """(rows, regimes): the log-density of each row under each regime's own model, given the rows before."""
        return np.column_stack([own.log_densities for own in self._within])

    def unchecked_filter(self) -> exact.Filtered:
        within = self._within
        evidence = self.evidence
        offsets = self.data.offsets
        log_shares = None
        if self.log_nodes is not None:
            log_shares = np.column_stack([_total(own) for own in self._openings])
        upper = exact.filter_rows(self.upper, self.weighted_evidence.T.copy(), evidence, offsets, log_shares)
        with np.errstate(divide="ignore"):
            log_densities = np.logaddexp.reduce(np.log(upper.predicted) + evidence, axis=1)
        return exact.Filtered(
            log_densities=log_densities,
            predicted=np.hstack([own.predicted * upper.predicted[:, [r]] for r, own in enumerate(within)]),
            filtered=np.hstack([own.filtered * upper.filtered[:, [r]] for r, own in enumerate(within)]),
            log_nodes=np.hstack([own.log_nodes + upper.log_nodes[:, [r]] for r, own in enumerate(within)]),
        )

    @property
    def _openings(self) -> list[Any]:
        """Each regime's part of ``log_nodes``."""
        return [None] * self.upper.n_states if self.log_nodes is None else self.by_regime(self.log_nodes)

    def by_regime(self, log_nodes: Floats) -> list[Floats]:
        """``log_nodes``, split into the columns of each regime."""
        ends = np.cumsum([len(chain.emits) for chain in self.nesting.within])
        return np.split(log_nodes, ends[:-1], axis=1)

    @cached_property
    def _within(self) -> list[exact.Filtered]:
        """Each regime's own filter of all the rows."""
        by_row = np.maximum(exact.log_densities(self.emission, as_block(self.features)), IMPOSSIBLE)
        return [
            exact.filter_rows(
                chain,
                by_row[self.emission_states == regime],
                self.features,
                self.data.offsets,
                None if nodes is None else nodes - _total(nodes)[:, None],
            )
            for regime, (chain, nodes) in enumerate(zip(self.nesting.within, self._openings, strict=True))
        ]


class Ahead(Applied):
    """A nested model as a forecast sees it: the chain over the regimes, with an emission of one state for each."""

    def __init__(self, seen: NestedApplied, emission: Emission) -> None:
        super().__init__(seen.upper, emission, seen.data, seen.inputs)
        self._seen = seen

    def on(self, data: Sequences, inputs: Inputs) -> Applied:
        return Ahead(self._seen.on(data, inputs), self.emission)

    def unchecked_filter(self) -> exact.Filtered:
        """The nested model's filter, by regime."""
        seen = self._seen
        found = seen.unchecked_filter()
        log_nodes = np.column_stack([_total(own) for own in seen.by_regime(found.log_nodes)])
        return exact.Filtered(
            found.log_densities, seen.by_state(found.predicted), seen.by_state(found.filtered), log_nodes
        )


def _total(log_nodes: Floats) -> Floats:
    """The logarithm of the nodes' total probability, for each sequence."""
    return np.logaddexp.reduce(log_nodes, axis=1)


def weighted(evidence: Floats, weight: float, most: float = MOST_EVIDENCE) -> Floats:
    """Each regime's evidence relative to the row's best one, times ``weight``, and no lower than ``-most``."""
    return np.maximum(weight * (evidence - evidence.max(axis=1, keepdims=True)), -most)


def regime_path(upper: Chain, evidence: Floats, offsets: Integers) -> Integers:
    """The most probable path of regimes, given their weighted evidence (rows, regimes)."""
    return exact.best_path(upper, _given(upper), evidence, offsets)[0]


def regime_posteriors(upper: Chain, evidence: Floats, offsets: Integers) -> Floats:
    """(rows, regimes): the probability of each regime, given the weighted evidence of each whole sequence."""
    return exact.smooth(upper, _given(upper), evidence, offsets).posteriors[:, : len(evidence)].T


class _Given:
    """Stands in for an emission, where the features are the log-densities themselves."""

    def __init__(self, count: int) -> None:
        self.n_features = count

    def __len__(self) -> int:
        return self.n_features

    def log_densities(self, block: Floats) -> Floats:
        return block


def _given(upper: Chain) -> Any:
    """The stand-in for the regimes' emission. It has only what `exact` calls, and so is no `Emission` by type."""
    return _Given(upper.n_states)
