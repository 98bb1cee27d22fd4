"""A `RawTable` to `Sequences`: group the rows, put them in time order, and choose the columns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.basics.words import counted
from statewise.data.missing import words_in
from statewise.data.sequences import Cells, Key, Sequences, Spare, offsets_of, rows_of
from statewise.readers import bookkeeping
from statewise.readers.arrangement import Arrangement, Named, arrange, as_given, find_named
from statewise.readers.choosing import columns_to_model, explain_set_aside
from statewise.readers.columns import check_symbols, declared_numbers, holds_dates, holds_times, names_in, observations
from statewise.readers.pivoting import refuse_unpivoted
from statewise.readers.raw_table import Names, RawTable
from statewise.readers.time_order import is_uneven
from statewise.readers.times import parse_times
from statewise.readers.wide import wide_note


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
    kept, reasons = columns_to_model(table, named, order, notes, choosing=columns is None)
    order = explain_set_aside(table, named, order, reasons, date_format, notes)
    data = _packed(table, named, order, kept, notes)
    if not table.long and not named.clocks:
        notes += wide_note(data)
    data = replace(data, asked_for=named.chosen, notes=tuple(notes))
    if not named.labels:
        return data, None
    first_rows = order.rows.order[order.offsets[:-1]]
    return data, _labels(table, named.labels[0], order.codes, first_rows)


def assemble_part(table: RawTable, named: Named, date_format: str | None, times_name: str | None) -> Sequences:
    """A part of a larger table, whose columns have been chosen and whose order has been checked as a whole.

    ``times_name`` is the column that gives the times, which need not have been named.
    """
    order = as_given(table, named, date_format)
    if times_name and not named.clocks:
        order = order._replace(times=parse_times(table, (times_name,), order.rows), times_name=times_name)
    kept = {name: observations(table, name) for name in named.chosen}
    return _packed(table, named, order, kept, notes=[])


def _packed(table: RawTable, named: Named, order: Arrangement, kept: dict[str, Cells], notes: list[str]) -> Sequences:
    """The kept columns as sequences. Remarks on their symbols go into ``notes``."""
    packed = order.packed
    values = np.empty((len(order.codes), len(kept)))
    for c, (name, (column, alphabet)) in enumerate(kept.items()):
        values[:, c] = column[packed]
        if alphabet is not None:
            notes += check_symbols(table, name, column, alphabet)

    declared = {name: declared_numbers(table.cells[name]) for name in kept}
    return Sequences(
        values=values,
        offsets=order.offsets,
        columns=tuple(kept),
        alphabets=tuple(alphabet for _, alphabet in kept.values()),
        named=table.named,
        symbolic=table.symbolic,
        names=order.names,
        input_rows=_input_rows(table, order),
        lines=None if table.lines is None else table.lines[packed],
        times_name=order.times_name,
        sequence_column=_key(named.ids),
        time_column=_key(named.clocks),
        key_cells={name: table.cells[name].to_numpy()[packed] for name in _compound_key_columns(named)},
        declared={name: known for name, known in declared.items() if known is not None},
        spare=rows_of(_spare(table, kept), packed),
        unparsed=rows_of(_unparsed(table, kept), packed),
        missing=(*table.missing, *words_in(notes)),
        finds_missing=table.finds_missing,
        pivot=table.pivot,
        **_time_fields(table, named, order),
    )


def _time_fields(table: RawTable, named: Named, order: Arrangement) -> dict[str, Any]:
    """The fields of `Sequences` that come from the times, as far as the table has any."""
    times = order.times
    if times is None:
        return {}
    fields = {"times": np.asarray(times.shown[order.packed]), "dated": times.keys.dtype.kind in "mM"}
    if times.utc_offsets is not None:
        fields["utc_offsets"] = times.utc_offsets[order.packed]
    clock = None if table.folded else times.clock
    if clock is None:
        return fields
    return {
        **fields,
        "clock": clock[order.packed],
        "timekeeping": times.timekeeping,
        "uneven": bool(named.clocks) and is_uneven(times, order.rows),
    }


def _input_rows(table: RawTable, order: Arrangement) -> Integers | None:
    """Each packed row's number in the table, if rows moved, or if named sequences have no lines to be cited by."""
    cited_by_row = table.lines is None and order.names and not table.long
    return order.rows.order if order.rows.moved or cited_by_row else None


def _compound_key_columns(named: Named) -> list[str]:
    """The columns that give the sequence, or the time, only together with others."""
    names: list[str] = []
    for key in (named.ids, named.clocks):
        if len(key) > 1:
            names += key
    return names


def _key(names: tuple[str, ...]) -> Key | None:
    """The names as `Sequences` records them: none, one name, or a tuple of several."""
    if not names:
        return None
    return names[0] if len(names) == 1 else names


def _settle_empty_rows(table: RawTable, droppable: bool) -> RawTable:
    """The table without its empty rows if the others have an id or a time. If not, each stays as a time step."""
    if table.typed or table.lines is None:
        return table
    empty = table.rows_holding(repeat(""))
    if len(empty) == 0:
        return table
    without = table.with_rows(np.delete(np.arange(len(table.cells)), empty))
    if droppable or any(_keeps_the_books(without, name) for name in table.cells):
        return without
    return table.noting(
        f"Kept {counted(len(empty), 'empty row')}, the first on {table.place(empty[0])}. "
        "Each is a time step with no values."
    )


def _keeps_the_books(table: RawTable, name: str) -> bool:
    """Whether a column holds dates, ids, row numbers or the like."""
    if holds_dates(table.cells[name]):
        return True
    values, alphabet = observations(table, name)
    reason = bookkeeping.why_set_aside(name, values, alphabet, offsets_of([len(table.cells)]))
    return reason not in (None, bookkeeping.EMPTY)


def _spare(table: RawTable, kept: Iterable[str]) -> Spare:
    """The columns that are not kept, each parsed if it is asked for. Only their cells stay in memory."""
    names = [name for name in table.cells if name not in kept and not holds_times(table.cells[name])]
    rest = replace(table, cells=table.cells[names])
    return Spare({name: partial(observations, rest, name) for name in names})


def _unparsed(table: RawTable, kept: Iterable[str]) -> Spare:
    """The cells of the columns that are not kept, for tables of results to hand back."""
    return Spare({name: partial(_cells_as_given, table.cells[name].copy()) for name in table.cells if name not in kept})


def _cells_as_given(column: pd.Series) -> Cells:
    is_plain = isinstance(column.dtype, np.dtype)
    cells = column.to_numpy() if is_plain else column.to_numpy(object, na_value=None)
    return cells, None


def _labels(table: RawTable, label: str, codes: Integers, first_rows: Integers) -> list[str]:
    """Each sequence's class, which all of its rows must agree on."""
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
