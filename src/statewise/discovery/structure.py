"""The search for families and structure as a proposer. Its model stands only if it explains the data.

BIC gives a state to whatever a model cannot express. So on a recording that no model fits, its count says little.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Integers
from statewise.discovery.bands import has_white_residuals
from statewise.discovery.chooser import Proposal
from statewise.discovery.proposers.ladder import Ladder
from statewise.discovery.proposers.paths import RETURNING, is_cyclic, lasts
from statewise.discovery.proposers.signal import Signal
from statewise.discovery.verdict import KEEP_TIME, clarity_of
from statewise.inference.applied import Applied
from statewise.inference.segments import Episodes
from statewise.selection.moves import merged_start
from statewise.selection.ranking import Candidate, Ranking
from statewise.selection.results import Selection

IN_DOUBT = 2.0  # the evidence of a model that fits but is not clear, unless single rows show regimes too
FAINT_LOSS = 0.32  # nats per row that two states lose by merging. Gaussians 2 SD apart lose 0.35
DWARFED = 12.0  # times that loss, from which another pair makes them look like one. Generated regimes reach 4
PASSING = 0.75  # of the mean episode, which a passage is shorter than
REGULAR = 0.5  # the variation of a passage's lengths. That of geometric stays is 1


def structure_proposal(found: Selection[Candidate], signal: Signal, of_rows: float) -> Proposal:
    """The search's result with its evidence. ``of_rows`` is the evidence that plain Gaussians found for regimes."""
    # If no second state pays for itself, there is nothing that the count could be wrong about.
    is_alone = found.winner.n_states == 1
    fits = found.verdict != "no peak" and (is_alone or has_white_residuals(found.model.applied_to(signal.data)))
    chosen = _without_faint_states(found) if fits else found
    size = chosen.winner.n_states
    applied = {count: own.model.applied_to(signal.data) for count, own in chosen.ranking.by_size.items()}
    if not fits or _faint_pair(chosen.winner) or _has_passage(applied[size], signal):
        evidence = 0.0
    elif found.verdict == "clear":
        evidence = math.inf
    else:
        evidence = max(IN_DOUBT, math.nextafter(of_rows, math.inf))
    if chosen.verdict == "clear" and size > 1 and is_cyclic(applied[size].path) and lasts(applied[size].path):
        chosen = replace(chosen, verdict="close", clarity=clarity_of(size, "regime", KEEP_TIME))
    paths = {count: own.path for count, own in applied.items()}
    return Proposal("structure", _ladder_around(size, paths, evidence), regimes="brief", found=chosen)


def _ladder_around(size: int, paths: dict[int, Integers], evidence: float) -> Ladder:
    """The ladder on which a count scores by how near it is to the chosen size. Of two as near, the larger leads."""
    nearest_first = sorted(paths, key=lambda count: (abs(count - size), -count))
    scores = {count: -float(place) for place, count in enumerate(nearest_first)}
    return Ladder(paths, scores, evidence, basis="what best predicts the next row")


def _without_faint_states(found: Selection[Candidate]) -> Selection[Candidate]:
    """The result with each pair of states that nearly coincide joined, if the counts that are allowed permit it."""
    winner = found.winner
    trainer = winner.trainer
    while winner.n_states > trainer.settings.min_states:
        pair = _faint_pair(winner)
        if pair is None:
            break
        winner = Candidate(trainer.fit(*merged_start(trainer, winner.fit, *pair)), trainer)
    if winner is found.winner:
        return found
    others = [own for own in found.ranking.candidates if own.n_states != winner.n_states]
    doubt = (
        f"the score is highest with {found.winner.n_states}, "
        "but some of those differ so little, beside the others, that they count as one"
    )
    clarity = clarity_of(winner.n_states, "regime", doubt)
    ranking = Ranking([winner, *others], found.criterion, winner.n_states)
    return replace(found, ranking=ranking, verdict="close", clarity=clarity, signs=[], rival=found.model)


def _faint_pair(candidate: Candidate) -> tuple[int, int] | None:
    """Two states that emit nearly alike, while two others lie far apart."""
    fit = candidate.fit
    if fit.n_states <= 2 or candidate.trainer.spec.order != 1 or not fit.emission.hidden:
        return None
    first, second = np.triu_indices(fit.n_states, 1)
    gains = fit.emission.merge(fit.statistics, first, second, candidate.trainer.regularisation)[1]
    losses = -gains / (2 * np.minimum(fit.occupancy[first], fit.occupancy[second]) + 1)
    losses[~np.isfinite(losses)] = np.nan  # two states with names cannot merge
    least = np.fmin.reduce(losses)
    if not (least < FAINT_LOSS and np.fmax.reduce(losses) > DWARFED * least):
        return None
    closest = np.nanargmin(losses)
    return int(first[closest]), int(second[closest])


def _has_passage(applied: Applied, signal: Signal) -> bool:
    """Whether a state is only the way between two levels: a brief one, which always goes as far in as many rows."""
    episodes = Episodes.of(applied.path, signal.offsets)
    values = np.nan_to_num(signal.components[:, 0])
    after = values[np.minimum(episodes.lasts + 1, len(values) - 1)]
    before = values[np.maximum(episodes.firsts - 1, 0)]
    distances = abs(after - before)
    for state in np.unique(episodes.states):
        is_own = episodes.states == state
        lengths = episodes.lengths[is_own]
        is_small = len(lengths) > RETURNING and lengths.mean() < PASSING * episodes.lengths.mean()
        goes_far = distances[is_own].mean() > values.std()
        if is_small and goes_far and _is_regular(lengths) and _is_regular(distances[is_own]):
            return True
    return False


def _is_regular(sizes: np.ndarray) -> bool:
    return bool(sizes.std() < REGULAR * sizes.mean())
