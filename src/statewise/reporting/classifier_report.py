"""The report on a classifier."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from markupsafe import Markup
from PIL import Image

from statewise.reporting.charts import matrices
from statewise.reporting.page import embed, new_figure, render
from statewise.tasks.class_tables import ordered_confusion, tested_classes

if TYPE_CHECKING:
    from statewise.classification.evaluation import Evaluation
    from statewise.io.images import ImageSet

_MOST_THUMBNAILS = 24
_THUMBNAIL_PIXELS = 96


def evaluation_section(evaluation: Evaluation, protocol: str, level: int = 2, images: ImageSet | None = None) -> Markup:
    """``protocol`` completes "Tested by ...". With ``images``, the worst mistakes are pictured."""
    predictions, classes = evaluation.predictions, tested_classes(evaluation)
    wrong = predictions[~predictions["correct"]].sort_values("margin", ascending=False, kind="stable")
    side = matrices.matrix_inches(evaluation.classes)
    figure = new_figure(side, side)
    matrices.draw_confusion(figure.subplots(), ordered_confusion(evaluation))
    titles = {"name": "item", "label": "true class", "predicted": "predicted", "margin": "lead"}
    return render(
        "classifier.html",
        level=level,
        evaluation=evaluation,
        protocol=protocol,
        notes=list(dict.fromkeys(evaluation.notes)),
        predictions=len(predictions),
        baseline=classes["tested"].max() / len(predictions),
        confusion=embed(figure, "The confusion matrix"),
        classes=classes.assign(accuracy=classes["accuracy"].map("{:.1%}".format, na_action="ignore")),
        wrong=wrong[list(titles)].round(1).rename(columns=titles),
        thumbnails=_thumbnails(wrong, images) if images else [],
    )


def training_section(classes: pd.DataFrame, columns: Sequence[str], notes: Sequence[str]) -> Markup:
    return render("classifier.html", level=2, evaluation=None, classes=classes, columns=columns, notes=notes)


def _thumbnails(wrong: pd.DataFrame, images: ImageSet) -> list[dict[str, str]]:
    items = []
    for item in wrong.drop_duplicates("name").head(_MOST_THUMBNAILS).to_dict("records"):
        picture = Image.fromarray(np.clip(images.load(item["name"]), 0, 255).astype(np.uint8))
        picture.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
        picture.save(encoded := io.BytesIO(), "png")
        items.append({**item, "picture": base64.b64encode(encoded.getvalue()).decode()})
    return items
