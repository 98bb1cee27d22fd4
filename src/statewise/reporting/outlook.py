"""The chance of each state some time after each state, for a model in continuous time or with an absorbing state."""

from __future__ import annotations

from typing import Any

import numpy as np
from markupsafe import Markup

from statewise.basics.arrays import Floats
from statewise.basics.durations import how_many, spoken, suited_unit
from statewise.basics.words import shortened
from statewise.model.description import MOST_IN_MATRIX, has_quick_long_run
from statewise.reporting.charts.chart import Axis, Chart, Line, band
from statewise.reporting.charts.in_page import inline
from statewise.reporting.decoded import Decoded
from statewise.reporting.mean_transitions import follows_a_cycle, with_ends
from statewise.reporting.model_tables import named_table, state_cells
from statewise.reporting.page import Cell
from statewise.transitions.exponentials import exponentials

_MOST_TIMES = 5
_MOST_ENDINGS = 3  # absorbing states with a table and a chart of their own
_MOST_CURVES = 8
_CURVE_POINTS = 40
_STAYS_AHEAD = 3  # the outlook reaches this many times the sum of the mean stays, after which little changes


def has_outlook(decoded: Decoded) -> bool:
    """Whether the page looks ahead."""
    model = decoded.model
    if decoded.absorbing.all() or not has_quick_long_run(model) or decoded.data.lengths.max() < 2:
        return False
    return bool(decoded.absorbing.any() or (model.schema.roles.timed and model.n_states <= MOST_IN_MATRIX))


class Outlook:
    """Chances at round ``times`` and along a ``grid``, which both count in ``unit``.

    They reach no further than the longest sequence does.
    """

    def __init__(self, decoded: Decoded) -> None:
        self._decoded = decoded
        self._is_timed = decoded.model.schema.roles.timed
        self._has_memory = len(decoded.model.chain.emits) > decoded.model.n_states
        calendar = decoded.calendar
        per_tick, unit = (1.0, calendar.clock_unit) if self._is_timed else calendar.scale
        reach = self._reach() * per_tick
        self.unit = suited_unit(reach, unit)
        self._per_tick = per_tick * how_many(self.unit, unit)  # a tick is a unit of the clock, or a row
        self.times = round_times(reach * how_many(self.unit, unit), least=0.0 if self._is_timed else self._per_tick)
        self.grid = np.linspace(0, self.times[-1], _CURVE_POINTS + 1)
        if not self._is_timed:
            self.times = self._on_whole_rows(self.times)
            self.grid = self._on_whole_rows(self.grid)

    def _reach(self) -> float:
        """How many ticks to look ahead."""
        data = self._decoded.data
        diagonal = self._decoded.mean_transitions[0].diagonal()[~self._decoded.absorbing]
        longest = data.lengths.max() - 1
        if self._is_timed and data.clock is not None:
            longest = (data.clock[data.offsets[1:] - 1] - data.clock[data.offsets[:-1]]).max()
        if self._has_memory:  # its mean stays do not follow from the diagonal
            return float(longest)
        leaving = -diagonal if self._is_timed else 1 - diagonal
        return float(min(longest, _STAYS_AHEAD * (1 / np.maximum(leaving, 1e-100)).sum()))

    def _rows_in(self, times: Floats) -> np.ndarray:
        return np.floor(times / self._per_tick + 1e-6).astype(np.int64)

    def _on_whole_rows(self, times: Floats) -> Floats:
        return np.unique(self._rows_in(times)) * self._per_tick

    def chances(self, times: Floats) -> Floats:
        """(3, times, from, to): the estimates, and the lower and the upper ends of their intervals."""
        matrices = self._decoded.mean_transitions
        if self._is_timed:
            ticks = times / self._per_tick
            by_model = [exponentials(rates[:, :, None] * ticks).transpose(2, 0, 1) for rates in matrices]
            return with_ends(np.array(by_model), "logit")
        model = self._decoded.model
        chain = model.chain.stepping
        rows = self._rows_in(times)
        if not self._has_memory or follows_a_cycle(model):
            return with_ends(np.stack([np.linalg.matrix_power(matrices, count) for count in rows], axis=1), "logit")
        # A chain with a memory sets out as a sequence does.
        nodes = chain.node_matrix()[:-1]
        in_state = chain.node_states[:, None] == np.arange(model.n_states)
        by_time = [np.linalg.matrix_power(nodes, count)[chain.successors[-1]] @ in_state for count in rows]
        return with_ends(np.array([by_time]), "logit")


def round_times(reach: float, least: float) -> Floats:
    """A few times such as 1, 2, 5 and 10, from ``least`` up to ``reach``. Whole ones are preferred."""
    powers = 10.0 ** (np.floor(np.log10(reach)) + np.arange(-2, 1))
    times = np.outer(powers, [1, 2, 5]).ravel()
    times = times[(times >= least * (1 - 1e-9)) & (times <= reach * (1 + 1e-9))][-_MOST_TIMES:]
    if not len(times):
        return np.array([reach])
    return times[times >= 1] if np.count_nonzero(times >= 1) > 1 else times


def outlook_values(decoded: Decoded) -> dict[str, Any]:
    """The page's values: a table and a chart for each absorbing state, and then for each state that can be left."""
    outlook = Outlook(decoded)
    tabled = outlook.chances(outlook.times)
    curves = outlook.chances(outlook.grid)
    absorbing = decoded.absorbing
    living = np.flatnonzero(~absorbing)
    everyone = np.arange(decoded.model.n_states)
    endings = []
    for state in np.flatnonzero(absorbing)[:_MOST_ENDINGS]:
        title = f"chance of having reached {shortened(decoded.titles[state], 24)}, from"
        table = _table(decoded, outlook, "from", living, tabled[..., state])
        chart = _chart(decoded, outlook, title, living, curves[..., state])
        endings.append({"title": decoded.titles[state], "table": table, "chart": chart})
    starts = []
    if len(everyone) <= MOST_IN_MATRIX and len(everyone) > len(endings) + 1:
        for state in living:
            title = f"from {shortened(decoded.titles[state], 24)}, the chance of being in"
            table = _table(decoded, outlook, "in", everyone, tabled[:, :, state])
            chart = _chart(decoded, outlook, title, everyone, curves[:, :, state])
            starts.append({"title": decoded.titles[state], "table": table, "chart": chart})
    return {"endings": endings, "starts": starts, "has_intervals": not np.isnan(tabled).any()}


def _table(decoded: Decoded, outlook: Outlook, heading: str, states: np.ndarray, chances: Floats) -> Markup:
    """A row for each of ``states`` and a column for each time, from ``chances`` as (3, times, all states)."""
    labels = state_cells(decoded.model)
    columns = [(heading, [labels[state] for state in states])]
    for n, time in enumerate(outlook.times):
        after = f"after {spoken(time, outlook.unit, outlook.unit)}"
        columns.append((after, [_chance_cell(*chances[:, n, state]) for state in states]))
    return named_table(columns)


def _chance_cell(chance: float, lower: float, upper: float) -> Cell:
    decimals = 0 if 0.0995 <= chance < 0.99 else 1
    text, low, high = (f"{100 * value:z.{decimals}f}" for value in (chance, lower, upper))
    return Cell(f"{text}%", "" if low == high else f"{low} to {high}")


def _chart(decoded: Decoded, outlook: Outlook, title: str, states: np.ndarray, chances: Floats) -> Markup:
    """A curve for each of ``states``, from ``chances`` as (3, grid, all states)."""
    x = outlook.grid
    remark = f"the first {_MOST_CURVES}" if len(states) > _MOST_CURVES else ""
    across = Axis(f"{outlook.unit}s later", 0, 1.02 * x[-1], "whole" if x[-1] >= 5 else "number")
    chart = Chart(across, Axis(title, -0.03, 1.03, "percent"), [], remark=remark)
    for state in states[:_MOST_CURVES]:
        estimates, lowers, uppers = chances[:, :, state]
        colour = decoded.colours[state]
        if not np.isnan(lowers).any():
            chart.marks.insert(0, band(x, lowers, uppers)._replace(colour=colour, opacity=0.16))
        chart.add(Line(x, estimates, colour, width=2), decoded.titles[state])
    return inline(chart)
