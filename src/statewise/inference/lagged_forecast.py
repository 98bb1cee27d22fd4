"""Forecasts of a model with lags, whose rows ahead depend on the whole path of states.

They set out from the last rows that are complete, and go through any gap at the end of the sequence.
"""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import turns_of
from statewise.data.inputs import Inputs, shifted
from statewise.data.sequences import offsets_of
from statewise.emissions.protocols import Emission, as_block
from statewise.errors import InputError
from statewise.inference.applied import Applied
from statewise.inference.predictive import Band, real_means
from statewise.inference.simulation import Recycling, walk
from statewise.parameters.links import softmax, wrapped
from statewise.transitions.chain import Chain

PATHS = 20_000


def intervals(applied: Applied, future: Inputs, tails: tuple[float, float]) -> Band:
    """Quantiles of seeded simulations. The means are exact where they are linear in the past."""
    chain, emission, data, inputs = applied.chain, applied.emission, applied.data, applied.inputs
    pasts, steps = shifted(inputs.past, inputs.values), future.n_rows // len(data)
    ends = _complete_ends(applied, pasts)
    filtered = applied.filtered if (ends == data.offsets[1:]).all() else _up_to(applied, ends).filtered
    found = []
    for index, (end, now) in enumerate(zip(ends, np.exp(filtered.log_nodes), strict=True)):
        gap = inputs.take(slice(end, data.offsets[index + 1]))
        own = future.take(slice(index * steps, (index + 1) * steps))
        ahead = Inputs(*map(np.concatenate, zip(gap, own, strict=True)))
        is_exact = emission.linear and np.isnan(gap.values).all() and np.isnan(gap.known_state).all()
        means = _exact_means(chain, emission, now, pasts[end - 1], ahead) if is_exact else None
        found.append(_simulated(chain, emission, now, pasts[end - 1], ahead, tails, means)[:, gap.n_rows :])
    return Band(*np.concatenate(found, axis=1))


def _complete_ends(applied: Applied, pasts: Floats) -> Integers:
    data = applied.data
    complete = np.where(np.isnan(pasts).any(axis=(1, 2)), 0, np.arange(1, data.n_rows + 1))
    ends = np.maximum.reduceat(complete, data.offsets[:-1])
    if not ends.all():
        raise InputError(
            f"A forecast with lag {applied.emission.lag} needs that many complete rows in a row, "
            f"which the sequence that ends at {data.place(data.offsets[ends.argmin() + 1] - 1)} lacks."
        )
    return ends


def _up_to(applied: Applied, ends: Integers) -> Applied:
    data = applied.data
    rows = np.flatnonzero(np.arange(data.n_rows) < ends.repeat(data.lengths))
    shorter = data.with_rows(rows, offsets_of(ends - data.offsets[:-1]), data.names)
    return applied.on(shorter, applied.inputs.take(rows))


def _repeated(ahead: Inputs, step: int, past: Floats) -> Inputs:
    row = (np.broadcast_to(part[step], (len(past), *part.shape[1:])) for part in ahead)
    return Inputs(*row)._replace(past=past)


def _exact_means(chain: Chain, emission: Emission, now: Floats, past: Floats, ahead: Inputs) -> Floats:
    """Carries E[past, and being in a node], which is closed under a step."""
    moments, means = now[:, None, None] * past, []
    for step, features in enumerate(chain.features(ahead)):
        matrix = chain.node_matrix(features)[:-1]
        now, moments = now @ matrix, np.tensordot(matrix, moments, (0, 0))
        expected = _repeated(ahead, step, moments / np.maximum(now, 1e-300)[:, None, None])
        rows = now[:, None] * emission.mean(chain.emits, expected)
        moments = shifted(moments, rows.real)
        means.append(rows.sum(axis=0))
    return real_means(np.array(means), turns_of(emission.domains))


def _simulated(
    chain: Chain, emission: Emission, now: Floats, past: Floats, ahead: Inputs, tails: tuple[float, float],
    means: Floats | None,
) -> Floats:  # fmt: skip
    """(3, steps, columns). A row that is partly seen keeps its cells, and weighs the paths by them."""
    rng, turns, summary = Recycling(0), turns_of(emission.domains), np.empty((3, *ahead.values.shape))
    nodes, past = np.arange(len(now)).repeat(rng.multinomial(PATHS, now / now.sum())), past[None].repeat(PATHS, axis=0)
    ranks = np.ceil(np.multiply(tails, PATHS)).astype(np.int64) - 1
    for step, seen in enumerate(ahead.values):
        nodes = walk(chain, ahead.take(slice(step, step + 1)), nodes, rng)[:, 0]
        states, inputs = chain.emits.take(nodes), _repeated(ahead, step, past)
        rows = emission.sample(states, inputs, rng)
        centre = real_means(emission.mean(states, inputs).mean(axis=0), turns) if means is None else means[step]
        if not (np.isnan(seen).all() and np.isnan(ahead.known_state[step])):
            rows = np.where(np.isnan(seen), rows, seen)
            chosen = rng.choice(PATHS, PATHS, p=_weights(emission, states, inputs, rows))
            nodes, past, rows = nodes[chosen], past[chosen], rows[chosen]
        unrolled = rows if np.isnan(turns).all() else centre + wrapped(rows - centre, turns)
        summary[:, step] = centre, *(np.partition(unrolled.T, rank)[:, rank] for rank in ranks)
        past = shifted(past, rows)
    return wrapped(summary, turns)


def _weights(emission: Emission, states: Integers, seen: Inputs, rows: Floats) -> Floats:
    """By path: the density of what was seen, given the cells that were drawn to complete the row."""
    drawn = seen._replace(values=np.where(np.isnan(seen.values), rows, np.nan), known_state=np.full(PATHS, np.nan))
    whole, part = (emission.log_densities(as_block(emission.features(i))) for i in (seen.with_values(rows), drawn))
    return softmax(whole[states, np.arange(PATHS)] - part[states, np.arange(PATHS)])
