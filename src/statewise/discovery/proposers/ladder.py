"""What a proposer is asked, and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from statewise.basics.arrays import Integers
from statewise.basics.clock import Clock
from statewise.discovery.proposers.signal import Signal
from statewise.spec import SearchSettings

FAINTEST = 0.1  # of the least gain that counts. Fainter ones score alike, so that their logarithm is finite


class Question(NamedTuple):
    """All that a proposer is given."""

    signal: Signal
    settings: SearchSettings  # of which a proposer heeds the range of counts, min_stay, the seed and the threads
    clock: Clock


class Ladder(NamedTuple):
    """Paths through the signal's rows, by their number of regimes from two up."""

    paths: dict[int, Integers]
    scores: dict[int, float]  # by count. The highest is the count that this view of the data supports
    evidence: float  # that the regimes are real. Below 1 they could be chance, and the largest of all proposers wins
    basis: str  # completes "The episodes were told apart by"
    variants: Sequence[Integers] = ()  # all paths that were found, if there are more; labelled rows vote on them


class Proposer(NamedTuple):
    """One way of dividing the rows into regimes."""

    propose: Callable[[Question], Ladder]
    regimes: str  # "lasting" or "brief": the kind of model that can follow its paths
