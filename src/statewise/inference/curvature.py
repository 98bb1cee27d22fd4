"""The observed information of a fit, by central differences of its gradient.

The offsets of one sequence do not meet those of another. So one change moves an offset of every sequence at once, and
the offsets are then eliminated sequence by sequence. The work does not grow with the square of their number.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_FREE_VALUES
from statewise.emissions.abilities import WithOffsets
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.baum_welch import Trainer
from statewise.inference.free_values import FreeValues
from statewise.transitions.chain import Chain

STEP = 1e-5  # of a free value's unit
FLAT = 0.05  # information per unit squared, below which the data hardly bounds a value: it lies at a limit


class Layout(NamedTuple):
    """Places among a model's free values."""

    shared: Integers
    offsets: Integers  # (sequences, offsets of each), of the emission

    @classmethod
    def of(cls, chain: Chain, emission: Emission) -> Layout:
        owners = np.append(np.zeros(len(chain.free())), _owners(emission))
        by_owner = np.argsort(owners, kind="stable")
        shared, offsets = np.split(by_owner, [np.count_nonzero(owners == 0)])
        return cls(shared, offsets.reshape(int(owners.max(initial=1)), -1))

    @property
    def n_directions(self) -> int:
        return len(self.shared) + self.offsets.shape[1]


def _owners(emission: Emission) -> Floats:
    """For each free value, the sequence whose offset it is, counted from 1. A shared value gets 0."""
    if not isinstance(emission, WithOffsets):
        return np.zeros(len(emission.free()[0]))
    without = emission.with_offsets(np.zeros).free()[0]
    spreads = emission.with_offsets(np.ones).free()[0]
    numbered = emission.with_offsets(lambda shape: np.arange(1, shape[-1] + 1)).free()[0]
    return np.divide(numbered, spreads, out=np.zeros(len(spreads)), where=spreads != without).round()


class Curvature(NamedTuple):
    """By the free values that all sequences share, each in its unit."""

    places: Integers  # among all free values
    gradient: Floats
    curvatures: Floats  # the information on each value, if all others were known
    information: Floats  # with the offsets of sequences unknown
    slopes: Floats  # (reported quantities, values)


def curvature(
    chain: Chain, emission: Emission, trainer: Trainer, reported: Callable[[Chain, Emission], Floats]
) -> Curvature:
    """The curvature at this model, with the slopes of what ``reported`` gives."""
    free = FreeValues(chain, emission)
    shared, offsets = layout = Layout.of(chain, emission)
    if layout.n_directions > MAX_FREE_VALUES:
        raise InputError(
            f"The model has {layout.n_directions:,} free values, past the limit of {MAX_FREE_VALUES:,} for the "
            "observed information. Use method='bootstrap'."
        )
    count = len(free.centre)

    def at(places: Integers, step: float) -> Floats:
        values = free.centre.copy()
        values[places] += step * free.units[places]
        try:
            model = free.at(values)
        except InputError:  # a covariance at the edge of what is positive definite
            return np.zeros(count + len(reported(chain, emission)))
        return np.append(free.gradient(*model, trainer.expectation, trainer.regularisation)[1], reported(*model))

    directions = [*shared[:, None], *offsets.T]
    with np.errstate(invalid="ignore"):
        changes = np.column_stack([at(places, STEP) - at(places, -STEP) for places in directions]) / (2 * STEP)
    by_shared, by_offsets = np.hsplit(changes, [len(shared)])
    information = -_symmetric(by_shared[shared])
    is_fitted = ~np.isin(offsets, trainer.held)
    own = -_symmetric(by_offsets[offsets]) * is_fitted[:, :, None] * is_fitted[:, None, :]
    lost = _lost_to_offsets(own, -by_shared[offsets])
    slopes = np.nan_to_num(by_shared[count:], nan=0, posinf=0, neginf=0)
    slopes[:, np.isin(shared, trainer.held)] = 0
    return Curvature(shared, at(shared, 0.0)[shared], information.diagonal(), information - lost, slopes)


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def _lost_to_offsets(own: Floats, cross: Floats) -> Floats:
    """What the Schur complement takes off the information of the shared values.

    ``own`` (sequences, offsets, offsets) is each sequence's information, and ``cross`` (sequences, offsets, shared)
    that with the shared values.
    """
    strengths, directions = np.linalg.eigh(own)
    weights = np.divide(1, strengths, out=np.zeros(strengths.shape), where=strengths > FLAT)
    along = (directions.mT @ cross) * np.sqrt(weights)[:, :, None]
    return np.tensordot(along, along, ((0, 1), (0, 1)))
