"""What every file and frame is read into, before any column has a role."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from statewise.basics.arrays import Integers
from statewise.basics.limits import MAX_COLUMNS, MAX_TABLE_CELLS, MAX_WIDE_COLUMNS
from statewise.data.missing import Markers
from statewise.data.sequences import find_column
from statewise.data.timekeeping import Timekeeping
from statewise.errors import InputError

Names: TypeAlias = str | Sequence[str] | None
WIDE_HINT = "If each row is a sequence, say so (--wide, or wide=True in read_table)."


@dataclass(frozen=True)
class RawTable:
    """A table's cells, and what its format and the user have said about them."""

    cells: pd.DataFrame
    typed: bool = True  # False: text may spell numbers, and an empty cell of text is ""
    named: bool = True  # False: the columns have placeholders for names
    symbolic: bool = False  # the file holds nothing but symbols
    long: bool = False  # the format or `wide` has already told time steps and observations from the rest
    aside: Mapping[str, str] = field(default_factory=dict)  # columns that are modelled only if named, and why
    decimal: str | None = None  # as the user gave it
    usual_decimal: str | None = None  # as the head of the file shows it
    continental: bool = False  # 1.234 may be a whole number
    lines: Integers | None = None  # each row's line in its file
    groups: NDArray[Any] | ExtensionArray | None = None  # each row's sequence, where the format itself says
    partitioned: bool = False  # the groups are only the files that one table was cut into
    folded: bool = False  # several rows of a wide table made each sequence, so their steps share a time
    missing: Markers = ()  # besides the usual ones
    finds_missing: bool = True  # further markers and codes that give themselves away
    usual_times: Timekeeping | None = None  # a model's, whose spelling of dates holds wherever it fits
    pivot: str | None = None  # the column that named each row's variable, before each got a column
    notes: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        """What a message calls a row."""
        where = f"row {row}" if self.lines is None else f"line {self.lines[row]}"
        return where if self.groups is None else f"{where} (sequence {self.groups[row]!r})"

    def refuse(self, column: str, row: int, reason: str) -> InputError:
        """The error to raise for a cell. ``reason`` goes on from the cell's text."""
        cell = self.cells[column].iloc[row]
        shown = "an empty cell" if pd.isna(cell) or cell == "" else f"{str(cell)!r:.60}"
        return InputError(f"Column {column!r}, {self.place(row)}: {shown} {reason}.")

    def noting(self, *notes: str) -> RawTable:
        """The table with further notes."""
        return replace(self, notes=(*self.notes, *notes))

    def with_rows(self, rows: NDArray[Any]) -> RawTable:
        return replace(
            self,
            cells=self.cells.iloc[rows].reset_index(drop=True),
            lines=None if self.lines is None else self.lines[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def rows_holding(self, cells: Iterable[str]) -> Integers:
        """The rows of text that are equal to ``cells``."""
        equal = np.ones(len(self.cells), dtype=bool)
        for (_, column), cell in zip(self.cells.items(), cells, strict=False):
            if column.dtype.kind == "f":  # parsed on reading, so it holds no word
                equal &= np.isnan(column.to_numpy()) if cell == "" else False
            else:
                equal &= (column == cell).to_numpy(dtype=bool)
            if not equal.any():
                break
        return np.flatnonzero(equal)


def listed(names: Names) -> list[str]:
    """No name, one name or several, as a list."""
    if names is None:
        return []
    if isinstance(names, str) or not np.iterable(names):
        return [str(names)]
    return [str(name) for name in names]


def found_columns(table: RawTable, names: Names) -> tuple[str, ...]:
    """The names as the table spells them. A flag's list may also be one name that holds a comma."""
    available = list(table.cells)
    wanted = listed(names)
    if not set(wanted) <= set(available):
        whole = [name for name in available if [part.strip() for part in name.split(",")] == wanted]
        wanted = whole[:1] or wanted
    return tuple(available[find_column(name, available)] for name in wanted)


def holds(table: RawTable, names: Names) -> bool:
    """Whether there are names, and the table has a column for each."""
    try:
        return bool(found_columns(table, names))
    except InputError:
        return False


def distinct_names(names: Iterable[str]) -> tuple[list[str], tuple[str, ...]]:
    """The names, with repeated ones numbered as pandas numbers them, and a note if there were any."""
    given = list(names)
    taken = set(given)
    seen = set()
    next_number: dict[str, int] = {}
    notes = []
    for position, name in enumerate(given):
        if name not in seen:
            seen.add(name)
            continue
        number = next_number.get(name, 1)
        while f"{name}.{number}" in taken:
            number += 1
        next_number[name] = number + 1
        given[position] = f"{name}.{number}"
        taken.add(given[position])
        notes.append(f"Several columns are named {name!r}; the next is called {given[position]!r}, and so on.")
    return given, tuple(notes[:1])


def check_shape(n_rows: int, n_columns: int, wide: bool = False) -> None:
    """Refuse a table with too many columns or cells."""
    most = MAX_WIDE_COLUMNS if wide else 2 * MAX_COLUMNS  # room for the columns that are not modelled
    if n_columns > most:
        hint = "" if wide else f" {WIDE_HINT}"
        raise InputError(f"The table has {n_columns:,} columns; the limit is {most:,}.{hint}")
    if n_rows * n_columns > MAX_TABLE_CELLS:
        raise InputError(f"The table is over the limit of {MAX_TABLE_CELLS:,} cells.")
