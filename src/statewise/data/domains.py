"""The values that a column can take. Code outside this folder asks for a column's support, never its family."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.notes import Note
from statewise.basics.words import counted
from statewise.data.sequences import Alphabet, Sequences
from statewise.data.symbols import as_numbers, as_symbols, renumbered, spelled

LARGEST_COUNT = 2.0**53  # a float holds every whole number up to this
RADIANS = 2 * np.pi  # in a turn
DEGREES = 360.0
ROUNDING = 1 + 3e-6  # tables give a turn as 6.2832
_RANGES = {"positive": (0.0, np.inf), "unit": (0.0, 1.0), "count": (0.0, np.inf), "symbol": (0.0, np.inf)}
_OPEN_ENDS = {"positive": (0.0,), "unit": (0.0, 1.0)}
NUMERIC_SUPPORTS = ("real", "positive", "unit", "circular", "count")
UNSCORED = (
    "Column {column!r}, {place}: the model has no probability for {cell}, since training met nothing like it. "
    "Such values were taken as missing, in {count}."
)


class Domain(NamedTuple):
    """The values to which a column's family gives a probability."""

    support: str  # one of NUMERIC_SUPPORTS, or "symbol"
    alphabet: Alphabet | None = None
    masses: tuple[float, ...] = ()  # the ends of the range that have a probability of their own
    turn: float = RADIANS  # of an angle

    @property
    def discrete(self) -> bool:
        return self.support in ("count", "symbol")

    @property
    def circular(self) -> bool:
        return self.support == "circular"

    @property
    def range(self) -> tuple[float, float]:
        return _RANGES.get(self.support, (-np.inf, np.inf))

    @property
    def open_ends(self) -> tuple[float, ...]:
        """Where a density does not reach, and only a mass can be."""
        return _OPEN_ENDS.get(self.support, ())

    def straightened(self, values: Floats, edge: float = 0.0) -> Floats:
        """The values on a scale without ends. One at an end of the range is first moved ``edge`` inside it."""
        if self.support == "positive":
            return np.log(np.maximum(values, edge))
        if self.support == "unit":
            return np.log(np.maximum(values, edge) / np.maximum(1 - values, edge))
        if self.circular:
            return np.sin(values * (RADIANS / self.turn))
        return np.log1p(values) if self.support == "count" else values


def turn_of(angles: Floats) -> float:
    """A full turn in the unit of these angles: degrees if any is too large for radians."""
    return DEGREES if np.fmax.reduce(abs(angles), axis=None) > RADIANS * ROUNDING else RADIANS


def turns_of(domains: Sequence[Domain]) -> Floats:
    """Each column's full turn, or NaN for a column that is no angle."""
    return np.array([domain.turn if domain.circular else np.nan for domain in domains])


def encoded(data: Sequences, domains: Sequence[Domain], lenient: Collection[int] = ()) -> Sequences:
    """The data as these domains count it. A cell outside them is an error, or in the ``lenient`` columns unscored."""
    data = without_outsiders(data, {c: domains[c] for c in lenient})
    symbolic = [c for c, domain in enumerate(domains) if domain.alphabet is not None]
    if not symbolic:
        return _checked_numbers(data, domains)
    alphabets = tuple(domain.alphabet for domain in domains)
    complaint = "is a symbol that the model never saw in training"
    symbols = renumbered(data.with_columns(symbolic), [alphabets[c] or () for c in symbolic], complaint)
    numeric = [c for c in range(len(domains)) if c not in symbolic]
    if not numeric:
        return symbols
    values = np.empty(data.values.shape)
    values[:, symbolic] = symbols.values
    values[:, numeric] = _checked_numbers(data.with_columns(numeric), [domains[c] for c in numeric]).values
    return replace(data, values=values, alphabets=alphabets)


def without_outsiders(data: Sequences, domains: Mapping[int, Domain]) -> Sequences:
    """The data in which each cell outside its domain is missing, with a note. ``domains`` is by column."""
    for c, domain in domains.items():
        data = _column_without_outsiders(data, c, domain)
    return data


def _column_without_outsiders(data: Sequences, c: int, domain: Domain) -> Sequences:
    if domain.support == "real" or (domain.alphabet and data.alphabets[c] == domain.alphabet):
        return data
    column = data.with_columns([c])
    name = data.columns[c]
    if domain.alphabet is None:
        values = as_numbers(column).values[:, 0]
        outside = np.any([bad for bad, _ in _faults(domain, values)], axis=0)
    else:
        symbols = as_symbols(column)
        known = set(map(str, domain.alphabet))
        unseen = [code for code, symbol in enumerate(symbols.alphabets[0] or ()) if str(symbol) not in known]
        outside = np.isin(symbols.values[:, 0], unseen)
    if not outside.any():
        return data
    values = data.values.copy()
    values[outside, c] = np.nan
    row = int(outside.argmax())
    cell = spelled(data, name)[row]
    shown = repr(cell) if isinstance(cell, str) else f"{cell:.15g}"
    count = counted(int(outside.sum()), "cell")
    note = Note(UNSCORED, column=name, place=data.place(row), cell=shown, count=count)
    return replace(data, values=values, notes=(*data.notes, note), as_given={**data.as_given, name: data.cells(name)})


def unscored(data: Sequences) -> np.ndarray:
    """(rows, columns): the cells that `encoded` took as missing."""
    given = [data.as_given.get(name, data.cells(name))[0] for name in data.columns]
    return np.isnan(data.values) & ~np.isnan(np.column_stack(given))


def _checked_numbers(data: Sequences, domains: Sequence[Domain]) -> Sequences:
    """The data as numbers, or an error at the first cell outside its column's domain."""
    data = as_numbers(data)
    for domain in dict.fromkeys(domains):
        for bad, reason in _faults(domain, data.values):
            data.refuse_cells(bad & [other == domain for other in domains], reason)
    return data


def _faults(domain: Domain, x: Floats) -> list[tuple[Any, str]]:
    """For each way to lie outside a domain of numbers: a mask of the cells that do, and the words for it."""
    if domain.support == "count":
        return [
            (x < 0, "is negative, and the column's family needs counts"),
            (x % 1 > 0, "is a fraction, and the column's family needs counts"),
            (x > LARGEST_COUNT, "is too large to be an exact count"),
        ]
    if domain.circular:
        unit = "degrees" if domain.turn == DEGREES else "radians"
        return [(abs(x) > domain.turn * ROUNDING, f"is more than a full turn, and the column's family needs {unit}")]
    if not domain.open_ends:
        return []
    low, high = domain.range
    wanted = "values between 0 and 1" if high == 1 else "positive values"
    unseen = [end for end in domain.open_ends if end not in domain.masses]
    return [
        ((x < low) | (x > high), f"is out of range: the column's family needs {wanted}"),
        (np.isin(x, unseen), "has no probability: the model has a mass there only if it was trained on such values"),
    ]
