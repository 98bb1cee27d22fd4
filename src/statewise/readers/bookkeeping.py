"""Tells the columns that keep the books (ids, dates, row numbers) from those that hold observations.

The counts and shares in these rules are conventions. A least count keeps a short column from matching by chance.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.cells import has_units, is_number
from statewise.data.sequences import Alphabet

# The reasons for which a column is set aside, as notes give them after its name.
EMPTY = "is empty"
DATES = "holds dates or times"
COUNTER = "counts rows or time"
ID = "looks like an id"
GROUP = "names groups of rows"
POSITIONS = "holds the ends of intervals"
DATE_PART = "is a part of a date or time"

LONG_BLOCK_ROWS = 50  # the mean length from which a few runs of one symbol are taken for groups
FEWEST_TICKS = 5  # steps within one sequence; a column that moves seldom and less far is a stage, and no clock
_DATE_PART_NAME = re.compile(
    r"(?i)#?(yy|yyyy|yr|mm|mo|mon|month|dd|dy|day|doy|hh|hr|hour|mi|mn|min|minute|ss|sec|second)"
)
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|subject|participant|seq|sequence|session|utterance)|.*[a-z]I[Dd]")
_COUNTER_NAME = re.compile(r"(?i)unnamed: \d+|#|row|idx|date|datetime|timestamp|year|frame")
# These may also name a measurement, such as a reaction time.
_MAYBE_COUNTER_NAME = re.compile(
    r"(?i)(t|n|no\.?|nr\.?|index|ts|unix|elapsed|created|position|record|ms|millis"
    r"|(.*[ _.])?(time|time ?stamp|clock)s?|(epoch|step|trial|sample|sec|second|minute|hour|day|week|month)s?)"
    r"(\b.*|_.*)?"
)


def has_bookkeeping_name(name: str) -> bool:
    """Whether the name alone suggests bookkeeping."""
    return any(pattern.fullmatch(name) for pattern in (_ID_NAME, _COUNTER_NAME, _MAYBE_COUNTER_NAME))


def why_set_aside(name: str, values: Floats, alphabet: Alphabet | None, offsets: Integers) -> str | None:
    """Why a column without dates, in packed order, is not an observation. None if it is one."""
    present = ~np.isnan(values)
    if not present.any():
        return EMPTY
    if np.isinf(values).any():
        return None
    if _ID_NAME.fullmatch(name):
        return ID
    if _COUNTER_NAME.fullmatch(name):
        return COUNTER
    known = values if present.all() else values[present]
    if alphabet is None:
        return _why_no_measurement(name, values, known, offsets)
    return _why_no_symbols(values, known, alphabet, offsets)


def _are_whole(values: Floats) -> bool:
    return not (values % 1).any()


def _steps_within(values: Floats, offsets: Integers) -> Floats:
    """The changes from row to row within the sequences, where both cells are there."""
    steps = np.delete(np.diff(values), offsets[1:-1] - 1)
    return steps[~np.isnan(steps)]


def _is_same_in_each_sequence(values: Floats, offsets: Integers) -> bool:
    if len(offsets) <= 2:
        return False
    steps = _steps_within(values, offsets)
    return len(steps) >= 10 and not steps.any()


def _why_no_measurement(name: str, values: Floats, known: Floats, offsets: Integers) -> str | None:
    """Why a column of numbers is set aside, if it is. ``known`` are the ``values`` that are not missing."""
    if _are_shuffled_counters(values, offsets):
        return COUNTER
    if _DATE_PART_NAME.fullmatch(name) and _only_wraps(known):
        return DATE_PART
    rises = np.count_nonzero(known[1:] > known[:-1])
    falls = np.count_nonzero(known[1:] < known[:-1])
    if min(rises, falls) > len(known) / 4 + len(offsets):
        return None  # as nearly every measurement does, it goes up and down
    steps = _steps_within(values, offsets)
    if _is_counter(name, known, steps):
        return COUNTER
    varies = rises + falls > 0
    numbered_blocks = len(known) >= 10 and falls == 0 and rises == known[-1] - known[0] <= (len(known) - 1) / 2
    if varies and (_is_same_in_each_sequence(values, offsets) or numbered_blocks) and _are_whole(known):
        return GROUP
    return COUNTER if _is_rounded_clock(values, steps, offsets) else None


def _why_no_symbols(values: Floats, known: Floats, alphabet: Alphabet, offsets: Integers) -> str | None:
    """Why a column of text is set aside, if it is. ``known`` are the ``values`` that are not missing."""
    symbols = np.array(alphabet[:1000], dtype=object)
    if is_number(symbols).mean() > 0.5 or has_units(symbols):
        return None  # measurements with a flaw, which is reported rather than hidden
    n_symbols = np.count_nonzero(np.bincount(known.astype(np.int64)))
    if len(known) >= 10 and n_symbols > 0.9 * len(known):
        return ID
    if _is_same_in_each_sequence(values, offsets):
        return GROUP
    n_blocks = 1 + np.count_nonzero(known[1:] != known[:-1])
    one_block_each = n_blocks == n_symbols <= len(known) / 2
    few_long_blocks = (
        n_blocks < 2 * n_symbols and len(known) >= LONG_BLOCK_ROWS * n_blocks
    )  # as the marks of a review are
    return GROUP if one_block_each or few_long_blocks else None


def intervals_among(columns: Mapping[str, Floats]) -> dict[str, str]:
    """Neighbouring columns of whole numbers, in which each row begins and ends after the row before."""
    found: dict[str, str] = {}
    for (first, starts), (second, ends) in pairwise(columns.items()):
        are_intervals = len(starts) >= 20 and _are_whole(starts[:20]) and (starts < ends).all() and _are_whole(ends)
        if are_intervals and np.mean(starts[1:] >= ends[:-1]) > 0.95:
            found[first] = POSITIONS
            found[second] = POSITIONS
    return found


def _only_wraps(known: Floats) -> bool:
    """Whether whole numbers count up, and fall only to start again."""
    steps = np.diff(known)
    return (
        _are_whole(known)
        and len(np.unique(known)) > 1
        and (steps >= 0).mean() >= 0.5
        and bool((steps[steps < 0] <= -0.85 * np.ptp(known)).all())
    )


def _is_counter(name: str, known: Floats, steps: Floats) -> bool:
    """Whether a column counts rows or time. ``steps`` are its changes from row to row within the sequences."""
    if len(steps) < 2:
        return False
    usual = float(np.median(steps))
    if _MAYBE_COUNTER_NAME.fullmatch(name) and _mostly_runs_one_way(steps, usual):
        return True
    regular = np.abs(steps - usual) <= 1e-6 * abs(usual)
    if usual != 0 and regular.all():
        return len(steps) >= 5 or usual == 1
    if _is_clock_with_jitter(steps, usual):
        return True
    if len(known) < 20 or usual != 1 or not _are_whole(known):
        return False
    if (steps > 0).all() and regular.mean() > 0.9:  # a few rows were deleted
        return True
    return bool(_restarts_from_the_beginning(known) and regular.mean() > 0.8)


def _mostly_runs_one_way(steps: Floats, usual: float) -> bool:
    """Whether few steps go against the usual one. A column that usually stands still must rise when it moves."""
    if usual != 0:
        return bool((steps * usual >= 0).mean() >= 0.9)
    moves = steps[steps != 0]
    return bool(len(moves) >= 5 and (moves > 0).mean() >= 0.9)


def _is_clock_with_jitter(steps: Floats, usual: float) -> bool:
    return bool(len(steps) >= 30 and (steps > 0).all() and np.mean(abs(steps - usual) < usual / 2) > 0.9)


def _restarts_from_the_beginning(known: Floats) -> bool:
    """Whether the numbers count up from 0 or 1, and go back there whenever they do not rise by one."""
    restarts = known[1:][np.diff(known) != 1]
    return bool(known.min() in (0, 1) and (restarts == known.min()).all())


def _is_rounded_clock(values: Floats, steps: Floats, offsets: Integers) -> bool:
    """Whether it is a line but for rounding: it never turns, has few sizes of step, and strays by a step at most."""
    if len(steps) < 30 or np.count_nonzero(steps) < 10 or steps.min() < 0 < steps.max():
        return False
    largest = abs(steps).max()
    if len(np.unique((steps / largest).round(6))) > min(len(steps) / 6, 20):
        return False
    firsts = np.repeat(offsets[:-1], np.diff(offsets))
    elapsed = values - values[firsts]
    position = np.arange(len(values)) - firsts
    if np.count_nonzero(steps) < len(steps) / 2 and np.nanmax(abs(elapsed)) < FEWEST_TICKS * largest:
        return False
    slope = np.nansum(elapsed * position) / np.nansum(position**2.0 * ~np.isnan(elapsed))
    return bool(np.nanmax(abs(elapsed - slope * position)) <= largest)


def _are_shuffled_counters(values: Floats, offsets: Integers) -> bool:
    """Whether they are whole numbers that leave no gap and never repeat within a sequence."""
    if not _are_whole(values[:20]):  # a quick way out for most measurements
        return False
    lengths = np.diff(offsets)
    spans = np.maximum.reduceat(values, offsets[:-1]) - np.minimum.reduceat(values, offsets[:-1])
    if len(values) < 20 or lengths.max() < 5 or (spans != lengths - 1).any() or not _are_whole(values):
        return False
    return not pd.DataFrame({"sequence": np.repeat(offsets[:-1], lengths), "value": values}).duplicated().any()
