"""A typical stretch of each lasting regime, in the columns that tell them apart best."""

from __future__ import annotations

import numpy as np

from statewise.model.traits import by_size, longest_episodes
from statewise.reporting.charts.chart import Axis, Chart, Line
from statewise.reporting.decoded import Decoded

MOST_COLUMNS, USUAL_ROWS, MOST_ROWS, PERIODS = 3, 150, 600, 4


def typical_stretches(decoded: Decoded) -> list[list[Chart]]:
    """A chart for each regime, in a row for each column."""
    traits = decoded.model.traits
    if not traits or decoded.model.n_states == 1:
        return []
    data, path = decoded.data, decoded.applied.path
    periods = [np.nanmax(trait.values) for trait in traits if trait.parameter == "period"]
    episodes = longest_episodes(data, path)
    length = min(max([USUAL_ROWS, *(PERIODS * period for period in periods)]), MOST_ROWS)
    middles = [np.arange(rows.start, rows.stop) for rows in episodes]
    stretches = [rows[abs(rows - rows.mean()) <= length / 2] for rows in middles]
    x = Axis("rows", 0, max(map(len, stretches)), "whole")
    charts = []
    for name in list(dict.fromkeys(trait.subject for _, trait in by_size(traits)))[:MOST_COLUMNS]:
        values, alphabet = data.cells(name)
        y = Axis.around(name, values[np.concatenate(stretches)])
        y = y._replace(ticks=list(enumerate(map(str, alphabet)))[:6]) if alphabet else y
        lines = [Line(np.arange(len(rows)), values[rows], decoded.colours[path[rows[0]]], 1.2) for rows in stretches]
        titles = [decoded.titles[path[rows[0]]] for rows in stretches]
        charts.append([Chart(x, y, [line], remark=title) for line, title in zip(lines, titles, strict=True)])
    return charts
