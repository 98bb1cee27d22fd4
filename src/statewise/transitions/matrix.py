"""The transition matrix of an ordinary HMM, with its topologies, and with states dropped, merged or split."""

from __future__ import annotations

from functools import cache
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, distributions, finite_array
from statewise.basics.checks import field, whole_number
from statewise.basics.limits import MAX_STATES
from statewise.errors import InputError
from statewise.transitions.chain import Chain, Context, normalised


class Dense(Chain):
    """The chain of an ordinary HMM, in which each state is its own context and its own node."""

    def __init__(self, rows: Floats, allowed: np.ndarray, left_right: bool = False) -> None:
        self.rows = rows
        self.table = rows.copy()
        self.allowed = allowed
        self.left_right = left_right
        self.owners, self.successors, self.node_states = _plain_automaton(rows.shape[1])
        self.emits = self.node_states

    @classmethod
    def from_counts(cls, counts: Floats, left_right: bool) -> Self:
        allowed = topology_mask(counts.shape[1], left_right)
        return cls(normalised(counts, allowed), allowed, left_right)

    @classmethod
    def approximating(cls, chain: Chain, counts: Floats) -> Dense:
        """The chain if it is a plain matrix, or else the matrix of its expected steps. Searches resize this."""
        return chain if isinstance(chain, Dense) else cls.from_counts(chain.state_counts(counts), chain.left_right)

    @classmethod
    def by_hand(cls, start: Any, transitions: Any) -> Self:
        """The chain of a user's start and matrix. Zeros are structural."""
        start = distributions("start", start, (None,))
        k = whole_number("The number of states", len(start), 1, MAX_STATES)
        rows = np.vstack([distributions("transitions", transitions, (k, k)), start])
        allowed = rows > 0
        return cls(rows, allowed, left_right=k > 1 and np.array_equal(allowed, topology_mask(k, left_right=True)))

    @property
    def contexts(self) -> list[Context]:
        return [(state,) for state in range(self.n_states)]

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        places = np.ix_(np.append(order, self.n_states), order)
        return Dense(self.rows[places], self.allowed[places], self.left_right), order

    def without(self, state: int) -> Dense:
        """Delete a state and renormalise. A left-right chain steps over the gap."""
        rows = self.rows.copy()
        if self.left_right and state + 1 < self.n_states:
            rows[:, state + 1] += rows[:, state]
        kept = all_but(state, self.n_states + 1)
        return Dense.from_counts(rows.take(kept, axis=0).take(kept[:-1], axis=1), self.left_right)

    def merged(self, counts: Floats, first: int, second: int) -> Dense:
        """Pool the expected ``counts`` of state ``second`` into ``first``."""
        pooled = counts.copy()
        pooled[first] += pooled[second]
        pooled[:, first] += pooled[:, second]
        kept = all_but(second, self.n_states + 1)
        return Dense.from_counts(pooled.take(kept, axis=0).take(kept[:-1], axis=1), self.left_right)

    def split(self, state: int, rng: np.random.Generator) -> Dense:
        """Two neighbouring states in place of one, with slightly different habits."""
        rows = self._doubled(state)
        halves = slice(state, state + 2)
        if self.left_right:
            leave = min(2 * (1 - rows[state, state]), 0.5)  # each half lasts half as long
            if leave == 0:
                leave = 0.05
            rows[halves] = 0
            rows[state, halves] = 1 - leave, leave
            rows[state + 1, state + 1] = 1 - leave
            if state + 1 < self.n_states:  # a later state follows
                rows[state + 1, state + 2] = leave
            return Dense.from_counts(rows, left_right=True)
        rows[:, halves] *= rng.uniform(0.3, 0.7, (len(rows), 2))
        rows[halves, halves] *= [[1.6, 0.4], [0.4, 1.6]]  # each half prefers itself to the other
        return Dense.from_counts(rows + 1e-3 / len(rows), left_right=False)

    def with_twin(self, state: int, share: float) -> Dense:
        """The chain with a copy of the state right after it, which takes this share of its visits."""
        rows = self._doubled(state)
        allowed = topology_mask(self.n_states + 1, self.left_right)
        shares = np.where(allowed[:, state + 1], np.where(allowed[:, state], share, 1.0), 0.0)
        rows[:, state : state + 2] *= np.column_stack([1 - shares, shares])
        return Dense(rows, allowed, self.left_right)

    def split_by_origin(self, state: int, origins: np.ndarray, outgoing: Floats) -> Dense:
        """Two states in place of one, which differ in where they are entered from.

        ``origins`` marks the states that enter the first half. ``outgoing`` (2, S) weighs what follows each half.
        """
        rows = self._doubled(state)
        halves = slice(state, state + 2)
        sources = doubled(state, self.n_states)
        rows[halves] = outgoing[:, sources] / outgoing.sum(axis=1, keepdims=True)
        shares = np.append(np.where(origins[sources], 0.95, 0.05), 0.5)
        rows[:, halves] *= np.column_stack([shares, 1 - shares])
        return Dense.from_counts(rows + 1e-3 / len(rows), left_right=False)

    def _doubled(self, state: int) -> Floats:
        """The rows, with this state's row and column twice."""
        sources = doubled(state, self.n_states + 1)
        return self.rows.take(sources, axis=0).take(sources[:-1], axis=1)

    def mergeable_pairs(self) -> tuple[Integers, Integers]:
        """The first and the second state of each pair. A left-right chain can merge only neighbours."""
        return _pairs(self.n_states, self.left_right)

    def to_plain(self) -> dict[str, Any]:
        return {
            "structure": "left-right" if self.left_right else "matrix",
            "start": self.rows[-1].tolist(),
            "transitions": self.rows[:-1].tolist(),
            "allowed": self.allowed.astype(int).tolist(),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        rows = cls.by_hand(field(plain, "start"), field(plain, "transitions")).rows
        allowed = finite_array("allowed", field(plain, "allowed"), rows.shape) != 0
        if rows[~allowed].any():
            raise InputError("allowed forbids a transition or a start that has a probability.")
        return cls(rows, allowed, plain["structure"] == "left-right")


class Independent(Dense):
    """A chain without memory, for start values. Every row is the same, so the model is a plain mixture."""

    def __init__(self, weights: Floats) -> None:
        k = len(weights)
        super().__init__(np.tile(weights, (k + 1, 1)), topology_mask(k, left_right=False))
        self.owners = np.zeros(k + 1, np.int64)


@cache
def topology_mask(n_states: int, left_right: bool) -> np.ndarray:
    """What is allowed, with the start as the last row. Left-right starts in the first state."""
    if not left_right:
        return np.ones((n_states + 1, n_states), bool)
    steps = np.eye(n_states, dtype=bool) | np.eye(n_states, k=1, dtype=bool)
    return np.vstack([steps, np.arange(n_states) == 0])


def checked_mask(mask: Any) -> np.ndarray:
    """A user's mask of permitted transitions, with every start permitted."""
    array = finite_array("topology", mask, (None, None))
    if array.shape[0] != array.shape[1] or not np.isin(array, (0, 1)).all():
        raise InputError("A topology mask must be a square array of True and False, or of 1 and 0.")
    if not array.any(axis=1).all():
        raise InputError(f"The topology mask leaves state {array.any(axis=1).argmin()} nowhere to go.")
    return np.vstack([array > 0, np.ones(len(array), bool)])


@cache
def all_but(index: int, count: int) -> Integers:
    """The numbers below ``count``, without this one."""
    return np.delete(np.arange(count), index)


@cache
def doubled(index: int, count: int) -> Integers:
    """The numbers below ``count``, with this one twice."""
    return np.insert(np.arange(count), index, index)


@cache
def _plain_automaton(n_states: int) -> tuple[Integers, Integers, Integers]:
    """The owners, successors and node states of a chain whose nodes are its states."""
    return np.arange(n_states + 1), np.tile(np.arange(n_states), (n_states + 1, 1)), np.arange(n_states)


@cache
def _pairs(n_states: int, neighbours: bool) -> tuple[Integers, Integers]:
    if neighbours:
        return np.arange(n_states - 1), np.arange(1, n_states)
    first, second = np.triu_indices(n_states, 1)
    return np.ascontiguousarray(first), np.ascontiguousarray(second)
