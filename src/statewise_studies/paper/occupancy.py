"""Chains that spend little time in some states: where pruning drops a real state, and merging does not."""

from __future__ import annotations

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.selection.results import Selection
from statewise_studies.frame.case import Case, Settings, in_fewer_jobs
from statewise_studies.frame.keys import COUNT, PROTOCOL, set_of
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Rows, Trial, tagged
from statewise_studies.paper.protocol import protocol_case, selected
from statewise_studies.paper.synthetic import sampled, true_model

SHARES = set_of({"type": "number", "exclusiveMinimum": 0, "maximum": 0.25})
_STAYS = (0.3, 0.8)  # the range of a state's chance to stay, before the scaling


def random_chain(n_states: int, rarest: float, seed: int) -> Floats:
    """Random transitions under which half of the states, drawn at random, each take `rarest` of the time."""
    rng = np.random.default_rng(seed)
    rare = n_states // 2
    shares = rng.permutation([rarest] * rare + [(1 - rare * rarest) / (n_states - rare)] * (n_states - rare))
    stay = rng.uniform(*_STAYS, (n_states, 1))
    moves = rng.exponential(size=(n_states,) * 2) * (1 - np.eye(n_states))
    flows = stay * np.eye(n_states) + (1 - stay) * moves / moves.sum(axis=1, keepdims=True)
    for _ in range(1000):  # Sinkhorn's scaling: once as much flows into a state as out of it, its share is stationary
        flows *= shares / flows.sum(axis=0)
        flows *= (shares / flows.sum(axis=1))[:, None]
        if (abs(flows.sum(axis=0) - shares) <= 1e-9 * shares).all():
            break
    return flows / shares[:, None]


def like_c(settings: Settings, rarest: float, seed: int) -> Settings:
    """The parameters of Fig. 1c as its prose gives them: model b with other transitions."""
    model = settings["models"]["b"]
    return model | {"transitions": random_chain(len(model["means"]), rarest, seed)}


def cases_like_table2(config: Settings, name: str) -> list[Case]:
    """A study's one case, with the stand-in models and as many sequences as Tables 1 and 2 have."""
    case = protocol_case(config, name)
    case.settings.update({key: config["table2"][key] for key in ("sequences", "test_sequences", "length")})
    case.settings["models"] = {label: config["models"][label] for label in ("a", "b", "b2")}
    return [case]


def cases(config: Settings, name: str) -> list[Case]:
    return list(map(in_fewer_jobs, cases_like_table2(config, name)))


def trials(case: Case) -> list[Trial]:
    runs = product(case.settings["rarest_shares"], range(case.settings["repetitions"]))
    return [partial(_select, case.settings, *run) for run in runs]


def _select(settings: Settings, rarest: float, repetition: int) -> dict[str, Any]:
    """What each strategy selects on one random chain."""
    seed = derive_seed(settings["seed"], rarest, repetition)
    truth = true_model(like_c(settings, rarest, seed))
    data = sampled(truth, settings["sequences"], settings["length"], seed)
    tags = {"rarest_share": rarest, "repetition": repetition}
    rows = []
    trace = []
    for strategy in settings["protocol"]["strategies"]:
        selection = selected(data, settings["protocol"], strategy, seed)
        at_true_size = selection.models.get(truth.n_states, selection.model)
        outcome = {
            "n_states": selection.model.n_states,
            "true_size": selection.model.n_states == truth.n_states,
            "below_truth": at_true_size.log_likelihood(data) < truth.log_likelihood(data),
        }
        rows.append({"strategy": strategy, **outcome})
        if strategy == "pruning":
            trace += pruning_trace(selection)
    states = {"mean": settings["models"]["b"]["means"], "share": truth.stationary}
    return {
        "selections": tagged(rows, **tags),
        "trace": tagged(trace, **tags),
        "true_states": tagged(pd.DataFrame(states).to_dict("records"), **tags),
        "example": selection.model,
    }


def pruning_trace(selection: Selection) -> Rows:
    """Each state of each size, and whether it is the least probable one, which the next size lacks."""
    rows = []
    for size, model in selection.models.items():
        emission: Any = model.emission
        for state, share in enumerate(model.stationary):
            dropped = size > min(selection.models) and state == model.stationary.argmin()
            shape = {"mean": emission.means[state, 0], "sd": np.sqrt(emission.variances[state, 0])}
            rows.append({"n_states": size, "state": state, **shape, "share": share, "dropped": dropped})
    return rows


STUDY = Study(
    name="occupancy",
    keys={"rarest_shares": SHARES, "repetitions": COUNT, "protocol": PROTOCOL},
    cases=cases,
    trials=trials,
    files=["selections.csv", "trace.csv", "true_states.csv", "example_model.json"],
    minutes=10,
)
