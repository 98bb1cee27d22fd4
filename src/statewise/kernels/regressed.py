"""The kernels of a family whose location alone is linear in some regressors.

Rows are the family's features, a constant, and the regressors. A state has the family's parameters and then a slope
for each regressor. Its statistics are its weight, the gradient, and the upper triangle of the information.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from llvmlite import ir
from numba import carray, types
from numba.core import cgutils

from statewise.basics.arrays import Floats
from statewise.kernels.compiling import Callback, densities_callback, inlined, specialised, statistics_callback
from statewise.kernels.family_kernels import FamilyKernels, triple
from statewise.kernels.vectors import LANES, add_where, at_most, fill, intrinsic, load, store, total, where, zeros_like

TILE_ROWS = 512  # rows at a time
TILE_LINES = 4  # the location's score, and its information with each of up to three parameters
family: Any = None  # bound in each copy of the templates below
N_PARAMETERS = 0  # likewise: the number of the family's parameters


@cache
def regressed(kernels: FamilyKernels, count: int) -> tuple[Callback, Callback]:
    """The callbacks for the densities and the statistics of a family with ``count`` parameters."""
    names = {"family": kernels.function, "N_PARAMETERS": count}
    densities, statistics = (specialised(template, kernels.label, **names) for template in (_densities, _statistics))
    return densities_callback(densities), statistics_callback(statistics)


@intrinsic
def _on_the_stack(typing: Any) -> Any:
    """Room for a tile, since a kernel cannot allocate."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, ir.DoubleType(), size=TILE_LINES * TILE_ROWS)

    return types.CPointer(types.float64)(), generate


@inlined
def _locate(intercept: float, slopes: Floats, design: Floats, first: int, count: int, out: Floats) -> None:
    """Fill the first line of ``out`` with the location in ``count`` rows from ``first``."""
    for r in range(0, count, LANES):
        location = fill(intercept)
        for a in range(len(slopes)):
            location = location + slopes[a] * load(design, (a, first + r))
        store(out, (0, r), location)


@inlined
def _place(size: int, a: int, b: int) -> int:
    """The place among the statistics of entry (a, b) of the information of ``size`` parameters, for a <= b."""
    return 1 + size + a * size - a * (a - 1) // 2 + b - a


def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density in one state to ``out``."""
    tile = carray(_on_the_stack(), (TILE_LINES, TILE_ROWS))
    first_regressor = len(rows) - len(own) + N_PARAMETERS
    values = rows[: first_regressor - 1]
    second = fill(own[min(1, N_PARAMETERS - 1)])
    third = fill(own[N_PARAMETERS - 1])
    for first in range(0, rows.shape[1], TILE_ROWS):
        count = min(TILE_ROWS, rows.shape[1] - first)
        _locate(own[0], own[N_PARAMETERS:], rows[first_regressor:], first, count, tile)
        for r in range(0, count, LANES):
            row = triple(values, first + r)
            found = where(at_most(row[0], row[0]), family(row, (load(tile, (0, r)), second, third))[0], 0.0)
            store(out, (first + r,), load(out, (first + r,)) + found)


def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add the weighted rows to one state's statistics in ``out``."""
    tile = carray(_on_the_stack(), (TILE_LINES, TILE_ROWS))
    first_regressor = len(rows) - len(own) + N_PARAMETERS
    size = len(own)
    values = rows[: first_regressor - 1]
    second = fill(own[min(1, N_PARAMETERS - 1)])
    third = fill(own[N_PARAMETERS - 1])
    mass = fill(0.0)
    sums = zeros_like(family((second, second, third), (second, second, third))[1])
    for first in range(0, rows.shape[1], TILE_ROWS):
        count = min(TILE_ROWS, rows.shape[1] - first)
        _locate(own[0], own[N_PARAMETERS:], rows[first_regressor:], first, count, tile)
        for r in range(0, count, LANES):
            row = triple(values, first + r)
            weight = load(weights, (first + r,))
            is_counted = at_most(row[0], row[0]) & ~at_most(weight, 0.0)
            derivatives = family(row, (load(tile, (0, r)), second, third))[1]
            mass = mass + where(is_counted, weight, 0.0)
            sums = add_where(is_counted, sums, weight, derivatives)
            store(tile, (0, r), where(is_counted, weight * derivatives[0], 0.0))
            for n in range(N_PARAMETERS):
                store(tile, (1 + n, r), where(is_counted, weight * derivatives[N_PARAMETERS + n], 0.0))
        _add_slopes(tile, rows[first_regressor:], first, count, N_PARAMETERS, out)
    out[0] += total(mass)
    for a in range(N_PARAMETERS):
        out[1 + a] += total(sums[a])
        for b in range(a, N_PARAMETERS):
            out[_place(size, a, b)] += total(sums[_place(N_PARAMETERS, a, b) - 1])


@inlined
def _add_slopes(tile: Floats, design: Floats, first: int, count: int, others: int, out: Floats) -> None:
    """Add the slopes' gradient and information to ``out``.

    ``tile`` has each row's score of the location, and then its information with each of the ``others``.
    """
    size = others + len(design)
    for a in range(len(design)):
        for line in range(1 + others):
            sums = fill(0.0)
            for r in range(0, count, LANES):
                sums = sums + load(tile, (line, r)) * load(design, (a, first + r))
            out[_place(size, line - 1, others + a) if line else 1 + others + a] += total(sums)
        for b in range(a, len(design)):
            sums = fill(0.0)
            for r in range(0, count, LANES):
                sums = sums + load(tile, (1, r)) * load(design, (a, first + r)) * load(design, (b, first + r))
            out[_place(size, others + a, others + b)] += total(sums)
