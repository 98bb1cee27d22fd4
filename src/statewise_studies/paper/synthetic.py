"""Tables 1 and 2: sequences from known models, a selection for each model, and classification."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from statewise.basics.output import PathLike
from statewise.data.sequences import Sequences
from statewise.emissions.choices import Gaussian
from statewise.errors import InputError
from statewise.inference.simulation import simulate
from statewise.model.model import Model
from statewise.model.scenarios import unseen_rows
from statewise.readers.packing import pack
from statewise_studies.frame.case import Case, Settings, in_fewer_jobs
from statewise_studies.frame.keys import COUNT, PROTOCOL, TEXT, one_of, set_of
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences, write_sequences
from statewise_studies.frame.study import CLASSIFIED, SIZED, Files, Record, Study
from statewise_studies.frame.trials import tagged
from statewise_studies.paper.protocol import REPETITION_KEYS, by_repetition, chosen, protocol_case, selected

_CLASS_KEYS = ["experiment", "repetition", "label"]


def true_model(parameters: Settings) -> Model:
    """The Gaussian HMM of an entry of the config's `models`. Its start is uniform."""
    n_states = len(parameters["means"])
    emission = Gaussian(parameters["means"], variances=parameters["variances"])
    return Model(np.full(n_states, 1 / n_states), parameters["transitions"], emission)


def sampled(model: Model, sequences: int, length: int, seed: int) -> Sequences:
    """What `Model.sample` draws, without making a table of each sequence."""
    rows = unseen_rows(model.emission, model.schema.roles, length, None)
    ends = np.array([0, length])
    generators = (np.random.default_rng(derive_seed(seed, number)) for number in range(sequences))
    return pack([simulate(model.chain, model.emission, rows, ends, rng)[1] for rng in generators])


def synthetic_cases(config: Settings, name: str) -> list[Case]:
    """The one case of Table 1 or 2, with the models that its experiments name."""
    case = protocol_case(config, name)
    settings = case.settings
    for experiment, models in settings["experiments"].items():
        for model in models:
            if model not in config["models"]:
                raise InputError(f"{name}.experiments.{experiment}: {model!r} is not among `models`.")
    used = {model for models in settings["experiments"].values() for model in models}
    settings["models"] = {model: config["models"][model] for model in sorted(used)}
    source = {key: value for key, value in settings.items() if key != "protocol"}
    return [in_fewer_jobs(Case(case.folder, settings, source, case.parts))]


def generate_sequences(settings: Settings, folder: PathLike) -> None:
    """Samples the training and test sequences of every experiment, and stores them in the folder."""
    models = {label: true_model(parameters) for label, parameters in settings["models"].items()}
    counts = {"train": settings["sequences"], "test": settings.get("test_sequences", 0)}
    rows = []
    for experiment, labels in settings["experiments"].items():
        for repetition, label, role in product(range(settings["repetitions"]), labels, counts):
            for number in range(counts[role]):
                rows.append((experiment, repetition, label, role, f"{experiment}/{repetition}/{label}/{role}/{number}"))
    items = pd.DataFrame(rows, columns=["experiment", "repetition", "label", "role", "name"])
    samples = [
        models[label].sample(settings["length"], seed=derive_seed(settings["seed"], name)).iloc[:, -1]
        for label, name in zip(items["label"], items["name"], strict=True)
    ]
    write_sequences(folder, pack(samples), items.to_dict("list"))


def select(case: Case, strategy: str, part: int, parts: int) -> Iterator[Record]:
    """One part of a strategy's selections, of which each class has one. Every strategy starts from the same seed."""
    (data, items) = read_sequences(case.path)
    settings = case.settings
    classes = list(items[items["role"] == "train"].groupby(_CLASS_KEYS, sort=False))
    for index, (key, train) in list(enumerate(classes))[part::parts]:
        selection = selected(
            data.take(train.index), settings["protocol"], strategy, derive_seed(settings["seed"], "fit", *key)
        )
        tags = {"index": index, "strategy": strategy, **dict(zip(_CLASS_KEYS, key, strict=True))}
        yield tags | chosen(selection, settings["protocol"]) | {"details": selection.table_rows()}


def classify(case: Case, lines: list[Record]) -> Files:
    """The tables of what each selection got right: its size, or the classes of the test sequences."""
    (data, items) = read_sequences(case.path)
    paths = []
    sizes = []
    scores = []
    truths = {label: true_model(parameters) for label, parameters in case.settings["models"].items()}
    tests = dict(list(items[items["role"] == "test"].groupby(["experiment", "repetition"])))
    for line in sorted(lines, key=lambda line: line["index"]):
        tags = {key: line[key] for key in ("experiment", "strategy", "repetition")}
        label = line["label"]
        paths += tagged(line["details"], **tags, label=label)
        for criterion, (model,) in line["models"].items():
            size = {"n_states": model.n_states, "true_states": truths[label].n_states}
            cost = {"iterations": line["iterations"], "passes": line["passes"]}
            sizes += tagged([size | cost], **tags, criterion=criterion, label=label)
            test = tests.get((line["experiment"], line["repetition"]))
            if test is not None:
                own = _score(model, truths[label], data.take(test.index), test)
                scores.append(own.assign(**tags, criterion=criterion, model=label))
    selections = pd.DataFrame(sizes)
    files = {"paths.csv": pd.DataFrame(paths), "selections.csv": selections}
    if scores:
        judged = _predictions(pd.concat(scores, ignore_index=True))
        files["predictions.csv"] = judged
    else:
        judged = selections.assign(correct=selections["n_states"] == selections["true_states"])
    return files | {"repetitions.csv": by_repetition(selections, judged, case.settings["protocol"])}


def _score(model: Model, truth: Model, data: Sequences, items: pd.DataFrame) -> pd.DataFrame:
    """Each sequence's log-likelihood under the fitted model, the same from its stationary start, and the truth."""
    return items[["name", "label"]].assign(
        fitted=model.log_likelihoods(data),
        stationary=model.starting_in_long_run().log_likelihoods(data),
        true=truth.log_likelihoods(data),
    )


def _predictions(scores: pd.DataFrame) -> pd.DataFrame:
    """Each sequence goes to the model with the highest likelihood, under either start distribution and the truth."""
    by_sequence = scores.groupby([*REPETITION_KEYS, "name", "label"], sort=False)
    table = by_sequence.size().index.to_frame(index=False)
    for start, suffix in (("fitted", ""), ("stationary", "_stationary"), ("true", "_true_models")):
        table[f"predicted{suffix}"] = scores.loc[by_sequence[start].idxmax(), "model"].to_numpy()
        table[f"correct{suffix}"] = table[f"predicted{suffix}"] == table["label"]
    return table


_PANELS = {"type": "object", "propertyNames": one_of("a", "b", "c"), "additionalProperties": set_of(TEXT)}
TABLE1 = Study(
    name="table1",
    keys={"experiments": _PANELS, "repetitions": COUNT, "sequences": COUNT, "length": COUNT, "protocol": PROTOCOL},
    cases=synthetic_cases,
    select=select,
    classify=classify,
    files=SIZED,
    minutes=10,
)
TABLE2 = replace(TABLE1, name="table2", keys={**TABLE1.keys, "test_sequences": COUNT}, files=CLASSIFIED)
