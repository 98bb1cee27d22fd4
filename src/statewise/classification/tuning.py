"""Choosing a classifier's settings and its temperature, by cross-validation inside its training data.

An HMM takes rows as more independent than they are, so its log-likelihoods exaggerate the evidence. One temperature,
fitted to the scores of items that their models never saw, makes the probabilities honest.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.classification.classifier_spec import ClassifierSpec, Progress
from statewise.classification.folds import Fold, k_fold
from statewise.classification.items import Items
from statewise.classification.labels import class_priors, encode_labels, log_posteriors
from statewise.classification.plan import Plan
from statewise.classification.trained import Tuning
from statewise.classification.tuning_grid import ENSEMBLE, Candidate, Tunable, search_space, with_choice
from statewise.errors import InputError

INNER_FOLDS = 5
IMAGE_FOLDS = 3  # an image is a long sequence, and its fits are costly
WANTED_PREDICTIONS = 200  # fewer items than this are dealt into folds several times
MOST_REPEATS = 3
LEAST_BRIER_GAIN = 0.01  # as a share of the score; by convention, a smaller gain is no reason to move
WINNERS_LUCK = 0.2  # an ensemble may trail by this share, since the best of many single models was partly lucky
MOST_TUNING_ROUNDS = 3
_OCTAVES = 24  # temperatures run from 1 to 2 to this power
_HALVINGS = 16  # of that range, in the search for a temperature


class Validation(NamedTuple):
    """How well one choice of keywords did in cross-validation, at its own best temperature."""

    accuracy: float
    brier: float
    temperature: float


class HeldOut(NamedTuple):
    """The scores of items under models that never saw them, with their true classes."""

    log_likelihoods: Floats  # (predictions, classes)
    truth: Integers
    priors: Floats
    n_items: int  # distinct ones

    def probabilities(self, temperature: float) -> Floats:
        return np.exp(log_posteriors(self.log_likelihoods / temperature, self.priors))

    def accuracy(self, temperature: float) -> float:
        return float((self.probabilities(temperature).argmax(axis=1) == self.truth).mean())

    def temperature(self) -> float:
        """The temperature at which the mean confidence equals the accuracy.

        Maximum likelihood would instead let one wild item make every other answer timid.
        """
        # By the rule of succession, since n right answers do not prove that the next will be right.
        expected = (self.accuracy(1.0) * self.n_items + 1) / (self.n_items + 2)
        low, high = 0.0, float(_OCTAVES)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            if self.probabilities(2**middle).max(axis=1).mean() > expected:
                low = middle
            else:
                high = middle
        return 2**low

    def brier(self, temperature: float) -> float:
        """The mean squared error of the probabilities. Unlike the accuracy, it also rewards a wide margin."""
        errors = self.probabilities(temperature)
        errors[np.arange(len(errors)), self.truth] -= 1
        return float((errors**2).sum(axis=1).mean())


def tune_or_calibrate(
    keywords: Mapping[str, Any], items: Items, labels: np.ndarray, progress: Progress
) -> tuple[ClassifierSpec, float, Tuning | None]:
    """The step that a plan takes in each fold, before it fits the fold's classes."""
    if keywords["tune"]:
        tuning, temperature = tune(keywords, items, labels, progress)
        return ClassifierSpec.of({**keywords, **tuning.keywords}, progress), temperature, tuning
    spec = ClassifierSpec.of(keywords, progress)
    spec.search.report("Calibrating by cross-validation")
    return spec, validate(keywords, items, labels).temperature, None


def validate(keywords: Mapping[str, Any], items: Items, labels: np.ndarray) -> Validation:
    """How a classifier with these keywords does on the items that it did not train on."""
    spec = replace(ClassifierSpec.of(keywords), paths=False)
    classes, codes = encode_labels(labels)
    folds = _inner_folds(labels, IMAGE_FOLDS if spec.features else INNER_FOLDS, spec.search.seed)
    plan = Plan(spec, items, labels, folds)
    scores = plan.log_likelihoods(plan.run(), spec.search.criterion)
    truth = codes[np.concatenate([fold.test for fold in folds])]
    priors = class_priors(spec.priors, classes, np.bincount(codes))
    held_out = HeldOut(scores, truth, priors, len(labels))
    temperature = held_out.temperature()
    return Validation(held_out.accuracy(temperature), held_out.brier(temperature), temperature)


def tune(keywords: Mapping[str, Any], items: Items, labels: np.ndarray, progress: Progress) -> tuple[Tuning, float]:
    """Change one setting at a time while that lowers the Brier score. Also returns the winner's temperature."""
    base, tunables = search_space(keywords, items)
    tuner = _Tuner({**keywords, **base}, items, labels, progress)
    choice = {tunable.name: tunable.start for tunable in tunables}
    # An ensemble costs as much as its members, so single models settle all else first.
    singles = [tunable for tunable in tunables if tunable is not ENSEMBLE]
    for _ in range(MOST_TUNING_ROUNDS):
        before = choice
        for tunable in singles:
            choice = tuner.along(tunable, choice)
        if choice == before:
            break
    if ENSEMBLE in tunables:
        together = {**choice, ENSEMBLE.name: ENSEMBLE.values[-1]}
        if tuner.brier(together) < (1 + WINNERS_LUCK) * tuner.brier(choice):
            choice = together
    winner = tuner.outcome(choice)
    if isinstance(winner, InputError):
        raise winner
    changes = {**base, **with_choice(keywords, choice), "calibrate": True}
    return Tuning(changes, tuner.table(choice)), winner.temperature


class _Tuner:
    """The candidates that tuning has tried, each of which is validated once."""

    def __init__(self, keywords: Mapping[str, Any], items: Items, labels: np.ndarray, progress: Progress) -> None:
        self._keywords = keywords
        self._items = items
        self._labels = labels
        self._progress = progress
        self._tried: dict[tuple[tuple[str, Any], ...], Validation | InputError] = {}

    def outcome(self, choice: Candidate) -> Validation | InputError:
        """The candidate's validation, or the error that rules it out."""
        key = tuple(choice.items())
        if key not in self._tried:
            if self._progress:
                self._progress(f"Tuning: trying candidate {len(self._tried) + 1}")
            try:
                candidate = {**self._keywords, **with_choice(self._keywords, choice)}
                self._tried[key] = validate(candidate, self._items, self._labels)
            except InputError as error:  # such as more states than rows, or a window larger than an image
                self._tried[key] = error
        return self._tried[key]

    def along(self, tunable: Tunable, choice: Candidate) -> Candidate:
        """Move to the best of the nearby values, until none is better."""
        while True:
            near = tunable.values  # from a choice that is ruled out, any value may be tried
            if self.brier(choice) < np.inf:
                here = tunable.values.index(choice[tunable.name])
                near = near[max(here - tunable.reach, 0) : here + tunable.reach + 1]
            best = min(({**choice, tunable.name: value} for value in near), key=self.brier)
            if not self.brier(best) < (1 - LEAST_BRIER_GAIN) * self.brier(choice):
                return choice
            choice = best

    def table(self, chosen: Candidate) -> pd.DataFrame:
        """A row for each candidate that could be validated, in the order tried."""
        rows = []
        for key, outcome in self._tried.items():
            if isinstance(outcome, Validation):
                row = {name: ",".join(map(str, value)) if isinstance(value, tuple) else value for name, value in key}
                rows.append(row | {"accuracy": outcome.accuracy, "brier": outcome.brier, "chosen": dict(key) == chosen})
        return pd.DataFrame(rows)

    def brier(self, choice: Candidate) -> float:
        outcome = self.outcome(choice)
        return outcome.brier if isinstance(outcome, Validation) else np.inf


def _inner_folds(labels: np.ndarray, count: int, seed: int) -> list[Fold]:
    repeats = min(math.ceil(WANTED_PREDICTIONS / len(labels)), MOST_REPEATS)
    try:
        return [fold for again in range(repeats) for fold in k_fold(labels, min(count, len(labels)), seed + again)]
    except InputError as error:
        raise InputError(f"tune and calibrate hold out some of the training data. {error}") from None
