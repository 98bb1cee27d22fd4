"""Each column's robust scale, and the variance floor that follows from it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_SYMBOLS
from statewise.kernels.summary import CENTRE, MOVES, SPREAD, STEP, summarise

SAMPLED_ROWS = 2048  # from which the scales are measured
SAMPLED_RUN = 64  # rows are sampled in runs, which keeps steps and local order
FLOOR_FRACTION = 0.01  # of the typical step between rows, or of the spread if that is smaller
# While sizes are compared, that fraction is at least the first of these over the number of rows, up to the second.
LONE_ROW_FLOOR = 4
LARGEST_FLOOR_FRACTION = 0.15


class Scales(NamedTuple):
    """The scales of the data, with one value per column."""

    centres: Floats
    spreads: Floats
    resolutions: Floats  # the step of the grid that the values lie on, or 0
    floors: Floats  # the smallest variance a state may have


def sampled_rows(n_rows: int, most: int) -> Integers | slice:
    """All rows, or evenly spaced runs of them."""
    if n_rows <= most:
        return slice(None)
    firsts = np.arange(most // SAMPLED_RUN) * (n_rows - SAMPLED_RUN) // (most // SAMPLED_RUN - 1)
    return (firsts[:, None] + np.arange(SAMPLED_RUN)).ravel()


def telling_rows(columns: Iterable[Floats]) -> Integers:
    """The first row with each of a column's values if they are few, and otherwise with its least and greatest."""
    rows = [np.empty(0, np.int64)]
    for column in map(pd.Series, columns):
        is_few = column.iloc[sampled_rows(len(column), SAMPLED_ROWS)].nunique() < SAMPLED_ROWS / 4
        seen = column.dropna()
        if is_few:
            seen = seen.drop_duplicates()
        chosen = seen.index if is_few and len(seen) <= MAX_SYMBOLS else [seen.idxmin(), seen.idxmax()]
        rows.append(np.array(chosen, np.int64))
    return np.unique(np.concatenate(rows))


def measure(values: Floats, fallback: Floats | None = None, selecting: bool = False) -> Scales:
    """The scales of these values (rows, columns).

    ``fallback`` gives the spread of a column that is constant here. ``selecting`` says that models of different sizes
    will be compared, which raises the floors of short data.
    """
    summary = _summarise(values[sampled_rows(len(values), SAMPLED_ROWS)])
    if len(values) > SAMPLED_ROWS:
        # Where a column mostly stands still or is empty, what matters is rare, and a sample can miss it.
        for c in np.flatnonzero(summary[MOVES] < SAMPLED_ROWS / 4):
            summary[:, c] = _summarise(values[:, c : c + 1])[:, 0]
    if not summary[SPREAD].all():
        flat = summary[SPREAD] == 0
        size = np.abs(summary[CENTRE]) if fallback is None else fallback
        summary[SPREAD, flat] = summary[STEP, flat] = np.where(size > 0, size, 1.0)[flat]
    centres, spreads, steps, resolutions, _ = summary
    # With few rows a state costs so little that one row at a low floor could pay for its own.
    fraction = FLOOR_FRACTION
    if selecting:
        fraction = min(max(FLOOR_FRACTION, LONE_ROW_FLOOR / len(values)), LARGEST_FLOOR_FRACTION)
    # Under half a step of the grid, a state on each single value would beat any honest model of rounded data.
    deviations = np.maximum(fraction * np.minimum(spreads, steps), resolutions / 2)
    return Scales(centres, spreads, resolutions, np.maximum(deviations**2, 1e-290))


def _summarise(values: Floats) -> Floats:
    """(5, columns): see `kernels.summary.summarise`."""
    columns = np.array(values.T, order="C")
    steps = np.abs(columns[:, 1:] - columns[:, :-1])
    columns.sort()
    steps.sort()
    summary = np.empty((5, len(columns)))
    summarise(columns, steps, summary)
    return summary
