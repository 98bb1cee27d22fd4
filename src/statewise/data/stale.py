"""Cells that are no fresh readings, because a logger held a value or someone filled an outage, count as missing.

A column gets a rule only if its runs of equal values or equal steps are far more exact than its noise allows.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from statewise.basics.arrays import Floats, Integers
from statewise.basics.notes import Note
from statewise.data.sequences import Sequences
from statewise.data.stale_rule import StaleRule
from statewise.data.symbols import spelled

FEWEST_VALUES = 20  # distinct ones; a column with fewer is no continuous measurement
MOST_CHANCE = 0.1  # that a fresh reading looks stale. Above it, the column is too coarse or too slow to tell
LONG_RUN = 8  # readings; at that chance, one run in a million or more is as long
NEIGHBOURS = 12  # readings, which show the noise beside a run
FEWEST_OUTAGES = 2  # a single run may as well be a regime
FEWEST_FILLED = 0.01  # of the cells; fewer do not shape a model
HELD_SHARE = 0.2  # of the readings; fewer repeats are judged one long run at a time
ZIGZAG = 0.57  # the share of steps that turn back: 2/3 in white noise, and 1/2 in a random walk
LONGEST_UNEVEN_HOLD = 10  # rows; longer runs of uneven lengths are the steps of a signal without noise
RECURRING = 3  # runs at one value, which make it a set point or the end of a range
CLEAR_NOISE = 4  # times the resolution

STALE = (
    "In column {column!r}, {count:,} of {total:,} cells only {how}, as when a value is held or an outage is filled. "
    'They count as missing. To keep them, read the table with missing=[] (--missing "").'
)


class Runs(NamedTuple):
    """A column as its readings, each with the number of rows that it fills."""

    values: Floats
    lengths: Integers

    @classmethod
    def of(cls, column: Floats) -> Runs:
        starts = np.flatnonzero(np.diff(column, prepend=np.nan) != 0)
        lengths = np.diff(starts, append=len(column))
        seen = ~np.isnan(column[starts])
        return cls(column[starts][seen], lengths[seen])

    @property
    def long(self) -> NDArray[np.bool_]:
        """Which runs are many times as long as the usual one."""
        return np.asarray(self.lengths >= LONG_RUN * np.median(self.lengths))

    def before(self, run: int) -> Floats:
        """The readings just before a run."""
        return self.values[max(run - NEIGHBOURS, 0) : run]

    def jump(self, run: int) -> float:
        """How far a run lies outside the readings before it, in multiples of their range."""
        earlier = self.before(run)
        if len(earlier) < 2 or np.ptp(earlier) == 0:
            return np.inf
        outside = max(self.values[run] - earlier.max(), earlier.min() - self.values[run], 0)
        return float(outside / np.ptp(earlier))


def with_stale_found(data: Sequences) -> Sequences:
    """The training data without its stale cells, and with a note on each column that has some."""
    if not data.finds_missing and not data.missing:  # missing=[] says that every cell is a reading
        return data
    rules = {}
    notes = []
    for name, values, alphabet in zip(data.columns, data.values.T, data.alphabets, strict=True):
        column = _apart(values, data.offsets)
        if alphabet or len(Runs.of(column).values) < 2 * len(data):  # the latter describes whole sequences
            continue
        rule = rule_for(column)
        if rule:
            rules[name] = rule
            notes.append(_note(name, rule, column))
    return replace(without_stale(data, rules), notes=(*data.notes, *notes))


def without_stale(data: Sequences, rules: Mapping[str, StaleRule], earlier: Floats | None = None) -> Sequences:
    """The data with its stale cells missing. ``earlier`` has the rows before it, with a column for each rule."""
    if not rules:
        return data
    values = data.values.copy()
    as_given = dict(data.as_given)
    is_row = ~np.isnan(_apart(np.zeros(data.n_rows), data.offsets))
    for place, (name, rule) in enumerate(rules.items()):
        given = spelled(data, name)
        before = np.empty(0) if earlier is None else earlier[:, place]
        stale = rule.marks(np.concatenate([before, _apart(given, data.offsets)]))[len(before) :]
        values[stale[is_row], data.columns.index(name)] = np.nan
        as_given[name] = (given, None)
    return replace(data, values=values, as_given=as_given, stale=rules)


def with_stale_cells(data: Sequences, column: int) -> Floats:
    """A column with its stale cells back in place, as a chart shows it."""
    name = data.columns[column]
    return data.as_given[name][0] if name in data.stale else data.values[:, column]


def _apart(values: Floats, offsets: Integers) -> Floats:
    """A column with a missing cell between its sequences, so that no run spans two."""
    return np.insert(values, offsets[1:-1], np.nan)


def _note(name: str, rule: StaleRule, column: Floats) -> Note:
    ways = []
    if rule.repeats:
        ways.append("repeat the last reading")
    if rule.line_tolerance is not None:
        ways.append("continue a straight line")
    total = int(np.count_nonzero(~np.isnan(column)))
    return Note(STALE, column=name, count=int(rule.marks(column).sum()), total=total, how=" or ".join(ways))


def rule_for(column: Floats) -> StaleRule | None:
    """The rule for a column's stale cells, if it is a continuous measurement that has some."""
    runs = Runs.of(column)
    distinct = np.unique(runs.values)
    if len(distinct) < FEWEST_VALUES or (distinct[0] >= 0 and not (distinct % 1).any()):  # the latter may be counts
        return None
    resolution = float(np.diff(distinct).min())
    constants = _constants(runs)
    repeats = _has_stale_repeats(runs, constants, resolution)
    tolerance = _line_tolerance(np.where(np.isin(column, constants), np.nan, column), resolution)
    if not repeats and tolerance is None:
        return None
    return StaleRule(repeats, tolerance, tuple(constants.tolist()))


def _constants(runs: Runs) -> Floats:
    """The values at which a column really stands still: off, saturated, or at a set point."""
    distinct, counts = np.unique(runs.values, return_counts=True)
    nearby = sliding_window_view(np.pad(counts, NEIGHBOURS // 2), NEIGHBOURS + 1)
    most_nearby = np.delete(nearby, NEIGHBOURS // 2, axis=1).max(axis=1)
    piled = distinct[counts > RECURRING * (most_nearby + 1)]
    long = np.flatnonzero(runs.long)
    lasting, times = np.unique(runs.values[long], return_counts=True)
    is_special = (times >= RECURRING) | np.isin(lasting, [0, distinct[0], distinct[-1]])
    jumped_to = [runs.values[run] for run in long.tolist() if runs.jump(run) > 1]
    return np.unique(np.concatenate([piled, lasting[is_special], jumped_to]))


def _has_stale_repeats(runs: Runs, constants: Floats, resolution: float) -> bool:
    """Whether a column's repeats, apart from its ``constants``, are held readings or filled outages."""
    is_free = ~np.isin(runs.values, constants)
    if is_free.sum() < FEWEST_VALUES:
        return False
    chance = _chance_of_repeat(runs.values[is_free])
    if chance > MOST_CHANCE:
        return False
    if _is_held(Runs(runs.values[is_free], runs.lengths[is_free]), chance):
        return True
    long = np.flatnonzero(runs.long & is_free)
    middling = np.count_nonzero(is_free & (runs.lengths >= LONG_RUN / 2)) - len(long)
    if middling > 2 * len(long):  # then the long runs are only the tail of a slow sensor's ordinary ones
        return False
    values, times = np.unique(runs.values[long], return_counts=True)
    once = long[np.isin(runs.values[long], values[times == 1])]
    outages = [run for run in once if _is_carried(runs, run, resolution)]
    return _are_enough(runs.lengths[outages], len(long), int(runs.lengths.sum()))


def _chance_of_repeat(readings: Floats) -> float:
    """How often a fresh reading would equal the last: as often as it hits the next value, or the last but one."""
    ranks = np.unique(readings, return_inverse=True)[1]
    next_value = np.mean(abs(np.diff(ranks)) == 1) / 2
    return float(max(next_value, np.mean(ranks[2:] == ranks[:-2])))


def _is_held(runs: Runs, chance: float) -> bool:
    """Whether readings are repeated as a matter of course: at a steady pace, or briefly and with noise between them.

    A balance or a price also stands still at times, but then moves on from where it was.
    """
    if np.mean(runs.lengths > 1) < max(HELD_SHARE, chance / MOST_CHANCE):
        return False
    shorter, usual, longer = np.percentile(runs.lengths, [10, 50, 90])
    if usual > 1 and longer - shorter <= 1:
        return True
    return bool(usual <= LONGEST_UNEVEN_HOLD and _zigzags(np.diff(runs.values)))


def _is_carried(runs: Runs, run: int, resolution: float) -> bool:
    """Whether a run begins as one more of the noisy readings before it. A whole number is more likely a setting."""
    if run < NEIGHBOURS or runs.values[run] % 1 == 0 or runs.jump(run) > 1 / 4:
        return False
    were_fresh = np.mean(runs.lengths[run - NEIGHBOURS : run] == 1) >= 3 / 4
    return bool(were_fresh and np.median(abs(np.diff(runs.before(run)))) >= CLEAR_NOISE * resolution)


def _line_tolerance(column: Floats, resolution: float) -> float | None:
    """How far rounding takes a cell from its line, if cells were filled with lines."""
    bends = np.diff(column, 2)
    sizes = abs(bends[~np.isnan(bends)])
    if len(sizes) < FEWEST_VALUES:
        return None
    # Rounding bends a line by one step of the grid. Values with a fixed number of digits have no one grid.
    tolerance = max(1.5 * resolution, float(np.percentile(sizes, 90)) / 1000)
    bent = sizes[sizes > tolerance]
    if len(bent) < FEWEST_VALUES or np.mean(bent <= 2.5 * tolerance) > MOST_CHANCE:  # the near misses show the chance
        return None
    if _is_upsampled(column, tolerance):
        return tolerance
    edges = np.flatnonzero(np.diff(abs(bends) <= tolerance, prepend=False, append=False)).reshape(-1, 2)
    lines = edges[edges[:, 1] - edges[:, 0] + 2 >= LONG_RUN]
    lines = lines[abs(column[lines[:, 1] + 1] - column[lines[:, 0] + 1]) > tolerance]  # a flat one is a repeat
    outages = [end - start for start, end in lines if _lies_in_noise(bends, start, end, tolerance)]
    return tolerance if _are_enough(np.array(outages), len(lines), len(sizes)) else None


def _is_upsampled(column: Floats, tolerance: float) -> bool:
    """Whether short lines join noisy readings as a matter of course."""
    steps = np.diff(column)
    steps = steps[abs(steps) > tolerance]
    starts = np.flatnonzero(abs(np.diff(steps, prepend=np.inf)) > tolerance)
    lengths = np.diff(starts, append=len(steps))
    slopes = steps[starts][lengths > 1]
    if len(np.unique(np.round(slopes / tolerance))) < FEWEST_VALUES:
        return False
    return bool(1 < np.median(lengths) <= LONGEST_UNEVEN_HOLD and _zigzags(slopes))


def _zigzags(steps: Floats) -> bool:
    """Whether the steps turn back as often as those of noisy readings do."""
    return bool(np.mean(steps[1:] * steps[:-1] < 0) >= ZIGZAG)


def _lies_in_noise(bends: Floats, start: int, end: int, tolerance: float) -> bool:
    """Whether the readings on both sides of a line zigzag, as those of a smooth signal do not."""
    sides = [bends[max(start - NEIGHBOURS, 0) : start], bends[end : end + NEIGHBOURS]]
    if any(np.count_nonzero(abs(side) >= CLEAR_NOISE * tolerance) < NEIGHBOURS / 2 for side in sides):
        return False
    turns = np.concatenate([side[1:] * side[:-1] < 0 for side in sides])
    return bool(turns.mean() >= 1 / 2)


def _are_enough(outages: Integers, n_long_runs: int, n_cells: int) -> bool:
    """Whether runs of these lengths, which look like outages, are the rule among the long runs and could matter."""
    return len(outages) >= max(FEWEST_OUTAGES, n_long_runs / 2) and bool(outages.sum() >= FEWEST_FILLED * n_cells)
