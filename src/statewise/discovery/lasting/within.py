"""From labelled rows to a model: a small HMM within each regime, and the weight that their evidence deserves."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.clock import Clock
from statewise.basics.threads import parallel_map
from statewise.data.inputs import ages
from statewise.data.scales import sampled_rows
from statewise.emissions import stored
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.nested import NestedApplied, Nesting, regime_path, regime_posteriors, weighted
from statewise.inference.preparation import PreparedData
from statewise.inference.starts import clustered_start
from statewise.model.model import Model
from statewise.selection.criteria import bic
from statewise.selection.heldout import runs_of
from statewise.selection.merge import COARSE, ROUGH, Path
from statewise.selection.trainers import trainers_for
from statewise.spec import ModelSpec, SearchSettings
from statewise.transitions.chain import normalised
from statewise.transitions.matrix import Dense

MOST_ROWS = 8192  # of a regime, to fit its states to
WEIGHTS = 2.0 ** -np.arange(7)
DOUBT = 0.01  # the share of the labels that may be wrong
SURPLUS = 0.1  # nats per row that a path loses by having twice the episodes of the labels


class Nested(NamedTuple):
    model: Model
    path: Integers
    agreement: float  # the share of the rows that it labels as it was told


class Nester:
    """Fits models of one spec within regimes."""

    def __init__(self, prepared: PreparedData, spec: ModelSpec, settings: SearchSettings, clock: Clock) -> None:
        self._settings, own = settings, replace(settings, min_stay=None, threads=1, progress=None, min_states=1)
        self.trainer = trainers_for(prepared.remodelled(spec), own, clock, selecting=True)[0]
        self.trainers: list[Trainer] = []  # of single regimes

    def fitted(self, labels: Integers, most_states: int) -> Nested:
        """Rows with the label -1 are only decoded."""
        trainer, offsets = self.trainer, self.trainer.data.offsets
        trainers = [self.trainer_of(labels == regime) for regime in range(labels.max() + 1)]
        fits = parallel_map(partial(_descended, most_states), trainers, self._settings.threads)
        for _ in range(2 * (len(fits) > 1)):
            fits = parallel_map(partial(_challenged, fits, trainers), range(len(fits)), self._settings.threads)
        emission = trainer.template.with_parameters(np.vstack([fit.emission.parameters for fit in fits]))
        nesting = Nesting([_entered_anywhere(fit) for fit in fits], 1.0)
        upper, known = upper_chain(labels, offsets, self._settings.min_stay or 0), labels >= 0
        evidence = NestedApplied(upper, nesting, emission, trainer.data, trainer.inputs).evidence
        weight = max(WEIGHTS, key=lambda weight: self._score(upper, weighted(evidence, weight), labels))
        path, rebuilt = regime_path(upper, weighted(evidence, weight), offsets), stored.from_plain(emission.to_plain())
        model = Model.of(
            upper, rebuilt, trainer.prepared.schema, trainer.spec, None, replace(nesting, weight=float(weight))
        )
        return Nested(model, path, float(np.mean(path[known] == labels[known])))

    def trainer_of(self, members: np.ndarray) -> Trainer:
        rows = np.flatnonzero(members)
        self.trainers.append(self.trainer.on(runs_of(self.trainer.data, rows[sampled_rows(len(rows), MOST_ROWS)])))
        return self.trainers[-1]

    def _score(self, upper: Dense, evidence: Floats, labels: Integers) -> float:
        """Of the labels, under the probabilities that this evidence gives. Each episode too many counts against it."""
        offsets, known = self.trainer.data.offsets, np.flatnonzero(labels >= 0)
        right = regime_posteriors(upper, evidence, offsets)[known, labels[known]]
        found, given = (
            max(np.flatnonzero(np.diff(path[known])).size, 1)
            for path in (regime_path(upper, evidence, offsets), labels)
        )
        return float(np.log(right + DOUBT).mean() - SURPLUS * max(found / given - 1, 0))


def descent(most_states: int, trainer: Trainer) -> Path:
    path = Path(trainer, 1, trainer.prepared.most_states(most_states)[0])
    path.descend(trainer.fit(*clustered_start(trainer, path.most, 0), rough=COARSE), COARSE)
    return path


def _descended(most_states: int, trainer: Trainer) -> Fit:
    path = descent(most_states, trainer)
    return trainer.resume(path.fits[path.best_size()], rough=ROUGH)


def _challenged(fits: list[Fit], trainers: list[Trainer], regime: int) -> Fit:
    """From a poor optimum, a regime would lose its own rows. So it also sets out from its closest rival's model."""
    trainer, rivals = trainers[regime], [fit for other, fit in enumerate(fits) if other != regime]
    closest = max(rivals, key=lambda fit: trainer.expectation.log_likelihood(*fit[:2]))
    return max(fits[regime], trainer.fit(*closest[:2], rough=ROUGH), key=partial(bic, trainer=trainer))


def upper_chain(labels: Integers, offsets: Integers, least_stay: float) -> Dense:
    """A regime's mean stay is its rows over its episodes. Those that the end of a sequence cut off count as one."""
    count, known = labels.max() + 1, labels >= 0
    moves = (np.diff(labels, prepend=0) != 0) & (ages(offsets) > 0) & known & np.roll(known, 1)
    steps = np.zeros((count, count))
    np.add.at(steps, (np.roll(labels, 1)[moves], labels[moves]), 1)
    rows, lasts = np.bincount(labels[known]), np.append(labels[offsets[1:] - 1], labels[known][-1])
    ends = np.maximum(steps.sum(axis=1) + np.isin(np.arange(count), lasts), 1)
    leaving = (1 / np.maximum(rows / ends, max(least_stay, 2)) * (count > 1))[:, None]
    targets = normalised(steps + 1 / count, ~np.eye(count, dtype=bool) | (count == 1))
    matrix = np.eye(count) * (1 - leaving) + leaving * targets
    return Dense(np.vstack([matrix, rows / rows.sum()]), np.ones((count + 1, count), bool))


def _entered_anywhere(fit: Fit) -> Dense:
    """An episode may begin at any phase of its regime."""
    chain = Dense.approximating(fit.chain, fit.counts)
    return chain.with_rows(np.vstack([chain.rows[:-1], normalised(fit.occupancy[None] + 1, chain.allowed[-1:])]))
