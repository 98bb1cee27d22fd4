"""The protocol of a transition structure: how its probabilities are fitted, and what it reports."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.kernels import chains
from statewise.parameters.links import log_shares, softmax, softmax_gradient
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation
from statewise.transitions.automaton import Automaton

Context: TypeAlias = tuple[int, ...]  # states, newest first
_NO_SLOPES = np.empty((0, 0, 0))


class Chain(Automaton, ABC):
    """An automaton that can be fitted. Its nodes share rows of probabilities, one for each of C contexts."""

    rows: Floats  # (C + 1, S) next-state probabilities; the last is the start
    allowed: np.ndarray  # (C + 1, S) False for a structural zero
    owners: Integers  # (K + 1,) each node's row, in rising order
    left_right = False  # a state leads only to itself or the next
    context_emissions = False  # each context has its own emission, and not just each state
    stationary = False  # the start is the long-run distribution
    free_stays = False  # its nodes count how long a state has lasted
    refined = False  # it has pulled to it than its rows: see `Refined`

    @property
    def n_parameters(self) -> int:
        fitted = self.allowed[:-1] if self.stationary else self.allowed
        return int(np.count_nonzero(fitted)) - len(fitted)

    @property
    def arrays(self) -> tuple[Any, ...]:
        """The fields of `ChainArrays`, which the kernels take."""
        return self.table, self.successors, self.emits, self.owners, _NO_SLOPES

    @property
    @abstractmethod
    def contexts(self) -> list[Context]:
        """The context of each row but the start."""

    @abstractmethod
    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        """The same chain with state ``order[i]`` called i, and the order its emissions take."""

    @abstractmethod
    def to_plain(self) -> dict[str, Any]:
        """The chain as a model file holds it."""

    def changed(self, **attributes: Any) -> Self:
        """A copy with these attributes, which shares all the others."""
        # Every fit and every candidate of a search copies chains, and copy.copy takes several times as long.
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, **attributes)
        return other

    def with_rows(self, rows: Floats) -> Self:
        """A copy with these probabilities."""
        return self.changed(rows=rows, table=rows.take(self.owners, axis=0))

    def copy(self) -> Self:
        return self.with_rows(self.rows.copy())

    def from_long_run(self) -> Self:
        """A copy whose start is the long-run distribution, whatever the start that was fitted."""
        return self.with_rows(np.vstack([self.rows[:-1], normalised(self.state_shares()[None], self.allowed[-1:])]))

    @property
    def stepping(self) -> Chain:
        """The chain that takes the steps, without any wrapping that decides its start."""
        return self

    def for_new_sequences(self) -> Self:
        """The chain without what belongs to single training sequences."""
        return self

    def made_stationary(self) -> Self:
        """The chain with its start tied to the long-run distribution from now on."""
        return self if self.stationary else self.from_long_run().changed(stationary=True)

    # The M-step

    @property
    def n_statistics(self) -> int:
        """How many statistics each node has. The first S are its expected counts."""
        return self.n_states

    def statistics(self, features: Floats, tables: Floats, steps: Floats) -> Floats:
        """(K, n_statistics): the statistics of these rows. The expected ``steps`` are shaped like the ``tables``."""
        return steps.sum(axis=0)

    def start_statistics(self, features: Floats, posteriors: Floats) -> Floats:
        """(n_statistics,): the start's statistics besides its counts, from first rows' ``posteriors`` by state."""
        return np.zeros(self.n_statistics)

    @property
    def closed_form(self) -> bool:
        """Whether the M-step is exact, and so cannot overshoot."""
        return not (self.stationary or self.refined)

    def pseudo_counts(self, smoothing: float) -> Floats:
        """(C + 1, S): the prior, as counts that are added to the expected ones."""
        counts = self.allowed * float(smoothing)
        if smoothing > 0:  # one sequence says little about starts
            counts[-1] = 0.0 if self.stationary else self.allowed[-1]
        return counts

    def m_step(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        """Re-estimate the chain in place, from the ``counts`` by node, which are used up. Returns the log-prior."""
        if not self.stationary:
            return self.update(counts, pseudo_counts, regularisation)
        counts = self.with_start_counts(counts)
        # Counts in proportion to the present table shorten the step to the stride.
        counts[:-1] += (1 / regularisation.stride - 1) * counts[:-1].sum(axis=1, keepdims=True) * self.table[:-1]
        log_prior = self.update(counts, pseudo_counts, regularisation)
        self.rows[-1] = self.table[-1] = self.state_shares()
        return log_prior

    def has_plain_update(self, regularisation: Regularisation) -> bool:
        """Whether the M-step is just `chains.update_rows`, which the E-step's kernel can then take itself."""
        return type(self).update is Chain.update and self.closed_form and regularisation.min_stay <= 1

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        """Take the M-step as if the start were free, and keep mean stays at ``min_stay`` or pulled. See `m_step`."""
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

    def with_start_counts(self, counts: Floats) -> Floats:
        """The counts, plus further ones that pull on the rows as the likelihood of a stationary start does.

        A change dP of the matrix moves the long-run shares d by d dP Z, where Z = (I - P + 1 d)^-1.
        """
        shares = self.long_run()
        matrix = self.node_matrix()[:-1]
        # The derivatives of the start's log-likelihood
        by_share = (counts[-1] / np.maximum(np.bincount(self.node_states, shares), 1e-100))[self.node_states]
        by_step = np.linalg.solve((1 + 1e-12) * np.eye(len(shares)) - matrix + shares, by_share)[self.successors[:-1]]
        pulled = counts.copy()
        pulled[:-1] += shares[:, None] * self.table[:-1] * (by_step - by_step.min(axis=1, keepdims=True))
        return pulled

    # Standard errors

    def free(self) -> Floats:
        """The parameters as one vector, on a scale without bounds. The last S belong to the start."""
        return log_shares(self.rows).ravel()

    def with_free(self, values: Floats) -> Self:
        """A copy with the parameters that `free` would give as these ``values``."""
        chain = self.with_rows(softmax(values.reshape(self.rows.shape)) * self.allowed)
        return chain.from_long_run() if self.stationary else chain

    def gradient(self, counts: Floats, smoothing: float) -> Floats:
        """The gradient of the path's expected log-probability plus the log-prior, by the values of `free`."""
        by_row = self.pseudo_counts(smoothing)
        np.add.at(by_row, self.owners, self.with_start_counts(counts) if self.stationary else counts)
        if self.stationary:
            by_row[-1] = 0.0
        return softmax_gradient(by_row, self.rows).ravel()

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        """The parameters as a user reads them: the steps by context, and then the start by state."""
        steps = zip(self.rows[:-1].T, map(str, states), strict=True)
        return [
            *(Quantity("probability", shares, "logit", "transition", state) for shares, state in steps),
            Quantity("probability", self.rows[-1], "logit", "start"),
        ]

    def notes(self, counts: Floats, smoothing: float, states: Sequence[Any]) -> list[str]:
        """What a user should be told about a fit that ended with these counts. ``states`` names each state."""
        return []


def normalised(counts: Floats, allowed: np.ndarray) -> Floats:
    """Rows of probabilities; a row with no counts spreads evenly over what is allowed."""
    counts = (counts + 1e-12) * allowed
    return counts / counts.sum(axis=1, keepdims=True)
