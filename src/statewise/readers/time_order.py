"""What the times say about a table's rows: their order, repeated times, gaps and uneven steps."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statewise.basics.words import counted
from statewise.errors import InputError
from statewise.readers.raw_table import RawTable
from statewise.readers.times import Rows, Times, parse_times, sort

# These four are conventions.
_MOST_REPEATED_SHARE = 0.05  # of the rows; more repeated times than this are refused
_UNEVEN_STEP_RATIO = 1.9  # long steps over short ones, from which times are uneven
_GAP_STEP_RATIO = 1.5  # a step over the usual one, above which it is a gap
_MOST_HOLIDAYS = 2  # working days in a row on which a market or an office may be closed


def in_time_order(table: RawTable, columns: tuple[str, ...], times: Times, given: Rows) -> tuple[Rows, list[str]]:
    """The rows in time order, with notes on guesses, moved rows and gaps. Times that give no order are refused."""
    rows = sort(times.keys, given)
    order = rows.order
    steps = rows.steps(times.keys)
    label = " and ".join(map(repr, columns))
    notes = []
    repeated = rows.inside & (steps == 0)
    if repeated.any() and not table.folded:
        earlier, later = order[repeated.argmax() :][:2]
        if repeated.sum() > _MOST_REPEATED_SHARE * len(order):
            hint = ". For several sequences, name their column (--sequence)" if rows.inside.all() else ""
            raise table.refuse(columns[-1], later, f"repeats the time of {table.place(earlier)} in one sequence{hint}")
        notes.append(repeat_note(columns, int(repeated.sum()), table.place(later)))
        is_late = given.steps(times.keys) < 0
        late_times = times.keys[given.order[1:][is_late]]
        if np.isin(late_times, times.keys[order[1:][repeated]]).all():  # the clocks went back
            return given, notes
    if times.guess:
        notes.append(f"In {label}, {times.guess}. If that is wrong, give the dates' format (--date-format).")
    moved = rows.inside & (order[1:] < order[:-1])
    if moved.any():
        if times.wraps:
            reason = "is out of order and has no date, so it may lie past midnight. Add the dates"
            first_back = given.order[1:][given.steps(times.keys) < 0][0]
            raise table.refuse(columns[0], first_back, reason)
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
    label = " and ".join(map(repr, columns))
    return f"Column {label} has {counted(count, 'long wait')} between rows, the first before {first}."


def is_uneven(times: Times, rows: Rows) -> bool:
    """Whether the steps in time differ in length. Months, working days and a clock with jitter are even."""
    steps = rows.steps(times.keys)
    moves = steps[steps > 0]
    if not times.measured or moves.size == 0 or moves.min() == moves.max():
        return False
    if gaps_in(times.keys, steps, rows).any():
        return True
    short, long = np.quantile(moves, [0.05, 0.95])
    return bool(long >= _UNEVEN_STEP_RATIO * short) and _working_days(times.keys, rows) is None


def gaps_in(keys: NDArray[Any], steps: NDArray[Any], rows: Rows, usual: float | None = None) -> NDArray[np.bool_]:
    """Which steps are far longer than the usual one. In a series of working days, weekends and holidays are not."""
    if usual is None:
        inner = steps[rows.inside]
        usual = float(inner[0] if inner.min() == inner.max() else np.median(inner))
    gaps = steps > _GAP_STEP_RATIO * usual
    days = _working_days(keys, rows) if gaps.any() else None
    return gaps if days is None else gaps & (np.busday_count(days[:-1], days[1:]) > 1 + _MOST_HOLIDAYS)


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
    repeats = rows.inside & (steps == 0)
    if times.keys.dtype.kind == "M" and repeats.sum() > 0.4 * len(steps):
        place = table.place(rows.order[repeats.argmax() + 1])
        return (
            times,
            f" It repeats at {place}; if the rows belong to several sequences, name their column (--sequence).",
        )
    return times, ""
