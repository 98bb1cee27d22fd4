"""The packed data container: many sequences end to end, with their offsets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import counted
from statewise.data.cells import number_in
from statewise.data.stale_rule import StaleRule
from statewise.data.timekeeping import MINUTES_PER_DAY, Timekeeping
from statewise.errors import InputError

Symbol: TypeAlias = str | int | float
Alphabet: TypeAlias = tuple[Symbol, ...]
Cells: TypeAlias = tuple[Floats, Alphabet | None]  # one column
Key: TypeAlias = str | tuple[str, ...]  # a column, or several that only together tell sequences or times apart


class Spare(Mapping[str, Cells]):
    """Columns that are parsed when they are first asked for, which most never are."""

    def __init__(self, readers: Mapping[str, Callable[[], Cells]]) -> None:
        self._readers = readers
        self._read: dict[str, Cells] = {}

    def __getitem__(self, name: str) -> Cells:
        if name not in self._read:
            self._read[name] = self._readers[name]()
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._readers

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)


def rows_of(columns: Mapping[str, Cells], rows: Integers | slice) -> Spare:
    """These rows of each column, which are taken only when it is asked for."""
    return Spare({name: partial(_rows_of_one, columns, name, rows) for name in columns})


def _rows_of_one(columns: Mapping[str, Cells], name: str, rows: Integers | slice) -> Cells:
    values, alphabet = columns[name]
    return values[rows], alphabet


@dataclass(frozen=True, eq=False, repr=False)
class Sequences:
    """Sequences end to end, as `read_table` returns them.

    Sequence ``i`` is ``values[offsets[i]:offsets[i + 1]]``, in time order. A missing cell is NaN. A column with any
    text in it has an alphabet, and holds indices into it. ``notes`` says what the reader decided or doubts.
    ``len(data)`` counts the sequences, and ``data[[0, 2]]`` takes some of them.
    """

    values: Floats
    offsets: Integers
    columns: tuple[str, ...]
    alphabets: tuple[Alphabet | None, ...]
    named: bool = True  # False: the names are placeholders, and a model matches columns by position
    symbolic: bool = False  # the source held nothing but symbols, so digits among letters are no mistake
    names: tuple[str, ...] | None = None  # one per sequence
    input_rows: Integers | None = None  # where each row stood in the input, if packing moved it
    lines: Integers | None = None  # each row's line in its file, for messages
    is_part: bool = False  # of a larger table, which may have further sequences
    times: NDArray[Any] | None = None  # each row's time, for display
    clock: Floats | None = None  # each row's time as a number. Dates count days since 1970, in UTC if zoned
    utc_offsets: Floats | None = None  # the minutes by which each row's local time is ahead, if the times have a zone
    timekeeping: Timekeeping | None = None  # of `clock`
    dated: bool = False  # the times are dates
    uneven: bool = False  # the time column has gaps, or steps of really different lengths
    positions: Floats | None = None  # each row's number, if its sequence does not begin at 0
    times_name: str | None = None  # what to call `times`, which may come from a column that only was in order
    sequence_column: Key | None = None
    time_column: Key | None = None  # what the rows were sorted by
    key_cells: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # by row, for keys of several columns
    declared: Mapping[str, Floats] = field(default_factory=dict)  # the categories of a Categorical of numbers
    asked_for: tuple[str, ...] = ()  # the columns that the user named as measurements
    given_columns: tuple[str, ...] | None = None  # before idle columns were left out
    spare: Mapping[str, Cells] = field(default_factory=dict)  # not modelled, but a role may name them
    unparsed: Mapping[str, Cells] = field(default_factory=dict)  # the columns that were not kept, as the table has them
    as_given: Mapping[str, Cells] = field(default_factory=dict)  # the columns in which a model left cells unscored
    missing: tuple[str | float, ...] = ()  # the markers that were declared, and the words that were found
    finds_missing: bool = True  # none were declared
    stale: Mapping[str, StaleRule] = field(default_factory=dict)  # by column, the rules that have been applied
    pivot: str | None = None  # the column that named each row's variable
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return (
            f"Sequences({counted(len(self), 'sequence')}, {counted(self.n_rows, 'row')}, columns {list(self.columns)})"
        )

    def __getitem__(self, chosen: Any) -> Sequences:
        """The sequences at an index, a slice, a list of indices or a mask, as scikit-learn's splitters ask."""
        return self.take(np.atleast_1d(np.arange(len(self))[chosen]))

    @property
    def shape(self) -> tuple[int]:
        """The number of sequences, as a tuple. It makes scikit-learn index by arrays, and not one at a time."""
        return (len(self),)

    @property
    def n_rows(self) -> int:
        """The number of rows in all sequences together."""
        return len(self.values)

    @property
    def lengths(self) -> Integers:
        """The number of rows in each sequence."""
        return np.diff(self.offsets)

    @property
    def wall_clock(self) -> Floats | None:
        """Each row's time as a clock on the wall showed it, summer time included."""
        if self.clock is None or self.utc_offsets is None:
            return self.clock
        return self.clock + self.utc_offsets / MINUTES_PER_DAY

    def sequence_labels(self) -> dict[str, NDArray[Any]]:
        """The columns that name the sequences in a table of results, with a value per sequence."""
        if isinstance(self.sequence_column, tuple):
            return {name: self.key_cells[name][self.offsets[:-1]] for name in self.sequence_column}
        names = np.arange(len(self)) if self.names is None else np.array(self.names, dtype=object)
        return {self.sequence_column or "sequence": names}

    def time_labels(self) -> dict[str, NDArray[Any]]:
        """The columns that give the times in a table of results, with a value per row."""
        if isinstance(self.time_column, tuple):
            return {name: self.key_cells[name] for name in self.time_column}
        if self.times is None:
            return {}
        return {self.time_column or self.times_name or "time": self.times}

    def place(self, row: int) -> str:
        """Where a user finds a packed row."""
        index = int(np.searchsorted(self.offsets, row, side="right")) - 1
        name = f"sequence {self.names[index]!r}" if self.names else f"sequence {index}"
        if self.lines is not None:
            has_others = len(self) > 1 or (self.is_part and self.names)
            return f"line {self.lines[row]} ({name})" if has_others else f"line {self.lines[row]}"
        if self.input_rows is not None:
            return f"row {self.input_rows[row]}"
        within = row - self.offsets[index]
        return f"row {within} of {name}" if len(self) > 1 else f"row {within}"

    def refuse_cells(self, bad: NDArray[np.bool_], reason: str) -> None:
        """Raise for the first cell that ``bad``, shaped like ``values``, marks."""
        if bad.any():
            row, column = divmod(int(bad.argmax()), bad.shape[1])
            value = self.values[row, column]
            alphabet = self.alphabets[column]
            shown = f"{value:.15g}" if alphabet is None else repr(alphabet[int(value)])
            raise InputError(f"Column {self.columns[column]!r}, {self.place(row)}: {shown} {reason}.")

    def parsed_as_numbers(self) -> Sequences:
        """With the text of every column read as numbers, or an error at the first cell that is none."""
        values = self.values.copy()
        for c, alphabet in enumerate(self.alphabets):
            if alphabet is not None:
                numbers = np.array([*map(number_in, alphabet), np.nan])
                values[:, c] = numbers[np.nan_to_num(values[:, c], nan=-1).astype(np.int64)]
        self.refuse_cells(np.isnan(values) & ~np.isnan(self.values), "is not a number")
        return replace(self, values=values, alphabets=(None,) * len(self.columns))

    def in_input_order(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """An array with an entry per row, in the order that the rows had before they were sorted."""
        return by_row if self.input_rows is None else by_row[np.argsort(self.input_rows)]

    def take(self, indices: Sequence[int] | Integers) -> Sequences:
        """The chosen sequences, in the given order."""
        chosen = np.asarray(indices, dtype=np.int64)
        lengths = self.lengths[chosen]
        offsets = offsets_of(lengths)
        rows = np.arange(offsets[-1]) + np.repeat(self.offsets[chosen] - offsets[:-1], lengths)
        return self.with_rows(rows, offsets, tuple(self.names[i] if self.names else str(i) for i in chosen))

    def with_rows(self, rows: Integers, offsets: Integers, names: tuple[str, ...] | None) -> Sequences:
        """The chosen rows, cut into sequences at ``offsets``."""
        return replace(
            self,
            values=self.values[rows],
            offsets=offsets,
            names=names,
            input_rows=None if self.input_rows is None else self.input_rows[rows],
            lines=None if self.lines is None else self.lines[rows],
            times=None if self.times is None else self.times[rows],
            clock=None if self.clock is None else self.clock[rows],
            utc_offsets=None if self.utc_offsets is None else self.utc_offsets[rows],
            positions=None if self.positions is None else self.positions[rows],
            key_cells={name: cells[rows] for name, cells in self.key_cells.items()},
            spare=rows_of(self.spare, rows),
            unparsed=rows_of(self.unparsed, rows),
            as_given=rows_of(self.as_given, rows),
        )

    @property
    def available(self) -> tuple[str, ...]:
        """The names of the modelled columns, and then those of the spare ones."""
        return (*self.columns, *self.spare)

    def cells(self, name: str) -> Cells:
        """The values and the alphabet of one of the ``available`` columns."""
        if name in self.spare:
            return self.spare[name]
        index = self.columns.index(name)
        return self.values[:, index], self.alphabets[index]

    def with_named(self, names: Iterable[str]) -> Sequences:
        """The data in which the columns of these names are modelled. See `with_columns`."""
        return self.with_columns([find_column(name, self.available) for name in names])

    def with_columns(self, indices: Sequence[int]) -> Sequences:
        """The data in which these of the ``available`` columns are modelled, in this order. The rest are spare."""
        if list(indices) == list(range(len(self.columns))):
            return self
        columns = tuple(self.available[i] for i in indices)
        chosen = [self.cells(name) for name in columns]
        modelled = {name: self.cells(name) for name in self.columns if name not in columns}
        readers: dict[str, Callable[[], Cells]] = {}
        for source in (modelled, self.spare):
            for name in source:
                if name not in columns:
                    readers[name] = partial(_rows_of_one, source, name, slice(None))
        return replace(
            self,
            values=np.column_stack([values for values, _ in chosen]),
            columns=columns,
            alphabets=tuple(alphabet for _, alphabet in chosen),
            spare=Spare(readers),
        )


def offsets_of(lengths: Sequence[int] | Integers) -> Integers:
    """Where each of some sequences of these lengths begins, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def placeholder_names(count: int) -> tuple[str, ...]:
    return ("x",) if count == 1 else tuple(f"x{i}" for i in range(count))


def find_column(name: str, columns: Iterable[str]) -> int:
    """The position of a column: by its exact name, else ignoring letter case and spacing."""
    names = list(columns)
    if name in names:
        return names.index(name)
    matches = [i for i, other in enumerate(names) if loosely(other) == loosely(name)]
    if len(matches) == 1:
        return matches[0]
    shown = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
    problem = "matches several columns" if matches else "is missing"
    raise InputError(f"Column {name!r} {problem}. The columns are {shown}.")


def loosely(name: str) -> str:
    """A name without differences of letter case and spacing."""
    return " ".join(name.casefold().split())
