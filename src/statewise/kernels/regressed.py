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

TILE, LINES = 512, 4
family: Any = None  # bound in each copy of the templates below
COUNT = 0  # likewise: the family's parameters


@cache
def regressed(kernels: FamilyKernels, count: int) -> tuple[Callback, Callback]:
    names = {"family": kernels.function, "COUNT": count}
    densities, statistics = (specialised(template, kernels.label, **names) for template in (_densities, _statistics))
    return densities_callback(densities), statistics_callback(statistics)


@intrinsic
def _on_the_stack(typing: Any) -> Any:
    """Room for a tile, since a kernel cannot allocate."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, ir.DoubleType(), size=LINES * TILE)

    return types.CPointer(types.float64)(), generate


@inlined
def _locate(intercept: float, slopes: Floats, design: Floats, first: int, count: int, out: Floats) -> None:
    for r in range(0, count, LANES):
        location = fill(intercept)
        for a in range(len(slopes)):
            location = location + slopes[a] * load(design, (a, first + r))
        store(out, (0, r), location)


@inlined
def _place(size: int, a: int, b: int) -> int:
    """Of an entry of the information among the statistics."""
    return 1 + size + a * size - a * (a - 1) // 2 + b - a


def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    tile, edge = carray(_on_the_stack(), (LINES, TILE)), len(rows) - len(own) + COUNT
    values, second, third = rows[: edge - 1], fill(own[min(1, COUNT - 1)]), fill(own[COUNT - 1])
    for first in range(0, rows.shape[1], TILE):
        count = min(TILE, rows.shape[1] - first)
        _locate(own[0], own[COUNT:], rows[edge:], first, count, tile)
        for r in range(0, count, LANES):
            row = triple(values, first + r)
            found = where(at_most(row[0], row[0]), family(row, (load(tile, (0, r)), second, third))[0], 0.0)
            store(out, (first + r,), load(out, (first + r,)) + found)


def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    tile, edge, size = carray(_on_the_stack(), (LINES, TILE)), len(rows) - len(own) + COUNT, len(own)
    values, second, third = rows[: edge - 1], fill(own[min(1, COUNT - 1)]), fill(own[COUNT - 1])
    mass, sums = fill(0.0), zeros_like(family((second, second, third), (second, second, third))[1])
    for first in range(0, rows.shape[1], TILE):
        count = min(TILE, rows.shape[1] - first)
        _locate(own[0], own[COUNT:], rows[edge:], first, count, tile)
        for r in range(0, count, LANES):
            row, weight = triple(values, first + r), load(weights, (first + r,))
            counts = at_most(row[0], row[0]) & ~at_most(weight, 0.0)
            derivatives = family(row, (load(tile, (0, r)), second, third))[1]
            mass, sums = mass + where(counts, weight, 0.0), add_where(counts, sums, weight, derivatives)
            store(tile, (0, r), where(counts, weight * derivatives[0], 0.0))
            for n in range(COUNT):
                store(tile, (1 + n, r), where(counts, weight * derivatives[COUNT + n], 0.0))
        _add_slopes(tile, rows[edge:], first, count, COUNT, out)
    out[0] += total(mass)
    for a in range(COUNT):
        out[1 + a] += total(sums[a])
        for b in range(a, COUNT):
            out[_place(size, a, b)] += total(sums[_place(COUNT, a, b) - 1])


@inlined
def _add_slopes(tile: Floats, design: Floats, first: int, count: int, others: int, out: Floats) -> None:
    """``tile`` has each row's score of the location, and then its information with each of the ``others``."""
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
