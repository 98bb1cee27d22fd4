"""A chain as the recursions see it, and what it does in the long run."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers, sums_by
from statewise.data.inputs import Inputs
from statewise.kernels import chains


class Automaton:
    """K nodes over S states; for an ordinary HMM the two are the same. The last row of each 2-D array is the start.

    If the step into a row depends on that row, ``n_features`` is above 0 and the next two methods say how.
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
        """(sequences, S) from the features of their first rows, or None if all start alike."""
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
        work, shares = np.empty((2, len(self.emits))), np.zeros(len(self.emits))
        chains.long_run(self.node_matrix(features), work[0], work[1], shares)
        return shares / shares.sum()

    def state_shares(self, features: Floats | None = None) -> Floats:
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
