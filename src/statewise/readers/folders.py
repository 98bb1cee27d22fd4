"""A folder of files to one `RawTable`."""

from __future__ import annotations

import os
import unicodedata
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from statewise.basics.words import counted
from statewise.data.sequences import find_column
from statewise.errors import InputError
from statewise.readers.raw_table import RawTable, check_shape
from statewise.readers.sources import PACKED, TABLES, load_file, naming
from statewise.readers.table_layout import Spelling

PARQUET = (".parquet", ".pq")
_USUAL = (*TABLES, ".txt", ".dat", ".fa", ".fasta", ".npy", *PARQUET, ".xlsx", ".xlsm")
_RARER = (*PACKED, ".fna", ".faa", ".fas", ".ts", ".arff", ".feather", ".arrow")  # read where there is nothing else


def load_folder(folder: Path, spelling: Spelling) -> RawTable:
    files = data_files(folder, "*") or data_files(folder, "*=*/**/*") or data_files(folder, "*/*")
    if not files:
        raise InputError(f"The folder {folder} holds no table ({', '.join(_USUAL + _RARER)}).")
    return load_files(folder, files, spelling)


def data_files(folder: Path, pattern: str) -> list[Path]:
    """In natural order."""
    from statewise.readers.images import natural_order

    found = sorted(_visible(folder, pattern), key=lambda file: natural_order(file.as_posix()))
    usual, rarer = ([file for file in found if file.suffix.lower() in suffixes] for suffixes in (_USUAL, _RARER))
    return usual or (rarer if "/" in pattern or not data_files(folder, "*/*") else [])


def _visible(folder: Path, pattern: str) -> list[Path]:
    """Without hidden files, Excel's lock files, Spark's markers and READMEs."""
    return [
        file
        for file in folder.glob(pattern)
        if file.is_file()
        and file.stem.lower() not in ("readme", "license", "_success", "_metadata", "_common_metadata")
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(folder).parts)
    ]


def load_files(folder: Path, files: list[Path], spelling: Spelling) -> RawTable:
    """Each file is a sequence, named by its path in ``folder``. A Parquet file in key=value/ gains that column."""
    tables: list[RawTable] = []
    frames, groups, lines, n_rows = [], [], [], 0
    aside: dict[str, str] = {}
    for file in files:
        tables.append(table := load_file(file, spelling._replace(keys=None)))
        name = unicodedata.normalize("NFC", os.fsencode(file.relative_to(folder).as_posix()).decode(errors="replace"))
        parts = [unquote(part).split("=", 1) for part in name.split("/")[:-1] if file.suffix in PARQUET and "=" in part]
        keys = {key: int(value) if value.isdecimal() and value == str(int(value)) else value for key, value in parts}
        aside |= {key: "comes from the names of folders" for key in keys if key not in table.cells}
        n_rows += (size := len(table.cells))
        with naming(file):
            check_shape(n_rows, table.cells.shape[1], spelling.wide)
            frames.append(_like(table, tables[0], files[0].name).assign(**{k: keys.get(k) for k in aside}))
        groups.append(np.full(size, name, dtype=object) if table.groups is None else f"{name}: " + table.groups)
        lines.append(np.arange(1, size + 1) if table.lines is None else table.lines)
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))[:10]
    if unread := sorted({*_visible(folder, "*"), *_visible(folder, "*/*")} - {*files}):
        shown = ", ".join(repr(file.relative_to(folder).as_posix()) for file in unread[:3])
        notes.append(f"Skipped {counted(len(unread), 'file')} in the folder, such as {shown}.")
    return replace(
        tables[0],
        cells=pd.concat(frames, ignore_index=True),
        aside={**tables[0].aside, **aside},
        usual_decimal=next((table.usual_decimal for table in tables if table.usual_decimal), None),
        groups=np.concatenate(groups),
        partitioned=bool(aside) or folder.suffix in PARQUET,
        lines=np.concatenate(lines),
        notes=tuple(notes),
    )


def _like(table: RawTable, first: RawTable, first_name: str) -> pd.DataFrame:
    names, own = list(first.cells.columns), list(table.cells.columns)
    if (table.typed, table.symbolic, table.named) != (first.typed, first.symbolic, first.named):
        raise InputError(f"Its format or header differs from that of {first_name}. All files must be alike.")
    if len(own) != len(names):
        raise InputError(f"It has {len(own)} columns, but {first_name} has {len(names)}.")
    return table.cells.iloc[:, [find_column(name, own) for name in names]].set_axis(names, axis=1)
