"""Parquet that is too large for memory, cut into partitions by rows."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from statewise.basics.limits import MAX_TABLE_BYTES, MAX_TABLE_CELLS
from statewise.readers import folders
from statewise.readers.frames import as_pandas, load_frame
from statewise.readers.raw_table import RawTable
from statewise.readers.sources import naming

# The most in one partition.
PART_CELLS = 10_000_000
PART_ROWS = 2_000_000
FILE = "\0file"  # the column in which the rows of a folder carry their file's name


class Piece(NamedTuple):
    """Some consecutive rows of a file."""

    file: Path
    start: int
    stop: int
    names: list[str]  # of the first file's columns
    added: dict[str, Any]  # the columns that come from the file's path
    name: str | None  # of the file within a folder

    def read(self) -> pd.DataFrame:
        with naming(self.file):
            cells = folders.in_order_of(_rows(self.file, self.start, self.stop).cells, self.names, "the first file")
        cells = cells.assign(**self.added)
        if self.name is not None:  # as a category, since a text in each row would cost more than the data
            cells[FILE] = pd.Categorical.from_codes(np.zeros(len(cells), np.int8), [self.name])
        return cells


def parquet_files(path: Path) -> list[Path]:
    """The files of the table at ``path``, or none unless all are Parquet."""
    files = folders.table_files(path) if path.is_dir() else [path]
    return files if all(file.suffix in folders.PARQUET and file.is_file() for file in files) else []


def is_large(path: Path) -> bool:
    """Whether it is Parquet past the limits of memory."""
    files = parquet_files(path)
    if not files:
        return False
    from pyarrow import parquet

    try:
        cells = sum(own.num_rows * own.num_columns for own in map(parquet.read_metadata, files))
    except (pa.ArrowException, OSError):  # which the reader will name
        return False
    return cells > MAX_TABLE_CELLS or sum(file.stat().st_size for file in files) > MAX_TABLE_BYTES


def first_row(path: Path) -> RawTable:
    """The table's first row, with all that the reader knows of the table before it looks at any cell."""
    files = folders.with_rows(parquet_files(path))
    with naming(files[0]):
        first = _rows(files[0], 0, 1)
    if not path.is_dir():
        return first
    keys = {key: value for key, value in folders.folder_keys(path, files)[0].items() if key not in first.cells}
    return replace(
        first,
        cells=first.cells.assign(**keys),
        aside={**first.aside, **dict.fromkeys(keys, folders.FROM_FOLDERS)},
        partitioned=bool(keys) or path.suffix in folders.PARQUET,
        notes=(*first.notes, *folders.skipped_note(path, files)),
    )


def pieces_of(path: Path) -> list[Piece]:
    """The partitions. Packed size says little of a file's size in memory, so they are cut by rows."""
    from pyarrow import parquet

    files = folders.with_rows(parquet_files(path))
    names = list(_rows(files[0], 0, 1).cells)
    most = max(min(PART_ROWS, PART_CELLS // len(names)), 1)
    every_keys = folders.folder_keys(path, files) if path.is_dir() else [{}]
    pieces = []
    for file, keys in zip(files, every_keys, strict=True):
        added = {key: value for key, value in keys.items() if key not in names}
        name = folders.name_in(path, file) if path.is_dir() else None
        n_rows = parquet.read_metadata(file).num_rows
        for start, stop in pairwise([*range(0, n_rows, most), n_rows]):
            pieces.append(Piece(file.resolve(), start, stop, names, added, name))
    return pieces


def _rows(path: Path, start: int, stop: int) -> RawTable:
    """The rows from ``start`` up to ``stop``. No more than a batch of the others is ever in memory."""
    from pyarrow import parquet

    with parquet.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
        edges = np.cumsum([0, *(file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))])
        groups = np.flatnonzero((edges[1:] > start) & (edges[:-1] < stop)).tolist()
        position = int(edges[groups[0]]) if groups else 0
        batches = []
        for batch in file.iter_batches(row_groups=groups):
            if position + len(batch) > start:
                batches.append(batch[max(start - position, 0) : stop - position])
            position += len(batch)
            if position >= stop:
                break
        schema = file.schema_arrow
    frame = as_pandas(pa.Table.from_batches(batches, schema))
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None:  # pandas stores a range by its ends alone
            frame.index = pd.Index(index["start"] + index["step"] * (start + np.arange(len(frame))), name=index["name"])
    booleans = {field.name: "boolean" for field in schema if field.type == pa.bool_() and field.name in frame}
    return load_frame(frame.astype(booleans))  # or one with gaps would be of mixed type, which Dask turns to text
