"""What a model reads from the clock: the time between rows, and the phase of a cycle."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.cycle import Cycle
from statewise.data.inputs import ages
from statewise.data.sequences import Sequences
from statewise.errors import InputError

COUNTED_IN = ("rows", "numbers", "dates")


def positions_of(data: Sequences) -> Floats:
    return ages(data.offsets).astype(np.float64) if data.positions is None else data.positions


def typical_step(data: Sequences) -> float:
    """Of even times it is the mean, so that months and working days keep pace with the calendar."""
    steps = np.empty(0) if data.clock is None else np.diff(data.clock)[ages(data.offsets)[1:] > 0]
    return float((np.median if data.uneven else np.mean)(steps[steps > 0])) if (steps > 0).any() else 1.0


def times_after(data: Sequences, step: float, count: int) -> Floats:
    """(sequences, count). Working days are followed by working days."""
    assert data.clock is not None
    lasts, onward = data.clock[data.offsets[1:] - 1, None], np.arange(1, count + 1)
    if data.dated and 1.3 < step < 1.5 and np.is_busday(data.clock.astype("M8[D]")).all():
        return np.busday_offset(lasts.astype("M8[D]"), onward).astype(float) + lasts % 1
    return lasts + step * onward


def elapsed(data: Sequences, step: float, earlier: Floats | None) -> Floats:
    """Since the row before, which for a first row was at ``earlier``. Where the clock does not say, it is ``step``."""
    if data.clock is None:
        return np.full(data.n_rows, step)
    spans = np.diff(data.clock, prepend=np.nan)
    spans[data.offsets[:-1]] = np.nan if earlier is None else data.clock[data.offsets[:-1]] - earlier
    return np.where(spans > 0, spans, step)


class Phase(NamedTuple):
    """A `Cycle` as a covariate. It stands among the factors, but is in no column."""

    column: str  # the cycle as it is spelled
    counted_in: str
    n_terms: int  # cosines and sines in turn. Rows that lie far apart cannot tell the faster ones apart
    levels: None = None

    @classmethod
    def of(cls, data: Sequences, cycle: Cycle) -> Phase:
        has_numbers = data.clock is not None and not data.dated and data.time_column is not None
        phase = cls(str(cycle), "dates" if cycle.days else "numbers" if has_numbers else "rows", 0)
        phase.times(data)
        if (n_terms := min(2 * cycle.harmonics, np.inf if data.uneven else round(phase.rows_in(data)) - 1)) < 1:
            raise InputError(f"{cycle!r} is shorter than two rows, so they cannot show it.")
        return phase._replace(n_terms=int(n_terms))

    @property
    def cycle(self) -> Cycle:
        return Cycle(self.column.partition(":")[2])

    @property
    def period(self) -> float:
        return self.cycle.days or float(self.cycle.period)

    @property
    def names(self) -> list[str]:
        return [f"{('cos', 'sin')[n % 2]} {n // 2 + 1}/{self.cycle.period}" for n in range(self.n_terms)]

    def rows_in(self, data: Sequences) -> float:
        """Of one period."""
        return self.period / (1 if self.counted_in == "rows" else typical_step(data))

    def times(self, data: Sequences) -> Floats:
        if self.counted_in == "rows":
            return positions_of(data)
        if data.clock is None or data.dated != (self.counted_in == "dates"):
            raise InputError(f"{self.column!r} needs a time column of {self.counted_in}. Name it (--time).")
        return data.clock

    def at(self, times: Floats) -> Floats:
        terms = np.arange(self.n_terms)
        return np.cos(np.outer(2 * np.pi * (times / self.period % 1), terms // 2 + 1) - np.pi / 2 * (terms % 2))

    def design(self, data: Sequences, needed: np.ndarray) -> Floats:
        return self.at(self.times(data))
