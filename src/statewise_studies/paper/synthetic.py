"""Tables 1 and 2: sequences from known models, a selection for each model, and classification."""

from __future__ import annotations

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.output import PathLike
from statewise.data.sequences import Sequences
from statewise.emissions.choices import Gaussian
from statewise.errors import InputError
from statewise.model.model import Model
from statewise.readers.packing import pack
from statewise_studies.frame.case import Case, Settings, in_fewer_jobs
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences, write_sequences
from statewise_studies.frame.units import Files, Tables, Unit, tagged, with_example
from statewise_studies.paper.protocol import TRIAL, by_repetition, protocol_case, selected


def true_model(parameters: Settings) -> Model:
    n_states = len(parameters["means"])
    emission = Gaussian(parameters["means"], variances=parameters["variances"])
    return Model(np.full(n_states, 1 / n_states), parameters["transitions"], emission)


def sampled(model: Model, sequences: int, length: int, seed: int) -> Sequences:
    return pack([model.sample(length, derive_seed(seed, number)).to_numpy()[:, 1:] for number in range(sequences)])


def synthetic_cases(config: Settings, name: str) -> list[Case]:
    case = protocol_case(config, name)
    settings = case.settings
    for experiment, models in settings["experiments"].items():
        for model in (model for model in models if model not in config["models"]):
            raise InputError(f"{name}.experiments.{experiment}: {model!r} is not among `models`.")
    used = {model for models in settings["experiments"].values() for model in models}
    settings["models"] = {model: config["models"][model] for model in sorted(used)}
    source = {key: value for key, value in settings.items() if key != "protocol"}
    return [in_fewer_jobs(Case(case.folder, settings, source, case.parts))]


def generate_sequences(settings: Settings, folder: PathLike) -> None:
    models = {label: true_model(parameters) for label, parameters in settings["models"].items()}
    counts = {"train": settings["sequences"], "test": settings.get("test_sequences", 0)}
    items = pd.DataFrame(
        [
            (experiment, repetition, label, role, f"{experiment}/{repetition}/{label}/{role}/{number}")
            for experiment, labels in settings["experiments"].items()
            for repetition, label, role in product(range(settings["repetitions"]), labels, counts)
            for number in range(counts[role])
        ],
        columns=["experiment", "repetition", "label", "role", "name"],
    )
    samples = [
        models[label].sample(settings["length"], seed=derive_seed(settings["seed"], name)).iloc[:, -1]
        for label, name in zip(items["label"], items["name"], strict=True)
    ]
    write_sequences(folder, pack(samples), items.to_dict("list"))


def selection_units(case: Case) -> list[Unit]:
    data, items = read_sequences(case.path)
    return [
        partial(_select, case.settings, data, trial, label)
        for _, trial in items.groupby(["experiment", "repetition"], sort=False)
        for label in trial["label"].unique()
    ]


def _select(settings: Settings, data: Sequences, trial: pd.DataFrame, label: str) -> dict[str, Any]:
    """Select one model's size with every strategy, from the same seed, and score the trial's test set."""
    experiment, repetition = trial.iloc[0][["experiment", "repetition"]]
    train = data.take(trial.index[(trial["role"] == "train") & (trial["label"] == label)])
    test = trial[trial["role"] == "test"]
    seed = derive_seed(settings["seed"], "fit", experiment, repetition, label)
    truth = true_model(settings["models"][label])
    tables: Tables = {"paths": [], "selections": [], "scores": []}
    for strategy in settings["protocol"]["strategies"]:
        selection = selected(train, settings["protocol"], strategy, seed)
        tags = {"experiment": experiment, "strategy": strategy, "repetition": repetition}
        tables["paths"] += tagged(selection.table.to_dict("records"), **tags, label=label)
        for criterion in settings["protocol"]["criteria"]:
            model = selection.best(criterion)
            chosen = {"n_states": model.n_states, "true_states": truth.n_states}
            cost = {"iterations": selection.iterations, "passes": selection.passes}
            tables["selections"] += tagged([chosen | cost], **tags, criterion=criterion, label=label)
            if len(test):
                scores = _score(model, truth, data.take(test.index), test)
                tables["scores"] += tagged(scores.to_dict("records"), **tags, criterion=criterion, model=label)
    return {**tables, "example": model}


def _score(model: Model, truth: Model, data: Sequences, items: pd.DataFrame) -> pd.DataFrame:
    return items[["name", "label"]].assign(
        fitted=model.log_likelihoods(data),
        stationary=model.starting_in_long_run().log_likelihoods(data),
        true=truth.log_likelihoods(data),
    )


def outcomes(case: Case, selected: list[Any]) -> Files:
    """From the selections to what was right: a size, or a test sequence's class."""
    files: dict[str, Any] = dict(with_example(case, selected))
    selections, scores = files["selections.csv"], files.pop("scores.csv")
    if scores.empty:
        judged = selections.assign(correct=selections["n_states"] == selections["true_states"])
    else:
        judged = files["predictions.csv"] = _predictions(scores)
    return files | {"repetitions.csv": by_repetition(selections, judged, case.settings["protocol"])}


def _predictions(scores: pd.DataFrame) -> pd.DataFrame:
    """Each sequence goes to the model with the highest likelihood, under either start distribution and the truth."""
    by_sequence = scores.groupby([*TRIAL, "name", "label"], sort=False)
    table = by_sequence.size().index.to_frame(index=False)
    for start, suffix in (("fitted", ""), ("stationary", "_stationary"), ("true", "_true_models")):
        table[f"predicted{suffix}"] = scores.loc[by_sequence[start].idxmax(), "model"].to_numpy()
        table[f"correct{suffix}"] = table[f"predicted{suffix}"] == table["label"]
    return table
