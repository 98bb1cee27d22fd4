"""Each published table as numbers, from the files that the studies left."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from statewise.experiments.published import published
from statewise.experiments.units import Settings
from statewise.experiments.verdicts import memory_comparisons, pruning_comparisons

PAPER_TABLES = ("table1", "table2", "table3", "table4")
TIMES = "_times"  # timings get a table of their own, so that every other one is the same on each run
_METHOD = ["experiment", "strategy", "criterion"]
_DATA = {
    "table1": "stand-in models",
    "table2": "stand-in models",
    "table3": "stand-in shapes from MPEG-7",
    "table4": "ORL",
    "generated_shapes": "generated",
    "generated_faces": "generated",
    "rich_faces": "ORL",
    "rich_shapes": "MPEG-7",
    "sensitivity": "ORL",
}


def read_result(study: Settings, name: str) -> pd.DataFrame:
    return pd.read_csv(Path(study["folder"], f"{name}.csv"), float_precision="round_trip")


def summarise(table: str, name: str, studies: Sequence[Settings]) -> pd.DataFrame:
    """The table `table` of the study `name`, which is among `studies`."""
    if table == "paper_verdicts":
        ran = (study for study in studies if study["name"] in PAPER_TABLES)
        return pruning_comparisons({study["name"]: read_result(study, "repetitions") for study in ran})
    summary = _SUMMARIES.get(table.removesuffix(TIMES), _methods)
    rows = pd.concat([summary(study) for study in studies if study["name"] == name], ignore_index=True)
    if table.endswith(TIMES):
        return rows.filter(["truth", "model", "method", "seconds"])
    return rows.drop(columns="seconds", errors="ignore")


def _methods(study: Settings) -> pd.DataFrame:
    repetitions = read_result(study, "repetitions")
    groups = repetitions.drop(columns="repetition").groupby(_METHOD, sort=False)
    table = groups.mean()
    table.insert(1, "accuracy_sd", groups["accuracy"].std())
    table = table.assign(repetitions=groups.size(), data=_DATA[study["name"]]).reset_index()
    table["origin"] = np.where(table["strategy"].isin(["standard", "pruning"]), "paper", "ours")
    if study["name"] in PAPER_TABLES:
        table = table.merge(published(study["name"]), on=_METHOD, how="left")
    return table


def _with_settings(study: Settings) -> pd.DataFrame:
    features, protocol = study["images"]["features"], study["settings"]["protocol"]
    words = ", ".join(f"{key} {value}" for key, value in features.items() if key != "kind")
    return _methods(study).assign(settings=f"{words}, {protocol['min_states']} to {protocol['max_states']} states")


def _reading(study: Settings) -> pd.DataFrame:
    features, protocol = study["images"]["features"], study["settings"]["protocol"]
    reading = {key: features[key] for key in ("window", "overlap", "coefficients")}
    reading |= {key: protocol[key] for key in ("min_states", "max_states")}
    table = _methods(study)
    return table.assign(**reading)[[*reading, *table.columns]]


def _models(comparison: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = comparison.groupby(keys, sort=False)
    wanted = ("n_states", "n_parameters", "bic", "held_out", "loss", "exact_tree", "seconds")
    means = {name: groups[name].mean() for name in wanted if name in comparison}
    return pd.DataFrame({"repetitions": groups.size(), **means}).reset_index()


def _memory_models(study: Settings) -> pd.DataFrame:
    return _models(read_result(study, "comparison").astype({"exact_tree": float}), ["truth", "model"])


def _memory_trees(study: Settings) -> pd.DataFrame:
    found = read_result(study, "tree_recovery").groupby(["truth", "sd", "length"], sort=False)["exact_tree"]
    return found.agg(repetitions="size", exact_tree="mean").reset_index()


def _memory_verdicts(study: Settings) -> pd.DataFrame:
    comparison = read_result(study, "comparison").rename(columns={"truth": "experiment"})
    return memory_comparisons(comparison, "memory", "repetition")


def _contours(study: Settings) -> pd.DataFrame:
    comparison = read_result(study, "comparison")
    is_best = comparison["held_out"] == comparison.groupby("label")["held_out"].transform("max")
    table = _models(comparison, ["model"]).rename(columns={"repetitions": "classes"})
    return table.assign(best=is_best.groupby(comparison["model"], sort=False).sum().to_numpy())


def _contours_verdicts(study: Settings) -> pd.DataFrame:
    return memory_comparisons(read_result(study, "comparison").assign(experiment="MPEG-7"), "contours", "label")


def _recovery(study: Settings) -> pd.DataFrame:
    problems = read_result(study, "problems")
    groups = problems.assign(true_size=problems["n_states"] == problems["true_states"]).groupby("method", sort=False)
    table = groups[["success", "true_size", "iterations", "passes", "seconds"]].mean()
    table.insert(0, "problems", groups.size())
    return table.reset_index()


_SUMMARIES: dict[str, Callable[[Settings], pd.DataFrame]] = {
    "rich_faces": _with_settings,
    "rich_shapes": _with_settings,
    "sensitivity": _reading,
    "memory_models": _memory_models,
    "memory_trees": _memory_trees,
    "memory_orders": lambda study: read_result(study, "orders"),
    "memory_verdicts": _memory_verdicts,
    "contours": _contours,
    "contours_verdicts": _contours_verdicts,
    "recovery": _recovery,
}
