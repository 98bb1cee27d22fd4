"""Cut the cells into episodes where that gains enough, and then join the episodes that cannot be told apart."""

from __future__ import annotations

from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Integers
from statewise.discovery.lasting.cells import Cells, View

GRID = 60  # places at which an episode inside a stretch may begin and end


class Standards(NamedTuple):
    """The first cut must gain 1. Each later difference must gain both an amount and a share of the first gain."""

    to_cut: tuple[float, float]
    to_stay_apart: tuple[float, float]
    fewest_cells: int  # of an episode
    two_cuts: float  # the share of its gain that an episode inside a stretch keeps, since it has more ways to gain


class Division(NamedTuple):
    labels: Integers  # by row
    gain: float  # of the first cut
    weakest: float = 0.0  # the least gain that keeps two regimes apart, over what it had to be
    refused: float = 0.0  # likewise, the greatest that did not

    @property
    def n_regimes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def recurrence(self) -> float:
        """Episodes per regime."""
        return int(1 + np.count_nonzero(np.diff(self.labels))) / self.n_regimes


def divide(view: View, cells: Cells, standards: Standards, least_rows: float, most_regimes: int) -> Division:
    fewest = max(standards.fewest_cells, round(least_rows * len(cells) / cells.n_rows))
    standards = standards._replace(fewest_cells=fewest)
    first, cuts = best_cut(view, 0, len(cells), standards)
    if first < 1:
        return Division(np.zeros(cells.n_rows, np.int64), first, refused=first)
    to_cut, to_stay_apart = (max(amount, share * first) for amount, share in standards[:2])
    waiting, refused = list(pairwise([0, *cuts, len(cells)])), 0.0
    while waiting:
        low, high = waiting.pop()
        gain, more = best_cut(view, low, high, standards)
        if gain > to_cut:
            cuts, waiting = cuts + more, [*waiting, *pairwise([low, *more, high])]
        else:
            refused = max(refused, gain / to_cut)

    @cache
    def apart(one: tuple[int, ...], other: tuple[int, ...]) -> float:
        return view.among(np.array(one + other)).gains(np.array([0]), np.array([len(one)])).item() / to_stay_apart

    regimes = [tuple(range(low, high)) for low, high in pairwise([0, *sorted(cuts), len(cells)])]
    while True:
        one, other = min(combinations(regimes, 2), key=lambda pair: apart(*pair))
        if len(regimes) == 2 or (apart(one, other) > 1 and len(regimes) <= most_regimes):
            break
        regimes = [*(own for own in regimes if own not in (one, other)), tuple(sorted(one + other))]
        refused = max(refused, apart(one, other))
    labels = np.empty(len(cells), np.int64)
    for label, own in enumerate(regimes):
        labels[list(own)] = label
    return Division(cells.spread(labels), first, apart(one, other), refused)


def best_cut(view: View, low: int, high: int, standards: Standards) -> tuple[float, list[int]]:
    """Its gain and its places: one cut in the cells from ``low`` up to ``high``, or two around an episode inside."""
    if (count := high - low) < 2 * (fewest := standards.fewest_cells):
        return 0.0, []
    grid = np.unique(np.linspace(0, count, GRID + 1).astype(np.int64))
    inside = [(a, b) for a, b in combinations(grid, 2) if min(a, b - a, count - b) >= fewest]
    firsts, ends = np.transpose([*((0, end) for end in range(fewest, count - fewest + 1)), *inside])
    gains = view.among(np.arange(low, high)).gains(firsts, ends) * np.where(firsts > 0, standards.two_cuts, 1)
    best = gains.argmax()
    return float(gains[best]), [low + int(cut) for cut in (firsts[best], ends[best]) if cut]
