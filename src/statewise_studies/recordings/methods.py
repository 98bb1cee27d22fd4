"""The ways in which one recording is analysed. Each gives rows of the table of scores."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from statewise.api import discover, fit, select
from statewise.basics.arrays import Integers
from statewise.errors import InputError
from statewise.selection.results import FitResult, Selection
from statewise_studies.frame.trials import Rows
from statewise_studies.recordings.benchmarks import Recording
from statewise_studies.recordings.scores import agreement, least_squares_segments

UNTOLD = "statewise"
BEST_OFFERED = "Best with alternatives"
TOLD_COUNT = "Told the count"
TOLD_ROWS = "Told ten rows of each"
SELECT = "select"
FIT = "fit, told the count"
ROWS_TOLD = 10

Row = dict[str, Any]
Result = Selection[Any] | FitResult[Any]


def scored(method: str, recording: Recording, path: Integers) -> Row:
    """A method's row: how many states its path has, and how well it agrees with the labels."""
    return {"method": method, "n_states": len(np.unique(path)), **agreement(recording.labellings, path)}


def searched(method: str, recording: Recording, search: Callable[..., Result], data: Any) -> tuple[Row, Result | None]:
    """The scores of a search's path through ``data``, and its result. A refusal scores as one regime does."""
    began = time.process_time()
    try:
        found = search(threads=1)
    except InputError as error:
        return scored(method, recording, np.zeros(len(data), np.int64)) | {"refusal": str(error)}, None
    seconds = time.process_time() - began
    row = scored(method, recording, found.model.decode(data))
    row |= {"n_states": found.model.n_states, "seconds": seconds, "regimes": found.model.regimes}
    if isinstance(found, Selection):
        row["verdict"] = found.verdict
    return row, found


def untold(recording: Recording, method: str = UNTOLD) -> tuple[Row, Result | None]:
    """`discover` with no options."""
    return searched(method, recording, partial(discover, recording.rows), recording.rows)


def best_offered(recording: Recording, answer: Row, found: Result | None) -> Row:
    """The best of the answer and its alternatives. The labels choose it, so it is a bound and not a method."""
    rows = [{"method": BEST_OFFERED} | {key: answer[key] for key in ("n_states", "ami", "covering")}]
    if isinstance(found, Selection):
        rows += [scored(BEST_OFFERED, recording, other.model.decode(recording.rows)) for other in found.alternatives]
    return max(rows, key=lambda row: row["ami"])


def told(recording: Recording, rng: np.random.Generator) -> Rows:
    """`discover` with the count, and with a few labels. Its model then decodes the rows without those labels."""
    rows = recording.rows
    with_count = partial(discover, rows, n_states=recording.n_regimes)
    table = pd.DataFrame(rows).add_prefix("x")
    labelled = table.assign(label=few_labels(recording.labellings[0], rng))
    with_labels = partial(discover, labelled, known_states="label")
    told_count, _ = searched(TOLD_COUNT, recording, with_count, rows)
    told_rows, _ = searched(TOLD_ROWS, recording, with_labels, table)
    return [told_count, told_rows]


def few_labels(labels: Integers, rng: np.random.Generator) -> list[str | None]:
    """By row: the regime's name in ten random rows of each regime, and None in all others."""
    names: list[str | None] = [None] * len(labels)
    for regime in np.unique(labels[labels >= 0]):
        for row in rng.permutation(np.flatnonzero(labels == regime))[:ROWS_TOLD]:
            names[row] = f"regime {regime}"
    return names


def plain_hmms(recording: Recording) -> Rows:
    """The rows of `select`, and of `fit` with the labelled count if there is one."""
    rows = recording.rows
    found = [searched(SELECT, recording, partial(select, rows), rows)[0]]
    if recording.n_regimes is not None:
        found.append(searched(FIT, recording, partial(fit, rows, recording.n_regimes), rows)[0])
    return found


def without_a_model(recording: Recording) -> Rows:
    """The rows of a path with no change and, where only changes were marked, of the usual baseline for those."""
    found = [scored("No change", recording, np.zeros(len(recording.rows), np.int64))]
    if recording.n_regimes is None:
        found.append(scored("PELT", recording, least_squares_segments(recording.rows)))
    return found
