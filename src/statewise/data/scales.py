"""Each column's robust scale, and the variance floor that follows from it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_SYMBOLS
from statewise.kernels.summary import CENTRE, MOVES, SPREAD, STEP, summarise

SAMPLED_ROWS = 2048
RUN = 64  # rows are sampled in runs, which keeps steps and local order
FLOOR_FRACTION = 0.01  # of the typical step between rows, or of the spread if that is smaller
LONE_ROW_FLOOR, MOST_FRACTION = 4, 0.15


class Scales(NamedTuple):
    centres: Floats
    spreads: Floats
    resolutions: Floats
    floors: Floats  # the smallest variance a state may have


def sampled_rows(n_rows: int, most: int) -> Integers | slice:
    """All rows, or evenly spaced runs of them."""
    if n_rows <= most:
        return slice(None)
    firsts = np.arange(most // RUN) * (n_rows - RUN) // (most // RUN - 1)
    return (firsts[:, None] + np.arange(RUN)).ravel()


def telling_rows(columns: Iterable[Floats]) -> Integers:
    """The first row with each of a column's values if they are few, and otherwise with its least and greatest."""
    rows = [np.empty(0, np.int64)]
    for column in map(pd.Series, columns):
        is_few = column.iloc[sampled_rows(len(column), SAMPLED_ROWS)].nunique() < SAMPLED_ROWS / 4
        firsts = column.dropna().drop_duplicates() if is_few else column.dropna()
        rows.append(
            np.array(
                firsts.index if is_few and len(firsts) <= MAX_SYMBOLS else [firsts.idxmin(), firsts.idxmax()], np.int64
            )
        )
    return np.unique(np.concatenate(rows))


def measure(values: Floats, fallback: Floats | None = None, selecting: bool = False) -> Scales:
    """``fallback`` gives the spread of a column that is constant here."""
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
    fraction = min(max(FLOOR_FRACTION, LONE_ROW_FLOOR / len(values)), MOST_FRACTION) if selecting else FLOOR_FRACTION
    # Under half a step of the grid, a state on each single value would beat any honest model of rounded data.
    deviations = np.maximum(fraction * np.minimum(spreads, steps), resolutions / 2)
    return Scales(centres, spreads, resolutions, np.maximum(deviations**2, 1e-290))


def _summarise(values: Floats) -> Floats:
    columns = np.array(values.T, order="C")
    steps = np.abs(columns[:, 1:] - columns[:, :-1])
    columns.sort()
    steps.sort()
    summary = np.empty((5, len(columns)))
    summarise(columns, steps, summary)
    return summary
