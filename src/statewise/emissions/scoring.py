"""A family's log-density and its derivatives where the parameters vary by row: compiled, or else numerical.

``linked`` is (states, parameters, rows), on the scale of the links. ``block`` holds the values and their
transforms. The derivatives are those of `kernels.scores`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.family import Family
from statewise.errors import InputError
from statewise.parameters.links import LINKS

STEP = 1e-5  # of a parameter's unit, for central differences


def natural(family: Family, linked: Sequence[Any] | Floats) -> list[Floats]:
    """From one linked array per parameter."""
    links = [LINKS[name] for name in family.parameters.values()]
    return [link.inverse(np.clip(values, -link.limit, link.limit)) for link, values in zip(links, linked, strict=True)]


def log_densities(family: Family, linked: Floats, block: Floats) -> Floats:
    out = np.empty((len(linked), block.shape[1]))
    if family.kernels:
        family.kernels.log_densities_by_row(linked, block, out)
        return out
    with np.errstate(all="ignore"):
        out[:] = family.log_density(block[0], *natural(family, linked.swapaxes(0, 1)))
    out[:, np.isnan(block[0])] = 0
    if not out.max() < np.inf:
        value = block[0, np.isfinite(np.maximum(out, 0)).all(axis=0).argmin()]
        raise InputError(f"The log_density of the family {family.name!r} is NaN or infinite at {value:g}.")
    return out


def derivatives(family: Family, linked: Floats, block: Floats, weights: Floats, units: Floats) -> Floats:
    """(states, 1 + derivatives, rows): each row's weight, and its weighted derivatives."""
    states, count, rows = linked.shape
    out = np.empty((states, 1 + count + count * (count + 1) // 2, rows))
    if family.kernels:
        family.kernels.derivatives_by_row(linked, block, weights, out)
        return out
    steps = np.diag(STEP * units)[:, :, None]
    with np.errstate(invalid="ignore"):
        rises = [log_densities(family, linked + s, block) - log_densities(family, linked - s, block) for s in steps]
    scores = np.nan_to_num(np.stack(rises, axis=1), posinf=0, neginf=0) / (2 * STEP * units[:, None])
    first, second = upper_triangle(count)
    out[:, 0], out[:, 1 : 1 + count], out[:, 1 + count :] = 1, scores, scores[:, first] * scores[:, second]
    return out * (weights * ~np.isnan(block[0]))[:, None]


@cache
def upper_triangle(size: int) -> tuple[Integers, ...]:
    return np.triu_indices(size)


@cache
def unpacking(size: int) -> Integers:
    """Where each entry of a symmetric matrix lies in its upper triangle."""
    places = np.zeros((size, size), np.int64)
    places[upper_triangle(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(places, places.T)
