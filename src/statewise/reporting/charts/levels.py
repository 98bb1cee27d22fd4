"""The lines that a model adds to a column of the timeline: each regime's level, and any baseline."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from statewise.basics.arrays import Floats, Integers
from statewise.reporting.charts.chart import INK, Axis, Line
from statewise.reporting.decoded import Decoded

_MOST_ROWS_JOINED = 1500  # by the line of a baseline
_MOST_EPISODES = 100  # that each get a stroke. With more, the levels run across the chart


def level_lines(decoded: Decoded, column: int, x: Floats, edges: Floats, y: Axis) -> list[tuple[Line, str]]:
    """The lines of a column, each with its name. Row n lies at ``x[n]``, between two of the ``edges``."""
    model = decoded.model
    if model.has_baseline:
        return _over_baseline(decoded, column, x, y)
    has_levels = decoded.data.alphabets[column] is None and not model.emission.domains[column].circular
    if not has_levels or model.n_states == 1:
        return []
    means = pd.Series(decoded.data.values[:, column]).groupby(decoded.path).mean()
    name = f"each {decoded.noun}'s mean"
    firsts, lasts, states, _ = decoded.episodes
    if len(firsts) <= _MOST_EPISODES:
        return [(_level_line(edges[firsts], edges[lasts + 1], _within(means[states].to_numpy(), y)), name)]
    across = _level_line(edges[0], edges[-1], _within(means.to_numpy(), y))
    return [(across._replace(width=0.8, dashes=(5, 3)), name)]


def _level_line(lefts: ArrayLike, rights: ArrayLike, levels: Floats) -> Line:
    """A horizontal stroke at each level."""
    places = np.column_stack(np.broadcast_arrays(lefts, rights, np.full(len(levels), np.nan)))
    return Line(places.ravel(), levels.repeat(3), INK, width=1.4)


def _over_baseline(decoded: Decoded, column: int, x: Floats, y: Axis) -> list[tuple[Line, str]]:
    """The baseline, drawn at the first regime's level, and the level of each other regime, which it carries along."""
    applied = decoded.applied
    rows = np.arange(0, len(x), 1 + len(x) // _MOST_ROWS_JOINED)
    inputs = applied.inputs_in_hindsight.take(rows)
    breaks: Integers = np.searchsorted(rows, decoded.data.offsets[:-1])
    places = np.insert(x[rows], breaks, np.nan)
    lines = []
    for index, state in enumerate(applied.emission_states):
        levels = applied.emission.mean(np.full(len(rows), index), inputs)[:, column]
        line = Line(places, np.insert(_within(levels, y), breaks, np.nan), INK)
        if index > 0:
            lines.append((line._replace(width=1.2, dashes=(2 * index, 3)), f"level of {decoded.titles[state]}"))
        elif len(applied.emission_states) > 1:
            lines.append((line, f"baseline, at the level of {decoded.titles[state]}"))
        else:
            lines.append((line, "baseline"))
    return lines


def _within(levels: Floats, y: Axis) -> Floats:
    return np.where((levels < y.low) | (levels > y.high), np.nan, levels)
