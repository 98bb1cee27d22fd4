"""Variable-length Markov chains on observed symbols, whose counts decide the tree without any search."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.sequences import Sequences
from statewise.selection.criteria import CRITERIA
from statewise.selection.history_counts import HistoryCounts, Worth, log_likelihood, penalised
from statewise.selection.shrinkage import LEAST_EVIDENCE, log_evidence, shrunk
from statewise.spec import Variable
from statewise.transitions.chain import Context
from statewise.transitions.tree import ContextTree, TooLarge


def count_histories(
    data: Sequences, n_symbols: int, depth: int, worth_extending: Callable[[Floats], np.ndarray] | None = None
) -> HistoryCounts:
    """Counts of each symbol after each history, leaving out the first of each sequence.

    A history ends at a missing symbol. The past before a sequence is its first symbol repeated.
    """
    symbols = np.nan_to_num(data.values[:, 0], nan=-1).astype(np.int64)
    firsts = np.repeat(data.offsets[:-1], data.lengths)
    rows = np.flatnonzero((np.arange(data.n_rows) > firsts) & (symbols >= 0))
    nodes: list[Context] = [()]
    places = np.zeros(len(rows), np.int64)
    counts = {nodes[0]: np.bincount(symbols[rows], minlength=n_symbols).astype(np.float64)}
    for lag in range(1, depth + 1):
        earlier = symbols[np.maximum(rows - lag, firsts[rows])]
        known = earlier >= 0
        keys, places = np.unique((places * n_symbols + earlier)[known], return_inverse=True)
        rows = rows[known]
        nodes = [(*nodes[key // n_symbols], key % n_symbols) for key in keys.tolist()]
        level = np.bincount(places * n_symbols + symbols[rows], minlength=len(keys) * n_symbols)
        by_node = level.reshape(-1, n_symbols).astype(np.float64)
        counts.update(zip(nodes, by_node, strict=True))
        if worth_extending is not None:
            extended = worth_extending(by_node)[places]
            rows = rows[extended]
            places = places[extended]
        if not len(rows):
            break
    return HistoryCounts(n_symbols, counts)


def _worth_by_evidence(states: list[int], counts: Floats) -> Floats:
    return log_evidence(counts) - LEAST_EVIDENCE


def observed_tree(data: Sequences, n_symbols: int, wanted: Variable, criterion: str = "bic") -> ContextTree:
    """The best tree or, if that is past the limits, the best shallower one."""
    order = wanted.fixed_order
    if order:
        tree = ContextTree.full(n_symbols, order)
        return shrunk(tree, count_histories(data, n_symbols, order)) if wanted.shrink else tree
    worth: Worth
    if wanted.tree == "evidence":
        penalty = LEAST_EVIDENCE
        worth = _worth_by_evidence
    else:
        penalty = (n_symbols - 1) * CRITERIA[criterion].price(data.n_rows)
        worth = penalised(penalty)
    # No split can gain more than the whole uncertainty of a node.
    counts = count_histories(data, n_symbols, wanted.max_depth, worth_extending=lambda c: -log_likelihood(c) > penalty)
    try:
        tree = counts.tree(counts.pruned(worth), np.ones(n_symbols))
    except TooLarge:
        return observed_tree(data, n_symbols, replace(wanted, max_depth=wanted.max_depth - 1), criterion)
    return shrunk(tree, counts) if wanted.shrink else tree
