"""Rows and numbers of rows, in the data's own dates and unit of time."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import Sequences

_DAYS = {"second": 1 / 86_400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1.0, "week": 7.0}
_DAYS |= {"month": 365.25 / 12, "quarter": 365.25 / 4, "year": 365.25}
_WITHIN_DAYS = ("second", "minute", "hour", "day")
_SLACK = 0.12  # by which steps may differ and still be even, as months do
_ROWS_EXAMINED = 20_000


class Calendar:
    """``places`` are the times as numbers (dates as days since 1970), if they can be had."""

    def __init__(self, data: Sequences) -> None:
        times = data.times
        if times is not None and isinstance(times[0], pd.Timestamp):
            times = pd.DatetimeIndex(times).tz_localize(None).to_numpy()
        self._times, self._offsets = times, data.offsets
        self.title = "step" if times is None else data.times_name or "time"
        self.dated = times is not None and times.dtype.kind == "M"
        self.places: Floats | None = None
        self._unit, self._step, self._even = "row", 1.0, False
        if times is not None and times.dtype.kind in "iufM":
            self.places = (
                (times - np.datetime64(0, "s")) / np.timedelta64(1, "D") if self.dated else times.astype(float)
            )
            self._find_unit(self.places[:_ROWS_EXAMINED])

    def _find_unit(self, places: Floats) -> None:
        steps = np.diff(places)[~np.isin(np.arange(1, len(places)), self._offsets)]
        if not len(steps) or not (step := float(np.median(steps))) > 0:
            return
        if self.dated:
            self._unit = ["second", *(unit for unit, days in _DAYS.items() if days <= (1 + _SLACK) * step)][-1]
        elif (unit := self.title.lower().removesuffix("s")) in _DAYS:
            self._unit = unit
        self._step = step
        self._even = self._unit != "row" and float(np.mean(abs(steps / step - 1) < _SLACK)) > 0.95

    def moments(self, rows: Integers) -> list[str]:
        """As in states.csv: the time, or else the step within the sequence."""
        if self._times is None:
            firsts = self._offsets[np.searchsorted(self._offsets, rows, side="right") - 1]
            return [f"step {step:,}" for step in rows - firsts]
        if not self.dated:
            return [f"{time:.12g}" if isinstance(time, float) else str(time) for time in self._times[rows]]
        some: Any = self._times[:_ROWS_EXAMINED]
        unit: Any = next((unit for unit in ("D", "m", "s") if (some == some.astype(f"M8[{unit}]")).all()), "ms")
        return [text.replace("T", " ") for text in np.datetime_as_string(self._times[rows], unit)]

    def lengths(self, firsts: Integers, lasts: Integers) -> list[str]:
        """Of episodes, with any gaps inside them."""
        if self.places is None or self._unit == "row":
            return [_spoken(count, "row") for count in lasts - firsts + 1]
        spans = self._in_units(self.places[lasts] - self.places[firsts]) + self._units_per_row
        return [
            _spoken(round(span) if self.dated and self._unit not in _WITHIN_DAYS else span, self._unit)
            for span in spans
        ]

    def durations(self, rows: Floats, typical: Any = slice(None)) -> list[str]:
        """In one unit, so that they can be compared. It suits those at the places ``typical``."""
        per_row, unit = self.scale
        return [_spoken(count * per_row, unit, np.nanmin(rows[typical]) * per_row) for count in rows]

    def spans(self, times: Floats, typical: Any = slice(None)) -> list[str]:
        """The same for lengths of time, as the clock counts them."""
        return [_spoken(time, self.clock_unit, np.nanmin(times[typical])) for time in times]

    @property
    def clock_unit(self) -> str:
        return "day" if self.dated else "time unit" if self._unit == "row" else self._unit

    @property
    def scale(self) -> tuple[float, str]:
        """How many of which unit a row lasts. Rows that are unevenly spaced can only be counted."""
        return (self._units_per_row, self._unit) if self._even else (1.0, "row")

    @property
    def _units_per_row(self) -> float:
        units = self._in_units(self._step)
        return round(units) if self.dated and abs(units - round(units)) < _SLACK * min(1, units) else units

    def _in_units(self, span: Any) -> Any:
        return span / _DAYS[self._unit] if self.dated else span


def _spoken(count: float, unit: str, least: float | None = None) -> str:
    """In the largest unit of which ``least``, or else ``count``, has three. NaN is left blank."""
    if not np.isfinite(count):
        return "never ends" * bool(count > 0)
    if unit in _WITHIN_DAYS:
        days, fewest = count * _DAYS[unit], (least or count) * _DAYS[unit]
        unit = [unit, *(own for own in _WITHIN_DAYS[_WITHIN_DAYS.index(unit) :] if fewest >= 3 * _DAYS[own])][-1]
        count = days / _DAYS[unit]
    text = f"{count:,.0f}" if count >= 99.5 else f"{round(count, 1):g}" if count >= 1 else f"{count:.2g}"
    return f"{text} {unit}{'s' * (text != '1')}"
