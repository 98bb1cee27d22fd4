"""Each claim in words, with its verdict and the evidence in a sentence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from statewise.experiments.intervals import MIN_PAIRS
from statewise.experiments.verdicts import FAILED, HELD, UNDECIDED, overall_verdict

PRUNING_CLAIMS = {
    "size": "Pruning picks the true size more often",
    "iterations": "Pruning needs fewer iterations",
    "accuracy": "Pruning classifies better",
    "stability": "Pruning is more stable",
    "mmdl": "MMDL classifies real data better than BIC",
}
PREDICTION_CLAIMS = {
    "beats_hmm": "The VLHMM predicts better than an HMM with as many states",
    "beats_larger_hmm": "The VLHMM predicts better than an HMM whose size BIC picks",
    "fewer_parameters": "The VLHMM has fewer parameters than the n-HMM",
    "beats_fixed_order": "The VLHMM predicts better than the n-HMM from the same data",
    "beats_mtd": "The VLHMM predicts better than MTD",
    "beats_clustering": "The VLHMM predicts better than cluster+VLMM",
}
MEMORY_CLAIMS = PREDICTION_CLAIMS | {"finds_tree": "The VLHMM finds the true tree more often than cluster+VLMM"}
_POINTS = (100, 1, "percentage points")
_UNITS = {  # factor, decimals, name
    **dict.fromkeys(("size", "accuracy", "mmdl", "finds_tree"), _POINTS),
    "stability": (100, 2, "points less SD"),
    "iterations": (1, 1, "iterations saved"),
    "fewer_parameters": (1, 1, "parameters saved"),
}
_NATS = (1, 4, "nats a step")
_STAND_INS = ("table1", "table2", "table3")


@dataclass(frozen=True)
class Claim:
    text: str
    verdict: str
    evidence: str


def judge(claims: Mapping[str, str], comparisons: pd.DataFrame) -> list[Claim]:
    return [_judge(text, comparisons[comparisons["claim"] == claim]) for claim, text in claims.items()]


def place(row: Mapping[str, Any]) -> str:
    """Which experiment a comparison comes from."""
    if row["study"] in ("table1", "table2"):
        return f"Table {row['study'][-1]}{row['experiment']}"
    if row["study"] == "memory":
        return truth_name(row["experiment"])
    return {"table3": "Table 3", "table4": "Table 4"}.get(row["study"], row["experiment"])


def truth_name(truth: str) -> str:
    return {"faq": "FAQ tree", "binary": "binary tree"}[truth]


def signed(claim: str, value: float) -> str:
    factor, decimals, _ = _UNITS.get(claim, _NATS)
    return "" if pd.isna(value) else f"{factor * value:+z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def unit(claim: str) -> str:
    return _UNITS.get(claim, _NATS)[2]


def _judge(text: str, comparisons: pd.DataFrame) -> Claim:
    if comparisons.empty:
        return Claim(text, UNDECIDED, "Not tested: the experiments for it were not in this run.")
    rows: list[Any] = comparisons.to_dict("records")
    rivals = Counter(map(place, rows))
    sentences = []
    for verdict, words in ((HELD, "Held in"), (FAILED, "The opposite held in"), (UNDECIDED, "Undecided in")):
        found = [_evidence(row, rivals[place(row)] > 1) for row in rows if row["verdict"] == verdict]
        if found:
            sentences.append(f"{words} {', '.join(found)}.")
    sentences.append(f"The figures are {unit(rows[0]['claim'])}.")
    if comparisons["pairs"].min() < MIN_PAIRS:
        sentences.append(f"An interval needs {MIN_PAIRS} repetitions.")
    if tables := [study[-1] for study in _STAND_INS if study in set(comparisons["study"])]:
        names = f"Tables {', '.join(tables[:-1])} and {tables[-1]} rest" if tables[1:] else f"Table {tables[0]} rests"
        sentences.append(f"{names} on stand-in data.")
    return Claim(text, overall_verdict(list(comparisons["verdict"])), " ".join(sentences))


def _evidence(row: Mapping[str, Any], is_one_of_several: bool) -> str:
    rival = row["comparison"].split(" - ")[1]
    size = signed(row["claim"], row["difference"]) or "one repetition"
    return f"{place(row)} ({size} against {rival})" if is_one_of_several else f"{place(row)} ({size})"
