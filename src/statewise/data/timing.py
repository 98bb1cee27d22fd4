"""What a model reads from the clock: the time between rows, and the phase of a cycle."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.cycle import Cycle
from statewise.data.inputs import ages
from statewise.data.sequences import Sequences
from statewise.data.timekeeping import offsets_in
from statewise.errors import InputError

COUNTED_IN = ("rows", "numbers", "dates")
_ABOUT_A_DAY = 0.9


def positions_of(data: Sequences) -> Floats:
    """Each row's number within its sequence."""
    return ages(data.offsets).astype(np.float64) if data.positions is None else data.positions


def typical_step(data: Sequences) -> float:
    """The usual time between rows, or 1 if there is none.

    Of even times it is the mean, so that months and working days keep pace with the calendar.
    """
    if data.clock is None:
        return 1.0
    steps = np.diff(data.clock)[ages(data.offsets)[1:] > 0]
    steps = steps[steps > 0]
    if not len(steps):
        return 1.0
    return float(np.median(steps) if data.uneven else np.mean(steps))


def times_after(data: Sequences, step: float, count: int) -> Floats:
    """The next ``count`` times of each sequence, as (sequences, count). Working days are followed by working days."""
    wall = data.wall_clock
    assert data.clock is not None and wall is not None
    last_rows = data.offsets[1:] - 1
    lasts = data.clock[last_rows, None]
    onward = np.arange(1, count + 1)
    if data.dated and 1.3 < step < 1.5 and np.is_busday(wall.astype("M8[D]")).all():  # 5 rows in 7 days
        days = wall[last_rows, None].astype("M8[D]")
        return lasts + (np.busday_offset(days, onward) - days).astype(float)
    return lasts + step * onward


def utc_offsets_after(data: Sequences, step: float, times: Floats) -> Floats | None:
    """The offsets from UTC at the times that `times_after` gave. Only a zone with a name foretells summer time."""
    if data.utc_offsets is None or data.timekeeping is None or data.timekeeping.zone is None:
        return None
    name = data.timekeeping.zone.name
    if name and step < _ABOUT_A_DAY:  # longer steps keep their time of day
        return offsets_in(name, times.ravel())
    return data.utc_offsets[data.offsets[1:] - 1].repeat(times.shape[1])


def elapsed(data: Sequences, step: float, earlier: Floats | None) -> Floats:
    """The time since the row before, which for a first row was at ``earlier``. Where it is unknown, ``step``."""
    if data.clock is None:
        return np.full(data.n_rows, step)
    spans = np.diff(data.clock, prepend=np.nan)
    spans[data.offsets[:-1]] = np.nan if earlier is None else data.clock[data.offsets[:-1]] - earlier
    return np.where(spans > 0, spans, step)


class Phase(NamedTuple):
    """A `Cycle` as a covariate. It stands among the factors, but is in no column."""

    column: str  # the cycle as it is spelled
    counted_in: str  # one of COUNTED_IN
    n_terms: int  # cosines and sines in turn. Rows that lie far apart cannot tell the faster ones apart
    levels: None = None

    @classmethod
    def of(cls, data: Sequences, cycle: Cycle) -> Phase:
        """The phase of a cycle on this data's clock, with as many terms as its rows can show."""
        if cycle.days:
            counted_in = "dates"
        elif data.clock is not None and not data.dated and data.time_column is not None:
            counted_in = "numbers"
        else:
            counted_in = "rows"
        phase = cls(str(cycle), counted_in, n_terms=0)
        phase.times(data)  # refuses data without such a clock
        n_terms = 2 * cycle.harmonics
        if not data.uneven:
            n_terms = min(n_terms, round(phase.rows_in(data)) - 1)
        if n_terms < 1:
            raise InputError(f"{cycle!r} is shorter than two rows, so they cannot show it.")
        return phase._replace(n_terms=int(n_terms))

    @property
    def cycle(self) -> Cycle:
        return Cycle(self.column.partition(":")[2])

    @property
    def period(self) -> float:
        return self.cycle.days or float(self.cycle.period)

    @property
    def follows_wall_clock(self) -> bool:
        """Whether the period is a year, whole days or an even part of a day. Others, such as tides, keep true time."""
        if self.counted_in != "dates":
            return False
        ratio = max(self.period, 1 / self.period)
        return self.cycle.period.endswith("Y") or math.isclose(ratio, round(ratio), rel_tol=1e-6)

    @property
    def names(self) -> list[str]:
        return [f"{'sin' if n % 2 else 'cos'} {n // 2 + 1}/{self.cycle.period}" for n in range(self.n_terms)]

    def rows_in(self, data: Sequences) -> float:
        """How many rows one period takes."""
        return self.period / (1 if self.counted_in == "rows" else typical_step(data))

    def times(self, data: Sequences) -> Floats:
        """Each row's time, in the unit of the period."""
        if self.counted_in == "rows":
            return positions_of(data)
        clock = data.wall_clock if self.follows_wall_clock else data.clock
        if clock is None or data.dated != (self.counted_in == "dates"):
            raise InputError(f"{self.column!r} needs a time column of {self.counted_in}. Name it (--time).")
        return clock

    def at(self, times: Floats) -> Floats:
        """(times, n_terms): the cosines and sines at these times."""
        terms = np.arange(self.n_terms)
        return np.cos(np.outer(2 * np.pi * (times / self.period % 1), terms // 2 + 1) - np.pi / 2 * (terms % 2))

    def design(self, data: Sequences, needed: np.ndarray) -> Floats:
        """(rows, n_terms). It takes ``needed`` as `Factor.design` does, but no phase is ever missing."""
        return self.at(self.times(data))
