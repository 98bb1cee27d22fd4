"""Dealing the rows out to vector lanes, in blocks that stay in cache.

The sequences, end to end, are cut into stretches of equal length, one a lane. A cut falls between
sequences where that wastes little. Elsewhere the stretches overlap by a margin, over which a chain
normally forgets where it started; the E-step checks at each such seam that it did.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from statewise.kernels import layout
from statewise.kernels.buffers import PROBE, Lanes
from statewise.kernels.vectors import LANES, WIDE
from statewise.sequences import Floats, Integers, offsets_of

WHOLE_STEPS = 400  # the steps of a block of uncut sequences
MARGINS_PER_STRETCH = 16
WORTH_CUTTING = 1.3


class Layout:
    def __init__(self, features: Floats, offsets: Integers, margin: int) -> None:
        self._cuts, self._lows, self._steps = _plan(offsets, margin)
        blocks = offsets_of(self._steps)
        steps, self.longest = int(blocks[-1]), int(self._steps.max())
        self._firsts = np.repeat(blocks[:-1], LANES) - self._lows  # plus a row, its step in that lane
        rows = aligned_empty(features.shape[1] * odd_lines(steps * LANES)).reshape(features.shape[1], -1)
        marks = np.zeros((steps, 4), np.int64)
        marks[:, PROBE] = -1
        low_sequences = np.searchsorted(offsets[:-1], self._lows, side="right") - 1
        gaps = layout.fill_lanes(features, offsets, self._cuts, self._lows, low_sequences, blocks, rows, marks)
        self.seams, self.n_probes = self._place_probes(marks[:, PROBE])
        self.lanes = Lanes(rows, gaps, marks, blocks)

    def _place_probes(self, probes: Integers) -> tuple[Integers, int]:
        after = np.flatnonzero(self._lows < self._cuts[:-1])
        if not len(after):
            return np.empty((0, 4), np.int64), 0
        sides = np.column_stack([after - 1, after])
        steps, slots = np.unique(self._firsts[sides] + self._cuts[after, None], return_inverse=True)
        probes[steps] = np.arange(len(steps))
        return np.stack([slots.reshape(-1, 2), sides % LANES], axis=2).reshape(-1, 4), len(steps)

    @cached_property
    def places(self) -> Integers:
        """Where each row is owned: ``LANES * step + lane``."""
        bases = self._firsts * LANES + np.arange(len(self._lows)) % LANES
        return np.repeat(bases, np.diff(self._cuts)) + np.arange(self._cuts[-1]) * LANES


def _plan(offsets: Integers, margin: int) -> tuple[Integers, Integers, Integers]:
    """The cuts between lanes, the row where each lane starts reading, and the steps of each block."""
    cuts = _even_cuts(offsets, WHOLE_STEPS, np.inf)
    whole = cuts, cuts[:-1], _block_steps(cuts[1:] - cuts[:-1])
    if whole[2].max() <= 1.25 * WHOLE_STEPS and whole[2].sum() <= WORTH_CUTTING * (offsets[-1] / LANES + 2 * margin):
        return whole
    cuts = _even_cuts(offsets, MARGINS_PER_STRETCH * margin, margin / 2)
    lows = np.maximum(cuts[:-1] - margin, offsets[np.searchsorted(offsets, cuts[:-1], side="right") - 1])
    highs = np.minimum(cuts[1:] + margin, offsets[np.searchsorted(offsets, cuts[1:])])
    steps = _block_steps(highs - lows)
    fits = whole[2].max() <= 2 * MARGINS_PER_STRETCH * margin
    return whole if fits and whole[2].sum() <= WORTH_CUTTING * steps.sum() else (cuts, lows, steps)


def _even_cuts(offsets: Integers, length: int, reach: float) -> Integers:
    """Whole blocks of stretches near this length, each cut moved to a sequence's end if one is within reach."""
    count = LANES * -(-offsets[-1] // (LANES * length))
    cuts = np.arange(count + 1) * offsets[-1] // count
    after = np.searchsorted(offsets, cuts)
    below, above = offsets[np.maximum(after - 1, 0)], offsets[after]
    nearest = np.where(cuts - below < above - cuts, below, above)
    return np.where(abs(nearest - cuts) <= reach, nearest, cuts)


def _block_steps(lengths: Integers) -> Integers:
    unit = WIDE // LANES
    return -(-lengths.reshape(-1, LANES).max(axis=1) // unit) * unit


def odd_lines(count: int) -> int:
    """At least ``count`` doubles, in an odd number of cache lines: rows of that length do not evict each other."""
    return (-(-count // LANES) | 1) * LANES


def aligned_empty(count: int) -> Floats:
    """Starts on a cache line, so that no vector straddles two."""
    raw = np.empty(count + LANES)
    skip = -raw.__array_interface__["data"][0] // 8 % LANES
    return raw[skip : skip + count]
