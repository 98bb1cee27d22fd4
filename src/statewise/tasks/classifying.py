"""Training and testing a classifier on a user's table or image folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from statewise.basics.keywords import names_of
from statewise.classification.classifier import HMMClassifier
from statewise.classification.folds import HoldoutScheme
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.features.registry import features_from_plain, suggest_features
from statewise.readers.images import ImageSet, holds_images, read_images, read_labelled_images
from statewise.tasks.keywords import Settings, classifier_keywords, given
from statewise.tasks.settings import IMAGE_FEATURES
from statewise.tasks.user_files import TABLE_KEYS, read_classes, read_for_model, read_test_classes

if TYPE_CHECKING:
    from statewise.classification.evaluation import Evaluation
    from statewise.classification.plan import Plan

_FEATURE_KEYS = tuple(name for name in names_of(IMAGE_FEATURES) if name != "features")


def read_training(path: Path, settings: Settings) -> tuple[HMMClassifier, Any, list[str]]:
    """An unfitted classifier, its items (`Sequences` or an `ImageSet`) and their labels."""
    keywords = classifier_keywords(settings)
    if not holds_images(path):
        _refuse(settings, ("features", *_FEATURE_KEYS), f"images, and {path} holds none")
        return HMMClassifier(**keywords), *read_classes(path, settings)
    _refuse(settings, ("label", *TABLE_KEYS), f"tables, and {path} holds images")
    images = read_labelled_images(path)
    return HMMClassifier(**keywords, features=_features(settings, images)), images, list(images.labels or ())


def read_unlabelled(path: Path, settings: Settings, classifier: HMMClassifier) -> Sequences:
    """A table or images, as the classifier's columns."""
    observer = classifier.trained.observer
    if classifier.features is not None:
        _refuse(settings, TABLE_KEYS, "tables, and this classifier was trained on images")
        return observer.read(read_images(path), classifier.threads)
    if holds_images(path):
        raise InputError(f"This classifier was trained on tables, but {path} holds images.")
    return observer.read(read_for_model(path, settings, observer.schema), classifier.threads)


class PlannedEvaluation(NamedTuple):
    """An evaluation that is ready to run, with what its report says about the test."""

    plan: Plan
    protocol: str  # completes "were tested by ..."
    tested: Sequences | ImageSet
    notes: tuple[str, ...]  # from reading

    def noted(self, by_criterion: Mapping[str, Evaluation]) -> Evaluation:
        """The plan's one evaluation, with the notes from reading put before its own."""
        (evaluation,) = by_criterion.values()
        return replace(evaluation, notes=tuple(dict.fromkeys((*self.notes, *evaluation.notes))))


def plan_evaluation(
    path: Path,
    test: Path | HoldoutScheme,
    settings: Settings,
    progress: Callable[[str], None] | None = None,
) -> PlannedEvaluation:
    """Read the items and plan their test. ``test`` is a separate test set, or a way to hold items out."""
    if isinstance(test, Path) and test.exists() and path.exists() and test.samefile(path):
        raise InputError("The test set is the training set. Leave it out to test by leave-one-out.")
    classifier, items, labels = read_training(path, settings)
    if isinstance(test, HoldoutScheme):
        plan = classifier.plan(items, labels, test.split(labels), progress=progress)
        return PlannedEvaluation(plan, str(test), items, items.notes)
    tested: Sequences | ImageSet
    if isinstance(items, ImageSet):
        tested = read_labelled_images(test)
        test_labels = list(tested.labels or ())
    else:
        tested, test_labels = read_test_classes(test, settings, items)
    plan = classifier.plan(items, labels, test=(tested, test_labels), progress=progress)
    return PlannedEvaluation(
        plan, f"classifying the separate set {test.resolve().name}", tested, items.notes + tested.notes
    )


def run_evaluation(
    path: Path, test: Path | None, folds: int | None, settings: Settings, progress: Callable[[str], None]
) -> tuple[Evaluation, str, Any]:
    """The evaluation, its protocol in words, and the tested items."""
    if test is not None and folds is not None:
        raise InputError("Give either a test set or a number of folds, not both.")
    protocol = HoldoutScheme(seeds=(settings.get("seed") or 0,))
    # Tuning and calibration share no fits between folds, so leave-one-out would repeat them for every item.
    if folds is not None or settings.get("tune") or settings.get("calibrate"):
        protocol = replace(protocol, kind="k-fold", folds=protocol.folds if folds is None else folds)
    planned = plan_evaluation(path, test or protocol, settings, progress)
    return planned.noted(planned.plan.evaluate()), planned.protocol, planned.tested


def _features(settings: Settings, images: ImageSet) -> dict[str, Any]:
    """The image features as plain values: the kind that is named or suggested, with the settings' changes."""
    changes = given(settings, *_FEATURE_KEYS)
    if isinstance(changes.get("scales"), str):
        try:
            changes["scales"] = [float(scale) for scale in changes["scales"].split(",")]
        except ValueError:
            raise InputError(f"The scales are numbers such as 4,12,32, not {changes['scales']!r}.") from None
    named = settings.get("features") or suggest_features(images.read(0)).kind
    plain = {**(named if isinstance(named, Mapping) else {"kind": named}), **changes}
    features_from_plain(plain)  # refuses what it cannot use
    return plain


def _refuse(settings: Settings, keys: tuple[str, ...], purpose: str) -> None:
    """Refuse any of ``keys`` that is set. ``purpose`` completes "The setting is for ..."."""
    misplaced = list(given(settings, *keys))
    if misplaced:
        raise InputError(f"The setting {misplaced[0]!r} is for {purpose}.")
