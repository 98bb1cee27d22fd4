"""What every study of selection strategies shares: its options, and its summary per repetition."""

from __future__ import annotations

import pandas as pd

from statewise.options import Options
from statewise_studies.frame.case import Case, Settings, one_case

TRIAL = ["experiment", "strategy", "criterion", "repetition"]


def protocol_case(config: Settings, name: str) -> Case:
    (case,) = one_case(config, name)
    case.settings["protocol"] = config["protocol"] | case.settings.get("protocol", {})
    return case


def protocol_options(protocol: Settings, strategy: str, seed: int) -> Options:
    keywords = {
        key: value for key, value in protocol.items() if key not in ("strategies", "criteria", "start", "own_seeds")
    }
    # The paper leaves only pruning's start open: the standard strategy starts from a mixture.
    keywords["random_start"] = strategy == "pruning" and protocol["start"] == "random"
    return Options(**keywords, strategy=strategy, criterion=protocol["criteria"][0], seed=seed, threads=1)


def by_repetition(selections: pd.DataFrame, outcomes: pd.DataFrame, protocol: Settings) -> pd.DataFrame:
    """Each repetition's mean size and cost per selection, and the share of its outcomes that are correct."""
    shares = {"correct": "accuracy", "correct_stationary": "accuracy_stationary", "correct_true_models": "ceiling"}
    accuracy = outcomes.groupby(TRIAL, sort=False)[[name for name in shares if name in outcomes]].mean()
    sized = selections.assign(largest_size=selections["n_states"] == protocol["max_states"])
    costs = sized.groupby(TRIAL, sort=False)[["n_states", "iterations", "passes", "largest_size"]].mean()
    return with_later_columns_last(accuracy.rename(columns=shares).join(costs).reset_index())


def with_later_columns_last(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of release 1.0.0 keep their positions, for readers that count them."""
    return table[sorted(table, key=lambda column: column in ("ceiling", "largest_size"))]
