"""The one choice among all proposals: first the time scale, and then the count."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.threads import parallel_map
from statewise.discovery.proposers import PROPOSERS
from statewise.discovery.proposers.ladder import Ladder, Request
from statewise.inference.breakdown import watched

FAINTEST = 0.1  # the evidence below which one regime leads by no more


class Proposal(NamedTuple):
    """A proposer's ladder, cut to the counts that the user allows, with one regime as its lowest rung."""

    proposer: str
    ladder: Ladder

    @property
    def n_regimes(self) -> int:
        scores = self.ladder.scores
        return max(scores, key=scores.__getitem__)

    @property
    def path(self) -> Integers:
        return self.ladder.paths[self.n_regimes]


def proposals(request: Request, names: Iterable[str] | None = None) -> list[Proposal]:
    """What the proposers make of the signal, from the one with the most evidence."""

    def proposed(name: str) -> Proposal:
        request.settings.report(f"Looking for regimes in the {name}")
        with watched():
            return Proposal(name, _within_range(PROPOSERS[name](request), request))

    found = parallel_map(proposed, list(names or PROPOSERS), request.settings.threads)
    return sorted((own for own in found if own.ladder.paths), key=lambda own: -own.ladder.evidence)


def _within_range(ladder: Ladder, request: Request) -> Ladder:
    """One regime is the best count exactly if the evidence for more is below 1."""
    one_regime = max(ladder.scores.values(), default=0.0) - math.log(max(ladder.evidence, FAINTEST))
    paths = {1: np.zeros(len(request.signal), np.int64)} | ladder.paths
    scores = {1: one_regime} | ladder.scores
    settings = request.settings
    counts = [count for count in sorted(paths) if settings.min_states <= count <= (settings.max_states or count)]
    return ladder._replace(paths={k: paths[k] for k in counts}, scores={k: scores[k] for k in counts})
