"""Tables 3 and 4 and their relatives as studies."""

from __future__ import annotations

from dataclasses import replace

from statewise_studies.frame.archives import MPEG7, ORL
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
from statewise_studies.frame.study import WITH_MISTAKES, Study
from statewise_studies.paper import experiment, images

_RUN_KEYS = {"repetitions": COUNT, "protocol": PROTOCOL}
_OUTLINES = {"per_class": SEVERAL, "features": CONTOUR, "stationary_start": SWITCH, **_RUN_KEYS}
SHAPE_KEYS = {"classes": CLASSES, **_OUTLINES}
FACE_KEYS = {"features": DCT, "train": COUNT, **_RUN_KEYS}
_READING_KEYS = section(window=SEVERAL, overlap=FRACTION, coefficients=COUNT, min_states=COUNT, max_states=COUNT)


TABLE3 = Study(
    name="table3",
    needs=[MPEG7],
    keys=SHAPE_KEYS,
    cases=images.image_cases,
    select=experiment.select,
    classify=experiment.classify,
    files=WITH_MISTAKES,
)
TABLE4 = replace(TABLE3, name="table4", needs=[ORL], keys=FACE_KEYS)
GENERATED_SHAPES = replace(TABLE3, name="generated_shapes", needs=[], keys={"n_classes": SEVERAL, **_OUTLINES})
GENERATED_FACES = replace(
    TABLE3, name="generated_faces", needs=[], keys={"n_classes": SEVERAL, "per_class": SEVERAL, **FACE_KEYS}
)
RICH_FACES = replace(TABLE4, name="rich_faces", target="extended")
RICH_SHAPES = replace(TABLE3, name="rich_shapes", target="extended")
SENSITIVITY = replace(
    TABLE4,
    name="sensitivity",
    target="extended",
    keys={**_RUN_KEYS, "readings": set_of(_READING_KEYS)},
    cases=images.sensitivity_cases,
)
