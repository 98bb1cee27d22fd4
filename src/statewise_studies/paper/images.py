"""Tables 3 and 4 and their relatives: every strategy on the same folds, from the same seeds."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.folds import Fold, leave_one_out, random_splits
from statewise.classification.plan import Plan
from statewise.data.sequences import Sequences
from statewise.model.model import Model
from statewise_studies.frame.case import Case, Settings, in_fewer_jobs
from statewise_studies.frame.images import with_images
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.units import Files, Unit
from statewise_studies.paper.protocol import by_repetition, protocol_case, protocol_keywords, selected
from statewise_studies.paper.trials import PlanMaker, evaluations, trial_units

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


def image_units(case: Case) -> list[Unit]:
    return trial_units(_trials(case), case.parts)


def classify_images(case: Case, scores: list[Any]) -> Files:
    settings, frames = case.settings, defaultdict(list)
    experiment = _EXPERIMENTS[case.source["features"]["kind"]]
    outcomes = evaluations(_trials(case), scores)
    for (strategy, repetition), by_criterion in zip(_runs(settings), outcomes, strict=True):
        tags = {"experiment": experiment, "strategy": strategy, "repetition": repetition}
        for criterion, evaluation in by_criterion.items():
            frames["selections"].append(_tagged(evaluation.fits, **tags, criterion=criterion))
            frames["predictions"].append(_tagged(evaluation.predictions, **tags, criterion=criterion))
        frames["paths"].append(_tagged(evaluation.paths, **tags))  # one path serves every criterion
    tables = {name: pd.concat(pieces, ignore_index=True) for name, pieces in frames.items()}
    tables["repetitions"] = by_repetition(tables["selections"], tables["predictions"], settings["protocol"])
    return {**{f"{name}.csv": table for name, table in tables.items()}, "example_model.json": example_model(case).save}


def example_model(case: Case) -> Model:
    """The model of the first class, selected on all of its images by the last strategy."""
    data, items = read_sequences(case.path)
    protocol = case.settings["protocol"]
    members = data.take(items.index[items["label"] == items["label"][0]])
    return selected(members, protocol, protocol["strategies"][-1], derive_seed(case.settings["seed"], "example")).model


def _trials(case: Case) -> list[PlanMaker]:
    data, items = read_sequences(case.path)
    return [partial(plan, case.settings, data, list(items["label"]), *run) for run in _runs(case.settings)]


def _runs(settings: Settings) -> list[tuple[str, int]]:
    return list(product(settings["protocol"]["strategies"], range(settings["repetitions"])))


def plan(
    settings: Settings, data: Sequences, labels: list[str], strategy: str, repetition: int, paths: bool = True
) -> Plan:
    spec = ClassifierSpec(
        *protocol_keywords(settings["protocol"], strategy, derive_seed(settings["seed"], "fit", repetition)),
        compared_criteria=settings["protocol"]["criteria"],
        stationary_start=settings.get("stationary_start", False),
        priors="uniform",
        own_seeds=True,
        paths=paths,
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
