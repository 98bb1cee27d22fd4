"""Labelled sequences between two rules: the numbers as CSV, what each sequence is as JSON beside it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from statewise.basics.output import PathLike, atomic_path, write_text
from statewise.data.sequences import Sequences, offsets_of


def write_sequences(folder: PathLike, data: Sequences, items: Mapping[str, Sequence[Any]], **about: Any) -> None:
    """Writes sequences.csv, with seven digits of each number, and items.json.

    `items` has one value per sequence under each key. `about` is what else items.json should hold.
    """
    table = {"item": np.repeat(np.arange(len(data)), data.lengths)}
    table |= dict(zip(data.columns, data.values.T.astype(np.float32), strict=True))
    with atomic_path(Path(folder, "sequences.csv")) as path:
        csv.write_csv(pa.table(table), path)
    content = {**about, "items": pd.DataFrame(items).to_dict("records")}
    write_text(Path(folder, "items.json"), json.dumps(content, indent=1))


def read_items(folder: PathLike) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One row per sequence, and what else was stored about them."""
    about = json.loads(Path(folder, "items.json").read_text(encoding="utf-8"))
    return pd.DataFrame(about.pop("items")), about


def read_sequences(folder: PathLike) -> tuple[Sequences, pd.DataFrame]:
    """The sequences that `write_sequences` stored, and a row about each."""
    items, about = read_items(folder)
    table = csv.read_csv(Path(folder, "sequences.csv"))
    columns = tuple(table.column_names[1:])
    data = Sequences(
        values=np.column_stack([table[name].to_numpy().astype(np.float64) for name in columns]),
        offsets=offsets_of(np.bincount(table["item"].to_numpy())),
        columns=columns,
        alphabets=(None,) * len(columns),
        names=tuple(items["name"]),
        notes=tuple(about.get("notes", ())),
    )
    return data, items
