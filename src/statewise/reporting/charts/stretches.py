"""A typical stretch of each lasting regime, in the columns that tell them apart best."""

from __future__ import annotations

import numpy as np

from statewise.basics.durations import how_many, suited_unit
from statewise.model.traits import by_size, longest_episodes
from statewise.reporting.charts.chart import Axis, Chart, Line
from statewise.reporting.decoded import Decoded

_MOST_TELLING_COLUMNS = 3
_USUAL_STRETCH = 150  # rows
_LONGEST_STRETCH = 600
_PERIODS_SHOWN = 4  # of a regime that oscillates


def typical_stretches(decoded: Decoded) -> list[list[Chart]]:
    """A chart for each regime, in a row for each column."""
    traits = decoded.model.traits
    if not traits or decoded.model.n_states == 1:
        return []
    stretches = _middles_of_longest_episodes(decoded)
    per_row, unit = decoded.calendar.scale
    longest = per_row * max(map(len, stretches))
    suited = suited_unit(longest, unit)
    x = Axis(f"{suited}s", 0, longest * how_many(suited, unit), "whole" if unit == "row" else "number")
    spacing = per_row * how_many(suited, unit)
    charts = []
    for name in list(dict.fromkeys(trait.subject for _, trait in by_size(traits)))[:_MOST_TELLING_COLUMNS]:
        values, alphabet = decoded.data.cells(name)
        y = Axis.around(name, values[np.concatenate(stretches)])
        if alphabet:
            y = y._replace(ticks=list(enumerate(map(str, alphabet)))[:6])
        side_by_side = []
        for rows in stretches:
            regime = decoded.applied.path[rows[0]]
            line = Line(spacing * np.arange(len(rows)), values[rows], decoded.colours[regime], width=1.2)
            side_by_side.append(Chart(x, y, [line], remark=decoded.titles[regime]))
        charts.append(side_by_side)
    return charts


def _middles_of_longest_episodes(decoded: Decoded) -> list[np.ndarray]:
    """The rows to draw of each regime, which are enough to show a few periods of the slowest."""
    periods = [np.nanmax(trait.values) for trait in decoded.model.traits if trait.parameter == "period"]
    length = min(max([_USUAL_STRETCH, *(_PERIODS_SHOWN * period for period in periods)]), _LONGEST_STRETCH)
    episodes = [np.arange(rows.start, rows.stop) for rows in longest_episodes(decoded.data, decoded.applied.path)]
    return [rows[abs(rows - rows.mean()) <= length / 2] for rows in episodes]
