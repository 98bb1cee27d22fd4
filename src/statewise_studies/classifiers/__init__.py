"""How well tuned classifiers do, with no test item in any choice."""

from statewise_studies.classifiers import images, tables
from statewise_studies.frame.archives import MPEG7, ORL
from statewise_studies.frame.exhibits import Table, number, text
from statewise_studies.frame.keys import CLASSES, COUNT, SEVERAL, one_of, set_of
from statewise_studies.frame.study import Study

_COUNTS = (number("Correct", "correct", ",.0f"), number("Tested", "tested", ",.0f"))
_IMAGE_COLUMNS = (
    text("Part", "part"),
    number("Accuracy", "accuracy", ".1%"),
    *_COUNTS,
    text("What tuning chose", "chosen"),
)
_IMAGE_FILES = ("predictions.csv", "tuning.csv")

STUDIES = (
    Study(
        name="tuned_faces",
        title="Tuned classifiers: ORL faces",
        intro="Each random split tunes the features and the models by cross-validation among its own training "
        "faces, and then names its other faces.",
        target="extended",
        needs=[ORL],
        keys={"train": SEVERAL, "repetitions": COUNT, "classes": CLASSES, "per_class": SEVERAL},
        units=images.face_units,
        files=_IMAGE_FILES,
        memory_mb=2000,
        exhibits=[
            Table(
                "tuned_faces",
                "ORL faces, with nested tuning",
                "The splits share their images, so they are not independent trials.",
                images.summary,
                _IMAGE_COLUMNS,
            )
        ],
    ),
    Study(
        name="tuned_shapes",
        title="Tuned classifiers: MPEG-7 shapes",
        intro="The classes are dealt into two halves. The shapes of each half are tested by leave-one-out among all "
        "the classes, with the settings that tuning chose on the other half.",
        target="extended",
        needs=[MPEG7],
        keys={"classes": set_of({"type": "string"}, 4), "per_class": SEVERAL},
        units=images.shape_units,
        files=_IMAGE_FILES,
        memory_mb=2000,
        exhibits=[
            Table(
                "tuned_shapes",
                "MPEG-7 shapes by leave-one-out, with settings from the other half of the classes",
                "Three pairs of images in the set are identical (device3-11 and -20, device3-4 and -12, spring-1 and "
                "-5), so those six are scored by models that saw their twin.",
                images.summary,
                _IMAGE_COLUMNS,
            )
        ],
    ),
    Study(
        name="tuned_tables",
        title="Tuned classifiers: public tables",
        intro="Each table has a fixed training set and test set. The classifier runs as it comes, with calibration "
        "and with tuning. Time warping gives a sequence the class of its nearest neighbour, with no limit on the warp.",
        target="extended",
        keys={
            "tables": set_of(one_of(*tables.TABLES)),
            "methods": set_of(one_of(*tables.CLASSIFIERS, tables.WARPING)),
        },
        cases=tables.cases,
        units=tables.units,
        files=["outcomes.csv"],
        exhibits=[
            Table(
                "tuned_tables",
                "Classifiers on public tables",
                "Confidence is the mean probability of the predicted class. The vowels are by Kudo, Toyama & Shimbo "
                "1999 (CC BY 4.0); the other two are from the UCR archive of time series.",
                tables.summary,
                [
                    text("Table", "table"),
                    text("Method", "method"),
                    number("Accuracy", "accuracy", ".1%"),
                    number("Confidence", "confidence", ".1%"),
                    *_COUNTS,
                    number("Seconds", "seconds"),
                    text("What tuning chose", "chosen"),
                ],
                timed_by=["table", "method"],
            )
        ],
    ),
)
