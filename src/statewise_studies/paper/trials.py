"""Per-class selection for a list of trials, cut into units and put together again."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from statewise.classification.evaluation import Evaluation
from statewise.classification.plan import FitScores, Plan
from statewise_studies.frame.units import Unit

PlanMaker = Callable[[], Plan]  # made when needed, as a plan holds a copy of the data


def trial_units(trials: Sequence[PlanMaker], jobs: int) -> list[Unit]:
    """Whole trials while there are two for every job, else pieces of them."""
    pieces = math.ceil(2 * jobs / len(trials)) if jobs > 1 else 1
    return [partial(_run, trial, piece, pieces) for trial in trials for piece in range(pieces)]


def evaluations(trials: Sequence[PlanMaker], scores: Sequence[list[FitScores]]) -> Iterator[dict[str, Evaluation]]:
    """For each trial, its evaluation under each criterion. `scores` are the outcomes of the units."""
    pieces = len(scores) // len(trials)
    for number, trial in enumerate(trials):
        yield trial().combine(scores[number * pieces : (number + 1) * pieces])


def _run(trial: PlanMaker, piece: int, pieces: int) -> list[FitScores]:
    return trial().run(piece, pieces)
