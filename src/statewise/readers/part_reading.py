"""What the reader decided on a sample of all partitions, applied to one of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from statewise.basics.arrays import Integers
from statewise.data.missing import Ranges, ranges_of, without_far_codes
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.readers.arrangement import Named
from statewise.readers.assembly import assemble_part
from statewise.readers.columns import observations
from statewise.readers.frames import load_frame
from statewise.readers.parquet_parts import FILE
from statewise.readers.raw_table import RawTable


class Rowset(NamedTuple):
    """Some rows, and what messages call them."""

    frame: pd.DataFrame
    numbers: Integers

    @classmethod
    def counted_from(cls, first: int, frame: pd.DataFrame) -> Rowset:
        return cls(frame, first + np.arange(len(frame)))

    @classmethod
    def joined(cls, parts: Sequence[Rowset | None]) -> Rowset:
        given = [own for own in parts if own is not None]
        frame = pd.concat([own.frame.drop(columns=FILE, errors="ignore") for own in given])
        if FILE in given[0].frame:  # pandas would join unlike categories as text
            frame[FILE] = union_categoricals([own.frame[FILE] for own in given])
        return cls(frame, np.concatenate([own.numbers for own in given]))

    def take(self, rows: Integers | slice) -> Rowset:
        return Rowset(self.frame.iloc[rows].copy(), self.numbers[rows].copy())


@dataclass(frozen=True)
class Excerpt(RawTable):
    """Some rows of a larger table. Messages cite them by their place in that table."""

    numbers: Integers | None = None

    def place(self, row: int) -> str:
        if self.numbers is None or self.lines is not None:
            return super().place(row)
        return f"row {self.numbers[row]}"


@dataclass(frozen=True)
class Reading:
    """How every partition is read. No partition decides anything for itself."""

    blank: RawTable  # without rows: what is known of the table apart from its cells
    named: Named
    by_file: bool  # each file is a sequence
    counts_lines: bool  # a row is cited by its line in its file
    date_format: str | None
    codes: Mapping[str, list[Any]] = field(default_factory=dict)  # by column, the cells that stand for a missing value
    ranges: Ranges = ()
    times_name: str | None = None

    def __call__(self, frame: pd.DataFrame, numbers: Integers | None = None) -> Sequences:
        """Some rows as sequences. ``numbers`` is what messages call those rows."""
        table = self.table(frame, numbers)
        masked = {name: table.cells[name].mask(table.cells[name].isin(own)) for name, own in self.codes.items()}
        table = replace(table, cells=table.cells.assign(**masked))
        data = assemble_part(table, self.named, self.date_format, self.times_name)
        return without_far_codes(replace(data, input_rows=numbers, is_part=True), self.ranges)

    def table(self, frame: pd.DataFrame, numbers: Integers | None = None) -> RawTable:
        """The cells of some rows. ``numbers`` is what messages call those rows."""
        cells = load_frame(frame.drop(columns=FILE, errors="ignore")).cells
        known = {own.name: getattr(self.blank, own.name) for own in fields(RawTable)}
        known["cells"] = cells
        known["groups"] = frame[FILE].array if self.by_file else None
        known["lines"] = numbers if self.counts_lines else None
        return Excerpt(**known, numbers=numbers)

    def keys(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that tell the sequences of these rows apart."""
        table = self.table(frame)
        return table.cells[list(self.named.ids)].assign(**{FILE: table.groups if self.by_file else ""})

    def as_decided(self, sample: RawTable, data: Sequences) -> Reading:
        """This reading, bound to what the reader made of the ``sample``, which is ``data``."""
        return replace(
            self,
            blank=replace(self.blank, finds_missing=False, usual_times=data.timekeeping, notes=()),
            named=self.named._replace(chosen=data.columns),
            codes=_codes(sample, [name for name in data.available if name not in self.named.roles]),
            ranges=ranges_of(data),
            times_name=data.times_name,
        )


def _codes(table: RawTable, names: list[str]) -> dict[str, list[Any]]:
    """For each column that has some, the cells that the reader takes for missing though they are not empty."""
    codes = {}
    for name in names:
        with suppress(InputError):  # such a column is refused when something asks for it
            cells = table.cells[name]
            lost = cells[np.isnan(observations(table, name)[0]) & cells.notna()]
            if len(lost):
                codes[name] = lost.unique().tolist()
    return codes
