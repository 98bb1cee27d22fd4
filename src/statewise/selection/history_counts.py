"""Choosing a context tree from next-state counts by history, whether counted or expected."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import combinations, product

import numpy as np

from statewise.sequences import Floats
from statewise.transitions.base import Context, normalised
from statewise.transitions.tree import ContextTree, canonical

ALL_SUBSETS_UP_TO = 6  # states; beyond, children are kept in the order of their gain
Nodes = frozenset[Context]


def log_likelihood(counts: Floats) -> Floats:
    """Of counts (..., S) under their own proportions."""
    counts = np.maximum(counts, 1e-300)
    return (counts * np.log(counts / counts.sum(axis=-1, keepdims=True))).sum(axis=-1)


class HistoryCounts:
    """``counts[node]`` holds what followed all histories that begin with the node.

    Keeping a child gains its count-weighted KL divergence from the pool it leaves, and costs a penalty.
    """

    def __init__(self, n_states: int, counts: dict[Context, Floats]) -> None:
        self.n_states, self.counts, self._none = n_states, counts, np.zeros(n_states)
        self._parents = sorted(
            {node[:-1] for node in counts if len(node) > 1}, key=lambda node: (-len(node), node)
        )

    @classmethod
    def expected(cls, tree: ContextTree, by_node: Floats) -> HistoryCounts:
        """From an E-step's counts for the nodes of the tree's automaton."""
        by_context = np.zeros(tree.rows.shape)
        np.add.at(by_context, tree.owners, by_node)
        counts: dict[Context, Floats] = {}
        for context, row in zip(tree.contexts, by_context, strict=False):
            for last in range(1, len(context) + 1):
                counts[context[:last]] = counts.get(context[:last], 0) + row
        return cls(tree.n_states, counts)

    def of(self, node: Context) -> Floats:
        return self.counts.get(node, self._none)

    def pruned(self, penalty: float, pool_siblings: bool = True) -> Nodes:
        """The tree of the highest log-likelihood less ``penalty`` a context, found bottom-up."""
        values: dict[Context, float] = {}
        kept: dict[Context, list[Context]] = {}
        for node in self._parents:
            children, counts = self._children(node)
            alone = log_likelihood(counts) - penalty
            own = np.array([values.get(child, value) for child, value in zip(children, alone, strict=True)])
            subsets = (
                self._subsets(node, counts, own) if pool_siblings else _all_subsets(self.n_states)[[0, -1]]
            )
            totals = self._values(node, counts, subsets, own, penalty)
            values[node] = totals.max()
            kept[node] = [
                child for child, keep in zip(children, subsets[totals.argmax()], strict=True) if keep
            ]
        nodes: list[Context] = [(state,) for state in range(self.n_states)]
        for node in nodes:
            nodes.extend(kept.get(node, ()))
        return canonical(self.n_states, nodes)

    def neighbours(self, nodes: Nodes, penalty: float) -> list[Nodes]:
        """The trees one grow, prune or swap of siblings away, the most promising first."""
        inner, moves = {node[:-1] for node in nodes}, []
        for node in (parent for parent in self._parents if parent in nodes):
            children, counts = self._children(node)
            present = np.array([child in nodes for child in children])
            leaves = [s for s, child in enumerate(children) if child not in inner]
            flips = [(s,) for s in leaves] + [
                (a, b) for a, b in combinations(leaves, 2) if present[a] or present[b]
            ]
            subsets = np.tile(present, (len(flips) + 2, 1))
            subsets[1, leaves] = False
            for subset, flip in zip(subsets[2:], flips, strict=True):
                subset[list(flip)] ^= True
            totals = self._values(node, counts, subsets, log_likelihood(counts) - penalty, penalty)
            moves += [
                (total - totals[0], children, subset) for total, subset in zip(totals, subsets, strict=True)
            ]
        moves.sort(key=lambda move: -move[0])
        changed = (
            canonical(
                self.n_states,
                nodes.difference(children) | {c for c, keep in zip(children, subset, strict=True) if keep},
            )
            for _, children, subset in moves[: 40 + 3 * len(nodes)]
        )
        return [tree for tree in dict.fromkeys(changed) if tree != nodes]

    def tree(self, nodes: Iterable[Context], start: Floats) -> ContextTree:
        """Each context gets the proportions of its counts, less those of its children."""
        tree = ContextTree(self.n_states, nodes)
        rows = np.vstack([*(self.own(context, tree.nodes) for context in tree.contexts), start])
        rows[:-1] += 0.1
        return tree.with_rows(normalised(rows, tree.allowed))

    def own(self, node: Context, nodes: Nodes) -> Floats:
        claimed = sum(self.of((*node, s)) for s in range(self.n_states) if (*node, s) in nodes)
        return np.maximum(self.of(node) - claimed, 0)

    def _children(self, node: Context) -> tuple[list[Context], Floats]:
        children = [(*node, s) for s in range(self.n_states)]
        return children, np.array([self.of(child) for child in children])

    def _values(
        self, node: Context, counts: Floats, subsets: np.ndarray, own: Floats, penalty: float
    ) -> Floats:
        """For each subset of children kept: their values, and that of the pooled rest if there is one."""
        rest = log_likelihood(self.of(node) - subsets @ counts) - penalty
        return subsets @ own + np.where(subsets.all(axis=1), 0, rest)

    def _subsets(self, node: Context, counts: Floats, own: Floats) -> np.ndarray:
        if self.n_states <= ALL_SUBSETS_UP_TO:
            return _all_subsets(self.n_states)
        ranks = np.argsort(np.argsort(-own - log_likelihood(self.of(node) - counts), kind="stable"))
        return ranks < np.arange(self.n_states + 1)[:, None]


@cache
def _all_subsets(count: int) -> np.ndarray:
    return np.array(list(product((False, True), repeat=count)))
