"""Dealing the rows out to vector lanes, in blocks that stay in cache.

The sequences, end to end, are cut into stretches of equal length, one per lane. A cut falls between
sequences where that wastes little. Elsewhere the stretches overlap by a margin, over which a chain
normally forgets where it started; the E-step checks at each such seam that it did.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.kernels import layout
from statewise.kernels.buffers import Lanes
from statewise.kernels.vectors import LANES

LINE = 8  # doubles in a cache line
WHOLE_STEPS = 400  # the steps of a block of uncut sequences
MARGINS_PER_STRETCH = 16  # so that the overlap is a small share of the work
SHORT_STRETCH = 768  # rows
LONG_STRETCH = 100_000  # rows, past which memory counts for more than the overlap
WORTH_CUTTING = 1.15  # how many times more steps whole sequences must take, before they are cut


class _Plan(NamedTuple):
    """Where the rows are cut into stretches, as `layout.cut` fills it in."""

    cuts: Integers  # stretch n owns the rows from cuts[n] to cuts[n + 1]
    lows: Integers  # the first row that each stretch reads
    blocks: Integers  # each block's first step, and then the number of steps

    @property
    def steps(self) -> int:
        return int(self.blocks[-1])

    @property
    def longest(self) -> int:
        """The steps of the longest block."""
        return int((self.blocks[1:] - self.blocks[:-1]).max())


class Layout:
    """The rows dealt out to lanes that overlap by ``margin`` rows.

    ``longest`` is the steps of the longest block, and ``padding`` the rows computed for each row of data.
    """

    def __init__(self, features: Floats, offsets: Integers, margin: int) -> None:
        plan = _best_plan(offsets, margin)
        self._plan = plan
        self.longest = plan.longest
        self.padding = plan.steps * LANES / len(features)
        rows = aligned_empty(features.shape[1] * odd_lines(plan.steps * LANES)).reshape(features.shape[1], -1)
        marks = np.zeros((plan.steps, 4), np.int64)
        seams = np.empty((len(plan.lows), 4), np.int64)
        gaps = layout.fill_lanes(features, offsets, *plan, rows, marks)
        n_seams, self.n_probes = layout.place_probes(*plan, marks, seams)
        self.lanes = Lanes(rows, gaps, marks, plan.blocks, seams[:n_seams])

    @cached_property
    def block(self) -> Floats:
        """The rows in the lanes' order, for an emission that works on whole arrays."""
        return self.lanes.rows[:, : len(self.lanes.marks) * LANES].copy()

    @cached_property
    def places(self) -> Integers:
        """Where each row is owned: ``LANES * step + lane``."""
        cuts, lows, blocks = self._plan
        bases = (np.repeat(blocks[:-1], LANES) - lows) * LANES + np.arange(len(lows)) % LANES
        return np.repeat(bases, np.diff(cuts)) + np.arange(cuts[-1]) * LANES


def _best_plan(offsets: Integers, margin: int) -> _Plan:
    """A plan with whole sequences, unless cutting them saves enough padding or memory."""
    rows = int(offsets[-1])
    stretch = min(max(MARGINS_PER_STRETCH * margin, SHORT_STRETCH), max(2 * margin, LONG_STRETCH))
    whole = _plan(offsets, WHOLE_STEPS, reach=rows, margin=margin)
    if whole.longest <= 1.25 * WHOLE_STEPS and whole.steps <= WORTH_CUTTING * rows / LANES:
        return whole
    cut = _plan(offsets, stretch, reach=margin // 2, margin=margin)
    return whole if whole.longest <= 2 * stretch and whole.steps <= WORTH_CUTTING * cut.steps else cut


def _plan(offsets: Integers, length: int, reach: int, margin: int) -> _Plan:
    """A plan of stretches near this length. A cut moves to the end of a sequence that is within ``reach`` rows."""
    blocks = -(-int(offsets[-1]) // (LANES * length))  # rounded up
    plan = _Plan(
        cuts=np.empty(blocks * LANES + 1, np.int64),
        lows=np.empty(blocks * LANES, np.int64),
        blocks=np.empty(blocks + 1, np.int64),
    )
    layout.cut(offsets, reach, margin, *plan)
    return plan


def odd_lines(count: int) -> int:
    """At least ``count`` doubles, in an odd number of cache lines: rows of that length do not evict each other."""
    return (-(-count // LINE) | 1) * LINE


def aligned_empty(count: int) -> Floats:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    raw = np.empty(count + LINE)
    skip = -raw.__array_interface__["data"][0] // 8 % LINE
    return raw[skip : skip + count]
