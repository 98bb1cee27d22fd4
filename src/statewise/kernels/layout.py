"""Dealing the packed data into vector lanes."""

import math

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import OWNED, PROBE, STARTS
from statewise.kernels.compiling import kernel
from statewise.kernels.vectors import LANES, WIDE


@kernel
def cut(offsets: Integers, reach: int, margin: int, cuts: Integers, lows: Integers, blocks: Integers) -> None:
    """Cut the rows evenly among the lanes, and fill in each block's first step.

    A cut moves to a sequence's end if one is within ``reach``. Lane n owns rows ``cuts[n]`` to ``cuts[n + 1]``, and
    reads on from ``lows[n]``, which is up to ``margin`` rows earlier.
    """
    sequence = longest = blocks[0] = 0
    for n in range(len(cuts)):
        row = n * offsets[-1] // len(lows)
        while offsets[sequence + 1] < row:
            sequence += 1
        below = offsets[sequence]
        above = offsets[sequence + 1]
        if min(row - below, above - row) <= reach:
            row = below = above = below if row - below < above - row else above
        cuts[n] = row
        if n < len(lows):
            lows[n] = max(row - margin, below)
        if n > 0:
            longest = max(longest, min(row + margin, above) - lows[n - 1])
            if n % LANES == 0:
                blocks[n // LANES] = blocks[n // LANES - 1] - (-longest * LANES // WIDE) * (WIDE // LANES)
                longest = 0


@kernel
def fill_lanes(
    features: Floats, offsets: Integers, cuts: Integers, lows: Integers, blocks: Integers, rows: Floats, marks: Integers
) -> bool:
    """Copy the ``features`` into the lanes' ``rows``, and set their ``marks``. Returns whether a cell is missing."""
    gaps = False
    second = 1
    for n in range(len(lows)):
        block = n // LANES
        lane = n % LANES
        while offsets[second] <= lows[n] and second + 1 < len(offsets):
            second += 1
        following = second
        for t in range(blocks[block], blocks[block + 1]):
            row = lows[n] + t - blocks[block]
            if row >= offsets[following] or row == lows[n]:
                marks[t, STARTS] |= 1 << lane
                following = min(following + (row > lows[n]), len(offsets) - 1)
            if cuts[n] <= row < cuts[n + 1]:
                marks[t, OWNED] |= 1 << lane
            for c in range(len(rows)):
                rows[c, t * LANES + lane] = value = features[min(row, len(features) - 1), c]
                gaps |= math.isnan(value)
    return gaps


@kernel
def place_probes(cuts: Integers, lows: Integers, blocks: Integers, marks: Integers, seams: Integers) -> tuple[int, int]:
    """Mark both sides of each cut that falls within a sequence. Returns how many seams and probes there are."""
    count = probes = 0
    marks[:, PROBE] = -1
    for after in range(len(lows)):
        if lows[after] < cuts[after]:
            for side in range(2):
                n = after - 1 + side
                t = blocks[n // LANES] + cuts[after] - lows[n]
                if marks[t, PROBE] < 0:
                    marks[t, PROBE] = probes
                    probes += 1
                seams[count, 2 * side] = marks[t, PROBE]
                seams[count, 2 * side + 1] = n % LANES
            count += 1
    return count, probes
