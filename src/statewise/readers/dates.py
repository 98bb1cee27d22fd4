"""Every way in which a column of text can be read as dates. `times` chooses among them."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from statewise.basics.arrays import Floats
from statewise.data.cells import MONTHS, arrow_text, is_date
from statewise.errors import InputError

NO_YEAR = "md"  # the order of dates that have only a month and a day
_ORDERS = ("dmy", "mdy", "ymd", NO_YEAR)
_LAST_YEAR = 2049  # of those written with two digits
_LEAP_YEAR = 2000  # for dates without a year, so that 29 February is one
_ZONE = r"(?P<zone>z|utc|(?P<sign>[+-])(?P<ahead>\d\d):?(?P<ahead_minutes>\d\d)?)"
_DATE_PARTS = (
    r"(?i)^(?P<day>.*?)(?:(?:^|t|,? )(?P<hours>\d+):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:[.,]\d+)?))?"
    rf" ?(?P<half>[ap]m)? ?{_ZONE}?)?$"
)
_ZONE_AFTER_CLOCK = rf"(?i)(?:[:t]\d\d|\d{{4}})(?:[.,]\d+)? ?(?:[ap]m)? ?(?:gmt|utc)?{_ZONE}(?:$|[^-\d])"
_LONGEST_ZONE = len("+01:00")
_NO_DAY = (np.nan, np.nan, np.nan)


class Offsets(NamedTuple):
    """What times with a zone say about it."""

    minutes: Floats  # by which each is ahead of UTC
    zone_name: str | None


class DateReadings(NamedTuple):
    """The times under each order of year, month and day. The order "" is that of text with only one reading."""

    by_order: dict[str, NDArray[Any]]  # in UTC where there is a zone, and NaT where a reading fails
    offsets: Offsets | None = None


def readings(text: pd.Series, date_format: str | None = None) -> DateReadings:
    """Every reading of the text as dates. Clock times alone give durations."""
    if date_format and re.search("%[HIMSXTRc]", date_format):
        stamps = _by_format(text, date_format)
        clock = (stamps - stamps.normalize()).to_numpy()
        by_order = _moments({"": _fields_of(stamps, date_format)}, np.arange(len(text)), clock)
        return DateReadings(by_order, _offsets_by_format(text, stamps, date_format))
    cells = arrow_text(text)
    standard = None if date_format else _as_iso(cells)
    if standard:
        return standard
    parts = pc.extract_regex(cells, _DATE_PARTS)
    codes, days = pd.factorize(pc.struct_field(parts, "day").to_pandas(), use_na_sentinel=False)
    clock = _clock(parts)
    if date_format:
        fields = {"": _fields_of(_by_format(days, date_format), date_format)}
    else:
        clock[~is_date(cells)] = np.timedelta64("NaT")
        if list(days) == [""]:
            return DateReadings({"": clock}, _offsets(parts))
        fields = _fields_by_order(days)
    return DateReadings(_moments(fields, codes, clock), _offsets(parts))


def fits(text: pd.Series, date_format: str) -> bool:
    """Whether the first cell has this format."""
    return not all(np.isnat(own[0]) for own in readings(text.head(1), date_format).by_order.values())


def order_in(date_format: str) -> str | None:
    """The order of day and month in a format that begins with one of them, as numbers."""
    return {"dm": "dmy", "md": "mdy"}.get("".join(re.findall("%([dmyY])", date_format)[:2]))


def _as_iso(cells: Any) -> DateReadings | None:
    """The reading of cells that are all in ISO 8601, all with a zone or all without. None for any others."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            cells[:10].cast(pa.timestamp("ns", zone))  # Arrow is slow to fail
            by_order = {"": np.asarray(cells.cast(pa.timestamp("ns", zone)))}
            if zone is None:
                return DateReadings(by_order)
            endings = pc.utf8_slice_codeunits(cells, -_LONGEST_ZONE)
            return DateReadings(by_order, _offsets(pc.extract_regex(endings, f"(?i){_ZONE}$")))
    return None


def _fields_of(stamps: pd.DatetimeIndex, date_format: str) -> Floats:
    """A row of year, month and day for each stamp. Years given in two digits keep two, for `_centuries`."""
    years = stamps.year % 100 if "%y" in date_format else stamps.year
    return np.column_stack([years, stamps.month, stamps.day]).astype(float)


def _fields_by_order(days: pd.Index) -> dict[str, Floats]:
    # Excel shows a time past 24 hours as a date in 1900.
    """Under each order, a row of year, month and day for each text in ``days``."""
    eve = "1899-12-31" if all(str(day)[:5] in ("", "1900-") for day in days) else ""
    tokens = [re.findall(r"\d+|[a-z]{3,}|q", str(day or eve).lower()) for day in days]
    dotted = days.str.match(r"\d+\.\d+\.").all()  # nobody writes the month first with dots
    orders = [order for order in _ORDERS if not (dotted and order == "mdy")]
    return {order: np.array([_fields(day, order) for day in tokens], dtype=float) for order in orders}


def _moments(fields: dict[str, Floats], codes: NDArray[Any], clock: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The times under each order. One with a second choice of centuries comes again, with a prime after its name."""
    moments = {}
    for order, rows in fields.items():
        written_years, months, days = rows.T
        for n_primes, years in enumerate(_centuries(written_years)):
            moments[order + "'" * n_primes] = _days(years, months, days)[codes] + clock
    return moments


def _offsets(parts: Any) -> Offsets | None:
    if not _given(parts, "zone").any():
        return None
    return Offsets(_minutes_ahead(parts), None if _given(parts, "sign").any() else "UTC")


def _offsets_by_format(text: pd.Series, stamps: pd.DatetimeIndex, date_format: str) -> Offsets | None:
    if "%z" not in date_format.lower():
        return None
    if not date_format.lower().endswith("%z"):
        return _offsets(pc.extract_regex(arrow_text(text), _ZONE_AFTER_CLOCK))
    wall = pd.to_datetime(text, format=date_format[:-2].rstrip(), exact=False, errors="coerce", utc=True)
    minutes = (pd.DatetimeIndex(wall) - stamps).to_numpy() / np.timedelta64(1, "m")
    return Offsets(minutes, "UTC" if text.str.contains(r"(?i)(?:\dz|utc)$").all() else None)


def _by_format(text: Any, date_format: str) -> pd.DatetimeIndex:
    try:
        return pd.DatetimeIndex(pd.to_datetime(text, format=date_format, errors="coerce", utc=True))
    except (ValueError, re.error) as error:
        raise InputError(f"The date format {date_format!r} is not one such as '%d/%m/%y' ({error}).") from None


def _given(parts: Any, name: str, value: str | None = None) -> np.ndarray:
    """Which cells have the part ``name`` of the pattern, or have that ``value`` for it."""
    part = pc.ascii_lower(pc.struct_field(parts, name))
    return np.asarray((pc.equal(part, value) if value else pc.not_equal(part, "")).fill_null(False))


def _number(parts: Any, name: str) -> Floats:
    """The part ``name`` of each cell as a number, which is 0 where the part is left out."""
    padded = pc.ascii_lpad(pc.struct_field(parts, name), 1, "0")
    return np.asarray(pc.replace_substring(padded, ",", ".").cast("f8"))


def _minutes_ahead(parts: Any) -> Floats:
    minutes = 60 * _number(parts, "ahead") + _number(parts, "ahead_minutes")
    return np.nan_to_num(np.where(_given(parts, "sign", "-"), -minutes, minutes))


def _clock(parts: Any) -> NDArray[np.timedelta64]:
    """The time since midnight, in UTC where there is a zone."""
    hours, minutes, seconds = (_number(parts, name) for name in ("hours", "minutes", "seconds"))
    possible = (minutes < 60) & (seconds < 61) & (hours <= np.where(_given(parts, "day"), 24, 1e6))
    hours = np.where(_given(parts, "half"), hours % 12 + 12 * _given(parts, "half", "pm"), hours)
    minutes = 60 * hours + minutes - _minutes_ahead(parts)
    return np.where(possible, np.round(1e6 * (60 * minutes + seconds)), np.nan).astype("m8[us]")


def _fields(tokens: list[str], order: str) -> tuple[float, float, float]:
    """Year, month and day. A month's name and a year of four digits say what they are; ``order`` places the rest."""
    if order != NO_YEAR and "q" in tokens:
        numbers = sorted(int(token) for token in tokens if token.isdigit())
        if len(numbers) == 2:
            quarter, year = numbers
            return year, 3 * quarter - 2, 1
    evident = [_evident_role(token) for token in tokens]
    order = _corrected_order(order, evident)
    if order == "ymd" and len(tokens) == 3 and len(tokens[0]) < 2:  # no year has one digit
        return _NO_DAY
    roles = _roles(evident, order)
    if roles is None:
        return _NO_DAY
    found = dict(zip(roles, map(_token_value, tokens), strict=True))
    return found.get("y", _LEAP_YEAR), found["m"], found.get("d", 1)


def _evident_role(token: str) -> str:
    """The role that a token shows by itself: "m" for a month's name, "y" for four characters, or none."""
    if token[:3] in MONTHS:
        return "m"
    return "y" if len(token) == 4 else ""


def _token_value(token: str) -> float:
    if token[:3] in MONTHS:
        return MONTHS.index(token[:3]) + 1
    return int(token) if token.isdigit() else np.nan


def _corrected_order(order: str, evident: list[str]) -> str:
    """The order, unless a leading year or the place of a month's name shows another."""
    if evident[:1] == ["y"] and order != NO_YEAR:
        return "ymd"
    if order == "mdy" and len(evident) == 3 and "m" in evident and evident[0] != "m":
        return "dmy"
    return order


def _roles(evident: list[str], order: str) -> list[str] | None:
    """Each token's role, or None if the tokens do not fit the order. With a token too few, the day is left out."""
    wanted = order.replace("d", "") if len(evident) < len(order) else order
    if len(wanted) != len(evident):
        return None
    if len(evident) == 3 and any(role not in ("", due) for role, due in zip(evident, wanted, strict=True)):
        return None
    free = [role for role in wanted if role not in evident]
    roles = [role if role else free.pop(0) for role in evident]
    return roles if set(roles) == set(wanted) else None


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
    """The dates, with NaT where the calendar has no such day."""
    month = np.datetime64("1970-01") + (12 * (years - 1970) + months - 1).astype("m8[M]")
    day = month + (days - 1).astype("m8[D]")
    return np.where((months >= 1) & (months <= 12) & (day.astype("M8[M]") == month), day, np.datetime64("NaT", "D"))
