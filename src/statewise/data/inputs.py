"""The rows as a model reads them: each modelled value, with all that it may depend on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers

# Of a state that is seen as it begins, a row says nothing, or that it began if the row names it, or that it may have.
UNWATCHED, IF_NAMED, ENTRY = 0.0, 1.0, 2.0


class Inputs(NamedTuple):
    """NaN is a missing value, a past before the sequence began, an unknown state or a new sequence."""

    values: Floats  # (rows, columns)
    past: Floats  # (rows, lag, columns), newest first
    mean_covariates: Floats  # (rows, c), in the user's units
    transition_covariates: Floats  # (rows, c)
    start_covariates: Floats  # (rows, c), of which only first rows count
    elapsed: Floats  # (rows,) the time since the row before
    watched: Floats  # (rows,) one of the three above
    known_values: np.ndarray  # (rows,) with a named field for each value that a family takes as known
    known_state: Floats  # (rows,) the state's place among those that have names
    groups: Floats  # (rows,) the sequence's place among those that the model was trained on

    @classmethod
    def plain(cls, values: Floats, past: Floats | None = None) -> Inputs:
        rows, columns = values.shape
        nothing, unknown = np.empty((rows, 0)), np.broadcast_to(np.nan, rows)
        past = np.empty((rows, 0, columns)) if past is None else past
        return cls(values, past, nothing, nothing, nothing, unknown, unknown, np.empty(rows, []), unknown, unknown)

    @property
    def n_rows(self) -> int:
        return len(self.values)

    def take(self, rows: Any) -> Inputs:
        return Inputs(*(part[rows] for part in self))

    def of(self, columns: Sequence[int]) -> Inputs:
        return self._replace(values=self.values.take(columns, axis=1), past=self.past.take(columns, axis=2))

    def with_values(self, values: Floats) -> Inputs:
        return self._replace(values=values)


def ages(offsets: Integers) -> Integers:
    """How many rows of its sequence come before each row."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def past_of(values: Floats, offsets: Integers, lag: int) -> Floats:
    past = np.full((len(values), lag, values.shape[1]), np.nan)
    for n in range(lag):
        later = np.flatnonzero(ages(offsets) > n)
        past[later, n] = values[later - n - 1]
    return past


def shifted(past: Floats, values: Floats) -> Floats:
    """The past of the rows after these."""
    return np.concatenate([values[:, None], past[:, :-1]], axis=1)[:, : past.shape[1]]
