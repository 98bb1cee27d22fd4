"""The scaled E-step, with a different sequence in each vector lane.

The chain is an automaton of K nodes over S states: from node u, state s follows with probability
``table[u, s]`` and leads to node ``successors[u, s]``. Row K of both is the start. With K == S it is an
ordinary transition matrix, and the recursions are `dense`; otherwise they are `sparse`, or `varying` if the
table depends on covariates. Each kind is compiled when it is first needed, and called by its address.

Nothing underflows silently. Every forward value gets TINY added, which makes the recursion an upper bound,
and the backward pass measures the posterior mass that came from those additions. A row where that mass
is not negligible is marked as a suspect, and its sequence is redone in log space.
"""

from functools import cache, partial
from types import ModuleType
from typing import Any

import numpy as np
from numba import types

from statewise.basics.arrays import Floats, Integers
from statewise.kernels import dense, sparse, tabulated, terms, varying
from statewise.kernels.ascent import Ascent, goes_on
from statewise.kernels.buffers import OWNED, PROBE, SCALE, STARTS, SUSPECT, TILE, TOP, ChainArrays, Lanes, Scratch, Sums
from statewise.kernels.compiling import Callback, caller, kernel, specialised, step
from statewise.kernels.sharing import BROKEN_SEAMS, REPEATS, SUSPECTS, claim, finish, repeat
from statewise.kernels.signatures import AUTOMATON, BLOCK, BOOL, F3, I2, INT, SCRATCH
from statewise.kernels.vectors import LANES, WIDE, fill, load, load_wide, log, peek, store, total, where

SEAM_TOLERANCE = 1e-10  # the relative difference up to which the two sides of a seam agree
recursions: Any = None  # bound in each copy of `_prepare` and `_sweep`
_PREPARE = types.void(AUTOMATON, SCRATCH)
_SWEEP = types.void(I2, BLOCK, AUTOMATON, INT, BOOL, SCRATCH, F3)
_call_prepare = caller(_PREPARE)
_call_sweep = caller(_SWEEP)


@step
def _log_likelihood(marks: Integers, scales: Floats) -> float:
    """A block's log-likelihood. Each row's term is left in ``scales[TOP]``."""
    summed = fill(0.0)
    for r in range(0, len(marks) * LANES, WIDE):
        store(scales, (TOP, r), load_wide(scales, (TOP, r)) - log(load_wide(scales, (SCALE, r))))
    for t in range(len(marks)):
        summed += where(peek(marks, (t, OWNED)), load(scales, (TOP, t * LANES)), 0.0)
    return total(summed)


@step
def _probe_forward(marks: Integers, nodes: int, scratch: Scratch, probed: Floats) -> None:
    """Keep the forward values before each seam, for `_check`."""
    for t in range(len(marks) if len(probed) else 0):
        for u in range(nodes if peek(marks, (t, PROBE)) >= 0 else 0):
            before = load(scratch.forward, (t, u)) * load(scratch.scales, (SCALE, (t - 1) * LANES))
            store(probed, (2 * marks[t, PROBE], u), before)


@step
def _probe_backward(marks: Integers, low: int, high: int, nodes: int, messages: Floats, probed: Floats) -> None:
    """Keep the messages after each seam in a tile, for `_check`."""
    for t in range(low, high if len(probed) else 0):
        for u in range(nodes if peek(marks, (t, PROBE)) >= 0 else 0):
            store(probed, (2 * marks[t, PROBE] + 1, u), load(messages, (t - low, u)))


@step
def _carry_messages(steps: int, is_last: bool, messages: Floats) -> None:
    """Begin a tile from the first messages of the one after it."""
    for u in range(messages.shape[1]):
        store(messages, (steps, u), fill(0.0) if is_last else load(messages, (0, u)))


@step
def _copy(source: Floats, source_at: int, target: Floats, target_at: int, rows: int, lines: int) -> None:
    """Copy so many ``rows`` of the first ``lines`` of the source, from and to the given rows."""
    for j in range(lines):
        for r in range(0, rows, WIDE):
            store(target, (j, target_at + r), load_wide(source, (j, source_at + r)))


@step
def _count_starts(marks: Integers, automaton: ChainArrays, posteriors: Floats, out: Floats) -> None:
    """Add the posteriors of first rows to ``out``, by state."""
    for t in range(len(marks)):
        for s in range(automaton.table.shape[1] if peek(marks, (t, STARTS)) else 0):
            posterior = load(posteriors, (automaton.emits[automaton.successors[-1, s]], t * LANES))
            out[s] += total(where(marks[t, STARTS], posterior, 0.0))


@step
def _begin_share(share: int, sums: Sums, pairs: Floats) -> None:
    """Set a share's sums to 0."""
    sums.log_likelihood[share] = 0.0
    sums.counts[share] = 0.0
    sums.statistics[share] = 0.0
    for u in range(sums.counts.shape[1] - 1):
        for place in range(sums.counts.shape[2]):
            store(pairs, (u, place), fill(0.0))


@step
def _end_share(table: Floats, pairs: Floats, counts: Floats) -> None:
    """Turn the lanes' pairs into a share's expected ``counts``."""
    for u in range(len(counts) - 1):
        for place in range(counts.shape[1]):
            counts[u, place] = total(load(pairs, (u, place))) * (table[u, place] if place < table.shape[1] else 1.0)


@step
def _add_shares(sums: Sums) -> None:
    """Add all shares into the first, in a fixed order."""
    for share in range(1, len(sums.counts)):
        sums.log_likelihood[0] += sums.log_likelihood[share]
        for totals in (sums.counts, sums.statistics):
            for i in range(totals.shape[1]):
                for j in range(totals.shape[2]):
                    totals[0, i, j] += totals[share, i, j]


@step
def _check(lanes: Lanes, probed: Floats, progress: Integers) -> None:
    """Note in ``progress`` whether any row is a suspect, and how many values differ across seams.

    A seam is one place, as the stretches before and after a cut computed it. If they agree, the margins were long
    enough to forget their guesses, and the stretches are exact.
    """
    suspects = 0
    for t in range(len(lanes.marks)):
        suspects |= peek(lanes.marks, (t, SUSPECT))
    progress[SUSPECTS] = suspects
    for seam in lanes.seams:
        for side in range(2):
            for u in range(probed.shape[1]):
                before = probed[2 * seam[0] + side, u, seam[1]]
                after = probed[2 * seam[2] + side, u, seam[3]]
                progress[BROKEN_SEAMS] += not abs(before - after) <= SEAM_TOLERANCE * before


def _prepare(automaton: ChainArrays, scratch: Scratch) -> None:
    recursions.prepare(automaton, scratch)


def _sweep(
    marks: Integers,
    rows: Floats,
    automaton: ChainArrays,
    emissions: int,
    counting: bool,
    scratch: Scratch,
    probed: Floats,
) -> None:
    """Go forwards and backwards through a block, whose densities become posteriors."""
    nodes = len(automaton.emits)
    recursions.forward(marks, rows, automaton, scratch)
    _probe_forward(marks, nodes, scratch, probed)
    for high in range(len(marks), 0, -TILE):
        low = max(high - TILE, 0)
        _carry_messages(high - low, high == len(marks), scratch.messages)
        recursions.backward(marks, rows, low, high, automaton, emissions, counting, scratch)
        _probe_backward(marks, low, high, nodes, scratch.messages, probed)


@kernel
def _expect(
    prepare_at: int,
    sweep_at: int,
    progress: Integers,
    arrays: tuple[Any, Any, Any],
    chain: Any,
    calls: Integers,
    parameters: Floats,
    counting: bool,
    given: Floats,
    by_row: Floats,
    ascent: Any,
    repeats: int,
) -> None:
    """One E-step over the shares that this thread can claim. Whichever ends last adds them into the first.

    ``arrays`` and ``chain`` come as plain tuples, which Numba takes in faster than named ones. Log-densities
    come from the ``calls`` of `terms` or, if there are none, are ``given``. ``by_row`` gets each row's term of
    the log-likelihood and then its posteriors, as far as it has room. Up to ``repeats`` more iterations follow,
    by the ``ascent``.
    """
    lanes = Lanes(*arrays[0])
    scratch = Scratch(*arrays[1])
    sums = Sums(*arrays[2])
    automaton = ChainArrays(*chain)
    blocks = len(lanes.blocks) - 1
    shares = len(sums.counts)
    nodes = len(automaton.emits)
    emissions = len(parameters)
    by_table = len(scratch.by_code) > 0
    share = claim(progress)
    if share < shares:  # with no share, the scratch may already serve another pass
        _call_prepare(prepare_at, (automaton, scratch))
    while share < shares:
        _begin_share(share, sums, scratch.pairs)
        if by_table:
            tabulated.prepare(calls, parameters, scratch)
        for block in range(share * blocks // shares, (share + 1) * blocks // shares):
            first = lanes.blocks[block]
            last = lanes.blocks[block + 1]
            marks = lanes.marks[first:last]
            rows = lanes.rows[:, first * LANES : last * LANES]
            if by_table:
                tabulated.densities(rows, scratch)
            else:
                if len(calls):
                    terms.log_densities(calls, parameters, rows, lanes.gaps, scratch.densities)
                _copy(given, first * LANES, scratch.densities, np.int64(0), rows.shape[1], len(given))
                terms.exponentiate(rows.shape[1], emissions, scratch)
            _call_sweep(sweep_at, (marks, rows, automaton, emissions, counting, scratch, sums.probed))
            sums.log_likelihood[share] += _log_likelihood(marks, scratch.scales)
            if counting:
                _count_starts(marks, automaton, scratch.densities, sums.counts[share, nodes])
                if by_table:
                    tabulated.add_weights(rows, scratch)
                else:
                    terms.add_statistics(calls, parameters, rows, lanes.gaps, scratch.densities, sums.statistics[share])
            _copy(scratch.scales[TOP:], np.int64(0), by_row, first * LANES, rows.shape[1], min(len(by_row), 1))
            _copy(scratch.densities, np.int64(0), by_row[1:], first * LANES, rows.shape[1], len(by_row) - 1)
        if by_table:
            tabulated.add_statistics(calls, parameters, scratch, sums.statistics[share])
        _end_share(automaton.table, scratch.pairs, sums.counts[share])
        if finish(progress) == shares - 1:
            _add_shares(sums)
            _check(lanes, sums.probed, progress)
            may_repeat = progress[REPEATS] < repeats and not (progress[SUSPECTS] or progress[BROKEN_SEAMS])
            if may_repeat and goes_on(Ascent(*ascent), sums, automaton, parameters):
                _call_prepare(prepare_at, (automaton, scratch))
                repeat(progress)
            else:
                finish(progress)
        share = claim(progress)


def expect_for(automaton: ChainArrays) -> Any:
    """`_expect`, with the recursions that suit an automaton."""
    recursions: ModuleType
    if automaton.slopes.size:
        recursions = varying
    elif len(automaton.emits) == automaton.table.shape[1]:
        recursions = dense
    else:
        recursions = sparse
    prepare, sweep = callbacks_for(recursions)
    return partial(_expect, prepare.address, sweep.address)


@cache
def callbacks_for(module: ModuleType) -> tuple[Callback, Callback]:
    """`_prepare` and `_sweep` with the recursions of `dense`, `sparse` or `varying`."""
    label = module.__name__.rpartition(".")[2]
    prepare = Callback(specialised(_prepare, label, recursions=module), _PREPARE, allocates=False)
    sweep = Callback(specialised(_sweep, label, recursions=module), _SWEEP, allocates=False)
    return prepare, sweep
