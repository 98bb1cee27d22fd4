"""Reading a user's tables."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.data.missing import checked_markers
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.readers.assembly import assemble
from statewise.readers.folders import data_files, load_files, load_folder, load_several
from statewise.readers.frames import as_pandas, index_levels, load_array, load_cases, load_frame, numbered
from statewise.readers.packing import are_frames, pack, split_input, stacked
from statewise.readers.partitioned import is_lazy, partitioned, refuse_reshaping
from statewise.readers.pivoting import pivoted
from statewise.readers.raw_table import Names, RawTable, holds, listed
from statewise.readers.sources import load_file
from statewise.readers.table_layout import Spelling
from statewise.readers.wide import LOOKS_LIKE_CLASS, upright

_USUAL_LABELS = ("label", "class")


class NoClassesError(InputError):
    """A table has neither a column of classes nor a folder for each class."""


def read_table(
    path_or_frame: Any,
    *,
    sequence: str | Sequence[str] | None = None,
    time: str | Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    wide: bool = False,
    date_format: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str | float] | None = None,
    pivot: str | None = None,
) -> Any:
    """Read a table, with one row per time step, as data for `fit`, `select` or a model.

    Args:
        path_or_frame: A pandas, polars or Arrow table; an array; a CSV, TSV, xlsx, Parquet, .npy, .ts or ARFF file;
            a text file of symbols; or a folder that holds such a file for each sequence, or a list of such files.
            A Dask DataFrame, or Parquet that is too large for memory, stays where it is and is read in partitions.
        sequence: The column, or columns, that tell sequences apart. Without it, all rows are one sequence.
        time: The column, or columns, of numbers or dates that order the rows. Without it, they keep their order.
        columns: The columns to model. Without it, all but ids, dates and row numbers; `.notes` names those.
        wide: Each row is a sequence, and ``columns`` are its time steps. In arrays, time is the last axis.
        date_format: Such as "%d/%m/%y", for dates that could be read in several ways.
        decimal: "." or ",", for a file in which 1,234 could mean either.
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
        sheet: For a workbook with data on several sheets.
        missing: Words and numbers that stand for a missing value. Without it, evident ones do, with a note.
        pivot: The column that names each row's variable, in a table with one variable per row.

    Returns:
        The sequences, with their `.names`, the modelled `.columns`, and `.notes` on what the reader assumed.
        For a table that is read in partitions, a handle on it with `.columns` and `.notes`.

    Raises:
        InputError: If the table cannot be read, or can be read in several ways. The message names the remedy.

    Example:
        >>> import pandas as pd
        >>> import statewise as sw
        >>> frame = pd.DataFrame({"machine": list("aabb"), "hour": [1, 2, 1, 2], "heat": [20.5, 20.1, 31.0, 30.4]})
        >>> frame.to_csv("machines.csv", index=False)
        >>> data = sw.read_table("machines.csv", sequence="machine", time="hour")
        >>> data.names, data.columns
        (('a', 'b'), ('heat',))
    """
    if is_lazy(path_or_frame):
        refuse_reshaping(wide, pivot)
        return partitioned(
            path_or_frame, sequence=sequence, time=time, columns=columns, missing=missing, date_format=date_format
        )
    keys = [*listed(sequence), *listed(time)]
    spelling = Spelling(
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        wide=wide,
        every_column=columns is None,
        keys=keys,
        missing=missing,
    )
    table = load(path_or_frame, spelling)
    if pivot:
        table = pivoted(table, pivot, keys)
    if wide:
        table = upright(table, sequence, label=None, columns=columns, time=time)
        columns = None  # they were the time steps
    return assemble(table, sequence=sequence, time=time, columns=columns, date_format=date_format)[0]


def read_frames(frames: Any, *, columns: Names = None, schema: Schema | None = None) -> Sequences:
    """A frame or a list of them, each of which is at least one sequence.

    With a model's ``schema``, they are read as its training data was. Keys that they lack are passed over.
    """
    several = isinstance(frames, list | tuple)
    parts = split_input(frames)
    table = load_frame(stacked(parts) if several else parts[0])
    if several:
        table = replace(table, groups=numbered([*map(len, parts)]))
    sequence = time = None
    if schema:
        sequence = schema.sequence_column if holds(table, schema.sequence_column) else None
        time = schema.time_column if holds(table, schema.time_column) else None
        table = as_in_training(table, schema, [*listed(sequence), *listed(time)])
    data = assemble(table, sequence=sequence, time=time, columns=columns)[0]
    if several and len(data) == len(parts):  # then, as in any list, sequences and their rows go by number
        return replace(data, names=None, input_rows=data.input_rows if time else None)
    return data


def as_in_training(table: RawTable, schema: Schema, keys: Sequence[str], pivot: str | None = None) -> RawTable:
    """The table with a model's missing values, spelling of dates and pivot, unless it has been given its own."""
    table = replace(table, usual_times=schema.timekeeping)
    if table.finds_missing:
        table = replace(table, missing=schema.missing, finds_missing=schema.finds_missing)
    if pivot is None and holds(table, schema.pivot) and not holds(table, schema.columns):
        pivot = schema.pivot
    return pivoted(table, pivot, keys) if pivot else table


def training_data(data: Any) -> Sequences:
    """Any data as sequences to fit. Frames go through the table reader, which sets aside ids, dates and row numbers."""
    return read_frames(data) if are_frames(data) else pack_with_index(data)


def pack_with_index(data: Any, schema: Schema | None = None) -> Sequences:
    """Every column of the data, with any dates in a pandas index and any declared categories."""
    packed = pack(data, schema is None or schema.finds_missing)
    parts = [] if packed is data else split_input(data)
    if not parts or not all(isinstance(part, pd.Series | pd.DataFrame) for part in parts):
        return packed
    frames = [pd.DataFrame(part).set_axis(packed.columns, axis=1) for part in parts]
    if not index_levels(frames[0]) and frames[0].select_dtypes("category").empty:
        return packed
    return replace(read_frames(frames, columns=packed.columns, schema=schema), named=packed.named)


def read_labelled(
    source: Any,
    *,
    label: str | None = None,
    sequence: Names = None,
    time: Names = None,
    columns: Sequence[str] | None = None,
    date_format: str | None = None,
    pivot: str | None = None,
    **spelled: Any,
) -> tuple[Sequences, list[str]]:
    """Sequences and the class of each: from a ``label`` column, or from one folder per class."""
    keys = [*listed(sequence), *listed(time), *listed(label or _USUAL_LABELS)]
    spelling = Spelling(**spelled, every_column=columns is None, keys=keys)
    table = _load_class_folders(source, spelling) if label is None else None
    by_folder = table is not None
    if table is None:
        table = load(source, spelling)
        label = label or _usual_label(table)
    shown = ", ".join(map(repr, table.cells.columns[:20]))
    if pivot:
        table = pivoted(table, pivot, [*listed(sequence), *listed(time), *listed(label)])
    if spelling.wide:
        table = upright(table, sequence, label, columns, time)
        columns = None  # they were the time steps
        shown = ", ".join(map(repr, table.aside))
        if not label and not by_folder:
            label = _column_like_a_class(table)
    if label is None and not by_folder:
        raise NoClassesError(f"Name the column that holds the classes (--label). The columns are {shown}.")
    if sequence is None and table.groups is None:
        raise InputError(
            f"Name the column that tells sequences apart (--sequence), or say that each row is one (--wide). "
            f"The columns are {shown}."
        )
    if by_folder:
        table = replace(table, partitioned=False)
    data, labels = assemble(table, sequence=sequence, time=time, label=label, columns=columns, date_format=date_format)
    return data, labels or _top_folders(data)


def _load_class_folders(source: Any, spelling: Spelling) -> RawTable | None:
    """The files in the sub-folders of ``source`` as one table, or None if it is no folder with such files."""
    if not isinstance(source, str | os.PathLike):
        return None
    files = data_files(Path(source), "*/*")
    return _with_missing(load_files(Path(source), files, spelling), spelling) if files else None


def _usual_label(table: RawTable) -> str | None:
    return next((name for name in table.cells if name.lower() in _USUAL_LABELS), None)


def _column_like_a_class(table: RawTable) -> str | None:
    return next((name for name, reason in table.aside.items() if reason == LOOKS_LIKE_CLASS), None)


def _top_folders(data: Sequences) -> list[str]:
    """The folder of each sequence's file."""
    return [name.partition("/")[0] for name in data.names or ()]


def load(source: Any, spelling: Spelling) -> RawTable:
    """The cells of any source."""
    return _with_missing(_cells_of(source, spelling), spelling)


def _with_missing(table: RawTable, spelling: Spelling) -> RawTable:
    """The table with the user's markers of missing values, if any were given. Then no others are looked for."""
    if spelling.missing is None:
        return table
    return replace(table, missing=checked_markers(spelling.missing), finds_missing=False)


def _cells_of(source: Any, spelling: Spelling) -> RawTable:
    if spelling.decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {spelling.decimal!r}.")
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        return load_folder(path, spelling) if path.is_dir() else load_file(path, spelling)
    if isinstance(source, list | tuple) and source and all(isinstance(own, str | os.PathLike) for own in source):
        return load_several([Path(own).expanduser() for own in source], spelling)
    source = as_pandas(source)
    if isinstance(source, pd.Series | pd.DataFrame):
        return load_frame(pd.DataFrame(source), spelling.wide)
    if isinstance(source, np.ndarray):
        return load_array(source, spelling.wide)
    if spelling.wide and isinstance(source, list | tuple):
        return load_cases(source)
    raise InputError(f"read_table takes a path, a frame or an array, not a {type(source).__name__}.")
