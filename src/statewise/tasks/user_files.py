"""Reading a user's data by plain settings."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from statewise.basics.keywords import names_of
from statewise.basics.output import PathLike
from statewise.data.sequences import Sequences, placeholder_names
from statewise.errors import InputError
from statewise.readers.assembly import assemble
from statewise.readers.parquet_parts import first_row
from statewise.readers.partitioned import Partitioned, is_lazy, partitioned, refuse_reshaping
from statewise.readers.pivoting import refuse_unpivoted
from statewise.readers.raw_table import RawTable, holds, listed
from statewise.readers.table_layout import Spelling
from statewise.readers.tables import as_in_training, load, read_labelled, read_table
from statewise.readers.wide import upright
from statewise.tasks.keywords import Settings, given
from statewise.tasks.settings import READING

if TYPE_CHECKING:
    from statewise.data.schema import Schema

TABLE_KEYS = names_of(READING)


def read_observations(path: PathLike | list[Path], settings: Settings) -> Any:
    """The table to fit. If the settings hold an initial model, it is read as that model's own data was."""
    keywords = given(settings, *TABLE_KEYS)
    initial = settings.get("initial")
    if initial is None:
        return read_table(path, **keywords)
    if not isinstance(path, list) and is_lazy(path):
        return read_large_for_model(path, settings, initial.schema)
    if not initial.schema.named and not initial.spec:  # a model by hand knows nothing of a table
        return read_table(path, **keywords)
    return read_for_model(path, settings, initial.schema)


def read_large_for_model(path: PathLike, settings: Settings, schema: Schema) -> Partitioned:
    """Parquet in partitions, read as the model's training data was unless ``settings`` differ."""
    refuse_reshaping(settings.get("wide"), settings.get("pivot"))
    sequence = listed(schema.sequence_column)
    if not holds(first_row(Path(path).expanduser()), "file"):  # a saved model may call the files of a folder so
        sequence = [name for name in sequence if name != "file"]
    remembered: dict[str, Any] = {
        "sequence": sequence,
        "time": schema.time_column,
        "columns": schema.columns if schema.named else None,
        "missing": None if schema.finds_missing else schema.missing,
    }
    chosen = given(settings, "sequence", "time", "columns", "missing", "date_format")
    return partitioned(Path(path), **remembered | chosen, usual_times=schema.timekeeping)


def read_classes(path: PathLike, settings: Settings) -> tuple[Sequences, list[str]]:
    return read_labelled(path, **given(settings, "label", *TABLE_KEYS))


def read_test_classes(path: PathLike, settings: Settings, training: Sequences) -> tuple[Sequences, list[str]]:
    """A test set and its labels. It gets the training table's columns, whatever its own values look like."""
    by_name = training.named and not settings.get("wide")
    return read_classes(path, {**settings, "columns": training.columns} if by_name else settings)


def read_for_model(path: PathLike | list[Path], settings: Settings, schema: Schema) -> Sequences:
    """The model's own columns, grouped and ordered as its training data was unless ``settings`` differ."""
    table = _load_for_model(path, settings, schema)
    roles = given(settings, "sequence", "time", "columns", "date_format")
    if settings.get("wide"):
        sequence = roles.get("sequence", schema.sequence_column if holds(table, schema.sequence_column) else None)
        table = upright(table, sequence, None, roles.pop("columns", None), roles.get("time", schema.time_column))
    remembered, notes = _remembered_roles(table, schema, roles)
    roles |= remembered
    if "columns" not in roles and _matches_by_name(schema, table):
        roles["columns"] = schema.columns
    data, _ = assemble(table, **roles)
    notes += [
        f"Column {name!r} is empty, so it has no part in the answers."
        for name, values in zip(data.columns, data.values.T, strict=True)
        if np.isnan(values).all()
    ]
    return replace(data, notes=(*notes, *data.notes))


def _load_for_model(path: PathLike | list[Path], settings: Settings, schema: Schema) -> RawTable:
    """The table's cells, named and pivoted as in training."""
    keys = (settings.get("sequence"), settings.get("time"), schema.sequence_column, schema.time_column)
    key_names = []
    for key in keys:
        for name in listed(key):
            key_names += [name, f"input_{name}"]
    spelling = Spelling(**given(settings, "decimal", "encoding", "sheet", "wide", "missing"), keys=key_names)
    table = _with_input_names(load(path, spelling), schema)
    held = list(dict.fromkeys(name for name in key_names if holds(table, name)))
    table = as_in_training(table, schema, held, settings.get("pivot"))
    if not table.pivot and schema.named and not holds(table, schema.columns):
        refuse_unpivoted(table, ())
    return table


def _remembered_roles(table: RawTable, schema: Schema, chosen: Settings) -> tuple[dict[str, Any], list[str]]:
    """The model's sequence and time columns, unless others are ``chosen``, and a note on any that the table lacks."""
    roles: dict[str, Any] = {}
    notes = []
    for role, names, otherwise in (
        ("sequence", schema.sequence_column, "all rows are one sequence"),
        ("time", schema.time_column, "rows are taken in the order given"),
    ):
        if role in chosen or names is None:
            continue
        if holds(table, names):
            roles[role] = names
        elif table.groups is None:
            absent = next(name for name in listed(names) if not holds(table, name))
            notes.append(f"The model's {role} column {absent!r} is not in the table: {otherwise}.")
    return roles, notes


def _with_input_names(table: RawTable, schema: Schema) -> RawTable:
    """The table with its inputs' own names back, where `decode` renamed a column such as state to input_state."""
    names = (*schema.columns, *listed(schema.sequence_column), *listed(schema.time_column))
    aside = {f"input_{name}": name for name in names if {name, f"input_{name}", "probability"} <= set(table.cells)}
    aside = {prefixed: name for prefixed, name in aside.items() if prefixed not in names}
    return replace(table, cells=table.cells.drop(columns=list(aside.values())).rename(columns=aside))


def _matches_by_name(schema: Schema, table: RawTable) -> bool:
    """Whether the model's columns are found by their names, not by their places."""
    if schema.named:
        return table.named
    # Placeholder names count where the table has them too, or where training picked some of its columns.
    picked = schema.given_columns != placeholder_names(len(schema.given_columns))
    return (table.named or picked) and set(schema.columns) <= set(table.cells.columns)


def read_mask(path: PathLike) -> np.ndarray:
    """A square table of 0 and 1, with or without a header."""
    table = load(path, Spelling())
    values = assemble(table, columns=list(table.cells.columns))[0]
    square = values.n_rows == len(values.columns)
    if not square or any(values.alphabets) or not np.isin(values.values, (0, 1)).all():
        raise InputError(f"{path}: a mask is a square table of 0 and 1, with a row and a column for each state.")
    return values.values.astype(bool)
