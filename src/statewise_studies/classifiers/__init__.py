"""How well tuned classifiers do, with no test item in any choice."""

from statewise_studies.classifiers import images, tables
from statewise_studies.frame.archives import MPEG7, ORL
from statewise_studies.frame.keys import CLASSES, COUNT, SEVERAL, one_of, set_of
from statewise_studies.frame.study import Study

_IMAGE_FILES = ("predictions.csv", "tuning.csv")


STUDIES = (
    Study(
        name="tuned_faces",
        target="extended",
        needs=[ORL],
        keys={"train": SEVERAL, "repetitions": COUNT, "classes": CLASSES, "per_class": SEVERAL},
        trials=images.face_trials,
        files=_IMAGE_FILES,
        memory_mb=2000,
    ),
    Study(
        name="tuned_shapes",
        target="extended",
        needs=[MPEG7],
        keys={"classes": set_of({"type": "string"}, fewest=4), "per_class": SEVERAL},
        trials=images.shape_trials,
        files=_IMAGE_FILES,
        memory_mb=2000,
    ),
    Study(
        name="tuned_tables",
        target="extended",
        keys={
            "tables": set_of(one_of(*tables.TABLES)),
            "methods": set_of(one_of(*tables.CLASSIFIERS, tables.WARPING)),
        },
        cases=tables.cases,
        trials=tables.trials,
        files=["outcomes.csv"],
    ),
)
