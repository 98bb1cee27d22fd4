"""The report on a classifier."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from PIL import Image

from statewise.readers.pictures import WHITE, Range, Scale
from statewise.reporting.charts import matrices
from statewise.reporting.page import embed, new_figure, render
from statewise.tasks.class_tables import ordered_confusion, tested_classes, tuning_in_words

if TYPE_CHECKING:
    from statewise.classification.classifier import HMMClassifier
    from statewise.classification.evaluation import Evaluation
    from statewise.readers.images import ImageSet

_MOST_THUMBNAILS = 24
_THUMBNAIL_PIXELS = 96
_PROBABILITY_BANDS = {"up to 60%": 0.6, "60% to 90%": 0.9, "90% to 99%": 0.99, "over 99%": np.inf}
_CLASS_COLUMNS = ["class", "accuracy", "correct", "tested", "trained on", "states"]
_CLASSIFIER_FILES = {
    "classifier.json": "the classifier, to classify new items with",
    "predictions.csv": "each item's true and predicted class",
    "confusion.csv": "the confusion matrix",
    "classes.csv": "the table of classes",
    "tuning.csv": "every candidate that tuning tried",
}


def evaluation_section(
    evaluation: Evaluation,
    protocol: str,
    level: int = 2,
    images: ImageSet | None = None,
    files: Sequence[str] = (),
    calibrating: str | None = "--calibrate",
) -> Markup:
    """The page's part on a test. ``protocol`` completes "were tested by ...".

    With ``images``, the worst mistakes are pictured. ``files`` lie beside the page, which links to them.
    ``calibrating`` is how the reader can ask for calibration, if there is a way.
    """
    predictions = evaluation.predictions
    classes = tested_classes(evaluation)
    wrong = _mistakes(predictions)
    side = matrices.matrix_inches(evaluation.classes)
    figure = new_figure(side, side)
    matrices.draw_confusion(figure.subplots(), ordered_confusion(evaluation))
    titles = {"name": "item", "label": "true class", "predicted": "predicted", "margin": "lead"}
    is_repeated = len(predictions) > evaluation.n_tested
    if is_repeated:
        titles["times"] = "times wrong"
    return render(
        "classifier.html",
        level=level,
        evaluation=evaluation,
        protocol=protocol,
        notes=list(dict.fromkeys(evaluation.notes)),
        predictions=len(predictions),
        is_repeated=is_repeated,
        calibrating=calibrating,
        baseline=classes["tested"].max() / len(predictions),
        confusion=embed(figure, "The confusion matrix"),
        classes=classes.assign(accuracy=classes["accuracy"].map("{:.1%}".format, na_action="ignore"))[_CLASS_COLUMNS],
        wrong=wrong[list(titles)].round(1).rename(columns=titles),
        thumbnails=_thumbnails(wrong, images) if images else [],
        reliability=_reliability(predictions),
        tuning=_tuning(evaluation.tuning),
        files={name: _CLASSIFIER_FILES[name] for name in files},
    )


def training_section(
    classifier: HMMClassifier, classes: pd.DataFrame, notes: Sequence[str], files: Sequence[str] = ()
) -> Markup:
    """The page's part on a classifier that was trained and not tested. ``files`` lie beside the page."""
    return render(
        "classifier.html",
        level=2,
        evaluation=None,
        classes=classes,
        columns=classifier.columns_,
        notes=notes,
        n_models=len(next(iter(classifier.ensembles_.values()))),
        temperature=classifier.temperature_,
        tuning=_tuning(classifier.tuning_),
        files={name: _CLASSIFIER_FILES[name] for name in files},
    )


def _tuning(tuning: pd.DataFrame | None) -> dict[str, Any] | None:
    """The page's values on tuning: under evaluation each fold's choice, and after training the best candidates."""
    if tuning is None:
        return None
    nested = "fold" in tuning
    shown = tuning[tuning["chosen"]] if nested else tuning.sort_values(["chosen", "brier"], ascending=[False, True])
    table = shown.assign(accuracy=shown["accuracy"].map("{:.1%}".format), brier=shown["brier"].map("{:.4f}".format))
    return {
        "words": tuning_in_words(tuning),
        "table": table.drop(columns="chosen").rename(columns={"accuracy": "inner accuracy", "brier": "Brier score"}),
        "marked": None if nested else 0,
    }


def _mistakes(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each misclassified item once, with its most confident mistake and how many of its tests it failed."""
    item = ["name", "label"]
    tests = predictions.groupby(item)["correct"]
    tested = tests.transform("size")
    failed = tested - tests.transform("sum")
    counted = predictions.assign(times=failed.astype(str) + " of " + tested.astype(str))
    wrong = counted[~counted["correct"]].sort_values("margin", ascending=False, kind="stable")
    return wrong.drop_duplicates(item)


def _reliability(predictions: pd.DataFrame) -> pd.DataFrame:
    """How often the predictions were right, in each band of the probability that they were given."""
    bands = pd.cut(
        predictions["probability"], [0, *_PROBABILITY_BANDS.values()], labels=list(_PROBABILITY_BANDS)
    ).rename("probability given")
    groups = predictions.groupby(bands, observed=True)
    shares = {"mean probability": groups["probability"].mean(), "correct": groups["correct"].mean()}
    return pd.DataFrame(shares).map("{:.1%}".format).assign(items=groups.size()).reset_index()


def _thumbnails(wrong: pd.DataFrame, images: ImageSet) -> list[dict[str, str]]:
    """The first mistakes, each with a small picture as base64."""
    items = []
    for item in wrong.head(_MOST_THUMBNAILS).to_dict("records"):
        opened = images.picture(item["name"])
        levels = opened.levels * (WHITE / Scale.of([Range.of(opened)]).white)
        picture = Image.fromarray(np.clip(levels, 0, WHITE).astype(np.uint8))
        picture.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
        encoded = io.BytesIO()
        picture.save(encoded, "png")
        items.append({**item, "picture": base64.b64encode(encoded.getvalue()).decode()})
    return items
