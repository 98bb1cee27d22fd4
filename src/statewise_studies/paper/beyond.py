"""What the paper promises and leaves out: a harder comparison of BIC and MMDL, and other kinds of emission."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import statewise as sw
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.keys import COUNT, PROTOCOL, set_of
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Trial, tagged
from statewise_studies.paper.occupancy import SHARES, random_chain
from statewise_studies.paper.protocol import protocol_case, selected
from statewise_studies.paper.synthetic import sampled

STATES = 4
SEQUENCES = 5
SPACING = 3.0  # between the means of neighbouring states, in SDs
PROBLEM = ["columns", "rarest_share", "length"]
_STICKY = 0.85 * np.eye(STATES) + 0.15 / STATES


def cases(config: Settings, name: str) -> list[Case]:
    return [protocol_case(config, name)]


def _compare(
    settings: Settings, truth: sw.Model, length: int, seed: int, emission: Any, /, **tags: Any
) -> dict[str, Any]:
    """A row for each strategy and criterion, on sequences generated from `truth`."""
    train = sampled(truth, SEQUENCES, length, seed)
    rows = []
    for strategy in settings["protocol"]["strategies"]:
        selection = selected(train, settings["protocol"] | {"emission": emission}, strategy, seed)
        for criterion in settings["protocol"]["criteria"]:
            model = selection.best(criterion)
            found = {"n_states": model.n_states, "true_size": model.n_states == STATES}
            rows.append({"strategy": strategy, "criterion": criterion, **found, "iterations": selection.iterations})
    return {"selections": tagged(rows, **tags), "example": selection.model}


def criteria_trials(case: Case) -> list[Trial]:
    settings = case.settings
    problems = product(settings["columns"], settings["rarest_shares"], settings["lengths"])
    return [partial(_hard, settings, *problem, run) for problem in problems for run in range(settings["repetitions"])]


def _hard(settings: Settings, columns: int, rarest: float, length: int, repetition: int) -> dict[str, Any]:
    """One problem of four Gaussian states, of which two each take `rarest` of the time."""
    seed = derive_seed(settings["seed"], columns, rarest, length, repetition)
    means = np.outer(np.arange(STATES), np.full(columns, SPACING / np.sqrt(columns)))
    emission = sw.Gaussian(means, np.ones_like(means))
    truth = sw.Model(np.full(STATES, 1 / STATES), random_chain(STATES, rarest, seed), emission)
    tags = dict(zip(PROBLEM, (columns, rarest, length), strict=True))
    return _compare(settings, truth, length, seed, settings["protocol"]["emission"], **tags, repetition=repetition)


def emission_trials(case: Case) -> list[Trial]:
    runs = product(("discrete", "autoregressive"), range(case.settings["repetitions"]))
    return [partial(_other_emission, case.settings, *run) for run in runs]


def _other_emission(settings: Settings, kind: str, repetition: int) -> dict[str, Any]:
    """One problem of four discrete or autoregressive states."""
    seed = derive_seed(settings["seed"], kind, repetition)
    rng = np.random.default_rng(seed)
    # It is drawn for either kind, so the autoregressive draws follow it in the stream.
    emission: Any = sw.Categorical(0.9 * rng.dirichlet(np.full(8, 0.3), STATES) + 0.1 / 8)
    if kind == "autoregressive":
        slopes = rng.permutation(np.linspace(-0.8, 0.8, STATES)).reshape(-1, 1, 1, 1)
        noise = rng.permutation(np.geomspace(0.25, 2, STATES)).reshape(-1, 1, 1)
        emission = sw.Autoregressive.from_parameters(rng.normal(size=(STATES, 1)), slopes, noise)
    truth = sw.Model(np.full(STATES, 1 / STATES), _STICKY, emission)
    family = "categorical" if kind == "discrete" else sw.Autoregressive(lag=1)
    return _compare(settings, truth, settings["length"], seed, family, emission_kind=kind, repetition=repetition)


HARD_CRITERIA = Study(
    name="hard_criteria",
    target="extended",
    keys={
        "columns": set_of(COUNT),
        "rarest_shares": SHARES,
        "lengths": set_of(COUNT),
        "repetitions": COUNT,
        "protocol": PROTOCOL,
    },
    cases=cases,
    trials=criteria_trials,
    files=["selections.csv", "example_model.json"],
)
OTHER_EMISSIONS = replace(
    HARD_CRITERIA,
    name="other_emissions",
    keys={"length": COUNT, "repetitions": COUNT, "protocol": PROTOCOL},
    trials=emission_trials,
)
