"""The rule by which paired comparisons become a verdict on a claim. It treats both sides alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from statewise_studies.presentation.intervals import Interval

# The verdicts on a claim.
HOLDS = "holds"
FAILS = "fails"
DEPENDS = "depends"
UNDECIDED = "undecided"

# The sides that one comparison can take.
FOR = "for"
AGAINST = "against"
OPEN = "open"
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
    finding: str = ""  # the size of the effect, and what it depends on


def side_of(interval: Interval, margin: float = 0.0) -> str:
    """The side that a comparison takes. A gain favours the claim, and `margin` is the smallest that matters."""
    some_gain = interval.low > _ROUNDING
    too_little = interval.high < margin - _ROUNDING
    if some_gain and too_little:
        return FOR if interval.estimate > margin / 2 else AGAINST
    if some_gain:
        return FOR
    return AGAINST if too_little else OPEN


def verdict_from(sides: Sequence[str], lesser: Sequence[str] = (), complete: bool = True) -> str:
    """The verdict on a claim whose main comparisons take these sides.

    `lesser` comparisons cannot carry a verdict, but one on the other side makes it depend. That stands whatever more
    there is, while one side alone decides only if the experiments that the claim needs are `complete`.
    """
    if {FOR, AGAINST} <= {*sides, *lesser}:
        return DEPENDS
    for side, verdict in (FOR, HOLDS), (AGAINST, FAILS):
        if complete and side in sides and 2 * sides.count(side) >= len(sides):
            return verdict
    return UNDECIDED


def signed(value: float, decimals: int = 1) -> str:
    """The number with a plus or a true minus sign."""
    return f"{value:+z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def deciding_factors(comparisons: pd.DataFrame, factors: Sequence[str]) -> list[str]:
    """The factors that can turn a claim: two comparisons on opposite sides differ in that column alone."""
    decided = comparisons[comparisons["side"] != OPEN]

    def decides(factor: str) -> bool:
        others = [decided[other] for other in factors if other != factor]
        if not others:
            return decided["side"].nunique() > 1
        return bool((decided.groupby(others, dropna=False)["side"].nunique() > 1).any())

    return [factor for factor in factors if len(decided) and decides(factor)]
