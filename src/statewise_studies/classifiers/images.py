"""ORL faces and MPEG-7 shapes, with settings that never saw the items that score them."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from statewise.classification.evaluation import Evaluation
from statewise.classification.folds import Fold, random_splits
from statewise.classification.items import Items
from statewise.classification.tuning import tune
from statewise.features.registry import features_from_plain
from statewise.readers.images import ImageSet
from statewise_studies.frame.archives import MPEG7, ORL, Archive, read_archive
from statewise_studies.frame.case import Case
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.trials import Tables, Trial, tagged


def face_trials(case: Case) -> list[Trial]:
    return [partial(_nested_split, case, split) for split in range(case.settings["repetitions"])]


def shape_trials(case: Case) -> list[Trial]:
    return [partial(_across_halves, case, half) for half in range(2)]


def _nested_split(case: Case, split: int) -> Tables:
    """Tunes on the training faces of one random split, and classifies its other faces."""
    from statewise.classification.classifier import HMMClassifier  # scikit-learn is slow to import

    images = _images(case, ORL)
    seed = derive_seed(case.settings["seed"], split)
    folds = random_splits(images.labels, case.settings["train"], seed=seed)
    classifier = HMMClassifier(features="dct", tune=True, seed=seed, threads=1)
    (evaluation,) = classifier.plan(images, images.labels, folds).evaluate().values()
    assert evaluation.tuning is not None
    return _tables(evaluation, evaluation.tuning.drop(columns="fold"), f"split {split + 1}")


def _across_halves(case: Case, half: int) -> Tables:
    """Tune on every other class. Then test the shapes of the rest by leave-one-out, among all the classes."""
    from statewise.classification.classifier import HMMClassifier

    images = _images(case, MPEG7)
    labels = np.array(images.labels)
    tested = np.isin(labels, np.unique(labels)[half::2])
    items = Items.of(images, features_from_plain("contour"), threads=1, tuning=True)
    seed = derive_seed(case.settings["seed"], half)
    classifier = HMMClassifier(features="contour", priors="uniform", seed=seed, threads=1)
    tuning, _ = tune(classifier.get_params(), items.take(np.flatnonzero(~tested)), labels[~tested], None)
    # Under uniform priors a temperature changes no decision.
    classifier.set_params(**tuning.keywords | {"calibrate": False})
    folds = [Fold(np.array([index]), len(labels)) for index in np.flatnonzero(tested)]
    (evaluation,) = classifier.plan(items, labels, folds).evaluate().values()
    return _tables(evaluation, tuning.table, f"half {half + 1}")


def _images(case: Case, archive: Archive) -> ImageSet:
    settings = case.settings
    return read_archive(archive, case.file(archive), settings.get("classes"), settings.get("per_class"))


def _tables(evaluation: Evaluation, tuning: pd.DataFrame, part: str) -> Tables:
    """The rows of both tables for one split or half, which `part` names."""
    return {
        "predictions": tagged(evaluation.predictions.drop(columns="fold").to_dict("records"), part=part),
        "tuning": tagged(tuning.to_dict("records"), part=part),
    }
