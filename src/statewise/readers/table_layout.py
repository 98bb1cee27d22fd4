"""Rows of text to a table: its layout is settled from the head, and then applied to the body."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.basics.limits import MAX_COLUMNS
from statewise.basics.words import counted
from statewise.data.cells import arrow_text, evident_mark, is_number, matches
from statewise.data.sequences import loosely, placeholder_names
from statewise.errors import InputError
from statewise.readers.grid import Grid, filled_cells
from statewise.readers.header import Head
from statewise.readers.raw_table import WIDE_HINT, RawTable, distinct_names

HEAD_ROWS = 300  # enough to see a preamble, and what each column holds
_CODE = r"0\d+|\d{16,}"  # digits that a number would not give back: 007, or too many
_TOTALS = r"(?:grand )?(?:totals?|sum|summe|gesamt|mean|average):?"


class Spelling(NamedTuple):
    """Answers for a file that can be read in more than one way."""

    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    wide: bool = False
    every_column: bool = False  # none were named, so too many can be refused before the body is read
    keys: Sequence[str] | None = None  # only these columns need their numbers' spelling (007, 1.10); None: all do
    missing: Any = None


def read_layout(
    top: Grid, body_from: Callable[[int, set[int]], Grid], spelling: Spelling, separator: str | None = None
) -> RawTable:
    """The table whose first rows are ``top``. A sheet of a workbook has no ``separator``.

    ``body_from`` gives the rows from a line on, and may parse the given columns as plain numbers.
    """
    ragged = separator is None or spelling.wide  # a row may omit empty cells at its end
    head = Head(top, spelling.wide)
    _check_head(head, spelling)
    header = head.header
    first_line = top.lines[header.stop]
    mark = evident_mark(head.text[head.cells[: header.stop].size :])
    continental = separator == ";" or (separator not in (",", None) and mark == ",")
    body = body_from(first_line, set() if ragged or continental else _plain_columns(head, spelling))

    filled = filled_cells(body.columns)
    notes = head.notes()
    rows = _data_rows(body, filled, notes)
    end = rows[-1] + 1
    used = np.union1d(np.flatnonzero(filled[:, :end].any(axis=1)), head.filled[header].nonzero()[1])
    if not ragged:
        width = top.widths[header.start]
        is_shifted = (filled[width:].any(axis=0) | (body.widths < min(width, used[-1] + 1)))[rows]
        if is_shifted.any():
            raise _shifted(body, rows[is_shifted.argmax()], top.lines[header.start], width)

    names, renamed = distinct_names(head.names(used) if header else placeholder_names(len(used)))
    columns = (_column(body, c, end) for c in used)
    table = RawTable(
        pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False),
        typed=False,
        named=bool(header),
        decimal=spelling.decimal,
        usual_decimal=mark,
        continental=continental,
        lines=body.lines[:end],
        notes=(*notes, *renamed),
    )
    if not ragged and not body.widths[:end].all():
        table = table.with_rows(body.widths[:end].nonzero()[0])  # without the blank lines
    if len(used) == 1 and body.lines[end - 1] - first_line >= len(table.cells):
        table = table.noting("Blank lines were skipped. To keep a time step that has no value, write NA there.")
    _refuse_repeated_header(table, head, used)
    return table


def _check_head(head: Head, spelling: Spelling) -> None:
    """Refuse a table with far too many columns or with no rows, before its body is read."""
    count = head.number[-1].sum()
    if spelling.every_column and not spelling.wide and count > 1.1 * MAX_COLUMNS:
        raise InputError(f"The table has {count:,} columns of numbers; the limit is {MAX_COLUMNS:,}. {WIDE_HINT}")
    if not head.filled[head.header.stop :].any():
        raise InputError("The table has a header but no rows of data.")


def _data_rows(body: Grid, filled: np.ndarray, notes: list[str]) -> Integers:
    """The rows that are not empty, without a last row of totals, on which a remark goes into ``notes``."""
    rows = np.flatnonzero(filled.any(axis=0))
    if len(rows) > 2 and _is_totals(body, rows[-1]):
        notes.append(f"Line {body.lines[rows[-1]]} was skipped as a row of totals.")
        return rows[:-1]
    return rows


def _refuse_repeated_header(table: RawTable, head: Head, used: Integers) -> None:
    if not head.header:
        return
    names = head.cells[head.header.start]
    again = table.rows_holding(names[used[used < len(names)]])
    if len(again):
        raise InputError(f"{table.place(again[0]).capitalize()} repeats the header. Delete that line.")


def _plain_columns(head: Head, spelling: Spelling) -> set[int]:
    """The columns that may be parsed as numbers on reading, since nothing needs to see how they are spelled."""
    if spelling.decimal == "," or spelling.keys is None:
        return set()
    first = head.header.stop
    is_date = head.value & ~head.number
    is_code = matches(head.text, _CODE).reshape(head.cells.shape)
    holds_numbers = head.number[first:].any(axis=0) & ~head.word[head.lower].any(axis=0)
    numeric = np.flatnonzero(holds_numbers & ~(is_date | is_code)[first:].any(axis=0))
    if not head.header:
        return set() if spelling.keys else set(numeric)
    keys = [loosely(key) for key in spelling.keys]
    names = zip(numeric.tolist(), head.names(numeric), strict=True)
    return {c for c, name in names if not _may_be_key(loosely(name), keys)}


def _may_be_key(name: str, keys: list[str]) -> bool:
    """Whether a key is this name, is its numbered repeat such as "id.1", or is the part of it before a comma."""
    return any(key == name or key.startswith(f"{name}.") or f"{key}," in name for key in keys)


def _column(body: Grid, c: int, n_rows: int) -> Any:
    """A column as pandas holds it. One that only the header has is empty."""
    cells = body.columns[c][:n_rows] if c < len(body.columns) else arrow_text([""] * n_rows)
    return np.asarray(cells) if cells.type == "f8" else pd.arrays.ArrowStringArray(cells)


def _shifted(body: Grid, row: int, first_line: int, width: int) -> InputError:
    """The error for a row with a cell too few or too many, which has shifted the others."""
    hint = f" {WIDE_HINT}" if len(np.unique(body.widths)) > 3 else ""
    return InputError(
        f"Line {body.lines[row]} has {counted(body.widths[row], 'cell')} ({str(body.columns[0][row])!r:.40}, ...), "
        f"but line {first_line} has {width}. Look for a stray or missing separator, or a remark.{hint}"
    )


def _is_totals(body: Grid, row: int) -> bool:
    """Whether a row has numbers and a word such as "Total", which no row above has in that column."""
    last = [str(column[row].as_py()) for column in body.columns]
    marked = matches(last, _TOTALS)
    if not marked.any() or not is_number(last).any():
        return False
    return not matches(body.columns[marked.argmax()][:row], _TOTALS).any()
