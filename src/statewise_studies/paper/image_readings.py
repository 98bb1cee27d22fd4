"""Tables 3 and 4 under each reading: all of Kimia-216 and each set of four of its classes, and the ORL faces."""

from __future__ import annotations

from itertools import combinations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.classification.evaluation import Evaluation
from statewise_studies.frame.archives import KIMIA216, ORL
from statewise_studies.frame.case import Case
from statewise_studies.frame.keys import COUNT, PROTOCOL
from statewise_studies.frame.study import OF_READINGS, WITH_SETS, Files, Record, Study
from statewise_studies.paper import experiment, image_studies, images, readings

ALL_CLASSES = "all classes"
FOUR_CLASSES = "sets of four"
_RUN = ["reading", "strategy", "criterion"]


def _evaluated(case: Case, lines: list[Record]) -> tuple[Files, list[tuple[Record, Evaluation]]]:
    """The files of predictions and selections, and each evaluation after its row of repetitions.csv."""
    runs = list(experiment.evaluated(case, lines))
    rows = []
    for settings, tags, by_criterion in runs:
        for criterion, evaluation in by_criterion.items():
            row = {"reading": tags["reading"], "strategy": tags["strategy"], "criterion": criterion}
            row |= {"repetition": tags["repetition"], "accuracy": evaluation.accuracy}
            row |= evaluation.fits[["n_states", "iterations"]].mean().to_dict()
            row["largest_size"] = (evaluation.fits["n_states"] == settings["protocol"]["max_states"]).mean()
            rows.append((row, evaluation))
    tables = experiment.outcome_tables(runs)
    return {f"{name}.csv": table for name, table in tables.items()}, rows


def classify_faces(case: Case, lines: list[Record]) -> Files:
    """The files of Table 4 under each reading."""
    files, runs = _evaluated(case, lines)
    return {**files, "repetitions.csv": pd.DataFrame({"experiment": "4", "variant": "", **row} for row, _ in runs)}


def classify_shapes(case: Case, lines: list[Record]) -> Files:
    """The files of Table 3 under each reading, among all classes and within each set of four."""
    (files, runs) = _evaluated(case, lines)
    rows = []
    by_set = []
    for row, evaluation in runs:
        classes = np.array(evaluation.classes)
        sets = np.array(list(combinations(range(len(classes)), min(4, len(classes)))))
        truth = np.searchsorted(classes, evaluation.predictions["label"].to_numpy(str))
        accuracies = accuracy_within(sets, evaluation.log_likelihoods, truth)
        iterations = evaluation.fits.groupby("label")["iterations"].mean().loc[classes].to_numpy()[sets].mean(axis=1)
        rows.append({"experiment": "3", "variant": ALL_CLASSES, **row})
        rows.append({"experiment": "3", "variant": FOUR_CLASSES, **row, "accuracy": accuracies.mean()})
        measures = {"classes": list(map(" ".join, classes[sets])), "accuracy": accuracies, "iterations": iterations}
        by_set.append(pd.DataFrame({key: row[key] for key in _RUN} | measures))
    means = {"accuracy": ("accuracy", "mean"), "accuracy_sd": ("accuracy", "std"), "iterations": ("iterations", "mean")}
    return {
        **files,
        "repetitions.csv": pd.DataFrame(rows),
        "sets.csv": pd.concat(by_set).groupby([*_RUN, "classes"], sort=False).agg(**means).round(5).reset_index(),
    }


def accuracy_within(sets: Integers, log_likelihoods: Floats, truth: Integers) -> Floats:
    """For each set of classes, the accuracy on its own items if no other class existed.

    A class's model depends on no other class, so this equals leave-one-out run on that set alone.
    """
    rivals = log_likelihoods[:, sets]  # items, sets, classes of a set
    winners = sets[np.arange(len(sets)), rivals.argmax(axis=2)]
    return (winners == truth[:, None]).sum(axis=0) / np.bincount(truth)[sets].sum(axis=1)


KIMIA = Study(
    name="kimia",
    needs=[KIMIA216],
    keys={**image_studies.SHAPE_KEYS, "readings": readings.reading_keys()},
    cases=images.image_cases,
    select=experiment.select,
    classify=classify_shapes,
    files=WITH_SETS,
)
FACES = Study(
    name="face_readings",
    needs=[ORL],
    keys={
        "readings": readings.reading_keys(**readings.SPLIT, **readings.FACE_FEATURES),
        "repetitions": COUNT,
        "protocol": PROTOCOL,
    },
    cases=readings.face_cases,
    select=experiment.select,
    classify=classify_faces,
    files=OF_READINGS,
)
