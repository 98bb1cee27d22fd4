"""Testing a classifier that tunes or calibrates itself: each fold does so afresh, on its training part alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.classification.blueprint import Progress
from statewise.classification.evaluation import Evaluation, judge
from statewise.classification.training import train


class Trial(NamedTuple):
    training: Any
    labels: np.ndarray
    tested: Any
    items: Integers  # the positions of the tested items, among all that any trial tests


class Outcome(NamedTuple):
    fold: int
    names: tuple[str, ...] | None
    log_likelihoods: Floats
    log_posteriors: Floats
    fits: pd.DataFrame
    tuning: pd.DataFrame | None
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class NestedPlan:
    """Like a `Plan`, it runs in any number of parts. A part is a share of the folds."""

    keywords: Mapping[str, Any]
    trials: Sequence[Trial]
    truth: np.ndarray
    progress: Progress = None

    def run(self, part: int = 0, parts: int = 1) -> list[Outcome]:
        return [self._outcome(fold) for fold in range(part, len(self.trials), parts)]

    def evaluate(self) -> dict[str, Evaluation]:
        return self.combine([self.run()])

    def combine(self, parts: Sequence[list[Outcome]]) -> dict[str, Evaluation]:
        outcomes = sorted((outcome for part in parts for outcome in part), key=lambda outcome: outcome.fold)
        if [outcome.fold for outcome in outcomes] != list(range(len(self.trials))):
            raise ValueError("The parts do not hold each of this plan's folds exactly once.")
        tests = [trial.items for trial in self.trials]
        names = [outcome.names or test.astype(str) for outcome, test in zip(outcomes, tests, strict=True)]
        fits = pd.concat([outcome.fits for outcome in outcomes], ignore_index=True).rename_axis("fit").reset_index()
        tunings = [outcome.tuning for outcome in outcomes if outcome.tuning is not None]
        evaluation = judge(
            criterion=self.keywords["criterion"],
            classes=np.unique(self.trials[0].labels),
            tests=tests,
            names=np.concatenate(names),
            truth=self.truth,
            log_likelihoods=np.vstack([outcome.log_likelihoods for outcome in outcomes]),
            log_posteriors=np.vstack([outcome.log_posteriors for outcome in outcomes]),
            fits=fits,
            paths=fits[["fit", "label", "n_states"]],
            notes=tuple(dict.fromkeys(note for outcome in outcomes for note in outcome.notes)),
            tuning=pd.concat(tunings, ignore_index=True) if tunings else None,
        )
        return {evaluation.criterion: evaluation}

    def _outcome(self, fold: int) -> Outcome:
        def report(status: str) -> None:
            if self.progress:
                self.progress(f"Fold {fold + 1:,} of {len(self.trials):,}. {status}")

        trial, threads = self.trials[fold], self.keywords["threads"]
        trained = train(self.keywords, trial.training, trial.labels, report)
        tested = trained.read(trial.tested, threads)
        scores = trained.log_likelihoods(tested, threads)
        fits = {
            "label": trained.classes,
            "fold": fold,
            "n_sequences": np.unique(trial.labels, return_counts=True)[1],
            "n_states": [models[0].n_states for models in trained.ensembles],
        }
        tuning = trained.tuning and trained.tuning.table.assign(fold=fold)[["fold", *trained.tuning.table]]
        notes = trained.notes + tested.notes
        return Outcome(fold, tested.names, scores, trained.log_posteriors(scores), pd.DataFrame(fits), tuning, notes)
