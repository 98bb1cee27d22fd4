"""What the real sequences say of each claim."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.memory.corpora import CORPORA
from statewise_studies.memory.rivals import AS_LARGE, FIXED, HMM, PER_CONTEXT, VLHMM
from statewise_studies.presentation.exhibits import Row, TableColumn, number, text
from statewise_studies.presentation.intervals import Interval, mean_difference
from statewise_studies.presentation.verdicts import (
    AGAINST,
    DEPENDS,
    FOR,
    UNDECIDED,
    Verdict,
    deciding_factors,
    side_of,
    verdict_from,
)

MATTERS = 0.02  # nats per step
JUDGED = ("outlines", "chorales")  # six trials of motion, each trained on the other five, give no sound interval


class MemoryClaim(NamedTuple):
    sentence: str
    rival: str
    measure: str = "held_out"
    tie_suffices: bool = False


CLAIMS = {
    "matches_fixed_order": MemoryClaim("predicts at least as well as the n-HMM", FIXED, tie_suffices=True),
    "fewer_parameters": MemoryClaim("has fewer parameters than the n-HMM", FIXED, "n_parameters"),
    "less_work": MemoryClaim("takes less work to learn than the n-HMM", FIXED, "work"),
    "beats_hmm": MemoryClaim("predicts better than an HMM with as many states", HMM),
    "beats_equal_hmm": MemoryClaim("predicts better than an HMM with as many parameters", AS_LARGE),
    "beats_mtd": MemoryClaim("predicts better than MTD", "MTD"),
    "beats_clustering": MemoryClaim("predicts better than cluster+VLMM", "cluster+VLMM"),
}


def of_all(results: Results, table: str) -> pd.DataFrame:
    """The rows of every set of sequences that was at hand."""
    present = [name for name in CORPORA if f"memory_{name}" in results.others]
    return pd.concat([results.of(f"memory_{name}").read(table) for name in present], ignore_index=True)


def means(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    groups = rows.drop(columns="problem").groupby(["data", *keys], sort=False)
    return groups.mean(numeric_only=True).assign(problems=groups.size()).reset_index()


def comparisons(rows: pd.DataFrame) -> pd.DataFrame:
    """One per claim, set of sequences and kind of emission. A positive difference favours the claim."""
    return pd.DataFrame([row for key in CLAIMS for row in _comparisons(key, rows)])


def _comparisons(key: str, rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    _, rival, measure, tie_suffices = CLAIMS[key]
    for data, own in rows.groupby("data", sort=False):
        paired, margin = own.pivot(index="problem", columns="model", values=measure), MATTERS * (measure == "held_out")
        paired = paired if measure == "held_out" else -paired.apply(np.log2)
        for emissions, named in ("state", str), ("context", PER_CONTEXT.format):
            other = named(rival) if named(rival) in paired else rival
            interval = mean_difference(paired[named(VLHMM)], paired[other])
            side = side_of(Interval(*(value + margin * tie_suffices for value in interval)), margin)
            about = {"claim": key, "data": data, "emissions": emissions, "rival": other, "pairs": len(paired)}
            yield about | {"difference": interval.estimate, "low": interval.low, "high": interval.high, "side": side}


def judge(results: Results) -> dict[str, Verdict]:
    judged = {}
    table = comparisons(of_all(results, "comparison"))
    for key, own in table[table["data"].isin(JUDGED)].groupby("claim", sort=False):
        verdict, sides = verdict_from(list(own["side"])), own["side"].value_counts()
        if verdict != DEPENDS and set(JUDGED) - set(own["data"]):
            verdict = UNDECIDED
        factors = (deciding_factors(own, ["data", "emissions"]) or ["data", "emissions"]) * (verdict == DEPENDS)
        gains = "; ".join(
            f"{' and '.join(_gain(str(key), value) for value in values)} on {data}"
            for data, values in own.groupby("data", sort=False)["difference"]
        )
        n_for, n_against = (sides.get(side, 0) for side in (FOR, AGAINST))
        counted = f"Of {len(own)} comparisons, the claim has {n_for} for it and {n_against} against it."
        what = "gains in nats per step" if CLAIMS[str(key)].measure == "held_out" else "ratios to the n-HMM"
        evidence = f"{counted} With emissions per state and per context, the {what} are {gains}."
        judged[str(key)] = Verdict(verdict, evidence, " and ".join(f"the {f}" for f in factors), "memory_real_verdicts")
    return judged


def _gain(claim: str, difference: float) -> str:
    if CLAIMS[claim].measure == "held_out":
        return f"{difference:+z.3f}".replace("-", "\N{MINUS SIGN}")
    return f"\N{MULTIPLICATION SIGN}{2**-difference:.2f}"


def _interval(row: Row) -> str:
    ends = [_gain(row["claim"], row[end]) for end in ("low", "high")]
    return " to ".join(ends if CLAIMS[row["claim"]].measure == "held_out" else ends[::-1])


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
    text("The VLHMM", "claim", lambda row: CLAIMS[row["claim"]].sentence),
    DATA,
    text("Emissions per", "emissions"),
    TableColumn("Gain or ratio", "difference", lambda row: _gain(row["claim"], row["difference"])),
    TableColumn("95% interval", "low", _interval),
    text("Counts as", "side"),
]
