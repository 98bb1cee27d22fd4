"""Every way in which a column of text can be read as dates. `times` chooses among them."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from statewise.basics.arrays import Floats
from statewise.data.cells import MONTHS, arrow_text, is_date
from statewise.errors import InputError

NO_YEAR = "md"
_ORDERS = ("dmy", "mdy", "ymd", NO_YEAR)
_LAST_YEAR = 2049  # of those written with two digits
_PARTS = (
    r"(?i)^(?P<day>.*?)(?:(?:^|t|,? )(?P<hours>\d+):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|(?P<sign>[+-])(?P<ahead>\d\d):?(?P<ahead_minutes>\d\d)?)?)?$"
)
_NO_DAY = (np.nan, np.nan, np.nan)


def readings(text: pd.Series, date_format: str | None = None) -> tuple[dict[str, NDArray[Any]], bool]:
    """The readings, with NaT where one fails; and whether the text says more than they do, such as a zone.

    Clock times alone give durations.
    """
    cells = arrow_text(text)
    for zone in () if date_format else (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            cells[:10].cast(pa.timestamp("ns", zone))  # Arrow is slow to fail
            return {"": np.asarray(cells.cast(pa.timestamp("ns", zone)))}, zone is not None
    if date_format and re.search("%[HIMSXTRc]", date_format):
        codes, stamps = np.arange(len(text)), _by_format(text, date_format)
        clock, zoned = (stamps - stamps.normalize()).to_numpy(), "%z" in date_format.lower()
    else:
        parts = pc.extract_regex(cells, _PARTS)
        codes, days = pd.factorize(pc.struct_field(parts, "day").to_pandas(), use_na_sentinel=False)
        clock, zoned = _clock(parts), bool(_given(parts, "zone").any())
        stamps = _by_format(days, date_format) if date_format else None
    if stamps is not None:
        years = stamps.year % 100 if "%y" in str(date_format) else stamps.year
        fields = {"": np.column_stack([years, stamps.month, stamps.day]).astype(float)}
    else:
        clock[~is_date(cells)] = np.timedelta64("NaT")
        if list(days) == [""]:
            return {"": clock}, True
        # Excel shows a time past 24 hours as a date in 1900.
        eve = "1899-12-31" if all(str(day)[:5] in ("", "1900-") for day in days) else ""
        tokens = [re.findall(r"\d+|[a-z]{3,}|q", str(day or eve).lower()) for day in days]
        dotted = days.str.match(r"\d+\.\d+\.").all()  # nobody writes the month first with dots
        orders = [order for order in _ORDERS if not (dotted and order == "mdy")]
        fields = {order: np.array([_fields(day, order) for day in tokens], dtype=float) for order in orders}
    return {
        order + "'" * i: _days(years, *day.T[1:])[codes] + clock
        for order, day in fields.items()
        for i, years in enumerate(_centuries(day[:, 0]))
    }, zoned


def _by_format(text: Any, date_format: str) -> pd.DatetimeIndex:
    try:
        return pd.DatetimeIndex(pd.to_datetime(text, format=date_format, errors="coerce", utc=True))
    except (ValueError, re.error) as error:
        raise InputError(f"The date format {date_format!r} is not one such as '%d/%m/%y' ({error}).") from None


def _given(parts: Any, name: str, value: str | None = None) -> np.ndarray:
    part = pc.ascii_lower(pc.struct_field(parts, name))
    return np.asarray((pc.equal(part, value) if value else pc.not_equal(part, "")).fill_null(False))


def _clock(parts: Any) -> NDArray[np.timedelta64]:
    """The time since midnight, in UTC where there is a zone."""
    hours, minutes, seconds, ahead, ahead_minutes = (
        np.asarray(pc.replace_substring(pc.ascii_lpad(pc.struct_field(parts, name), 1, "0"), ",", ".").cast("f8"))
        for name in ("hours", "minutes", "seconds", "ahead", "ahead_minutes")
    )
    possible = (minutes < 60) & (seconds < 61) & (hours <= np.where(_given(parts, "day"), 24, 1e6))
    hours = np.where(_given(parts, "half"), hours % 12 + 12 * _given(parts, "half", "pm"), hours)
    minutes = 60 * hours + minutes - np.where(_given(parts, "sign", "-"), -1, 1) * (60 * ahead + ahead_minutes)
    return np.where(possible, np.round(1e6 * (60 * minutes + seconds)), np.nan).astype("m8[us]")


def _fields(tokens: list[str], order: str) -> tuple[float, float, float]:
    """Year, month and day. A month's name and a year of four digits say what they are; ``order`` places the rest."""
    if (
        order != "md"
        and "q" in tokens
        and len(digits := sorted(int(token) for token in tokens if token.isdigit())) == 2
    ):
        return digits[1], 3 * digits[0] - 2, 1
    roles = ["m" if token[:3] in MONTHS else "y" if len(token) == 4 else "" for token in tokens]
    if roles[:1] == ["y"] and order != "md":
        order = "ymd"
    elif len(tokens) == 3 and "m" in roles and order == "mdy" and roles[0] != "m":
        order = "dmy"
    wanted = order.replace("d", "") if len(tokens) < len(order) else order
    if len(wanted) != len(tokens) or (
        len(tokens) == 3 and any(r and r != w for r, w in zip(roles, wanted, strict=True))
    ):
        return _NO_DAY
    free = [role for role in wanted if role not in roles]
    numbers = [MONTHS.index(t[:3]) + 1 if t[:3] in MONTHS else int(t) if t.isdigit() else np.nan for t in tokens]
    found = {role or free.pop(0): number for role, number in zip(roles, numbers, strict=True)}
    if set(found) != set(wanted) or (order == "ymd" and len(tokens) == 3 and len(tokens[0]) < 2):
        return _NO_DAY
    return found.get("y", 2000), found["m"], found.get("d", 1)


def _centuries(years: Floats) -> list[Floats]:
    """Years of two digits, placed as close together as they can be, and placed in the usual hundred years."""
    short = years < 100
    if not short.any():
        return [years]
    usual = np.where(short, _LAST_YEAR - (_LAST_YEAR - years) % 100, years)
    known = np.unique(usual[~np.isnan(usual)])
    last = known[np.diff(known, append=known[0] + 100).argmax()]
    return [np.where(short & (usual > last), usual - 100, usual), usual]


def _days(years: Floats, months: Floats, days: Floats) -> NDArray[np.datetime64]:
    month = np.datetime64("1970-01") + (12 * (years - 1970) + months - 1).astype("m8[M]")
    day = month + (days - 1).astype("m8[D]")
    return np.where((months >= 1) & (months <= 12) & (day.astype("M8[M]") == month), day, np.datetime64("NaT", "D"))
