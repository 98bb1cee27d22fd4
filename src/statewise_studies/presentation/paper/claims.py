"""The pruning paper's claims, how each is measured, and the gain that the paper reports for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise_studies.presentation.intervals import Estimate, jackknifed, paired_share, paired_spread
from statewise_studies.presentation.paper.published import published_cells

Method = tuple[str, str]  # a strategy and a criterion
Pair = tuple[Method, Method]  # the method that is claimed to be better, and its rival

# The paper's experiments, by table and panel.
SIZING = ("1a", "1b", "1c")
_CLASSIFYING_TABLES = ("2a", "2b", "3", "4")
_PRUNING = ("pruning", "bic")
_STANDARD = ("standard", "bic")
_BY_BIC = [(_PRUNING, _STANDARD)]
_POINTS_UNIT = "percentage points"
_CALLED_SIMILAR = {("accuracy", "4")}  # 97.5% and 97.6%


def _gain(new: Floats, old: Floats) -> Floats:
    """The mean gain, in percentage points."""
    return 100 * (new - old).mean(axis=-1)


def _saving(new: Floats, old: Floats) -> Floats:
    """The percentage by which the mean falls."""
    return 100 * (1 - new.mean(axis=-1) / old.mean(axis=-1))


def _steadiness(new: Floats, old: Floats) -> Floats:
    """The fall of the standard deviation, in percentage points."""
    return 100 * (old.std(axis=-1, ddof=1) - new.std(axis=-1, ddof=1))


class Claim(NamedTuple):
    """A claim that the first method of each pair beats the second."""

    sentence: str
    unit: str
    measure: str  # a column of a study's repetitions
    effect: Callable[[Floats, Floats], Floats]
    pairs: Sequence[Pair]
    experiments: Sequence[str]  # the paper's tables that bear on it

    def estimate(self, runs: pd.DataFrame, pair: Pair, yes_or_no: bool = False) -> Estimate | None:
        """The effect in `runs`, which has a row per method and repetition. None if a method did not run."""
        paired = runs.pivot(index="repetition", columns=["strategy", "criterion"], values=self.measure)
        if not all(method in paired for method in pair):
            return None
        new, old = (paired[method].to_numpy(float) for method in pair)
        if self.effect is _steadiness:
            return paired_spread(old, new, scale=100)
        if self.effect is _gain and yes_or_no:
            return paired_share(new, old, scale=100)
        return jackknifed(self.effect, new, old)


CLAIMS = {
    "size": Claim(
        sentence="Pruning picks the true size more often",
        unit=_POINTS_UNIT,
        measure="accuracy",
        effect=_gain,
        pairs=_BY_BIC,
        experiments=SIZING,
    ),
    "iterations": Claim(
        sentence="Pruning needs fewer iterations",
        unit="percent of iterations saved",
        measure="iterations",
        effect=_saving,
        pairs=_BY_BIC,
        experiments=SIZING + _CLASSIFYING_TABLES,
    ),
    "accuracy": Claim(
        sentence="Pruning classifies better",
        unit=_POINTS_UNIT,
        measure="accuracy",
        effect=_gain,
        pairs=_BY_BIC,
        experiments=_CLASSIFYING_TABLES,
    ),
    "stability": Claim(
        sentence="Pruning is more stable",
        unit="points by which the SD of accuracy falls",
        measure="accuracy",
        effect=_steadiness,
        pairs=_BY_BIC,
        experiments=_CLASSIFYING_TABLES,
    ),
    "mmdl": Claim(
        sentence="MMDL classifies real data better than BIC",
        unit=_POINTS_UNIT,
        measure="accuracy",
        effect=_gain,
        pairs=[(("standard", "mmdl"), _STANDARD), (("pruning", "mmdl"), _PRUNING)],
        experiments=("3", "4"),
    ),
}
# The paper also says that the criteria agree on generated data. That is tested for equivalence, and has no verdict.
TESTS = CLAIMS | {"agreement": CLAIMS["mmdl"]._replace(experiments=(*SIZING, "2a", "2b"))}


def pair_name(pair: Pair) -> str:
    return " - ".join(f"{strategy} {criterion.upper()}" for strategy, criterion in pair)


def published_effect(key: str, experiment: str, pair: Pair) -> float:
    """The effect that the paper's own figures give for a claim, in one experiment."""
    new, old = (published_cells().loc[(experiment, *method)] for method in pair)
    if key == "stability":
        return 100 * (old["accuracy_sd"] - new["accuracy_sd"])
    claim = TESTS[key]
    return float(claim.effect(np.array([new[claim.measure]]), np.array([old[claim.measure]])))


def reports_a_gain(key: str, experiment: str, pair: Pair) -> bool:
    """Whether the paper's figures favour the claim there, and its text does not call them similar."""
    return published_effect(key, experiment, pair) > 0 and (key, experiment) not in _CALLED_SIMILAR


def margin(key: str) -> float:
    """The smallest gain that matters: half of the smallest that the paper reports for the claim."""
    cells = [(key, name, pair) for name in CLAIMS[key].experiments for pair in CLAIMS[key].pairs]
    return min(published_effect(*cell) for cell in cells if reports_a_gain(*cell)) / 2
