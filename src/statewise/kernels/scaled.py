"""Scaled forward-backward, with a different sequence in each vector lane.

The chain is an automaton of K nodes over S states: from node u, state s follows with probability
``table[u, s]`` and leads to node ``successors[u, s]``. Row K of both is the start. With K == S it is an
ordinary transition matrix, and the products are dense; otherwise they follow the K * S edges.

Nothing underflows silently. Every forward value gets TINY added, which makes the recursion an upper bound,
and the backward pass measures the posterior mass that came from those additions. A row where that mass
is not negligible is marked as a suspect, and its sequence is redone in log space.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from statewise.kernels.compiling import call_densities, call_statistics, kernel, step
from statewise.kernels.vectors import (
    LANES,
    LOG_TINY,
    at_most,
    exp,
    fill,
    load,
    log,
    maximum,
    store,
    total,
    where,
)
from statewise.sequences import Floats, Integers

TINY = math.exp(LOG_TINY)
NEGLIGIBLE = 1e-30
SEAM_TOLERANCE = 1e-12
TILE = 32  # steps whose transition counts are added at once, while they are in the first-level cache
QUAD = 4  # dense products make this many outputs at once, so node counts are padded to a multiple


class Lanes(NamedTuple):
    """The data. Row ``LANES * step + lane`` is a column of ``rows``; masks have a bit a lane."""

    rows: Floats  # (features, steps * LANES)
    gaps: bool
    starts: Integers  # (steps,) lanes where a sequence or a piece begins
    owned: Integers  # (steps,) lanes that count: not padding, nor the margin of a piece
    probes: Integers  # (steps,) where to keep this step's values for the check of seams, or -1
    blocks: Integers  # first step of each block, and the end
    shares: Integers  # first block of each share, and the end


class Scratch(NamedTuple):
    densities: Floats  # (emissions, block rows); log-densities, then densities, then posteriors
    forward: Floats  # (block steps, padded K, LANES), not normalised
    scales: Floats  # (block steps, LANES), what normalises them
    backward: Floats  # (TILE + 2, padded K, LANES): a tile of messages, then two working rows
    pairs: Floats  # (padded K, padded S, LANES)
    matrices: Floats  # (2 * padded S, padded S): a dense table, then its transpose


class Sums(NamedTuple):
    """Each share has its own sums, so that they are added in one order at any number of threads."""

    log_likelihood: Floats  # (shares,)
    counts: Floats  # (shares, K + 1, S)
    statistics: Floats  # (shares, emissions, q)
    probed: Floats  # (2 * probes, K, LANES): forward and backward values
    suspects: Integers  # (steps,)
    row_logs: Floats  # (steps, LANES) each row's term of the log-likelihood; may be empty


BETA, MESSAGE = TILE, TILE + 1


@step
def _dense_product(
    matrices: Floats, first: int, size: int, source: Floats, row: int, out: Floats, to: int
) -> None:
    for j in range(0, size, QUAD):
        a = b = c = d = fill(0.0)
        for i in range(size):
            value, weights = load(source, (row, i)), matrices[first + i, j:]
            a += value * weights[0]
            b += value * weights[1]
            c += value * weights[2]
            d += value * weights[3]
        store(out, (to, j), a)
        store(out, (to, j + 1), b)
        store(out, (to, j + 2), c)
        store(out, (to, j + 3), d)


@step
def _forward(
    lanes: Lanes, first: int, steps: int, table: Floats, successors: Integers, emits: Integers,
    scratch: Scratch, row_logs: Floats,
) -> float:  # fmt: skip
    nodes, states = len(emits), table.shape[1]
    densities, forward = scratch.densities, scratch.forward
    log_likelihood, scale = fill(0.0), fill(1.0)
    for t in range(steps):
        top = load(densities, (0, t * LANES))
        for j in range(1, len(densities)):
            top = maximum(top, load(densities, (j, t * LANES)))
        for j in range(len(densities)):
            store(densities, (j, t * LANES), exp(load(densities, (j, t * LANES)) - top))

        if t > 0 and nodes == states:
            _dense_product(scratch.matrices, 0, nodes, forward, t - 1, forward, t)
        elif t > 0:
            for u in range(nodes):
                store(forward, (t, u), fill(0.0))
            for u in range(nodes):
                value = load(forward, (t - 1, u))
                for s in range(states):
                    store(
                        forward,
                        (t, successors[u, s]),
                        load(forward, (t, successors[u, s])) + value * table[u, s],
                    )
        starts = lanes.starts[first + t]
        if starts:
            scale = where(starts, 1.0, scale)
            for u in range(nodes):
                store(forward, (t, u), where(starts, 0.0, load(forward, (t, u))))
            for s in range(states):
                u = successors[nodes, s]
                store(forward, (t, u), where(starts, table[nodes, s], load(forward, (t, u))))

        # Scaling a step late lets the division overlap the product above.
        mass = fill(0.0)
        for u in range(nodes):
            value = load(forward, (t, u)) * (load(densities, (emits[u], t * LANES)) * scale) + TINY
            store(forward, (t, u), value)
            mass += value
        scale = 1.0 / mass
        store(scratch.scales, (t,), scale)
        term = where(lanes.owned[first + t], top + log(mass), 0.0)
        log_likelihood += term
        if len(row_logs):
            store(row_logs, (first + t,), term)
    return total(log_likelihood)


@step
def _backward_tile(
    lanes: Lanes, first: int, low: int, high: int, table: Floats, successors: Integers, emits: Integers,
    scratch: Scratch, sums: Sums, share: int,
) -> None:  # fmt: skip
    """Steps high - 1 down to low. Turns densities into posteriors, and leaves the tile's messages."""
    nodes, states = len(emits), table.shape[1]
    densities, forward, work = scratch.densities, scratch.forward, scratch.backward
    for t in range(high - 1, low - 1, -1):
        starts, owned, probe = lanes.starts[first + t], lanes.owned[first + t], lanes.probes[first + t]
        scale = load(scratch.scales, (t,))
        if probe >= 0:
            for u in range(nodes):
                store(sums.probed, (2 * probe, u), load(forward, (t, u)) * scale)
                store(sums.probed, (2 * probe + 1, u), load(work, (BETA, u)))
        earlier_scale, linked = load(scratch.scales, (max(t - 1, 0),)), owned & ~starts
        exposure = fill(0.0)
        for u in range(nodes):
            beta = load(work, (BETA, u)) * scale
            exposure += beta
            message = beta * load(densities, (emits[u], t * LANES)) + TINY
            store(work, (MESSAGE, u), message)
            store(work, (t - low, u), where(linked, message * earlier_scale, 0.0))
            posterior = beta * load(forward, (t, u))
            posterior = where(owned & at_most(NEGLIGIBLE, posterior), posterior, 0.0)
            store(work, (BETA, u), posterior)
            if nodes == states:
                store(densities, (u, t * LANES), posterior)
        sums.suspects[first + t] = owned & ~at_most(exposure, NEGLIGIBLE / TINY)
        if starts & owned:
            for s in range(states):
                sums.counts[share, nodes, s] += total(
                    where(starts, load(work, (BETA, successors[nodes, s])), 0.0)
                )

        if nodes == states:
            _dense_product(scratch.matrices, scratch.matrices.shape[1], nodes, work, MESSAGE, work, BETA)
        else:
            for j in range(len(densities)):
                store(densities, (j, t * LANES), fill(0.0))
            for u in range(nodes):
                at = (emits[u], t * LANES)
                store(densities, at, load(densities, at) + load(work, (BETA, u)))
                beta = fill(0.0)
                for s in range(states):
                    beta += load(work, (MESSAGE, successors[u, s])) * table[u, s]
                store(work, (BETA, u), beta)
        if starts:
            for u in range(nodes):
                store(work, (BETA, u), where(starts, 1.0, load(work, (BETA, u))))


@step
def _add_pairs(low: int, high: int, successors: Integers, scratch: Scratch) -> None:
    """Add forward[t - 1, u] * message[t, successor] over a tile, two nodes by four states at a time."""
    nodes, states = len(successors) - 1, successors.shape[1]
    forward, messages, pairs = scratch.forward, scratch.backward, scratch.pairs
    if nodes != states:
        for u in range(nodes):
            for s in range(states):
                pair, successor = load(pairs, (u, s)), successors[u, s]
                for t in range(max(low, 1), high):
                    pair += load(forward, (t - 1, u)) * load(messages, (t - low, successor))
                store(pairs, (u, s), pair)
        return
    for u in range(0, nodes, 2):
        for s in range(0, states, QUAD):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = fill(0.0)
            for t in range(max(low, 1), high):
                a, b = load(forward, (t - 1, u)), load(forward, (t - 1, u + 1))
                m0, m1 = load(messages, (t - low, s)), load(messages, (t - low, s + 1))
                m2, m3 = load(messages, (t - low, s + 2)), load(messages, (t - low, s + 3))
                a0, a1, a2, a3 = a0 + a * m0, a1 + a * m1, a2 + a * m2, a3 + a * m3
                b0, b1, b2, b3 = b0 + b * m0, b1 + b * m1, b2 + b * m2, b3 + b * m3
            for n, pair in enumerate((a0, a1, a2, a3, b0, b1, b2, b3)):
                at = (u + n // QUAD, s + n % QUAD)
                store(pairs, at, load(pairs, at) + pair)


@kernel
def expect(
    first_share: int, last_share: int, lanes: Lanes, densities_at: int, statistics_at: int, parameters: Floats,
    table: Floats, successors: Integers, emits: Integers, scratch: Scratch, sums: Sums, posteriors: Floats,
) -> None:  # fmt: skip
    """One E-step over some shares. With ``statistics_at`` 0, nothing is counted; ``posteriors`` may be empty."""
    nodes, states = len(emits), table.shape[1]
    if nodes == states:
        scratch.matrices[:] = 0.0
        for i in range(states):
            for j in range(states):
                scratch.matrices[i, j] = scratch.matrices[scratch.matrices.shape[1] + j, i] = table[i, j]
    for share in range(first_share, last_share):
        sums.log_likelihood[share] = 0.0
        sums.counts[share] = 0.0
        sums.statistics[share] = 0.0
        for u in range(nodes):
            for s in range(states):
                store(scratch.pairs, (u, s), fill(0.0))
        for block in range(lanes.shares[share], lanes.shares[share + 1]):
            first, steps = lanes.blocks[block], lanes.blocks[block + 1] - lanes.blocks[block]
            rows = lanes.rows[:, first * LANES : (first + steps) * LANES]
            call_densities(densities_at, (parameters, rows, lanes.gaps, scratch.densities))
            sums.log_likelihood[share] += _forward(
                lanes, first, steps, table, successors, emits, scratch, sums.row_logs
            )
            for u in range(nodes):
                store(scratch.backward, (BETA, u), fill(1.0))
            for high in range(steps, 0, -TILE):
                low = max(high - TILE, 0)
                _backward_tile(lanes, first, low, high, table, successors, emits, scratch, sums, share)
                if statistics_at:
                    _add_pairs(low, high, successors, scratch)
            if statistics_at:
                arguments = (parameters, rows, lanes.gaps, scratch.densities, sums.statistics[share])
                call_statistics(statistics_at, arguments)
            for j in range(len(posteriors)):
                for t in range(steps):
                    store(posteriors, (j, (first + t) * LANES), load(scratch.densities, (j, t * LANES)))
        for u in range(nodes):
            for s in range(states):
                sums.counts[share, u, s] = total(load(scratch.pairs, (u, s))) * table[u, s]


@kernel
def gather(sums: Sums, seams: NDArray[np.int64]) -> tuple[float, bool, bool]:
    """Add all shares into the first. Returns the log-likelihood, any suspects, and whether all seams hold.

    A seam is (probe, lane, probe, lane): one row as the pieces before and after a cut computed it.
    If they agree, the margins were long enough to forget their guesses, and the pieces are exact.
    """
    for share in range(1, len(sums.counts)):
        sums.log_likelihood[0] += sums.log_likelihood[share]
        for totals in (sums.counts, sums.statistics):
            for i in range(totals.shape[1]):
                for j in range(totals.shape[2]):
                    totals[0, i, j] += totals[share, i, j]
    suspects, holds = 0, True
    for t in range(len(sums.suspects)):
        suspects |= sums.suspects[t]
    for seam in range(len(seams)):
        for side in range(2):
            for u in range(sums.probed.shape[1]):
                before = sums.probed[2 * seams[seam, 0] + side, u, seams[seam, 1]]
                after = sums.probed[2 * seams[seam, 2] + side, u, seams[seam, 3]]
                holds &= abs(before - after) <= SEAM_TOLERANCE * before
    return sums.log_likelihood[0], suspects != 0, holds


@kernel
def fill_densities(address: int, parameters: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    call_densities(address, (parameters, rows, gaps, out))


@kernel
def add_statistics(
    address: int, parameters: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats
) -> None:
    call_statistics(address, (parameters, rows, gaps, weights, out))
