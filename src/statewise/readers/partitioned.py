"""A table that stays on disk or on a cluster, as the partitions of a Dask DataFrame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS
from statewise.basics.notes import Note
from statewise.basics.words import counted
from statewise.data.missing import Markers, Ranges, checked_markers, ranges_of, without_far_codes
from statewise.data.scales import telling_rows
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.readers.assembly import assemble
from statewise.readers.folders import PARQUET, data_files
from statewise.readers.frames import load_frame
from statewise.readers.raw_table import Names, listed

SAMPLED_CELLS, BLOCK = 1_000_000, 2000  # of the sample that searches run on; the rows of one of its runs
MOST_TELLING_ROWS = 200  # of one partition
FILE, RUN = "file", "\0run"


@dataclass(frozen=True)
class Reading:
    """How every part of the table is read."""

    sequence: list[str]
    time: list[str]
    columns: Sequence[str] | None
    missing: Markers | None
    ranges: Ranges = ()

    def __call__(self, frame: pd.DataFrame) -> Sequences:
        table = replace(load_frame(frame), missing=self.missing or (), finds_missing=self.missing is None)
        data = assemble(table, sequence=self.sequence, time=self.time, columns=self.columns)[0]
        return without_far_codes(data, self.ranges)


class Scan(NamedTuple):
    """Of one partition."""

    n_rows: int
    names: tuple[str, ...]
    sample: pd.DataFrame
    uneven: bool


@dataclass(frozen=True, eq=False, repr=False)
class Partitioned:
    """What `read_table` returns for a large table. Its rows must stand in order, one sequence after the other."""

    parts: list[Any]  # delayed frames, none of them empty
    reading: Reading
    continues: list[bool]  # whether each part begins inside the last sequence of the one before
    n_rows: int
    sample: Sequences
    uneven: bool  # in its times

    @property
    def columns(self) -> tuple[str, ...]:
        return self.sample.columns

    @property
    def notes(self) -> tuple[str, ...]:
        return self.sample.notes

    def __repr__(self) -> str:
        size = f"{counted(len(self.parts), 'partition')}, {counted(self.n_rows, 'row')}"
        return f"Partitioned({size}, columns {list(self.columns)})"


def is_dask(source: Any) -> bool:
    return hasattr(source, "__dask_graph__")


def is_lazy(source: Any) -> bool:
    """A Dask DataFrame, or Parquet past the limits of memory."""
    if not isinstance(source, str | Path):
        return is_dask(source)
    if not (files := _parquet_files(Path(source).expanduser())):
        return False
    from pyarrow import ArrowException, parquet

    try:
        cells = sum(own.num_rows * own.num_columns for own in map(parquet.read_metadata, files))
    except (ArrowException, OSError):  # which the reader will name
        return False
    return cells > MAX_TABLE_CELLS or sum(file.stat().st_size for file in files) > MAX_TABLE_BYTES


def _parquet_files(path: Path) -> list[Path]:
    files = (data_files(path, "*") or data_files(path, "*=*/**/*")) if path.is_dir() else [path] * path.is_file()
    return files if all(file.suffix in PARQUET for file in files) else []


def partitioned(source: Any, sequence: Names, time: Names, columns: Sequence[str] | None, missing: Any) -> Partitioned:
    """One pass finds the sequences, and draws the sample."""
    if not find_spec("dask"):
        raise InputError("The table is too large for memory. To work on it in partitions, install statewise[dask].")
    import dask

    frame, keys = (
        _opened(Path(source).expanduser(), listed(sequence))
        if isinstance(source, str | Path)
        else (source, listed(sequence))
    )
    parts, markers = frame.to_delayed(), None if missing is None else checked_markers(missing)
    reading, rows = Reading(keys, listed(time), None, ()), SAMPLED_CELLS // (len(parts) * len(frame.columns))
    scans = dask.compute(*map(dask.delayed(partial(_scanned, replace(reading, columns=columns), rows)), parts))
    parts, scans = [part for part, scan in zip(parts, scans, strict=True) if scan], [scan for scan in scans if scan]
    if not scans:
        raise InputError("The table has no rows.")
    continues = [n > 0 and scan.names[0] == scans[n - 1].names[-1] for n, scan in enumerate(scans)]
    names = pd.Index([name for scan, goes_on in zip(scans, continues, strict=True) for name in scan.names[goes_on:]])
    if names.has_duplicates:
        raise InputError(
            f"The rows of sequence {names[names.duplicated()][0]!r} lie apart. Sort the table by sequence."
        )
    runs = pd.concat([scan.sample.assign(**{RUN: scan.sample[RUN] + f" in {n}"}) for n, scan in enumerate(scans)])
    chosen = columns or reading(scans[0].sample.drop(columns=RUN)).columns
    sample = Reading([RUN, *keys], reading.time, chosen, markers)(runs)
    sample = replace(sample, sequence_column=(keys[0] if len(keys) == 1 else tuple(keys)) or None, uneven=False)
    sample = replace(sample, notes=tuple(note for note in sample.notes if isinstance(note, Note)))
    reading = replace(reading, columns=sample.columns, missing=sample.missing, ranges=ranges_of(sample))
    return Partitioned(
        parts, reading, continues, sum(scan.n_rows for scan in scans), sample, any(s.uneven for s in scans)
    )


def _opened(path: Path, keys: list[str]) -> tuple[Any, list[str]]:
    """As in a small folder, each file is a sequence, unless the folders' names say that they make one table."""
    import dask.dataframe as dd

    files = _parquet_files(path)
    if path.suffix in PARQUET or files[0].parent != path:
        return dd.read_parquet(path), keys
    return dd.concat([dd.read_parquet(file).assign(**{FILE: file.name}) for file in files]), [
        FILE,
        *(key for key in keys if key != FILE),
    ]


def _scanned(reading: Reading, rows: int, frame: pd.DataFrame) -> Scan | None:
    """The sample has runs at even spaces, and each rare symbol and extreme value with the rows after it."""
    if not len(frame):
        return None
    data = reading(frame)
    if data.input_rows is not None and (np.diff(data.input_rows) < 0).any():
        raise InputError("In partitions, the rows must stand in order. Sort the table by sequence and time.")
    spare = [data.cells(name)[0] for name in data.spare if name not in (*reading.sequence, *reading.time)]
    telling = telling_rows([*data.values.T, *spare])[:MOST_TELLING_ROWS, None] + np.arange(-8, 24)
    length = max(min(BLOCK, rows), 100)
    even = np.linspace(0, len(frame) - length, -(-rows // length), dtype=np.int64)[:, None] + np.arange(length)
    kept = np.unique(np.append(telling, even).clip(0, len(frame) - 1)) if rows < len(frame) else np.arange(len(frame))
    run = (np.diff(kept, prepend=-2) > 1).cumsum().astype(str)
    return Scan(len(frame), data.names or ("",), frame.iloc[kept].assign(**{RUN: run}), data.uneven)
