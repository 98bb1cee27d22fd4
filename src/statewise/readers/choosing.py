"""Which columns of a table are modelled, and the notes on those that are set aside."""

from __future__ import annotations

from statewise.basics.arrays import Integers
from statewise.basics.limits import MAX_COLUMNS
from statewise.basics.notes import Note
from statewise.data.sequences import Cells
from statewise.errors import InputError
from statewise.readers import bookkeeping
from statewise.readers.arrangement import Arrangement, Named
from statewise.readers.columns import holds_dates, observations
from statewise.readers.raw_table import WIDE_HINT, RawTable
from statewise.readers.time_order import check_unsorted
from statewise.readers.times import Rows, Times
from statewise.readers.wide import HEADER


def columns_to_model(
    table: RawTable, named: Named, order: Arrangement, notes: list[str], choosing: bool
) -> tuple[dict[str, Cells], dict[str, str]]:
    """The parsed columns to model, and the reasons for which others are set aside."""
    taken = {*named.roles, *named.chosen}
    others = [name for name in table.cells if name not in taken]
    if choosing:
        kept, reasons = _choose(table, others, order.packed, order.offsets, notes)
    else:
        kept = {name: observations(table, name, notes) for name in named.chosen}
        reasons = {name: bookkeeping.DATES for name in others if not named.clocks and _is_dated(table, name)}
    if not 1 <= len(kept) <= MAX_COLUMNS:
        hint = f" {WIDE_HINT}" if kept else ""
        raise InputError(f"The table has {len(kept):,} columns to model; the limits are 1 and {MAX_COLUMNS:,}.{hint}")
    return kept, reasons


def explain_set_aside(
    table: RawTable,
    named: Named,
    order: Arrangement,
    reasons: dict[str, str],
    date_format: str | None,
    notes: list[str],
) -> Arrangement:
    """The arrangement, with the first set-aside dates that are in order as times to show. Each column gets a note."""
    for name, reason in reasons.items():
        remark = ""
        if not named.clocks:
            found, remark = _order_of(table, name, reason, order.rows, date_format)
            if order.times is None and found is not None and _is_dated(table, name):
                order = order._replace(times=found, times_name=name)
        if remark or (not named.chosen and reason != HEADER):
            remark = remark or _sequence_hint(table, name, reason, order.offsets)
            template = "Column {column!r} {reason}, and is not modelled.{remark}"
            notes.append(Note(template, column=name, reason=reason, remark=remark))
    return order


def _choose(
    table: RawTable, candidates: list[str], packed: Integers | slice, offsets: Integers, notes: list[str]
) -> tuple[dict[str, Cells], dict[str, str]]:
    """The columns that hold observations, and why each of the others does not."""
    parsed: dict[str, Cells] = {}
    reasons: dict[str, str] = {}
    for name in candidates:
        if table.long and name in table.aside:
            reasons[name] = table.aside[name]
            continue
        if holds_dates(table.cells[name]):
            reasons[name] = bookkeeping.DATES
            continue
        parsed[name] = observations(table, name, notes)
        if table.long:
            continue
        values, alphabet = parsed[name]
        reason = bookkeeping.why_set_aside(name, values[packed], alphabet, offsets) or table.aside.get(name)
        if reason:
            reasons[name] = reason
    if not table.long:
        numbers = {name: values[packed] for name, (values, alphabet) in parsed.items() if alphabet is None}
        reasons |= bookkeeping.intervals_among(numbers)
    if len(reasons) == len(candidates):  # something was meant to be modelled
        del reasons[_likeliest_observation(table, candidates, reasons)]
    return {name: parsed[name] for name in candidates if name not in reasons}, reasons


def _likeliest_observation(table: RawTable, candidates: list[str], reasons: dict[str, str]) -> str:
    """The column to model after all, when there is a reason against every one."""
    eligible = [name for name in candidates if name not in table.aside and reasons[name] != bookkeeping.DATES]
    weak_reasons = [bookkeeping.GROUP]
    if len(eligible) == 1 and (len(candidates) == 1 or not bookkeeping.has_bookkeeping_name(eligible[0])):
        weak_reasons += [bookkeeping.ID, bookkeeping.COUNTER]
    doubtful = [name for name in eligible if reasons[name] in weak_reasons]
    if not doubtful:
        found = "".join(f" {name!r} {reason}." for name, reason in list(reasons.items())[:20])
        raise InputError(f"No column is left to model.{found} Name the columns to use (--columns).")
    return doubtful[-1]


def _is_dated(table: RawTable, name: str) -> bool:
    """Whether a column holds dates, years, or the time steps from a wide table's header."""
    return name.lower() in ("year", "date") or table.aside.get(name) == HEADER or holds_dates(table.cells[name])


def _order_of(table: RawTable, name: str, reason: str, rows: Rows, date_format: str | None) -> tuple[Times | None, str]:
    """The times in a set-aside column, if it holds any in order, and a remark on that order."""
    if reason not in (bookkeeping.DATES, bookkeeping.COUNTER, HEADER):
        return None, ""
    return check_unsorted(table, name, rows, None if reason == bookkeeping.COUNTER else date_format)


def _sequence_hint(table: RawTable, name: str, reason: str, offsets: Integers) -> str:
    """A sentence on what else a set-aside column may be good for, or nothing."""
    grouping = reason in (bookkeeping.ID, bookkeeping.GROUP, table.aside.get(name))
    if grouping and len(offsets) == 2 and 1 < table.cells[name].nunique() <= offsets[-1] / 2:
        return " All rows are one sequence; if it tells sequences apart, say so (--sequence)."
    if reason == bookkeeping.GROUP:
        return " If it may explain the others, offer it as a covariate."
    return ""
