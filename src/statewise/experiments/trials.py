"""Per-class selection for a list of trials, cut into jobs and put together again."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

from statewise.classification.evaluation import Evaluation
from statewise.classification.plan import Plan
from statewise.classification.scores import Scores
from statewise.io.output import PathLike

Trial = Callable[[], Plan]  # made when needed, as a plan holds a copy of the data


def run_trials(trials: Sequence[Trial], part: int, parts: int, folder: PathLike) -> None:
    """Whole trials while there are two for every job, else pieces of them. `part` counts from 0."""
    pieces = _pieces(len(trials), parts)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for trial, piece in list(product(range(len(trials)), range(pieces)))[part::parts]:
        trials[trial]().run(piece, pieces).save(Path(folder, f"{trial}-{piece}.npz"))


def evaluate_trials(trials: Sequence[Trial], folders: Sequence[PathLike]) -> Iterator[dict[str, Evaluation]]:
    """For each trial, its evaluation under each criterion."""
    files = {file.stem: file for folder in folders for file in Path(folder).glob("*.npz")}
    pieces = range(_pieces(len(trials), len(folders)))
    for number, trial in enumerate(trials):
        yield trial().combine([Scores.load(files[f"{number}-{piece}"]) for piece in pieces])


def _pieces(trials: int, parts: int) -> int:
    return math.ceil(2 * parts / trials) if parts > 1 else 1
