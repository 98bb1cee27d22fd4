"""Recursions that cannot underflow: filtering, and the E-step of sequences that the scaled one doubts.

The automaton is that of `scaled`. Log-densities are (emissions, rows), with the sequences end to end, and
``sequences`` gives each row's. A call takes the rows from ``first`` to ``end``. ``tables`` (rows, K, S) holds the step
into each of those, or one table for them all.
"""

import math
from typing import Any

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import ChainArrays
from statewise.kernels.compiling import inlined, kernel, step

SAFE = 1e-200  # a plain sum above this has lost nothing that matters
WEIGHT, SUM, LOG_SUM, LATER, NOW = range(5)  # the rows of ``work``, (5, K)


@step
def _predict(log_filtered: Floats, table: Floats, successors: Integers, work: Floats) -> None:
    """The next step's log-probabilities: by plain sums, then by log-sum-exp where those are too small."""
    nodes = len(log_filtered)
    states = table.shape[1]
    for u in range(nodes):
        work[WEIGHT, u] = work[SUM, u] = 0.0
    for u in range(nodes):
        if log_filtered[u] > -math.inf:
            work[WEIGHT, u] = math.exp(log_filtered[u])
            for s in range(states):
                work[SUM, successors[u, s]] += work[WEIGHT, u] * table[u, s]
    small = False
    for v in range(nodes):
        small |= work[SUM, v] <= SAFE
        work[LOG_SUM, v] = math.log(work[SUM, v]) if work[SUM, v] > SAFE else -math.inf
    for u in range(nodes if small else 0):
        for s in range(states if log_filtered[u] > -math.inf else 0):
            v = successors[u, s]
            if work[SUM, v] <= SAFE and table[u, s] > 0:
                term = log_filtered[u] + math.log(table[u, s])
                so_far = work[LOG_SUM, v]
                work[LOG_SUM, v] = max(term, so_far) + math.log1p(math.exp(-abs(term - so_far)))


@step
def _start(automaton: ChainArrays, work: Floats) -> None:
    """Put the start distribution where `_predict` puts its prediction."""
    for u in range(len(automaton.emits)):
        work[SUM, u] = 0.0
        work[LOG_SUM, u] = -math.inf
    for s in range(automaton.table.shape[1]):
        v = automaton.successors[-1, s]
        work[SUM, v] = automaton.table[-1, s]
        work[LOG_SUM, v] = math.log(automaton.table[-1, s])


@step
def _condition(log_densities: Floats, t: int, emits: Integers, work: Floats, log_filtered: Floats) -> float:
    """Turn the prediction into the filter, by Bayes' rule. Returns the row's log-density given the past."""
    top = -math.inf
    mass = 0.0
    for u in range(len(emits)):
        log_filtered[u] = work[LOG_SUM, u] + log_densities[emits[u], t]
        top = max(top, log_filtered[u])
    if top == -math.inf:
        return top
    for u in range(len(emits)):
        work[WEIGHT, u] = math.exp(log_filtered[u] - top) if log_filtered[u] > -math.inf else 0.0
        mass += work[WEIGHT, u]
    log_mass = math.log(mass)
    for u in range(len(emits)):
        log_filtered[u] = (log_filtered[u] - top) - log_mass
        work[WEIGHT, u] = work[WEIGHT, u] / mass
    return top + log_mass


@kernel
def filter_rows(
    log_densities: Floats,
    tables: Floats,
    first: int,
    end: int,
    sequences: Integers,
    offsets: Integers,
    arrays: Any,
    work: Floats,
    resumed: bool,
    log_nodes: Floats,
    terms: Floats,
    predicted: Floats,
    filtered: Floats,
    kept: Floats,
) -> None:
    """Fill ``terms`` (rows,), and add to ``predicted`` and ``filtered`` (rows, emissions).

    ``log_nodes`` (sequences, K) holds the filter after each sequence's latest row. If ``resumed``, it begins as the
    one before each first row. ``kept`` gets it after every row, unless it is empty.
    """
    automaton = ChainArrays(*arrays)
    emits = automaton.emits
    for t in range(first, end):
        own = log_nodes[sequences[t]]
        if t == offsets[sequences[t]] and not resumed:
            _start(automaton, work)
        else:
            _predict(own, tables[min(t - first, len(tables) - 1)], automaton.successors, work)
        terms[t] = _condition(log_densities, t, emits, work, own)
        for u in range(len(emits)):
            predicted[t, emits[u]] += work[SUM, u]
            filtered[t, emits[u]] += work[WEIGHT, u]
        for u in range(kept.shape[1]):
            kept[t, u] = own[u]


@kernel
def smooth_rows(
    tables: Floats,
    first: int,
    end: int,
    sequences: Integers,
    offsets: Integers,
    arrays: Any,
    work: Floats,
    log_filtered: Floats,
    posteriors: Floats,
    starts: Floats,
    steps: Floats,
) -> None:
    """Go back through the rows, and share each node's posterior among its sources.

    Adds to ``posteriors`` (emissions, rows), ``starts`` (S,) and ``steps``, which is shaped like ``tables``.
    ``work[LATER]`` carries the posterior of the last row from one call to the next.
    """
    automaton = ChainArrays(*arrays)
    successors = automaton.successors
    nodes = len(automaton.emits)
    for t in range(end - 1, first - 1, -1):
        for u in range(nodes):
            if t + 1 == offsets[sequences[t] + 1]:
                work[LATER, u] = math.exp(log_filtered[t, u])
            posteriors[automaton.emits[u], t] += work[LATER, u]
        if t == offsets[sequences[t]]:
            for s in range(len(starts)):
                starts[s] += work[LATER, successors[nodes, s]]
            continue
        own = min(t - first, len(tables) - 1)
        _predict(log_filtered[t - 1], tables[own], successors, work)
        for u in range(nodes):
            work[NOW, u] = 0.0
            for s in range(len(starts)):
                posterior = _step_posterior(log_filtered[t - 1, u], u, tables[own, u, s], successors[u, s], work)
                steps[own, u, s] += posterior
                work[NOW, u] += posterior
        for u in range(nodes):
            work[LATER, u] = work[NOW, u]


@inlined
def _step_posterior(log_filtered: float, u: int, probability: float, v: int, work: Floats) -> float:
    """The posterior of the step from node u to node v, which has this ``probability`` in the table."""
    if not (work[LATER, v] > 0 and probability > 0):
        return 0.0
    if work[SUM, v] > SAFE:
        return work[WEIGHT, u] * probability / work[SUM, v] * work[LATER, v]
    return math.exp(log_filtered + math.log(probability) - work[LOG_SUM, v]) * work[LATER, v]
