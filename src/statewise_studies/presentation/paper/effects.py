"""Each effect that the paper reports, measured under each reading and over all of them, and the side that it takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise_studies.frame.case import Results
from statewise_studies.paper.image_readings import FOUR_CLASSES
from statewise_studies.presentation.intervals import Estimate, Interval, jackknifed, paired_share, paired_spread, pooled
from statewise_studies.presentation.paper.image_readings import face_repetitions
from statewise_studies.presentation.paper.published import published_cells
from statewise_studies.presentation.verdicts import AGAINST, FOR, OPEN, side_of

LEVEL = 0.99  # a claim has dozens of comparisons, and one on the wrong side changes its verdict
READING_LEVEL = 0.999  # single readings outnumber the means over them, so each is held to more
ALL = "all"  # as a reading: the mean over the readings
EQUIVALENT, DIFFERENT = "equivalent", "different"
Method = tuple[str, str]  # a strategy and a criterion
_PRUNING, _STANDARD = ("pruning", "bic"), ("standard", "bic")


def _gain(new: Floats, old: Floats) -> Floats:
    return 100 * (new - old).mean(axis=-1)


def _saving(new: Floats, old: Floats) -> Floats:
    return 100 * (1 - new.mean(axis=-1) / old.mean(axis=-1))


def _steadiness(new: Floats, old: Floats) -> Floats:
    return 100 * (old.std(axis=-1, ddof=1) - new.std(axis=-1, ddof=1))


class Claim(NamedTuple):
    """That the first method of each pair beats the second."""

    sentence: str
    unit: str
    measure: str
    effect: Callable[[Floats, Floats], Floats]
    pairs: Sequence[tuple[Method, Method]]
    experiments: Sequence[str]


_BY_BIC = [(_PRUNING, _STANDARD)]
_MMDL = [(("standard", "mmdl"), _STANDARD), (("pruning", "mmdl"), _PRUNING)]
_SIZING, _CLASSIFYING = ("1a", "1b", "1c"), ("2a", "2b", "3", "4")
_POINTS = "percentage points"
CLAIMS = {
    "size": Claim("Pruning picks the true size more often", _POINTS, "accuracy", _gain, _BY_BIC, _SIZING),
    "iterations": Claim(
        "Pruning needs fewer iterations",
        "percent of iterations saved",
        "iterations",
        _saving,
        _BY_BIC,
        _SIZING + _CLASSIFYING,
    ),
    "accuracy": Claim("Pruning classifies better", _POINTS, "accuracy", _gain, _BY_BIC, _CLASSIFYING),
    "stability": Claim(
        "Pruning is more stable",
        "points by which the SD of accuracy falls",
        "accuracy",
        _steadiness,
        _BY_BIC,
        _CLASSIFYING,
    ),
    "mmdl": Claim("MMDL classifies real data better than BIC", _POINTS, "accuracy", _gain, _MMDL, ("3", "4")),
}
# The paper also says that the criteria agree on generated data. That is tested for equivalence, and has no verdict.
_TESTS = CLAIMS | {"agreement": CLAIMS["mmdl"]._replace(experiments=(*_SIZING, "2a", "2b"))}
_CALLED_SIMILAR = {("accuracy", "4")}  # 97.5% and 97.6%


def all_repetitions(results: Results) -> pd.DataFrame:
    """A row for each experiment, variant, reading, method and repetition, of the studies that ran."""
    tables = [results.of(name).read("repetitions") for name in ("model_readings", "kimia") if name in results.others]
    if {"table4", "face_readings"} & set(results.others):
        tables.append(face_repetitions(Results(results.others.get("face_readings", []), results.others)))
    columns = ["experiment", "variant", "reading", "strategy", "criterion", "repetition", "accuracy", "iterations"]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
    return table.assign(experiment=table["experiment"].astype(str), variant=table["variant"].fillna("").astype(str))


def published_effect(key: str, experiment: str, pair: tuple[Method, Method]) -> float:
    new, old = (published_cells().loc[(experiment, *method)] for method in pair)
    if key == "stability":
        return 100 * (old["accuracy_sd"] - new["accuracy_sd"])
    claim = _TESTS[key]
    return float(claim.effect(np.array([new[claim.measure]]), np.array([old[claim.measure]])))


def reports_a_gain(key: str, experiment: str, pair: tuple[Method, Method]) -> bool:
    return published_effect(key, experiment, pair) > 0 and (key, experiment) not in _CALLED_SIMILAR


def margin(key: str, experiment: str) -> float:
    """The smallest gain that matters: half of the smallest that the paper reports for the claim."""
    if key == "agreement":
        key = "size" if experiment in _SIZING else "mmdl"
    cells = [(key, name, pair) for name in CLAIMS[key].experiments for pair in CLAIMS[key].pairs]
    return min(published_effect(*cell) for cell in cells if reports_a_gain(*cell)) / 2


def effects(repetitions: pd.DataFrame) -> pd.DataFrame:
    columns = ["claim", "experiment", "variant", "comparison", "reading", "pairs", "effect", "low", "high"]
    return pd.DataFrame(_rows(repetitions), columns=[*columns, "paper", "margin", "side", "equivalence"])


def _rows(repetitions: pd.DataFrame) -> Iterator[list[Any]]:
    for key, claim in _TESTS.items():
        for (experiment, variant), runs in repetitions.groupby(["experiment", "variant"]):
            # The sets of four share the fits of all classes, and the SD of their mean is no set's SD.
            repeats = variant == FOUR_CLASSES and key in ("iterations", "stability")
            for pair in claim.pairs if experiment in claim.experiments and not repeats else ():
                estimates = dict(_estimates(claim, runs, pair, yes_or_no=experiment in _SIZING))
                if estimates:
                    estimates = {ALL: pooled(list(estimates.values())), **estimates}
                name = " - ".join(f"{strategy} {criterion.upper()}" for strategy, criterion in pair)
                theirs, least = published_effect(key, experiment, pair), margin(key, experiment)
                for reading, estimate in estimates.items():
                    interval = estimate.interval(LEVEL if reading == ALL else READING_LEVEL)
                    sides = _sides(interval, least, reports_a_gain(key, experiment, pair))
                    yield [key, experiment, variant, name, reading, estimate.pairs, *interval, theirs, least, *sides]


def _estimates(
    claim: Claim, runs: pd.DataFrame, pair: tuple[Method, Method], yes_or_no: bool
) -> Iterator[tuple[str, Estimate]]:
    for reading, own in runs.groupby("reading", sort=False):
        paired = own.pivot(index="repetition", columns=["strategy", "criterion"], values=claim.measure)
        if all(method in paired for method in pair):
            new, old = (paired[method].to_numpy(float) for method in pair)
            yield str(reading), _estimate(claim, new, old, yes_or_no)


def _estimate(claim: Claim, new: Floats, old: Floats, yes_or_no: bool) -> Estimate:
    if claim.effect is _steadiness:
        return paired_spread(old, new, 100)
    return paired_share(new, old, 100) if yes_or_no and claim.effect is _gain else jackknifed(claim.effect, new, old)


def _sides(interval: Interval, least: float, gain_reported: bool) -> tuple[str, str]:
    """The comparison's side, and where the paper reports no difference, whether we find one.

    To find none there agrees with the paper, so only a difference takes a side.
    """
    if gain_reported:
        return side_of(interval, least), ""
    upright = interval if interval.estimate >= 0 else Interval(-interval.estimate, -interval.high, -interval.low)
    found = {FOR: DIFFERENT, AGAINST: EQUIVALENT, OPEN: OPEN}[side_of(upright, least)]
    return (FOR if interval.estimate > 0 else AGAINST) if found == DIFFERENT else OPEN, found
