"""Tables 3 and 4 and their relatives: every strategy on the same folds, from the same seeds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import pandas as pd

from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.evaluation import Evaluation
from statewise.classification.folds import Fold, leave_one_out, random_splits
from statewise.classification.plan import Plan
from statewise.data.sequences import Sequences
from statewise_studies.frame.case import Case, Settings, in_fewer_jobs
from statewise_studies.frame.class_models import evaluations, records
from statewise_studies.frame.images import with_images
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.study import Files, Record
from statewise_studies.paper import readings
from statewise_studies.paper.protocol import by_repetition, protocol_case, protocol_keywords

_EXPERIMENTS = {"contour": "shapes", "dct": "faces"}


def image_cases(config: Settings, name: str) -> list[Case]:
    case = with_images(protocol_case(config, name))
    return [in_fewer_jobs(case) if "n_classes" in case.source else case]


def sensitivity_cases(config: Settings, name: str) -> list[Case]:
    """One for each reading, which changes Table 4's features or sizes. All have the same seeds."""
    case, faces = protocol_case(config, name), config["table4"]
    readings, cases = case.settings.pop("readings"), []
    for reading in readings:
        sizes = {key: value for key, value in reading.items() if key in ("min_states", "max_states")}
        features = faces["features"] | {key: value for key, value in reading.items() if key not in sizes}
        protocol = config["protocol"] | faces.get("protocol", {}) | config[name]["protocol"] | sizes
        settings = case.settings | {"features": features, "train": faces["train"], "protocol": protocol}
        label = "_".join(f"{key}-{value}" for key, value in sorted(reading.items())) or "table4"
        cases.append(with_images(Case(f"{case.folder}/{label}", settings, parts=max(1, case.parts // len(readings)))))
    return cases


def select(case: Case, strategy: str, part: int, parts: int) -> Iterator[Record]:
    data, items = read_sequences(case.path)
    for number, (settings, tags) in enumerate(_runs(case.settings, strategy)):
        own = _plan(settings, data, list(items["label"]), strategy, tags["repetition"])
        yield from records(own, (part + number) % parts, parts, number * own.n_fits, **tags)


def evaluated(case: Case, lines: list[Record]) -> Iterator[tuple[Settings, Record, dict[str, Evaluation]]]:
    """Each run's settings, what it is, and its evaluation by each criterion."""
    (data, items), by_run = read_sequences(case.path), defaultdict(list)
    for line in lines:
        by_run[line.get("reading"), line["strategy"], line["repetition"]].append(line)
    for settings, tags in _runs(case.settings, *case.settings["protocol"]["strategies"]):
        own = _plan(settings, data, list(items["label"]), tags["strategy"], tags["repetition"])
        yield settings, tags, evaluations(own, by_run[tags.get("reading"), tags["strategy"], tags["repetition"]])


def classify(case: Case, lines: list[Record]) -> Files:
    experiment, runs = _EXPERIMENTS[case.source["features"]["kind"]], list(evaluated(case, lines))
    tables = outcome_tables((tags, by_criterion) for _, tags, by_criterion in runs)
    # One path serves every criterion.
    tables["paths"] = pd.concat(
        _tagged(next(iter(by_criterion.values())).paths, **tags) for _, tags, by_criterion in runs
    )
    tables = {name: _tagged(table, experiment=experiment) for name, table in tables.items()}
    tables["repetitions"] = by_repetition(tables["selections"], tables["predictions"], case.settings["protocol"])
    return {f"{name}.csv": table for name, table in tables.items()}


def outcome_tables(runs: Iterable[tuple[Record, dict[str, Evaluation]]]) -> dict[str, pd.DataFrame]:
    frames = defaultdict(list)
    for tags, by_criterion in runs:
        for criterion, evaluation in by_criterion.items():
            frames["selections"].append(_tagged(evaluation.fits, **tags, criterion=criterion))
            frames["predictions"].append(_tagged(evaluation.predictions, **tags, criterion=criterion))
    return {name: pd.concat(pieces, ignore_index=True) for name, pieces in frames.items()}


def _runs(settings: Settings, *strategies: str) -> Iterator[tuple[Settings, Record]]:
    if "readings" not in settings:
        for strategy, repetition in product(strategies, range(settings["repetitions"])):
            yield settings, {"strategy": strategy, "repetition": repetition}
    for reading, strategy in product(settings.get("readings", ()), strategies):
        for repetition in readings.repetitions_of(settings, reading):
            tags = {"reading": readings.name_of(reading), "strategy": strategy, "repetition": repetition}
            yield readings.under(settings, reading), tags


def _plan(settings: Settings, data: Sequences, labels: list[str], strategy: str, repetition: int) -> Plan:
    spec = ClassifierSpec(
        *protocol_keywords(settings["protocol"], strategy, derive_seed(settings["seed"], "fit", repetition)),
        compared_criteria=settings["protocol"]["criteria"],
        stationary_start=settings.get("stationary_start", False),
        priors="uniform",
        own_seeds=True,
        paths="readings" not in settings,
    )
    return Plan(spec, data, labels, _folds(settings, labels, repetition))


def _folds(settings: Settings, labels: list[str], repetition: int) -> list[Fold]:
    if "train" not in settings:
        return leave_one_out(labels)
    split, train = settings.get("split", "random"), settings["train"]
    if split == "random":
        return random_splits(labels, train, seed=derive_seed(settings["seed"], "split", repetition))
    position = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    trains = position < train if split == "first" else (position % 2 == 0) & (position < 2 * train)
    return [Fold(np.flatnonzero(~trains), len(labels))]


def _tagged(table: pd.DataFrame, **tags: object) -> pd.DataFrame:
    return table.assign(**tags)[[*tags, *table.columns]]
