"""Rows and numbers of rows, in the data's own dates and unit of time."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.durations import DAYS_PER_UNIT, UNNAMED_UNIT, how_many, spoken, suited_unit, unit_named_by
from statewise.data.sequences import Sequences

_STEP_TOLERANCE = 0.12  # by which steps may differ and still be even, as months do
_MOSTLY = 0.95  # of the steps
_ROWS_EXAMINED = 20_000  # to find the unit and the precision of the times


class Calendar:
    """Words for the times of a table's rows, and for lengths of time.

    ``places`` are the times as numbers (dates as days since 1970), if they can be had. The data's clock counts in
    ``clock_unit``. Rows that ``are_visits`` each show one moment, and do not stand for the time until the next.
    """

    def __init__(self, data: Sequences, are_visits: bool = False) -> None:
        times = data.times
        if times is not None and isinstance(times[0], pd.Timestamp):
            times = pd.DatetimeIndex(times).tz_localize(None).to_numpy()
        self._times = times
        self._offsets = data.offsets
        self.title = "row" if times is None else data.times_name or "time"
        self.dated = times is not None and times.dtype.kind == "M"
        self.places = _places(times)
        self._clock = data.clock if self.places is None else self.places
        self._counts_days = self.dated or (data.timekeeping is not None and data.timekeeping.kind != "numbers")
        self.clock_unit = "day" if self._counts_days else unit_named_by(self.title)
        self._unit = "row"
        self._step = 1.0
        self._even = False
        self._on_grid = True
        if self._clock is not None:
            self._find_unit(self._clock[:_ROWS_EXAMINED], are_visits)
        self.are_visits = self._unit != "row" and (are_visits or not self._on_grid)

    def _find_unit(self, clock: Floats, are_visits: bool) -> None:
        """Set the usual step between rows, the unit to speak of it in, and how regular the steps are."""
        steps = np.diff(clock)[~np.isin(np.arange(1, len(clock)), self._offsets)]
        step = float(np.median(steps)) if len(steps) else 0.0
        if not step > 0:
            return
        if self._counts_days:
            fitting = [unit for unit, days in DAYS_PER_UNIT.items() if days <= (1 + _STEP_TOLERANCE) * step]
            self._unit = fitting[-1] if fitting else "millisecond"
        elif self.clock_unit != UNNAMED_UNIT or are_visits:
            self._unit = self.clock_unit
        self._step = step
        counts = steps / step
        self._even = self._unit != "row" and float(np.mean(abs(counts - 1) < _STEP_TOLERANCE)) > _MOSTLY
        self._on_grid = float(np.mean(abs(counts - np.maximum(counts.round(), 1)) < _STEP_TOLERANCE)) > _MOSTLY

    def moments(self, rows: Integers) -> list[str]:
        """Each row's time in words, or else its number within the sequence, as in states.csv."""
        if self._times is None:
            firsts = self._offsets[np.searchsorted(self._offsets, rows, side="right") - 1]
            return [f"row {number:,}" for number in rows - firsts]
        if self._times.dtype.kind == "f":
            return [f"{time:z.{self._decimals}f}" for time in self._times[rows]]
        if self._times.dtype.kind == "m":
            spans = pd.TimedeltaIndex(self._times[rows]).round("s" if self._step >= DAYS_PER_UNIT["minute"] else "ms")
            return [re.sub(r"^0 days |(?<=\.\d{3})000$", "", str(span)) for span in spans]
        if not self.dated:
            return [str(time) for time in self._times[rows]]
        return [text.replace("T", " ") for text in np.datetime_as_string(self._times[rows], self._date_precision)]

    @cached_property
    def _decimals(self) -> int:
        """The decimals of times that are numbers: those that they have, down to a hundredth of the usual step."""
        assert self.places is not None
        some = self.places[:_ROWS_EXAMINED]
        most = max(0, 2 - int(np.floor(np.log10(self._step))))
        exact = (count for count in range(most) if np.allclose(some, some.round(count), rtol=0, atol=0.1**most / 2))
        return next(exact, most)

    @cached_property
    def _date_precision(self) -> Any:
        """The coarsest of NumPy's units that spells the dates exactly, or to a hundredth of the usual step."""
        assert self._times is not None
        some = self._times[:_ROWS_EXAMINED]
        for unit, name in ("D", "day"), ("m", "minute"), ("s", "second"):
            is_fine_enough = self._unit != "row" and 100 * DAYS_PER_UNIT[name] <= self._step
            if is_fine_enough or (some == some.astype(f"M8[{unit}]")).all():
                return unit
        return "ms"

    def extents(self, firsts: Integers, lasts: Integers) -> Floats:
        """The length of each episode, with any gaps inside it. Visits count from the first to the last."""
        if self._clock is None or self._unit == "row":
            return lasts - firsts + 1.0
        spans = (self._clock[lasts] - self._clock[firsts]) * how_many(self._unit, self.clock_unit)
        if self.are_visits:
            return spans
        spans += self._units_per_row
        return spans.round() if self._counts_days and DAYS_PER_UNIT[self._unit] > 1 else spans

    def lengths(self, firsts: Integers, lasts: Integers) -> list[str]:
        """The `extents` in words."""
        return [spoken(extent, self._unit) if extent else "seen once" for extent in self.extents(firsts, lasts)]

    def durations(self, rows: Floats) -> list[str]:
        """Numbers of rows as times in words, in one unit that suits the first finite one."""
        per_row, unit = self.scale
        return _in_one_unit(rows * per_row, unit)

    def spans(self, times: Floats) -> list[str]:
        """Lengths of time on the data's clock in words, in one unit that suits the first finite one."""
        return _in_one_unit(times, self.clock_unit)

    @property
    def scale(self) -> tuple[float, str]:
        """How many of which unit a row lasts. Rows that are unevenly spaced can only be counted."""
        return (self._units_per_row, self._unit) if self._even else (1.0, "row")

    @property
    def _units_per_row(self) -> float:
        units = self._step * how_many(self._unit, self.clock_unit)
        is_whole = abs(units - round(units)) < _STEP_TOLERANCE * min(1, units)
        return round(units) if self._counts_days and is_whole else units


def _places(times: np.ndarray | None) -> Floats | None:
    if times is None or times.dtype.kind not in "iufM":
        return None
    if times.dtype.kind == "M":
        return np.asarray((times - np.datetime64(0, "s")) / np.timedelta64(1, "D"))
    return times.astype(float)


def _in_one_unit(counts: Floats, unit: str) -> list[str]:
    into = suited_unit(next((count for count in counts if np.isfinite(count)), 1.0), unit)
    return [spoken(count, unit, into) for count in counts]
