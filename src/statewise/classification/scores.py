"""What a part of a plan's fits leaves behind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from statewise.io.output import PathLike, atomic_path


@dataclass(frozen=True, eq=False)
class Scores:
    """Tables whose column ``fit`` is a position in the plan's list of fits."""

    likelihoods: pd.DataFrame  # fit, criterion, item, log_likelihood
    fits: pd.DataFrame  # fit, criterion, n_states, iterations, passes
    paths: pd.DataFrame  # fit, and the selection's table
    notes: pd.DataFrame  # fit, note

    @classmethod
    def join(cls, parts: Sequence[Scores]) -> Scores:
        """One set of tables in the order of the fits, however the work was cut."""
        return cls(*(_stacked([getattr(part, table.name) for part in parts]) for table in fields(cls)))

    def save(self, path: PathLike) -> None:
        """As NumPy's ``.npz``, an array a column."""
        arrays = {
            f"{table.name}/{name}": column.to_numpy(dtype=str if column.dtype.kind == "O" else None)
            for table in fields(self)
            for name, column in getattr(self, table.name).items()
        }
        with atomic_path(path) as temporary, temporary.open("wb") as stream:
            np.savez_compressed(stream, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> Scores:
        tables: dict[str, dict[str, np.ndarray]] = {table.name: {} for table in fields(cls)}
        with np.load(path) as arrays:
            for key in arrays:
                table, _, column = key.partition("/")
                tables[table][column] = arrays[key]
        return cls(*map(pd.DataFrame, tables.values()))


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    if not filled:
        return pd.DataFrame({"fit": np.empty(0, dtype=np.int64)})
    return pd.concat(filled).sort_values("fit", kind="stable", ignore_index=True)
