"""The tables of the variable-length studies, and their verdicts."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.memory.rivals import VLHMM
from statewise_studies.presentation.exhibits import Row, TableColumn, number, text
from statewise_studies.presentation.memory import claims
from statewise_studies.presentation.memory.claims import ON_GENERATED, data_name
from statewise_studies.presentation.verdicts import AGAINST, FOR, OPEN, UNDECIDED, Verdict

_COLUMNS = ["claim", "study", "experiment", "comparison", "pairs", "difference", "low", "high", "paper", "verdict"]
_OUTCOMES = {FOR: "held", AGAINST: "did not hold", OPEN: UNDECIDED}


def models_table(results: Results) -> pd.DataFrame:
    return _means(results.read("comparison").astype({"exact_tree": float}), ["truth", "model"])


def trees_table(results: Results) -> pd.DataFrame:
    found = results.read("tree_recovery").groupby(["truth", "sd", "length"], sort=False)["exact_tree"]
    return found.agg(repetitions="size", exact_tree="mean").reset_index()


def states_table(results: Results) -> pd.DataFrame:
    found = results.read("states").groupby(["truth", "model"], sort=False)
    return found[["n_states", "right"]].mean().assign(repetitions=found.size()).reset_index()


def contours_table(results: Results) -> pd.DataFrame:
    """Each model's means over the classes, and the number of classes in which it predicts best."""
    comparison = results.read("comparison")
    is_best = comparison["held_out"] == comparison.groupby("label")["held_out"].transform("max")
    table = _means(comparison, ["model"]).rename(columns={"repetitions": "classes"})
    return table.assign(best=is_best.groupby(comparison["model"], sort=False).sum().to_numpy())


def judge(results: Results) -> dict[str, Verdict]:
    return claims.judge(ON_GENERATED, _scores_on_truths(results), "memory_verdicts")


def on_truths(results: Results) -> pd.DataFrame:
    """The comparisons behind the claims, on the sequences generated from known trees."""
    return _comparisons(_scores_on_truths(results), "memory")


def on_contours(results: Results) -> pd.DataFrame:
    """The same comparisons on MPEG-7's outlines."""
    scores = results.read("comparison").rename(columns={"label": "problem"})
    return _comparisons(scores.assign(data="MPEG-7"), "contours")


def _scores_on_truths(results: Results) -> pd.DataFrame:
    return results.read("comparison").rename(columns={"truth": "data", "repetition": "problem"})


def _comparisons(scores: pd.DataFrame, study: str) -> pd.DataFrame:
    table = claims.comparisons(ON_GENERATED, scores)
    is_saving = table["claim"] == "fewer_parameters"
    return table.assign(
        study=study,
        experiment=table["data"],
        comparison=np.where(is_saving, table["rival"] + f" - {VLHMM}", f"{VLHMM} - " + table["rival"]),
        paper=np.nan,  # Wang publishes no figures
        verdict=table["side"].map(_OUTCOMES),
    )[_COLUMNS]


def _means(comparison: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = comparison.groupby(keys, sort=False)
    wanted = ("n_states", "n_parameters", "bic", "held_out", "loss", "exact_tree", "seconds")
    means = {name: groups[name].mean() for name in wanted if name in comparison}
    return pd.DataFrame({"repetitions": groups.size(), **means}).reset_index()


def _signed(row: Row, column: str) -> str:
    return ON_GENERATED[row["claim"]].measure.show(row[column])


TRUTH = text("Truth", "truth", lambda row: data_name(row["truth"]))
EXACT_TREE = number("Exact tree", "exact_tree", ".0%")
MODEL_COLUMNS = [
    TRUTH,
    text("Model", "model"),
    number("Held-out log L", "held_out", ".4f"),
    number("Loss", "loss", ".4f"),
    number("Best in", "best", ".0f"),
    number("States", "n_states"),
    number("Parameters", "n_parameters"),
    number("BIC", "bic"),
    EXACT_TREE,
    number("Seconds", "seconds", ".3f"),
]
COMPARISON_COLUMNS = [
    text("Comparison", "comparison", lambda row: row["comparison"].replace(" - ", " \N{MINUS SIGN} ")),
    text("Unit", "claim", lambda row: ON_GENERATED[row["claim"]].measure.unit),
    text("Data", "experiment", lambda row: data_name(row["experiment"])),
    TableColumn("Difference", "difference", lambda row: _signed(row, "difference")),
    TableColumn("95% interval", "low", lambda row: f"{_signed(row, 'low')} to {_signed(row, 'high')}"),
    text("Verdict", "verdict"),
]
