"""The one door for tables in memory: pandas, polars, Arrow and arrays to a `RawTable`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from statewise.data.sequences import placeholder_names
from statewise.errors import InputError
from statewise.readers.raw_table import RawTable, check_shape, distinct_names

IN_INDEX = "is in the index"


def is_frame(data: Any) -> bool:
    """Whether it is a pandas table, or any table that offers Arrow's stream interface."""
    is_column = isinstance(data, pa.ChunkedArray) or hasattr(data, "dtype")
    return isinstance(data, pd.DataFrame) or (hasattr(data, "__arrow_c_stream__") and not is_column)


def as_pandas(data: Any) -> Any:
    """A table or a column that offers Arrow's stream interface as pandas has it; anything else as it is."""
    if not hasattr(data, "__arrow_c_stream__") or isinstance(data, pd.DataFrame | pd.Series):
        return data
    arrow = _as_arrow(data)
    if isinstance(arrow, pa.ChunkedArray):
        return _decoded(arrow).to_pandas(date_as_object=False).rename(getattr(data, "name", None) or None)
    columns = [_decoded(column) for column in arrow.columns]
    table = pa.Table.from_arrays(columns, arrow.column_names, metadata=arrow.schema.metadata)
    return table.to_pandas(date_as_object=False)


def _as_arrow(data: Any) -> pa.Table | pa.ChunkedArray:
    if isinstance(data, pa.Table):
        return data
    try:
        return pa.table(data) if is_frame(data) else pa.chunked_array(data)
    except pa.ArrowException as error:
        raise InputError(f"Arrow cannot read a column's type ({error}). Cast it to Int64 or Float64.") from None


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column as plain values if one of its categories is a missing value, which pandas does not allow."""
    has_null = pa.types.is_dictionary(column.type) and any(chunk.dictionary.null_count for chunk in column.chunks)
    return column.cast(column.type.value_type) if has_null else column


def index_levels(frame: pd.DataFrame | pd.Series) -> dict[str, pd.Index]:
    """The levels of the index that say something, by name. Bare row labels do not."""
    index = frame.index
    if isinstance(index, pd.MultiIndex):
        return {f"level_{i}" if n is None else str(n): index.get_level_values(i) for i, n in enumerate(index.names)}
    if index.name is not None:
        return {str(index.name): index}
    dated = index.dtype.kind in "mM" or index.inferred_type in ("period", "date", "datetime")
    return {"index": index} if dated else {}


def load_frame(frame: pd.DataFrame, wide: bool = False) -> RawTable:
    """The frame as a table. Index levels become columns, unless a column has their name."""
    check_shape(0, frame.shape[1], wide)
    if len(frame) == 0:
        raise InputError("The table has no rows.")
    named = not isinstance(frame.columns, pd.RangeIndex)
    names, notes = distinct_names(map(str, frame.columns) if named else placeholder_names(frame.shape[1]))
    cells = frame.set_axis(names, axis=1).reset_index(drop=True)
    levels = {name: level for name, level in index_levels(frame).items() if name not in names}
    for position, (name, level) in enumerate(levels.items()):
        cells.insert(position, name, level)
    for name, dtype in cells.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype):
            cells[name] = pa.array(cells[name]).to_pandas(date_as_object=False)
    return RawTable(cells, named=named, aside=dict.fromkeys(levels, IN_INDEX), notes=notes)


def load_array(array: Any, wide: bool = False) -> RawTable:
    """An array (T,), (T, d) or (sequences, T, d) as a table. With ``wide``, time is the last axis."""
    if not 1 <= array.ndim <= 3 or array.size == 0:
        raise InputError(f"The array has the shape {array.shape}, not (T,), (T, d) or (sequences, T, d).")
    if array.dtype.names:
        return load_frame(pd.DataFrame(array), wide)
    array = array.astype(str if array.dtype.kind == "S" else array.dtype.newbyteorder("="), copy=False)
    if wide:
        return load_cases(np.atleast_2d(array))
    rows = array.reshape(-1, array.shape[-1] if array.ndim > 1 else 1)
    check_shape(*rows.shape)
    table = load_frame(pd.DataFrame(rows))
    return table if array.ndim < 3 else replace(table, groups=numbered([array.shape[1]] * len(array)))


def load_cases(cases: Any) -> RawTable:
    """A table with a sequence for each case, (time,) or (channels, time). Missing steps at its end are padding."""
    parts = [np.atleast_2d(case).T for case in cases]
    if not parts:
        raise InputError("There are no sequences.")
    for index, part in enumerate(parts):
        if part.ndim > 2 or part.shape[1] != parts[0].shape[1]:
            raise InputError(
                f"Sequence {index} has the shape {part.T.shape}, not ({parts[0].shape[1]} channels, time)."
            )
        filled = np.flatnonzero(~pd.isna(part).all(axis=1))
        if len(filled) == 0:
            raise InputError(f"Sequence {index} is empty.")
        parts[index] = part[: filled[-1] + 1]
    return replace(load_array(np.concatenate(parts)), groups=numbered([*map(len, parts)]), long=True)


def numbered(lengths: Sequence[int]) -> np.ndarray:
    """Each row's sequence, where sequences have no names."""
    return np.repeat(np.arange(len(lengths)).astype(str).astype(object), lengths)
