"""The experiment of Tables 3 and 4, on any labelled data: every method on the same folds, from the same seeds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.output import write_together
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.evaluation import Evaluation
from statewise.classification.folds import Fold, HoldoutScheme
from statewise.classification.plan import Plan
from statewise.data.sequences import Sequences
from statewise.readers.images import ImageSet
from statewise.tasks.class_tables import TUNING_FILE, evaluation_writers
from statewise.tasks.keywords import classifier_keywords, given
from statewise.tasks.user_files import read_classes, read_test_classes
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.class_models import evaluations, records
from statewise_studies.frame.images import read_source
from statewise_studies.frame.plain_files import write_json
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.study import FINDINGS, Files, Record, strategies_of
from statewise_studies.paper import readings
from statewise_studies.paper.protocol import by_repetition, family_for, protocol_keywords

_EXPERIMENTS = {"contour": "shapes", "dct": "faces", None: "sequences"}


class Labelled(NamedTuple):
    """Sequences or images, and the class of each."""

    items: Sequences | ImageSet
    labels: list[str]


class StudyData(NamedTuple):
    training: Labelled
    test: Labelled | None  # a separate set. Without one, items are held out in turn
    features: Settings | None  # of images


class StrategyOutcome(NamedTuple):
    """What one strategy gave in one repetition."""

    settings: Settings
    tags: Record
    by_criterion: dict[str, Evaluation]


def select(case: Case, strategy: str, part: int, parts: int) -> Iterator[Record]:
    """One part of a strategy's models, for every repetition, fold and class."""
    data = _read(case)
    for number, (settings, tags) in enumerate(_runs(case.settings, [strategy])):
        plan = _plan(settings, data, strategy, tags["repetition"])
        yield from records(plan, (part + number) % parts, parts, number * plan.n_fits, **tags)


def evaluated(case: Case, lines: list[Record]) -> Iterator[StrategyOutcome]:
    """The outcome of each strategy and repetition, from all the models that `select` gave."""
    data = _read(case)
    notes = data.training.items.notes
    if data.test:
        notes += data.test.items.notes
    by_run = defaultdict(list)
    for line in lines:
        by_run[line.get("reading"), line["strategy"], line["repetition"]].append(line)
    for settings, tags in _runs(case.settings, strategies_of(case.settings)):
        plan = _plan(settings, data, tags["strategy"], tags["repetition"])
        found = evaluations(plan, by_run[tags.get("reading"), tags["strategy"], tags["repetition"]])
        noted = {criterion: replace(it, notes=notes + it.notes) for criterion, it in found.items()}
        yield StrategyOutcome(settings, tags, noted)


def classify(case: Case, lines: list[Record]) -> Files:
    """The tables of all methods. It also writes the files on the most accurate one."""
    outcomes = list(evaluated(case, lines))
    tables = outcome_tables(outcomes)
    # One path serves every criterion.
    paths = [_tagged(next(iter(it.by_criterion.values())).paths, **it.tags) for it in outcomes]
    tables["paths"] = pd.concat(paths)
    experiment = _EXPERIMENTS[case.source.get("features", {}).get("kind")]
    tables = {name: _tagged(table, experiment=experiment) for name, table in tables.items()}
    limits = case.settings.get("protocol") or case.settings.get("options", {})
    tables["repetitions"] = by_repetition(tables["selections"], tables["predictions"], limits)
    _write_most_accurate(case, outcomes)
    return {f"{name}.csv": table for name, table in tables.items()}


def outcome_tables(outcomes: Iterable[StrategyOutcome]) -> dict[str, pd.DataFrame]:
    """The selections and the predictions of all outcomes."""
    frames = defaultdict(list)
    for _, tags, by_criterion in outcomes:
        for criterion, evaluation in by_criterion.items():
            frames["selections"].append(_tagged(evaluation.fits, **tags, criterion=criterion))
            frames["predictions"].append(_tagged(evaluation.predictions, **tags, criterion=criterion))
    return {name: pd.concat(pieces, ignore_index=True) for name, pieces in frames.items()}


def holdout_scheme(settings: Settings, repetitions: Iterable[int]) -> HoldoutScheme:
    """The study's way to hold items out, with the seeds of these repetitions."""
    implied = "leave-one-out"
    if "train" in settings:
        implied = "split"
    elif "folds" in settings:
        implied = "k-fold"
    seeds = tuple(derive_seed(settings["seed"], "split", number) for number in repetitions)
    return HoldoutScheme(settings.get("evaluate", implied), seeds=seeds, **given(settings, "folds", "train"))


def folds_of(settings: Settings, labels: list[str], repetition: int) -> list[Fold]:
    """The folds of one repetition. Only the paper's other readings of Table 4 set `split`."""
    split = settings.get("split", "random")
    if split == "random":
        return holdout_scheme(settings, [repetition]).split(labels)
    position = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    train = settings["train"]
    first = position < train
    alternate = (position % 2 == 0) & (position < 2 * train)
    trains = first if split == "first" else alternate
    return [Fold(np.flatnonzero(~trains), len(labels))]


def _read(case: Case) -> StudyData:
    """The case's training data, and its separate test set if it has one."""
    settings = case.settings
    test = None
    if "features" in case.source:
        if "test" in settings:
            test = _read_images(case, case.path / "test", case.source | {"testing": True})
        return StudyData(_read_images(case, case.path, case.source), test, case.source["features"])
    sequences, labels = read_classes(settings["input"], settings)
    if "test" in settings:
        test = Labelled(*read_test_classes(settings["test"], settings, sequences))
    return StudyData(Labelled(sequences, labels), test, None)


def _read_images(case: Case, folder: Path, source: Settings) -> Labelled:
    """The features stored in the folder or, for a study that tunes, the images themselves."""
    sequences, items = read_sequences(folder)
    tunes = case.settings.get("options", {}).get("tune")  # which tries other features too
    return Labelled(read_source(source) if tunes else sequences, list(items["label"]))


def _runs(settings: Settings, strategies: Sequence[str]) -> Iterator[tuple[Settings, Record]]:
    """The settings and tags of each reading, strategy and repetition."""
    if "readings" not in settings:
        for strategy in strategies:
            for repetition in range(settings["repetitions"]):
                yield settings, {"strategy": strategy, "repetition": repetition}
        return
    for reading in settings["readings"]:
        for strategy in strategies:
            for repetition in readings.repetitions_of(settings, reading):
                tags = {"reading": readings.name_of(reading), "strategy": strategy, "repetition": repetition}
                yield readings.under(settings, reading), tags


def _plan(settings: Settings, data: StudyData, strategy: str, repetition: int) -> Plan:
    """The fits and folds of one strategy in one repetition."""
    items, labels = data.training
    folds = None if data.test else folds_of(settings, labels, repetition)
    seed = derive_seed(settings["seed"], "fit", repetition)
    keywords: dict[str, Any] = classifier_keywords(settings.get("options", {}))
    keywords |= {"features": data.features, "stationary_start": settings.get("stationary_start")}
    if "protocol" not in settings:
        from statewise.classification.classifier import HMMClassifier  # scikit-learn, which a protocol is spared

        return HMMClassifier(**keywords, seed=seed, threads=1).plan(items, labels, folds, data.test)
    assert isinstance(items, Sequences)
    # The paper's classes are equally likely, and its states may be as narrow as the data makes them.
    of_paper = protocol_keywords(settings["protocol"], strategy, seed) | {"priors": "uniform", "min_spread": 0}
    spec = replace(
        ClassifierSpec.of(of_paper | family_for(items) | keywords),
        compared_criteria=settings["protocol"]["criteria"],
        own_seeds=True,
        paths="readings" not in settings,
    )
    return Plan(spec, items, labels, folds, data.test)


def _write_most_accurate(case: Case, outcomes: Sequence[StrategyOutcome]) -> None:
    """Writes the most accurate method's confusion matrix, its table of classes and its findings."""
    by_method = defaultdict(list)
    for outcome in outcomes:
        for criterion, evaluation in outcome.by_criterion.items():
            by_method[outcome.tags["strategy"], criterion].append(evaluation)
    pooled = {method: _pooled(repetitions) for method, repetitions in by_method.items()}
    strategy, criterion = max(pooled, key=lambda method: pooled[method].accuracy)
    evaluation = pooled[strategy, criterion]
    plain = {field.name: getattr(evaluation, field.name) for field in fields(evaluation)}
    findings = {
        "strategy": strategy,
        "tested_by": _tested_by(case.settings),
        "evaluation": plain | {"paths": None, "log_likelihoods": None},  # large, and not shown
    }
    (case.path / TUNING_FILE).unlink(missing_ok=True)
    writers = evaluation_writers(evaluation) | {FINDINGS: partial(write_json, value=findings)}
    del writers["predictions.csv"]  # the study's file has every method
    write_together(case.path, writers)


def _pooled(repetitions: Sequence[Evaluation]) -> Evaluation:
    """One evaluation, in which the folds of all repetitions are numbered on."""
    first = repetitions[0]
    n_folds = first.predictions["fold"].nunique()

    def joined(tables: Sequence[Any]) -> pd.DataFrame:
        renumbered = [table.assign(fold=table["fold"] + number * n_folds) for number, table in enumerate(tables)]
        return pd.concat(renumbered, ignore_index=True)

    predictions = joined([it.predictions for it in repetitions])
    return replace(
        first,
        predictions=predictions,
        fits=joined([it.fits for it in repetitions]),
        n_tested=max(first.n_tested, predictions["name"].nunique()),
        tuning=None if first.tuning is None else joined([it.tuning for it in repetitions]),
    )


def _tested_by(settings: Settings) -> str:
    """How the classifier was tested, in words for the page."""
    words = str(holdout_scheme(settings, [0]))
    if "test" in settings:
        words = f"classifying the separate set {Path(settings['test']).resolve().name}"
    if settings["repetitions"] > 1:
        return f"{words}, repeated {settings['repetitions']} times"
    return words


def _tagged(table: pd.DataFrame, **tags: object) -> pd.DataFrame:
    """The table with the tags as its first columns."""
    return table.assign(**tags)[[*tags, *table.columns]]
