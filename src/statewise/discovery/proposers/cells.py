"""The signal cut into cells of consecutive rows, and the ways in which cells can differ."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.discovery.proposers.signal import N_SAMPLED_RUNS, Signal

# These thresholds were set on generated signals without regimes and on the development recordings.
LARGE_STEP = 0.9  # the quantile of a column's steps by which a jump is measured, which rare jumps do not move
JUMP = 3.0  # times that step

SMALLEST_CELL = 2  # rows, the fewest that have a spread. An edge that moves to a jump may leave fewer
_LEAST_STEP = 1e-6  # keeps the division finite where a column seldom moves


class Cells:
    """A signal's cells, which begin and end at ``edges``. They are about as many as a long signal has runs."""

    def __init__(self, signal: Signal) -> None:
        self.signal = signal
        size = max(len(signal) / N_SAMPLED_RUNS, SMALLEST_CELL)
        # Short sequences share a cell. Longer ones begin a cell, so that none hides a change between two of them.
        is_long = np.append(np.diff(signal.offsets) >= size, False)
        ends = np.union1d([0, len(signal)], signal.offsets[is_long])
        pieces = [np.linspace(first, end, max(int((end - first) / size), 1) + 1) for first, end in pairwise(ends)]
        self.edges = self._at_jumps(np.unique(np.concatenate(pieces).astype(np.int64)))
        self.of_rows = np.arange(len(self)).repeat(np.diff(self.edges))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def _at_jumps(self, edges: Integers) -> Integers:
        """The edges, each moved to a jump near it. Inside a cell, a jump would make its regime look like a walk."""
        steps = np.nan_to_num(abs(np.diff(self.signal.values, axis=0, prepend=np.nan)))
        sizes = (steps / (np.quantile(steps, LARGE_STEP, axis=0) + _LEAST_STEP)).max(axis=1)
        sizes[self.signal.ages == 0] = np.inf  # the start of a sequence outranks any jump
        middles = (edges[1:] + edges[:-1] + 1) // 2
        largest = np.array([first + sizes[first:end].argmax() for first, end in pairwise(middles)], np.int64)
        edges[1:-1] = np.where(sizes[largest] > JUMP, largest, edges[1:-1])
        return np.unique(edges)


class View(Protocol):
    """One way in which cells can differ. A gain is a log-likelihood ratio, in units of the least that counts."""

    def among(self, cells: Integers) -> View:
        """The view of these cells alone."""

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        """The gain of setting each run of cells apart from the others."""


class Either(NamedTuple):
    """A view in which cells differ as much as they do in whichever of several views sees most."""

    views: tuple[View, ...]

    def among(self, cells: Integers) -> Either:
        return Either(tuple(view.among(cells) for view in self.views))

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        return np.max([view.gains(firsts, ends) for view in self.views], axis=0)
