"""All the kernels of a family of one column, from one function of it.

That function takes two triples of vectors: a row (the value, then the family's transforms of it) and the
parameters on the scale of their links. Unused places repeat the last one. It returns the log-density and a
tuple of derivatives: a score per parameter, then the upper triangle of the expected information, by rows.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from statewise.basics.arrays import Floats
from statewise.kernels.compiling import densities_callback, inlined, kernel, specialised, statistics_callback
from statewise.kernels.vectors import LANES, Vector, add_where, at_most, fill, load, store, total, where, zeros_like

family: Any = None  # bound in each copy of the templates below


class FamilyKernels:
    """A decorator that makes a family's kernels from the function that this module describes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        label = function.__name__.strip("_")
        compiled = inlined(function)
        self.label = label
        self.function = compiled
        self.densities = densities_callback(specialised(_densities, label, family=compiled))
        self.statistics = statistics_callback(specialised(_statistics, label, family=compiled))
        self.log_densities_by_row = kernel(specialised(_log_densities_by_row, label, family=compiled))
        self.derivatives_by_row = kernel(specialised(_derivatives_by_row, label, family=compiled))


@inlined
def triple(lines: Floats, r: int) -> tuple[Vector, Vector, Vector]:
    """The vectors at row ``r`` of up to three lines. If there are fewer lines, the last is repeated."""
    last = len(lines) - 1
    return load(lines, (0, r)), load(lines, (min(1, last), r)), load(lines, (last, r))


@inlined
def _constant(own: Floats) -> tuple[Vector, Vector, Vector]:
    """One state's parameters as a triple of vectors, alike in every lane."""
    return fill(own[0]), fill(own[min(1, len(own) - 1)]), fill(own[-1])


def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density in one state to ``out``. A missing value, for which x <= x fails, adds 0."""
    linked = _constant(own)
    for r in range(0, rows.shape[1], LANES):
        row = triple(rows, r)
        store(out, (r,), load(out, (r,)) + where(at_most(row[0], row[0]), family(row, linked)[0], 0.0))


def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add one state's total weight to ``out[0]``, and its weighted derivatives to the rest."""
    linked = _constant(own)
    mass = fill(0.0)
    sums = zeros_like(family(linked, linked)[1])
    for r in range(0, rows.shape[1], LANES):
        row = triple(rows, r)
        weight = load(weights, (r,))
        is_counted = at_most(row[0], row[0]) & ~at_most(weight, 0.0)
        mass = mass + where(is_counted, weight, 0.0)
        sums = add_where(is_counted, sums, weight, family(row, linked)[1])
    out[0] += total(mass)
    for n in range(len(sums)):
        out[1 + n] += total(sums[n])


def _log_densities_by_row(linked: Floats, rows: Floats, out: Floats) -> None:
    """Fill ``out`` (states, rows) with log-densities, for parameters ``linked`` (states, parameters, rows)."""
    for j in range(len(linked)):
        own = linked[j]
        for r in range(0, rows.shape[1], LANES):
            row = triple(rows, r)
            store(out, (j, r), where(at_most(row[0], row[0]), family(row, triple(own, r))[0], 0.0))


def _derivatives_by_row(linked: Floats, rows: Floats, weights: Floats, out: Floats) -> None:
    """Fill ``out`` (states, 1 + derivatives, rows) with each row's terms of the statistics."""
    for j in range(len(linked)):
        own = linked[j]
        terms = out[j]
        for r in range(0, rows.shape[1], LANES):
            row = triple(rows, r)
            weight = load(weights, (j, r))
            is_counted = at_most(row[0], row[0]) & ~at_most(weight, 0.0)
            derivatives = family(row, triple(own, r))[1]
            store(terms, (0, r), where(is_counted, weight, 0.0))
            for n in range(len(derivatives)):
                store(terms, (1 + n, r), where(is_counted, weight * derivatives[n], 0.0))
