"""Markers and codes that stand for a missing value: those that are declared, and those that give themselves away."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewise.basics.arrays import Floats
from statewise.basics.notes import Note
from statewise.basics.words import counted
from statewise.data.cells import number_in
from statewise.data.sequences import Sequences
from statewise.errors import InputError

Markers: TypeAlias = tuple[str | float, ...]
Ranges: TypeAlias = tuple[tuple[int, float, float], ...]  # a column, with its least and greatest value

_NINES = [10.0**digits - last for digits in range(2, 10) for last in (1, 0.1, 0.01)]  # 99, 99.9, 99.99, 999 ...
_USUAL = {*(-nines for nines in _NINES), *_NINES[3:], -32768.0, 32767.0, 65535.0}  # as loggers write them
# In single precision, the longest codes become round numbers such as a million, which may well be readings.
_NARROWED = {float(np.float32(code)) for code in _USUAL if abs(np.float32(code)) % 10}
CODES = frozenset(_USUAL | _NARROWED)
# By convention, a code may be a saturated sensor if it fills this share of the rows, or this many in a row.
SATURATED_SHARE = 0.05
SATURATED_RUN = 20
FEWEST_VALUES_BESIDE_CODE = 3  # distinct values; beside fewer, a code may well be a level
READ_AS_MISSING = (
    "In column {column!r}, {shown} was read as a missing value, in {count}. "
    'To keep such values, pass missing=[] (--missing "").'
)
MAY_BE_SATURATED = (
    "In column {column!r}, {shown} fills {share:.0%} of the rows, up to {run:,} in a row. It may be the end of the "
    'sensor\'s range, and so a reading. If it is, pass missing=[] (--missing ""); if not, pass --missing {shown}.'
)


def checked_markers(markers: Any) -> Markers:
    """A user's marker, or several, as a tuple. Text that spells a number is that number."""
    listed = list(markers) if isinstance(markers, Iterable) and not isinstance(markers, str) else [markers]
    if not all(isinstance(marker, str | Real) for marker in listed):
        raise InputError(f"missing must list words or numbers, not {markers!r:.60}.")
    checked: list[str | float] = []
    for marker in listed:
        number = number_in(marker)
        checked.append(number if np.isfinite(number) else str(marker))
    return tuple(dict.fromkeys(checked))


def read_as_missing(column: str, marker: str | float, count: int) -> Note:
    """The note that a marker was read as missing in ``count`` cells of a column."""
    shown = repr(marker) if isinstance(marker, str) else f"{marker:.10g}"
    return Note(READ_AS_MISSING, column=column, marker=marker, shown=shown, count=counted(count, "cell"))


def words_in(notes: Iterable[str]) -> Markers:
    """The words that these notes say were read as missing. Not the codes, which may be values in another column."""
    found = (note.fields["marker"] for note in notes if isinstance(note, Note) and note.kind == READ_AS_MISSING)
    return tuple(dict.fromkeys(marker for marker in found if isinstance(marker, str)))


def holding(values: Floats, codes: Iterable[str | float]) -> NDArray[np.bool_]:
    """Which values are one of the numbers among ``codes``, also after a passage through single precision."""
    found = np.zeros(values.shape, dtype=bool)
    for code in codes:
        if isinstance(code, str):
            continue
        found |= values == code
        if abs(code) <= float(np.finfo(np.float32).max) and float(np.float32(code)) != code:
            found |= np.isclose(values, float(np.float32(code)), rtol=5e-9, atol=0)  # text keeps nine of its digits
    return found


def _usual_code(value: float) -> float | None:
    """The usual code that a value stands for, as a person would write it."""
    rounded = float(f"{value:.7g}")
    if rounded in _USUAL:
        return rounded
    return float(value) if value in CODES else None


def without_codes(column: str, values: Floats, notes: list[str]) -> Floats:
    """The values without a least or greatest one that is a usual code, further from the rest than they span."""
    for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
        code = _usual_code(end)
        if code is None:
            continue
        marked = (values == end) | holding(values, [code])
        distances = np.unique(abs(values[~marked & ~np.isnan(values)] - code))
        if len(distances) >= FEWEST_VALUES_BESIDE_CODE and 2 * distances[0] > distances[-1]:
            notes.append(read_as_missing(column, code, int(marked.sum())))
            notes.extend(_saturation_notes(column, code, marked))
            return without_codes(column, np.where(marked, np.nan, values), notes)
    return values


def _saturation_notes(column: str, code: float, marked: NDArray[np.bool_]) -> list[str]:
    """A doubt, if a code at which a sensor's range could end fills many rows or a long run of them."""
    if -code in _NINES:  # no range ends there
        return []
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    run = int((edges[1::2] - edges[::2]).max())
    share = float(marked.mean())
    if share < SATURATED_SHARE and run < SATURATED_RUN:
        return []
    shown = f"{code:.10g}"
    doubt = f"{shown} in column {column!r} was read as missing, and may be a reading"
    return [Note(MAY_BE_SATURATED, column=column, shown=shown, share=share, run=run, doubt=doubt)]


def screened(data: Sequences) -> Sequences:
    """The data without the codes that give themselves away. This is for arrays, which no reader has looked at."""
    if not np.fmax.reduce(abs(data.values), axis=None) >= _NINES[0]:
        return data
    notes: list[str] = []
    columns = [
        values if alphabet else without_codes(name, values, notes)
        for name, values, alphabet in zip(data.columns, data.values.T, data.alphabets, strict=True)
    ]
    if not notes:
        return data
    return replace(data, values=np.column_stack(columns), notes=(*data.notes, *notes))


def ranges_of(data: Sequences) -> Ranges:
    """The range of each column of numbers that varies. There are none if the user said what is missing."""
    if not data.finds_missing:
        return ()
    numeric = [c for c, alphabet in enumerate(data.alphabets) if alphabet is None]
    ranges = []
    for c in numeric:
        column = np.ascontiguousarray(data.values[:, c])  # on which the reductions are vectorised
        low = float(np.fmin.reduce(column))
        high = float(np.fmax.reduce(column))
        if low < high:
            ranges.append((c, low, high))
    return tuple(ranges)


def without_far_codes(data: Sequences, ranges: Ranges) -> Sequences:
    """The data without usual codes that lie far outside the ranges of training, so that one row is enough to tell."""
    for c, low, high in ranges:
        if data.alphabets[c]:
            continue
        column = data.values[:, c]
        far = column[abs(column - (low + high) / 2) > 1.5 * (high - low)]
        if not len(far):
            continue
        usual = np.isin(far.clip(-1e30, 1e30).astype(np.float32), np.array([*CODES], np.float32))  # a quick first look
        for value in np.unique(far[usual]).tolist():
            code = _usual_code(value)
            if code is not None:
                marked = column == value
                values = data.values.copy()
                values[marked, c] = np.nan
                note = read_as_missing(data.columns[c], code, int(marked.sum()))
                data = replace(data, values=values, notes=(*data.notes, note))
    return data


def without_markers(data: Sequences, markers: Markers) -> Sequences:
    """The data without the numbers among ``markers``, in its columns of numbers."""
    marked = holding(data.values, markers)
    marked[:, [alphabet is not None for alphabet in data.alphabets]] = False
    return replace(data, values=np.where(marked, np.nan, data.values)) if marked.any() else data
