"""The recovery suite: generated problems with a known model, and whether a selection reaches its BIC."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from statewise.api import fit, select
from statewise.basics.arrays import Floats
from statewise.emissions.choices import Gaussian
from statewise.model.model import Model
from statewise_studies.frame.case import Case, Settings, one_case
from statewise_studies.frame.keys import COUNT, STRATEGY_SET, WHOLE, one_of, set_of
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Trial, tagged

SEQUENCES = 5
LENGTH = 400
SEARCHED_SIZES = range(2, 13)
SUCCESS_MARGIN = 2.0  # some true states cannot be told apart at this length, so the BIC decides, not the size


def random_model(rng: np.random.Generator, k: int, d: int) -> Model:
    """A Gaussian HMM of `k` states in `d` columns, in which every transition is possible."""
    stay = rng.uniform(0, 0.9, (k, 1))
    transitions = stay * np.eye(k) + (1 - stay) * (0.95 * rng.dirichlet(np.full(k, 0.3), k) + 0.05 / k)
    means = rng.uniform(0, 3 * k ** (1 / d), (k, d))
    variances = np.exp(rng.uniform(np.log(0.1), np.log(1.5), (k, d)))
    return Model(np.full(k, 1 / k), transitions, Gaussian(means, variances))


def drawn(model: Model, sequences: int, length: int, rng: np.random.Generator) -> list[Floats]:
    """Sequences sampled from the model, without their states."""
    return [model.sample(length, seed).to_numpy()[:, 1:] for seed in rng.integers(2**62, size=sequences)]


def problem(seed: int) -> tuple[Model, list[Floats]]:
    """A random model of 3 to 8 states in 1 to 3 columns, and sequences from it."""
    rng = np.random.default_rng(seed)
    truth = random_model(rng, int(rng.integers(3, 9)), int(rng.integers(1, 4)))
    return truth, drawn(truth, SEQUENCES, LENGTH, rng)


def run_problem(seed: int, methods: Iterable[str]) -> list[dict[str, Any]]:
    """One row per method: a strategy, or "hmmlearn-n" for n starts per size."""
    truth, data = problem(seed)
    reference = _bic(fit(data, initial=truth, smoothing=0, threads=1).log_likelihood, truth.n_parameters)
    rows = []
    for method in methods:
        began = time.process_time()
        if method.startswith("hmmlearn-"):
            starts = int(method.removeprefix("hmmlearn-"))
            found = _by_hmmlearn(data, starts, seed)
        else:
            found = _by_strategy(data, method, seed)
        seconds = time.process_time() - began
        rows.append(
            {
                "method": method,
                "true_states": truth.n_states,
                **found,
                "reference_bic": reference,
                "success": bool(found["bic"] >= reference - SUCCESS_MARGIN),
                "seconds": seconds,
            }
        )
    return rows


def _bic(log_likelihood: float, n_parameters: int) -> float:
    return log_likelihood - n_parameters / 2 * math.log(SEQUENCES * LENGTH)


def _by_strategy(data: list[Floats], strategy: str, seed: int) -> dict[str, Any]:
    """The size and BIC that a strategy of `select` finds, and its cost."""
    selection = select(
        data,
        emission="gaussian-diag",
        strategy=strategy,
        min_states=SEARCHED_SIZES[0],
        max_states=SEARCHED_SIZES[-1],
        smoothing=0,
        seed=seed,
        threads=1,
    )
    return {
        "n_states": selection.model.n_states,
        "bic": selection.table["bic"].max(),
        "iterations": selection.iterations,
        "passes": selection.passes,
    }


def _by_hmmlearn(data: list[Floats], starts: int, seed: int) -> dict[str, Any]:
    """The size and BIC of hmmlearn's best fit, and the cost of all its fits.

    It uses its own start values, and stops at a gain of 1e-4 per observation, as merge does while it explores.
    """
    from hmmlearn.hmm import GaussianHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    rows = np.concatenate(data)
    lengths = [LENGTH] * SEQUENCES
    rng = np.random.default_rng(seed)
    best = (-math.inf, 0)  # the BIC and the size
    iterations = 0
    for k in SEARCHED_SIZES:
        for state in rng.integers(2**31, size=starts):
            peer = GaussianHMM(
                k, "diag", n_iter=1000, tol=1e-4 * len(rows), random_state=state, implementation="scaling"
            )
            try:
                with np.errstate(all="ignore"):
                    score = peer.fit(rows, lengths).score(rows, lengths)
                best = max(best, (_bic(score, k * k - 1 + 2 * k * rows.shape[1]), k))
            except ValueError:  # a start that underflows or empties a state is one failed start
                pass
            iterations += peer.monitor_.iter
    bic, n_states = best
    return {
        "n_states": n_states,
        "bic": bic,
        "iterations": iterations,
        "passes": iterations + starts * len(SEARCHED_SIZES),
    }


def cases(config: Settings, name: str) -> list[Case]:
    """The study's one case, without hmmlearn's methods if it is not installed."""
    (case,) = one_case(config, name)
    if find_spec("hmmlearn"):
        return [case]
    return [replace(case, settings=case.settings | {"peer_methods": []})]


def caveats() -> list[tuple[str, str, str]]:
    """What the study leaves out, why, and the command that mends it."""
    if find_spec("hmmlearn"):
        return []
    return [("hmmlearn in the recovery suite", "it is not installed", "pip install hmmlearn")]


def trials(case: Case) -> list[Trial]:
    return [partial(_solve, case.settings, index) for index in range(case.settings["problems"])]


def _solve(settings: Settings, index: int) -> dict[str, Any]:
    """Every method's row on one problem. The first problem also gives the example model."""
    peers = settings["peer_methods"] if index < settings["peer_problems"] else []
    seed = derive_seed(settings["seed"], index)
    rows = run_problem(seed, [*settings["methods"], *peers])
    example = None
    if index == 0:
        _, data = problem(seed)
        example = select(data, emission="gaussian-diag", seed=seed, threads=1).model
    return {"problems": tagged(rows, problem=index), "example": example}


STUDIES = (
    Study(
        name="recovery",
        target="extended",
        keys={
            "problems": COUNT,
            "methods": STRATEGY_SET,
            "peer_problems": WHOLE,
            "peer_methods": set_of(one_of("hmmlearn-1", "hmmlearn-5"), 0),
        },
        cases=cases,
        caveats=caveats,
        trials=trials,
        files=["problems.csv", "example_model.json"],
    ),
)
