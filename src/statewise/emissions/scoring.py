"""A family's log-density and its derivatives where the parameters vary by row: compiled, or else numerical.

``linked`` is (states, parameters, rows), on the scale of the links. ``block`` holds the values, their
transforms and the known values. The derivatives are those of `kernels.scores`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.emissions.family import KNOWN_DEFAULTS, Family
from statewise.errors import InputError
from statewise.parameters.links import LINKS

DIFFERENCE_STEP = 1e-5  # of a parameter's unit, for central differences


def natural(family: Family, linked: Sequence[Any] | Floats) -> list[Floats]:
    """The parameters in their own units, from one linked array for each."""
    links = [LINKS[name] for name in family.parameters.values()]
    return [link.inverse(np.clip(values, -link.limit, link.limit)) for link, values in zip(links, linked, strict=True)]


def known_in(family: Family, known_values: np.ndarray) -> dict[str, Floats]:
    """The keyword arguments of the family's methods, from `Inputs.known_values`."""
    given = known_values.dtype.names or ()
    known = {}
    for name in family.known:
        if name in given:
            known[name] = known_values[name]
        elif name in KNOWN_DEFAULTS:
            known[name] = np.full(len(known_values), KNOWN_DEFAULTS[name])
        else:
            raise InputError(f"The family {family.name!r} needs each row's {name!r}.")
    return known


def complete_rows(family: Family, inputs: Inputs) -> np.ndarray:
    """Whether each row has a value, and all that the family takes as known."""
    complete = ~np.isnan(inputs.values[:, 0])
    for values in known_in(family, inputs.known_values).values():
        complete &= ~np.isnan(values)
    return complete


def start_values(family: Family, x: Floats, known_values: np.ndarray) -> Floats:
    """The family's start for these values, linked."""
    links = [LINKS[name] for name in family.parameters.values()]
    with np.errstate(divide="ignore"):
        pairs = zip(links, family.start(x, **known_in(family, known_values)), strict=True)
        return np.array([np.clip(link.forward(float(value)), -link.limit, link.limit) for link, value in pairs])


def log_densities(family: Family, linked: Floats, block: Floats) -> Floats:
    """The log-densities (states, rows). That of a missing value is 0."""
    out = np.empty((len(linked), block.shape[1]))
    if family.kernels:
        family.kernels.log_densities_by_row(linked, block, out)
        return out
    known = dict(zip(family.known, block[len(block) - len(family.known) :], strict=True))
    with np.errstate(all="ignore"):
        out[:] = family.log_density(block[0], *natural(family, linked.swapaxes(0, 1)), **known)
    out[:, np.isnan(block[0])] = 0
    if not out.max() < np.inf:  # NaN fails this comparison too
        value = block[0, np.isfinite(np.maximum(out, 0)).all(axis=0).argmin()]
        raise InputError(f"The log_density of the family {family.name!r} is NaN or infinite at {value:g}.")
    return out


def derivatives(family: Family, linked: Floats, block: Floats, weights: Floats, units: Floats) -> Floats:
    """Each row's weight and its weighted derivatives, as (states, 1 + derivatives, rows)."""
    states, count, rows = linked.shape
    out = np.empty((states, 1 + count + count * (count + 1) // 2, rows))
    if family.kernels:
        family.kernels.derivatives_by_row(linked, block, weights, out)
        return out
    steps = np.diag(DIFFERENCE_STEP * units)[:, :, None]
    with np.errstate(invalid="ignore"):
        rises = [log_densities(family, linked + s, block) - log_densities(family, linked - s, block) for s in steps]
    scores = np.nan_to_num(np.stack(rises, axis=1), posinf=0, neginf=0) / (2 * DIFFERENCE_STEP * units[:, None])
    # The outer product of the scores stands in for the information.
    first, second = upper_triangle(count)
    out[:, 0] = 1
    out[:, 1 : 1 + count] = scores
    out[:, 1 + count :] = scores[:, first] * scores[:, second]
    return out * (weights * ~np.isnan(block[0]))[:, None]


@cache
def upper_triangle(size: int) -> tuple[Integers, ...]:
    """The rows and the columns of the entries in a matrix's upper triangle."""
    return np.triu_indices(size)


@cache
def unpacking(size: int) -> Integers:
    """Where each entry of a symmetric matrix lies in its upper triangle."""
    places = np.zeros((size, size), np.int64)
    places[upper_triangle(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(places, places.T)
