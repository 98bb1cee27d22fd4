"""What only all rows of a table in partitions can show: their order, gaps, repeated times and missing codes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.basics.notes import Note
from statewise.data.missing import READ_AS_MISSING, read_as_missing
from statewise.errors import InputError
from statewise.readers.arrangement import as_given
from statewise.readers.part_reading import Reading, Rowset
from statewise.readers.raw_table import RawTable
from statewise.readers.time_order import gap_note, gaps_in, is_uneven, repeat_note
from statewise.readers.times import Rows, Times, sort

ROWS_BEFORE = 100  # with which a partition is surveyed, so that nothing hides at a seam
_SORT = "In partitions, the rows must stand in order. Sort the table by sequence and time."


class Tally(NamedTuple):
    """How often something occurs, and where it first does."""

    total: int = 0
    first: str = ""

    @classmethod
    def of(cls, table: RawTable, rows: Integers) -> Tally:
        return cls(len(rows), table.place(rows[0])) if len(rows) else cls()

    @classmethod
    def joined(cls, tallies: Iterable[Tally]) -> Tally:
        found = [own for own in tallies if own.total]
        return cls(sum(own.total for own in found), found[0].first) if found else cls()


class Survey(NamedTuple):
    """The findings in one partition."""

    names: tuple[str, ...]  # of the sequences that begin in it
    continues: bool  # it begins inside the last sequence of the partition before
    codes: Counter[tuple[str, Any]]  # by column and cell
    repeats: Tally = Tally()
    gaps: Tally = Tally()
    uneven: bool = False


def surveyed(reading: Reading, usual_step: float | None, before: Rowset | None, own: Rowset) -> Survey:
    """The survey of a partition, which follows the rows ``before``. Rows out of order are refused."""
    first = 0 if before is None else len(before.frame)
    both = own if before is None else Rowset.joined([before, own])
    table = reading.table(both.frame, both.numbers)
    order = as_given(table, reading.named, reading.date_format)
    names = order.names or ("",)
    if order.rows.moved:
        raise _lying_apart(names[order.codes[1:][np.diff(order.codes) < 0][0]])
    continues = first > 0 and bool(order.rows.inside[first - 1])
    codes: Counter[tuple[str, Any]] = Counter()
    for name, markers in reading.codes.items():
        for marker in markers:
            codes[name, marker] = int(table.cells[name].iloc[first:].isin([marker]).sum())
    first_new = order.codes[first] + 1 if continues else order.codes[first]
    survey = Survey(names[first_new:], continues, codes)
    if order.times is None or not order.rows.inside.any():
        return survey

    keys = order.times.keys
    rows = sort(keys, order.rows)
    steps = rows.steps(keys)
    repeats = rows.order[1:][rows.inside & (steps == 0)]
    _refuse_backwards(table, order.times, order.rows, repeats, first)
    gaps = rows.order[1:][gaps_in(keys, steps, rows, usual_step)]
    gaps = gaps[gaps >= first]
    return survey._replace(
        repeats=Tally.of(table, repeats[repeats >= first]),
        gaps=Tally.of(table, gaps),
        uneven=order.times.measured and (len(gaps) > 0 or is_uneven(order.times, rows)),
    )


def _refuse_backwards(table: RawTable, times: Times, rows: Rows, repeats: Integers, first: int) -> None:
    """Refuse a time that steps back, unless it repeats another, as when the clocks go back."""
    late = np.flatnonzero(rows.steps(times.keys) < 0) + 1
    late = late[(late >= first) & ~np.isin(times.keys[late], times.keys[repeats])]
    if len(late):
        raise InputError(f"The time runs backwards at {table.place(late[0])}. {_SORT}")


def _lying_apart(name: str) -> InputError:
    return InputError(f"The rows of sequence {name!r} lie apart. {_SORT}")


def refuse_scattered(surveys: Sequence[Survey]) -> None:
    """Refuse a sequence that begins twice."""
    names = pd.Index([name for survey in surveys for name in survey.names])
    if names.has_duplicates:
        raise _lying_apart(names[names.duplicated()][0])


def order_notes(clocks: tuple[str, ...], surveys: Sequence[Survey]) -> list[str]:
    """A remark on repeated times, or else on gaps, as in memory."""
    repeats = Tally.joined(survey.repeats for survey in surveys)
    if repeats.total:
        return [repeat_note(clocks, *repeats)]
    gaps = Tally.joined(survey.gaps for survey in surveys)
    return [gap_note(clocks, *gaps)] if gaps.total else []


def recounted(note: str, surveys: Sequence[Survey]) -> str:
    """A note on the sample's missing code, with the count in all rows. Any other note stays as it is."""
    if not isinstance(note, Note) or note.kind != READ_AS_MISSING:
        return note
    column = note.fields["column"]
    marker = note.fields["marker"]
    cells = [cell for name, cell in surveys[0].codes if name == column and _is_marker(cell, marker)]
    count = sum(survey.codes[column, cell] for survey in surveys for cell in cells)
    return read_as_missing(column, marker, count) if count else note


def _is_marker(cell: Any, marker: str | float) -> bool:
    if isinstance(cell, str) or isinstance(marker, str):
        return bool(cell == marker)
    return bool(np.float32(cell) == np.float32(marker))  # a narrow type rounds the code
