"""The data over time, with its states as bands."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import counted, shortened
from statewise.data.stale import with_stale_cells
from statewise.reporting.charts.aligned import MOST_SEQUENCES_DRAWN, Aligned, evenly, swatches
from statewise.reporting.charts.chart import GREY, Axis, Boxes, Chart, Line, Mark, Points, Span, rules
from statewise.reporting.charts.levels import level_lines
from statewise.reporting.decoded import Decoded

MOST_POINTS_DRAWN = 4000
MOST_BANDS = 800  # episodes that are drawn one by one
_MOST_JOINED = 1500  # points that a line joins
_MOST_BOUNDARIES = 60  # between sequences, that get a dotted line
_MOST_TIPS_REPEATED = 150  # episodes whose tips the columns' panels repeat
_MOST_SYMBOL_TICKS = 6
_SLICES = 200  # of time, in which more rows or episodes than can be seen are summed up


class Timeline:
    """Charts that share one x axis. Several sequences stand end to end, under their names."""

    def __init__(self, decoded: Decoded) -> None:
        self._decoded = decoded
        self._rows = decoded.data.n_rows
        self._starts = decoded.data.offsets[:-1]
        self._episodes = decoded.episodes
        self.banded = len(self._episodes.firsts) <= MOST_BANDS
        times = decoded.calendar.places if len(self._starts) == 1 else None
        x = self.x = np.arange(float(self._rows)) if times is None else times
        half = (x[-1] - x[0]) / max(1, len(x) - 1) / 2
        if half == 0:
            half = 0.5
        self._edges = np.concatenate([[x[0] - half], (x[1:] + x[:-1]) / 2, [x[-1] + half]])
        self._axis = self._x_axis(timed=times is not None)
        self._spans = self._episode_spans() if self.banded else []

    @property
    def strip_pixels(self) -> int:
        """The height for the chart of `states`. Shares need more room than bands."""
        return 24 if self.banded else 64

    def _x_axis(self, timed: bool) -> Axis:
        data = self._decoded.data
        calendar = self._decoded.calendar
        ends = (self._edges[0], self._edges[-1])
        if len(self._starts) > 1:
            centres = (self._starts + np.append(self._starts[1:], self._rows) - 1) / 2
            named = range(0, len(centres), 1 + len(centres) // _MOST_BOUNDARIES)
            ticks = [(centres[n], self._decoded.sequence_name(n)) for n in named]
            title = f"{', '.join(data.sequence_labels())}: {len(centres):,} sequences, end to end"
            return Axis(title, *ends, ticks=ticks)
        title = calendar.title
        if timed or data.times is None:
            if calendar.dated:
                return Axis(title, *ends, "date")
            return Axis(title, *ends, "number" if (self.x[:99] % 1).any() else "whole")
        rows = np.arange(0, self._rows, 1 + self._rows // 12)
        return Axis(title, *ends, ticks=list(zip(rows, calendar.moments(rows), strict=True)))

    def states(self) -> Chart:
        """A strip of bands. Where episodes are too many to see, each slice of time shows its shares of the states."""
        legend = self._legend(self._decoded.names)
        chart = Chart(self._axis, Axis(self._decoded.noun, 0, 1, "none"), [], legend=legend, spans=self._spans)
        if self.banded:
            chart.add(self._bands(chart.y, opacity=1.0))
        else:
            self._add_shares(chart)
        return self._with_boundaries(chart)

    def aligned(self) -> Chart | None:
        """The sequences as rows of their states, if they are too many to tell apart end to end."""
        decoded = self._decoded
        count = len(decoded.data)
        if count <= _MOST_BOUNDARIES:
            return None
        members = evenly(count, MOST_SEQUENCES_DRAWN)
        chart = Aligned(decoded.data).chart(decoded.noun, members, decoded.path, decoded.colours)
        chart.legend = self._legend(decoded.names)
        if len(members) < count:
            chart.remark = f"an even sample of {len(members)} of the {count:,} sequences"
        return chart

    def example(self, row: int) -> str:
        """A row's place as a person may type it into "Go to"."""
        return self._places(np.array([row]))[0].removeprefix("sequence ")

    def _add_shares(self, chart: Chart) -> None:
        """Stack the states' shares in each slice of time, with a tip that names the commonest."""
        decoded = self._decoded
        cuts = np.linspace(0, self._rows, _SLICES + 1).astype(np.int64)
        counts = np.array([np.bincount(decoded.path[a:b], minlength=len(decoded.names)) for a, b in pairwise(cuts)])
        shares = counts / counts.sum(axis=1, keepdims=True)
        tops = shares.cumsum(axis=1)
        edges = self._edges[cuts]
        at, state = np.nonzero(shares)
        chart.add(Boxes(edges[at], edges[at + 1], (tops - shares)[at, state], tops[at, state], decoded.colours[state]))
        chart.spans = [
            Span(left, right, f"From {start}: {row.max():.0%} in {decoded.titles[row.argmax()]}")
            for (left, right), start, row in zip(pairwise(edges), self._places(cuts[:-1]), shares, strict=True)
        ]

    def column(self, column: int, legend: bool = False) -> Chart:
        """A chart of one column's values, as points in the colours of their states."""
        decoded = self._decoded
        values = with_stale_cells(decoded.data, column)
        alphabet = decoded.data.alphabets[column]
        values, remark = _pulled_in(values) if alphabet is None else (values, "")
        shown = _thinned(values)
        y = Axis.around(decoded.data.columns[column], values[shown], margin=0.08)
        if alphabet is not None:
            places = range(0, len(alphabet), 1 + (len(alphabet) - 1) // _MOST_SYMBOL_TICKS)
            y = Axis(y.title, -0.5, len(alphabet) - 0.5, ticks=[(n, str(alphabet[n])) for n in places])
        chart = Chart(self._axis, y, [], self._legend(decoded.titles) if legend else [], remark=remark)
        if self.banded:
            chart.add(self._bands(y, opacity=0.16))
        if len(self._spans) <= _MOST_TIPS_REPEATED:
            chart.spans = [span._replace(name="") for span in self._spans]
        if len(values) <= (_MOST_JOINED if alphabet is None else _MOST_JOINED // 3):
            chart.add(
                Line(np.insert(self.x, self._starts, np.nan), np.insert(values, self._starts, np.nan), GREY, width=0.7)
            )
        size = float(np.clip(80 / np.sqrt(len(shown) + 1), 2.2, 5.5))
        chart.add(Points(self.x[shown], values[shown], decoded.colours[decoded.path[shown]], round(size, 1)))
        for line, name in level_lines(decoded, column, self.x, self._edges, y):
            chart.add(line, name)
        return self._with_boundaries(chart)

    def curve(self, title: str, values: Floats, limit: float = np.nan) -> Chart:
        """A chart of a value that was worked out for each row, such as its surprise. It has room for any ``limit``."""
        values, remark = _pulled_in(values)
        shown = _thinned(values)
        chart = Chart(self._axis, Axis.around(title, [*values[shown], limit], margin=0.08), [], remark=remark)
        chart.add(Points(self.x[shown], values[shown], self._decoded.colours[self._decoded.path[shown]], size=2.5))
        return self._with_boundaries(chart)

    def _legend(self, names: list[str]) -> list[tuple[str, Mark]]:
        return swatches(names, self._decoded.colours)

    def _band_edges(self) -> tuple[Floats, Floats]:
        return self._edges[self._episodes.firsts], self._edges[self._episodes.lasts + 1]

    def _bands(self, y: Axis, opacity: float) -> Boxes:
        return Boxes(*self._band_edges(), y.low, y.high, self._decoded.colours[self._episodes.states], opacity)

    def _with_boundaries(self, chart: Chart) -> Chart:
        """The chart with dotted lines between the sequences, if they are few."""
        if 1 < len(self._starts) <= _MOST_BOUNDARIES:
            chart.add(rules(self._edges[self._starts[1:]], chart.y))
        return chart

    def _episode_spans(self) -> list[Span]:
        decoded = self._decoded
        firsts, lasts, states, _ = self._episodes
        titles = decoded.titles
        names = [shortened(name, 16) for name in decoded.names]
        when = self._places(firsts), decoded.calendar.moments(lasts), decoded.lengths_in_words()
        return [
            Span(left, right, f"{titles[state]}: {start} to {end} ({length})", names[state])
            for left, right, state, start, end, length in zip(*self._band_edges(), states, *when, strict=True)
        ]

    def _places(self, rows: Integers) -> list[str]:
        """Each row's time in words, after its sequence's name if there are several."""
        decoded = self._decoded
        moments = self._decoded.calendar.moments(rows)
        if len(decoded.data) == 1:
            return moments
        sequences = np.searchsorted(decoded.data.offsets, rows, side="right") - 1
        return [f"sequence {decoded.sequence_name(n)}, {moment}" for n, moment in zip(sequences, moments, strict=True)]


def _pulled_in(values: Floats) -> tuple[Floats, str]:
    """The values with any wild ones moved to the edge, where they do not flatten the others, and a remark."""
    if np.isnan(values).all():
        return values, ""
    low, high = np.nanquantile(values, [0.01, 0.99], method="closest_observation")
    span = high - low
    wild = (values < low - 10 * span) | (values > high + 10 * span)
    if span == 0 or not wild.any():
        return values, ""
    farthest = values[wild][np.abs(values[wild]).argmax()]
    edges = np.nanmin(values[~wild]) - span / 4, np.nanmax(values[~wild]) + span / 4
    return np.clip(values, *edges), f"{counted(int(wild.sum()), 'far value')}, out to {farthest:.4g}, drawn at the edge"


def _thinned(values: Floats) -> Integers:
    """Rows to draw: all, or a sample with the extremes of each slice. A regular stride would alias with cycles."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) <= MOST_POINTS_DRAWN:
        return known
    extremes = [rows[pick(values[rows])] for rows in np.array_split(known, _SLICES) for pick in (np.argmin, np.argmax)]
    return np.append(np.random.default_rng(0).choice(known, MOST_POINTS_DRAWN, replace=False), extremes)
