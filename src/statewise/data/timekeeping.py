"""How a table tells the time: its kind of clock, its zone and the spelling of its dates."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, finite_array
from statewise.basics.checks import field, one_of
from statewise.errors import InputError

KINDS = ("numbers", "dates", "durations")
DATE_ORDERS = ("dmy", "mdy", "ymd")
MINUTES_PER_DAY = 1440


@dataclass(frozen=True)
class Zone:
    """A time zone, as far as a table shows it. Text gives only offsets such as +01:00, and no name."""

    name: str | None
    offsets: tuple[float, ...]  # those that occur, in minutes ahead of UTC
    first: float  # the span in which they were seen, in days since 1970
    last: float

    @classmethod
    def of(cls, name: str | None, clock: Floats, utc_offsets: Floats) -> Zone:
        return cls(name, tuple(np.unique(utc_offsets).tolist()), float(clock.min()), float(clock.max()))

    def __str__(self) -> str:
        if self.name:
            return f"the zone {self.name}"
        spelled = (f"UTC{'-' if own < 0 else '+'}{abs(own) // 60:02.0f}:{abs(own) % 60:02.0f}" for own in self.offsets)
        return " and ".join(spelled)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Zone:
        name = _text_or_none(plain, "name")
        if name is not None:
            try:
                ZoneInfo(name)
            except (ZoneInfoNotFoundError, ValueError, OSError):
                raise InputError(f"The time zone {name!r:.60} is not known on this computer.") from None
        offsets = finite_array("offsets", field(plain, "offsets", list), (None,))
        first, last = finite_array("first and last", [field(plain, "first"), field(plain, "last")], (2,)).tolist()
        return cls(name, tuple(offsets.tolist()), first, last)


@dataclass(frozen=True)
class Timekeeping:
    """What a column of times is like. A model keeps that of its training data."""

    kind: str  # one of KINDS
    zone: Zone | None = None
    date_format: str | None = None  # as the user gave it
    date_order: str | None = None  # such as "dmy", if the format or the dates themselves settled it

    def __str__(self) -> str:
        if self.kind != "dates":
            return self.kind
        return f"dates in {self.zone}" if self.zone else "dates without a zone"

    def to_plain(self) -> dict[str, Any]:
        plain = asdict(self)
        if self.zone:
            plain["zone"]["offsets"] = list(self.zone.offsets)
        return plain

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Timekeeping:
        order = _text_or_none(plain, "date_order")
        return cls(
            kind=one_of("The kind of clock", field(plain, "kind"), KINDS),
            zone=None if field(plain, "zone") is None else Zone.from_plain(field(plain, "zone", dict)),
            date_format=_text_or_none(plain, "date_format"),
            date_order=None if order is None else one_of("date_order", order, DATE_ORDERS),
        )


def zone_name(zone: tzinfo) -> str | None:
    """The name under which the zone's rules can be looked up, if it has one. pytz calls it ``zone``."""
    if zone == UTC:
        return "UTC"
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def offsets_of_dates(dates: pd.DatetimeIndex) -> Floats:
    """The minutes by which each of these dates, which have a zone, is ahead of UTC."""
    return (dates.tz_localize(None) - dates.tz_convert(None)).to_numpy() / np.timedelta64(1, "m")


def offsets_in(name: str, clock: Floats) -> Floats:
    """The minutes by which the named zone is ahead of UTC at these times, which are days since 1970."""
    moments = np.round(clock * 86_400_000).astype("M8[ms]")
    return offsets_of_dates(pd.DatetimeIndex(moments, tz=UTC).tz_convert(ZoneInfo(name)))


def _text_or_none(plain: dict[str, Any], name: str) -> str | None:
    return None if field(plain, name) is None else field(plain, name, str)
