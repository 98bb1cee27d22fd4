"""Wang's claims for the VLHMM, the paired comparisons that test them, and the verdict on each."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise_studies.memory.rivals import AS_LARGE, CLUSTERED, FIXED, HMM, HMM_BY_BIC, MTD, PER_CONTEXT, VLHMM
from statewise_studies.presentation.intervals import MIN_PAIRS, Interval, mean_difference, share_difference
from statewise_studies.presentation.verdicts import (
    AGAINST,
    DEPENDS,
    FOR,
    Verdict,
    deciding_factors,
    side_of,
    signed,
    verdict_from,
)

SMALLEST_GAIN = 0.02  # that matters on real sequences, in nats per step. It is a convention
_FACTORS = ["data", "emissions"]


class Measure(NamedTuple):
    """What two models are compared by."""

    column: str
    unit: str
    show: Callable[[float], str]  # a difference of scores, as text
    score: Callable[[Any], Any] = np.positive  # turns the column so that more is better
    estimator: Callable[[Any, Any], Interval] = mean_difference
    margin: float = 0.0  # the smallest gain that matters


def _halvings(values: Any) -> Any:
    """A cost as a score, which gains 1 each time that the cost halves."""
    return -np.log2(values)


def _as_ratio(halvings: float) -> str:
    return f"\N{MULTIPLICATION SIGN}{2**-halvings:.2f}"


_ANY_GAIN = Measure("held_out", "nats per step", partial(signed, decimals=4))
_GAIN = Measure("held_out", "nats per step", partial(signed, decimals=3), margin=SMALLEST_GAIN)
_SAVED = Measure("n_parameters", "parameters saved", signed, score=np.negative)
_PARAMETERS = Measure("n_parameters", "multiples of the n-HMM's value", _as_ratio, score=_halvings)
_WORK = _PARAMETERS._replace(column="work")
_TREES = Measure("exact_tree", "percentage points", lambda share: signed(100 * share), estimator=share_difference)


class MemoryClaim(NamedTuple):
    sentence: str  # what the VLHMM does
    rival: str
    measure: Measure
    tie_suffices: bool = False


ON_GENERATED = {
    "beats_hmm": MemoryClaim("predicts better than an HMM with as many states", HMM, _ANY_GAIN),
    "beats_larger_hmm": MemoryClaim("predicts better than an HMM whose size BIC picks", HMM_BY_BIC, _ANY_GAIN),
    "fewer_parameters": MemoryClaim("has fewer parameters than the n-HMM", FIXED, _SAVED),
    "beats_fixed_order": MemoryClaim("predicts better than the n-HMM", FIXED, _ANY_GAIN),
    "beats_mtd": MemoryClaim("predicts better than MTD", MTD, _ANY_GAIN),
    "beats_clustering": MemoryClaim("predicts better than cluster+VLMM", CLUSTERED, _ANY_GAIN),
    "finds_tree": MemoryClaim("finds the true tree more often than cluster+VLMM", CLUSTERED, _TREES),
}
ON_REAL = {
    "matches_fixed_order": MemoryClaim("predicts at least as well as the n-HMM", FIXED, _GAIN, tie_suffices=True),
    "fewer_parameters": MemoryClaim("has fewer parameters than the n-HMM", FIXED, _PARAMETERS),
    "less_work": MemoryClaim("takes less work to learn than the n-HMM", FIXED, _WORK),
    "beats_hmm": MemoryClaim("predicts better than an HMM with as many states", HMM, _GAIN),
    "beats_equal_hmm": MemoryClaim("predicts better than an HMM with as many parameters", AS_LARGE, _GAIN),
    "beats_mtd": MemoryClaim("predicts better than MTD", MTD, _GAIN),
    "beats_clustering": MemoryClaim("predicts better than cluster+VLMM", CLUSTERED, _GAIN),
}


def data_name(data: str) -> str:
    return {"faq": "FAQ tree", "binary": "binary tree"}.get(data, data)


def comparisons(claims: Mapping[str, MemoryClaim], scores: pd.DataFrame) -> pd.DataFrame:
    """A row per claim, set of data and kind of emission. A positive difference favours the claim.

    `scores` has a row per `data`, `problem` and `model`. A claim whose measure it lacks is left out.
    """
    rows = []
    for key, claim in claims.items():
        if claim.measure.column in scores:
            for data, own in scores.groupby("data", sort=False):
                rows += [{"claim": key, "data": data, **row} for row in _by_emissions(claim, own)]
    return pd.DataFrame(rows)


def _by_emissions(claim: MemoryClaim, scores: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A claim's comparison with emissions per state and, if those models ran, with emissions per context."""
    measure = claim.measure
    paired = measure.score(scores.pivot(index="problem", columns="model", values=measure.column).astype(float))
    pairs = {"state": (VLHMM, claim.rival)}
    if PER_CONTEXT.format(VLHMM) in paired:
        untied = PER_CONTEXT.format(claim.rival)
        pairs["context"] = (PER_CONTEXT.format(VLHMM), untied if untied in paired else claim.rival)
    allowance = measure.margin if claim.tie_suffices else 0.0
    for emissions, (ours, rival) in pairs.items():
        interval = measure.estimator(paired[ours], paired[rival])
        yield {
            "emissions": emissions,
            "rival": rival,
            "pairs": len(paired),
            "difference": interval.estimate,
            "low": interval.low,
            "high": interval.high,
            "side": side_of(Interval(*(value + allowance for value in interval)), measure.margin),
        }


def judge(
    claims: Mapping[str, MemoryClaim], scores: pd.DataFrame, exhibit: str, needs: Collection[str] = ()
) -> dict[str, Verdict]:
    """The verdict on each claim. One side alone decides only if `scores` has all the data that the claims need."""
    if scores.empty:
        return {}
    judged = {}
    for key, own in comparisons(claims, scores).groupby("claim", sort=False):
        verdict = verdict_from(list(own["side"]), complete=set(needs) <= set(own["data"]))
        depends_on = ""
        if verdict == DEPENDS:
            depends_on = " and ".join(f"the {factor}" for factor in deciding_factors(own, _FACTORS) or _FACTORS)
        judged[str(key)] = Verdict(verdict, _evidence(own, claims[str(key)].measure), depends_on, exhibit)
    return judged


def _evidence(table: pd.DataFrame, measure: Measure) -> str:
    """Sentences on how many comparisons take each side, and on their effects."""
    sides = list(table["side"])
    effects = "; ".join(
        f"{' and '.join(map(measure.show, differences))} ({data_name(str(data))})"
        for data, differences in table.groupby("data", sort=False)["difference"]
    )
    lead = "With emissions per state and per context, the" if table["emissions"].nunique() > 1 else "The"
    evidence = (
        f"Of {len(sides)} comparisons, the claim has {sides.count(FOR)} for it and {sides.count(AGAINST)} against it. "
        f"{lead} results, in {measure.unit}, are {effects}."
    )
    if table["pairs"].min() < MIN_PAIRS:
        evidence += f" An interval needs {MIN_PAIRS} repetitions."
    return evidence
