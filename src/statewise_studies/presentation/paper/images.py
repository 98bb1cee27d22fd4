"""Tables 3 and 4 and their relatives."""

from __future__ import annotations

from collections.abc import Sequence

from statewise_studies.presentation.exhibits import Picture, Table
from statewise_studies.presentation.paper import figures, image_figures, tables
from statewise_studies.presentation.paper.published import PAPER_TABLES
from statewise_studies.presentation.paper.tables import MEANS, SPREAD
from statewise_studies.presentation.section import Section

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
    """The named figures of a study. `kind` is "shapes" or "faces"."""
    every = {
        "examples": Picture(f"{study}_examples", _CAPTIONS["examples"], image_figures.examples_figure, folded=True),
        "features": Picture(f"{study}_features", _CAPTIONS[kind], image_figures.features_figure, folded=True),
        "criteria": figures.criteria_picture(study),
        "confusion": Picture(f"{study}_confusion", _CAPTIONS["confusion"], figures.confusion_figure, folded=True),
    }
    return [every[name] for name in names]


def _section(name: str, table: tuple[str, str], shown: Sequence[Picture], title: str, intro: str) -> Section:
    """The section of a study of images. `table` is the title and the note of its table of accuracies."""
    summarise = tables.methods_with_settings if name.startswith("rich") else tables.methods
    accuracies = Table(name, *table, summarise, tables.ACCURACY_COLUMNS, folded=True, leading=name in PAPER_TABLES)
    return Section(name=name, title=title, intro=intro, exhibits=[accuracies, *shown])


TABLE3 = _section(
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
)
TABLE4 = _section(
    "table4",
    (
        "ORL faces by random splits, as in the paper's Table 4",
        f"Each repetition draws each person's training faces anew. {SPREAD}",
    ),
    pictures("table4", "faces"),
    title="Table 4 at the base reading",
    intro="There is one model per person, trained on five of their ten faces. The other five are tested.",
)
GENERATED_SHAPES = _section(
    "generated_shapes",
    ("Generated shapes, leave-one-out", f"{_GENERATED} {SPREAD}"),
    pictures("generated_shapes", "shapes", ("examples", "features", "criteria", "confusion")),
    title="Generated shapes",
    intro="The pipeline of Table 3, on silhouettes that the workflow draws. They enter no verdict.",
)
GENERATED_FACES = _section(
    "generated_faces",
    ("Generated faces, random splits", f"{_GENERATED} {SPREAD}"),
    pictures("generated_faces", "faces", ("examples", "features", "criteria", "confusion")),
    title="Generated faces",
    intro="The pipeline of Table 4, on faces that the workflow draws. They enter no verdict.",
)
RICH_FACES = _section(
    "rich_faces",
    ("ORL faces with richer features, random splits", f"{_TUNED} {SPREAD}"),
    pictures("rich_faces", "faces", ["confusion"]),
    title="Faces with richer features",
    intro=_TUNED,
)
RICH_SHAPES = _section(
    "rich_shapes",
    (
        "MPEG-7 shapes with richer features, leave-one-out",
        f"{_TUNED} Three pairs of images in the set are identical (device3-11 and -20, device3-4 and "
        f"-12, spring-1 and -5), so those six are scored by a model that saw their twin. {MEANS}",
    ),
    pictures("rich_shapes", "shapes", ["features", "confusion"]),
    title="MPEG-7's shapes with richer features",
    intro=_TUNED,
)
SENSITIVITY = Section(
    name="sensitivity",
    title="The sensitivity of Table 4",
    intro="Each row changes one setting of Table 4: the window, its overlap, the coefficients or the largest size.",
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
