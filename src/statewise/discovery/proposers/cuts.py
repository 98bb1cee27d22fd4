"""The search that shapes and levels share: cut the cells into episodes, and join the episodes that differ least."""

from __future__ import annotations

from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from statewise.discovery.proposers.cells import Cells, View
from statewise.discovery.proposers.ladder import FAINTEST, Ladder, Question

FEWEST_CELLS = 4  # of an episode
MOST_EPISODES = 40  # unless more regimes are asked for. Windows find regimes that return more often
TWO_CUTS = 0.75  # the share of its gain that an episode inside a stretch keeps, since it has more ways to gain


class _Cut(NamedTuple):
    """The best way to divide a stretch: at one or two ``places``, or at none if it is too short."""

    gain: float
    places: list[int]


def cut_and_join(view: View, cells: Cells, question: Question, basis: str, least_later: float = 1.0) -> Ladder:
    """The ladder of a view. A count scores by how far the gain falls from its last regime to the next.

    A gain under ``least_later`` counts as none, unless it is the first.
    """
    settings = question.settings
    cells_per_stay = (settings.min_stay or 0) * cells.signal.share * len(cells) / len(cells.signal)
    fewest_cells = max(FEWEST_CELLS, round(cells_per_stay))
    first_gain, next_gain, episodes = _episodes(view, len(cells), fewest_cells, wanted=max(settings.min_states, 2))

    @cache
    def apart(one: tuple[int, ...], other: tuple[int, ...]) -> float:
        """The gain of keeping two sets of cells apart."""
        return view.among(np.array(one + other)).gains(np.array([0]), np.array([len(one)])).item()

    regimes = [tuple(range(low, high)) for low, high in episodes]
    paths = {}
    scores = {}
    while len(regimes) > 1:
        labels = np.empty(len(cells), np.int64)
        for label, members in enumerate(regimes):
            labels[list(members)] = label
        one, other = min(combinations(regimes, 2), key=lambda pair: apart(*pair))
        paths[len(regimes)] = labels[cells.of_rows]
        scores[len(regimes)] = float(np.log(max(apart(one, other), FAINTEST) / (1 + next_gain)))
        next_gain = apart(one, other) if apart(one, other) >= least_later else 0.0
        regimes = [*(own for own in regimes if own not in (one, other)), tuple(sorted(one + other))]
    return Ladder(paths, scores, first_gain, basis)


def _episodes(view: View, n_cells: int, fewest_cells: int, wanted: int) -> tuple[float, float, list[tuple[int, int]]]:
    """The gain of the first cut, that of a cut which only the limit on episodes prevented, and the episodes."""
    cuts = {(0, n_cells): _best_cut(view, 0, n_cells, fewest_cells)}
    first_gain = cuts[0, n_cells].gain
    while len(cuts) < max(MOST_EPISODES, wanted):
        low, high = max(cuts, key=lambda stretch: (bool(cuts[stretch].places), cuts[stretch].gain))
        gain, places = cuts[low, high]
        if not places or (gain < 1 and len(cuts) >= wanted):
            return first_gain, 0.0, sorted(cuts)
        del cuts[low, high]
        for stretch in pairwise([low, *places, high]):
            cuts[stretch] = _best_cut(view, *stretch, fewest_cells)
    return first_gain, max(cut.gain for cut in cuts.values()), sorted(cuts)


def _best_cut(view: View, low: int, high: int, fewest: int) -> _Cut:
    """One cut in the cells from ``low`` up to ``high``, or two around an episode inside."""
    count = high - low
    if count < 2 * fewest:
        return _Cut(gain=0.0, places=[])
    firsts, ends = np.triu_indices(count - fewest + 1, fewest)
    is_allowed = (firsts == 0) | (firsts >= fewest)
    firsts = firsts[is_allowed]
    ends = ends[is_allowed]
    gains = view.among(np.arange(low, high)).gains(firsts, ends) * np.where(firsts > 0, TWO_CUTS, 1)
    best = gains.argmax()
    return _Cut(float(gains[best]), [low + int(cut) for cut in (firsts[best], ends[best]) if cut])
