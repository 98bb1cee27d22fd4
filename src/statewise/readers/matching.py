"""Finding a model's columns in new data."""

from dataclasses import replace
from typing import Any

from statewise.basics.words import counted
from statewise.data.missing import without_far_codes, without_markers
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.readers.packing import are_frames, pack
from statewise.readers.tables import read_frames


def columns_of(schema: Schema, data: Any) -> Sequences:
    """The schema's columns in its order: by name where both sides have names, else by position."""
    found = without_far_codes(_matched(schema, data), schema.ranges)
    return without_markers(found, schema.missing) if schema.missing else found


def _matched(schema: Schema, data: Any) -> Sequences:
    if schema.named and are_frames(data):
        return read_frames(data, sequence=schema.sequence_column, time=schema.time_column, columns=schema.columns)
    packed = pack(data)
    by_name = packed.named and (schema.named or set(schema.columns) <= set(packed.columns))
    if not by_name and len(packed.columns) == len(schema.given_columns):
        packed = replace(packed, columns=schema.given_columns)
    elif not by_name:
        if len(packed.columns) == len(schema.columns):
            return packed
        raise InputError(
            f"The data has {counted(len(packed.columns), 'column')}, but the model reads {len(schema.columns)}: "
            + " ".join([f"{', '.join(map(repr, schema.columns[:20]))}.", *packed.notes])
        )
    return packed.with_named(schema.columns)
