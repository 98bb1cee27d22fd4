"""Putting new data on the clock of a model, or refusing it if its times cannot mean the same."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.notes import Note
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.data.timekeeping import Timekeeping, Zone, offsets_in
from statewise.errors import InputError

SUMMER_TIME = (
    "The model was trained on times in {trained}, and these are in {given}. That was taken for a change to or from "
    "summer time, so its cycles follow these times as they are written."
)
_SUMMER_MINUTES = 60


def on_clock_of(schema: Schema, data: Sequences) -> Sequences:
    """The data with the model's local time, if the model reads the clock at all."""
    if not schema.roles.reads_the_clock:
        return data
    trained = schema.timekeeping
    given = data.timekeeping
    if given is None:
        if trained or schema.time_column:  # and not a model by hand, whose rows may be one unit apart
            column = f" from the column {schema.time_column!r}" if schema.time_column else ""
            raise InputError(
                f"The model reads {trained or 'times'}{column}, but the data has no times. "
                "Add that column, or name the data's time column (--time, or time= in read_table)."
            )
        return data
    follows_wall_clock = any(phase.follows_wall_clock for phase in schema.roles.phases)
    if trained is None:
        return _in_utc(data, given) if follows_wall_clock else data
    if not _are_alike(trained, given, follows_wall_clock):
        raise _another_clock(trained, given)
    if not follows_wall_clock or trained.zone is None or trained.zone == given.zone:
        return data
    return _in_zone(data, trained, given)


def _in_utc(data: Sequences, given: Timekeeping) -> Sequences:
    """The data for a model in format 3, whose cycles run on UTC."""
    if data.clock is None or given.zone is None:
        return data
    offsets = np.zeros(data.n_rows)
    return replace(data, utc_offsets=offsets, timekeeping=replace(given, zone=Zone.of("UTC", data.clock, offsets)))


def _are_alike(trained: Timekeeping, given: Timekeeping, follows_wall_clock: bool) -> bool:
    """Whether times of the ``given`` kind can be put on the clock that the model was trained on."""
    if follows_wall_clock:
        return trained.kind == given.kind and (trained.zone is None) == (given.zone is None)
    return (trained.kind == "numbers") == (given.kind == "numbers")  # dates and durations both count days


def _another_clock(trained: Timekeeping, given: Timekeeping) -> InputError:
    return InputError(
        f"The model was trained on {trained}, but the times of this data are {given}, which cannot be taken to mean "
        f"the same. Give them as {trained}."
    )


def _in_zone(data: Sequences, trained: Timekeeping, given: Timekeeping) -> Sequences:
    """The data with the offsets from UTC that the model's zone has at its moments."""
    zone = trained.zone
    assert zone and given.zone and data.clock is not None and data.utc_offsets is not None
    notes = data.notes
    if zone.name:
        offsets = offsets_in(zone.name, data.clock)
    elif len(zone.offsets) == 1:
        is_local = _may_be_summer_time(zone, data.clock, data.utc_offsets) & (given.zone.name != "UTC")
        offsets = np.where(is_local, data.utc_offsets, zone.offsets[0])
        if is_local.any():
            notes += (Note(SUMMER_TIME, trained=str(zone), given=str(given.zone)),)
    elif given.zone.name != "UTC" and np.isin(data.utc_offsets, zone.offsets).all():
        offsets = data.utc_offsets
    else:  # nothing says which of the model's offsets held when
        raise _another_clock(trained, given)
    return replace(data, utc_offsets=offsets, timekeeping=replace(given, zone=zone), notes=notes)


def _may_be_summer_time(zone: Zone, clock: Floats, offsets: Floats) -> np.ndarray:
    """Which times are an hour off the zone's one known offset, outside the span in which that is known to hold."""
    is_outside = (clock < zone.first) | (clock > zone.last)
    return is_outside & (abs(offsets - zone.offsets[0]) == _SUMMER_MINUTES)
