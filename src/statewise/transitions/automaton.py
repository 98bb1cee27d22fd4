"""A chain as the recursions see it, and what it does in the long run."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers, sums_by
from statewise.data.inputs import Inputs
from statewise.kernels import chains


class Automaton:
    """A chain of K nodes over S states. For an ordinary HMM the two are the same.

    The last row of each 2-D array is the start. If the step into a row depends on that row, ``n_features`` is above 0,
    and `features`, `tables` and `starts` say how.
    """

    table: Floats  # (K + 1, S) each node's next-state probabilities, in a typical row
    successors: Integers  # (K + 1, S) the node after a node and a state
    node_states: Integers  # (K,) the state that a node is in
    emits: Integers  # (K,) the emission that a node uses
    n_features = 0

    def features(self, inputs: Inputs) -> Floats:
        """(rows, n_features): what the step into each row depends on."""
        return np.empty((inputs.n_rows, 0))

    def tables(self, features: Floats) -> Floats:
        """(rows, K, S): the step into each of these rows. One table will do if they all have the same."""
        return self.table[None, :-1]

    def starts(self, features: Floats) -> Floats | None:
        """(sequences, S): each start distribution, from the features of its first row. None if all start alike."""
        return None

    @property
    def n_states(self) -> int:
        return self.table.shape[1]

    @property
    def emission_states(self) -> Integers:
        """The state that each emission belongs to."""
        states = np.empty(self.emits.max() + 1, np.int64)
        states[self.emits] = self.node_states
        return states

    def state_counts(self, counts: Floats) -> Floats:
        """(S + 1, S): expected steps by state, from those by node."""
        if counts.shape == (self.n_states + 1, self.n_states):
            return counts
        by_state = np.zeros((self.n_states + 1, self.n_states))
        np.add.at(by_state, np.append(self.node_states, -1), counts[:, : self.n_states])
        return by_state

    def node_matrix(self, features: Floats | None = None) -> Floats:
        """(K + 1, K) probabilities from node to node, into a row with these features or a typical one."""
        matrix = np.zeros((len(self.table), len(self.emits)))
        table = self.table if features is None else np.vstack([self.tables(features[None])[0], self.table[-1]])
        matrix[np.arange(len(table))[:, None], self.successors] = table
        return matrix

    def long_run(self, features: Floats | None = None) -> Floats:
        """The share of time that each node gets in the long run, from the start distribution.

        It is the stationary distribution if there is just one, and is defined for every other chain too.
        """
        outflows, classes = np.empty((2, len(self.emits)))  # the kernel's working rows
        shares = np.zeros(len(self.emits))
        chains.long_run(self.node_matrix(features), outflows, classes, shares)
        return shares / shares.sum()

    def state_shares(self, features: Floats | None = None) -> Floats:
        """The share of time that each state gets in the long run."""
        return sums_by(self.node_states, self.long_run(features))

    def one_step(self, features: Floats | None = None) -> Floats:
        """(S, S): what follows each state in the long run."""
        table = np.take_along_axis(self.node_matrix(features), self.successors, axis=1)[:-1]
        if len(table) == self.n_states:
            return table
        flows = np.zeros((self.n_states, self.n_states))
        np.add.at(flows, self.node_states, (self.long_run(features)[:, None] + 1e-200) * table)
        return flows / flows.sum(axis=1, keepdims=True)

    def stay_probabilities(self, longest: int) -> Floats:
        """(S, longest): the probability that a stay in each state lasts 1, 2, ... rows."""
        nodes = np.arange(len(self.emits))
        is_stay = self.node_states[:, None] == np.arange(self.n_states)
        # The tiny terms give a state that is never entered a first node all the same.
        changes = (self.long_run()[:, None] + 1e-200) * (self.table[:-1] + 1e-100) * ~is_stay
        # The probability that a stay is still going on, and is in each node.
        lasting = sums_by(self.successors[:-1], changes, len(nodes)) + 1e-300
        lasting /= np.bincount(self.node_states, lasting)[self.node_states]
        staying = self.table[nodes, self.node_states]
        following = self.successors[nodes, self.node_states]
        probabilities = np.empty((self.n_states, longest))
        for n in range(longest):
            probabilities[:, n] = np.bincount(self.node_states, lasting * (1 - staying))
            lasting = sums_by(following, lasting * staying, len(nodes))
        return probabilities
