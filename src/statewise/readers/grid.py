"""Cells of text as they lie in a file or on a sheet, before anything is known about its layout."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from statewise.basics.arrays import Integers
from statewise.basics.output import unguard
from statewise.readers.raw_table import check_shape

Row = tuple[int, Sequence[str]]  # a line number and its cells
_GRID_CHUNK_CELLS = 100_000
_FIRST_CHUNK_ROWS = 300  # before the number of columns is known
_SPACES = str.maketrans("\u00a0\u202f\u2009", "   ")


class Grid(NamedTuple):
    """Cells by column, and the line of the file on which each row begins."""

    columns: list[pa.ChunkedArray]  # text, or numbers where they were asked for
    lines: Integers
    widths: Integers  # how many cells each row has; a blank line has none


def collect(rows: Iterable[Row], wide: bool) -> Grid:
    """The rows as a grid, in which short ones are filled with empty cells. Chunks keep Python strings few."""
    chunks: list[pa.Table] = []
    lines: list[int] = []
    widths: list[int] = []
    n_columns = 1
    chunk_rows = _FIRST_CHUNK_ROWS
    stream = iter(rows)
    while chunk := list(islice(stream, chunk_rows)):
        lines += [line for line, _ in chunk]
        widths += [len(cells) for _, cells in chunk]
        n_columns = max(n_columns, *widths[-len(chunk) :])
        check_shape(len(lines), n_columns, wide)
        columns = zip_longest(*(cells or [""] for _, cells in chunk), fillvalue="")
        chunks.append(pa.table({str(i): pa.array(cells, pa.large_string()) for i, cells in enumerate(columns)}))
        chunk_rows = max(_GRID_CHUNK_CELLS // n_columns, 100)
    joined = pa.concat_tables(chunks, promote_options="default").columns if chunks else []
    return Grid([tidy(cells.fill_null("")) for cells in joined], np.array(lines, np.int64), np.array(widths, np.int64))


def filled_cells(columns: list[pa.ChunkedArray]) -> np.ndarray:
    """(columns, rows): which cells hold text or a number."""
    filled = np.ones((len(columns), len(columns[0])), dtype=bool)
    for c, cells in enumerate(columns):
        if cells.null_count or cells.type != "f8":
            filled[c] = cells.is_valid() if cells.type == "f8" else pc.not_equal(cells, "")
    return filled


def tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without padding, odd spaces, separate accents, or the apostrophe that guards a formula."""
    if all(map(_is_tidy, cells.chunks)):
        return cells
    cells = pc.utf8_trim_whitespace(cells)
    if pc.all(pc.string_is_ascii(cells)).as_py() and not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    coded = cells.combine_chunks().dictionary_encode()
    tidied = [unguard(unicodedata.normalize("NFC", cell).translate(_SPACES)) for cell in coded.dictionary.to_pylist()]
    return pa.chunked_array([pa.array(tidied, pa.large_string()).take(coded.indices)])


def _is_tidy(cells: pa.LargeStringArray) -> bool:
    """Whether all bytes are ASCII, and no cell begins or ends with an apostrophe or anything below it."""
    _, offsets, data = cells.buffers()
    text = np.frombuffer(data or b"", np.int8)  # signed, so that all beyond ASCII is negative
    least = text.min(initial=127)
    if least < 0:
        return False
    if least > ord("'"):
        return True
    starts = np.frombuffer(offsets, np.int64)
    ends = np.concatenate([starts[:-1], starts[1:] - 1])
    return bool(text.take(ends, mode="clip").min(initial=127) > ord("'"))
