"""Choosing a context tree from next-state counts by history, whether counted or expected."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import combinations, compress, groupby, product
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.transitions.chain import Context, normalised
from statewise.transitions.tree import ContextTree, canonical

ALL_SUBSETS_UP_TO = 6  # states; beyond, children are kept in the order of their gain
Nodes = frozenset[Context]
Worth = Callable[[list[int], Floats], Floats]  # (n, any): of contexts in these n states with counts (n, any, Q)


def log_likelihood(counts: Floats) -> Floats:
    """The log-likelihood of counts (..., S) under their own proportions."""
    counts = np.maximum(counts, 1e-300)
    return (counts * np.log(counts / counts.sum(axis=-1, keepdims=True))).sum(axis=-1)


def penalised(penalty: float) -> Worth:
    """The worth of a context as its log-likelihood less a fixed penalty.

    Keeping a child then gains its count-weighted KL divergence from the pool it leaves, and costs the penalty.
    """
    return lambda states, counts: log_likelihood(counts) - penalty


class _Move(NamedTuple):
    """A change to the children of one node."""

    gain: float
    children: list[Context]
    kept: np.ndarray  # which of them the tree then has


class HistoryCounts:
    """``counts[node]`` holds what followed all histories that begin with the node.

    After these S counts may come other statistics that add up, such as those of an emission.
    """

    def __init__(self, n_states: int, counts: dict[Context, Floats]) -> None:
        self.n_states = n_states
        self.counts = counts
        self._no_counts = np.zeros(len(next(iter(counts.values()))))

    @classmethod
    def expected(cls, tree: ContextTree, by_node: Floats, statistics: Floats | None = None) -> HistoryCounts:
        """The counts by history that an E-step expects, from those by node and any statistics by context."""
        by_context = np.zeros(tree.rows.shape)
        np.add.at(by_context, tree.owners, by_node[:, : tree.n_states])
        if statistics is not None:
            by_context = np.hstack([by_context[:-1], statistics])
        counts: dict[Context, Floats] = dict(zip(tree.contexts, by_context, strict=False))
        for node in sorted(tree.nodes, key=lambda node: (-len(node), node)):
            counts[node[:-1]] = counts.get(node[:-1], 0) + counts[node]
        return cls(tree.n_states, counts)

    def of(self, node: Context) -> Floats:
        return self.counts.get(node, self._no_counts)

    def pruned(self, worth: Worth) -> Nodes:
        """The tree whose contexts are worth the most, found bottom-up."""
        values: dict[Context, float] = {}
        kept: dict[Context, list[int]] = {}
        for parents, totals, counts in self._levels:
            states = [parent[0] for parent in parents]
            places = {parent: place for place, parent in enumerate(parents)}
            own = worth(states, counts)
            for child, value in values.items():
                own[places[child[:-1]], child[-1]] = value
            subsets = self._subsets(worth, states, totals[:, None] - counts, own)
            scores = _values(worth, states, totals, counts, subsets, own)
            best = scores.argmax(axis=1)
            values = {}
            for place in np.flatnonzero(best).tolist():  # the first subset is the empty one
                values[parents[place]] = scores[place, best[place]]
                kept[parents[place]] = np.flatnonzero(subsets[place, best[place]]).tolist()
        nodes: list[Context] = [(state,) for state in range(self.n_states)]
        for node in nodes:
            nodes.extend((*node, state) for state in kept.get(node, ()))
        return canonical(self.n_states, nodes)

    def neighbours(self, nodes: Nodes, worth: Worth, count: int) -> list[Nodes]:
        """The trees one grow, prune or swap of siblings away, the most promising first.

        Up to ``count`` are smaller and ``count`` are not, since expected counts undervalue pruning.
        """
        inner = {node[:-1] for node in nodes}
        moves = [move for node in sorted(nodes) for move in self._moves_at(node, nodes, inner, worth)]
        found: list[Nodes] = []
        room = {"smaller": count, "not smaller": count}
        for _, children, kept in sorted(moves, key=lambda move: -move.gain):
            kind = "smaller" if kept.sum() < sum(child in nodes for child in children) else "not smaller"
            if room[kind]:
                changed = canonical(self.n_states, [*nodes.difference(children), *compress(children, kept)])
                if changed != nodes and changed not in found:
                    found.append(changed)
                    room[kind] -= 1
        return found

    def _moves_at(self, node: Context, nodes: Nodes, inner: set[Context], worth: Worth) -> list[_Move]:
        """The changes among a node's children that are leaves: none, dropping all, and flipping one or two."""
        children = [(*node, s) for s in range(self.n_states)]
        counts = np.array([self.of(child) for child in children])
        if not counts.any():
            return []
        present = np.array([child in nodes for child in children])
        leaves = [s for s, child in enumerate(children) if child not in inner]
        flips = [(s,) for s in leaves] + [(a, b) for a, b in combinations(leaves, 2) if present[a] or present[b]]
        subsets = np.tile(present, (len(flips) + 2, 1))
        subsets[1, leaves] = False
        for subset, flip in zip(subsets[2:], flips, strict=True):
            subset[list(flip)] ^= True
        own = worth([node[0]], counts[None])
        (scores,) = _values(worth, [node[0]], self.of(node)[None], counts[None], subsets[None], own)
        return [_Move(score - scores[0], children, subset) for score, subset in zip(scores, subsets, strict=True)]

    def tree(self, nodes: Iterable[Context], start: Floats, context_emissions: bool = False) -> ContextTree:
        """The tree of these nodes, in which each context has the proportions of its `own` counts."""
        tree = ContextTree(self.n_states, nodes, context_emissions)
        rows = np.vstack([self.by_context(tree)[:, : self.n_states] + 0.1, start])
        return tree.with_rows(normalised(rows, tree.allowed))

    def by_context(self, tree: ContextTree) -> Floats:
        """(contexts, Q): the `own` counts of each of the tree's contexts."""
        return np.array([self.own(context, tree.nodes) for context in tree.contexts])

    def own(self, node: Context, nodes: Nodes) -> Floats:
        """What followed a node's histories, less those that its children in the tree take."""
        left = self.of(node) - sum(self.of((*node, s)) for s in range(self.n_states) if (*node, s) in nodes)
        left[: self.n_states] = np.maximum(left[: self.n_states], 0)
        return left

    @cached_property
    def _levels(self) -> list[tuple[list[Context], Floats, Floats]]:
        """Deepest first: the nodes with children, their counts (n, Q) and their children's (n, S, Q)."""
        levels = []
        parents = sorted({node[:-1] for node in self.counts if len(node) > 1}, key=lambda node: (-len(node), node))
        for _, group in groupby(parents, key=len):
            level = list(group)
            children = [[self.of((*node, s)) for s in range(self.n_states)] for node in level]
            levels.append((level, np.array([*map(self.of, level)]), np.array(children)))
        return levels

    def _subsets(self, worth: Worth, states: list[int], rests: Floats, own: Floats) -> np.ndarray:
        """(nodes, subsets, S): the sets of children worth trying, from none to all. ``rests`` lack one child each."""
        if self.n_states <= ALL_SUBSETS_UP_TO:
            shared = _all_subsets(self.n_states)
            return np.broadcast_to(shared, (len(states), *shared.shape))
        ranks = np.argsort(np.argsort(-own - worth(states, rests), kind="stable"))
        return ranks[:, None, :] < np.arange(self.n_states + 1)[:, None]


def _values(worth: Worth, states: list[int], totals: Floats, counts: Floats, subsets: Floats, own: Floats) -> Floats:
    """For each subset of a node's children kept: their own values, and that of the pooled rest if there is one."""
    rest = worth(states, totals[:, None] - subsets @ counts)
    return (subsets * own[..., None, :]).sum(axis=-1) + np.where(subsets.all(axis=-1), 0, rest)


@cache
def _all_subsets(count: int) -> np.ndarray:
    return np.array(list(product((False, True), repeat=count)))
