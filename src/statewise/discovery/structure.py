"""The search for families and structure as a proposer. Its model stands only if it explains the data.

BIC gives a state to whatever a model cannot express. So on a recording that no model fits, its count says little.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.words import states
from statewise.data.rhythm import autocorrelations
from statewise.discovery.chooser import Proposal
from statewise.discovery.proposers.ladder import Ladder
from statewise.discovery.proposers.paths import RETURNING
from statewise.discovery.proposers.signal import Signal
from statewise.inference.applied import Applied
from statewise.inference.forecast import residuals
from statewise.inference.segments import Episodes
from statewise.selection.ranking import Candidate, Ranking
from statewise.selection.results import Selection

LAGS = 20  # over which residuals should be uncorrelated
WHITE = 0.05  # their mean correlation beyond chance. Generated problems stay under 0.02, and most recordings pass 0.06
IN_DOUBT = 2.0  # the evidence of a model that fits but is not clear, unless single rows show regimes too
FAINT = 0.32  # nats per row that two states lose by merging. Gaussians 2 SD apart lose 0.35
DWARFED = 12.0  # times that loss, from which another pair makes them look like one. Generated regimes reach 4
MINOR = 0.2  # the share of the rows that a passage may hold
REGULAR = 0.5  # the variation of a passage's lengths. That of geometric stays is 1


def structure_proposal(found: Selection[Candidate], signal: Signal, of_rows: float) -> Proposal:
    """The search's result with its evidence. ``of_rows`` is the evidence that plain Gaussians found for regimes."""
    applied = {size: own.model.applied_to(signal.data) for size, own in found.ranking.by_size.items()}
    chosen = _without_faint_states(found)
    size = chosen.ranking.size
    fits = found.verdict != "no peak" and _are_white(residuals(applied[found.ranking.size]))
    if not fits or _has_faint_states(chosen.winner) or _has_passage(applied[size], signal):
        evidence = 0.0
    elif found.verdict == "clear":
        evidence = math.inf
    else:
        evidence = max(IN_DOUBT, math.nextafter(of_rows, math.inf))
    paths = {count: own.path for count, own in applied.items()}
    scores = {count: -abs(count - size - 0.1) for count in paths}  # the nearer the better, and above before below
    return Proposal("structure", Ladder(paths, scores, evidence, "what best predicts the next row"), "brief", chosen)


def _are_white(errors: Floats) -> bool:
    """Whether neither the residuals nor their sizes depend on those before."""
    for column in np.clip(errors, -4, 4).T:
        seen = column[~np.isnan(column)]
        if len(seen) <= LAGS:
            continue
        for series in seen, abs(seen):
            squares = autocorrelations(series - series.mean())[1 : LAGS + 1] ** 2
            if squares.mean() - 2 / len(seen) > WHITE**2:
                return False
    return True


def _without_faint_states(found: Selection[Candidate]) -> Selection[Candidate]:
    """The largest size whose states are all distinct, if the criterion's own has some that nearly coincide."""
    ranking = found.ranking
    distinct = [size for size, own in ranking.by_size.items() if size <= ranking.size and not _has_faint_states(own)]
    if not distinct or max(distinct) == ranking.size:
        return found
    clarity = (
        f"{states(max(distinct))} is the choice. The criterion prefers {ranking.size}, "
        "but some of those differ so little, beside the others, that they count as one."
    )
    verdict = "stopped" if found.verdict == "stopped" else "close"
    smaller = Ranking(ranking.candidates, ranking.criterion, max(distinct))
    return replace(found, ranking=smaller, verdict=verdict, clarity=clarity, signs=[], rival=found.model)


def _has_faint_states(candidate: Candidate) -> bool:
    """Whether two states emit nearly alike, while two others lie far apart."""
    fit = candidate.fit
    if fit.n_states < 3 or fit.chain.context_emissions or not fit.emission.hidden:
        return False
    first, second = np.triu_indices(fit.n_states, 1)
    gains = fit.emission.merge(fit.statistics, first, second, candidate.trainer.regularisation)[1]
    losses = -gains / (2 * np.minimum(fit.occupancy[first], fit.occupancy[second]) + 1)
    losses = losses[np.isfinite(losses)]  # two states with names cannot merge
    return bool(len(losses) and losses.min() < FAINT and losses.max() > DWARFED * losses.min())


def _has_passage(applied: Applied, signal: Signal) -> bool:
    """Whether a state is only the way between two levels: a small one, which always goes as far in as many rows."""
    episodes = Episodes.of(applied.path, signal.offsets)
    values = np.nan_to_num(signal.components[:, 0])
    distances = abs(
        values[np.minimum(episodes.lasts + 1, len(values) - 1)] - values[np.maximum(episodes.firsts - 1, 0)]
    )
    for state in np.unique(episodes.states):
        is_own = episodes.states == state
        lengths = episodes.lengths[is_own]
        is_small = len(lengths) > RETURNING and lengths.sum() < MINOR * len(values)
        goes_far = distances[is_own].mean() > values.std()
        if is_small and goes_far and _is_regular(lengths) and _is_regular(distances[is_own]):
            return True
    return False


def _is_regular(sizes: np.ndarray) -> bool:
    return bool(sizes.std() < REGULAR * sizes.mean())
