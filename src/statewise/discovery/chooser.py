"""The one choice among all proposals: the most evidence decides the time scale, and the best score the count."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.threads import parallel_map
from statewise.discovery.proposers import PROPOSERS
from statewise.discovery.proposers.ladder import FAINTEST, Ladder, Question
from statewise.discovery.proposers.paths import lasts
from statewise.inference.breakdown import watched
from statewise.selection.results import Selection

SHORTFALL_COST = 0.25  # of the log evidence, per unit of score that a told count costs. The fields score alike up to 1


class Proposal(NamedTuple):
    """A proposer's ladder, cut to the counts that the user allows."""

    proposer: str
    ladder: Ladder
    regimes: str  # "lasting" or "brief": the kind of model that follows its paths
    found: Selection | None = None  # from a proposer that has fitted its models already
    unasked: int | None = None  # the count that the data suggests, if what the user said rules it out

    @property
    def n_regimes(self) -> int:
        """The count with the best score."""
        scores = self.ladder.scores
        return max(scores, key=scores.__getitem__)

    @property
    def path(self) -> Integers:
        return self.ladder.paths[self.n_regimes]


def proposals(question: Question, regimes: str) -> list[Proposal]:
    """What each proposer makes of the signal. If ``regimes`` is "lasting", brief states count only if they last."""

    def proposed(name: str) -> Proposal:
        question.settings.report(f"Looking for regimes in the {name}")
        with watched():
            ladder = PROPOSERS[name].propose(question)
        if regimes == "auto":
            return _within_range(name, ladder, PROPOSERS[name].regimes, question)
        if PROPOSERS[name].regimes == "brief":
            lasting = {count: path for count, path in ladder.paths.items() if lasts(path)}
            ladder = ladder._replace(paths=lasting, scores={count: ladder.scores[count] for count in lasting})
        return _within_range(name, ladder, regimes, question)

    found = parallel_map(proposed, list(PROPOSERS), question.settings.threads)
    return [proposal for proposal in found if proposal.ladder.paths]


def by_evidence(offered: Iterable[Proposal]) -> list[Proposal]:
    """The proposals from the strongest, which is the choice."""
    return sorted(offered, key=lambda proposal: -proposal.ladder.evidence)


def _within_range(proposer: str, ladder: Ladder, regimes: str, question: Question) -> Proposal:
    """The proposal of a ladder. One regime is its lowest rung, and the best exactly if the evidence is below 1."""
    one_regime = max(ladder.scores.values(), default=0.0) - math.log(max(ladder.evidence, FAINTEST))
    paths = {1: np.zeros(len(question.signal), np.int64)} | ladder.paths
    scores = {1: one_regime} | ladder.scores
    settings = question.settings
    counts = [count for count in sorted(paths) if settings.min_states <= count <= (settings.max_states or count)]
    allowed = {count: scores[count] for count in counts}
    # A view that sees other regimes than those asked for says less about these.
    shortfall = max(ladder.scores.values(), default=0.0) - max(allowed.values(), default=0.0)
    evidence = ladder.evidence * math.exp(-SHORTFALL_COST * max(shortfall, 0.0))
    cut = ladder._replace(
        paths={count: paths[count] for count in counts},
        scores=allowed,
        evidence=evidence,
        variants=ladder.variants or list(ladder.paths.values()),
    )
    best = max(scores, key=scores.__getitem__)
    return Proposal(proposer, cut, regimes, unasked=None if best in allowed else best)
