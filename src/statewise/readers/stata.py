"""Stata's .dta files, whose numbers may carry labels."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.io.stata import StataReader

from statewise.basics.notes import Note
from statewise.readers.frames import load_frame
from statewise.readers.raw_table import RawTable

PARTLY_LABELLED = (
    "Column {column!r} was read as numbers, since only some of its values have a label ({shown}). "
    "If one of them stands for a missing value, say so (--missing)."
)
SHARED_LABEL = "In column {column!r}, several values have the label {label!r}, and count as one symbol."


def read_stata(content: bytes, wide: bool) -> RawTable:
    """The file's table. A column's labels replace its numbers only where they cover every value."""
    with StataReader(io.BytesIO(content), convert_categoricals=False) as reader:
        frame = reader.read()
        label_sets = reader.value_labels()
        set_names = reader._lbllist  # pandas has no public way to tell which set of labels a column uses
    notes: list[str] = []
    for name, set_name in zip(list(frame), set_names, strict=True):
        cells = frame[name]
        if cells.dtype.kind == "O":
            frame[name] = cells.mask(cells == "")  # which is how Stata spells missing text
        elif set_name in label_sets:
            frame[name] = _labelled(name, cells, label_sets[set_name], notes)
    return load_frame(frame, wide).noting(*notes)


def _labelled(name: str, cells: pd.Series, labels: Mapping[Any, str], notes: list[str]) -> pd.Series:
    """The column as its labels if every value has one, or else as it is. Remarks go into ``notes``."""
    values = sorted(cells.dropna().unique().tolist())
    used = {value: labels[value] for value in values if labels.get(value)}
    if not used:
        return cells
    if len(used) < len(values):
        shown = ", ".join(f"{value:.10g} is {label!r}" for value, label in list(used.items())[:3])
        notes.append(Note(PARTLY_LABELLED, column=name, shown=shown))
        return cells
    words = pd.Index(used.values())
    if words.has_duplicates:
        notes.append(Note(SHARED_LABEL, column=name, label=words[words.duplicated()][0]))
    return cells.map(used).astype("category")
