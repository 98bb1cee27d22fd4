"""A `RawTable` to `Sequences`: group the rows, put them in time order, and choose the columns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.basics.limits import MAX_COLUMNS
from statewise.basics.notes import Note
from statewise.basics.words import counted
from statewise.data.missing import words_in
from statewise.data.sequences import Cells, Key, Sequences, Spare, offsets_of, rows_of
from statewise.errors import InputError
from statewise.readers import bookkeeping
from statewise.readers.columns import check_symbols, declared_numbers, holds_dates, holds_times, names_in, observations
from statewise.readers.pivoting import refuse_unpivoted
from statewise.readers.raw_table import WIDE_HINT, Names, RawTable, found_columns
from statewise.readers.times import Rows, Times, check_unsorted, in_time_order, is_uneven, parse_times
from statewise.readers.wide import HEADER, wide_note


class Named(NamedTuple):
    """The columns that the user named, as the table spells them."""

    ids: tuple[str, ...]
    clocks: tuple[str, ...]
    labels: tuple[str, ...]
    chosen: tuple[str, ...]

    @property
    def roles(self) -> list[str]:
        """The columns that are named for another purpose than modelling."""
        return [*self.ids, *self.clocks, *(name for name in self.labels if name not in self.ids)]


class Arrangement(NamedTuple):
    """The rows of a table, grouped into sequences and put in time order."""

    codes: Integers  # each row's sequence
    names: tuple[str, ...] | None
    rows: Rows
    offsets: Integers
    times: Times | None
    times_name: str | None

    @property
    def packed(self) -> Integers | slice:
        """The index that puts a column in that order."""
        return self.rows.order if self.rows.moved else slice(None)


def assemble(
    table: RawTable,
    *,
    sequence: Names = None,
    time: Names = None,
    label: str | None = None,
    columns: Names = None,
    date_format: str | None = None,
) -> tuple[Sequences, list[str] | None]:
    """The sequences, and a label for each if ``label`` names a column."""
    named = find_named(table, sequence, time, label, columns)
    table = _settle_empty_rows(table, droppable=bool(named.roles))
    if table.partitioned and (named.ids or named.clocks):
        table = replace(table, groups=None)
    if not named.ids and not named.labels:
        refuse_unpivoted(table, named.chosen)

    notes = list(table.notes)
    order = arrange(table, named, date_format, notes)
    kept, reasons = _columns_to_model(table, named, order, notes, choosing=columns is None)
    order = _explain_set_aside(table, named, order, reasons, date_format, notes)
    data = _packed(table, named, order, kept, notes)
    if not table.long and not named.clocks:
        notes += wide_note(data)
    data = replace(data, asked_for=named.chosen, notes=tuple(notes))
    if not named.labels:
        return data, None
    return data, _labels(table, named.labels[0], order.codes, order.rows.order[order.offsets[:-1]])


def find_named(table: RawTable, sequence: Names, time: Names, label: Names, columns: Names) -> Named:
    """The named columns. None may have two purposes."""
    named = Named(*(found_columns(table, names) for names in (sequence, time, label, columns)))
    every = [*named.roles, *named.chosen]
    for name in every:
        if every.count(name) > 1:
            raise InputError(f"Column {name!r} is named twice among the sequence, time, label and columns.")
    return named


def assemble_part(table: RawTable, named: Named, date_format: str | None, times_name: str | None) -> Sequences:
    """A part of a larger table, whose columns have been chosen and whose order has been checked as a whole.

    ``times_name`` is the column that gives the times, which need not have been named.
    """
    order = as_given(table, named, date_format)
    if times_name and not named.clocks:
        order = order._replace(times=parse_times(table, (times_name,), order.rows), times_name=times_name)
    kept = {name: observations(table, name) for name in named.chosen}
    return _packed(table, named, order, kept, notes=[])


def as_given(table: RawTable, named: Named, date_format: str | None) -> Arrangement:
    """The sequences and their times, with each one's rows in the table's own order."""
    codes, names = _group(table, named.ids)
    rows = Rows.of(codes)
    offsets = np.concatenate([[0], np.flatnonzero(~rows.inside) + 1, [len(codes)]])
    if not named.clocks:
        return Arrangement(codes, names, rows, offsets, times=None, times_name=None)
    times = parse_times(table, named.clocks, rows, date_format)
    return Arrangement(codes, names, rows, offsets, times, " ".join(named.clocks))


def arrange(table: RawTable, named: Named, date_format: str | None, notes: list[str]) -> Arrangement:
    """The sequences, each in time order. Remarks on that order go into ``notes``."""
    order = as_given(table, named, date_format)
    if order.times is None:
        return order
    rows, remarks = in_time_order(table, named.clocks, order.times, order.rows)
    notes += remarks
    return order._replace(rows=rows)


def _columns_to_model(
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


def _explain_set_aside(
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


def _packed(table: RawTable, named: Named, order: Arrangement, kept: dict[str, Cells], notes: list[str]) -> Sequences:
    """The kept columns as sequences. Remarks on their symbols go into ``notes``."""
    rows = order.rows
    times = order.times
    packed = order.packed
    values = np.empty((len(order.codes), len(kept)))
    for c, (name, (column, alphabet)) in enumerate(kept.items()):
        values[:, c] = column[packed]
        if alphabet is not None:
            notes += check_symbols(table, name, column, alphabet)

    clock = None if times is None or table.folded else times.clock
    keys = [name for key in (named.ids, named.clocks) if len(key) > 1 for name in key]
    declared = {name: declared_numbers(table.cells[name]) for name in kept}
    return Sequences(
        values=values,
        offsets=order.offsets,
        columns=tuple(kept),
        alphabets=tuple(alphabet for _, alphabet in kept.values()),
        named=table.named,
        symbolic=table.symbolic,
        names=order.names,
        input_rows=rows.order if rows.moved or (table.lines is None and order.names and not table.long) else None,
        lines=None if table.lines is None else table.lines[packed],
        times=None if times is None else np.asarray(times.shown[packed]),
        clock=None if clock is None else clock[packed],
        utc_offsets=None if times is None or times.utc_offsets is None else times.utc_offsets[packed],
        timekeeping=None if times is None or clock is None else times.timekeeping,
        dated=times is not None and times.keys.dtype.kind in "mM",
        uneven=bool(named.clocks and times and clock is not None and is_uneven(times, rows)),
        times_name=order.times_name,
        sequence_column=_key(named.ids),
        time_column=_key(named.clocks),
        key_cells={name: table.cells[name].to_numpy()[packed] for name in keys},
        declared={name: known for name, known in declared.items() if known is not None},
        spare=rows_of(_spare(table, kept), packed),
        unparsed=rows_of(_unparsed(table, kept), packed),
        missing=(*table.missing, *words_in(notes)),
        finds_missing=table.finds_missing,
        pivot=table.pivot,
    )


def _key(names: tuple[str, ...]) -> Key | None:
    return names[0] if len(names) == 1 else names or None


def _settle_empty_rows(table: RawTable, droppable: bool) -> RawTable:
    """A row of empty cells is a time step with no values, unless the other rows have an id or a time."""
    if table.typed or table.lines is None or len(empty := table.rows_holding(repeat(""))) == 0:
        return table
    without = table.with_rows(np.delete(np.arange(len(table.cells)), empty))
    whole = offsets_of([len(without.cells)])
    if droppable or any(
        holds_dates(without.cells[name])
        or bookkeeping.why_set_aside(name, *observations(without, name), whole) not in (None, bookkeeping.EMPTY)
        for name in table.cells
    ):
        return without
    return table.noting(
        f"Kept {counted(len(empty), 'empty row')}, the first on {table.place(empty[0])}. "
        "Each is a time step with no values."
    )


def _group(table: RawTable, ids: Iterable[str]) -> tuple[Integers, tuple[str, ...] | None]:
    """Each row's sequence. Sequences stand in the order of their first rows."""
    parts = [] if table.groups is None else [pd.factorize(table.groups)]
    parts += [names_in(table, name, "sequence") for name in ids]
    if not parts:
        return np.zeros(len(table.cells), dtype=np.int64), None
    codes, names = parts[0]
    for inner, inner_names in parts[1:]:
        codes, pairs = pd.factorize(codes * len(inner_names) + inner)
        names = names[pairs // len(inner_names)] + ": " + inner_names[pairs % len(inner_names)]
    return codes, tuple(names)


def _choose(
    table: RawTable, candidates: list[str], packed: Integers | slice, offsets: Integers, notes: list[str]
) -> tuple[dict[str, Cells], dict[str, str]]:
    """The columns that hold observations, and why each of the others does not."""
    parsed, reasons = {}, {}
    for name in candidates:
        if table.long and name in table.aside:
            reason: str | None = table.aside[name]
        elif holds_dates(table.cells[name]):
            reason = bookkeeping.DATES
        else:
            values, alphabet = parsed[name] = observations(table, name, notes)
            reason = None if table.long else bookkeeping.why_set_aside(name, values[packed], alphabet, offsets)
        if reason := reason or table.aside.get(name):
            reasons[name] = reason
    numbers = {name: values[packed] for name, (values, text) in parsed.items() if text is None and not table.long}
    reasons |= bookkeeping.intervals_among(numbers)
    if len(reasons) == len(candidates):  # something was meant to be modelled: take the likeliest
        own = [name for name in candidates if name not in table.aside and reasons[name] != bookkeeping.DATES]
        alone = len(own) == 1 and (len(candidates) == 1 or not bookkeeping.is_named_so(own[0]))
        doubtful = (bookkeeping.GROUP, bookkeeping.ID, bookkeeping.COUNTER) if alone else (bookkeeping.GROUP,)
        if not (likeliest := [name for name in own if reasons[name] in doubtful]):
            found = "".join(f" {name!r} {reason}." for name, reason in list(reasons.items())[:20])
            raise InputError(f"No column is left to model.{found} Name the columns to use (--columns).")
        del reasons[likeliest[-1]]
    return {name: parsed[name] for name in candidates if name not in reasons}, reasons


def _is_dated(table: RawTable, name: str) -> bool:
    return name.lower() in ("year", "date") or table.aside.get(name) == HEADER or holds_dates(table.cells[name])


def _order_of(table: RawTable, name: str, reason: str, rows: Rows, date_format: str | None) -> tuple[Times | None, str]:
    if reason not in (bookkeeping.DATES, bookkeeping.COUNTER, HEADER):
        return None, ""
    return check_unsorted(table, name, rows, None if reason == bookkeeping.COUNTER else date_format)


def _sequence_hint(table: RawTable, name: str, reason: str, offsets: Integers) -> str:
    grouping = reason in (bookkeeping.ID, bookkeeping.GROUP, table.aside.get(name))
    if grouping and len(offsets) == 2 and 1 < table.cells[name].nunique() <= offsets[-1] / 2:
        return " All rows are one sequence; if it tells sequences apart, say so (--sequence)."
    return " If it may explain the others, offer it as a covariate." * (reason == bookkeeping.GROUP)


def _spare(table: RawTable, kept: Iterable[str]) -> Spare:
    """It holds on to the text of these columns alone."""
    names = [name for name in table.cells if name not in kept and not holds_times(table.cells[name])]
    rest = replace(table, cells=table.cells[names])
    return Spare({name: partial(observations, rest, name) for name in names})


def _unparsed(table: RawTable, kept: Iterable[str]) -> Spare:
    """The cells of the columns that are not kept, for tables of results to hand back."""
    return Spare({name: partial(_cells_as_given, table.cells[name].copy()) for name in table.cells if name not in kept})


def _cells_as_given(column: pd.Series) -> Cells:
    is_plain = isinstance(column.dtype, np.dtype)
    return column.to_numpy() if is_plain else column.to_numpy(object, na_value=None), None


def _labels(table: RawTable, label: str, codes: Integers, first_rows: Integers) -> list[str]:
    classes, names = names_in(table, label, "class")
    differs = classes != classes[first_rows][codes]
    if differs.any():
        row = int(differs.argmax())
        first = first_rows[codes[row]]
        raise table.refuse(
            label,
            row,
            f"differs from {names[classes[first]]!r} on {table.place(first)}, in the same sequence. "
            "A sequence has one class: name a column that tells all sequences apart (--sequence)",
        )
    return names[classes[first_rows]].tolist()
