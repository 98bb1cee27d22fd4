"""Rows that have not been seen, with the covariates that the user supplies for them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.words import counted
from statewise.data.inputs import Inputs
from statewise.data.roles import Roles
from statewise.data.sequences import Sequences, find_column, placeholder_names
from statewise.data.symbols import spelled
from statewise.data.timing import positions_of, times_after, utc_offsets_after
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.readers.columns import encode_column


def unseen_rows(
    emission: Emission, roles: Roles, steps: int, covariates: Any, after: Sequences | None = None
) -> Inputs:
    """``steps`` rows for a new sequence, or to follow each sequence of ``after``.

    ``covariates`` has that many rows, which serve every sequence, or that many for each sequence in turn. The rows
    lie the usual step apart.
    """
    count = len(after) if after else 1
    width = emission.n_columns
    data = Sequences(
        values=np.full((count * steps, width), np.nan),
        offsets=steps * np.arange(count + 1),
        columns=tuple(f"\0{name}" for name in placeholder_names(width)),  # no covariate can have such a name
        alphabets=(None,) * width,
        names=after.names if after else None,
        sequence_column=after.sequence_column if after else None,
    )
    onward = np.tile(np.arange(1.0, steps + 1), count)
    is_dated = any(phase.counted_in == "dates" for phase in roles.phases)
    data = replace(data, clock=roles.step * (onward - 1), dated=is_dated)
    earlier = None
    if after is not None:
        lasts = after.offsets[1:] - 1
        data = replace(data, positions=positions_of(after)[lasts].repeat(steps) + onward)
        if after.clock is not None:
            earlier = after.clock[lasts]
            times = times_after(after, roles.step, steps)
            data = replace(data, clock=times.ravel(), utc_offsets=utc_offsets_after(after, roles.step, times))
    if roles.covariates:
        frame = _covariate_table(covariates, roles, steps, count)
        spare = {name: encode_column(np.resize(frame[name].to_numpy(object), count * steps)) for name in frame}
        data = replace(data, spare=spare)
    elif covariates is not None:
        raise InputError("The model has no covariates, so leave them out.")
    first_age = emission.lag + 1 if after else 0
    unlabelled = replace(roles, known_states=None)
    return unlabelled.inputs(data, emission.lag, first_age=first_age, earlier=earlier, unseen=True)


def _covariate_table(covariates: Any, roles: Roles, steps: int, count: int) -> pd.DataFrame:
    """The model's covariates from the user's table, which must have rows for ``steps`` of ``count`` sequences."""
    wanted = ", ".join(map(repr, roles.covariates))
    if covariates is None:
        raise InputError(
            f"The model depends on {wanted}, so it needs future covariates: pass covariates (--covariates), "
            f"a table with {counted(steps, 'row')} of them."
        )
    if isinstance(covariates, Sequences):
        covariates = {
            name: covariates.in_input_order(spelled(covariates, name))
            for name in roles.covariates
            if name in covariates.available
        }
    try:
        frame = pd.DataFrame(covariates.to_pandas() if hasattr(covariates, "to_pandas") else covariates)
    except ValueError:
        raise InputError(f"covariates must be a table with the columns {wanted}, and a row per step.") from None
    if len(frame) not in (steps, steps * count):
        each = f", or {steps * count:,} for the sequences in turn" if count > 1 else ""
        raise InputError(f"covariates has {counted(len(frame), 'row')}, but {steps:,} are needed{each}.")
    places = [find_column(name, map(str, frame.columns)) for name in roles.covariates]
    return frame.iloc[:, places].set_axis(roles.covariates, axis=1)
