"""The rows of all sequences in standard units, cut into cells of consecutive rows."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import ages
from statewise.data.sequences import Sequences

FEWEST_ROWS = 2  # of a cell
JUMP = 3.0  # times the step that one row in ten exceeds
MOST_SYMBOLS = 8  # of a column, the most frequent ones


class Cells:
    """``values`` has a column for each numeric column and for each frequent symbol."""

    def __init__(self, data: Sequences, count: int) -> None:
        self.values, self.ages = np.hstack([_numbers(data, c) for c in range(len(data.columns))]), ages(data.offsets)
        size = max(data.n_rows / count, FEWEST_ROWS)
        # Short sequences share a cell. Longer ones begin a cell, so that none hides a change between two of them.
        ends = np.union1d([0, data.n_rows], data.offsets[np.append(data.lengths >= size, False)])
        pieces = (np.linspace(a, b, max(int((b - a) / size), 1) + 1) for a, b in pairwise(ends))
        self.edges = self._at_jumps(np.unique(np.concatenate(list(pieces)).astype(np.int64)))
        self.of_rows = np.arange(len(self)).repeat(np.diff(self.edges))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def _at_jumps(self, edges: Integers) -> Integers:
        """Each edge moves to a jump that lies near it. Inside a cell, a jump would make its regime look like a walk."""
        steps = np.nan_to_num(abs(np.diff(self.values, axis=0, prepend=np.nan)))
        sizes = np.where(self.ages == 0, np.inf, (steps / (np.quantile(steps, 0.9, axis=0) + 1e-6)).max(axis=1))
        largest = np.array([a + sizes[a:b].argmax() for a, b in pairwise((edges[1:] + edges[:-1] + 1) // 2)], np.int64)
        edges[1:-1] = np.where(sizes[largest] > JUMP, largest, edges[1:-1])
        return np.unique(edges)


class View(Protocol):
    """One way in which cells can differ. A gain is a log-likelihood ratio, in units of the least that counts."""

    def among(self, cells: Integers) -> View:
        """Of these cells alone."""

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        """Of setting each run of cells apart from the others."""


class Either(NamedTuple):
    """Cells differ as much as the view that sees most finds them to."""

    views: tuple[View, ...]

    def among(self, cells: Integers) -> Either:
        return Either(tuple(view.among(cells) for view in self.views))

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        return np.max([view.gains(firsts, ends) for view in self.views], axis=0)


def _numbers(data: Sequences, c: int) -> Floats:
    column = data.values[:, [c]]
    if data.alphabets[c] is not None:
        counts = np.bincount(column[~np.isnan(column)].astype(np.int64))
        frequent = np.argsort(-counts, kind="stable")[: max(min(MOST_SYMBOLS, np.count_nonzero(counts) - 1), 1)]
        column = np.where(np.isnan(column), np.nan, column == frequent)
    if np.isnan(column).all():
        return column
    centred = column - np.nanmean(column, axis=0)
    centred /= np.maximum(np.nanmax(abs(centred), axis=0), 1e-300)  # or the squares could overflow
    return centred / np.maximum(np.nanstd(centred, axis=0), 1e-100)
