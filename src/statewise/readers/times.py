"""Time columns to values that sort. Of several readings of a column's dates, the likeliest is chosen here."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from statewise.basics.arrays import Floats, Integers
from statewise.data.cells import CLOCK, TEXT, arrow_text, is_absent, is_date, is_number, matches
from statewise.data.timekeeping import DATE_ORDERS, Timekeeping, Zone, offsets_of_dates, zone_name
from statewise.readers import dates
from statewise.readers.columns import observations
from statewise.readers.raw_table import RawTable

_NO_TIME = "is not a time. Give numbers, dates like 2024-01-31 13:00, or the dates' format (--date-format)"


class Times(NamedTuple):
    """Each row's time, in the table's own order, and how it was read."""

    keys: NDArray[Any]  # to sort by
    shown: NDArray[Any]  # in results
    wraps: bool = False  # the clock has no date
    guess: str = ""  # how the dates were read, if another reading would order them differently
    measured: bool = True  # False: the keys are mere ranks
    utc_offsets: Floats | None = None  # in minutes, if the times have a zone
    zone_name: str | None = None
    date_format: str | None = None
    date_order: str | None = None

    @property
    def timekeeping(self) -> Timekeeping:
        """What a model records of these times, so as to read new ones alike."""
        kind = {"M": "dates", "m": "durations"}.get(self.keys.dtype.kind, "numbers")
        zone = None
        if self.utc_offsets is not None:
            zone = Zone.of(self.zone_name, np.asarray(self.clock), self.utc_offsets)
        return Timekeeping(kind, zone, self.date_format, self.date_order)

    @property
    def clock(self) -> Floats | None:
        """The times as numbers: days for dates and durations. None for mere ranks."""
        if self.keys.dtype.kind in "mM":
            spans = self.keys - np.datetime64(0, "D") if self.keys.dtype.kind == "M" else self.keys
            return spans / np.timedelta64(1, "D")
        return self.keys.astype(np.float64) if self.measured else None


class Rows(NamedTuple):
    """The rows of a table, one sequence after the other."""

    order: Integers
    inside: NDArray[np.bool_]  # whether each is in the sequence of the row before, from the second on
    moved: bool  # False: this is the table's own order

    @classmethod
    def of(cls, codes: Integers) -> Rows:
        """The rows grouped by ``codes``, which give each row's sequence."""
        moved = bool((codes[1:] < codes[:-1]).any())
        order = np.argsort(codes, kind="stable") if moved else np.arange(len(codes))
        codes = codes[order] if moved else codes
        return cls(order, codes[1:] == codes[:-1], moved)

    def steps(self, keys: NDArray[Any]) -> NDArray[Any]:
        """The change in ``keys`` from each row to the next, which is zero from one sequence to the next."""
        ordered = keys[self.order] if self.moved else keys
        steps = np.diff(ordered.astype(np.int64, copy=False) if keys.dtype.kind in "umM" else ordered)
        steps[~self.inside] = 0
        return steps


def parse_times(table: RawTable, columns: tuple[str, ...], rows: Rows, date_format: str | None = None) -> Times:
    """The times in ``columns``. A date and a clock make one time; other columns order the rows one by one."""
    if len(columns) == 1:
        return _parse_column(table, columns[0], rows, date_format)
    first, *others = (_text(table.cells[name]) for name in columns)
    joined = first.str.cat(others, sep=" ")
    ends_in_clock = len(columns) == 2 and matches(others[0].head(1), CLOCK + ".*")[0]
    if ends_in_clock and (date_format or _usual_format(table, joined) or is_date(first.head(1))[0]):
        name = " ".join(columns)
        return _parse_column(replace(table, cells=joined.to_frame(name), typed=False), name, rows, date_format)
    parts = [_parse_column(table, name, rows, date_format if i == 0 else None) for i, name in enumerate(columns)]
    ranks = pd.DataFrame(dict(enumerate(part.keys for part in parts))).groupby([*range(len(parts))]).ngroup()
    return Times(ranks.to_numpy(), joined.to_numpy(dtype=object), guess=parts[0].guess, measured=False)


def _text(cells: pd.Series) -> pd.Series:
    return (cells if cells.dtype == TEXT else cells.astype(str).astype(TEXT)).str.strip().fillna("")


def _usual_format(table: RawTable, cells: pd.Series) -> str | None:
    """The format of a model's dates, if these cells have it. They may also be spelled anew, as in its own results."""
    date_format = table.usual_times.date_format if table.usual_times else None
    return date_format if date_format and dates.fits(_text(cells.head(1)), date_format) else None


def _refuse_any(table: RawTable, column: str, bad: NDArray[np.bool_], reason: str = _NO_TIME) -> None:
    if bad.any():
        raise table.refuse(column, int(bad.argmax()), reason)


def _parse_column(table: RawTable, column: str, rows: Rows, date_format: str | None) -> Times:
    cells = table.cells[column]
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    date_format = date_format or _usual_format(table, cells)
    digits_spell_dates = date_format and table.typed  # such as 20240131
    if cells.dtype.kind in "mM" or (cells.dtype.kind in "iuf" and not digits_spell_dates):
        return _as_they_are(table, column, cells)
    text = _text(cells) if table.typed else cells
    if not date_format and is_number(text.head(100)).mean() > 0.5:
        return _parse_numbers(table, column, text)
    return _parse_dates(table, column, text, rows, date_format)


def _as_they_are(table: RawTable, column: str, cells: pd.Series) -> Times:
    """The times in cells that already are dates, durations or numbers."""
    _refuse_any(table, column, cells.isna().to_numpy())
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        return Times(
            keys=cells.dt.tz_convert(None).to_numpy(),
            shown=cells.array,
            utc_offsets=offsets_of_dates(pd.DatetimeIndex(cells)),
            zone_name=zone_name(cells.dtype.tz),
        )
    keys = cells.to_numpy()
    written_whole = not table.typed and (keys == keys.round()).all() and abs(keys).max() < 1e15
    return Times(keys, shown=keys.astype(np.int64) if written_whole else keys)


def _parse_numbers(table: RawTable, column: str, text: pd.Series) -> Times:
    with suppress(pa.ArrowInvalid):  # as floats, nanosecond stamps would collide
        arrow_text(text.head(100)).cast("i8")  # Arrow is slow to fail
        whole = np.asarray(arrow_text(text).cast("i8"))
        return Times(keys=whole, shown=whole)
    source = RawTable(text.to_frame(), typed=False, lines=table.lines, groups=table.groups) if table.typed else table
    numbers, alphabet = observations(source, column)
    bad = ~np.isfinite(numbers) if alphabet is None else ~is_number(text) | is_absent(text)
    _refuse_any(table, column, bad)
    return Times(keys=numbers, shown=numbers)


def _parse_dates(table: RawTable, column: str, text: pd.Series, rows: Rows, date_format: str | None) -> Times:
    readings, offsets = dates.readings(text, date_format)
    unread = min((np.isnat(reading) for reading in readings.values()), key=np.sum)  # under the best reading
    _refuse_any(table, column, unread, f"does not have the date format {date_format!r}" if date_format else _NO_TIME)
    usual_order = table.usual_times.date_order if table.usual_times else None
    possible = _possible(readings, usual_order)
    likely = _likely(possible, rows, has_format=bool(date_format))
    guess = _checked_guess(table, column, text, possible, likely, rows)
    keys = possible[likely[0]]
    are_durations = keys.dtype.kind == "m"
    text_says_more = offsets is not None or are_durations or len(likely) > 1 or likely[0] == dates.NO_YEAR
    return Times(
        keys,
        shown=text.to_numpy(dtype=object) if text_says_more else keys,
        wraps=are_durations and keys.max() < np.timedelta64(1, "D"),
        guess=guess,
        utc_offsets=offsets.minutes if offsets else None,
        zone_name=offsets.zone_name if offsets else None,
        date_format=date_format,
        date_order=dates.order_in(date_format) if date_format else _settled_order(readings, likely),
    )


def _checked_guess(
    table: RawTable, column: str, text: pd.Series, possible: dict[str, NDArray[Any]], likely: list[str], rows: Rows
) -> str:
    """How a date was read, if another possible reading orders the rows otherwise. If a likely one does, refuse."""
    every = list(possible.values())
    row = int(np.argmax(every[0] != every[-1]))
    meanings = {name: _spelled_day(reading[row], name) for name, reading in possible.items()}
    if not likely or not _sort_alike([possible[name] for name in likely], rows):
        choices = " or ".join(dict.fromkeys(meanings.values()))
        if dates.NO_YEAR in possible:
            choices += " of any year"
        advice = "Give the dates' format, such as --date-format %d/%m/%y"
        raise table.refuse(column, row, f"may mean {choices}, and the order of the rows depends on which. {advice}")
    return "" if _sort_alike(every, rows) else f"{text.iloc[row]!r} was read as {meanings[likely[0]]}"


def _spelled_day(moment: Any, order: str) -> str:
    day = str(moment)[: len("2024-01-31")]
    return day[len("2024-") :] if order == dates.NO_YEAR else day


def _possible(readings: dict[str, NDArray[Any]], usual_order: str | None) -> dict[str, NDArray[Any]]:
    """The distinct readings that give every row a time. Those in a model's own order of day and month prevail."""
    whole = {name: reading for name, reading in readings.items() if not np.isnat(reading).any()}
    usual = {name: reading for name, reading in whole.items() if name.rstrip("'") == usual_order}
    distinct: dict[str, NDArray[Any]] = {}
    for name, reading in (usual or whole).items():
        if not any(np.array_equal(reading, other) for other in distinct.values()):
            distinct[name] = reading
    return distinct


def _settled_order(readings: dict[str, NDArray[Any]], likely: list[str]) -> str | None:
    """The order of year, month and day, if the dates show one. Those that read alike in several show none."""
    keys = readings[likely[0]]
    orders = {name.rstrip("'") for name, own in readings.items() if name in likely or np.array_equal(own, keys)}
    return orders.pop() if len(orders) == 1 and orders <= set(DATE_ORDERS) else None


def _likely(readings: dict[str, NDArray[Any]], rows: Rows, has_format: bool) -> list[str]:
    """The readings under which the file is in order, oldest or newest first, or else all. The evenest leads."""
    if len(readings) == 1 and dates.NO_YEAR not in readings:
        return list(readings)
    steps = {name: rows.steps(reading) for name, reading in readings.items()}
    rising = [name for name in readings if (steps[name] >= 0).all()]
    if has_format:
        return (rising or list(readings))[:1]
    ordered = [name for name in readings if name in rising or (steps[name] <= 0).all()]
    if not ordered and dates.NO_YEAR in readings:
        return []  # they may pass New Year
    if not ordered or _has_likelier_rival(readings, ordered):
        ordered = list(readings)
    return sorted(ordered, key=lambda name: -_evenness(readings[name]))


def _has_likelier_rival(readings: dict[str, NDArray[Any]], ordered: list[str]) -> bool:
    """Whether a reading that leaves the rows out of order beats the evenest of those in ``ordered``."""
    best = max((readings[name] for name in ordered), key=_evenness)
    return any(_is_likelier(readings[name], best) for name in readings if name not in ordered)


def _is_likelier(rival: NDArray[Any], ordered: NDArray[Any]) -> bool:
    """Whether the rival is evener, or as even and far closer together.

    Dates that were sorted as text are in order under a wrong reading. The margins are conventions.
    """
    even = _evenness(ordered)
    rival_even = _evenness(rival)
    if 3 * np.ptp(rival) < np.ptp(ordered):
        return rival_even > 0.95 * even
    return rival_even > max(0.9, even + 0.05)


def _evenness(reading: NDArray[Any]) -> float:
    """The share of the span that is covered by steps of about the usual length."""
    steps = np.diff(np.unique(reading)).astype(np.float64)
    return float(steps[abs(steps / np.median(steps) - 1) < 0.15].sum() / steps.sum()) if len(steps) > 2 else 0.0


def _sort_alike(readings: list[NDArray[Any]], rows: Rows) -> bool:
    return all(np.array_equal(sort(readings[0], rows).order, sort(other, rows).order) for other in readings[1:])


def sort(keys: NDArray[Any], rows: Rows) -> Rows:
    """The rows with each sequence in the order of ``keys``."""
    if (rows.steps(keys) >= 0).all():
        return rows
    sequences = np.append(0, np.cumsum(~rows.inside))
    return Rows(rows.order[np.lexsort((keys[rows.order], sequences))], rows.inside, moved=True)
