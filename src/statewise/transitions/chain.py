"""The protocol of a transition structure: an automaton whose nodes share rows of probabilities."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from statewise.basics.arrays import Floats, Integers, sums_by
from statewise.data.regressors import Regressors
from statewise.kernels import chains
from statewise.parameters.links import log_shares, softmax, softmax_gradient
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation

Context: TypeAlias = tuple[int, ...]  # states, newest first


class Chain(ABC):
    """S states, C contexts and K automaton nodes; for an ordinary HMM the three are the same.

    The recursions read the ``automaton``. The last row of each 2-D array is the start.
    """

    rows: Floats  # (C + 1, S) next-state probabilities
    allowed: np.ndarray  # (C + 1, S) False for a structural zero
    owners: Integers  # (K + 1,) each node's row, in rising order
    table: Floats  # (K + 1, S) each node's probabilities, where the covariates are at their means
    successors: Integers  # (K + 1, S) the node after a node and a state
    node_states: Integers  # (K,) the state that a node is in
    emits: Integers  # (K,) the emission that a node uses
    covariates = Regressors()
    slopes: Floats = np.empty((0, 0, 0))  # (C, S, c) of the logits, on the standardised covariates
    left_right = False
    context_emissions = False
    stationary = False  # the start is the long-run distribution
    logits = False  # the rows are refined by covariates or by the time spent in a state

    @property
    def n_states(self) -> int:
        return self.rows.shape[1]

    @property
    def n_parameters(self) -> int:
        fitted = self.allowed[:-1] if self.stationary else self.allowed
        return int(np.count_nonzero(fitted)) - len(fitted)

    @property
    def n_statistics(self) -> int:
        """Per node. The first S are its expected counts."""
        return self.n_states

    @property
    def automaton(self) -> tuple[Any, ...]:
        return self.table, self.successors, self.emits, self.owners, self.slopes

    @property
    def closed_form(self) -> bool:
        """The M-step cannot overshoot."""
        return not (self.stationary or self.logits)

    @property
    @abstractmethod
    def contexts(self) -> list[Context]:
        """One for each row but the start."""

    @abstractmethod
    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        """The same chain with state ``order[i]`` called i, and the order its emissions take."""

    @abstractmethod
    def to_plain(self) -> dict[str, Any]: ...

    def changed(self, **attributes: Any) -> Self:
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, **attributes)
        return other

    def with_rows(self, rows: Floats) -> Self:
        return self.changed(rows=rows, table=rows.take(self.owners, axis=0))

    def copy(self) -> Self:
        return self.with_rows(self.rows.copy())

    def from_long_run(self) -> Self:
        """Starting as it goes on, whatever the start that was fitted."""
        return self.with_rows(np.vstack([self.rows[:-1], normalised(self.state_shares()[None], self.allowed[-1:])]))

    def made_stationary(self) -> Self:
        """With the start tied to the long-run distribution from now on."""
        return self if self.stationary else self.from_long_run().changed(stationary=True)

    # The M-step

    def pseudo_counts(self, smoothing: float) -> Floats:
        counts = self.allowed * float(smoothing)
        if smoothing > 0:  # one sequence says little about starts
            counts[-1] = self.allowed[-1] * (not self.stationary)
        return counts

    def m_step(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        """In place, from the expected ``counts`` by node, which are used up. Returns the log-prior."""
        if not self.stationary:
            return self.update(counts, pseudo_counts, regularisation)
        counts = self._with_start_counts(counts)
        counts[:-1] += (1 / regularisation.stride - 1) * counts[:-1].sum(axis=1, keepdims=True) * self.table[:-1]
        log_prior = self.update(counts, pseudo_counts, regularisation)
        self.rows[-1] = self.table[-1] = self.state_shares()
        return log_prior

    def has_plain_update(self, regularisation: Regularisation) -> bool:
        """Whether the M-step is just `chains.update_rows`, which the E-step's kernel can then take itself."""
        return type(self).update is Chain.update and not self.stationary and regularisation.min_stay <= 1

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        log_prior = chains.update_rows(counts, self.owners, pseudo_counts, self.rows, self.table)
        if regularisation.min_stay <= 1:
            return log_prior
        staying = np.arange(len(self.rows) - 1), [context[0] for context in self.contexts]
        leaving = 1 - self.rows[staying]
        factors = np.where(self.allowed[staying], 1 / np.maximum(leaving * regularisation.min_stay, 1), 1)
        self.rows[:-1] *= factors[:, None]
        self.rows[staying] = 1 - leaving * factors
        self.table[:] = self.rows[self.owners]
        return float((pseudo_counts * log_shares(self.rows)).sum())

    def log_shrinkage(self, counts: Floats) -> float:
        """What the log-likelihood loses when transitions that vary between sequences are integrated out."""
        return 0.0

    def _with_start_counts(self, counts: Floats) -> Floats:
        """With further counts that pull on the rows as the likelihood of a stationary start does.

        A change dP of the matrix moves the long-run shares d by d dP Z, where Z = (I - P + 1 d)^-1.
        """
        shares, matrix = self.long_run(), self.node_matrix()[:-1]
        wanted = (counts[-1] / np.maximum(np.bincount(self.node_states, shares), 1e-100))[self.node_states]
        worth = np.linalg.solve((1 + 1e-12) * np.eye(len(shares)) - matrix + shares, wanted)[self.successors[:-1]]
        more = counts.copy()
        more[:-1] += shares[:, None] * self.table[:-1] * (worth - worth.min(axis=1, keepdims=True))
        return more

    # Standard errors

    def free(self) -> Floats:
        return log_shares(self.rows).ravel()

    def with_free(self, values: Floats) -> Self:
        chain = self.with_rows(softmax(values.reshape(self.rows.shape)) * self.allowed)
        return chain.from_long_run() if self.stationary else chain

    def gradient(self, counts: Floats, smoothing: float) -> Floats:
        """Of the expected log-probability of the path and the log-prior, by the free values."""
        by_row = self.pseudo_counts(smoothing)
        np.add.at(by_row, self.owners, self._with_start_counts(counts) if self.stationary else counts)
        by_row[-1] *= not self.stationary
        return softmax_gradient(by_row, self.rows).ravel()

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        """The start by state, and the rest by context."""
        steps = [Quantity(f"transition to {name}", self.rows[:-1, s], "logit") for s, name in enumerate(states)]
        return [*steps, Quantity("start", self.rows[-1], "logit")]

    # The long run

    def node_matrix(self, covariates: Floats | None = None) -> Floats:
        """(K + 1, K) probabilities from node to node, at these standardised covariates or at their means."""
        matrix, table = np.zeros((len(self.table), len(self.emits))), self.table.copy()
        if covariates is not None and self.slopes.size:
            with np.errstate(divide="ignore"):
                table[:-1] = softmax(
                    np.log(table[:-1]) + (self.slopes[:, :, : len(covariates)] @ covariates)[self.owners[:-1]]
                )
        np.put_along_axis(matrix, self.successors, table, axis=1)
        return matrix

    def long_run(self, covariates: Floats | None = None) -> Floats:
        """The share of time that each node gets in the long run, from the start distribution.

        It is the stationary distribution if there is just one, and is defined for every other chain too.
        """
        work, shares = np.empty((2, len(self.emits))), np.zeros(len(self.emits))
        chains.long_run(self.node_matrix(covariates), work[0], work[1], shares)
        return shares / shares.sum()

    def state_shares(self, covariates: Floats | None = None) -> Floats:
        return sums_by(self.node_states, self.long_run(covariates))

    def one_step(self, covariates: Floats | None = None) -> Floats:
        """(S, S): what follows each state in the long run."""
        table = np.take_along_axis(self.node_matrix(covariates), self.successors, axis=1)[:-1]
        if len(table) == self.n_states:
            return table
        flows = np.zeros((self.n_states, self.n_states))
        np.add.at(flows, self.node_states, (self.long_run(covariates)[:, None] + 1e-200) * table)
        return flows / flows.sum(axis=1, keepdims=True)

    def stay_probabilities(self, longest: int) -> Floats:
        """(S, longest): the probability that a stay in each state lasts 1, 2, ... rows."""
        nodes, stays = np.arange(len(self.emits)), self.node_states[:, None] == np.arange(self.n_states)
        flows = (self.long_run()[:, None] + 1e-200) * (self.table[:-1] + 1e-100) * ~stays
        inside = sums_by(self.successors[:-1], flows, len(nodes)) + 1e-300
        inside /= np.bincount(self.node_states, inside)[self.node_states]
        kept, following = self.table[nodes, self.node_states], self.successors[nodes, self.node_states]
        out = np.empty((self.n_states, longest))
        for n in range(longest):
            out[:, n] = np.bincount(self.node_states, inside * (1 - kept))
            inside = sums_by(following, inside * kept, len(nodes))
        return out

    def state_counts(self, counts: Floats) -> Floats:
        """(S + 1, S): expected steps by state, from those by node."""
        if counts.shape == (self.n_states + 1, self.n_states):
            return counts
        by_state = np.zeros((self.n_states + 1, self.n_states))
        np.add.at(by_state, np.append(self.node_states, -1), counts[:, : self.n_states])
        return by_state

    @property
    def emission_states(self) -> Integers:
        """The state that each emission belongs to."""
        states = np.empty(self.emits.max() + 1, np.int64)
        states[self.emits] = self.node_states
        return states


def normalised(counts: Floats, allowed: np.ndarray) -> Floats:
    """Rows of probabilities; a row with no counts spreads evenly over what is allowed."""
    counts = (counts + 1e-12) * allowed
    return counts / counts.sum(axis=1, keepdims=True)
