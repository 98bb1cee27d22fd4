"""A table that stays on disk or on a cluster, as the partitions of a Dask DataFrame.

The reader of tables in memory reads a sample of all partitions, and its decisions are applied to each.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.basics.words import counted
from statewise.data.missing import checked_markers
from statewise.data.sequences import Sequences, offsets_of
from statewise.data.timekeeping import Timekeeping
from statewise.errors import InputError
from statewise.readers import parquet_parts
from statewise.readers.arrangement import arrange, find_named
from statewise.readers.assembly import assemble
from statewise.readers.frames import load_frame
from statewise.readers.part_reading import Reading, Rowset
from statewise.readers.part_survey import ROWS_BEFORE, order_notes, recounted, refuse_scattered, surveyed
from statewise.readers.raw_table import Names, RawTable
from statewise.readers.sampling import sampled_rows

SAMPLED_CELLS = 1_000_000  # of the sample that the reader decides on and that searches run on


@dataclass(frozen=True, eq=False, repr=False)
class Partitioned:
    """A large table that stays in partitions, as `read_table` returns it.

    Its rows must stand in order, one sequence after the other.
    """

    parts: list[Any]  # a delayed `Rowset` each, none of them empty
    reading: Reading
    continues: list[bool]  # whether each part begins inside the last sequence of the one before
    n_rows: int
    sample: Sequences
    uneven: bool  # in its times

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns to model."""
        return self.sample.columns

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader assumed or noticed, as sentences."""
        return self.sample.notes

    def __repr__(self) -> str:
        size = f"{counted(len(self.parts), 'partition')}, {counted(self.n_rows, 'row')}"
        return f"Partitioned({size}, columns {list(self.columns)})"


class Source(NamedTuple):
    """A table's partitions, before any has been read."""

    parts: list[Any]
    blank: RawTable  # without rows
    first_lines: list[int] | None  # in a folder, the line of its file on which each partition begins


class Draw(NamedTuple):
    """What the first pass takes from a partition. Its rows are numbered from 0."""

    n_rows: int
    sample: Rowset
    tail: Rowset


def is_dask(source: Any) -> bool:
    return hasattr(source, "__dask_graph__")


def is_lazy(source: Any) -> bool:
    """Whether it is a Dask DataFrame, or Parquet past the limits of memory."""
    if isinstance(source, str | Path):
        return parquet_parts.is_large(Path(source).expanduser())
    return is_dask(source)


def refuse_reshaping(wide: bool | None, pivot: str | None) -> None:
    """Refuse the options that need all of a table in memory."""
    if wide or pivot:
        raise InputError(f"{'wide' if wide else 'pivot'} does not work on a table in partitions.")


def partitioned(
    table: Any,
    *,
    sequence: Names = None,
    time: Names = None,
    columns: Names = None,
    missing: Any = None,
    date_format: str | None = None,
    usual_times: Timekeeping | None = None,
) -> Partitioned:
    """The table, after one pass that draws the sample and one that checks the order of all rows."""
    if not find_spec("dask"):
        raise InputError("The table is too large for memory. To work on it in partitions, install statewise[dask].")
    import dask

    source = _opened(table)
    source = source._replace(blank=replace(source.blank, usual_times=usual_times))
    reading = _first_reading(source, sequence, time, columns, missing, date_format)
    wanted = SAMPLED_CELLS // max(len(source.parts) * source.blank.cells.shape[1], 1)
    source, draws = _first_pass(source, reading, wanted)
    starts = offsets_of([draw.n_rows for draw in draws])
    firsts = starts[:-1].tolist() if source.first_lines is None else source.first_lines
    parts = [dask.delayed(Rowset.counted_from)(first, part) for first, part in zip(firsts, source.parts, strict=True)]

    samples = [_renumbered(draw.sample, first) for draw, first in zip(draws, firsts, strict=True)]
    excerpt = reading.table(*Rowset.joined(samples))
    positions = np.concatenate([start + draw.sample.numbers for draw, start in zip(draws, starts[:-1], strict=True)])
    sample = assemble(excerpt, sequence=sequence, time=time, columns=columns, date_format=date_format)[0]
    usual_step, of_sample_alone = _times_of(excerpt, reading, positions)
    reading = reading.as_decided(excerpt, sample)

    tasks = zip(_rows_before(draws, firsts), parts, strict=True)
    surveys = dask.compute(
        *(dask.delayed(partial(surveyed, reading, usual_step, before))(part) for before, part in tasks)
    )
    refuse_scattered(surveys)
    _check_dates(reading, samples, sample)
    notes = [recounted(note, surveys) for note in sample.notes if note not in of_sample_alone]
    n_leading = len(excerpt.notes)  # as in memory, the notes on order follow those on the source
    notes = [*notes[:n_leading], *order_notes(reading.named.clocks, surveys), *notes[n_leading:]]
    return Partitioned(
        parts=parts,
        reading=reading,
        continues=[survey.continues for survey in surveys],
        n_rows=int(starts[-1]),
        sample=replace(_in_runs(sample, positions), notes=tuple(notes), uneven=False),
        uneven=any(survey.uneven for survey in surveys),
    )


def _first_pass(source: Source, reading: Reading, wanted: int) -> tuple[Source, list[Draw]]:
    """The source without its empty partitions, and a draw of about ``wanted`` rows from each of the others."""
    import dask

    draws = dask.compute(*map(dask.delayed(partial(_drawn, reading, wanted)), source.parts))
    filled = [n for n, draw in enumerate(draws) if draw is not None]
    if not filled:
        raise InputError("The table has no rows.")
    first_lines = None if source.first_lines is None else [source.first_lines[n] for n in filled]
    return Source([source.parts[n] for n in filled], source.blank, first_lines), [draws[n] for n in filled]


def _opened(table: Any) -> Source:
    """The partitions of a Dask DataFrame, or of the Parquet at a path."""
    import dask
    from dask.dataframe.utils import make_meta, meta_nonempty

    if is_dask(table):
        frame = table.to_frame() if table.ndim == 1 else table
        return Source(frame.to_delayed(), _without_rows(load_frame(meta_nonempty(make_meta(frame)))), first_lines=None)
    path = Path(table).expanduser()
    blank = _without_rows(parquet_parts.first_row(path))
    pieces = parquet_parts.pieces_of(path)
    first_lines = [piece.start + 1 for piece in pieces] if path.is_dir() else None
    return Source([dask.delayed(piece.read)() for piece in pieces], blank, first_lines)


def _without_rows(table: RawTable) -> RawTable:
    return table.with_rows(np.empty(0, np.int64))


def _first_reading(
    source: Source, sequence: Names, time: Names, columns: Names, missing: Any, date_format: str | None
) -> Reading:
    """The reading that follows from the user's words and the columns' names alone."""
    blank = source.blank
    if missing is not None:
        blank = replace(blank, missing=checked_markers(missing), finds_missing=False)
    named = find_named(blank, sequence, time, label=None, columns=columns)
    in_folder = source.first_lines is not None
    by_file = in_folder and not (blank.partitioned and named.roles)
    return Reading(blank, named, by_file=by_file, counts_lines=in_folder, date_format=date_format)


def _drawn(reading: Reading, wanted: int, frame: pd.DataFrame) -> Draw | None:
    """A partition's sample and last rows, or None if it is empty."""
    if len(frame) == 0:
        return None
    every = Rowset.counted_from(0, frame)
    rows = sampled_rows(reading.table(frame).cells, reading.named.roles, wanted)
    return Draw(len(frame), sample=every.take(rows), tail=every.take(slice(-ROWS_BEFORE, None)))


def _renumbered(rows: Rowset, first: int) -> Rowset:
    return rows._replace(numbers=first + rows.numbers)


def _rows_before(draws: Sequence[Draw], firsts: Sequence[int]) -> list[Rowset | None]:
    """For each partition, the last rows of the table that precede it."""
    found: list[Rowset | None] = [None]
    for draw, first in zip(draws[:-1], firsts[:-1], strict=True):
        tail = _renumbered(draw.tail, first)
        earlier = found[-1]
        found.append(tail if earlier is None else Rowset.joined([earlier, tail]).take(slice(-ROWS_BEFORE, None)))
    return found


def _times_of(excerpt: RawTable, reading: Reading, positions: Integers) -> tuple[float | None, list[str]]:
    """The usual step between neighbouring rows, and the remarks on order that hold for the sample alone."""
    remarks: list[str] = []
    order = arrange(excerpt, reading.named, reading.date_format, remarks)
    if order.times is None:
        return None, []
    if order.times.guess:
        remarks = [remark for remark in remarks if order.times.guess not in remark]
    steps = order.rows.steps(order.times.keys)[order.rows.inside & (np.diff(positions) == 1)]
    return float(np.median(steps)) if len(steps) else None, remarks


def _check_dates(reading: Reading, samples: Sequence[Rowset], whole: Sequences) -> None:
    """Refuse dates that a partition alone would read otherwise than the table does, such as in another century."""
    if whole.clock is None or not whole.dated:
        return
    alone = np.concatenate([np.asarray(reading(*own).clock) for own in samples])
    if not np.allclose(alone, whole.clock, rtol=0, atol=1e-6):
        raise InputError(
            f"The dates in {whole.times_name!r} can be read in several ways, and the partitions do not agree on one. "
            "Give years four digits, and give the dates' format (--date-format)."
        )


def _in_runs(sample: Sequences, positions: Integers) -> Sequences:
    """The sample, cut into further sequences wherever rows were left out. ``positions`` are those in the table."""
    offsets = np.union1d(sample.offsets, np.flatnonzero(np.diff(positions) > 1) + 1)
    if len(offsets) > len(sample.offsets):
        names = sample.names or ("",)
        owners = np.searchsorted(sample.offsets, offsets[:-1], side="right") - 1
        runs = zip(owners, positions[offsets[:-1]], strict=True)
        labels = tuple(f"{names[owner]} from row {row}".strip() for owner, row in runs)
        sample = sample.with_rows(np.arange(sample.n_rows), offsets, labels)
    return sample if sample.lines is not None else replace(sample, input_rows=positions)
