"""A model applied to a table in partitions."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.notes import Note, kind_of
from statewise.basics.words import counted
from statewise.data.domains import UNSCORED, unscored
from statewise.errors import InputError
from statewise.inference.baum_welch import scored_rows
from statewise.inference.partitions import PartitionSum
from statewise.model.parts import ModelParts
from statewise.readers.parquet_parts import FILE
from statewise.readers.part_reading import Reading, Rowset
from statewise.readers.partitioned import Partitioned


def log_likelihood(model: ModelParts, table: Partitioned) -> float:
    """The log-likelihood of all rows, summed over the partitions and their seams."""
    return float(_sum(model, table).of(partial(_scored, model))[0])


def n_scored(model: ModelParts, table: Partitioned) -> int:
    """The number of rows that the log-likelihood counts."""
    reading = table.reading
    return round(PartitionSum(table, lambda rows: reading(*rows)).of(partial(_counted, model))[0])


def decoded(model: ModelParts, table: Partitioned) -> Any:
    """A Dask DataFrame of the rows with their states, in which a folder's rows also name their file."""
    import dask
    import dask.dataframe as dd

    from statewise.model.ordered_frame import OrderedFrame

    parts = [*map(dask.delayed(partial(with_file_shown, table.reading)), decoded_parts(model, table))]
    return OrderedFrame(dd.from_delayed(parts, meta=parts[0].iloc[:0].compute(), verify_meta=False).expr)


def decoded_parts(model: ModelParts, table: Partitioned) -> list[Any]:
    """A delayed frame for each partition, decoded with as many of its neighbours' rows as the chain remembers."""
    import dask

    total = _sum(model, table)
    total.at_seams(partial(_scored, model))
    decode = dask.delayed(partial(_decoded, model, table.reading))
    return [decode(*own) for own in zip(total.before(), table.parts, total.after(), strict=True)]


def with_file_shown(reading: Reading, part: pd.DataFrame) -> pd.DataFrame:
    """The rows with their file's name if that is their sequence, under a heading that no other column has."""
    if not reading.by_file:
        return part.drop(columns=FILE, errors="ignore")
    name = "file"
    while name in part:
        name = f"source_{name}"
    files = part[FILE].cat  # shown as text, since each partition has other categories
    return part.assign(**{FILE: files.categories.take(files.codes)}).rename(columns={FILE: name})


def _sum(model: ModelParts, table: Partitioned) -> PartitionSum:
    """What sums a function over the partitions, once the model is known to work on them."""
    roles = model.schema.roles
    if roles.sequences or any(phase.counted_in == "rows" for phase in roles.phases):
        raise InputError("A model with per_sequence, or with a cycle that counts rows, does not work in partitions.")
    if model.has_baseline:
        raise InputError("A model with a baseline does not work in partitions.")
    _warn_as_in_memory(model, table)
    reading = table.reading
    return PartitionSum(table, lambda rows: reading(*rows))


def _warn_as_in_memory(model: ModelParts, table: Partitioned) -> None:
    """Give each warning once, with its first place and its count in all partitions."""
    import dask

    roles = model.schema.roles
    takes_any_number = all(domain.support == "real" for domain in model.emission.domains)
    if takes_any_number and not roles.reads_the_clock and not roles.needs_whole_past:
        return  # there is nothing to warn of, so the pass over all rows is spared
    found = dask.compute(*map(dask.delayed(partial(_warnings, model, table.reading)), table.parts))
    counts = dict(zip(model.columns, np.sum([own for _, own in found], axis=0), strict=True))
    firsts: dict[Any, str] = {}
    for notes, _ in found:
        for note in notes:
            firsts.setdefault(kind_of(note), note)
    for note in firsts.values():
        if isinstance(note, Note) and note.kind == UNSCORED:
            count = counted(int(counts[note.fields["column"]]), "cell")
            note = Note(UNSCORED, **(note.fields | {"count": count}))
        warnings.warn(note, stacklevel=5)


def _warnings(model: ModelParts, reading: Reading, part: Rowset) -> tuple[list[str], Integers]:
    """The warnings on one partition, and each column's number of unscored cells."""
    rows = model.read_cells(reading(*part))
    return model.warnings_on(rows), unscored(rows).sum(axis=0)


def _scored(model: ModelParts, rows: Any) -> Floats:
    return np.array([model.applied_to(rows).log_likelihood()])


def _counted(model: ModelParts, rows: Any) -> Floats:
    applied = model.applied_to(rows)
    return np.array([scored_rows(applied.emission, applied.inputs)], float)


def _decoded(
    model: ModelParts, reading: Reading, before: Rowset | None, part: Rowset, after: Rowset | None
) -> pd.DataFrame:
    """A partition's rows with their ``state`` and ``probability``, given the rows just before and after it."""
    applied = model.applied_to(reading(*Rowset.joined([before, part, after])))
    rows = np.arange(len(part.frame)) + (0 if before is None else len(before.frame))
    states = applied.path[rows]
    names = np.array(model.labels.tolist())
    inputs = part.frame.rename(columns={name: f"input_{name}" for name in ("state", "probability")})
    return inputs.assign(state=names[states], probability=applied.by_state(applied.posteriors)[rows, states])
