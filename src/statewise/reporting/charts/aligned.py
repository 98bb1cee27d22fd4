"""Many sequences as thin rows, one above the other and aligned in time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import Sequences
from statewise.reporting.calendar import Calendar
from statewise.reporting.charts.chart import Axis, Boxes, Chart, Mark

MOST_SEQUENCES_DRAWN = 150
BLANK = -1  # the code of a cell without a value
_MOST_TIMES = 120  # at which the sequences are read
_SORTING_TIMES = 8  # at which they are compared, to sort them
_MOST_SPREAD = 3  # times the longest sequence. Sequences that are spread wider are aligned at their beginnings


class Aligned:
    """The data's sequences on one axis: their own times if they overlap, and else the time since each began."""

    def __init__(self, data: Sequences) -> None:
        self._offsets = data.offsets
        self._x, title, kind = _places(data)
        gaps = np.delete(np.diff(self._x), data.offsets[1:-1] - 1)
        self._reach = float(np.median(gaps[gaps > 0])) / 2 if (gaps > 0).any() else 0.5
        low = self._x.min() - self._reach
        high = self._x.max() + self._reach
        count = _MOST_TIMES if data.uneven else min(_MOST_TIMES, round((high - low) / (2 * self._reach)))
        self._edges = np.linspace(low, high, count + 1)
        self._axis = Axis(title, low, high, kind)

    def chart(self, title: str, members: Integers, codes: Integers, colours: np.ndarray) -> Chart:
        """A row for each of the sequences ``members``, like ones together. ``codes`` give each row's colour."""
        cells = np.array([self._read(member, codes) for member in members]).reshape(-1, len(self._edges) - 1)
        keys = cells[:, evenly(cells.shape[1], _SORTING_TIMES)]
        cells = cells[np.lexsort(np.where(keys == BLANK, len(colours), keys).T[::-1])]
        # Runs of like cells become one box each.
        changes = np.diff(cells, axis=1, prepend=BLANK, append=BLANK) != 0
        lines, firsts = np.nonzero(changes[:, :-1] & (cells != BLANK))
        _, lasts = np.nonzero(changes[:, 1:] & (cells != BLANK))
        boxes = Boxes(self._edges[firsts], self._edges[lasts + 1], -lines - 1, -lines, colours[cells[lines, firsts]])
        return Chart(self._axis, Axis(title, -max(1, len(cells)), 0, "none"), [boxes])

    def _read(self, sequence: int, codes: Integers) -> Integers:
        """The sequence's latest code by the end of each cell, and BLANK outside the sequence."""
        rows = slice(self._offsets[sequence], self._offsets[sequence + 1])
        x = self._x[rows]
        middles = (self._edges[1:] + self._edges[:-1]) / 2
        reach = max(self._reach, (self._edges[1] - self._edges[0]) / 2)
        latest = np.searchsorted(x, self._edges[1:]) - 1
        return np.where((latest >= 0) & (middles <= x[-1] + reach), codes[rows][latest], BLANK)


def swatches(names: Sequence[str], colours: np.ndarray) -> list[tuple[str, Mark]]:
    """A legend of coloured boxes."""
    return [(name, Boxes(0, 0, 0, 0, colour)) for name, colour in zip(names, colours, strict=True)]


def evenly(count: int, most: int) -> Integers:
    """Up to ``most`` evenly spaced positions among ``count``."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _places(data: Sequences) -> tuple[Floats, str, str]:
    """Each row's place along the axis, with the axis's title and kind."""
    calendar = Calendar(data)
    firsts = np.repeat(data.offsets[:-1], data.lengths)
    times = calendar.places
    if times is None:
        return np.arange(float(data.n_rows)) - firsts, "rows since the sequence began", "whole"
    elapsed = times - times[firsts]
    if np.ptp(times) > _MOST_SPREAD * elapsed.max():
        return elapsed, f"{'days' if calendar.dated else calendar.title} since the sequence began", "number"
    if calendar.dated:
        return times, calendar.title, "date"
    return times, calendar.title, "number" if (times % 1).any() else "whole"
