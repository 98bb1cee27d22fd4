"""Rows and numbers of rows, in the data's own dates and unit of time."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import Sequences

_DAYS_PER_UNIT = {
    "second": 1 / 86_400,
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1.0,
    "week": 7.0,
    "month": 365.25 / 12,
    "quarter": 365.25 / 4,
    "year": 365.25,
}
_WITHIN_DAYS = ("second", "minute", "hour", "day")
_STEP_TOLERANCE = 0.12  # by which steps may differ and still be even, as months do
_ROWS_EXAMINED = 20_000  # to find the unit and the precision of the times


class Calendar:
    """Words for the times of a table's rows, and for lengths of time.

    ``places`` are the times as numbers (dates as days since 1970), if they can be had.
    """

    def __init__(self, data: Sequences) -> None:
        times = data.times
        if times is not None and isinstance(times[0], pd.Timestamp):
            times = pd.DatetimeIndex(times).tz_localize(None).to_numpy()
        self._times = times
        self._offsets = data.offsets
        self.title = "step" if times is None else data.times_name or "time"
        self.dated = times is not None and times.dtype.kind == "M"
        self.places: Floats | None = None
        self._unit = "row"
        self._step = 1.0
        self._even = False
        if times is not None and times.dtype.kind in "iufM":
            self.places = (
                (times - np.datetime64(0, "s")) / np.timedelta64(1, "D") if self.dated else times.astype(float)
            )
            self._find_unit(self.places[:_ROWS_EXAMINED])

    def _find_unit(self, places: Floats) -> None:
        """Set the usual step between rows, the unit to speak of it in, and whether the steps are even."""
        steps = np.diff(places)[~np.isin(np.arange(1, len(places)), self._offsets)]
        step = float(np.median(steps)) if len(steps) else 0.0
        if not step > 0:
            return
        named_unit = self.title.lower().removesuffix("s")
        if self.dated:
            fitting = [unit for unit, days in _DAYS_PER_UNIT.items() if days <= (1 + _STEP_TOLERANCE) * step]
            self._unit = fitting[-1] if fitting else "second"
        elif named_unit in _DAYS_PER_UNIT:
            self._unit = named_unit
        self._step = step
        self._even = self._unit != "row" and float(np.mean(abs(steps / step - 1) < _STEP_TOLERANCE)) > 0.95

    def moments(self, rows: Integers) -> list[str]:
        """Each row's time in words, or else its step within the sequence, as in states.csv."""
        if self._times is None:
            firsts = self._offsets[np.searchsorted(self._offsets, rows, side="right") - 1]
            return [f"step {step:,}" for step in rows - firsts]
        if not self.dated:
            return [f"{time:.12g}" if isinstance(time, float) else str(time) for time in self._times[rows]]
        some: Any = self._times[:_ROWS_EXAMINED]
        unit: Any = next((unit for unit in ("D", "m", "s") if (some == some.astype(f"M8[{unit}]")).all()), "ms")
        return [text.replace("T", " ") for text in np.datetime_as_string(self._times[rows], unit)]

    def lengths(self, firsts: Integers, lasts: Integers) -> list[str]:
        """The length of each episode in words, with any gaps inside it."""
        if self.places is None or self._unit == "row":
            return [_spoken(count, "row") for count in lasts - firsts + 1]
        spans = self._in_units(self.places[lasts] - self.places[firsts]) + self._units_per_row
        return [
            _spoken(round(span) if self.dated and self._unit not in _WITHIN_DAYS else span, self._unit)
            for span in spans
        ]

    def durations(self, rows: Floats, typical: Any = slice(None)) -> list[str]:
        """Numbers of rows as times in words, in one unit that suits those at the places ``typical``."""
        per_row, unit = self.scale
        return [_spoken(count * per_row, unit, np.nanmin(rows[typical]) * per_row) for count in rows]

    def spans(self, times: Floats, typical: Any = slice(None)) -> list[str]:
        """Lengths of time on the data's clock in words, in one unit that suits those at the places ``typical``."""
        return [_spoken(time, self.clock_unit, np.nanmin(times[typical])) for time in times]

    @property
    def clock_unit(self) -> str:
        """The unit in which the data's clock counts."""
        if self.dated:
            return "day"
        return "time unit" if self._unit == "row" else self._unit

    @property
    def scale(self) -> tuple[float, str]:
        """How many of which unit a row lasts. Rows that are unevenly spaced can only be counted."""
        return (self._units_per_row, self._unit) if self._even else (1.0, "row")

    @property
    def _units_per_row(self) -> float:
        units = self._in_units(self._step)
        return round(units) if self.dated and abs(units - round(units)) < _STEP_TOLERANCE * min(1, units) else units

    def _in_units(self, span: Any) -> Any:
        return span / _DAYS_PER_UNIT[self._unit] if self.dated else span


def _spoken(count: float, unit: str, least: float | None = None) -> str:
    """A length such as "4.5 hours", in the largest unit of which ``least``, or else ``count``, has three.

    NaN is left blank.
    """
    if not np.isfinite(count):
        return "never ends" if count > 0 else ""
    if unit in _WITHIN_DAYS:
        days = count * _DAYS_PER_UNIT[unit]
        least_days = (least or count) * _DAYS_PER_UNIT[unit]
        for larger in _WITHIN_DAYS[_WITHIN_DAYS.index(unit) :]:
            if least_days >= 3 * _DAYS_PER_UNIT[larger]:
                unit = larger
        count = days / _DAYS_PER_UNIT[unit]
    if count >= 99.5:
        text = f"{count:,.0f}"
    elif count >= 1:
        text = f"{round(count, 1):g}"
    else:
        text = f"{count:.2g}"
    return f"1 {unit}" if text == "1" else f"{text} {unit}s"
