"""Tables in which time runs along the row: turning them upright, and noticing them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from statewise.basics.words import counted
from statewise.data.cells import MISSING, MONTHS, TEXT, is_date, is_number
from statewise.data.sequences import Sequences, offsets_of
from statewise.errors import InputError
from statewise.readers.bookkeeping import COUNTER, ID, why_set_aside
from statewise.readers.columns import holds_dates, names_in, observations
from statewise.readers.raw_table import WIDE_HINT, Names, RawTable, distinct_names, found_columns, holds

CLASS, HEADER = "looks like the class of each sequence", "comes from the header"
_MONTH = rf"(?<![a-z])(?:{'|'.join(MONTHS)})(?:[a-z]*(?:ary|ch|il|ust|ber)|e|y|t)?(?![a-z])"
_STEP = re.compile(rf"(?i)^-?[\d.]+$|\d+|{_MONTH}")
_TIMELY = re.compile(
    rf"(?i)(.*\D)?(19|20)\d\d(\D.*)?|.*{_MONTH}.*|x?\d+[-/.]\d+[-/.]\d+.*"
    r"|(t|time|step|hour|day|week|month|year|wave|visit)[\W_]*\d+"
)


def upright(table: RawTable, sequence: Names, label: str | None, columns: Names, time: Names = None) -> RawTable:
    """One row per time step, from one row per sequence. ``columns`` are the steps.

    If ``time`` names a column of the table, a sequence may go on over several rows.
    """
    if table.long:
        return table
    available, ids = list(table.cells), list(found_columns(table, sequence))
    clocks = list(found_columns(table, time)) if holds(table, time) else []
    claimed = [*ids, *clocks, *found_columns(table, label)]
    others = list(found_columns(table, columns)) or [n for n in available if n not in claimed and n not in table.aside]
    channels = _channels(others) if table.named else {}
    if sum(map(len, channels.values())) < max(len(others) * (0.25 if columns is None else 1), 1):
        channels = {"x": others if columns is not None else _without_details(table, others)}
    steps = next(iter(channels.values()))
    if not steps:
        raise InputError("No column is left to hold the time steps. Name them (--columns).")

    stacked = [pd.concat([table.cells[name] for name in names], ignore_index=True) for names in channels.values()]
    filled = np.any([~(cells.isna() | cells.isin(MISSING)) for cells in stacked], axis=0).reshape(len(steps), -1)
    if len(kept := np.flatnonzero(filled.any(axis=0))) == 0:
        raise InputError("Every time step is empty.")
    if n_empty := len(table.cells) - len(kept):
        place = table.place(filled.any(axis=0).argmin())
        table = table.noting(f"Left out {counted(n_empty, 'row')} without values, the first on {place}.")
    lengths = len(steps) - filled[::-1, kept].argmax(axis=0)  # the rest is padding
    if clocks:
        lengths[:] = len(steps)
    row, step = np.nonzero(np.arange(len(steps)) < lengths[:, None])

    used = {name for names in channels.values() for name in names}
    details = replace(table, cells=table.cells[[name for name in available if name not in used]]).with_rows(kept)
    long = _with_sequences(details, claimed, ids + clocks, kept).with_rows(row)
    names, _ = distinct_names([*details.cells, *(channels if len(channels) > 1 else ["x"]), "time"])
    *observed, header = names[details.cells.shape[1] :]
    places = step * len(table.cells) + kept[row]
    cells = {name: column.array[places] for name, column in zip(observed, stacked, strict=True)}
    labels, aside = [name if len(channels) == 1 else " ".join(_STEP.findall(name)) for name in steps], dict(long.aside)
    if table.named and (is_number(labels) | is_date(labels)).all():
        cells[header], aside[header] = pd.array(labels, dtype=TEXT)[step], HEADER
    return replace(
        long, cells=long.cells.assign(**cells), aside=aside, named=len(channels) > 1, long=True, folded=bool(clocks)
    )


def _channels(names: Sequence[str]) -> dict[str, list[str]]:
    """The longest runs of names that differ only in a number or date, such as x1, x2, ... and y1, y2, ..."""
    runs: dict[str, list[str]] = {}
    for name in names:
        runs.setdefault(_STEP.sub("#", name), []).append(name)
    longest = max(runs.values(), key=len, default=[])
    numbers = [_STEP.findall(name) for name in longest]
    alike = {stem: run for stem, run in runs.items() if [_STEP.findall(name) for name in run] == numbers}
    stems, _ = distinct_names(stem.replace("#", "").strip(" ._-") or "x" for stem in alike)
    return dict(zip(stems, alike.values(), strict=True)) if len(longest) > 1 else {}


def _without_details(table: RawTable, names: list[str]) -> list[str]:
    """Where the names do not tell, the steps are what is left between ids and classes at either end."""
    if len(names) < 3:
        return names
    middle = _kind(table, names[len(names) // 2])
    fine = (middle, "fractions", "codes", "numbers")
    first, last = (next(name for name in way if _kind(table, name) in fine) for way in (names, names[::-1]))
    names = names[names.index(first) : names.index(last) + 1]
    if middle == "fractions" and len(names) > 3:
        for end, inner in ((0, 1), (-1, -2)):
            if (_kind(table, names[end]), _kind(table, names[inner])) == ("codes", "fractions"):
                return [name for name in names if name != names[end]]
    return names


def _kind(table: RawTable, name: str) -> str:
    if holds_dates(table.cells[name]):
        return "dates"
    values, alphabet = observations(table, name)
    if len(values) > 4 and why_set_aside(name, values, alphabet, offsets_of([len(values)])) in (ID, COUNTER):
        return "ids"
    if alphabet:
        return "text"
    if (values % 1 > 0).any():
        return "fractions"
    return "codes" if 1 < len(np.unique(values)) < len(values) and not np.isnan(values).any() else "numbers"


def _with_sequences(details: RawTable, claimed: list[str], ids: list[str], rows: np.ndarray) -> RawTable:
    """Name each row's sequence, by the first column that can. The columns that are not steps are set aside."""
    cells = details.cells
    aside = {name: "is not one of the time steps" for name in cells if name not in claimed}
    unique = [name for name in aside if cells[name].is_unique and _kind(details, name) != "fractions"]
    unique = [name for name in unique if not (cells[name].isna() | cells[name].isin([""])).any()]
    if not details.named and (classes := [name for name in aside if name not in unique]):
        aside[classes[0]] = CLASS
    if ids:
        if (again := cells[ids].assign(**{" file": details.groups}).duplicated().to_numpy()).any():
            raise details.refuse(
                ids[0],
                int(again.argmax()),
                "names a second row, yet each row is a sequence. If it goes on there, name --time",
            )
        return replace(details, aside=aside)
    if unique:
        codes, names = names_in(details, unique[0], "sequence")
        groups, aside[unique[0]] = names[codes], "names the sequences"
    else:
        groups = np.array([*map(str, rows)] if details.lines is None else [f"line {n}" for n in details.lines], object)
    return replace(details, aside=aside, groups=groups if details.groups is None else details.groups + ": " + groups)


def shape_note(lengths: np.ndarray, width: int) -> tuple[str, ...]:
    """Remark on data that seems to have time as its last axis."""
    length = int(lengths.max())
    shape = f"{counted(length, 'row')} of {width:,} columns"
    if len(lengths) == 1 and width > max(length, 20):
        return (f"The data has {shape}. Rows must be time steps: transpose it? {WIDE_HINT}",)
    if len(lengths) > 1 and length == lengths.min() and width > max(1.5 * length, 9 if length > 1 else 2):
        return (f"Each sequence has {shape}. If time runs along the row, say so (--wide, or wide=True in read_table).",)
    return ()


def wide_note(data: Sequences) -> tuple[str, ...]:
    """Remark on a table whose columns seem to be time steps: by their names, their values, or its shape."""
    steps = next(iter(_channels(data.columns).values()), [])
    timely = len(steps) >= 4 and _TIMELY.fullmatch(steps[0]) is not None
    if not timely and len(steps) >= 12 and data.n_rows > 2:  # a series changes less than one series from the next
        head = data.values[:200, [data.columns.index(name) for name in steps[:200]]]
        along, down = (abs(np.diff(np.nan_to_num(head, posinf=0, neginf=0), axis=axis)).mean() for axis in (1, 0))
        timely = bool(2 * along < down)
    if timely:
        return (f"The columns {steps[0]!r} to {steps[-1]!r} look like time steps. {WIDE_HINT}",)
    return shape_note(data.lengths, len(data.columns))
