"""Kernels on a Markov chain alone: its update, long-run distribution, random paths and merged states."""

import math
from typing import Any

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import ChainArrays
from statewise.kernels.compiling import kernel, step

VANISHING = 1e-100  # smaller probabilities become 0: EM never revives them, and their products are slow


@kernel
def update_rows(counts: Floats, owners: Integers, pseudo_counts: Floats, rows: Floats, table: Floats) -> float:
    """Re-estimate ``rows``, which the nodes of ``table`` share by ``owners``. Returns the log-prior.

    ``counts`` is used up. A row with no counts keeps its values.
    """
    states = rows.shape[1]
    # Nodes are sorted by owner, so each row's counts are added into the last of its nodes.
    log_prior = 0.0
    for u in range(len(owners)):
        row = owners[u]
        if u + 1 < len(owners) and owners[u + 1] == row:
            for s in range(states):
                counts[u + 1, s] += counts[u, s]
            continue
        mass = 0.0
        for s in range(states):
            mass += counts[u, s] + pseudo_counts[row, s]
        for s in range(states if mass > VANISHING else 0):
            probability = (counts[u, s] + pseudo_counts[row, s]) / mass
            rows[row, s] = probability if probability > VANISHING else 0.0
            if pseudo_counts[row, s] > 0:
                log_prior += pseudo_counts[row, s] * math.log(probability)
    for u in range(len(owners)):
        for s in range(states):
            table[u, s] = rows[owners[u], s]
    return log_prior


@kernel
def long_run(matrix: Floats, outflows: Floats, classes: Floats, out: Floats) -> None:
    """The long-run share of time in each node, from the start in the last row of ``matrix`` (K + 1, K).

    Eliminates nodes one by one (Grassmann, Taksar and Heyman), which never subtracts. A node with no way
    out to those that remain stands for a closed class. ``matrix`` is used up; ``out`` starts at 0.
    """
    nodes = len(out)
    for n in range(nodes):
        matrix[n, n] = outflows[n] = 0.0
        for j in range(nodes):
            outflows[n] += matrix[n, j]
        if outflows[n] < 1e-150:
            outflows[n] = 0.0
            matrix[n] = 0.0
            continue
        for i in range(n + 1, nodes + 1):
            inflow = matrix[i, n] / outflows[n]
            if inflow > 0:
                for j in range(nodes):
                    matrix[i, j] += inflow * matrix[n, j]
        # Row n is done with: it now keeps the inflows that the way back needs.
        for i in range(nodes + 1):
            if i < nodes:
                matrix[n, i] = matrix[i, n] if i > n else 0.0
            if i > n:
                matrix[i, n] = 0.0
    for closed in range(nodes):
        if outflows[closed] > 0 or matrix[nodes, closed] == 0:
            continue
        classes[:] = 0.0
        classes[closed] = 1.0
        for n in range(closed - 1, -1, -1):
            if outflows[n] > 0:
                for i in range(n + 1, closed + 1):
                    classes[n] += classes[i] * matrix[n, i] / outflows[n]
                mass = 1.0 + classes[n]
                for i in range(n, closed + 1):
                    classes[i] /= mass
        for n in range(nodes):
            out[n] += matrix[nodes, closed] * classes[n]


@kernel
def walk(arrays: Any, tables: Floats, first: int, end: int, draws: Floats, nodes: Integers, paths: Integers) -> None:
    """Move ``nodes`` on by the uniform ``draws`` (paths, rows), from ``first`` to ``end``, and note them in ``paths``.

    ``tables`` is as in `log_space`. The node after the last one is the start.
    """
    automaton = ChainArrays(*arrays)
    for path in range(len(paths)):
        for t in range(first, end):
            node = nodes[path]
            left = draws[path, t]
            chosen = 0
            shares = tables[min(t - first, len(tables) - 1), node] if node < tables.shape[1] else automaton.table[node]
            for s in range(len(shares)):
                chosen = s if (shares[s] > 0) & (left >= 0) else chosen
                left -= shares[s]
            nodes[path] = paths[path, t] = automaton.successors[node, chosen]


@step
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@step
def _joined(a: float, b: float) -> float:
    """The change in the sum of x log x when two counts are pooled."""
    return _x_log_x(a + b) - _x_log_x(a) - _x_log_x(b)


@kernel
def merge_gains(counts: Floats, first: Integers, second: Integers, out: Floats) -> None:
    """The change in the expected log-probability of the state path if each pair of states were one."""
    for pair in range(len(out)):
        a = first[pair]
        b = second[pair]
        out[pair] = _joined(counts[-1, a], counts[-1, b])
        from_a = from_b = 0.0
        for s in range(counts.shape[1]):
            from_a = from_a + counts[a, s]
            from_b = from_b + counts[b, s]
            if s != a and s != b:
                out[pair] += _joined(counts[a, s], counts[b, s]) + _joined(counts[s, a], counts[s, b])
        out[pair] += _joined(counts[a, a], counts[a, b]) + _joined(counts[b, a], counts[b, b])
        out[pair] += _joined(counts[a, a] + counts[a, b], counts[b, a] + counts[b, b]) - _joined(from_a, from_b)
