"""The search that rows and windows share: Gaussian HMMs of each size, on a few columns of numbers."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import Sequences, placeholder_names
from statewise.discovery.proposers.ladder import Question
from statewise.inference.applied import Applied
from statewise.inference.breakdown import may_lose
from statewise.inference.preparation import prepare
from statewise.inference.starts import clustered_start
from statewise.selection.merge import MergeSearch
from statewise.selection.select import FIRST_MOST_STATES
from statewise.selection.trainers import trainers_for
from statewise.spec import ModelSpec

ROUGH_FOR_PATHS = 3e-4  # the gain per row at which a fit stops; only its path is used
ROWS_PER_STATE = 5  # at least, on average
LEAST_GAIN_SHARE = 0.27  # the share of the largest gain that a regime must add. The fields score alike from 0.25 to 0.3
AUTOREGRESSION = 8  # lags of the rival that has no states


class Sizes(NamedTuple):
    """The path and the score of a Gaussian HMM with each number of states."""

    paths: dict[int, Integers]
    scores: dict[int, float]
    gain: float  # in nats by BIC, of the best size over one state

    @property
    def best_path(self) -> Integers:
        return self.paths[max(self.scores, key=self.scores.__getitem__)]


def gaussian_sizes(values: Floats, offsets: Integers, question: Question, min_stay: float) -> Sizes | None:
    """Each size from two up, scored by how much of the gain it gives. None if no second state can be fitted."""
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    if not varies.any():
        return None
    count = int(varies.sum())
    data = Sequences(values[:, varies], offsets, placeholder_names(count), (None,) * count, finds_missing=False)
    prepared = prepare(data, ModelSpec(emission="gaussian-diag"))
    settings = replace(question.settings, criterion="bic", min_stay=min_stay, threads=1, progress=None)
    trainer = trainers_for(prepared, settings, question.clock, selecting=True)[0]
    wanted = max(min(FIRST_MOST_STATES, len(values) // ROWS_PER_STATE), question.settings.min_states + 1)
    path = MergeSearch(trainer, 1, prepared.most_states(wanted)[0])
    for attempt in range(2):  # from clusters of rows, and of neighbourhoods
        with may_lose():
            path.descend(
                trainer.fit(*clustered_start(trainer, path.most, attempt), rough=ROUGH_FOR_PATHS), ROUGH_FOR_PATHS
            )
    sizes = range(2, path.most + 1)
    if not sizes or not path.fits.keys() >= {1, *sizes}:
        return None
    gains = np.diff([path.score(size) for size in (1, *sizes)])
    scores = np.cumsum(gains / (LEAST_GAIN_SHARE * max(gains.max(), 1)) - 1)
    paths = {}
    for size in sizes:
        fit = path.fits[size]
        paths[size] = Applied(fit.chain, fit.emission, trainer.data, trainer.inputs).path
    return Sizes(paths, dict(zip(sizes, scores.tolist(), strict=True)), float(gains.cumsum().max()))


def autoregression_gain(values: Floats) -> float:
    """The nats that predicting each column from its own past gains, with no states at all."""
    lags = min(AUTOREGRESSION, len(values) // (2 * AUTOREGRESSION))
    total = 0.0
    for column in np.nan_to_num(values).T:
        rows = np.lib.stride_tricks.sliding_window_view(column, lags + 1)
        past = np.column_stack([np.ones(len(rows)), rows[:, :-1]])
        errors = rows[:, -1] - past @ np.linalg.lstsq(past, rows[:, -1])[0]
        if errors.var() > 0:
            total += len(rows) / 2 * np.log(rows[:, -1].var() / errors.var())
    return total
