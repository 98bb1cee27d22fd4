"""The rows of all sequences in standard units, cut into cells of consecutive rows."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import ages
from statewise.data.sequences import Alphabet, Sequences

FEWEST_ROWS = 2  # of a cell
MOST_CELLS, SHORTEST_RUN = 400_000, 100
JUMP = 3.0  # times the step that one row in ten exceeds
MOST_SYMBOLS = 8  # of a column, the most frequent ones
IN_PROPORTION = 0.98  # in a narrow range the logarithms move as the values do, and are not taken


class Cells:
    """``values`` has each numeric column and each frequent symbol. Of long data, it has only runs of rows."""

    def __init__(self, data: Sequences, count: int) -> None:
        self.n_rows, self._rows = data.n_rows, np.arange(data.n_rows)
        if self.n_rows > (most := max(MOST_CELLS // len(data.columns), 2 * count * SHORTEST_RUN)):
            self._rows = (
                np.linspace(0, self.n_rows - most // count, count, dtype=np.int64)[:, None] + np.arange(most // count)
            ).ravel()
        kept, offsets = data.values[self._rows], np.searchsorted(self._rows, data.offsets)
        self.values = np.hstack([_numbers(x[:, None], text) for x, text in zip(kept.T, data.alphabets, strict=True)])
        self.ages = ages(np.union1d(offsets, np.flatnonzero(np.diff(self._rows) > 1) + 1))
        size = max(len(kept) / count, FEWEST_ROWS)
        # Short sequences share a cell. Longer ones begin a cell, so that none hides a change between two of them.
        ends = np.union1d([0, len(kept)], offsets[np.append(np.diff(offsets) >= size, False)])
        pieces = (np.linspace(a, b, max(int((b - a) / size), 1) + 1) for a, b in pairwise(ends))
        self.edges = self._at_jumps(np.unique(np.concatenate(list(pieces)).astype(np.int64)))
        self.of_rows = np.arange(len(self)).repeat(np.diff(self.edges))

    def spread(self, by_cell: Integers) -> Integers:
        """Over all rows of the data."""
        return by_cell[self.of_rows].repeat(np.diff(self._rows, append=self.n_rows))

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


def _numbers(column: Floats, alphabet: Alphabet | None) -> Floats:
    if alphabet is not None:
        counts = np.bincount(column[~np.isnan(column)].astype(np.int64))
        frequent = np.argsort(-counts, kind="stable")[: max(min(MOST_SYMBOLS, np.count_nonzero(counts) - 1), 1)]
        column = np.where(np.isnan(column), np.nan, column == frequent)
    if np.isnan(column).all():
        return column
    if np.nanmin(column) > 0 and _moves_in_proportion(column[~np.isnan(column)]):
        column = np.log(column)
    centred = column - np.nanmean(column, axis=0)
    centred /= np.maximum(np.nanmax(abs(centred), axis=0), 1e-300)  # or the squares could overflow
    return centred / np.maximum(np.nanstd(centred, axis=0), 1e-100)


def _moves_in_proportion(values: Floats) -> bool:
    """Whether a walk in the logarithms is likelier than one in the values. A price moves more where it is higher."""
    logs = np.log(values)
    return bool(abs(np.diff(logs)).sum() * np.exp(logs.mean()) < IN_PROPORTION * abs(np.diff(values)).sum())
