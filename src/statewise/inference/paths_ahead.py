"""Paths drawn from the end of the data: for joint forecasts, and for any with lags, where whole paths matter.

They set out from the last rows that are complete, and go through any gap at the end of the sequence. If those rows
lie far back, the paths set out later, with each missing cell of their past replaced by the value before it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import turns_of
from statewise.data.inputs import Inputs, last_seen_after, shifted
from statewise.data.sequences import offsets_of
from statewise.emissions.protocols import Emission, as_block
from statewise.errors import InputError
from statewise.inference import gaussian_paths
from statewise.inference.applied import Applied
from statewise.inference.baseline import BaselineApplied
from statewise.inference.predictive import Band, real_means
from statewise.inference.simulation import Recycling, walk
from statewise.parameters.links import softmax, wrapped
from statewise.transitions.chain import Chain

PATHS = 20_000  # that are drawn for each sequence
RUN_IN = 50  # rows, over which paths forget that they set out from carried values


class _Origin(NamedTuple):
    """Where one sequence's paths set out."""

    now: Floats  # the probability of each node
    past: Floats
    ahead: Inputs  # the gap, and then the future
    gap: int

    @property
    def is_unseen(self) -> bool:
        """Whether the gap holds no value and no known state."""
        return bool(np.isnan(self.ahead.values).all() and np.isnan(self.ahead.known_state).all())


def _origins(applied: Applied, future: Inputs) -> Iterator[_Origin]:
    """Where the paths of each sequence set out. ``future`` holds equally many empty rows for each."""
    data = applied.data
    inputs = applied.inputs
    pasts = shifted(inputs.past, inputs.values)
    steps = future.n_rows // len(data)
    after = inputs._replace(past=pasts, last_seen=last_seen_after(inputs.past, inputs.last_seen))
    carried = after.carried_past(applied.emission.lag)
    ends = _starting_ends(applied, pasts, carried)
    filtered = applied.filtered if (ends == data.offsets[1:]).all() else _up_to(applied, ends).filtered
    for index, (end, now) in enumerate(zip(ends, np.exp(filtered.log_nodes), strict=True)):
        gap = inputs.take(slice(end, data.offsets[index + 1]))
        own = future.take(slice(index * steps, (index + 1) * steps))
        yield _Origin(now, carried[end - 1], _joined([gap, own]), gap.n_rows)


def intervals(applied: Applied, future: Inputs, tails: tuple[float, float]) -> Band:
    """The means, and quantiles that are at least about as precise as those of `PATHS` drawn paths."""
    origins = list(_origins(applied, future))
    steps = future.n_rows // len(origins)
    bands = np.full((len(origins), 3, steps, applied.emission.n_columns), np.nan)
    for members in _gaussian_batches(applied, origins, tails):
        batch = [origins[index] for index in members]
        nodes = np.array([origin.now for origin in batch])
        pasts = np.array([origin.past for origin in batch])
        ahead = _joined([origin.ahead for origin in batch])
        found = gaussian_paths.bands(applied.chain, applied.emission, nodes, pasts, ahead, tails, PATHS)
        bands[members] = found[:, :, -steps:]
    # What is still open comes from drawn rows.
    for band, origin in zip(bands, origins, strict=True):
        is_open = np.isnan(band)
        if is_open.any():
            open_steps = np.flatnonzero(is_open.any(axis=(0, 2)))
            end = open_steps[-1] + 1
            needed = origin._replace(ahead=origin.ahead.take(slice(origin.gap + end)))
            np.copyto(band[:, :end], _band(applied, needed, tails), where=is_open[:, :end])
    return Band(*np.concatenate(bands, axis=1))


def _gaussian_batches(applied: Applied, origins: list[_Origin], tails: tuple[float, float]) -> Iterator[list[int]]:
    """The sequences whose future is Gaussian along each path of states, in batches with equally long gaps."""
    size = gaussian_paths.batch_size(applied.chain, applied.emission, tails, PATHS)
    if not size:
        return
    by_gap = defaultdict(list)
    for index, origin in enumerate(origins):
        if origin.is_unseen:
            by_gap[origin.gap].append(index)
    for members in by_gap.values():
        for first in range(0, len(members), size):
            yield members[first : first + size]


def _joined(parts: Sequence[Inputs]) -> Inputs:
    return Inputs(*map(np.concatenate, zip(*parts, strict=True)))


def _band(applied: Applied, origin: _Origin, tails: tuple[float, float]) -> Floats:
    """(3, steps, columns): the means and both ends, from seeded paths. Means that are linear in the past are exact."""
    emission = applied.emission
    turns = turns_of(emission.domains)
    means = None
    if emission.linear and origin.is_unseen:
        means = _exact_means(applied.chain, emission, origin)
    ranks = np.ceil(np.multiply(tails, PATHS)).astype(np.int64) - 1
    summary = []
    for step, (states, inputs, rows) in enumerate(_walked(applied, origin, PATHS, Recycling(seed=0))):
        centre = real_means(emission.mean(states, inputs).mean(axis=0), turns) if means is None else means[step]
        unrolled = rows if np.isnan(turns).all() else centre + wrapped(rows - centre, turns)
        summary.append([centre, *(np.partition(unrolled.T, rank)[:, rank] for rank in ranks)])
    return wrapped(np.swapaxes(summary, 0, 1), turns)


def covariances(applied: Applied, future: Inputs, columns: Sequence[str]) -> dict[str, Floats]:
    """The covariance of each pair of the columns that are neither symbols nor angles, by sequence and step."""
    numbers = [c for c, domain in enumerate(applied.emission.domains) if not (domain.alphabet or domain.circular)]
    found = np.array([np.atleast_2d(np.cov(rows.T)) for rows in _draws_by_step(applied, future)])
    return {f"cov({columns[a]}, {columns[b]})": found[:, a, b] for a, b in combinations_with_replacement(numbers, 2)}


def _draws_by_step(applied: Applied, future: Inputs) -> Iterator[Floats]:
    """The rows of seeded paths, for each step of each sequence in turn."""
    if isinstance(applied, BaselineApplied):
        for _, rows in applied.futures(future, PATHS, np.random.default_rng(0)):
            yield rows
        return
    for origin in _origins(applied, future):
        for _, _, rows in _walked(applied, origin, PATHS, np.random.default_rng(0)):
            yield rows


def drawn(applied: Applied, future: Inputs, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """``count`` futures of each sequence: the states (sequences, paths, steps), and the rows."""
    if isinstance(applied, BaselineApplied):
        return applied.drawn(future, count, rng)
    emissions = []
    rows = []
    for origin in _origins(applied, future):
        own_emissions, _, own_rows = zip(*_walked(applied, origin, count, rng), strict=True)
        emissions.append(own_emissions)
        rows.append(own_rows)
    return applied.emission_states[np.array(emissions).swapaxes(1, 2)], np.array(rows).swapaxes(1, 2)


def _starting_ends(applied: Applied, pasts: Floats, carried: Floats) -> Integers:
    """For each sequence, the end of the rows from which its paths set out. ``pasts`` are those after each row."""
    data = applied.data
    firsts = data.offsets[:-1]
    row_ends = np.arange(1, data.n_rows + 1)
    can_start = ~np.isnan(carried).any(axis=(1, 2))
    earliest = np.minimum.reduceat(np.where(can_start, row_ends, data.n_rows + 1), firsts)
    lacking = earliest > data.offsets[1:]
    if lacking.any():
        raise InputError(
            f"A forecast with lag {applied.emission.lag} needs that many rows from each column's first value on, "
            f"which the sequence that ends at {data.place(data.offsets[lacking.argmax() + 1] - 1)} lacks."
        )
    last_complete = np.maximum.reduceat(np.where(np.isnan(pasts).any(axis=(1, 2)), 0, row_ends), firsts)
    last_values = np.maximum.reduceat(np.where(np.isnan(applied.inputs.values), 0, row_ends[:, None]), firsts)
    run_in = last_values.min(axis=1) - applied.emission.lag - RUN_IN
    return np.maximum(last_complete, np.maximum(earliest, run_in))


def _up_to(applied: Applied, ends: Integers) -> Applied:
    """The model applied to each sequence's rows before its place in ``ends``."""
    data = applied.data
    rows = np.flatnonzero(np.arange(data.n_rows) < ends.repeat(data.lengths))
    shorter = data.with_rows(rows, offsets_of(ends - data.offsets[:-1]), data.names)
    return applied.on(shorter, applied.inputs.take(rows))


def _repeated(ahead: Inputs, step: int, past: Floats) -> Inputs:
    """One row of ``ahead``, once with each of these pasts."""
    row = (np.broadcast_to(part[step], (len(past), *part.shape[1:])) for part in ahead)
    return Inputs(*row)._replace(past=past)


def _exact_means(chain: Chain, emission: Emission, origin: _Origin) -> Floats:
    """(steps, columns): the means after the gap, for an emission whose mean is linear in the past.

    It carries E[past, and being in a node], which is closed under a step. `gaussian_paths._moments_after` does the
    same for many sequences at once, but only for an emission that has a Gaussian form.
    """
    now, past, ahead, gap = origin
    moments = now[:, None, None] * past
    means = []
    for step, features in enumerate(chain.features(ahead)):
        matrix = chain.node_matrix(features)[:-1]
        now = now @ matrix
        moments = np.tensordot(matrix, moments, (0, 0))
        expected = _repeated(ahead, step, moments / np.maximum(now, 1e-300)[:, None, None])
        rows = now[:, None] * emission.mean(chain.emits, expected)
        moments = shifted(moments, rows.real)
        means.append(rows.sum(axis=0))
    return real_means(np.array(means), turns_of(emission.domains))[gap:]


def _walked(
    applied: Applied, origin: _Origin, count: int, rng: np.random.Generator
) -> Iterator[tuple[Integers, Inputs, Floats]]:
    """Each future step's emissions, inputs and rows. A row of the gap keeps its cells, and weighs the paths by them."""
    chain = applied.chain
    emission = applied.emission
    now, past, ahead, gap = origin
    nodes = np.arange(len(now)).repeat(rng.multinomial(count, now / now.sum()))
    past = past[None].repeat(count, axis=0)
    for step, seen in enumerate(ahead.values):
        nodes = walk(chain, ahead.take(slice(step, step + 1)), nodes, rng)[:, 0]
        states = chain.emits.take(nodes)
        inputs = _repeated(ahead, step, past)
        rows = emission.sample(states, inputs, rng)
        if step >= gap:
            yield states, inputs, rows
        elif not (np.isnan(seen).all() and np.isnan(ahead.known_state[step])):
            rows = np.where(np.isnan(seen), rows, seen)
            chosen = rng.choice(count, count, p=_weights(emission, states, inputs, rows))
            nodes = nodes[chosen]
            past = past[chosen]
            rows = rows[chosen]
        past = shifted(past, rows)


def _weights(emission: Emission, states: Integers, seen: Inputs, rows: Floats) -> Floats:
    """By path: the density of what was seen, given the cells that were drawn to complete the row."""
    completed = seen._replace(
        values=np.where(np.isnan(seen.values), rows, np.nan), known_state=np.full(len(rows), np.nan)
    )
    whole, part = (emission.log_densities(as_block(emission.features(i))) for i in (seen.with_values(rows), completed))
    return softmax(whole[states, np.arange(len(rows))] - part[states, np.arange(len(rows))])
