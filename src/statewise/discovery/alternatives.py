"""Other good answers: labels are sometimes a matter of taste, as between syllables and phrases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from statewise.basics.arrays import Integers
from statewise.basics.words import counted
from statewise.discovery.chooser import Proposal
from statewise.discovery.proposers.paths import agreement, n_episodes
from statewise.discovery.verdict import SAME

MOST_ALTERNATIVES = 3
_FAR = 2  # times as many episodes, which is worth a word


class Rung(NamedTuple):
    """One count of a proposal's ladder."""

    proposal: Proposal
    n_regimes: int

    @property
    def path(self) -> Integers:
        return self.proposal.ladder.paths[self.n_regimes]


def other_rungs(ranked: Sequence[Proposal], answer: Rung) -> list[Rung]:
    """The most promising rungs that differ from the answer and from each other, in their count or in their path."""
    chosen = [answer]
    for rung in _by_promise(ranked, answer):
        if all(_differ(rung, earlier) for earlier in chosen):
            chosen.append(rung)
        if len(chosen) > MOST_ALTERNATIVES:
            break
    return chosen[1:]


def _by_promise(ranked: Sequence[Proposal], answer: Rung) -> Iterator[Rung]:
    """The next proposer's best path and the answer's next best count, in turn."""
    rivals = []
    for proposal in ranked:
        counts = _best_counts(proposal)
        if counts and proposal is not answer.proposal:
            rivals.append(Rung(proposal, counts[0]))
    own_rungs = [Rung(answer.proposal, count) for count in _best_counts(answer.proposal) if count != answer.n_regimes]
    for pair in zip_longest(rivals, own_rungs):
        yield from (rung for rung in pair if rung is not None)


def _best_counts(proposal: Proposal) -> list[int]:
    """The proposal's counts from the best. One regime is no alternative, and is left out."""
    scores = proposal.ladder.scores
    return sorted(scores.keys() - {1}, key=lambda count: -scores[count])


def _differ(one: Rung, other: Rung) -> bool:
    return one.n_regimes != other.n_regimes or agreement(one.path, other.path) < SAME


def difference_in_words(rung: Rung, answer: Rung) -> str:
    """One sentence on how an alternative differs from the answer.

    It counts no episodes, since the fitted models' paths, which a page draws, are not quite these.
    """
    regimes = counted(rung.n_regimes, "regime")
    if rung.proposal is answer.proposal:
        detail = "finer" if rung.n_regimes > answer.n_regimes else "coarser"
        return f"Its {regimes} are a {detail} division of the same kind."
    sentence = f"Its {regimes} are told apart by {rung.proposal.ladder.basis}"
    ratio = n_episodes(rung.path) / n_episodes(answer.path)
    if ratio > _FAR:
        return f"{sentence}, and change far more often than in the answer."
    if ratio < 1 / _FAR:
        return f"{sentence}, and last far longer than in the answer."
    return f"{sentence}."
