"""The tables of the variable-length studies, and their verdicts."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Row, TableColumn, number, text
from statewise_studies.presentation.intervals import MIN_PAIRS, Interval, mean_difference, share_difference
from statewise_studies.presentation.verdicts import DEPENDS, Verdict, direction_of, side_of, verdict_from

# The sentence, the measure, and two models. The claim is that the first has the larger value.
TESTS = {
    "beats_hmm": ("The VLHMM predicts better than an HMM with as many states", "held_out", "VLHMM", "HMM"),
    "beats_larger_hmm": (
        "The VLHMM predicts better than an HMM whose size BIC picks",
        "held_out",
        "VLHMM",
        "HMM by BIC",
    ),
    "fewer_parameters": ("The VLHMM has fewer parameters than the n-HMM", "n_parameters", "n-HMM", "VLHMM"),
    "beats_fixed_order": ("The VLHMM predicts better than the n-HMM", "held_out", "VLHMM", "n-HMM"),
    "beats_mtd": ("The VLHMM predicts better than MTD", "held_out", "VLHMM", "MTD"),
    "beats_clustering": ("The VLHMM predicts better than cluster+VLMM", "held_out", "VLHMM", "cluster+VLMM"),
    "finds_tree": ("The VLHMM finds the true tree more often than cluster+VLMM", "exact_tree", "VLHMM", "cluster+VLMM"),
}
_UNITS = {  # by measure: factor, decimals, name
    "held_out": (1, 4, "nats per step"),
    "n_parameters": (1, 1, "parameters saved"),
    "exact_tree": (100, 1, "percentage points"),
}
_COLUMNS = ["claim", "study", "experiment", "comparison", "pairs", "difference", "low", "high", "paper", "verdict"]


def truth_name(truth: str) -> str:
    return {"faq": "FAQ tree", "binary": "binary tree"}.get(truth, truth)


def models_table(results: Results) -> pd.DataFrame:
    return _means(results.read("comparison").astype({"exact_tree": float}), ["truth", "model"])


def trees_table(results: Results) -> pd.DataFrame:
    found = results.read("tree_recovery").groupby(["truth", "sd", "length"], sort=False)["exact_tree"]
    return found.agg(repetitions="size", exact_tree="mean").reset_index()


def states_table(results: Results) -> pd.DataFrame:
    found = results.read("states").groupby(["truth", "model"], sort=False)
    return found[["n_states", "right"]].mean().assign(repetitions=found.size()).reset_index()


def contours_table(results: Results) -> pd.DataFrame:
    comparison = results.read("comparison")
    is_best = comparison["held_out"] == comparison.groupby("label")["held_out"].transform("max")
    table = _means(comparison, ["model"]).rename(columns={"repetitions": "classes"})
    return table.assign(best=is_best.groupby(comparison["model"], sort=False).sum().to_numpy())


def on_truths(results: Results) -> pd.DataFrame:
    return comparisons(results.read("comparison").rename(columns={"truth": "experiment"}), "memory", "repetition")


def on_contours(results: Results) -> pd.DataFrame:
    return comparisons(results.read("comparison").assign(experiment="MPEG-7"), "contours", "label")


def comparisons(comparison: pd.DataFrame, study: str, pair: str) -> pd.DataFrame:
    """The column `pair` tells which rows of one experiment saw the same data."""
    rows = []
    for claim, (_, measure, first, second) in TESTS.items():
        if measure not in comparison:  # real data has no true tree
            continue
        estimator = share_difference if measure == "exact_tree" else mean_difference
        for experiment, results in comparison.groupby("experiment", sort=False):
            paired = results.pivot(index=pair, columns="model", values=measure)
            interval, name = estimator(paired[first], paired[second]), f"{first} - {second}"
            rows.append([claim, study, experiment, name, len(paired), *interval, np.nan, direction_of(interval)])
    return pd.DataFrame(rows, columns=_COLUMNS)


def verdicts(table: pd.DataFrame) -> dict[str, Verdict]:
    judged = {}
    for claim, own in table.groupby("claim", sort=False):
        rows: list[Any] = own.to_dict("records")
        verdict = verdict_from([side_of(Interval(row["difference"], row["low"], row["high"])) for row in rows])
        gains = " and ".join(f"{_signed(row, 'difference')} on the {truth_name(row['experiment'])}" for row in rows)
        few = f" An interval needs {MIN_PAIRS} repetitions." * bool(own["pairs"].min() < MIN_PAIRS)
        evidence = f"In {_unit(rows[0])[2]}, the gain is {gains}.{few}"
        judged[str(claim)] = Verdict(
            verdict, evidence, "the data" * (verdict == DEPENDS), f"{rows[0]['study']}_verdicts"
        )
    return judged


def _means(comparison: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = comparison.groupby(keys, sort=False)
    wanted = ("n_states", "n_parameters", "bic", "held_out", "loss", "exact_tree", "seconds")
    means = {name: groups[name].mean() for name in wanted if name in comparison}
    return pd.DataFrame({"repetitions": groups.size(), **means}).reset_index()


def _unit(row: Row) -> tuple[int, int, str]:
    return _UNITS[TESTS[row["claim"]][1]]


def _signed(row: Row, column: str) -> str:
    factor, decimals, _ = _unit(row)
    return f"{factor * row[column]:+z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


TRUTH = text("Truth", "truth", lambda row: truth_name(row["truth"]))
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
    text("Unit", "claim", lambda row: _unit(row)[2]),
    text("Data", "experiment", lambda row: truth_name(row["experiment"])),
    TableColumn("Difference", "difference", lambda row: _signed(row, "difference")),
    TableColumn("95% interval", "low", lambda row: f"{_signed(row, 'low')} to {_signed(row, 'high')}"),
    text("Verdict", "verdict"),
]
