"""A frame as the text of a CSV file, spelled by Arrow a column at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK_ROWS = 100_000


def csv_blocks(table: pd.DataFrame, float_format: str | None, guard: Callable[[Any], Any]) -> Iterator[str]:
    """The text of the file in pieces: the header, and then blocks of rows.

    Numbers keep every digit, and floats their point. ``guard`` sees all text that could start a formula.
    """

    def spelled(cell: Any) -> str:
        text = str(guard(cell))
        return '"' + text.replace('"', '""') + '"' if re.search('[",\r\n]', text) else text

    yield ",".join(spelled(str(name)) for name in table.columns) + "\n"
    columns = [_in_arrow(cells, float_format, spelled) for _, cells in table.items()]
    if not columns:
        return
    for start in range(0, len(table), _BLOCK_ROWS):
        texts = [_as_text(column[start : start + _BLOCK_ROWS]) for column in columns]
        lines = pc.binary_join_element_wise(*texts, ",", null_handling="replace")
        yield "\n".join(line or '""' for line in lines.to_pylist()) + "\n"


def _in_arrow(cells: pd.Series, float_format: str | None, spelled: Callable[[Any], str]) -> Any:
    """A column as an Arrow array whose cast to text gives the file's cells."""
    if cells.dtype.kind == "f" and float_format:
        return pa.array([None if pd.isna(cell) else float_format % cell for cell in cells.tolist()], pa.string())
    if cells.dtype.kind in "iuf":
        return pa.array(cells)
    if cells.dtype.kind == "M" and cells.dt.tz is None:
        with suppress(pa.ArrowInvalid):  # fractions of a second
            midnights = (cells.dropna() == cells.dropna().dt.normalize()).all()
            return pa.array(cells).cast(pa.date32() if midnights else pa.timestamp("s"))
    if pd.api.types.infer_dtype(cells).startswith("mixed"):  # hashing would take 1 and True for one
        return pa.array([None if gap else spelled(cell) for cell, gap in zip(cells, cells.isna(), strict=True)])
    codes, distinct = pd.factorize(cells)
    values = distinct.astype(str) if distinct.dtype.kind in "mM" else distinct.tolist()
    texts = pa.array([spelled(value) for value in values], pa.string())
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), texts)


def _as_text(column: Any) -> Any:
    """An Arrow array as text, in which whole floats end in ".0"."""
    text = column.cast(pa.string())
    if not pa.types.is_floating(column.type):
        return text
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
    return pc.binary_join_element_wise(text, pc.if_else(whole, ".0", ""), "")
