"""Tables 1 and 2 under each reading. A repetition fits each model once, and both tables use those fits.

Its sequences would fill gigabytes, so each stage draws them anew from their seeds.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.sequences import Sequences
from statewise.model.model import Model
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.keys import COUNT, PROTOCOL
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import OF_READINGS, Files, Record, Study
from statewise_studies.frame.trials import Tables, stacked
from statewise_studies.paper import readings
from statewise_studies.paper.occupancy import SHARES, cases_like_table2, like_c
from statewise_studies.paper.protocol import chosen, selected
from statewise_studies.paper.synthetic import sampled, true_model


class Experiment(NamedTuple):
    name: str  # the paper's table and panel
    variant: str
    labels: list[str]  # of its classes


class Repetition:
    """One repetition under one reading: its experiments, and the true model of each class."""

    def __init__(self, settings: Settings, reading: Settings, number: int) -> None:
        self.settings = readings.under(settings, reading)
        self.tags = {"reading": readings.name_of(reading)}
        self.number = number
        self.seed = partial(derive_seed, self.settings["seed"], number)
        shares = {f"rare states {share:.0%}": share for share in settings["rarest_shares"]}
        if number in readings.repetitions_of(settings, reading):
            self.experiments = [
                Experiment("1a", "", ["a"]),
                Experiment("1b", "", ["b"]),
                *(Experiment("1c", variant, [variant]) for variant in shares),
                *(Experiment("2a", variant, ["b", variant]) for variant in shares),
                Experiment("2b", "", ["b", "b2"]),
            ]
        else:  # one of the further repetitions that `rarest_runs` asks for
            rarest = min(shares, key=lambda variant: shares[variant])
            self.experiments = [Experiment("2a", rarest, ["b", rarest])]
        labels = dict.fromkeys(label for experiment in self.experiments for label in experiment.labels)
        self.truths: dict[str, Model] = {}
        for label in labels:
            parameters = settings["models"].get(label) or like_c(settings, shares[label], self.seed(label))
            self.truths[label] = true_model(parameters)

    def drawn(self, label: str, role: str) -> Sequences:
        """A class's sequences for the role "train" or "test"."""
        count = self.settings["sequences" if role == "train" else "test_sequences"]
        return sampled(self.truths[label], count, self.settings["length"], self.seed(label, role))


def _repetitions(settings: Settings) -> list[tuple[Settings, int]]:
    """The reading and the number of each repetition."""
    return [
        (reading, number)
        for reading in settings["readings"]
        for number in range(max(len(readings.repetitions_of(settings, reading)), reading.get("rarest_runs", 0)))
    ]


def select(case: Case, strategy: str, part: int, parts: int) -> Iterator[Record]:
    """One part of a strategy's repetitions, with a selection for each class."""
    for index, which in list(enumerate(_repetitions(case.settings)))[part::parts]:
        run = Repetition(case.settings, *which)
        protocol = run.settings["protocol"]
        tags = {"index": index, **run.tags, "strategy": strategy}
        for label in run.truths:
            selection = selected(run.drawn(label, "train"), protocol, strategy, run.seed(label, "fit"))
            yield tags | {"repetition": run.number, "label": label} | chosen(selection, protocol)


def classify(case: Case, lines: list[Record]) -> Files:
    """The tables of all repetitions, from the models that `select` gave."""
    fits: dict[int, dict[tuple[str, str], Record]] = defaultdict(dict)  # by repetition, then strategy and class
    for line in lines:
        fits[line["index"]][line["strategy"], line["label"]] = line
    runs = enumerate(_repetitions(case.settings))
    outcomes = [_outcome(Repetition(case.settings, *which), fits[index]) for index, which in runs]
    return {f"{name}.csv": stacked(outcomes, name) for name in ("repetitions", "selections", "predictions")}


def _outcome(run: Repetition, fits: dict[tuple[str, str], Record]) -> Tables:
    """A repetition's rows, for each strategy, experiment and criterion.

    With one model, accuracy is whether its size is right. With two, it is the share classified correctly.
    """
    tested = cache(partial(run.drawn, role="test"))

    @cache  # the experiments and criteria share most of their models
    def scores(model: Model, label: str) -> Floats:
        return model.log_likelihoods(tested(label))

    def confusion(models: Sequence[Model], labels: Sequence[str]) -> np.ndarray:
        winners = [np.argmax([scores(model, label) for model in models], axis=0) for label in labels]
        return np.array([np.bincount(own, minlength=len(labels)) for own in winners])

    protocol = run.settings["protocol"]
    tables: Tables = defaultdict(list)
    for strategy, (experiment, variant, labels), criterion in product(
        protocol["strategies"], run.experiments, protocol["criteria"]
    ):
        own = [fits[strategy, label] for label in labels]
        truths = [run.truths[label] for label in labels]
        models = [fit["models"][criterion][0] for fit in own]
        tags = {"repetition": run.number, "experiment": experiment, "variant": variant, **run.tags}
        tags |= {"strategy": strategy, "criterion": criterion}
        sizes = np.array([model.n_states for model in models])
        iterations = [fit["iterations"] for fit in own]
        for label, size, cost in zip(labels, sizes, iterations, strict=True):
            tables["selections"].append(tags | {"label": label, "n_states": size, "iterations": cost})
        row = {"accuracy": float(sizes[0] == truths[0].n_states), "ceiling": np.nan}
        if len(labels) > 1:
            counts = confusion(models, labels)
            best = confusion(truths, labels)
            row = {"accuracy": counts.trace() / counts.sum(), "ceiling": best.trace() / best.sum()}
            for (label, predicted), count in zip(product(labels, labels), counts.flat, strict=True):
                tables["predictions"].append(tags | {"label": label, "predicted": predicted, "sequences": count})
        row |= {"n_states": sizes.mean(), "iterations": np.mean(iterations)}
        tables["repetitions"].append(tags | row | {"largest_size": np.mean(sizes == protocol["max_states"])})
    return tables


STUDY = Study(
    name="model_readings",
    keys={
        "readings": readings.reading_keys(rarest_runs=COUNT),
        "rarest_shares": SHARES,
        "repetitions": COUNT,
        "protocol": PROTOCOL,
    },
    cases=cases_like_table2,
    select=select,
    classify=classify,
    files=OF_READINGS,
    memory_mb=2000,
    minutes=20,
)
