"""A classifier's results as tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statewise.basics.output import write_csv
from statewise.readers.images import natural_order

if TYPE_CHECKING:
    from statewise.classification.classifier import HMMClassifier
    from statewise.classification.evaluation import Evaluation
    from statewise.data.sequences import Sequences

EVALUATION_FILES = ("predictions.csv", "confusion.csv", "classes.csv")
TUNING_FILE = "tuning.csv"


def evaluation_writers(evaluation: Evaluation) -> dict[str, Callable[[Path], object]]:
    """A writer for each of an evaluation's files, by name, as `write_together` takes them."""
    confusion = ordered_confusion(evaluation).rename_axis(index="true class").reset_index(allow_duplicates=True)
    return {
        "predictions.csv": lambda path: write_csv(path, evaluation.predictions),
        "confusion.csv": lambda path: write_csv(path, confusion),
        "classes.csv": lambda path: write_csv(path, tested_classes(evaluation)),
        **tuning_writer(evaluation.tuning),
    }


def tuning_writer(tuning: pd.DataFrame | None) -> dict[str, Callable[[Path], object]]:
    return {} if tuning is None else {TUNING_FILE: lambda path: write_csv(path, tuning)}


def choice_in_words(tuning: pd.DataFrame) -> str:
    """The settings that tuning was free to choose. Over several folds, the most frequent choice of each."""
    chosen = tuning[tuning["chosen"]].drop(columns=["fold", "accuracy", "brier", "chosen"], errors="ignore")
    parts = []
    for name, values in chosen.items():
        value, count = next(iter(values.value_counts().items()))
        if values.dtype == bool:
            value = "yes" if value else "no"
        part = f"{name} {value}"
        if count < len(values):
            part += f" (in {count} of {len(values)} folds)"
        parts.append(part)
    return ", ".join(parts)


def tuning_in_words(tuning: pd.DataFrame) -> str:
    choice = choice_in_words(tuning)
    return f"Tuning chose: {choice}." if choice else "Every setting was given, so tuning only calibrated."


def ordered_confusion(evaluation: Evaluation) -> pd.DataFrame:
    """The confusion matrix with its classes in natural order, so that s2 comes before s10."""
    classes = sorted(evaluation.classes, key=lambda label: natural_order(str(label)))
    return evaluation.confusion.reindex(index=classes, columns=classes)


def tested_classes(evaluation: Evaluation) -> pd.DataFrame:
    """A row per class, with its median size and training count over the folds, and its accuracy."""
    confusion = ordered_confusion(evaluation)
    counts = confusion.to_numpy()
    classes = list(confusion.index)
    tested = counts.sum(axis=1)
    correct = counts.diagonal()
    trained = evaluation.fits.groupby("label")["n_sequences"].quantile(0.5, interpolation="higher")
    return pd.DataFrame(
        {
            "class": classes,
            "states": evaluation.sizes.reindex(classes).to_numpy(),
            "trained on": trained.reindex(classes).to_numpy(),
            "tested": tested,
            "correct": correct,
            "accuracy": correct / np.where(tested > 0, tested, np.nan),
        }
    )


def trained_classes(classifier: HMMClassifier, labels: Sequence[str]) -> pd.DataFrame:
    """A row per class, which describes its model."""
    counts = Counter(labels)
    rows = [
        (label, model.n_states, counts[label], model.n_parameters, model.emission.name)
        for label, model in classifier.models_.items()
    ]
    return pd.DataFrame(rows, columns=["class", "states", "trained on", "parameters", "family"])


def predictions_table(classifier: HMMClassifier, data: Sequences, names: Any, every_class: bool) -> pd.DataFrame:
    """A row per item, with its most probable class and, with ``every_class``, each class's probability."""
    posterior = classifier.predict_proba(data)
    columns = {
        "name": names,
        "predicted": classifier.classes_[posterior.argmax(axis=1)],
        "probability": posterior.max(axis=1),
    }
    if every_class:
        columns |= {f"p({label})": posterior[:, i] for i, label in enumerate(classifier.classes_)}
    return pd.DataFrame(columns)
