"""A study as a list of trials, each of which gives rows of tables. Any cut into jobs gathers to the same tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from statewise.basics.output import PathLike
from statewise_studies.frame.plain_files import read_json, write_json

Rows = list[dict[str, Any]]
Tables = dict[str, Rows]
Replicate = Callable[[], Mapping[str, Any]]  # one trial. It gives `Tables`, and perhaps a model as "example"


def run_trials(trials: Sequence[Replicate], part: int, parts: int, path: PathLike) -> None:
    """Every `parts`-th trial, from number `part`, counting from 0. Only the first trial's example is kept."""
    outcomes = [{**trials[index](), "index": index} for index in range(part, len(trials), parts)]
    write_json(path, [outcome | {"example": None} if outcome["index"] else outcome for outcome in outcomes])


def outcomes_in(paths: Iterable[PathLike]) -> list[dict[str, Any]]:
    return sorted((outcome for path in paths for outcome in read_json(path)), key=lambda outcome: outcome["index"])


def stacked(outcomes: Iterable[Tables], table: str) -> pd.DataFrame:
    return pd.DataFrame([row for outcome in outcomes for row in outcome.get(table, ())])


def tagged(rows: Iterable[Mapping[Any, Any]], **tags: Any) -> Rows:
    return [{**tags, **row} for row in rows]
