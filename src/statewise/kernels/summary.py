"""The robust summary of each column, from which its scales follow."""

import math

from statewise.basics.arrays import Floats
from statewise.kernels.compiling import kernel, step

CENTRE, SPREAD, STEP, RESOLUTION, MOVES = range(5)  # the rows of a summary
OUTLYING = 100  # robust spreads from the centre
_FEW_ROWS = 20  # under this, one cell is a fair part of the evidence
_PILE = 0.95  # beside a value that fills this share of the cells, all others are rare events
_ON_GRID = 0.01  # of a step: room for single precision


@kernel
def summarise(values: Floats, steps: Floats, out: Floats) -> None:
    """Fill ``out`` (5, d) from each column's sorted values and sorted absolute steps, NaN last. Both are used up.

    The spread is the interquartile range of the distinct values, so that neither outliers nor a pile of
    zeros decide it. The resolution is the grid that most values lie on, if any value repeats.
    """
    for c in range(len(values)):
        column = values[c]
        seen = values.shape[1]
        while seen > 0 and math.isnan(column[seen - 1]):
            seen -= 1
        still = moves = 0
        for i in range(steps.shape[1]):
            still += steps[c, i] == 0
            moves += steps[c, i] > 0
        usual_step = steps[c, still + moves // 2] if moves else 0.0
        out[CENTRE, c] = column[seen // 2] if seen else 0.0
        out[SPREAD, c] = out[RESOLUTION, c] = 0.0
        distinct = min(seen, 1)
        for i in range(1, seen):
            distinct += column[i] > column[i - 1]
        if distinct == seen > 1:
            out[SPREAD, c] = _spread(column[:seen])
        elif distinct > 1:
            _tally(column[:seen], steps[c])
            low, high = _without_strays(column[:distinct], steps[c], seen)
            levels = column[low:high]
            counts = steps[c, low:high]
            out[CENTRE, c] = _centre(levels, out[CENTRE, c])
            if len(levels) > 1:
                out[SPREAD, c] = _spread(levels)
                out[RESOLUTION, c] = _resolution(levels, counts, usual_step, moves)
        out[STEP, c] = usual_step if moves else out[SPREAD, c]
        out[MOVES, c] = moves


@step
def _tally(column: Floats, counts: Floats) -> None:
    """Move the distinct values to the front, and count each."""
    last = 0
    counts[0] = 1
    for i in range(1, len(column)):
        if column[i] > column[last]:
            last += 1
            column[last] = column[i]
            counts[last] = 0
        counts[last] += 1


@step
def _spread(levels: Floats) -> float:
    """The interquartile range of sorted distinct values."""
    quarter = len(levels) // 4
    return levels[len(levels) - 1 - quarter] - levels[quarter]


@step
def _without_strays(levels: Floats, counts: Floats, seen: int) -> tuple[int, int]:
    """The range of ``levels`` that counts. Among a few, quartiles do not keep out a sentinel or a lone cell."""
    low, high = 0, len(levels)
    while 1 < high - low < 8 and seen >= _FEW_ROWS:
        below, above = levels[low + 1] - levels[low], levels[high - 1] - levels[high - 2]
        lowest = below > above or (below == above and counts[low] == 1)
        distance, count = (below, counts[low]) if lowest else (above, counts[high - 1])
        rest = levels[high - 1] - levels[low] - distance
        if not (distance > OUTLYING * rest > 0 or (count == 1 and distance > 2 * rest and high - low < 4)):
            break
        low, high = low + lowest, high - (not lowest)
    return low, high


@step
def _centre(levels: Floats, median: float) -> float:
    """The median, unless that is one value piled up far from all the others, as a code for "missing" is."""
    middle = levels[len(levels) // 2]
    reach = OUTLYING * _spread(levels)
    if len(levels) == 1 or abs(median - middle) > reach:
        return middle
    return median


@step
def _resolution(levels: Floats, counts: Floats, usual_step: float, moves: int) -> float:
    """The step of the grid that the distinct ``levels`` lie on, or 0 if they show none."""
    gap = math.inf
    total = counts[0]
    first, second = 0, 1  # the two most frequent levels
    for i in range(1, len(levels)):
        gap = min(gap, levels[i] - levels[i - 1])
        total = total + counts[i]
        if counts[i] > counts[first]:
            first, second = i, first
        elif counts[i] > counts[second]:
            second = i
    # Rounding makes a series flicker. Rare bursts at one or two heights say nothing of a grid.
    rare = total - counts[first]
    if counts[first] >= _PILE * total and len(levels) < 4 and moves < 1.5 * rare:
        return 0.0
    if len(levels) == 3 and total >= _FEW_ROWS and counts[1] == 1 and counts[0] > 1 and counts[2] > 1:
        return levels[2] - levels[0]
    # A coarser grid shows in the distance from a frequent value to its frequent neighbours.
    grid = gap
    for anchor in (first, second):  # one of the two may be a mean that filled the gaps
        for direction in (-1, 1):
            i = anchor + direction
            tried = 0
            while 0 <= i < len(levels) and tried < 2:
                if counts[i] > max(1, counts[second] / 4):
                    width = abs(levels[i] - levels[anchor])
                    tried = tried + 1
                    if width > 1.5 * grid and _is_grid(levels, counts, levels[anchor], width, gap, usual_step):
                        grid = width
                i += direction
    return grid


@step
def _is_grid(levels: Floats, counts: Floats, origin: float, width: float, gap: float, usual_step: float) -> bool:
    """Whether most cells lie on this grid, and the others look filled in."""
    on = off = most_on = most_off = beside = 0.0
    neighbours = 0
    previous = -math.inf
    for i in range(len(levels)):
        place = (levels[i] - origin) / width
        point = math.floor(place + 0.5) if abs(place) < 1e15 else place
        if abs(place - point) <= _ON_GRID:
            on = on + counts[i]
            most_on = max(most_on, counts[i])
            neighbours = neighbours + (point == previous + 1)
            previous = point
        else:
            off = off + counts[i]
            most_off = max(most_off, counts[i])
            beside += counts[i] * (abs(place - point) * width < 1.5 * gap < 0.6 * width)
    # Neither a pile of zeros nor a single fill value has a vote.
    if neighbours < 3 or on - most_on < 3 * (off - most_off) + 10 or on < off:
        return False
    # Evenly spaced regimes are no grid: their noise lies right beside them, and makes the usual step.
    return off == most_off or (2 * beside < off and usual_step >= (1 - _ON_GRID) * width)
