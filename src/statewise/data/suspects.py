"""Notes on modelled columns that may be no measurements: marks of quality, positions and numbers of trials."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import permutations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.notes import Note
from statewise.data.scales import sampled_rows
from statewise.data.sequences import Sequences

FEWEST_STEPS_TO_JUDGE = 30  # with fewer, a measurement may keep to one direction or under another by chance
MOST_MARKS = 12  # distinct values; schemes of quality have a handful of grades, and measurements have more
MOST_COUNT_COLUMNS = 12  # among more, some pair is in order by chance
SUSPECT_SAMPLE = 5000  # rows, which show any of these patterns and keep the look at all pairs quick
FIRST_ROWS = 100_000  # a direction shows only in neighbouring rows, so these stand in for a sample
MOVING_SHARE = 0.5  # of the steps; a column that mostly stands still is a stage or a level, and no position
RESTART_SHARE = 0.01  # of the moves may go back, as at a new lap; noise goes back far more often
BY_CHANCE = 5  # rows in which unrelated counts would break the bound; that none does then has a chance below 1%
TOGETHER = 5  # standard errors by which the steps of two counts agree, which none of the pairs reaches by chance

_MARK_NAME = re.compile(r"(?i)(.*[ _.-])?(flag|qc|qa|qualifier|remark|comment)s?([ _.-].*)?")
_TRIALS_NAME = re.compile(r"(?i)(.*[ _.-])?(n|total|trials|attempts|tested|size|coverage|depth)")
_KEEP = " If it is a measurement, name it too."
MARKS = (
    "Column {column!r} may mark the quality of other cells, and would then add states of its own. "
    "To leave it out, name the other columns (--columns)." + _KEEP
)
ONE_WAY = (
    "Column {column!r} {direction} throughout, as a position or a running total does. To leave it out, {as_time}"
    "name the other columns (--columns)." + _KEEP
)
SUCCESSES = (
    "Column {column!r} never exceeds column {trials!r}. If it counts the successes in that many trials, "
    "say so (--trials {trials!r}). If not, name its family (--emission)."
)


def suspect_notes(data: Sequences, left_open: Collection[str]) -> tuple[str, ...]:
    """Doubts on the columns whose family the user ``left_open``. A column on its own is surely meant."""
    if len(data.columns) < 2 or data.n_rows < FEWEST_STEPS_TO_JUDGE:
        return ()
    sample = data.values[sampled_rows(data.n_rows, SUSPECT_SAMPLE)]
    notes = []
    for c, name in enumerate(data.columns):
        if name not in left_open or name in data.asked_for:
            continue
        if _is_named_as_marks(data, c) and 1 < len(np.unique(sample[~np.isnan(sample[:, c]), c])) <= MOST_MARKS:
            notes.append(Note(MARKS, column=name, doubt=f"column {name!r} may hold marks of quality"))
            continue
        direction = _only_direction(data, c)
        if direction:
            as_time = "" if data.time_column else "make it the time (--time) or "
            doubt = f"column {name!r} may be a position"
            notes.append(Note(ONE_WAY, column=name, direction=direction, as_time=as_time, doubt=doubt))
    return (*notes, *_trials_notes(data, sample, left_open))


def _is_named_as_marks(data: Sequences, c: int) -> bool:
    """Whether a column's name has a word such as flag, or it is text named after numbers, like flow_code after flow."""
    name = data.columns[c]
    if _MARK_NAME.fullmatch(name):
        return True
    if data.alphabets[c] is None:
        return False
    measured = [other for other, alphabet in zip(data.columns, data.alphabets, strict=True) if alphabet is None]
    return name.startswith(tuple(other + joint for other in measured for joint in " _.-"))


def _only_direction(data: Sequences, c: int) -> str | None:
    """The way in which a column of numbers nearly always moves. It may start again now and then."""
    if data.alphabets[c] is not None:
        return None
    column = data.values[:FIRST_ROWS, c]
    borders = data.offsets[1:-1]
    steps = np.delete(np.diff(column), borders[borders < len(column)] - 1)
    rises = np.count_nonzero(steps > 0)
    falls = np.count_nonzero(steps < 0)
    usual = max(rises, falls)
    fewest_moves = max(FEWEST_STEPS_TO_JUDGE, MOVING_SHARE * np.count_nonzero(~np.isnan(steps)))
    if usual < fewest_moves or min(rises, falls) > RESTART_SHARE * usual:
        return None
    return "rises" if rises > falls else "falls"


def _trials_notes(data: Sequences, sample: Floats, left_open: Collection[str]) -> list[Note]:
    """A note on each column of counts that may be the successes among another column's trials."""
    are_counts = ~((sample < 0) | (sample > np.floor(sample))).any(axis=0)
    counts = [c for c in np.flatnonzero(are_counts).tolist() if data.alphabets[c] is None]
    if len(counts) > MOST_COUNT_COLUMNS:
        return []
    notes = {}
    for part, whole in permutations(counts, 2):
        name = data.columns[part]
        trials = data.columns[whole]
        if name not in left_open or not _is_bounded_by(sample[:, part], sample[:, whole], trials):
            continue
        if not (data.values[:, part] > data.values[:, whole]).any():
            doubt = f"column {name!r} may count the successes among {trials!r}"
            notes[name] = Note(SUCCESSES, column=name, trials=trials, doubt=doubt)
    return list(notes.values())


def _is_bounded_by(part: Floats, whole: Floats, name_of_whole: str) -> bool:
    """Whether one count stays within another, and not merely because it is a smaller kind of number."""
    seen = ~np.isnan(part) & ~np.isnan(whole)
    part = part[seen]
    whole = whole[seen]
    if len(part) < FEWEST_STEPS_TO_JUDGE or (part > whole).any() or (part == whole).all() or np.ptp(part) == 0:
        return False
    if _TRIALS_NAME.fullmatch(name_of_whole):
        return True
    if part.max() < 2:  # a switch, which is off whenever the other count is zero
        return False
    rises = np.flatnonzero(np.diff(whole) > 0) + 1
    if len(rises) and (part[rises] == whole[rises]).all():  # the whole is the highest value so far
        return False
    exceeding_by_chance = np.searchsorted(np.sort(whole), part).sum() / len(part)
    moving_together = np.sign(np.diff(part)) @ np.sign(np.diff(whole)) / np.sqrt(len(part))
    return bool(exceeding_by_chance >= BY_CHANCE or moving_together >= TOGETHER)
