"""The values that a column can take. Code outside this folder asks for a column's support, never its family."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.sequences import Alphabet, Sequences
from statewise.data.symbols import as_numbers, renumbered

LARGEST_COUNT = 2.0**53
FULL_TURN = 6.2832  # as tables round it
_RANGES = {"positive": (0.0, np.inf), "unit": (0.0, 1.0), "count": (0.0, np.inf), "symbol": (0.0, np.inf)}
_OPEN_ENDS = {"positive": (0.0,), "unit": (0.0, 1.0)}
NUMERIC_SUPPORTS = ("real", "positive", "unit", "circular", "count")


class Domain(NamedTuple):
    support: str  # one of NUMERIC_SUPPORTS, or "symbol"
    alphabet: Alphabet | None = None
    masses: tuple[float, ...] = ()  # the ends of the range that have a probability of their own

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
        """On a scale without ends, where a value at an end lies ``edge`` inside it."""
        if self.support == "positive":
            return np.log(np.maximum(values, edge))
        if self.support == "unit":
            return np.log(np.maximum(values, edge) / np.maximum(1 - values, edge))
        if self.circular:
            return np.sin(values)
        return np.log1p(values) if self.support == "count" else values


def encoded(data: Sequences, domains: Sequence[Domain]) -> Sequences:
    """The data as these domains count it, or an error that names the first cell that lies outside."""
    symbolic = [c for c, domain in enumerate(domains) if domain.alphabet is not None]
    if not symbolic:
        return _numbers(data, domains)
    alphabets = tuple(domain.alphabet for domain in domains)
    complaint = "is a symbol that the model never saw in training"
    symbols = renumbered(data.with_columns(symbolic), [alphabets[c] or () for c in symbolic], complaint)
    if not (numeric := [c for c in range(len(domains)) if c not in symbolic]):
        return symbols
    values = np.empty(data.values.shape)
    values[:, symbolic] = symbols.values
    values[:, numeric] = _numbers(data.with_columns(numeric), [domains[c] for c in numeric]).values
    return replace(data, values=values, alphabets=alphabets)


def _numbers(data: Sequences, domains: Sequence[Domain]) -> Sequences:
    data = as_numbers(data)
    for domain in dict.fromkeys(domains):
        for bad, reason in _faults(domain, data.values):
            data.refuse_cells(bad & [other == domain for other in domains], reason)
    return data


def _faults(domain: Domain, x: Floats) -> list[tuple[Any, str]]:
    if domain.support == "count":
        return [
            (x < 0, "is negative, and the column's family needs counts"),
            (x % 1 > 0, "is a fraction, and the column's family needs counts"),
            (x > LARGEST_COUNT, "is too large to be an exact count"),
        ]
    if domain.circular:
        reason = "is more than a full turn in radians"
        return [
            (abs(x) > 360, reason),
            (abs(x) > FULL_TURN, f"{reason}. The angles look like degrees: multiply them by pi / 180"),
        ]
    if not domain.open_ends:
        return []
    low, high = domain.range
    wanted = "values between 0 and 1" if high == 1 else "positive values"
    unseen = [end for end in domain.open_ends if end not in domain.masses]
    return [
        ((x < low) | (x > high), f"is out of range: the column's family needs {wanted}"),
        (np.isin(x, unseen), "has no probability: the model has a mass there only if it was trained on such values"),
    ]
