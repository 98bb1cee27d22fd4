"""Arrays, lists and frames to `Sequences`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.limits import MAX_COLUMNS
from statewise.basics.words import counted
from statewise.data.missing import screened
from statewise.data.sequences import Alphabet, Sequences, find_column, offsets_of, placeholder_names
from statewise.errors import InputError
from statewise.readers.columns import encode_column
from statewise.readers.frames import as_pandas, is_frame
from statewise.readers.partitioned import Partitioned, is_dask
from statewise.readers.raw_table import WIDE_HINT, distinct_names
from statewise.readers.wide import shape_note

_CONTAINERS = (np.ndarray, list, tuple, pd.Series, pd.DataFrame)
_ACCEPTED = "Give an array (T,) or (T, d), a Series, a DataFrame, or a list of these"


def pack(data: Any, finds_missing: bool = True) -> Sequences:
    """One array, Series or DataFrame, or a list of them, as sequences with every column kept."""
    if isinstance(data, Sequences):
        return data
    parts, columns = _named_parts(data)
    arrays = [_as_rows(part, index) for index, part in enumerate(parts)]
    width = arrays[0].shape[1]
    for index, array in enumerate(arrays):
        _check_width(index, array.shape[1], width)
    if not 1 <= width <= MAX_COLUMNS:
        raise InputError(f"The data has {width:,} columns; the limits are 1 and {MAX_COLUMNS:,}. {WIDE_HINT}")
    cells = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    alphabets: tuple[Alphabet | None, ...] = (None,) * width
    if cells.dtype == object:
        coded, alphabets = zip(*(encode_column(column) for column in cells.T), strict=True)
        cells = np.column_stack(coded)
    lengths = np.array([len(array) for array in arrays])
    packed = Sequences(
        values=np.ascontiguousarray(cells, dtype=np.float64),
        offsets=offsets_of(lengths),
        columns=columns or placeholder_names(width),
        alphabets=alphabets,
        named=columns is not None,
        notes=shape_note(lengths, width) + _list_note(parts, arrays[0].shape),
        finds_missing=finds_missing,
    )
    return screened(packed) if finds_missing else packed


def _named_parts(data: Any) -> tuple[list[Any], tuple[str, ...] | None]:
    """The sequences in ``data``, with their columns in one order, and the names of those if they have any."""
    parts = split_input(data)
    if all(isinstance(part, pd.DataFrame) for part in parts):
        columns = _names(parts[0])
        parts = [_aligned(part, columns, index) for index, part in enumerate(parts)]
        only_numbered = isinstance(data, pd.DataFrame) and isinstance(data.columns, pd.RangeIndex)
        return parts, None if only_numbered else columns
    if isinstance(parts[0], pd.Series) and isinstance(parts[0].name, str):
        return parts, (parts[0].name,)
    return parts, None


def are_frames(data: Any) -> bool:
    """Whether ``data`` is a pandas, polars or Arrow table with named columns, or a list of them."""
    parts = data if isinstance(data, list | tuple) else [data]
    return len(parts) > 0 and all(
        is_frame(part) and not isinstance(getattr(part, "columns", None), pd.RangeIndex) for part in parts
    )


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The frames one under the other, in the first one's columns."""
    columns = _names(frames[0])
    parts = [_aligned(frame, columns, index) for index, frame in enumerate(frames)]
    for index, part in enumerate(parts):
        if len(part) == 0:
            raise InputError(f"Sequence {index} is empty.")
        _check_width(index, part.shape[1], len(columns))
    return pd.concat([part.set_axis(columns, axis=1) for part in parts])


def _check_width(index: int, width: int, first: int) -> None:
    if width != first:
        raise InputError(f"Sequence {index} has {counted(width, 'column')}, but sequence 0 has {first}. {WIDE_HINT}")


def _list_note(parts: list[Any], shape: tuple[int, ...]) -> tuple[str, ...]:
    """A note if a list of sequences may have been meant as a list of rows. ``shape`` is the first sequence's."""
    length, width = shape
    if width == 1 and len(parts) > length and all(type(p) in (list, tuple) and len(p) == length for p in parts):
        return (
            f"The list was read as {len(parts):,} sequences of length {length}. "
            "If it holds the rows of one sequence, make it an array.",
        )
    return ()


def split_input(data: Any) -> list[Any]:
    """The sequences in ``data``, each as it was given, or as pandas has it."""
    if isinstance(data, list | tuple):
        if not data:
            raise InputError("There is no data: the list is empty.")
        several = isinstance(data[0], _CONTAINERS) or hasattr(data[0], "__arrow_c_stream__")
        return [*map(as_pandas, data)] if several else [data]
    if isinstance(data, Partitioned) or is_dask(data):
        raise InputError(
            "Only fit, select, discover, log_likelihood and decode take a table in partitions, from read_table."
        )
    data = as_pandas(data)
    if not hasattr(data, "__array__"):
        raise InputError(f"{_ACCEPTED}, not a {type(data).__name__}. statewise.read_table reads files.")
    return list(data) if isinstance(data, np.ndarray) and data.ndim == 3 else [data]


def _names(frame: pd.DataFrame) -> tuple[str, ...]:
    return tuple(distinct_names(map(str, frame.columns))[0])


def _aligned(frame: pd.DataFrame, columns: tuple[str, ...], index: int) -> pd.DataFrame:
    """The frame with its columns in this order. One with too many or too few is left for the caller to refuse."""
    names = _names(frame)
    if names == columns or len(names) != len(columns):
        return frame
    try:
        return frame.iloc[:, [find_column(name, names) for name in columns]]
    except InputError as error:
        raise InputError(f"Sequence {index}: {error}") from None


def _as_rows(part: Any, index: int) -> np.ndarray:
    """Sequence number ``index`` as an array (T, d), of numbers or of objects."""
    if type(part) is not np.ndarray:
        if isinstance(part, np.ma.MaskedArray):
            part = np.where(np.ma.getmaskarray(part), np.array(None), part.data.astype(object))
        part = np.asarray(part, dtype=object if isinstance(part, list | tuple) else None)
    if part.ndim not in (1, 2):
        raise InputError(f"Sequence {index} has the shape {part.shape}. {_ACCEPTED}.")
    if len(part) == 0:
        raise InputError(f"Sequence {index} is empty.")
    if part.dtype.kind in "cmMV":
        raise InputError(f"Sequence {index} holds {part.dtype} values, which are neither real numbers nor text.")
    if part.dtype.kind in "SUT":
        part = part.astype(str).astype(object) if part.dtype.kind == "S" else part.astype(object)
    if part.dtype == object and isinstance(part.flat[0] if part.size else None, _CONTAINERS):
        raise InputError(f"Sequence {index} has rows of unequal length. {_ACCEPTED}.")
    return part.reshape(len(part), 1) if part.ndim == 1 else part
