"""Recursions that cannot underflow: filtering, and the E-step of sequences that the scaled one doubts.

The automaton is that of `scaled`. Log-densities are (emissions, rows) and covariates (rows, c), with the
sequences end to end. ``table`` is a copy of the automaton's, which holds each row's own where they vary.
"""

import math
from typing import Any

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import Automaton
from statewise.kernels.chains import tilt
from statewise.kernels.compiling import inlined, kernel, step

SAFE = 1e-200  # a plain sum above this has lost nothing that matters
WEIGHT, SUM, LOG_SUM, LATER, NOW = range(5)  # the rows of ``work``, (5, K)


@inlined
def _enter(covariates: Floats, t: int, automaton: Automaton, table: Floats) -> None:
    for u in range(len(automaton.emits) if automaton.slopes.size else 0):
        tilt(automaton, u, covariates[t], table[u])


@step
def _predict(log_filtered: Floats, table: Floats, successors: Integers, work: Floats) -> None:
    """The next step's log-probabilities: by plain sums, then by log-sum-exp where those are too small."""
    nodes, states = len(log_filtered), table.shape[1]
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
                term, so_far = log_filtered[u] + math.log(table[u, s]), work[LOG_SUM, v]
                work[LOG_SUM, v] = max(term, so_far) + math.log1p(math.exp(-abs(term - so_far)))


@step
def _start(automaton: Automaton, work: Floats) -> None:
    for u in range(len(automaton.emits)):
        work[SUM, u], work[LOG_SUM, u] = 0.0, -math.inf
    for s in range(automaton.table.shape[1]):
        v = automaton.successors[-1, s]
        work[SUM, v], work[LOG_SUM, v] = automaton.table[-1, s], math.log(automaton.table[-1, s])


@step
def _condition(log_densities: Floats, t: int, emits: Integers, work: Floats, log_filtered: Floats) -> float:
    """From the prediction to the filter, by Bayes' rule. Returns the row's log-density given the past."""
    top, mass = -math.inf, 0.0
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
        log_filtered[u], work[WEIGHT, u] = (log_filtered[u] - top) - log_mass, work[WEIGHT, u] / mass
    return top + log_mass


@kernel
def filter_rows(
    log_densities: Floats, covariates: Floats, offsets: Integers, arrays: Any, table: Floats, work: Floats,
    resumed: bool, log_nodes: Floats, terms: Floats, predicted: Floats, filtered: Floats,
) -> None:  # fmt: skip
    """Fill ``terms`` (rows,), and add to ``predicted`` and ``filtered`` (rows, emissions).

    ``log_nodes`` (sequences, K) ends as the filter after each last row. If ``resumed``, it begins as the one
    before each first row.
    """
    automaton = Automaton(*arrays)
    emits = automaton.emits
    for sequence in range(len(log_nodes)):
        for t in range(offsets[sequence], offsets[sequence + 1]):
            if t == offsets[sequence] and not resumed:
                _start(automaton, work)
            else:
                _enter(covariates, t, automaton, table)
                _predict(log_nodes[sequence], table, automaton.successors, work)
            terms[t] = _condition(log_densities, t, emits, work, log_nodes[sequence])
            for u in range(len(emits)):
                predicted[t, emits[u]] += work[SUM, u]
                filtered[t, emits[u]] += work[WEIGHT, u]


@kernel
def forward_backward(
    log_densities: Floats, covariates: Floats, offsets: Integers, arrays: Any, table: Floats, work: Floats,
    log_filtered: Floats, steps: Floats, posteriors: Floats, counts: Floats,
) -> tuple[float, float]:  # fmt: skip
    """Add to ``posteriors`` (emissions, rows) and ``counts``, by sharing each posterior among its sources.

    ``log_filtered`` is (longest sequence, K) and ``steps`` is (S,). Returns the log-likelihood, and the expected
    log-probability of the path.
    """
    automaton, log_likelihood, log_path = Automaton(*arrays), 0.0, 0.0
    successors, nodes, states = automaton.successors, len(automaton.emits), table.shape[1]
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        _start(automaton, work)
        for t in range(first, last + 1):
            log_likelihood += _condition(log_densities, t, automaton.emits, work, log_filtered[t - first])
            if t < last:
                _enter(covariates, t + 1, automaton, table)
                _predict(log_filtered[t - first], table, successors, work)
        for t in range(last, first - 1, -1):
            if t < last:
                _enter(covariates, t + 1, automaton, table)
                _predict(log_filtered[t - first], table, successors, work)
            for u in range(nodes):
                work[NOW, u] = math.exp(log_filtered[t - first, u]) if t == last else 0.0
                for s in range(states if t < last else 0):
                    steps[s] = _step_posterior(log_filtered[t - first, u], u, table[u, s], successors[u, s], work)
                    counts[u, s] += steps[s]
                    work[NOW, u] += steps[s]
                    log_path += steps[s] * math.log(table[u, s]) if steps[s] > 0 else 0.0
                if t < last and automaton.slopes.size:
                    _add_logit_statistics(steps, work[NOW, u], table[u], covariates[t + 1], counts[u])
            for u in range(nodes):
                work[LATER, u] = work[NOW, u]
                posteriors[automaton.emits[u], t] += work[NOW, u]
        for s in range(states):
            counts[nodes, s] += work[LATER, successors[nodes, s]]
    for s in range(states):
        log_path += counts[nodes, s] * math.log(table[nodes, s]) if counts[nodes, s] > 0 else 0.0
    return log_likelihood, log_path


@inlined
def _step_posterior(log_filtered: float, u: int, probability: float, v: int, work: Floats) -> float:
    if not (work[LATER, v] > 0 and probability > 0):
        return 0.0
    if work[SUM, v] > SAFE:
        return work[WEIGHT, u] * probability / work[SUM, v] * work[LATER, v]
    return math.exp(log_filtered + math.log(probability) - work[LOG_SUM, v]) * work[LATER, v]


@step
def _add_logit_statistics(steps: Floats, weight: float, shares: Floats, x: Floats, out: Floats) -> None:
    """In the layout of `varying`."""
    place = len(steps)
    for s in range(len(steps)):
        for c in range(-1, len(x)):
            out[place] += (steps[s] - weight * shares[s]) * (x[c] if c >= 0 else 1.0)
            place += 1
    for s in range(len(steps)):
        for other in range(s):
            for c in range(-1, len(x)):
                for d in range(-1, c + 1):
                    out[place] += weight * shares[s] * shares[other] * (x[c] if c >= 0 else 1) * (x[d] if d >= 0 else 1)
                    place += 1
