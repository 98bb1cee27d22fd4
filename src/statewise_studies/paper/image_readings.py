"""Tables 3 and 4 under each reading: all of Kimia-216 and each set of four of its classes, and the ORL faces."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.classification.evaluation import Evaluation
from statewise.reporting.charts.style import GREY
from statewise_studies.frame.archives import KIMIA216, ORL
from statewise_studies.frame.case import Case, Results
from statewise_studies.frame.exhibits import Picture, Table, text
from statewise_studies.frame.images import extract_features
from statewise_studies.frame.keys import COUNT, PROTOCOL
from statewise_studies.frame.panels import STRATEGY_COLOURS, panels, shared_legend, strategy_name
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import Files, Unit
from statewise_studies.paper import image_studies, images, readings, tables
from statewise_studies.paper.published import published
from statewise_studies.paper.trials import PlanMaker, evaluations, trial_units

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL_CLASSES, FOUR_CLASSES = "all classes", "sets of four"
_RUN = ["reading", "strategy", "criterion"]


def _runs(case: Case) -> list[tuple[Any, str, int]]:
    settings = case.settings
    return [
        (reading, strategy, repetition)
        for reading, strategy in product(settings["readings"], settings["protocol"]["strategies"])
        for repetition in readings.repetitions_of(settings, reading)
    ]


def _trials(case: Case) -> list[PlanMaker]:
    data, items = read_sequences(case.path)
    labels = list(items["label"])
    return [
        partial(images.plan, readings.under(case.settings, reading), data, labels, strategy, repetition, paths=False)
        for reading, strategy, repetition in _runs(case)
    ]


def units(case: Case) -> list[Unit]:
    return trial_units(_trials(case), case.parts)


def _evaluated(case: Case, scores: list[Any]) -> Iterator[tuple[dict[str, Any], Evaluation]]:
    """Each evaluation, after its row of repetitions.csv."""
    outcomes = evaluations(_trials(case), scores)
    for (reading, strategy, repetition), by_criterion in zip(_runs(case), outcomes, strict=True):
        largest = readings.under(case.settings, reading)["protocol"]["max_states"]
        for criterion, evaluation in by_criterion.items():
            row = dict(zip(_RUN, (readings.name_of(reading), strategy, criterion), strict=True))
            measures = {"repetition": repetition, "accuracy": evaluation.accuracy}
            measures |= evaluation.fits[["n_states", "iterations"]].mean().to_dict()
            yield row | measures | {"largest_size": (evaluation.fits["n_states"] == largest).mean()}, evaluation


def face_files(case: Case, scores: list[Any]) -> Files:
    rows = [{"experiment": "4", "variant": "", **row} for row, _ in _evaluated(case, scores)]
    return {"repetitions.csv": pd.DataFrame(rows), "example_model.json": images.example_model(case).save}


def shape_files(case: Case, scores: list[Any]) -> Files:
    rows, by_set = [], []
    for row, evaluation in _evaluated(case, scores):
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
        "repetitions.csv": pd.DataFrame(rows),
        "sets.csv": pd.concat(by_set).groupby([*_RUN, "classes"], sort=False).agg(**means).round(5).reset_index(),
        "example_model.json": images.example_model(case).save,
    }


def accuracy_within(sets: Integers, log_likelihoods: Floats, truth: Integers) -> Floats:
    """For each set of classes, the accuracy on its own items if no other class existed.

    A class's model depends on no other class, so this equals leave-one-out run on that set alone.
    """
    rivals = log_likelihoods[:, sets]  # items, sets, classes of a set
    winners = sets[np.arange(len(sets)), rivals.argmax(axis=2)]
    return (winners == truth[:, None]).sum(axis=0) / np.bincount(truth)[sets].sum(axis=1)


def sets_figure(results: Results) -> Figure:
    sets = results.read("sets")
    criterion = sets["criterion"].iloc[0]
    by_set = sets[sets["criterion"] == criterion].pivot_table(index="classes", columns="strategy", values="accuracy")
    theirs = published("table3").query("criterion == @criterion").set_index("strategy")["paper_accuracy"]
    title = f"Each of the {len(by_set):,} sets of four classes (Kimia-216, {criterion.upper()})"
    figure, ((left, right),) = panels(title, 1, 2, (4.3, 2.8))
    bins = np.histogram_bin_edges(by_set, 30)
    for strategy, accuracies in by_set.items():
        colour = STRATEGY_COLOURS[str(strategy)]
        left.hist(accuracies, bins, histtype="step", color=colour, linewidth=1.4, label=strategy_name(strategy))
        left.axvline(theirs.get(strategy, np.nan), color=colour, linestyle="--", linewidth=1)
    left.plot([], color="black", linestyle="--", linewidth=1, label="published")
    left.set(xlabel="accuracy", ylabel="sets")
    left.xaxis.set_major_formatter("{x:.0%}")
    if {"standard", "pruning"} <= set(by_set) & set(theirs.index):
        right.hist(100 * (by_set["pruning"] - by_set["standard"]), 30, color=GREY)
        right.axvline(100 * (theirs["pruning"] - theirs["standard"]), color="black", linestyle="--", linewidth=1)
        right.axvline(0, color="black", linewidth=0.6)
    right.set(xlabel="pruning's gain, in percentage points", ylabel="sets")
    shared_legend(figure)
    return figure


def face_repetitions(results: Results) -> pd.DataFrame:
    """Those of the study among `results`' own cases, after Table 4's, which is the base reading."""
    own = [results.read("repetitions")] if results.cases else []
    if "table4" not in results.others:
        return pd.concat(own)
    base = results.of("table4").read("repetitions").query("strategy in ['standard', 'pruning']")
    base = base.drop(columns="passes").assign(experiment="4", variant="", reading=readings.BASE)
    return pd.concat([base, *own], ignore_index=True)


KIMIA = Study(
    name="kimia",
    title="Table 3: shapes from Kimia-216",
    intro="The paper uses four classes of 12 shapes from this set, and does not say which. We classify all 18 classes "
    "by leave-one-out, and work out from the same fits what each set of four would give.",
    needs=[KIMIA216],
    keys={**image_studies.SHAPE_KEYS, "readings": readings.reading_keys()},
    cases=images.image_cases,
    extract_features=extract_features,
    units=units,
    gather=shape_files,
    files=["repetitions.csv", "sets.csv", "example_model.json"],
    exhibits=[
        Picture("kimia_sets", "Each set's accuracy is its mean over the readings and repetitions.", sets_figure),
        Table(
            "kimia",
            "Shapes from Kimia-216 by leave-one-out under each reading, as in the paper's Table 3",
            f"The accuracy of sets of four is the mean over all such sets. {tables.SIDE_BY_SIDE}",
            lambda results: tables.side_by_side(results.read("repetitions")),
            [text("Classes", "variant"), *tables.SIDE_BY_SIDE_COLUMNS],
            folded=True,
        ),
        *image_studies.pictures("kimia", "shapes", ["examples", "features"]),
    ],
)

FACES = Study(
    name="face_readings",
    title="Table 4 under each reading",
    intro="The paper does not say which five faces of a person train. They may be drawn anew each time (the base "
    "reading), be the alternate ones (1, 3, 5, 7 and 9) or be the first five. Its window of 16% may be 16 pixels, or "
    "16% of a face's height, which is 18.",
    needs=[ORL],
    keys={
        "readings": readings.reading_keys(**readings.SPLIT, **readings.FACE_FEATURES),
        "repetitions": COUNT,
        "protocol": PROTOCOL,
    },
    cases=readings.face_cases,
    extract_features=extract_features,
    units=units,
    gather=face_files,
    files=["repetitions.csv", "example_model.json"],
    reads=["table4"],
    exhibits=[
        Table(
            "face_readings",
            "ORL faces under each reading of the paper's Table 4",
            f"The paper reports 97.5% ± 0.8 for standard and 97.6% ± 0.5 for pruning. {tables.SIDE_BY_SIDE}",
            lambda results: tables.side_by_side(face_repetitions(results)),
            tables.SIDE_BY_SIDE_COLUMNS,
        )
    ],
)
