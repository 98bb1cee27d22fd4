"""Wang's comparison: models of sequences with memory, on two generated truths or on given sequences."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from statewise.api import fit, select
from statewise.basics.arrays import Floats
from statewise.emissions.choices import Gaussian
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.preparation import prepare
from statewise.model.model import Model
from statewise.readers.packing import pack
from statewise.selection.ranking import Candidate
from statewise.selection.trainers import trainers_for
from statewise.spec import Variable, split_keywords
from statewise.transitions.chain import Context
from statewise_studies.memory import baselines
from statewise_studies.recovery import drawn

HELD_OUT_ROWS = 50_000
# Next-state probabilities by context, newest state first. The first has the shape of the tree in Wang's text.
TRUTHS: dict[str, dict[Context, tuple[float, ...]]] = {
    "faq": {
        (0,): (0.1, 0.7, 0.2),
        (1,): (0.2, 0.1, 0.7),
        (1, 2): (0.7, 0.2, 0.1),
        (2, 0): (0.1, 0.8, 0.1),
        (2, 1): (0.15, 0.15, 0.7),
        (2, 2): (0.7, 0.2, 0.1),
    },
    "binary": {
        (0,): (0.25, 0.75),
        (1, 1): (0.8, 0.2),
        (1, 0, 0): (0.1, 0.9),
        (1, 0, 1, 0): (0.15, 0.85),
        (1, 0, 1, 1): (0.9, 0.1),
    },
}


def true_model(truth: str, sd: float) -> Model:
    """State s emits N(s, sd^2), and the start is uniform."""
    count = len(TRUTHS[truth][(0,)])
    return Model(np.full(count, 1 / count), TRUTHS[truth], Gaussian(np.arange(count), np.full(count, sd**2)))


def has_true_tree(model: Model, truth: str) -> bool:
    return model.contexts.keys() == TRUTHS[truth].keys()


def generated(truth: str, sd: float, length: int, seed: int) -> tuple[Model, list[Floats], list[Floats]]:
    """The true model, a training sequence, and a long one held out."""
    model, rng = true_model(truth, sd), np.random.default_rng(seed)
    return model, drawn(model, 1, length, rng), drawn(model, 1, HELD_OUT_ROWS, rng)


def learn_tree(truth: str, sd: float, length: int, seed: int) -> Model:
    """Told the number of states, but not the depth."""
    model, train, _ = generated(truth, sd, length, seed)
    return fit(train, model.n_states, order="variable", seed=seed, threads=1).model


def compare_on_truth(truth: str, sd: float, length: int, seed: int) -> list[dict[str, Any]]:
    """The fixed-order baselines are told the true order."""
    model, train, test = generated(truth, sd, length, seed)
    ideal, rows = model.log_likelihood(test) / HELD_OUT_ROWS, []
    for name, learn in _learners(train, model.n_states, model.order, seed).items():
        learned, row = _scored(name, learn, train, test)
        rows.append(row | {"loss": ideal - row["held_out"], "exact_tree": has_true_tree(learned, truth)})
    return rows


def search_states(truth: str, sd: float, length: int, seed: int) -> list[dict[str, Any]]:
    """Told neither the number of states nor the depth."""
    model, train, _ = generated(truth, sd, length, seed)
    orders: dict[str, int | str] = {"HMM": 1, "VLHMM": "variable"}
    sizes = {name: select(train, order=order, seed=seed, threads=1).model.n_states for name, order in orders.items()}
    return [{"model": name, "n_states": size, "right": size == model.n_states} for name, size in sizes.items()]


def compare_models(train: Any, test: Any, n_states: int, order: int, seed: int) -> list[dict[str, Any]]:
    return [_scored(name, learn, train, test)[1] for name, learn in _learners(train, n_states, order, seed).items()]


def parameters_by_order(truth: str, sd: float, length: int, seed: int, max_order: int) -> list[dict[str, Any]]:
    """The models that may look back ``order`` steps, for each order."""
    model, train, test = generated(truth, sd, length, seed)
    rows = []
    for order in range(1, max_order + 1):
        learners = _learners(train, model.n_states, order, seed, max_depth=order)
        rows += [{"order": order} | _scored(name, learners[name], train, test)[1] for name in ("n-HMM", "MTD", "VLHMM")]
    return rows


def _learners(
    train: Any, n_states: int, order: int, seed: int, max_depth: int = Variable.max_depth
) -> dict[str, Callable[[], Model]]:
    shared: dict[str, Any] = {"emission": "gaussian-diag", "seed": seed, "threads": 1}

    def baseline(learn: Callable[[Trainer, int, int], Fit], depth: int) -> Model:
        spec, settings = split_keywords(shared)
        trainer = trainers_for(prepare(pack(train), spec), settings)[0]
        return Candidate(learn(trainer, n_states, depth), trainer).model

    return {
        "HMM": lambda: fit(train, n_states, **shared).model,
        "HMM by BIC": lambda: select(train, **shared).model,
        "n-HMM": lambda: fit(train, n_states, order=order, **shared).model,
        "MTD": lambda: baseline(baselines.hidden_mtd, order),
        "cluster+VLMM": lambda: baseline(baselines.cluster_vlmm, max_depth),
        "VLHMM": lambda: fit(train, n_states, order=Variable(max_depth), **shared).model,
    }


def _scored(name: str, learn: Callable[[], Model], train: Any, test: Any) -> tuple[Model, dict[str, Any]]:
    began = time.process_time()
    model = learn()
    seconds = time.process_time() - began
    return model, {
        "model": name,
        "n_states": model.n_states,
        "n_parameters": model.n_parameters,
        "bic": model.log_likelihood(train) - model.n_parameters / 2 * np.log(pack(train).n_rows),
        "held_out": model.log_likelihood(test) / pack(test).n_rows,
        "seconds": seconds,
    }
