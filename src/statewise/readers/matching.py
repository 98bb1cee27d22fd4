"""New data as a model reads it: its columns, with its missing values and on its clock."""

from dataclasses import replace
from typing import Any

import numpy as np

from statewise.basics.words import counted
from statewise.data.missing import Markers, without_far_codes, without_markers
from statewise.data.model_clock import on_clock_of
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.data.symbols import spelled
from statewise.errors import InputError
from statewise.readers.columns import encode_column
from statewise.readers.packing import are_frames, pack
from statewise.readers.tables import pack_with_index, read_frames


def columns_of(schema: Schema, data: Any) -> Sequences:
    """The schema's columns in its order: by name where both sides have names, else by position."""
    found = on_clock_of(schema, _matched(schema, data))
    found = without_far_codes(_without_words(found, schema.missing), schema.ranges)
    return without_markers(found, schema.missing) if schema.missing else found


def _without_words(data: Sequences, markers: Markers) -> Sequences:
    """The data with the words among ``markers`` as missing cells, which may turn a column of text into numbers."""
    words = [marker for marker in markers if isinstance(marker, str)]
    for c, name in enumerate(data.columns):
        if any(word in (data.alphabets[c] or ()) for word in words):
            cells = spelled(data, name)
            cells[np.isin(cells, words)] = None
            values = data.values.copy()
            alphabets = list(data.alphabets)
            values[:, c], alphabets[c] = encode_column(cells)
            data = replace(data, values=values, alphabets=tuple(alphabets))
    return data


def _matched(schema: Schema, data: Any) -> Sequences:
    """The data with the schema's columns."""
    if schema.named and are_frames(data):
        return read_frames(data, columns=schema.columns, schema=schema)
    packed = _with_every_column(schema, data)
    by_name = packed.named and (schema.named or set(schema.columns) <= set(packed.columns))
    if by_name:
        return packed.with_named(schema.columns)
    if len(packed.columns) == len(schema.given_columns):
        return replace(packed, columns=schema.given_columns).with_named(schema.columns)
    if len(packed.columns) == len(schema.columns):
        return packed
    raise InputError(
        f"The data has {counted(len(packed.columns), 'column')}, but the model reads {len(schema.columns)}: "
        + " ".join([f"{', '.join(map(repr, schema.columns[:20]))}.", *packed.notes])
    )


def _with_every_column(schema: Schema, data: Any) -> Sequences:
    """The data as sequences, with its times if the model reads the clock."""
    if not (schema.roles.reads_the_clock and schema.timekeeping):
        return pack(data, schema.finds_missing)
    return read_frames(data, schema=schema) if are_frames(data) else pack_with_index(data, schema)
