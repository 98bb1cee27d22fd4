"""The tables and verdicts of the studies of memory on real sequences."""

from __future__ import annotations

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.memory.corpora import CORPORA
from statewise_studies.presentation.exhibits import Row, TableColumn, number, text
from statewise_studies.presentation.memory import claims
from statewise_studies.presentation.memory.claims import ON_REAL
from statewise_studies.presentation.verdicts import Verdict

JUDGED = ("outlines", "chorales")  # six trials of motion, each trained on the other five, give no sound interval


def of_all(results: Results, table: str) -> pd.DataFrame:
    """The rows of every set of sequences that was at hand."""
    present = [name for name in CORPORA if f"memory_{name}" in results.others]
    return pd.concat([results.of(f"memory_{name}").read(table) for name in present], ignore_index=True)


def means(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The means over the problems, for each set of data and each value of the keys."""
    groups = rows.drop(columns="problem").groupby(["data", *keys], sort=False)
    return groups.mean(numeric_only=True).assign(problems=groups.size()).reset_index()


def comparisons(results: Results) -> pd.DataFrame:
    return claims.comparisons(ON_REAL, of_all(results, "comparison"))


def judge(results: Results) -> dict[str, Verdict]:
    scores = of_all(results, "comparison")
    return claims.judge(ON_REAL, scores[scores["data"].isin(JUDGED)], "memory_real_verdicts", needs=JUDGED)


def _shown(row: Row, column: str) -> str:
    return ON_REAL[row["claim"]].measure.show(row[column])


def _interval(row: Row) -> str:
    if ON_REAL[row["claim"]].measure.column == "held_out":
        return f"{_shown(row, 'low')} to {_shown(row, 'high')}"
    # The larger gain is the smaller ratio.
    return f"{_shown(row, 'high')} to {_shown(row, 'low')}"


DATA = text("Data", "data", lambda row: CORPORA[row["data"]].title)
MODEL_COLUMNS = [
    DATA,
    number("Trained on", "train", ".0f"),
    text("Model", "model"),
    number("Held-out log L", "held_out", ".3f"),
    number("States", "n_states"),
    number("Contexts", "n_contexts"),
    number("Parameters", "n_parameters", ".0f"),
    number("Work", "work", ",.0f"),
]
COMPARISON_COLUMNS = [
    text("The VLHMM", "claim", lambda row: ON_REAL[row["claim"]].sentence),
    DATA,
    text("Emissions per", "emissions"),
    TableColumn("Gain or ratio", "difference", lambda row: _shown(row, "difference")),
    TableColumn("95% interval", "low", _interval),
    text("Counts as", "side"),
]
