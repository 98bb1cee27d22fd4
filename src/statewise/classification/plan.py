"""The fits that testing a classifier needs: listed once, run in any number of parts, then combined."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.classification.blueprint import Blueprint
from statewise.classification.classes import checked_test_labels, class_priors, encode_labels, log_posteriors
from statewise.classification.evaluation import Evaluation, judge
from statewise.classification.fitting import Recipe, class_notes
from statewise.classification.floors import CONSTANT_REGIONS_NOTE, Floors, rounded
from statewise.classification.observing import prepare_training
from statewise.classification.protocols import Fold
from statewise.classification.scores import FitScores, Scores
from statewise.data.scales import measure
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.spec import Options


@dataclass(frozen=True)
class _Fit:
    """All that a class's model depends on. Folds that agree on this share the model."""

    code: int
    held_out: tuple[int, ...]
    borrowed_scales: tuple[float, ...] | None
    least_sds: tuple[float, ...] | None

    def seed(self, common: int) -> int:
        name = [common, self.code, len(self.held_out), *self.held_out]
        return int(np.random.SeedSequence(name).generate_state(1)[0])


class Plan:
    """One model per class and fold. Under leave-one-out, that is one fit per sequence and one per class.

    With ``own_seeds`` each fit draws its own start values, so that the luck of one seed does not run through
    every fold. Without, each fold is exactly the classifier that its training part would give.
    """

    def __init__(
        self,
        data: Sequences,
        labels: Any,
        folds: Sequence[Fold],
        options: Options,
        criteria: Sequence[str] | None = None,
        own_seeds: bool = True,
        paths: bool = True,
        **keywords: Any,
    ) -> None:
        """``keywords`` are the fields of a `Blueprint`. Without ``paths``, the table of that name stays empty."""
        blueprint, self._own_seeds = Blueprint(**keywords), own_seeds
        self._classes, self._codes = encode_labels(labels, len(data))
        self._observer, self._tested, self._data, options = prepare_training(data, options, blueprint)
        self._recipe = Recipe(options, tuple(criteria or [options.criterion]), blueprint, paths)
        self._floors = Floors(self._data, options, blueprint)
        self._members = [np.flatnonzero(self._codes == code) for code in range(len(self._classes))]
        self._fits, self._used = self._list_fits(folds)
        self._counts = np.array([len(self._members[fit.code]) - len(fit.held_out) for fit in self._fits])
        priors = class_priors(blueprint.priors, self._classes, self._counts[self._used])
        self._priors = np.broadcast_to(priors, self._used.shape)
        self._truth, self._tests = self._classes[self._codes], [fold.test for fold in folds]

    @classmethod
    def of(cls, data: Sequences, labels: Any, folds: Sequence[Fold], options: Options, blueprint: Blueprint) -> Plan:
        """In which each fold is the classifier that its training part would give."""
        return cls(data, labels, folds, options, own_seeds=False, **vars(blueprint))

    @classmethod
    def with_test_set(
        cls, train: Sequences, labels: Any, test: Sequences, test_labels: Any, options: Options, **same: Any
    ) -> Plan:
        """One fold, which trains on all of ``train`` and tests all of ``test``."""
        plan = cls(train, labels, [Fold(np.empty(0, dtype=np.int64), len(train))], options, **same)
        plan._truth = checked_test_labels(test_labels, len(test), plan._classes)
        plan._tested, plan._tests = plan._observer.read(test), [np.arange(len(test))]
        return plan

    @property
    def n_fits(self) -> int:
        return len(self._fits)

    def run(self, part: int = 0, parts: int = 1) -> Scores:
        return self._recipe.map(self._score, range(part, self.n_fits, parts))

    def evaluate(self) -> dict[str, Evaluation]:
        return self.combine([self.run()])

    def combine(self, parts: Sequence[Scores]) -> dict[str, Evaluation]:
        scores = sorted((fit for part in parts for fit in part), key=lambda fit: fit.position)
        if [fit.position for fit in scores] != list(range(self.n_fits)):
            raise ValueError("The parts do not hold each of this plan's fits exactly once.")
        return {criterion: self._evaluation(scores, criterion) for criterion in self._recipe.criteria}

    def log_likelihoods(self, scores: Scores, criterion: str) -> Floats:
        """A row for each tested sequence of each fold in turn, and a column per class."""
        # The scores are sorted by fit and then item, so one number that joins the two can be searched for.
        keys = np.concatenate([fit.position * len(self._tested) + fit.items for fit in scores])
        wanted = self._by_prediction(self._used) * len(self._tested) + np.concatenate(self._tests)[:, None]
        return np.concatenate([fit.log_likelihoods[criterion] for fit in scores])[np.searchsorted(keys, wanted)]

    def _by_prediction(self, by_fold: np.ndarray) -> np.ndarray:
        return by_fold.repeat([len(test) for test in self._tests], axis=0)

    def _list_fits(self, folds: Sequence[Fold]) -> tuple[list[_Fit], Integers]:
        """The distinct fits, and for each fold and class the position of its fit."""
        positions: dict[_Fit, int] = {}
        used = np.empty((len(folds), len(self._classes)), dtype=np.int64)
        needs_scales = cache(self._has_constant_column)
        for row, fold in enumerate(folds):
            if fold.size != len(self._data):
                raise InputError(f"The folds are for {fold.size:,} sequences, not {len(self._data):,}.")
            lost: list[tuple[int, ...]] = [()] * len(self._classes)
            for code in np.unique(self._codes[fold.test]):
                lost[code] = tuple(fold.test[self._codes[fold.test] == code].tolist())
            # A class in which a column never varies borrows that column's spread from the other classes.
            # It must not come from a held-out sequence, so such a class's model depends on the whole fold.
            borrowers = [needs_scales(code, held_out) for code, held_out in enumerate(lost)]
            scales = tuple(measure(self._data.take(fold.train).values).spreads) if any(borrowers) else None
            least_sds = self._least_sds(fold)
            for code, held_out in enumerate(lost):
                fit = _Fit(code, held_out, scales if borrowers[code] else None, least_sds)
                used[row, code] = positions.setdefault(fit, len(positions))
        return list(positions), used

    def _least_sds(self, fold: Fold) -> tuple[float, ...] | None:
        sds = self._floors.least_sds(fold.train) if self._floors.needed else None
        # Under leave-one-out, exact floors would differ in every fold, and no two folds could share a fit.
        return None if sds is None else tuple(rounded(sds) if len(fold.test) == 1 else sds)

    def _has_constant_column(self, code: int, held_out: tuple[int, ...]) -> bool:
        if len(held_out) == len(self._members[code]):
            raise InputError(f"A fold leaves class {self._classes[code].item()!r} nothing to train on.")
        if self._recipe.options.fallback_scales is None:
            return False
        lowest, highest = self._ranges[:, np.setdiff1d(self._members[code], held_out)]
        return not (np.fmin.reduce(lowest) < np.fmax.reduce(highest)).all()

    @cached_property
    def _ranges(self) -> Floats:
        """``(2, sequences, columns)``: lowest and highest values."""
        return np.array([end.reduceat(self._data.values, self._data.offsets[:-1]) for end in (np.fmin, np.fmax)])

    def _score(self, position: int) -> FitScores:
        fit = self._fits[position]
        scales, sds = (None if values is None else np.array(values) for values in (fit.borrowed_scales, fit.least_sds))
        options = self._recipe.options
        seed = fit.seed(options.seed) if self._own_seeds else options.seed
        recipe = replace(self._recipe, options=replace(options, fallback_scales=scales, least_sds=sds, seed=seed))
        training = self._data.take(np.setdiff1d(self._members[fit.code], fit.held_out))
        fitted = recipe.fit(training, self._classes[fit.code].item())
        folds = np.flatnonzero(self._used[:, fit.code] == position)
        items = np.unique(np.concatenate([self._tests[fold] for fold in folds]))
        views = self._observer.views(self._tested.take(items))
        scored = {ensemble: self._observer.class_scores(ensemble, views) for ensemble in set(fitted.models.values())}
        likelihoods = {criterion: scored[ensemble] for criterion, ensemble in fitted.models.items()}
        sizes = {criterion: ensemble[0].n_states for criterion, ensemble in fitted.models.items()}
        costs = fitted.iterations, fitted.passes
        return FitScores(position, items, likelihoods, sizes, *costs, fitted.path, fitted.notes)

    def _evaluation(self, scores: Scores, criterion: str) -> Evaluation:
        items, log_likelihoods = np.concatenate(self._tests), self.log_likelihoods(scores, criterion)
        fits = self._fit_table().assign(
            n_states=[fit.n_states[criterion] for fit in scores],
            iterations=[fit.iterations for fit in scores],
            passes=[fit.passes for fit in scores],
        )
        paths = pd.DataFrame({"fit": fit.position, **row} for fit in scores for row in fit.path)
        return judge(
            criterion=criterion,
            classes=self._classes,
            tests=self._tests,
            names=np.array(self._tested.names)[items] if self._tested.names else items.astype(str),
            truth=self._truth,
            log_likelihoods=log_likelihoods,
            log_posteriors=log_posteriors(log_likelihoods, self._by_prediction(self._priors)),
            fits=fits,
            paths=fits[["fit", "label"]].merge(paths, on="fit") if len(paths) else paths,
            notes=self._notes(scores),
        )

    def _fit_table(self) -> pd.DataFrame:
        first_folds, codes = np.divmod(np.unique(self._used, return_index=True)[1], len(self._classes))
        columns = {"label": self._classes[codes], "fold": first_folds, "n_sequences": self._counts}
        return pd.DataFrame({"fit": np.arange(self.n_fits), **columns})

    def _notes(self, scores: Scores) -> tuple[str, ...]:
        notes = list(dict.fromkeys(self._data.notes + self._tested.notes))
        if self._recipe.blueprint.min_spread is None and any(fit.least_sds for fit in self._fits):
            notes.append(CONSTANT_REGIONS_NOTE)
        labels = [self._classes[fit.code].item() for fit in self._fits]
        by_class = ((labels[fit.position], note) for fit in scores for note in fit.notes)
        return (*notes, *class_notes(by_class))
