"""The variable-length studies as trials: on known truths, and on real contours."""

from __future__ import annotations

from functools import partial
from itertools import product

import numpy as np

from statewise.basics.arrays import Integers
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.readers.packing import pack
from statewise.spec import Variable
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.trials import Tables, Trial, tagged
from statewise_studies.memory import models
from statewise_studies.memory.rivals import (
    CLUSTERED,
    FIXED,
    HMM,
    HMM_BY_BIC,
    MTD,
    VLHMM,
    VLHMM_BY_BIC,
    Rivals,
    RivalTraining,
)

_DEFAULT_TRAINING = RivalTraining(Variable())
_COMPARED = (HMM, HMM_BY_BIC, FIXED, MTD, CLUSTERED, VLHMM)
_MEASURES = ("n_states", "n_parameters", "bic", "held_out", "seconds")


def memory_trials(case: Case) -> list[Trial]:
    settings = case.settings
    grid = case.settings["tree_recovery"]
    found: list[Trial] = []
    for truth in settings["truths"]:
        found += [partial(_compare, settings, truth, number) for number in range(settings["repetitions"])]
        found += [partial(_orders, settings, truth), partial(_trees, settings, truth)]
        cells = product(grid["sds"], grid["lengths"], range(grid["repetitions"]))
        found += [partial(_recover, settings["seed"], truth, *cell) for cell in cells]
    return found


def contour_trials(case: Case) -> list[Trial]:
    data, items = read_sequences(case.path)
    return [
        partial(_compare_contours, case.settings, data, str(label), members.index.to_numpy())
        for label, members in items.groupby("label")
    ]


def compare_on_truth(truth: str, sd: float, length: int, seed: int) -> Tables:
    """Each model's scores, and the number of states that BIC picks. The n-HMM and MTD are told the true order."""
    model, train, test = models.generated(truth, sd, length, seed)
    rivals = Rivals(pack(train), pack(test), seed, model.n_states, model.order, _DEFAULT_TRAINING)
    ideal = model.log_likelihood(test) / models.HELD_OUT_ROWS
    comparison = rivals.rows(_COMPARED, _MEASURES)
    for row in comparison:
        row["loss"] = ideal - row["held_out"]
        row["exact_tree"] = models.has_true_tree(rivals.learned(row["model"]).model, truth)
    states = []
    for name, searched in (HMM, HMM_BY_BIC), (VLHMM, VLHMM_BY_BIC):
        size = rivals.learned(searched).model.n_states
        states.append({"model": name, "n_states": size, "right": size == model.n_states})
    return {"comparison": comparison, "states": states}


def _problem(settings: Settings, truth: str, *name: object) -> tuple[str, float, int, int]:
    """The truth, noise, length and seed of the generated problem with this name."""
    return truth, settings["sd"], settings["length"], derive_seed(settings["seed"], truth, *name)


def _compare(settings: Settings, truth: str, repetition: int) -> Tables:
    tables = compare_on_truth(*_problem(settings, truth, "compare", repetition))
    return {name: tagged(rows, truth=truth, repetition=repetition) for name, rows in tables.items()}


def _orders(settings: Settings, truth: str) -> Tables:
    """The models that may look back `order` steps, for each order."""
    seed = derive_seed(settings["seed"], truth, "orders")
    model, train, test = models.generated(truth, settings["sd"], settings["length"], seed)
    rows = []
    for order in range(1, settings["max_order"] + 1):
        rivals = Rivals(pack(train), pack(test), seed, model.n_states, order, RivalTraining(Variable(order)))
        rows += tagged(rivals.rows((FIXED, MTD, VLHMM), _MEASURES), order=order)
    return {"orders": tagged(rows, truth=truth)}


def _trees(settings: Settings, truth: str) -> Tables:
    """The rows of the true tree, and of one learned from a generated sequence."""
    pair = {
        "true": models.true_model(truth, settings["sd"]),
        "learned": models.learn_tree(*_problem(settings, truth, "trees")),
    }
    rows = [
        {"which": which, "context": str(list(map(int, context))), "next_state": state, "probability": chance}
        for which, model in pair.items()
        for context, chances in model.contexts.items()
        for state, chance in enumerate(chances)
    ]
    return {"trees": tagged(rows, truth=truth)}


def _recover(seed: str, truth: str, sd: float, length: int, repetition: int) -> Tables:
    """Whether the exact tree is learned from one generated sequence."""
    model = models.learn_tree(truth, sd, length, derive_seed(seed, truth, "recover", sd, length, repetition))
    row = {"sd": sd, "length": length, "repetition": repetition}
    return {"tree_recovery": tagged([row | {"exact_tree": models.has_true_tree(model, truth)}], truth=truth)}


def _compare_contours(settings: Settings, data: Sequences, label: str, members: Integers) -> Tables:
    """The rivals' rows on one class of shapes."""
    if settings["train"] >= len(members):
        raise InputError(f"contours.train leaves none of the {len(members)} shapes of {label!r} to test on.")
    seed = derive_seed(settings["seed"], label)
    train, test = np.split(np.random.default_rng(seed).permutation(members), [settings["train"]])
    rivals = Rivals(data.take(train), data.take(test), seed, settings["n_states"], settings["order"], _DEFAULT_TRAINING)
    return {"comparison": tagged(rivals.rows(_COMPARED, _MEASURES), label=label)}
