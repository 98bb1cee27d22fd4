"""A folder of files to one `RawTable`."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from statewise.basics.words import counted
from statewise.data.sequences import find_column
from statewise.errors import InputError
from statewise.readers.raw_table import RawTable, check_shape
from statewise.readers.sources import DELIMITED_SUFFIXES, PACKED, load_file, naming
from statewise.readers.table_layout import Spelling

PARQUET = (".parquet", ".pq")
_USUAL_SUFFIXES = (*DELIMITED_SUFFIXES, ".txt", ".dat", ".fa", ".fasta", ".npy", *PARQUET, ".xlsx", ".xlsm")
# Read only where there is nothing else.
_RARER_SUFFIXES = (*PACKED, ".fna", ".faa", ".fas", ".ts", ".arff", ".feather", ".arrow")
FROM_FOLDERS = "comes from the names of folders"
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


def load_folder(folder: Path, spelling: Spelling) -> RawTable:
    """The files of a folder as one table."""
    files = table_files(folder)
    if not files:
        raise InputError(f"The folder {folder} holds no table ({', '.join(_USUAL_SUFFIXES + _RARER_SUFFIXES)}).")
    return load_files(folder, files, spelling)


def load_several(paths: Sequence[Path], spelling: Spelling) -> RawTable:
    """Files and folders as one table, as if all their files stood in one folder."""
    files: list[Path] = []
    for path in paths:
        own = table_files(path) if path.is_dir() else [path]
        if not own:
            raise InputError(f"The folder {path} holds no table.")
        files += [file.parent.resolve() / file.name for file in own]  # a link keeps its own name
    for file, uses in Counter(file.resolve() for file in files).items():
        if uses > 1:
            raise InputError(f"{file} is given twice, so its rows would count twice.")
    return _joined(Path(os.path.commonpath([file.parent for file in files])), with_rows(files), spelling)


def table_files(folder: Path) -> list[Path]:
    """The files that make up a folder's table."""
    return data_files(folder, "*") or data_files(folder, "*=*/**/*") or data_files(folder, "*/*")


def data_files(folder: Path, pattern: str) -> list[Path]:
    """The files of data that match ``pattern``, in natural order."""
    from statewise.readers.images import natural_order

    found = [file for file in _visible(folder, pattern) if not _is_set_aside(file.relative_to(folder))]
    found.sort(key=lambda file: natural_order(file.as_posix()))
    usual = [file for file in found if file.suffix.lower() in _USUAL_SUFFIXES]
    if usual:
        return usual
    if "/" not in pattern and data_files(folder, "*/*"):  # data in sub-folders comes before rarer files beside them
        return []
    return [file for file in found if file.suffix.lower() in _RARER_SUFFIXES]


def _is_set_aside(path: Path) -> bool:
    """Whether it is Parquet under a name such as _old, which Arrow and Spark take for no part of the table."""
    return path.suffix in PARQUET and any(part.startswith("_") and "=" not in part for part in path.parts)


def _visible(folder: Path, pattern: str) -> list[Path]:
    """The files that match, without hidden files, Excel's lock files, Spark's markers and READMEs."""
    return [
        file
        for file in folder.glob(pattern)
        if file.is_file()
        and file.stem.lower() not in ("readme", "license", "_success", "_metadata", "_common_metadata")
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in file.relative_to(folder).parts)
    ]


def load_files(folder: Path, files: list[Path], spelling: Spelling) -> RawTable:
    """One table, in which each file is a sequence that is named by its path in ``folder``."""
    files = with_rows(files)
    return _joined(folder, files, spelling).noting(*skipped_note(folder, files))


def _joined(folder: Path, files: list[Path], spelling: Spelling) -> RawTable:
    """The files' tables end to end, with each file's rows named after it and any keys from its folders as columns."""
    tables: list[RawTable] = []
    frames = []
    groups = []
    lines = []
    aside: dict[str, str] = {}
    n_rows = 0
    for file, keys in zip(files, folder_keys(folder, files), strict=True):
        table = load_file(file, spelling._replace(keys=None))
        tables.append(table)
        keys = {key: value for key, value in keys.items() if key not in table.cells}
        aside |= dict.fromkeys(keys, FROM_FOLDERS)
        size = len(table.cells)
        n_rows += size
        with naming(file):
            check_shape(n_rows, table.cells.shape[1], spelling.wide)
            frames.append(_like(table, tables[0], files[0].name).assign(**keys))
        name = name_in(folder, file)
        groups.append(np.full(size, name, dtype=object) if table.groups is None else f"{name}: " + table.groups)
        lines.append(np.arange(1, size + 1) if table.lines is None else table.lines)
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))[:10]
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


def with_rows(files: list[Path]) -> list[Path]:
    """The files without the empty Parquet ones, which writers leave for empty partitions. At least one stays."""
    return [file for file in files if not _is_empty_parquet(file)] or files[:1]


def _is_empty_parquet(file: Path) -> bool:
    if file.suffix not in PARQUET:
        return False
    from pyarrow import ArrowException, parquet

    try:
        return bool(parquet.read_metadata(file).num_rows == 0)
    except (ArrowException, OSError):  # which the reader will name
        return False


def name_in(folder: Path, file: Path) -> str:
    """The name of the sequence that a file holds."""
    return unicodedata.normalize("NFC", os.fsencode(file.relative_to(folder).as_posix()).decode(errors="replace"))


def folder_keys(folder: Path, files: list[Path]) -> list[dict[str, Any]]:
    """For each file, the columns that Parquet gains from folders named key=value.

    A key holds numbers only if that changes the spelling of none of its values, so 03 stays 03.
    """
    spelled = [_spelled_keys(folder, file) for file in files]
    keys: list[dict[str, Any]] = [{} for _ in files]
    for key in dict.fromkeys(key for own in spelled for key in own):
        values = [own[key] for own in spelled if key in own]
        are_numbers = all(value.isdecimal() and value == str(int(value)) for value in values)
        for own, found in zip(spelled, keys, strict=True):
            found[key] = int(own[key]) if are_numbers and key in own else own.get(key)
    return keys


def _spelled_keys(folder: Path, file: Path) -> dict[str, str]:
    """The keys and values in the names of the folders above a Parquet file."""
    if file.suffix not in PARQUET:
        return {}
    pairs = [map(unquote, name.split("=", 1)) for name in name_in(folder, file).split("/")[:-1] if "=" in name]
    return {key: value for key, value in pairs if value != _NO_KEY}


def skipped_note(folder: Path, files: list[Path]) -> tuple[str, ...]:
    """A note on the files of the folder that are not among ``files``, if there are any."""
    unread = sorted({*_visible(folder, "*"), *_visible(folder, "*/*")} - {*files})
    if not unread:
        return ()
    shown = ", ".join(repr(file.relative_to(folder).as_posix()) for file in unread[:3])
    return (f"Skipped {counted(len(unread), 'file')} in the folder, such as {shown}.",)


def _like(table: RawTable, first: RawTable, first_name: str) -> pd.DataFrame:
    """The table's cells in the columns of the ``first`` file's table, whose format it must share."""
    if (table.typed, table.symbolic, table.named) != (first.typed, first.symbolic, first.named):
        raise InputError(f"Its format or header differs from that of {first_name}. All files must be alike.")
    return in_order_of(table.cells, list(first.cells.columns), first_name)


def in_order_of(cells: pd.DataFrame, names: list[str], first_name: str) -> pd.DataFrame:
    """A file's cells under the ``names`` of the first file's columns. It must have the same ones."""
    own = list(cells.columns)
    if len(own) != len(names):
        raise InputError(f"It has {len(own)} columns, but {first_name} has {len(names)}.")
    return cells.iloc[:, [find_column(name, own) for name in names]].set_axis(names, axis=1)
