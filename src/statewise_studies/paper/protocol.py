"""What every study of selection strategies shares: its keywords, and its summary per repetition."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from statewise.data.scales import sampled_rows
from statewise.data.sequences import Sequences
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Trainer
from statewise.inference.preparation import prepare
from statewise.inference.starts import CLUSTERED_ROWS
from statewise.model.deferred import Deferred
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.spec import PaperSwitches, split_keywords
from statewise.transitions.matrix import Dense
from statewise_studies.frame.case import Case, Settings, one_case

REPETITION_KEYS = ["experiment", "strategy", "criterion", "repetition"]  # the columns that name one repetition


def protocol_case(config: Settings, name: str) -> Case:
    """A study's one case, with its own protocol over the shared one."""
    (case,) = one_case(config, name)
    case.settings["protocol"] = config["protocol"] | case.settings.get("protocol", {})
    return case


def protocol_keywords(protocol: Settings, strategy: str, seed: int) -> dict[str, Any]:
    """The keywords of `select` that carry out the protocol."""
    keywords = {
        key: protocol[key] for key in protocol.keys() - {"strategies", "criteria", "start", "relative_tolerance"}
    }
    # The paper leaves only pruning's start open: the standard strategy starts from a mixture.
    at_random = strategy == "pruning" and protocol["start"] == "random"
    paper = PaperSwitches(protocol["relative_tolerance"], random_start if at_random else None)
    own = {"strategy": strategy, "criterion": protocol["criteria"][0], "seed": seed, "threads": 1, "paper": paper}
    return keywords | own


def family_for(data: Sequences) -> dict[str, Any]:
    """The keyword that lets the library pick the family if the data has symbols, which Gaussians cannot model."""
    return {"emission": "auto"} if any(data.alphabets) else {}


def selected(data: Sequences, protocol: Settings, strategy: str, seed: int, **options: Any) -> Selection:
    """One strategy's selection under the protocol."""
    spec, settings = split_keywords(protocol_keywords(protocol, strategy, seed) | family_for(data) | options)
    return select_with(prepare(data, spec), settings, signs=False)


def chosen(selection: Selection, protocol: Settings) -> dict[str, Any]:
    """The fields of a line in a file of models. Calibrating its models would cost as much as finding them."""
    best = {criterion: selection.best(criterion) for criterion in protocol["criteria"]}
    uncalibrated = {model: model.with_calibration(Deferred(None)) for model in best.values()}
    models = {criterion: (uncalibrated[model],) for criterion, model in best.items()}
    return {"iterations": selection.iterations, "passes": selection.passes, "models": models}


def by_repetition(selections: pd.DataFrame, outcomes: pd.DataFrame, protocol: Settings) -> pd.DataFrame:
    """Each repetition's mean size and cost per selection, and the share of its outcomes that are correct."""
    shares = {"correct": "accuracy", "correct_stationary": "accuracy_stationary", "correct_true_models": "ceiling"}
    accuracy = outcomes.groupby(REPETITION_KEYS, sort=False)[[name for name in shares if name in outcomes]].mean()
    sized = selections.assign(largest_size=selections["n_states"] == protocol.get("max_states"))
    costs = sized.groupby(REPETITION_KEYS, sort=False)[["n_states", "iterations", "passes", "largest_size"]].mean()
    return accuracy.rename(columns=shares).join(costs).reset_index()


def random_start(trainer: Trainer, n_states: int, attempt: int) -> tuple[Dense, Emission]:
    """The paper's other reading: each state leans towards a row drawn at random, and transitions are random."""
    rng = trainer.random(n_states, attempt, 4)
    inputs = trainer.inputs.take(sampled_rows(trainer.data.n_rows, CLUSTERED_ROWS))
    # Half a state's weight lies on its row and half on all rows, so that it is about as wide as the data.
    weights = np.ones((n_states, inputs.n_rows))
    weights[np.arange(n_states), rng.choice(inputs.n_rows, n_states, replace=False)] = inputs.n_rows
    emission = trainer.template.seeded(inputs, weights, trainer.regularisation, rng)
    return Dense.from_counts(rng.dirichlet(np.ones(n_states), n_states + 1), trainer.spec.left_right), emission
