"""Class labels, their prior probabilities, and Bayes' rule."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_CLASSES
from statewise.data.sequences import Sequences
from statewise.errors import InputError


def labels_of(data: Sequences, labels: Any) -> Any:
    """The labels in the sequences' order. A Series or mapping whose keys are their names is matched by name."""
    if isinstance(labels, pd.Series) and isinstance(labels.index, pd.RangeIndex) and labels.index.name is None:
        return labels
    if data.names and isinstance(labels, pd.Series | Mapping) and len(labels) == len(data):
        by_name = {str(name): label for name, label in labels.items()}
        if by_name.keys() == set(data.names):
            return [by_name[name] for name in data.names]
    return labels


def checked_labels(labels: Any, count: int | None = None) -> np.ndarray:
    """The labels as a flat array of text or of numbers, which must be ``count`` long."""
    if labels is None:
        raise InputError("The sequences have no class labels.")
    cells = np.asarray(labels, dtype=object)
    if cells.ndim != 1:
        raise InputError(f"Give one class label per sequence, not an array of the shape {cells.shape}.")
    if count is not None and len(cells) != count:
        found = f"There are {count:,} sequences" if count > 1 else "One array or table is one sequence,"
        raise InputError(
            f"{found} but there are {len(cells):,} labels. Give a list of sequences, and one label for each."
        )
    if pd.isna(cells).any():
        raise InputError(f"The label of sequence {pd.isna(cells).argmax()} is missing.")
    if not any(all(isinstance(cell, kind) for cell in cells) for kind in (str, Real | np.bool_)):
        raise InputError("Class labels must be all text or all numbers.")
    return np.array(cells.tolist())


def encode_labels(labels: Any, count: int | None = None) -> tuple[np.ndarray, Integers]:
    """The sorted classes, and each label's position among them."""
    classes, codes = np.unique(checked_labels(labels, count), return_inverse=True)
    # A few fractions that recur, such as doses, are classes. Measurements hardly ever recur.
    if classes.dtype.kind == "f" and (classes % 1).any() and 2 * len(classes) > len(codes):
        raise InputError(
            f"Unknown label type: continuous. The labels hold fractions, such as {classes[(classes % 1).argmax()]:g}, "
            f"and {len(classes):,} different values. A classifier needs classes; give them as text if these are."
        )
    if len(classes) < 2:
        raise InputError(f"A classifier needs at least two classes, but the labels have {classes.tolist()}.")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"The labels have {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes, codes


def checked_test_labels(labels: Any, count: int, classes: np.ndarray) -> np.ndarray:
    truth = checked_labels(labels, count)
    if not set(truth.tolist()) & set(classes.tolist()):
        raise InputError(
            f"The test set has none of the training classes: it has {truth[0].item()!r}, for example, "
            f"and the training set {classes[0].item()!r}."
        )
    return truth


def class_priors(priors: Any, classes: np.ndarray, counts: Integers) -> Floats:
    """Probabilities in the order of ``classes``. None means the classes' shares of ``counts``."""
    if priors is None:
        return counts / counts.sum(axis=-1, keepdims=True)
    if isinstance(priors, str) and priors == "uniform":
        return np.full(len(classes), 1 / len(classes))
    if isinstance(priors, Mapping | pd.Series):
        unmatched = set(dict(priors)) ^ set(classes.tolist())
        if unmatched:
            raise InputError(f"priors must name every class and no other: see {min(unmatched, key=str)!r}.")
        priors = [priors[label] for label in classes.tolist()]
    try:
        values = np.array(priors, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.empty(0)
    if values.shape != classes.shape or (values < 0).any() or not np.isclose(values.sum(), 1):
        raise InputError(
            f"priors must be None, 'uniform', or {len(classes)} probabilities that sum to 1, not {priors!r:.60}."
        )
    return values


def log_posteriors(log_likelihoods: Floats, priors: Floats) -> Floats:
    """Bayes' rule in logarithms, as ``(sequences, classes)``. A sequence that no class can produce keeps the priors."""
    with np.errstate(divide="ignore"):
        log_priors = np.log(priors)
    joint = log_likelihoods + log_priors
    return log_softmax(np.where(np.isneginf(joint).all(axis=1, keepdims=True), log_priors, joint), axis=1)
