"""The rule by which paired comparisons become a verdict on a claim. It treats both sides alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from statewise_studies.presentation.intervals import Interval

HOLDS, FAILS, DEPENDS, UNDECIDED = "holds", "fails", "depends", "undecided"
FOR, AGAINST, OPEN = "for", "against", "open"
_ROUNDING = 1e-12

RULE = (
    "A comparison pairs two methods on the same data. It counts for a claim if its confidence interval rules out that "
    "there is no gain, and against it if the interval rules out the smallest gain that matters. If it rules out both, "
    "the one nearer to the estimate decides. With comparisons on both sides, a claim depends. Otherwise it holds if "
    "at least half of its main comparisons are for it, fails if at least half are against it, and else is undecided."
)


class Verdict(NamedTuple):
    verdict: str
    evidence: str  # a sentence or two
    depends_on: str = ""
    exhibit: str = ""  # the table or figure that the page links to; by default the study's section
    finding: str = ""  # the usual effect and its exceptions, in one sentence


def side_of(interval: Interval, margin: float = 0.0) -> str:
    """A positive difference favours the claim, and `margin` is the smallest that matters."""
    some_gain, too_little = interval.low > _ROUNDING, interval.high < margin - _ROUNDING
    if some_gain and too_little:
        return FOR if interval.estimate > margin / 2 else AGAINST
    return FOR if some_gain else AGAINST if too_little else OPEN


def verdict_from(sides: Sequence[str], lesser: Sequence[str] = ()) -> str:
    """`lesser` comparisons cannot carry a verdict, but one on the other side makes it depend."""
    counts = {HOLDS: list(sides).count(FOR), FAILS: list(sides).count(AGAINST)}
    if {FOR, AGAINST} <= {*sides, *lesser}:
        return DEPENDS
    return next((verdict for verdict, count in counts.items() if count and 2 * count >= len(sides)), UNDECIDED)


def deciding_factors(comparisons: pd.DataFrame, factors: Sequence[str]) -> list[str]:
    """Those columns in which alone two comparisons with opposite values of `side` differ."""
    decided = comparisons[comparisons["side"] != OPEN]

    def decides(factor: str) -> bool:
        others = [decided[other] for other in factors if other != factor] or [0] * len(decided)
        return bool((decided.groupby(others, dropna=False)["side"].nunique() > 1).any())

    return [factor for factor in factors if len(decided) and decides(factor)]


def direction_of(interval: Interval) -> str:
    """The column `verdict` of the tables named *_verdicts: on which side of zero the interval lies."""
    return {FOR: "held", AGAINST: "did not hold", OPEN: UNDECIDED}[side_of(interval)]
