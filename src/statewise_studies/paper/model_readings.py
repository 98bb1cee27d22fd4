"""Tables 1 and 2 under each reading. A repetition fits each model once, and both tables use those fits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.sequences import Sequences
from statewise.model.model import Model
from statewise.selection.results import Selection
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.exhibits import Table
from statewise_studies.frame.keys import COUNT, PROTOCOL
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import Unit, tagged, with_example
from statewise_studies.paper import readings, tables
from statewise_studies.paper.occupancy import SHARES, cases_like_table2, like_c
from statewise_studies.paper.protocol import selected
from statewise_studies.paper.synthetic import sampled, true_model


def units(case: Case) -> list[Unit]:
    return [
        partial(_repetition, case.settings, reading, repetition)
        for reading in case.settings["readings"]
        for repetition in range(
            max(len(readings.repetitions_of(case.settings, reading)), reading.get("rarest_runs", 0))
        )
    ]


def _repetition(settings: Settings, reading: Settings, repetition: int) -> dict[str, Any]:
    is_whole, settings = repetition in readings.repetitions_of(settings, reading), readings.under(settings, reading)
    protocol, seed = settings["protocol"], partial(derive_seed, settings["seed"], repetition)
    variants = {f"rare states {share:.0%}": share for share in settings["rarest_shares"]}
    experiments = [("1a", "", ["a"]), ("1b", "", ["b"]), *(("1c", name, [name]) for name in variants)]
    experiments += [*(("2a", name, ["b", name]) for name in variants), ("2b", "", ["b", "b2"])]
    if not is_whole:
        rarest = min(variants, key=variants.__getitem__)
        experiments = [("2a", rarest, ["b", rarest])]
    truths = {
        label: true_model(settings["models"].get(label) or like_c(settings, variants[label], seed(label)))
        for label in dict.fromkeys(label for _, _, labels in experiments for label in labels)
    }

    @cache
    def drawn(label: str, role: str) -> Sequences:
        count = settings["sequences" if role == "train" else "test_sequences"]
        return sampled(truths[label], count, settings["length"], seed(label, role))

    @cache  # the experiments and criteria share most of their models
    def scores(model: Model, label: str) -> Floats:
        return model.log_likelihoods(drawn(label, "test"))

    rows = []
    for strategy in protocol["strategies"]:
        fits = {label: selected(drawn(label, "train"), protocol, strategy, seed(label, "fit")) for label in truths}
        for (experiment, variant, labels), criterion in product(experiments, protocol["criteria"]):
            tags = {"experiment": experiment, "variant": variant, "reading": readings.name_of(reading)}
            tags |= {"strategy": strategy, "criterion": criterion}
            own = {label: (fits[label], truths[label]) for label in labels}
            rows.append(tags | _measures(own, scores, criterion, protocol["max_states"]))
    return {"repetitions": tagged(rows, repetition=repetition), "example": fits["b"].model}


def _measures(
    classes: dict[str, tuple[Selection, Model]], scores: Callable[[Model, str], Floats], criterion: str, largest: int
) -> dict[str, Any]:
    """With one model, accuracy is whether its size is right. With two, it is the share classified correctly."""

    def accuracy(models: Sequence[Model]) -> float:
        winners = [np.argmax([scores(model, label) for model in models], axis=0) for label in classes]
        return float(np.mean([winner == place for place, winner in enumerate(winners)]))

    fits, truths = zip(*classes.values(), strict=True)
    models = [fit.best(criterion) for fit in fits]
    sizes = np.array([model.n_states for model in models])
    classifies = len(models) > 1
    return {
        "accuracy": accuracy(models) if classifies else float(sizes[0] == truths[0].n_states),
        "ceiling": accuracy(truths) if classifies else np.nan,
        "n_states": sizes.mean(),
        "iterations": np.mean([fit.iterations for fit in fits]),
        "largest_size": np.mean(sizes == largest),
    }


STUDY = Study(
    name="model_readings",
    title="Tables 1 and 2 under each reading",
    intro="The transitions of the paper's Fig. 1c are unknown to us, so each repetition draws them at random, from "
    "even occupancy (each state takes 25% of the time) to uneven. The sequences are generated from stand-in models.",
    keys={
        "readings": readings.reading_keys(rarest_runs=COUNT),
        "rarest_shares": SHARES,
        "repetitions": COUNT,
        "protocol": PROTOCOL,
    },
    cases=cases_like_table2,
    units=units,
    gather=with_example,
    files=["repetitions.csv", "example_model.json"],
    minutes=20,
    exhibits=[
        Table(
            "model_readings",
            "Tables 1 and 2 of the paper under each reading, on stand-in models",
            "In Table 1, accuracy is the share of selections with the true size. The ceiling is the accuracy of the "
            f"true models. {tables.SIDE_BY_SIDE}",
            lambda results: tables.side_by_side(results.read("repetitions")),
            [tables.EXPERIMENT, *tables.SIDE_BY_SIDE_COLUMNS],
            folded=True,
        )
    ],
)
