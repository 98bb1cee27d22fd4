"""How sure a choice among paths is, and why, in words."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.notes import Note
from statewise.basics.words import as_sentence, regimes
from statewise.discovery.chooser import Proposal
from statewise.discovery.proposers.ladder import Ladder
from statewise.discovery.proposers.paths import agreement, is_cyclic
from statewise.selection.ranking import answer_in_words

SAME = 0.9  # the agreement from which two paths are one answer
DECISIVE = 1.5  # the lead in score over any other count, and the log evidence. Set on the development recordings
KEEP_TIME = "the regimes come round so regularly that they may be the phases of one cycle"


def doubt_about(choice: Proposal, count: int, fitted_path: Integers) -> str | None:
    """Why another analyst might count otherwise. None if there is no such reason."""
    ladder = choice.ladder
    path = ladder.paths[count]
    if choice.unasked:
        return unasked_in_words(choice.unasked)
    if count == 1:
        return "no division of the rows stands out, yet no model that was tried explains all of the data"
    if ladder.evidence < math.exp(DECISIVE):
        return (
            "the regimes differ little more than chance allows: the evidence for them is "
            f"{ladder.evidence:.2g}, where chance gives up to 1 and {math.exp(DECISIVE):.2g} would settle it"
        )
    rival = _next_best(ladder, count)
    if rival and ladder.scores[count] - ladder.scores[rival] < DECISIVE:
        return f"a count of {rival} is nearly as well supported: {_lead_in_words(ladder, count, rival)}"
    if len(np.unique(fitted_path)) < count or agreement(path, fitted_path) < SAME:
        return "the fitted model puts some stretches in other regimes than the search did"
    if is_cyclic(path):
        return KEEP_TIME
    return None


def grounds_in_words(ladder: Ladder, count: int) -> str:
    """Why a count that nothing casts doubt on is clear, as a clause."""
    rival = _next_best(ladder, count)
    if rival:
        return f"the next best count is {rival}: {_lead_in_words(ladder, count, rival)}"
    return "no other count was weighed, and the regimes differ far more than chance allows"


def _next_best(ladder: Ladder, count: int) -> int | None:
    return max(ladder.scores.keys() - {count}, key=ladder.scores.__getitem__, default=None)


def _lead_in_words(ladder: Ladder, count: int, rival: int) -> str:
    lead = ladder.scores[count] - ladder.scores[rival]
    side = "higher" if lead >= 0 else "lower"
    clause = f"the answer scores {abs(lead):,.2f} {side} for how well it separates the rows"
    if lead >= DECISIVE:
        return f"{clause}, where a lead of {DECISIVE:g} would be enough"
    return f"{clause}, and a lead under {DECISIVE:g} is a close call"


def unasked_in_words(count: int) -> str:
    return f"the data by itself suggests {regimes(count)}"


def clarity_of(count: int, noun: str, reason: str, is_clear: bool = False) -> str:
    """The sentences that go with a verdict, for ``count`` things called ``noun``. The ``reason`` is a clause."""
    return f"{answer_in_words(count, noun, is_clear)} {as_sentence(reason)}"


def neighbours_in_words(proposal: Proposal, count: int, path: Integers, names: Sequence[Any]) -> list[str]:
    """Which regime of the ``path`` would divide with one regime more, and which two would join with one fewer."""
    paths = proposal.ladder.paths
    sentences: list[str] = []
    if count + 1 in paths and count > 1:
        shared = _shared_rows(path, count, paths[count + 1])
        divided = int((shared.sum(axis=1) - shared.max(axis=1)).argmax())
        sentences.append(
            Note("With {neighbour} regimes, regime {one} would divide.", neighbour=count + 1, one=names[divided])
        )
    if count - 1 in paths and count > 2:
        shared = _shared_rows(path, count, paths[count - 1])
        shares = shared / shared.sum(axis=1, keepdims=True).clip(1)
        one, other = np.unravel_index(np.triu(shares @ shares.T, 1).argmax(), (count, count))
        joining = "With only {neighbour} regimes, {one} and {other} would join."
        sentences.append(Note(joining, neighbour=count - 1, one=names[one], other=names[other]))
    return sentences


def _shared_rows(path: Integers, count: int, other: Integers) -> Integers:
    """How many rows each regime of ``path`` shares with each regime of ``other``."""
    width = int(other.max()) + 1
    return np.bincount(path * width + other, minlength=count * width).reshape(count, width)
