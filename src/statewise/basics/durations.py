"""Lengths of time, in the unit and with the digits that a person would use."""

from __future__ import annotations

import math
import re

DAYS_PER_UNIT = {
    "millisecond": 1 / 86_400_000,
    "second": 1 / 86_400,
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1.0,
    "week": 7.0,
    "month": 365.25 / 12,
    "quarter": 365.25 / 4,
    "year": 365.25,
}
UNNAMED_UNIT = "time unit"
_EVERYDAY_UNITS = ("millisecond", "second", "minute", "hour", "day", "year")
_ABBREVIATIONS = {
    "ms": "millisecond",
    "s": "second",
    "sec": "second",
    "min": "minute",
    "h": "hour",
    "hr": "hour",
    "yr": "year",
}
_WORDS_FOR_TIME = {"t", "time", "timestamp", "elapsed", "age", "in"}
_FEWEST_OF_A_UNIT = 3  # "36 hours" reads better than "1.5 days"


def unit_named_by(column: object) -> str:
    """The unit of a column of numbers with a name such as "years" or "time_s", or else `UNNAMED_UNIT`."""
    words = [word for word in re.findall(r"[^\W_]+", str(column).lower()) if word not in _WORDS_FOR_TIME]
    if len(words) != 1:
        return UNNAMED_UNIT
    for word in (words[0], words[0].removesuffix("s")):
        unit = _ABBREVIATIONS.get(word, word)
        if unit in DAYS_PER_UNIT:
            return unit
    return UNNAMED_UNIT


def suited_unit(count: float, unit: str) -> str:
    """The unit in which to speak of so many of ``unit``. That unit stays unless the count is small or large."""
    if unit not in DAYS_PER_UNIT or not 0 < count < math.inf:
        return unit
    days = count * DAYS_PER_UNIT[unit]
    fitting = [own for own in _EVERYDAY_UNITS if days >= _FEWEST_OF_A_UNIT * DAYS_PER_UNIT[own]]
    suited = fitting[-1] if fitting else _EVERYDAY_UNITS[0]
    is_smaller = DAYS_PER_UNIT[suited] < DAYS_PER_UNIT[unit]
    return unit if is_smaller and count >= 0.5 else suited


def how_many(smaller: str, larger: str) -> float:
    """How many of the first unit make one of the second."""
    return 1.0 if smaller == larger else DAYS_PER_UNIT[larger] / DAYS_PER_UNIT[smaller]


def spoken(count: float, unit: str, into: str | None = None) -> str:
    """So many of ``unit`` as text such as "4.5 hours", in the unit ``into`` or else a suited one. NaN is blank."""
    if not math.isfinite(count):
        return "never ends" if count > 0 else ""
    into = into or suited_unit(count, unit)
    count *= how_many(into, unit)
    if count >= 19.95:
        text = f"{count:,.0f}"
    elif count >= 1:
        text = f"{round(count, 1):g}"
    else:
        text = f"{count:.2g}"
    return f"1 {into}" if text == "1" else f"{text} {into}s"
