"""A study as a list of units of work: any cut into jobs gathers to the same tables."""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from statewise.basics.output import PathLike, atomic_path
from statewise_studies.frame.case import Case

Rows = list[dict[str, Any]]
Tables = dict[str, Rows]
Unit = Callable[[], Any]  # returns `Tables`, unless the study has a `gather` of its own
Files = Mapping[str, pd.DataFrame | Callable[[Path], object]]  # by file name: a table, or what writes the file


def run_units(units: Sequence[Unit], part: int, parts: int, path: PathLike) -> None:
    """Run every `parts`-th unit, from number `part`, counting from 0."""
    keep({index: units[index]() for index in range(part, len(units), parts)}, path)


def outcomes_in(paths: Iterable[PathLike]) -> list[Any]:
    """What the units returned, in their order."""
    outcomes = {index: outcome for path in paths for index, outcome in kept(path).items()}
    return [outcomes[index] for index in sorted(outcomes)]


def stacked(case: Case, outcomes: Iterable[Tables]) -> dict[str, pd.DataFrame]:
    """The rows that the units gave under each name, as NAME.csv."""
    tables: Tables = defaultdict(list)
    for outcome in outcomes:
        for name, rows in outcome.items():
            tables[name] += rows
    return {f"{name}.csv": pd.DataFrame(rows) for name, rows in tables.items()}


def with_example(case: Case, outcomes: Sequence[dict[str, Any]]) -> Files:
    """As `stacked`, for units that also give a model under "example". The first is saved."""
    models = [outcome.pop("example") for outcome in outcomes]
    return {**stacked(case, outcomes), "example_model.json": models[0].save}


def tagged(rows: Iterable[Mapping[Any, Any]], **tags: Any) -> Rows:
    return [{**tags, **row} for row in rows]


def keep(value: Any, path: PathLike) -> None:
    """For a later job of the same run."""
    with atomic_path(path) as temporary:
        temporary.write_bytes(pickle.dumps(value))


def kept(path: PathLike) -> Any:
    return pickle.loads(Path(path).read_bytes())
