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

# Reasons for which a column is set aside, as in `bookkeeping`.
LOOKS_LIKE_CLASS = "looks like the class of each sequence"
HEADER = "comes from the header"
_MONTH = rf"(?<![a-z])(?:{'|'.join(MONTHS)})(?:[a-z]*(?:ary|ch|il|ust|ber)|e|y|t)?(?![a-z])"
_STEP_IN_NAME = re.compile(rf"(?i)^-?[\d.]+$|\d+|{_MONTH}")
_TIME_STEP_NAME = re.compile(
    rf"(?i)(.*\D)?(19|20)\d\d(\D.*)?|.*{_MONTH}.*|x?\d+[-/.]\d+[-/.]\d+.*"
    r"|(t|time|step|hour|day|week|month|year|wave|visit)[\W_]*\d+"
)


def upright(table: RawTable, sequence: Names, label: str | None, columns: Names, time: Names = None) -> RawTable:
    """The table with one row per time step, from one with a row per sequence. ``columns`` are the steps.

    If ``time`` names a column of the table, a sequence may go on over several rows.
    """
    if table.long:
        return table
    ids = list(found_columns(table, sequence))
    clocks = list(found_columns(table, time)) if holds(table, time) else []
    claimed = [*ids, *clocks, *found_columns(table, label)]
    channels = _step_columns(table, columns, claimed)
    steps = next(iter(channels.values()))
    if not steps:
        raise InputError("No column is left to hold the time steps. Name them (--columns).")

    stacked = [pd.concat([table.cells[name] for name in names], ignore_index=True) for names in channels.values()]
    filled = _filled_steps(stacked, len(steps))
    table, kept = _rows_with_values(table, filled)
    lengths = len(steps) - filled[::-1, kept].argmax(axis=0)  # the rest is padding
    if clocks:
        lengths[:] = len(steps)
    row, step = np.nonzero(np.arange(len(steps)) < lengths[:, None])

    details = _other_columns(table, channels).with_rows(kept)
    long = _with_sequences(details, claimed, ids + clocks, kept).with_rows(row)
    has_channels = len(channels) > 1
    names, _ = distinct_names([*details.cells, *(channels if has_channels else ["x"]), "time"])
    *observed, time_name = names[details.cells.shape[1] :]
    places = step * len(table.cells) + kept[row]
    cells = {name: column.array[places] for name, column in zip(observed, stacked, strict=True)}
    aside = dict(long.aside)
    step_times = _times_in_header(steps, has_channels) if table.named else None
    if step_times is not None:
        cells[time_name] = step_times[step]
        aside[time_name] = HEADER
    return replace(
        long, cells=long.cells.assign(**cells), aside=aside, named=has_channels, long=True, folded=bool(clocks)
    )


def _step_columns(table: RawTable, columns: Names, claimed: list[str]) -> dict[str, list[str]]:
    """For each channel, the columns that hold its time steps. Where the names show no channels, there is one."""
    candidates = list(found_columns(table, columns))
    if not candidates:
        candidates = [name for name in table.cells if name not in claimed and name not in table.aside]
    channels = _channels(candidates) if table.named else {}
    least_share = 0.25 if columns is None else 1  # of the candidates, which the channels must cover
    if sum(map(len, channels.values())) >= max(len(candidates) * least_share, 1):
        return channels
    return {"x": _without_details(table, candidates) if columns is None else candidates}


def _filled_steps(stacked: list[pd.Series], n_steps: int) -> np.ndarray:
    """(steps, rows): where any channel has a value. ``stacked`` has each channel's columns end to end."""
    return np.any([~(cells.isna() | cells.isin(MISSING)) for cells in stacked], axis=0).reshape(n_steps, -1)


def _rows_with_values(table: RawTable, filled: np.ndarray) -> tuple[RawTable, np.ndarray]:
    """The table with a note on any rows without values, and the numbers of the other rows."""
    has_values = filled.any(axis=0)
    kept = np.flatnonzero(has_values)
    if len(kept) == 0:
        raise InputError("Every time step is empty.")
    n_empty = len(table.cells) - len(kept)
    if n_empty:
        place = table.place(int(has_values.argmin()))
        table = table.noting(f"Left out {counted(n_empty, 'row')} without values, the first on {place}.")
    return table, kept


def _other_columns(table: RawTable, channels: dict[str, list[str]]) -> RawTable:
    """The table without the columns that hold time steps."""
    used = {name for names in channels.values() for name in names}
    return replace(table, cells=table.cells[[name for name in table.cells if name not in used]])


def _times_in_header(steps: list[str], has_channels: bool) -> pd.api.extensions.ExtensionArray | None:
    """The number or date that names each step, if all have one."""
    labels = [" ".join(_STEP_IN_NAME.findall(name)) for name in steps] if has_channels else steps
    return pd.array(labels, dtype=TEXT) if (is_number(labels) | is_date(labels)).all() else None


def _channels(names: Sequence[str]) -> dict[str, list[str]]:
    """The longest runs of names that differ only in a number or date, such as x1, x2, ... and y1, y2, ..."""
    runs: dict[str, list[str]] = {}
    for name in names:
        runs.setdefault(_STEP_IN_NAME.sub("#", name), []).append(name)
    longest = max(runs.values(), key=len, default=[])
    numbers = [_STEP_IN_NAME.findall(name) for name in longest]
    alike = {stem: run for stem, run in runs.items() if [_STEP_IN_NAME.findall(name) for name in run] == numbers}
    stems, _ = distinct_names(stem.replace("#", "").strip(" ._-") or "x" for stem in alike)
    return dict(zip(stems, alike.values(), strict=True)) if len(longest) > 1 else {}


def _without_details(table: RawTable, names: list[str]) -> list[str]:
    """The steps among columns whose names do not tell: what is left between ids and classes at either end."""
    if len(names) < 3:
        return names
    middle = _kind(table, names[len(names) // 2])
    step_kinds = (middle, "fractions", "codes", "numbers")
    first = next(name for name in names if _kind(table, name) in step_kinds)
    last = next(name for name in reversed(names) if _kind(table, name) in step_kinds)
    names = names[names.index(first) : names.index(last) + 1]
    if middle == "fractions" and len(names) > 3:
        for end, inner in ((0, 1), (-1, -2)):
            if (_kind(table, names[end]), _kind(table, names[inner])) == ("codes", "fractions"):
                return [name for name in names if name != names[end]]
    return names


def _kind(table: RawTable, name: str) -> str:
    """What a column holds: "dates", "ids", "text", "fractions", "codes" (whole numbers that repeat) or "numbers"."""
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
    """The columns that are not steps, set aside, with each row's sequence named by the first of them that can."""
    aside = {name: "is not one of the time steps" for name in details.cells if name not in claimed}
    unique = [name for name in aside if _can_name_rows(details, name)]
    classes = [name for name in aside if name not in unique]
    if classes and not details.named:
        aside[classes[0]] = LOOKS_LIKE_CLASS
    if ids:
        _refuse_repeated(details, ids)
        return replace(details, aside=aside)
    if unique:
        codes, names = names_in(details, unique[0], "sequence")
        groups = names[codes]
        aside[unique[0]] = "names the sequences"
    elif details.lines is None:
        groups = np.array([*map(str, rows)], dtype=object)
    else:
        groups = np.array([f"line {line}" for line in details.lines], dtype=object)
    if details.groups is not None:
        groups = details.groups + ": " + groups
    return replace(details, aside=aside, groups=groups)


def _can_name_rows(table: RawTable, name: str) -> bool:
    """Whether a column has a cell of its own in every row, and holds no measurements."""
    cells = table.cells[name]
    return cells.is_unique and _kind(table, name) != "fractions" and not (cells.isna() | cells.isin([""])).any()


def _refuse_repeated(table: RawTable, ids: list[str]) -> None:
    again = table.cells[ids].assign(**{" file": table.groups}).duplicated().to_numpy()
    if again.any():
        reason = "names a second row, yet each row is a sequence. If it goes on there, name --time"
        raise table.refuse(ids[0], int(again.argmax()), reason)


def shape_note(lengths: np.ndarray, width: int) -> tuple[str, ...]:
    """Remark on data that seems to have time as its last axis."""
    length = int(lengths.max())
    shape = f"{counted(length, 'row')} of {width:,} columns"
    if len(lengths) == 1 and width > max(length, 20):
        return (f"The data has {shape}. Rows must be time steps: transpose it? {WIDE_HINT}",)
    usual_width = 9 if length > 1 else 2  # up to here, columns that outnumber the rows raise no suspicion
    if len(lengths) > 1 and length == lengths.min() and width > max(1.5 * length, usual_width):
        return (f"Each sequence has {shape}. If time runs along the row, say so (--wide, or wide=True in read_table).",)
    return ()


def wide_note(data: Sequences) -> tuple[str, ...]:
    """Remark on a table whose columns seem to be time steps: by their names, their values, or its shape."""
    steps = next(iter(_channels(data.columns).values()), [])
    are_steps = len(steps) >= 4 and _TIME_STEP_NAME.fullmatch(steps[0]) is not None
    if not are_steps and len(steps) >= 12 and data.n_rows > 2:  # a series changes less than one series from the next
        head = data.values[:200, [data.columns.index(name) for name in steps[:200]]]
        head = np.nan_to_num(head, posinf=0, neginf=0)
        along = abs(np.diff(head, axis=1)).mean()
        down = abs(np.diff(head, axis=0)).mean()
        are_steps = bool(2 * along < down)
    if are_steps:
        return (f"The columns {steps[0]!r} to {steps[-1]!r} look like time steps. {WIDE_HINT}",)
    return shape_note(data.lengths, len(data.columns))
