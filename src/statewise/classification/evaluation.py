"""The outcome of testing a classifier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers

_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A classifier's predictions for held-out items, and the fits behind them.

    In ``predictions``, ``probability`` is the predicted class's posterior, and ``margin`` its lead over the next in
    nats.
    """

    criterion: str
    classes: tuple[Any, ...]
    predictions: pd.DataFrame  # fold, name, label, predicted, correct, probability, margin
    fits: pd.DataFrame  # fit, label, fold, n_sequences, n_states, iterations, passes
    paths: pd.DataFrame  # fit, label, and the selection's table
    n_tested: int  # distinct sequences
    notes: tuple[str, ...]
    log_likelihoods: Floats  # (predictions, training classes in sorted order)
    tuning: pd.DataFrame | None = None  # fold, and each fold's table of candidates

    def __repr__(self) -> str:
        low, high = self.interval
        return f"Evaluation({self.accuracy:.1%} of {self.n_tested:,}; 95% interval {low:.1%} to {high:.1%})"

    @property
    def accuracy(self) -> float:
        return float(self.predictions["correct"].mean())

    @property
    def confidence(self) -> float:
        """The mean probability of the predicted class. If probabilities are honest, it is near the accuracy."""
        return float(self.predictions["probability"].mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. A sequence that several folds test counts as one trial."""
        share = self.accuracy
        weight = _Z_95**2 / self.n_tested
        centre = (share + weight / 2) / (1 + weight)
        half = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
        return max(0.0, float(centre - half)), min(1.0, float(centre + half))

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts, with a row for each true class and a column for each predicted one."""
        counts = pd.crosstab(self.predictions["label"], self.predictions["predicted"])
        return counts.reindex(index=list(self.classes), columns=list(self.classes), fill_value=0)

    @property
    def sizes(self) -> pd.Series:
        """Each class's median number of states over its fits."""
        return self.fits.groupby("label")["n_states"].quantile(0.5, interpolation="lower")


def predictions_and_notes(
    classes: np.ndarray,
    tests: Sequence[Integers],
    names: Sequence[str] | None,
    truth: np.ndarray,
    log_likelihoods: Floats,
    log_posteriors: Floats,
) -> tuple[pd.DataFrame, list[str]]:
    """The table of `Evaluation.predictions`, and notes on items that could not be classified.

    ``tests`` holds each fold's positions in ``names`` and ``truth``. The scores have a row for each, in turn.
    """
    items = np.concatenate(tests)
    runner_up, winner = np.sort(log_posteriors, axis=1)[:, -2:].T
    labels = truth[items]
    predicted = classes[log_posteriors.argmax(axis=1)]
    predictions = {
        "fold": np.repeat(np.arange(len(tests)), [len(test) for test in tests]),
        "name": np.array(names)[items] if names else items.astype(str),
        "label": labels,
        "predicted": predicted,
        "correct": labels == predicted,
        "probability": np.exp(winner),
        "margin": winner - runner_up,
    }
    notes = [
        f"Class {label!r} is not in the training set, so its sequences count as mistakes."
        for label in np.setdiff1d(truth, classes).tolist()
    ]
    impossible = np.isneginf(log_likelihoods).all(axis=1).sum()
    if impossible:
        notes.append(f"No class can produce {impossible:,} of the sequences; the priors decided them.")
    return pd.DataFrame(predictions), notes
