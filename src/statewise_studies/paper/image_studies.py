"""Tables 3 and 4 and their relatives as studies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from statewise_studies.frame.archives import MPEG7, ORL
from statewise_studies.frame.exhibits import Picture, Table
from statewise_studies.frame.images import extract_features, generate_images
from statewise_studies.frame.keys import (
    CLASSES,
    CONTOUR,
    COUNT,
    DCT,
    FRACTION,
    PROTOCOL,
    SEVERAL,
    SWITCH,
    section,
    set_of,
)
from statewise_studies.frame.study import Study
from statewise_studies.paper import figures, image_figures, images, tables
from statewise_studies.paper.synthetic_studies import SELECTED
from statewise_studies.paper.tables import MEANS, SPREAD

_RUNS = {"repetitions": COUNT, "protocol": PROTOCOL}
_OUTLINES = {"per_class": SEVERAL, "features": CONTOUR, "stationary_start": SWITCH, **_RUNS}
SHAPE_KEYS = {"classes": CLASSES, **_OUTLINES}
FACE_KEYS = {"features": DCT, "train": COUNT, **_RUNS}
_READING = section(window=SEVERAL, overlap=FRACTION, coefficients=COUNT, min_states=COUNT, max_states=COUNT)

_GENERATED = "The images are generated, so these figures cannot be compared with the paper's."
_TUNED = "The settings were picked on these same images, so the accuracy is optimistic."
_CAPTIONS = {
    "examples": "The first images of each class.",
    "shapes": "The outer outline is resampled and smoothed. Its turning angles, from the point farthest from the "
    "centroid, are the sequence.",
    "faces": "A window slides over the image. The first DCT coefficients at each position are one observation.",
    "confusion": "Held-out images, by true and predicted class.",
}


def pictures(study: str, kind: str, names: Sequence[str] = ("features", "criteria", "confusion")) -> list[Picture]:
    every = {
        "examples": Picture(f"{study}_examples", _CAPTIONS["examples"], image_figures.examples_figure, folded=True),
        "features": Picture(f"{study}_features", _CAPTIONS[kind], image_figures.features_figure, folded=True),
        "criteria": figures.criteria_picture(study),
        "confusion": Picture(f"{study}_confusion", _CAPTIONS["confusion"], figures.confusion_figure, folded=True),
    }
    return [every[name] for name in names]


def _study(name: str, table: tuple[str, str], shown: Sequence[Picture], **fields: Any) -> Study:
    summarise = tables.methods_with_settings if name.startswith("rich") else tables.methods
    return Study(
        name=name,
        cases=images.image_cases,
        extract_features=extract_features,
        units=images.image_units,
        gather=images.classify_images,
        files=(*SELECTED, "predictions.csv"),
        exhibits=[Table(name, *table, summarise, tables.ACCURACY_COLUMNS, folded=True), *shown],
        **fields,
    )


TABLE3 = _study(
    "table3",
    (
        "Shapes from MPEG-7 by leave-one-out, as stand-ins for those of the paper's Table 3",
        "The paper names neither its classes nor its curvature recipe, so ours are stand-ins. Repetitions "
        f"use the same shapes with other start values. {SPREAD}",
    ),
    [
        Picture("figure3", _CAPTIONS["examples"], image_figures.examples_figure, folded=True),
        *pictures("table3", "shapes"),
    ],
    title="Table 3 on MPEG-7's shapes",
    intro="Four classes from MPEG-7 stand in for the paper's shapes. They enter no verdict.",
    needs=[MPEG7],
    keys=SHAPE_KEYS,
)
TABLE4 = _study(
    "table4",
    (
        "ORL faces by random splits, as in the paper's Table 4",
        f"Each repetition draws each person's training faces anew. {SPREAD}",
    ),
    pictures("table4", "faces"),
    title="Table 4 at the base reading",
    intro="There is one model per person, trained on five of their ten faces. The other five are tested.",
    needs=[ORL],
    keys=FACE_KEYS,
)
GENERATED_SHAPES = _study(
    "generated_shapes",
    ("Generated shapes, leave-one-out", f"{_GENERATED} {SPREAD}"),
    pictures("generated_shapes", "shapes", ("examples", "features", "criteria", "confusion")),
    title="Generated shapes",
    intro="The pipeline of Table 3, on silhouettes that the workflow draws. They enter no verdict.",
    keys={"n_classes": SEVERAL, **_OUTLINES},
    generate_images=generate_images,
)
GENERATED_FACES = _study(
    "generated_faces",
    ("Generated faces, random splits", f"{_GENERATED} {SPREAD}"),
    pictures("generated_faces", "faces", ("examples", "features", "criteria", "confusion")),
    title="Generated faces",
    intro="The pipeline of Table 4, on faces that the workflow draws. They enter no verdict.",
    keys={"n_classes": SEVERAL, "per_class": SEVERAL, **FACE_KEYS},
    generate_images=generate_images,
)
RICH_FACES = _study(
    "rich_faces",
    ("ORL faces with richer features, random splits", f"{_TUNED} {SPREAD}"),
    pictures("rich_faces", "faces", ["confusion"]),
    title="Faces with richer features",
    intro=_TUNED,
    target="extended",
    needs=[ORL],
    keys=FACE_KEYS,
)
RICH_SHAPES = _study(
    "rich_shapes",
    (
        "MPEG-7 shapes with richer features, leave-one-out",
        f"{_TUNED} Three pairs of images in the set are identical (device3-11 and -20, device3-4 and "
        f"-12, spring-1 and -5), so those six are scored by a model that saw their twin. {MEANS}",
    ),
    pictures("rich_shapes", "shapes", ["features", "confusion"]),
    title="MPEG-7's shapes with richer features",
    intro=_TUNED,
    target="extended",
    needs=[MPEG7],
    keys=SHAPE_KEYS,
)
SENSITIVITY = replace(
    TABLE4,
    name="sensitivity",
    title="The sensitivity of Table 4",
    intro="Each row changes one setting of Table 4: the window, its overlap, the coefficients or the largest size.",
    target="extended",
    keys={**_RUNS, "readings": set_of(_READING)},
    cases=images.sensitivity_cases,
    exhibits=[
        Table(
            "sensitivity",
            "How the accuracy on ORL faces depends on the settings",
            f"The paper reports 97.5% (standard) and 97.6% (pruning). The rows share their splits. {SPREAD}",
            tables.methods_by_reading,
            tables.READING_COLUMNS,
            folded=True,
        )
    ],
)
