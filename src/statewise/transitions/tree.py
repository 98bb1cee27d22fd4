"""Context trees over the hidden states, and the automaton that makes their recursions exact."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable
from itertools import product
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, distributions
from statewise.basics.checks import field, whole_number
from statewise.basics.limits import MAX_AUTOMATON_STATES, MAX_DEPTH, MAX_STATES
from statewise.errors import InputError
from statewise.transitions.chain import Chain, Context


class TooLarge(InputError):
    """A tree past the limits: an error if a user asked for it, a candidate to skip in a search."""


class ContextTree(Chain):
    """A chain of variable order, in which a history's context is its longest match among the tree's ``nodes``.

    A node with fewer than S children is a context, and owns the histories that no child matches. The past before a
    sequence is its first state repeated. The nodes of the automaton are not the tree's, but the ``histories``.
    """

    prior: Floats | None = None  # (C, S) pseudo-counts that shrink the rows, beside those of smoothing

    def __init__(self, n_states: int, nodes: Iterable[Context], context_emissions: bool = False) -> None:
        self.nodes = canonical(n_states, nodes)
        self.context_emissions = context_emissions
        self._contexts = sorted(_unfilled(self.nodes, n_states))
        self._places = {context: place for place, context in enumerate(self._contexts)}
        # A context and the next state need not determine the next context, but a substring of a node does.
        substrings = _with_prefixes({node[first:] for node in self.nodes for first in range(len(node))})
        self.histories = sorted(_unfilled(substrings, n_states), key=lambda history: (self.owner(history), history))
        _check_size(len(self.histories))
        self.successors = _successors(self.histories, n_states)
        self.owners = np.array([*map(self.owner, self.histories), len(self._contexts)])
        self.node_states = np.array([history[0] for history in self.histories])
        self.emits = self.owners[:-1].copy() if context_emissions else self.node_states
        self.allowed = np.ones((len(self._contexts) + 1, n_states), bool)
        self.rows = self.allowed / n_states
        self.table = self.rows[self.owners]

    @classmethod
    def full(cls, n_states: int, depth: int, context_emissions: bool = False) -> Self:
        """The tree of a fixed order, with every context of this depth."""
        whole_number("order", depth, 1, MAX_DEPTH)
        _check_size(n_states**depth)
        return cls(n_states, product(range(n_states), repeat=depth), context_emissions)

    @classmethod
    def from_contexts(cls, start: Any, contexts: dict[Context, Any], context_emissions: bool = False) -> Self:
        """The tree of a user's start, and of next-state probabilities by context."""
        start = distributions("start", start, (None,))
        n_states = whole_number("The number of states", len(start), 1, MAX_STATES)
        _check_size(len(contexts))
        for context in contexts:
            if not isinstance(context, tuple) or not context:
                raise InputError(f"contexts must be tuples of states, not {context!r}.")
            for state in context:
                whole_number(f"A state in the context {context}", state, 0, n_states - 1)
        tree = cls(n_states, [tuple(map(int, context)) for context in contexts], context_emissions)
        given = [_longest_prefix(context, contexts) for context in tree.contexts]
        if () in given:
            raise InputError(f"contexts has no key for the history {tree.contexts[given.index(())]}.")
        rows = [distributions(f"contexts[{key}]", contexts[key], (n_states,)) for key in given]
        return tree.with_rows(np.vstack([*rows, start]))

    @property
    def contexts(self) -> list[Context]:
        return self._contexts

    def owner(self, history: Context) -> int:
        """The row of the context that owns a history."""
        return self._places[_longest_prefix(history, self._places)]

    def inheriting(self, other: Chain) -> Self:
        """This tree, which must refine ``other``, with its probabilities: the same model."""
        return self.with_rows(other.rows[[*self.sources(other), -1]])

    def sources(self, other: Chain) -> list[int]:
        """For each context, the row of ``other`` that owns it. This tree must refine ``other``."""
        places = {context: place for place, context in enumerate(other.contexts)}
        return [places[_longest_prefix(context, places)] for context in self.contexts]

    def pseudo_counts(self, smoothing: float) -> Floats:
        counts = super().pseudo_counts(smoothing)
        if self.prior is not None:
            counts[:-1] += self.prior
        return counts

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        new_names = np.argsort(order).tolist()
        nodes = [tuple(new_names[state] for state in node) for node in self.nodes]
        tree = ContextTree(self.n_states, nodes, self.context_emissions)
        sources = np.array([self._places[tuple(order[list(context)].tolist())] for context in tree.contexts])
        tree.prior = None if self.prior is None else self.prior[np.ix_(sources, order)]
        rows = self.rows[np.ix_(np.append(sources, -1), order)]
        return tree.with_rows(rows), sources if self.context_emissions else order

    def to_plain(self) -> dict[str, Any]:
        return {
            "structure": "context-tree",
            "start": self.rows[-1].tolist(),
            "contexts": [list(context) for context in self.contexts],
            "transitions": self.rows[:-1].tolist(),
            "context_emissions": self.context_emissions,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        contexts = field(plain, "contexts", list)
        rows = field(plain, "transitions", list)
        if len(contexts) != len(rows) or not all(map(_is_list_of_states, contexts)):
            raise InputError("contexts must hold a list of states for each row of transitions.")
        keys = list(map(tuple, contexts))
        tree = cls.from_contexts(
            field(plain, "start"), dict(zip(keys, rows, strict=True)), field(plain, "context_emissions", bool)
        )
        if tree.contexts != keys:
            raise InputError("contexts must list each context of the tree once, in order.")
        return tree


def _is_list_of_states(context: Any) -> bool:
    return isinstance(context, list) and all(type(state) is int for state in context)


def canonical(n_states: int, nodes: Iterable[Context]) -> frozenset[Context]:
    """The nodes with all their prefixes, all single states, and the last child of a node that lacks just one."""
    nodes = list(nodes)
    depth = max(map(len, nodes), default=1)
    if depth > MAX_DEPTH:
        raise TooLarge(f"A context tree of depth {depth} is past the limit of {MAX_DEPTH}.")
    closed = _with_prefixes(nodes)
    children = Counter(node[:-1] for node in closed)
    nearly_full = [node for node, count in children.items() if count == n_states - 1]
    return frozenset(closed | {(*node, s) for node in [(), *nearly_full] for s in range(n_states)})


def _successors(histories: list[Context], n_states: int) -> Integers:
    """(K + 1, S): the place of the history that each state leads to, from each history and from the start."""
    places = {history: place for place, history in enumerate(histories)}
    following = [[(s, *history) for s in range(n_states)] for history in histories]
    following.append([(s,) * (MAX_DEPTH + 1) for s in range(n_states)])
    return np.array([[places[_longest_prefix(history, places)] for history in row] for row in following])


def _with_prefixes(nodes: Iterable[Context]) -> set[Context]:
    closed: set[Context] = set()
    for node in nodes:
        while node and node not in closed:
            closed.add(node)
            node = node[:-1]
    return closed


def _unfilled(nodes: Iterable[Context], n_states: int) -> list[Context]:
    """The nodes that lack a child."""
    children = Counter(node[:-1] for node in nodes)
    return [node for node in nodes if children[node] < n_states]


def _longest_prefix(history: Context, known: Container[Context]) -> Context:
    """The longest beginning of a history that is ``known``, or the empty one."""
    while history and history not in known:
        history = history[:-1]
    return history


def _check_size(count: int) -> None:
    if count > MAX_AUTOMATON_STATES:
        raise TooLarge(
            f"This order needs an automaton of {count:,} states, past the limit of {MAX_AUTOMATON_STATES:,}. "
            "Use fewer states, a lower order, or order='variable'."
        )
