"""A classifier for each fold: the fits are listed once, made in any number of parts, then scored and judged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.classification.class_fits import ClassFit, FoldSetup, class_notes
from statewise.classification.classifier_spec import ClassifierSpec, Progress
from statewise.classification.evaluation import Evaluation, predictions_and_notes
from statewise.classification.folds import Fold, training_counts
from statewise.classification.items import Items
from statewise.classification.labels import checked_test_labels, class_priors, encode_labels, labels_of, log_posteriors
from statewise.classification.observer import Observer
from statewise.classification.trained import Trained, Tuning
from statewise.classification.training import Result, Training

# From a fold's training items and their labels to its spec, its temperature and any tuning.
NestedStep: TypeAlias = Callable[[Items, np.ndarray, Progress], tuple[ClassifierSpec, float, Tuning | None]]


class FitScores(NamedTuple):
    """One fit's log-likelihoods for the items that it is tested on.

    They are plain values, as making tables for each of thousands of small fits would cost as much as the fits.
    """

    fit: ClassFit  # without its models
    n_states: dict[str, int]  # by criterion
    items: Integers  # sorted; those that were scored
    log_likelihoods: dict[str, Floats]  # by criterion
    names: tuple[str, ...] | None  # of all the items that any fold tests
    notes: tuple[str, ...]  # from reading them


class Plan:
    """The fits that a classifier or its test needs: one per class and fold, less those that folds can share.

    Under leave-one-out, that is one fit per sequence and one per class.

    Unless the spec asks for ``own_seeds``, each fold is exactly the classifier that its training part would give.
    """

    def __init__(
        self,
        spec: ClassifierSpec,
        items: Any,
        labels: Any,
        folds: Sequence[Fold] | None = None,
        test: tuple[Any, Any] | None = None,
        nested_step: NestedStep | None = None,
    ) -> None:
        """Without ``folds`` there is one, which trains on all items. It tests the items and labels in ``test``."""
        self._spec = spec
        self._nested_step = nested_step
        self._items = Items.of(items, spec.features, spec.search.threads, tuning=spec.tune)
        extracted = self._items.extracted(spec.features)
        self.classes, self._codes = encode_labels(labels_of(extracted.data, labels), len(extracted.data))
        self._folds = folds or [Fold.training_on_all(len(self._codes))]
        self._counts = training_counts(self._folds, self.classes, self._codes)
        self._priors = np.broadcast_to(class_priors(spec.priors, self.classes, self._counts), self._counts.shape)

        tested = self._items
        self._truth = self.classes[self._codes]
        self._tests = [fold.test for fold in self._folds]
        if test is not None:
            tested = test[0]
            self._truth = checked_test_labels(test[1], len(test[0]), self.classes)
            self._tests = [np.arange(len(self._truth))]
        self._read_tested = lru_cache(1)(partial(Observer.read, given=tested, threads=spec.search.threads))

        if nested_step:  # each fold settles its own keywords, so folds share no fits
            self.fits_of_folds = np.arange(self._counts.size).reshape(self._counts.shape)
        else:
            self._shared = Training(spec, extracted, self.classes, self._codes, self._folds)
            self.fits_of_folds = self._shared.fits_of_folds
            if folds or test:
                self._read_tested(self._shared.setup.observer)  # so that a bad item is refused before any work
        first_uses = np.unique(self.fits_of_folds, return_index=True)[1]
        self._first_folds, self._fit_codes = np.divmod(first_uses, len(self.classes))
        self.n_fits = len(first_uses)

    def select_models(self, part: int = 0, parts: int = 1) -> list[ClassFit]:
        """Make the fits of one ``part`` of so many ``parts``, and return them with their models."""
        return self._fit_part(part, parts, then=lambda fit: fit)

    def run(self, part: int = 0, parts: int = 1) -> list[FitScores]:
        """Make and score the fits of one ``part``. Each model is dropped once it is scored, to save memory."""
        return self._fit_part(part, parts, then=self.score)

    def evaluate(self) -> dict[str, Evaluation]:
        """Run the whole plan, and return an evaluation for each criterion."""
        return self.combine([self.run()])

    def classifier(self, fits: Iterable[ClassFit], fold: int = 0, criterion: str | None = None) -> Trained:
        """One fold's classifier. ``fits`` must include those at the positions ``fits_of_folds[fold]``."""
        by_position = {fit.position: fit for fit in fits}
        own = [by_position[position] for position in self.fits_of_folds[fold]]
        ensembles = [fit.models[criterion or self._spec.search.criterion] for fit in own]
        observer, notes, temperature, tuning = self._setup(own[0])
        notes += self._class_notes(own)
        return Trained(self.classes, self._priors[fold].copy(), ensembles, observer, notes, temperature, tuning)

    def score(self, fit: ClassFit) -> FitScores:
        """The fit's scores on the test items of every fold that uses it."""
        folds = np.flatnonzero(self.fits_of_folds[:, self._fit_codes[fit.position]] == fit.position)
        items = np.unique(np.concatenate([self._tests[fold] for fold in folds]))
        observer = self._setup(fit).observer
        tested = self._read_tested(observer)
        views = observer.views(tested.take(items))
        scored = {ensemble: observer.class_scores(ensemble, views) for ensemble in set(fit.models.values())}
        likelihoods = {criterion: scored[ensemble] for criterion, ensemble in fit.models.items()}
        sizes = {criterion: ensemble[0].n_states for criterion, ensemble in fit.models.items()}
        return FitScores(fit._replace(models={}), sizes, items, likelihoods, tested.names, tested.notes)

    def combine(self, parts: Iterable[Iterable[FitScores]]) -> dict[str, Evaluation]:
        """An evaluation for each criterion, from the results of `run` for all parts."""
        scores = sorted((score for part in parts for score in part), key=lambda score: score.fit.position)
        if [score.fit.position for score in scores] != list(range(self.n_fits)):
            raise ValueError("The parts do not hold each of this plan's fits exactly once.")
        return {criterion: self._evaluation(scores, criterion) for criterion in self._spec.criteria}

    def log_likelihoods(self, scores: Sequence[FitScores], criterion: str) -> Floats:
        """The scores as a matrix, with a row for each tested item of each fold in turn, and a column per class."""
        # The scores are sorted by fit and then item, so one number that joins the two can be searched for.
        keys = np.concatenate([score.fit.position * len(self._truth) + score.items for score in scores])
        wanted = self._by_prediction(self.fits_of_folds) * len(self._truth) + np.concatenate(self._tests)[:, None]
        return np.concatenate([score.log_likelihoods[criterion] for score in scores])[np.searchsorted(keys, wanted)]

    def _fit_part(self, part: int, parts: int, then: Callable[[ClassFit], Result]) -> list[Result]:
        """The result of ``then`` for each fit of a part, which is a share of the fits or, if nested, of the folds."""
        if self._nested_step is None:
            return self._shared.fit_each(range(part, self.n_fits, parts), then)
        folds = range(part, len(self._folds), parts)
        return [then(fit) for fold in folds for fit in self._fit_nested(fold, self._nested_step)]

    def _fit_nested(self, number: int, step: NestedStep) -> list[ClassFit]:
        """One fold's fits, after the ``step`` that tunes or calibrates. Both see the fold's training part alone."""
        fold = self._folds[number]
        positions = self.fits_of_folds[number].tolist()
        items = self._items.take(fold.train) if len(fold.test) else self._items
        codes = self._codes[fold.train]
        prefix = f"Fold {number + 1:,} of {len(self._folds):,}. " if len(self._folds) > 1 else ""
        spec, temperature, tuning = step(items, self.classes[codes], lambda s: self._spec.search.report(prefix + s))
        everything = [Fold.training_on_all(len(codes))]
        training = Training(spec, items.extracted(spec.features), self.classes, codes, everything)
        setup = training.setup._replace(temperature=temperature, tuning=tuning)
        return training.fit_each(
            range(len(positions)), lambda fit: fit._replace(position=positions[fit.position], setup=setup)
        )

    def _setup(self, fit: ClassFit) -> FoldSetup:
        return fit.setup or self._shared.setup

    def _by_prediction(self, by_fold: Any) -> np.ndarray:
        """Each fold's row, repeated for every item that the fold tests."""
        return np.repeat(by_fold, [len(test) for test in self._tests], axis=0)

    def _class_notes(self, fits: Iterable[ClassFit]) -> tuple[str, ...]:
        labels = self.classes[self._fit_codes].tolist()
        return class_notes((labels[fit.position], note) for fit in fits for note in fit.notes)

    def _evaluation(self, scores: Sequence[FitScores], criterion: str) -> Evaluation:
        setups = [self._setup(scores[position].fit) for position in self.fits_of_folds[:, 0]]
        log_likelihoods = self.log_likelihoods(scores, criterion)
        tempered = log_likelihoods / self._by_prediction([[setup.temperature] for setup in setups])
        posteriors = log_posteriors(tempered, self._by_prediction(self._priors))
        predictions, notes = predictions_and_notes(
            self.classes, self._tests, scores[0].names, self._truth, log_likelihoods, posteriors
        )
        notes += [note for setup in setups for note in setup.notes]
        notes += [note for score in scores for note in score.notes]
        fits, paths = self._fits_and_paths(scores, criterion)
        tunings = {fold: setup.tuning.table for fold, setup in enumerate(setups) if setup.tuning}
        tuning = None
        if tunings:
            tuning = pd.concat(tunings, names=["fold"]).reset_index("fold").reset_index(drop=True)
        return Evaluation(
            criterion=criterion,
            classes=tuple(np.union1d(self.classes, self._truth).tolist()),
            predictions=predictions,
            fits=fits,
            paths=paths,
            n_tested=len(np.unique(np.concatenate(self._tests))),
            notes=(*dict.fromkeys(notes), *self._class_notes(score.fit for score in scores)),
            log_likelihoods=log_likelihoods,
            tuning=tuning,
        )

    def _fits_and_paths(self, scores: Sequence[FitScores], criterion: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The tables ``fits`` and ``paths`` of an `Evaluation`."""
        fits = pd.DataFrame(
            {
                "fit": np.arange(self.n_fits),
                "label": self.classes[self._fit_codes],
                "fold": self._first_folds,
                "n_sequences": self._counts[self._first_folds, self._fit_codes],
                "n_states": [score.n_states[criterion] for score in scores],
                "iterations": [score.fit.iterations for score in scores],
                "passes": [score.fit.passes for score in scores],
            }
        )
        if self._nested_step:  # the folds' settings differ, so their paths cannot be compared
            return fits, fits[["fit", "label", "n_states"]]
        paths = pd.DataFrame({"fit": score.fit.position, **row} for score in scores for row in score.fit.path)
        if len(paths):
            paths = fits[["fit", "label"]].merge(paths, on="fit")
        return fits, paths
