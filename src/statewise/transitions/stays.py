"""Stays of any length distribution, as a piece of a `Logit` chain.

Each state is a line of nodes that count its age, up to ``longest``; from there on the stay is geometric. The logit of
leaving gains bends @ (z, z^2), where z = log(age / typical).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array, positive_array
from statewise.basics.checks import field
from statewise.basics.limits import MAX_AUTOMATON_STATES, MAX_SLOPE
from statewise.data.sequences import offsets_of
from statewise.errors import InputError
from statewise.parameters.quantities import Quantity
from statewise.transitions.chain import Chain

# Ages are counted up to this many mean stays, within these limits. All three are conventions.
COUNTED_STAYS = 2.5
FEWEST_AGES = 6
MOST_AGES = 400


class Stays(NamedTuple):
    """The shape of each state's stays."""

    longest: Integers  # (S,) the greatest age that is counted
    typical: Floats  # (S,) the age at which the bends have no effect
    bends: Floats  # (S, 2)

    @classmethod
    def geometric(cls, chain: Chain, longest_sequence: int) -> Stays:
        """The stays that the chain has, with room for them to change."""
        means = 1 / np.maximum(1 - chain.rows.diagonal(), 1 / longest_sequence)
        most = min(MOST_AGES, MAX_AUTOMATON_STATES // chain.n_states, max(longest_sequence, 2))
        longest = np.minimum(np.maximum(np.ceil(COUNTED_STAYS * means), FEWEST_AGES), most).astype(np.int64)
        can_vary = chain.allowed.diagonal() & (chain.allowed[:-1].sum(axis=1) > 1)
        return cls(np.where(can_vary, longest, 1), np.minimum(means, most), np.zeros((chain.n_states, 2)))

    def nodes(self) -> tuple[Integers, Integers, Floats]:
        """Each node's state, its successors, and its (z, z^2)."""
        firsts = offsets_of(self.longest)
        states = np.arange(len(self.longest)).repeat(self.longest)
        nodes = np.arange(len(states))
        # A change of state leads to that state's first node, and staying leads to the next age.
        successors = np.tile(firsts[:-1], (len(states) + 1, 1))
        successors[nodes, states] = np.minimum(nodes + 1, firsts[states + 1] - 1)
        z = np.log((nodes - firsts[states] + 1) / self.typical[states]) * (self.longest > 1)[states]
        return states, successors, np.column_stack([z, z**2])

    def take(self, states: Integers) -> Stays:
        return Stays(self.longest[states], self.typical[states], self.bends[states])

    def quantities(self, chain: Chain, can_leave: np.ndarray) -> list[Quantity]:
        """The mean and the standard deviation of the stays in each state that can be left."""
        means, deviations = np.full((2, chain.n_states), np.nan)
        for s in np.flatnonzero(can_leave):
            staying = chain.table[:-1][chain.node_states == s, s]
            reached = np.cumprod(np.append(1, staying[:-1]))
            ages = np.arange(1, len(staying) + 1)
            leaving_at_last = 1 - staying[-1] + 1e-100
            # Sums of P(stay >= age) and of (2 age - 1) P(stay >= age), whose last terms are geometric series.
            means[s] = reached[:-1].sum() + reached[-1] / leaving_at_last
            last = reached[-1] * ((2 * ages[-1] - 1) / leaving_at_last + 2 * staying[-1] / leaving_at_last**2)
            variance = (2 * ages[:-1] - 1) @ reached[:-1] + last - means[s] ** 2
            deviations[s] = np.sqrt(max(variance, 1e-12))
        return [Quantity("mean", means, "log", "stay"), Quantity("sd", deviations, "log", "stay")]

    def to_plain(self) -> dict[str, Any]:
        return {"stays": {name: array.tolist() for name, array in self._asdict().items()}}

    @classmethod
    def from_plain(cls, plain: dict[str, Any], chain: Chain) -> Stays:
        longest = positive_array("longest", field(plain, "longest"), (chain.n_states,))
        typical = positive_array("typical", field(plain, "typical"), (chain.n_states,))
        if (longest % 1).any() or longest.max() > MAX_AUTOMATON_STATES or longest.sum() > MAX_AUTOMATON_STATES:
            raise InputError(f"longest must hold whole numbers that sum to at most {MAX_AUTOMATON_STATES:,}.")
        if len(chain.contexts) > chain.n_states:
            raise InputError("stays go with a first-order chain.")
        bends = finite_array("bends", field(plain, "bends"), (chain.n_states, 2), MAX_SLOPE)
        return cls(longest.astype(np.int64), typical, bends)
