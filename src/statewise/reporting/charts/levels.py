"""The lines that a model adds to a column of the timeline: each regime's level, and any baseline."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.reporting.charts.chart import INK, Axis, Line
from statewise.reporting.decoded import Decoded

_MOST_ROWS_JOINED = 1500  # by the line of a baseline
_MOST_LEVELS = 150  # episodes whose levels can be told from the points


def level_lines(decoded: Decoded, column: int, x: Floats, edges: Floats, y: Axis) -> list[tuple[Line, str]]:
    """The lines of a column, each with its name. Row n lies at ``x[n]``, between two of the ``edges``."""
    model = decoded.model
    if model.has_baseline:
        return _over_baseline(decoded, column, x, y)
    has_levels = decoded.data.alphabets[column] is None and not model.emission.domains[column].circular
    if not has_levels or model.n_states == 1 or len(decoded.episodes.firsts) > _MOST_LEVELS:
        return []
    firsts, lasts, states, _ = decoded.episodes
    means = pd.Series(decoded.data.values[:, column]).groupby(decoded.path).mean()
    levels = _within(means[states].to_numpy(), y)
    breaks = np.full(len(firsts), np.nan)
    places = np.column_stack([edges[firsts], edges[lasts + 1], breaks]).ravel()
    return [(Line(places, levels.repeat(3), INK, width=1.4), f"each {decoded.noun}'s mean")]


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
