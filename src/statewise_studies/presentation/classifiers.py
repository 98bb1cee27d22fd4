"""How well tuned classifiers do."""

import pandas as pd

from statewise.tasks.class_tables import choice_in_words
from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Table, number, text
from statewise_studies.presentation.section import Section


def by_part(results: Results) -> pd.DataFrame:
    """A row per split or half, and one for all."""
    predictions = results.read("predictions")
    tuning = results.read("tuning")
    chosen = {part: choice_in_words(rows.drop(columns="part")) for part, rows in tuning.groupby("part")}
    both = pd.concat([predictions, predictions.assign(part="all")])
    table = both.groupby("part", sort=False)["correct"].agg(tested="size", correct="sum", accuracy="mean")
    return table.assign(chosen=pd.Series(chosen)).reset_index()


def by_table(results: Results) -> pd.DataFrame:
    """A row per public table and method."""
    outcomes = results.read("outcomes")
    return outcomes.assign(accuracy=outcomes["correct"] / outcomes["tested"].where(outcomes["tested"] > 0))


_COUNTS = (number("Correct", "correct", ",.0f"), number("Tested", "tested", ",.0f"))
_IMAGE_COLUMNS = (
    text("Part", "part"),
    number("Accuracy", "accuracy", ".1%"),
    *_COUNTS,
    text("What tuning chose", "chosen"),
)


SECTIONS = (
    Section(
        name="tuned_faces",
        title="Tuned classifiers: ORL faces",
        intro="Each random split tunes the features and the models by cross-validation among its own training "
        "faces, and then names its other faces.",
        exhibits=[
            Table(
                "tuned_faces",
                "ORL faces, with nested tuning",
                "The splits share their images, so they are not independent trials.",
                by_part,
                _IMAGE_COLUMNS,
            )
        ],
    ),
    Section(
        name="tuned_shapes",
        title="Tuned classifiers: MPEG-7 shapes",
        intro="The classes are dealt into two halves. The shapes of each half are tested by leave-one-out among all "
        "the classes, with the settings that tuning chose on the other half.",
        exhibits=[
            Table(
                "tuned_shapes",
                "MPEG-7 shapes by leave-one-out, with settings from the other half of the classes",
                "Three pairs of images in the set are identical (device3-11 and -20, device3-4 and -12, spring-1 and "
                "-5), so those six are scored by models that saw their twin.",
                by_part,
                _IMAGE_COLUMNS,
            )
        ],
    ),
    Section(
        name="tuned_tables",
        title="Tuned classifiers: public tables",
        intro="Each table has a fixed training set and test set. The classifier runs as it comes, with calibration "
        "and with tuning. Time warping gives a sequence the class of its nearest neighbour, with no limit on the warp.",
        exhibits=[
            Table(
                "tuned_tables",
                "Classifiers on public tables",
                "Confidence is the mean probability of the predicted class. The vowels are by Kudo, Toyama & Shimbo "
                "1999 (CC BY 4.0); the other two are from the UCR archive of time series.",
                by_table,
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
