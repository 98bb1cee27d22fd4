"""A model applied to a table in partitions."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.errors import InputError
from statewise.inference.partitions import PartitionSum
from statewise.model.parts import ModelParts
from statewise.readers.partitioned import Partitioned, Reading


def log_likelihood(model: ModelParts, table: Partitioned) -> float:
    return float(_sum(model, table).of(partial(_scored, model))[0])


def decoded(model: ModelParts, table: Partitioned) -> Any:
    """A Dask DataFrame. Each partition is decoded with as many of its neighbours' rows as the chain remembers."""
    import dask
    import dask.dataframe as dd

    total = _sum(model, table)
    total.at_seams(partial(_scored, model))
    decode = dask.delayed(partial(_decoded, model, table.reading))
    parts = [decode(*own) for own in zip(total.before(), table.parts, total.after(), strict=True)]
    return dd.from_delayed(
        parts, meta=_decoded(model, table.reading, None, total.ends[0][0], None)[:0], verify_meta=False
    )


def _sum(model: ModelParts, table: Partitioned) -> PartitionSum:
    roles = model.schema.roles
    if roles.sequences or any(phase.counted_in == "rows" for phase in roles.phases):
        raise InputError("A model with per_sequence, or with a cycle that counts rows, does not work in partitions.")
    return PartitionSum(table, table.reading)


def _scored(model: ModelParts, rows: Any) -> Floats:
    return np.array([model.applied_to(rows).log_likelihood()])


def _decoded(
    model: ModelParts, reading: Reading, before: pd.DataFrame | None, part: pd.DataFrame, after: pd.DataFrame | None
) -> pd.DataFrame:
    applied, first = model.applied_to(reading(pd.concat([before, part, after]))), 0 if before is None else len(before)
    rows = np.arange(first, first + len(part))
    states, part = applied.path[rows], part.rename(columns={name: f"input_{name}" for name in ("state", "probability")})
    names = np.array(model.labels.tolist())
    return part.assign(state=names[states], probability=applied.by_state(applied.posteriors)[rows, states])
