"""A study as a list of trials, each of which gives rows of tables.

The tables are the same however the trials are shared among jobs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from statewise.basics.output import PathLike
from statewise_studies.frame.plain_files import read_json, write_json

Rows = list[dict[str, Any]]
Tables = dict[str, Rows]
Trial = Callable[[], Mapping[str, Any]]  # it gives `Tables`, and perhaps a model as "example"


def run_trials(trials: Sequence[Trial], part: int, parts: int, path: PathLike) -> None:
    """Runs every `parts`-th trial from number `part`, counting from 0, and writes their outcomes as JSON."""
    outcomes = []
    for index in range(part, len(trials), parts):
        outcome = {**trials[index](), "index": index}
        if index > 0:
            outcome["example"] = None  # only the first trial's model is kept
        outcomes.append(outcome)
    write_json(path, outcomes)


def outcomes_in(paths: Iterable[PathLike]) -> list[dict[str, Any]]:
    """The outcomes that `run_trials` wrote to these files, in the order of the trials."""
    return sorted((outcome for path in paths for outcome in read_json(path)), key=lambda outcome: outcome["index"])


def stacked(outcomes: Iterable[Tables], table: str) -> pd.DataFrame:
    """One table, with the rows that each outcome has for it."""
    return pd.DataFrame([row for outcome in outcomes for row in outcome.get(table, ())])


def tagged(rows: Iterable[Mapping[Any, Any]], **tags: Any) -> Rows:
    """The rows, each with the tags as its first columns."""
    return [{**tags, **row} for row in rows]
