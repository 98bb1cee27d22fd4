"""The rows as every proposer sees them: numbers in standard units, without spikes and idle columns."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import ages
from statewise.data.rhythm import autocorrelations
from statewise.data.sequences import Alphabet, Sequences
from statewise.data.timing import positions_of
from statewise.selection.heldout import runs_of

MOST_SIGNAL_VALUES = 200_000  # about a second's work for each proposer
N_SAMPLED_RUNS = 120  # in which longer data is sampled, at even spaces
FEWEST_RUN_ROWS = 200  # rows, so that a run holds some windows even if there are many columns
MOST_SYMBOLS = 8  # of a column, the most frequent ones
# The share of a column that is clipped at either end; heavier clipping would flatten a rare level.
CLIPPED_SHARE = 0.002
FEWEST_SPIKES = 3  # rows at either end, where the column is a hundred times as long
MOST_COMPONENTS = 4  # beyond these, distances between rows are mostly noise
MEMORY_LAGS = 10  # over which a column must show some memory
IDLE = 4.0  # the mean squared autocorrelation there, in standard errors, that white noise reaches once in 50,000


class Signal:
    """The numbers in which regimes are sought.

    ``values`` has a row for each row of ``data``, which is the whole data or, if that is long, runs of it.
    ``rows`` has their places in the whole, and ``ages`` their places in their sequences.
    """

    def __init__(self, whole: Sequences) -> None:
        self.rows = _sampled_rows(whole)
        if len(self.rows) == whole.n_rows:
            # With their positions stated, a model with a cycle need not search for the phase of its own rows.
            self.data = replace(whole, positions=positions_of(whole))
        else:
            self.data = runs_of(whole, self.rows)
        self.share = self.data.n_rows / whole.n_rows
        self.offsets = self.data.offsets
        self.ages = ages(self.offsets)
        columns = zip(self.data.values.T, self.data.alphabets, strict=True)
        numbers = [_standardised(own) for values, alphabet in columns for own in _as_numbers(values, alphabet)]
        self.values = np.column_stack([own for own in numbers if _has_memory(own)] or numbers)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def components(self) -> Floats:
        """The leading principal components, in which a missing cell counts as average. An empty row stays NaN."""
        filled = np.nan_to_num(self.values)
        directions = np.linalg.eigh(filled.T @ filled)[1][:, ::-1]
        components = filled @ directions[:, :MOST_COMPONENTS]
        components[np.isnan(self.values).all(axis=1)] = np.nan
        return components


def _sampled_rows(data: Sequences) -> Integers:
    """All the rows or, of long data, those of runs at even spaces."""
    length = max(MOST_SIGNAL_VALUES // len(data.columns) // N_SAMPLED_RUNS, FEWEST_RUN_ROWS)
    if data.n_rows <= N_SAMPLED_RUNS * length:
        return np.arange(data.n_rows)
    firsts = np.linspace(0, data.n_rows - length, N_SAMPLED_RUNS, dtype=np.int64)
    return (firsts[:, None] + np.arange(length)).ravel()


def _as_numbers(values: Floats, alphabet: Alphabet | None) -> list[Floats]:
    """A column of numbers without its spikes, or an indicator for each frequent symbol but one."""
    seen = values[~np.isnan(values)]
    if not len(seen):
        return [values]
    if alphabet is None:
        clipped = max(int(CLIPPED_SHARE * len(seen)), min(FEWEST_SPIKES, len(seen) // 100))
        ordered = np.sort(seen)
        return [np.clip(values, ordered[clipped], ordered[-1 - clipped])]
    counts = np.bincount(seen.astype(np.int64))
    frequent = np.argsort(-counts, kind="stable")[: np.clip(np.count_nonzero(counts) - 1, 1, MOST_SYMBOLS)]
    return [np.where(np.isnan(values), np.nan, values == code) for code in frequent]


def _standardised(values: Floats) -> Floats:
    if not np.fmax.reduce(values) > np.fmin.reduce(values):
        return 0 * values
    centred = values - np.nanmean(values)
    centred /= np.nanmax(abs(centred))  # or the squares could overflow
    return centred / np.nanstd(centred)


def _has_memory(values: Floats) -> bool:
    """Whether a column's values, or their sizes, depend on those just before. If not, it tells of no regime."""
    filled = np.nan_to_num(values)
    for series in filled, abs(filled) - abs(filled).mean():
        squares = autocorrelations(series)[1 : MEMORY_LAGS + 1] ** 2
        if len(series) * squares.sum() > IDLE * MEMORY_LAGS:
            return True
    return False
