"""Time columns to values that sort, and what their order says about the rows."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import counted
from statewise.data.cells import CLOCK, TEXT, arrow_text, is_absent, is_date, is_number, matches
from statewise.data.timekeeping import DATE_ORDERS, Timekeeping, Zone, offsets_of_dates, zone_name
from statewise.errors import InputError
from statewise.readers import dates
from statewise.readers.columns import observations
from statewise.readers.raw_table import RawTable

_NO_TIME = "is not a time. Give numbers, dates like 2024-01-31 13:00, or the dates' format (--date-format)"
_FEW_REPEATS = 0.05  # of the rows
_UNEVEN = 1.9  # the ratio of long steps to short ones
_HOLIDAYS = 2  # working days in a row on which a market or an office may be closed


class Times(NamedTuple):
    keys: NDArray[Any]  # to sort by
    shown: NDArray[Any]
    wraps: bool = False  # the clock has no date
    guess: str = ""  # how the dates were read, if another reading would order them differently
    measured: bool = True  # False: the keys are mere ranks
    utc_offsets: Floats | None = None  # in minutes, if the times have a zone
    zone_name: str | None = None
    date_format: str | None = None
    date_order: str | None = None

    @property
    def timekeeping(self) -> Timekeeping:
        kind = {"M": "dates", "m": "durations"}.get(self.keys.dtype.kind, "numbers")
        zone = None
        if self.utc_offsets is not None:
            zone = Zone.of(self.zone_name, np.asarray(self.clock), self.utc_offsets)
        return Timekeeping(kind, zone, self.date_format, self.date_order)

    @property
    def clock(self) -> Floats | None:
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
        """From each row's sequence."""
        moved = bool((codes[1:] < codes[:-1]).any())
        order = np.argsort(codes, kind="stable") if moved else np.arange(len(codes))
        codes = codes[order] if moved else codes
        return cls(order, codes[1:] == codes[:-1], moved)

    def steps(self, keys: NDArray[Any]) -> NDArray[Any]:
        """Zero from one sequence to the next."""
        ordered = keys[self.order] if self.moved else keys
        steps = np.diff(ordered.astype(np.int64, copy=False) if keys.dtype.kind in "umM" else ordered)
        steps[~self.inside] = 0
        return steps


def parse_times(table: RawTable, columns: tuple[str, ...], rows: Rows, date_format: str | None = None) -> Times:
    """A date and a clock make one time. Other columns order the rows by the first, then by the next."""
    if len(columns) == 1:
        return _parse_column(table, columns[0], rows, date_format)
    first, *others = texts = [_text(table.cells[name]) for name in columns]
    joined = first.str.cat(others, sep=" ")
    ends_in_clock = len(columns) == 2 and matches(texts[1].head(1), CLOCK + ".*")[0]
    if ends_in_clock and (date_format or _usual_format(table, joined) or is_date(first.head(1))[0]):
        name = " ".join(columns)
        return _parse_column(replace(table, cells=joined.to_frame(name), typed=False), name, rows, date_format)
    parts = [_parse_column(table, name, rows, None if i else date_format) for i, name in enumerate(columns)]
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
    if cells.dtype.kind in "mM" or (cells.dtype.kind in "iuf" and not (date_format and table.typed)):
        _refuse_any(table, column, cells.isna().to_numpy())
        if isinstance(cells.dtype, pd.DatetimeTZDtype):
            return Times(
                keys=cells.dt.tz_convert(None).to_numpy(),
                shown=cells.array,
                utc_offsets=offsets_of_dates(pd.DatetimeIndex(cells)),
                zone_name=zone_name(cells.dtype.tz),
            )
        keys = cells.to_numpy()
        years = not table.typed and (keys == keys.round()).all() and abs(keys).max() < 1e15
        return Times(keys, keys.astype(np.int64) if years else keys)
    text = _text(cells) if table.typed else cells
    if not date_format and is_number(text.head(100)).mean() > 0.5:
        with suppress(pa.ArrowInvalid):  # as floats, nanosecond stamps would collide
            arrow_text(text.head(100)).cast("i8")
            whole = np.asarray(arrow_text(text).cast("i8"))
            return Times(whole, whole)
        source = RawTable(text.to_frame(), typed=False, lines=table.lines, groups=table.groups)
        numbers, alphabet = observations(source if table.typed else table, column)
        _refuse_any(table, column, ~np.isfinite(numbers) if alphabet is None else ~is_number(text) | is_absent(text))
        return Times(numbers, numbers)
    return _parse_dates(table, column, text, rows, date_format)


def _parse_dates(table: RawTable, column: str, text: pd.Series, rows: Rows, date_format: str | None) -> Times:
    readings, offsets = dates.readings(text, date_format)
    fewest = min((np.isnat(reading) for reading in readings.values()), key=np.sum)
    _refuse_any(table, column, fewest, f"does not have the date format {date_format!r}" if date_format else _NO_TIME)
    usual_order = table.usual_times.date_order if table.usual_times else None
    possible = _possible(readings, usual_order)
    likely = _in_order(possible, rows, bool(date_format))
    every = list(possible.values())
    row = int(np.argmax(every[0] != every[-1]))
    meanings = {name: str(reading[row])[5 * (name == dates.NO_YEAR) : 10] for name, reading in possible.items()}
    if not likely or not _sort_alike([possible[name] for name in likely], rows):
        choices = " or ".join(dict.fromkeys(meanings.values())) + (" of any year" if dates.NO_YEAR in possible else "")
        advice = "Give the dates' format, such as --date-format %d/%m/%y"
        raise table.refuse(column, row, f"may mean {choices}, and the order of the rows depends on which. {advice}")
    keys = possible[likely[0]]
    says_more = offsets is not None or keys.dtype.kind == "m"
    return Times(
        keys,
        text.to_numpy(dtype=object) if says_more or len(likely) > 1 or likely[0] == dates.NO_YEAR else keys,
        wraps=keys.dtype.kind == "m" and keys.max() < np.timedelta64(1, "D"),
        guess="" if _sort_alike(every, rows) else f"{text.iloc[row]!r} was read as {meanings[likely[0]]}",
        utc_offsets=offsets.minutes if offsets else None,
        zone_name=offsets.zone_name if offsets else None,
        date_format=date_format,
        date_order=dates.order_in(date_format) if date_format else _settled_order(readings, likely),
    )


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


def _in_order(readings: dict[str, NDArray[Any]], rows: Rows, told: bool) -> list[str]:
    """The readings under which the file is in order, oldest or newest first, or else all. The evenest leads."""
    if len(readings) == 1 and dates.NO_YEAR not in readings:
        return list(readings)
    steps = {name: rows.steps(reading) for name, reading in readings.items()}
    rising = [name for name in readings if (steps[name] >= 0).all()]
    if told:
        return (rising or list(readings))[:1]
    ordered = [name for name in readings if name in rising or (steps[name] <= 0).all()]
    if not ordered and dates.NO_YEAR in readings:
        return []  # they may pass New Year
    best = max((readings[name] for name in ordered), key=_evenness, default=None)
    if best is None or any(_is_likelier(readings[name], best) for name in readings if name not in ordered):
        ordered = list(readings)
    return sorted(ordered, key=lambda name: -_evenness(readings[name]))


def _is_likelier(rival: NDArray[Any], ordered: NDArray[Any]) -> bool:
    """Dates sorted as text are in order under a wrong reading. The right one is evener, or as even and far closer."""
    even, rival_even = _evenness(ordered), _evenness(rival)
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
    """With each sequence in the order of ``keys``."""
    if (rows.steps(keys) >= 0).all():
        return rows
    sequences = np.append(0, np.cumsum(~rows.inside))
    return Rows(rows.order[np.lexsort((keys[rows.order], sequences))], rows.inside, True)


def in_time_order(table: RawTable, columns: tuple[str, ...], times: Times, given: Rows) -> tuple[Rows, list[str]]:
    """Refuse times that cannot order the rows, and remark on guesses, on rows that moved, and on gaps."""
    rows, label, notes = sort(times.keys, given), " and ".join(map(repr, columns)), []
    order, steps = rows.order, rows.steps(times.keys)
    if (repeated := rows.inside & (steps == 0)).any() and not table.folded:
        earlier, later = order[repeated.argmax() :][:2]
        if repeated.sum() > _FEW_REPEATS * len(order):
            hint = ". For several sequences, name their column (--sequence)" if rows.inside.all() else ""
            raise table.refuse(columns[-1], later, f"repeats the time of {table.place(earlier)} in one sequence{hint}")
        notes.append(repeat_note(columns, int(repeated.sum()), table.place(later)))
        is_late = given.steps(times.keys) < 0
        if np.isin(times.keys[given.order[1:][is_late]], times.keys[order[1:][repeated]]).all():
            return given, notes
    if times.guess:
        notes.append(f"In {label}, {times.guess}. If that is wrong, give the dates' format (--date-format).")
    if (moved := rows.inside & (order[1:] < order[:-1])).any():
        if times.wraps:
            reason = "is out of order and has no date, so it may lie past midnight. Add the dates"
            raise table.refuse(columns[0], order[moved.argmax()], reason)
        notes.append(f"The rows were not in the order of {label}, and were sorted by it.")
    if rows.inside.any() and not table.folded:
        gaps = gaps_in(times.keys, steps, rows)
        if gaps.any():
            notes.append(gap_note(columns, int(gaps.sum()), table.place(order[gaps.argmax() + 1])))
    return rows, notes


def repeat_note(columns: tuple[str, ...], count: int, first: str) -> str:
    return (
        f"In {' and '.join(map(repr, columns))}, {counted(count, 'time')} came again, first on {first}, as when the "
        "clocks go back. Those rows keep the file's order."
    )


def gap_note(columns: tuple[str, ...], count: int, first: str) -> str:
    return f"Column {' and '.join(map(repr, columns))} has {counted(count, 'gap')}, the first before {first}."


def is_uneven(times: Times, rows: Rows) -> bool:
    """Months, working days and a clock with jitter are even."""
    steps = rows.steps(times.keys)
    if not times.measured or not (moves := steps[steps > 0]).size or moves.min() == moves.max():
        return False
    if gaps_in(times.keys, steps, rows).any():
        return True
    short, long = np.quantile(moves, [0.05, 0.95])
    return bool(long >= _UNEVEN * short) and _working_days(times.keys, rows) is None


def gaps_in(keys: NDArray[Any], steps: NDArray[Any], rows: Rows, usual: float | None = None) -> NDArray[np.bool_]:
    """Which steps are far longer than the usual one. In a series of working days, weekends and holidays are not."""
    if usual is None:
        inner = steps[rows.inside]
        usual = float(inner[0] if inner.min() == inner.max() else np.median(inner))
    gaps = steps > 1.5 * usual
    days = _working_days(keys, rows) if gaps.any() else None
    return gaps if days is None else gaps & (np.busday_count(days[:-1], days[1:]) > 1 + _HOLIDAYS)


def _working_days(keys: NDArray[Any], rows: Rows) -> NDArray[Any] | None:
    """Each row's day, if every row has a working day of its own."""
    if keys.dtype.kind == "M" and len(keys) >= 10:
        midnight = keys[rows.order].astype("M8[D]")
        for days in (midnight, midnight + 1):  # east of Greenwich, a day begins on the eve in UTC
            if np.diff(days).astype(bool)[rows.inside].all() and np.is_busday(days).all():
                return days
    return None


def check_unsorted(table: RawTable, column: str, rows: Rows, date_format: str | None) -> tuple[Times | None, str]:
    """The times in a column that does not order the rows, if they are in order; and a remark on that order."""
    try:
        times = parse_times(table, (column,), rows, date_format)
    except InputError:
        return None, " Rows are taken in the order given."
    if isinstance(times.shown, pd.arrays.DatetimeArray):  # local time is all that a chart needs, and is quick
        times = times._replace(shown=times.shown.tz_localize(None).to_numpy())
    steps = rows.steps(times.keys)
    if not steps.any():  # such as a date of birth
        return None, ""
    if (steps < 0).any():
        return None, (
            f" It runs backwards at {table.place(rows.order[(steps < 0).argmax() + 1])}, yet rows are taken in the "
            "order given; name the time and sequence columns to sort them (--time, --sequence)."
        )
    if times.keys.dtype.kind == "M" and (repeats := rows.inside & (steps == 0)).sum() > 0.4 * len(steps):
        place = table.place(rows.order[repeats.argmax() + 1])
        return (
            times,
            f" It repeats at {place}; if the rows belong to several sequences, name their column (--sequence).",
        )
    return times, ""
