"""The variable-length studies as trials: on known truths, and on real contours."""

from __future__ import annotations

from functools import partial
from itertools import product

import numpy as np

from statewise.basics.arrays import Integers
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.trials import Replicate, Tables, tagged
from statewise_studies.memory import models


def memory_trials(case: Case) -> list[Replicate]:
    settings, grid = case.settings, case.settings["tree_recovery"]
    found: list[Replicate] = []
    for truth in settings["truths"]:
        found += [partial(_compare, settings, truth, number) for number in range(settings["repetitions"])]
        found += [partial(_orders, settings, truth), partial(_trees, settings, truth)]
        cells = product(grid["sds"], grid["lengths"], range(grid["repetitions"]))
        found += [partial(_recover, settings["seed"], truth, *cell) for cell in cells]
    return found


def contour_trials(case: Case) -> list[Replicate]:
    data, items = read_sequences(case.path)
    return [
        partial(_compare_contours, case.settings, data, str(label), members.index.to_numpy())
        for label, members in items.groupby("label")
    ]


def _case(settings: Settings, truth: str, *name: object) -> tuple[str, float, int, int]:
    return truth, settings["sd"], settings["length"], derive_seed(settings["seed"], truth, *name)


def _compare(settings: Settings, truth: str, repetition: int) -> Tables:
    case = _case(settings, truth, "compare", repetition)
    tables = {"comparison": models.compare_on_truth(*case), "states": models.search_states(*case)}
    return {name: tagged(rows, truth=truth, repetition=repetition) for name, rows in tables.items()}


def _orders(settings: Settings, truth: str) -> Tables:
    rows = models.parameters_by_order(*_case(settings, truth, "orders"), settings["max_order"])
    return {"orders": tagged(rows, truth=truth)}


def _trees(settings: Settings, truth: str) -> Tables:
    pair = {
        "true": models.true_model(truth, settings["sd"]),
        "learned": models.learn_tree(*_case(settings, truth, "trees")),
    }
    rows = [
        {"which": which, "context": str(list(map(int, context))), "next_state": state, "probability": chance}
        for which, model in pair.items()
        for context, chances in model.contexts.items()
        for state, chance in enumerate(chances)
    ]
    return {"trees": tagged(rows, truth=truth)}


def _recover(seed: str, truth: str, sd: float, length: int, repetition: int) -> Tables:
    model = models.learn_tree(truth, sd, length, derive_seed(seed, truth, "recover", sd, length, repetition))
    row = {"sd": sd, "length": length, "repetition": repetition}
    return {"tree_recovery": tagged([row | {"exact_tree": models.has_true_tree(model, truth)}], truth=truth)}


def _compare_contours(settings: Settings, data: Sequences, label: str, members: Integers) -> Tables:
    if settings["train"] >= len(members):
        raise InputError(f"contours.train leaves none of the {len(members)} shapes of {label!r} to test on.")
    seed = derive_seed(settings["seed"], label)
    train, test = np.split(np.random.default_rng(seed).permutation(members), [settings["train"]])
    rows = models.compare_models(data.take(train), data.take(test), settings["n_states"], settings["order"], seed)
    return {"comparison": tagged(rows, label=label)}
