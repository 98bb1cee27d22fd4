"""The rows as a model reads them: each modelled value, with all that it may depend on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers

# What a row says of a state of exact entry, which is seen at the very time that it begins:
UNWATCHED = 0.0  # nothing
IF_NAMED = 1.0  # that it began just now, if the row names it
ENTRY = 2.0  # that it may have begun just now


class Inputs(NamedTuple):
    """All that a model reads, by row.

    NaN is a missing value, a past before the sequence began, an unknown state or a new sequence.
    """

    values: Floats  # (rows, columns)
    past: Floats  # (rows, lag, columns), newest first
    last_seen: Floats  # (rows, columns) each column's latest value before all of that past
    needs_whole_past: np.ndarray  # (rows,) whether a gap in its past leaves it unscored
    mean_covariates: Floats  # (rows, c), in the user's units
    transition_covariates: Floats  # (rows, c)
    start_covariates: Floats  # (rows, c), of which only first rows count
    elapsed: Floats  # (rows,) the time since the row before
    watched: Floats  # (rows,) UNWATCHED, IF_NAMED or ENTRY
    known_values: np.ndarray  # (rows,) with a named field for each value that a family takes as known
    known_state: Floats  # (rows,) the state's place among those that have names
    groups: Floats  # (rows,) the sequence's place among those that the model was trained on

    @classmethod
    def plain(cls, values: Floats, past: Floats | None = None) -> Inputs:
        """Rows that bring nothing but their values, and perhaps their past."""
        rows, columns = values.shape
        nothing = np.empty((rows, 0))
        unknown = np.broadcast_to(np.nan, rows)
        past = np.empty((rows, 0, columns)) if past is None else past
        return cls(
            values=values,
            past=past,
            last_seen=np.broadcast_to(np.nan, values.shape),
            needs_whole_past=np.broadcast_to(False, rows),
            mean_covariates=nothing,
            transition_covariates=nothing,
            start_covariates=nothing,
            elapsed=unknown,
            watched=unknown,
            known_values=np.empty(rows, []),
            known_state=unknown,
            groups=unknown,
        )

    @classmethod
    def of_sequences(cls, values: Floats, offsets: Integers, lag: int) -> Inputs:
        """The rows of whole sequences, each with the past that a lag needs."""
        inputs = cls.plain(values, past_of(values, offsets, lag))
        if lag and np.isnan(values).any():
            return inputs._replace(last_seen=_last_seen(values, offsets, lag))
        return inputs

    @property
    def n_rows(self) -> int:
        return len(self.values)

    def take(self, rows: Any) -> Inputs:
        return Inputs(*(part[rows] for part in self))

    def of(self, columns: Sequence[int]) -> Inputs:
        """The same rows, with only these modelled columns."""
        return self._replace(
            values=self.values.take(columns, axis=1),
            past=self.past.take(columns, axis=2),
            last_seen=self.last_seen.take(columns, axis=1),
        )

    def carried_past(self, lag: int) -> Floats:
        """The past, with each missing cell replaced by the latest value before it. NaN where there is none."""
        carried = self.past.copy()
        earlier = self.last_seen
        for n in reversed(range(carried.shape[1])):
            earlier = np.where(np.isnan(carried[:, n]), earlier, carried[:, n])
            carried[:, n] = earlier
        carried[self.needs_whole_past] = self.past[self.needs_whole_past]
        return carried[:, :lag]

    def is_opening(self, lag: int) -> np.ndarray:
        """Whether each row comes before, or among, the ``lag`` rows from its sequence's first value.

        Those rows only serve as the past of later ones, and have no density.
        """
        is_missing = np.isnan(self.carried_past(lag))
        has_blank_row = np.any(is_missing.all(axis=2), axis=1)
        return np.where(self.needs_whole_past, is_missing.any(axis=(1, 2)), has_blank_row)

    def with_values(self, values: Floats) -> Inputs:
        return self._replace(values=values)


def ages(offsets: Integers) -> Integers:
    """How many rows of its sequence come before each row."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def past_of(values: Floats, offsets: Integers, lag: int) -> Floats:
    """(rows, lag, columns): the rows before each row in its sequence, newest first."""
    past = np.full((len(values), lag, values.shape[1]), np.nan)
    for n in range(lag):
        later = np.flatnonzero(ages(offsets) > n)
        past[later, n] = values[later - n - 1]
    return past


def _last_seen(values: Floats, offsets: Integers, lag: int) -> Floats:
    """For each row, each column's latest value in the same sequence that lies more than ``lag`` rows back."""
    rows = np.arange(len(values))
    latest = np.maximum.accumulate(np.where(np.isnan(values), -1, rows[:, None]), axis=0)
    sources = np.full(values.shape, -1)
    sources[lag + 1 :] = latest[: -lag - 1]
    is_own = sources >= (rows - ages(offsets))[:, None]
    return np.where(is_own, np.take_along_axis(values, sources, axis=0), np.nan)


def last_seen_after(past: Floats, last_seen: Floats) -> Floats:
    """`Inputs.last_seen` of the rows after these, for which the oldest row of this past is out of reach."""
    if not past.shape[1]:
        return last_seen
    return np.where(np.isnan(past[:, -1]), last_seen, past[:, -1])


def shifted(past: Floats, values: Floats) -> Floats:
    """The past of the rows after these."""
    return np.concatenate([values[:, None], past[:, :-1]], axis=1)[:, : past.shape[1]]
