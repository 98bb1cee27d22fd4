"""The columns that the user named, and the sequences and order that they give a table's rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.errors import InputError
from statewise.readers.columns import names_in
from statewise.readers.raw_table import Names, RawTable, found_columns
from statewise.readers.time_order import in_time_order
from statewise.readers.times import Rows, Times, parse_times


class Named(NamedTuple):
    """The columns that the user named, as the table spells them."""

    ids: tuple[str, ...]  # tell the sequences apart
    clocks: tuple[str, ...]  # order the rows
    labels: tuple[str, ...]  # give each sequence's class
    chosen: tuple[str, ...]  # are modelled

    @property
    def roles(self) -> list[str]:
        """The columns that are named for another purpose than modelling."""
        return [*self.ids, *self.clocks, *(name for name in self.labels if name not in self.ids)]


class Arrangement(NamedTuple):
    """The rows of a table, grouped into sequences and put in time order."""

    codes: Integers  # each row's sequence
    names: tuple[str, ...] | None
    rows: Rows
    offsets: Integers
    times: Times | None
    times_name: str | None

    @property
    def packed(self) -> Integers | slice:
        """The index that puts a column in that order."""
        return self.rows.order if self.rows.moved else slice(None)


def find_named(table: RawTable, sequence: Names, time: Names, label: Names, columns: Names) -> Named:
    """The named columns. None may have two purposes."""
    named = Named(*(found_columns(table, names) for names in (sequence, time, label, columns)))
    every = [*named.roles, *named.chosen]
    for name in every:
        if every.count(name) > 1:
            raise InputError(f"Column {name!r} is named twice among the sequence, time, label and columns.")
    return named


def as_given(table: RawTable, named: Named, date_format: str | None) -> Arrangement:
    """The sequences and their times, with each one's rows in the table's own order."""
    codes, names = _group(table, named.ids)
    rows = Rows.of(codes)
    offsets = np.concatenate([[0], np.flatnonzero(~rows.inside) + 1, [len(codes)]])
    if not named.clocks:
        return Arrangement(codes, names, rows, offsets, times=None, times_name=None)
    times = parse_times(table, named.clocks, rows, date_format)
    return Arrangement(codes, names, rows, offsets, times, " ".join(named.clocks))


def arrange(table: RawTable, named: Named, date_format: str | None, notes: list[str]) -> Arrangement:
    """The sequences, each in time order. Remarks on that order go into ``notes``."""
    order = as_given(table, named, date_format)
    if order.times is None:
        return order
    rows, remarks = in_time_order(table, named.clocks, order.times, order.rows)
    notes += remarks
    return order._replace(rows=rows)


def _group(table: RawTable, ids: Iterable[str]) -> tuple[Integers, tuple[str, ...] | None]:
    """Each row's sequence. Sequences stand in the order of their first rows."""
    parts = []
    if table.groups is not None:
        codes, names = pd.factorize(table.groups)
        parts.append((codes, np.asarray(names, dtype=object)))
    parts += [names_in(table, name, "sequence") for name in ids]
    if not parts:
        return np.zeros(len(table.cells), dtype=np.int64), None
    codes, names = parts[0]
    for inner, inner_names in parts[1:]:
        codes, pairs = pd.factorize(codes * len(inner_names) + inner)
        names = names[pairs // len(inner_names)] + ": " + inner_names[pairs % len(inner_names)]
    return codes, tuple(names)
