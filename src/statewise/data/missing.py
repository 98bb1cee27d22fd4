"""Markers and codes that stand for a missing value: those that are declared, and those that give themselves away."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.notes import Note
from statewise.basics.words import counted
from statewise.data.cells import number_in
from statewise.data.sequences import Sequences
from statewise.errors import InputError

Markers: TypeAlias = tuple[str | float, ...]
Ranges: TypeAlias = tuple[tuple[int, float, float], ...]  # a column, with its least and greatest value

_NINES = [10.0**digits - last for digits in range(2, 10) for last in (1, 0.1, 0.01)]
CODES = frozenset({*(-nines for nines in _NINES), *_NINES[3:], -32768.0, 32767.0, 65535.0})  # as loggers write them
FEWEST_OTHERS = 3  # distinct values; beside fewer, a code may well be a level
READ_AS_MISSING = (
    "In column {column!r}, {shown} was read as a missing value, in {count}. "
    'To keep such values, pass missing=[] (--missing "").'
)


def checked_markers(markers: Any) -> Markers:
    """One or several. Text that spells a number is that number."""
    listed = list(markers) if isinstance(markers, Iterable) and not isinstance(markers, str) else [markers]
    if not all(isinstance(marker, str | Real) for marker in listed):
        raise InputError(f"missing must list words or numbers, not {markers!r:.60}.")
    return tuple(dict.fromkeys(number if np.isfinite(number := number_in(own)) else str(own) for own in listed))


def read_as_missing(column: str, marker: str | float, count: int) -> Note:
    shown = repr(marker) if isinstance(marker, str) else f"{marker:.10g}"
    return Note(READ_AS_MISSING, column=column, marker=marker, shown=shown, count=counted(count, "cell"))


def words_in(notes: Iterable[str]) -> Markers:
    """Those that were read as missing. A code is not among them, since it may be a value in another column."""
    found = (note.fields["marker"] for note in notes if isinstance(note, Note) and note.kind == READ_AS_MISSING)
    return tuple(dict.fromkeys(marker for marker in found if isinstance(marker, str)))


def without_codes(column: str, values: Floats, notes: list[str]) -> Floats:
    """A column's least or greatest value is missing if it is a usual code, further from the rest than they span."""
    for end in np.fmin, np.fmax:
        if float(f"{(code := end.reduce(values)):.7g}") in CODES:
            distances = np.unique(abs(values[(values != code) & ~np.isnan(values)] - code))
            if len(distances) >= FEWEST_OTHERS and 2 * distances[0] > distances[-1]:
                notes.append(read_as_missing(column, float(code), int(np.count_nonzero(values == code))))
                return without_codes(column, np.where(values == code, np.nan, values), notes)
    return values


def screened(data: Sequences) -> Sequences:
    """Of arrays, which no reader has looked at."""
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
    """Of the columns of numbers, unless the user said what is missing."""
    numeric = [c for c, alphabet in enumerate(data.alphabets) if alphabet is None and data.finds_missing]
    ends = ((c, *(float(end.reduce(data.values[:, c])) for end in (np.fmin, np.fmax))) for c in numeric)
    return tuple((int(c), low, high) for c, low, high in ends if low < high)


def without_far_codes(data: Sequences, ranges: Ranges) -> Sequences:
    """By the ranges of the training data, so that one row is enough to tell."""
    for c, low, high in ranges:
        far = abs(data.values[:, c] - (low + high) / 2) > 1.5 * (high - low)
        for code in (
            CODES.intersection(np.unique(data.values[far, c]).tolist()) if far.any() and not data.alphabets[c] else ()
        ):
            marked = (data.values == code) & (np.arange(len(data.columns)) == c)
            note = read_as_missing(data.columns[c], code, int(marked.sum()))
            data = replace(data, values=np.where(marked, np.nan, data.values), notes=(*data.notes, note))
    return data


def without_markers(data: Sequences, markers: Markers) -> Sequences:
    """Of the columns of numbers."""
    marked = np.isin(data.values, [code for code in markers if not isinstance(code, str)])
    marked[:, [alphabet is not None for alphabet in data.alphabets]] = False
    return replace(data, values=np.where(marked, np.nan, data.values)) if marked.any() else data
