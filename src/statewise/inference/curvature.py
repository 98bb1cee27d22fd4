"""The observed information of a fit, by central differences of its gradient.

The offsets of one sequence do not meet those of another, so one change moves an offset of every sequence at once. That
shows how they follow the shared values, whose information is then taken with the offsets following.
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


class ValuePlaces(NamedTuple):
    """Places among a model's free values."""

    shared: Integers
    offsets: Integers  # (sequences, offsets of each), of the emission

    @classmethod
    def of(cls, chain: Chain, emission: Emission) -> ValuePlaces:
        owners = np.append(np.zeros(len(chain.free())), _owners(emission))
        by_owner = np.argsort(owners, kind="stable")
        shared, offsets = np.split(by_owner, [np.count_nonzero(owners == 0)])
        return cls(shared, offsets.reshape(int(owners.max(initial=1)), -1))

    @property
    def n_directions(self) -> int:
        """The number of central differences that the information takes."""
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
    """The derivatives of a fit by the free values that all sequences share, each in its unit."""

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
    layout = ValuePlaces.of(chain, emission)
    shared, offsets = layout
    if layout.n_directions > MAX_FREE_VALUES:
        raise InputError(
            f"The model has {layout.n_directions:,} free values, past the limit of {MAX_FREE_VALUES:,} for the "
            "observed information. Use method='bootstrap'."
        )
    count = len(free.centre)

    def at(shift: Floats) -> Floats:
        """The gradient and then the reported quantities, with the free values shifted by so many units."""
        try:
            model = free.at(free.centre + shift * free.units)
        except InputError:  # a covariance at the edge of what is positive definite
            return np.zeros(count + len(reported(chain, emission)))
        return np.append(free.gradient(*model, trainer.expectation, trainer.regularisation)[1], reported(*model))

    def change(places: Integers, followers: Floats | float = 0.0) -> Floats:
        """The slopes of what `at` gives, as the values at these places move and the offsets follow."""
        shift = np.zeros(count)
        shift[offsets] = STEP * followers
        shift[places] = STEP
        with np.errstate(invalid="ignore"):
            return (at(shift) - at(-shift)) / (2 * STEP)

    changes = np.column_stack([change(place) for place in shared])
    curvatures = -changes[shared].diagonal()
    if offsets.size:
        is_fitted = ~np.isin(offsets, trainer.held)
        own = -np.column_stack([change(places) for places in offsets.T])[offsets]
        are_both_fitted = is_fitted[:, :, None] & is_fitted[:, None, :]
        following = _inverse(_symmetric(own) * are_both_fitted) @ changes[offsets]
        changes = np.column_stack([change(place, following[:, :, n]) for n, place in enumerate(shared)])
    slopes = np.nan_to_num(changes[count:], nan=0, posinf=0, neginf=0)
    slopes[:, np.isin(shared, trainer.held)] = 0
    return Curvature(
        places=shared,
        gradient=at(np.zeros(count))[shared],
        curvatures=curvatures,
        information=-_symmetric(changes[shared]),
        slopes=slopes,
    )


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def _inverse(informations: Floats) -> Floats:
    """The inverse of each matrix, in the directions that it bounds."""
    strengths, directions = np.linalg.eigh(informations)
    variances = np.divide(1, strengths, out=np.zeros(strengths.shape), where=strengths > FLAT)
    return (directions * variances[:, None, :]) @ directions.mT
