"""The page of `monitor`: the alarms in new data, and what has moved since training."""

from __future__ import annotations

from typing import Any

import numpy as np
from markupsafe import Markup

from statewise.basics.arrays import Integers
from statewise.model.description import number
from statewise.reporting.charts.chart import ALARM, GREY, Line
from statewise.reporting.charts.in_page import stacked
from statewise.reporting.charts.timeline import MOST_POINTS_DRAWN, Timeline
from statewise.reporting.decoded import Decoded
from statewise.reporting.episode_tables import ROWS_AROUND
from statewise.reporting.model_tables import named_table
from statewise.reporting.page import Cell, render
from statewise.reporting.zooming import packed_rows
from statewise.tasks import moved
from statewise.tasks.alarms import Watch

_MOST_COLUMN_PANELS = 6
_MOST_ALARMS_LISTED = 20
_MOST_SURPRISE = 3  # times the limit. More would flatten the normal rows, and it may be infinite


class _Drawn(Decoded):
    """The watched data as the timeline draws it, with the unusual rows as one more state, which alone is red."""

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch.model, watch.applied)
        self.names = [*self.names, "unusual"]
        self.colours = np.append(np.where(self.colours == ALARM, GREY, self.colours), ALARM)
        self._path = np.where(watch.is_unusual, watch.model.n_states, watch.states)

    @property
    def path(self) -> Integers:
        return self._path

    def cell(self, state: int) -> Cell:
        return Cell(self.names[state], colour=self.colours[state])


def monitor_section(watch: Watch) -> Markup:
    drawn = _Drawn(watch)
    listed = np.sort(np.argsort(-watch.episodes.lengths, kind="stable")[:_MOST_ALARMS_LISTED])
    levels = sorted(watch.levels, key=lambda level: -abs(level.change))
    return render(
        "monitor.html",
        watch=watch,
        rules=moved,
        timeline=_timeline(watch, drawn, listed),
        alarms=_alarms_table(watch, drawn, listed),
        listed=len(listed),
        shares=_shares_table(watch, drawn),
        moved_levels=_levels_table([level for level in levels if level.has_moved], drawn),
        other_levels=_levels_table([level for level in levels if not level.has_moved], drawn),
    )


def _timeline(watch: Watch, drawn: _Drawn, listed: Integers) -> dict[str, Any]:
    """The page's values for the timeline: the states, the columns that are most to blame, and the surprise."""
    blamed = watch.causes.index.tolist()
    names = [*blamed, *(name for name in drawn.data.columns if name not in blamed)]
    columns = [drawn.data.columns.index(name) for name in names if name in drawn.data.columns][:_MOST_COLUMN_PANELS]
    ceiling = _MOST_SURPRISE * watch.threshold
    surprise = np.minimum(watch.rows["surprise"].to_numpy(float), ceiling)
    title = f"surprise, cut off at {number(ceiling, 2)}" if (surprise == ceiling).any() else "surprise"
    whole = Timeline(drawn)
    charts = [whole.states(), *map(whole.column, columns), whole.curve(title, surprise, watch.threshold)]
    axis = charts[-1].x
    charts[-1].add(
        Line([axis.low, axis.high], [watch.threshold] * 2, ALARM, width=1, dashes=(4, 3)), "unusual above this"
    )
    heights = [whole.strip_pixels] + [100] * (len(charts) - 1)
    ends = np.append(watch.episodes.firsts[listed], watch.episodes.lasts[listed])
    return {
        "whole": stacked(charts, heights),
        "packed": packed_rows(drawn, whole.x, columns, ends, {title: surprise}),
        "example": whole.example(0),
        "columns": len(columns),
        "thinned": drawn.data.n_rows > MOST_POINTS_DRAWN,
    }


def _alarms_table(watch: Watch, drawn: _Drawn, listed: Integers) -> Markup | None:
    if not len(listed):
        return None
    firsts, lasts, states, sequences = watch.episodes.take(listed)
    spans = [(first - ROWS_AROUND, last + ROWS_AROUND) for first, last in zip(firsts, lasts, strict=True)]
    alarms = watch.alarms.iloc[listed]
    columns: list[tuple[str, Any]] = []
    if len(drawn.data) > 1:
        columns.append(("sequence", map(drawn.sequence_name, sequences)))
    columns += [
        ("from", [Cell(text, rows=span) for text, span in zip(drawn.calendar.moments(firsts), spans, strict=True)]),
        ("to", drawn.calendar.moments(lasts)),
        ("length", drawn.calendar.lengths(firsts, lasts)),
        ("most to blame", alarms["cause"]),
        ("most probable state", map(drawn.cell, states)),
        ("highest surprise", [number(value, 3) for value in alarms["surprise"]]),
    ]
    return named_table(columns)


def _shares_table(watch: Watch, drawn: _Drawn) -> Markup:
    shares = watch.shares
    return named_table(
        [
            ("state", [drawn.cell(share.state) for share in shares]),
            ("share in training", [f"{share.training:.1%}" for share in shares]),
            ("share now", [f"{share.new:.1%}" for share in shares]),
            ("clearly moved", [share.has_moved for share in shares]),
        ]
    )


def _levels_table(levels: list[moved.Level], drawn: _Drawn) -> Markup | None:
    if not levels:
        return None
    return named_table(
        [
            ("state", [drawn.cell(level.state) for level in levels]),
            ("column", [level.column for level in levels]),
            ("level in training", [level.training for level in levels]),
            ("level now", [level.new for level in levels]),
            ("change in standard deviations", [f"{level.change:+z.1f}" for level in levels]),
        ]
    )
