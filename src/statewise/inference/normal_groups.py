"""The groups of training rows that monitoring compares new rows with. They begin as the model's states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import Domain, turns_of
from statewise.inference.normal_rows import Group, Readings, misfits
from statewise.parameters.links import wrapped

FEWEST_IN_GROUP = 10  # rows. A state with fewer joins the nearest
FEWEST_VISITS = 10  # to a state, below which it may be a stretch of a drift
MOST_GROUPS = 64  # beyond which none is divided
# Squared distances of two centres under the sum of their covariances. A Gaussian's halves have 3.5, and a uniform's 6.
OVERLAPPING = 4.0
APART = 7.0
IN_TAIL = 16.0  # for a group that is much smaller than its neighbour
SMALL_GROUP_SHARE = 0.05  # of the neighbour's rows
CLEARLY_BETTER = 10.0  # the fall in misfit for which a row leaves its group


@dataclass(frozen=True, eq=False)
class Grouper:
    """Divides, mends and joins the states of the training rows, until each is a group of rows that are alike."""

    rows: Readings
    domains: Sequence[Domain]
    floors: Floats  # (columns,) the least spreads

    def labels(self, states: Integers) -> Integers:
        """Each row's group, numbered from 0."""
        return self._joined(self._moved(self._divided(_renumbered(states))))

    def _group(self, members: np.ndarray) -> Group:
        return Group.of(self.rows.take(members), self.domains, self.floors, np.ones(len(self.domains)))

    def _divided(self, states: Integers) -> Integers:
        """The labels, with each state cut in two for as long as its halves lie apart.

        A state with a lag may hold levels that lie far apart, and what lies between those is not normal.
        """
        labels = states.copy()
        waiting = list(range(labels.max() + 1))
        numbers = [c for c, domain in enumerate(self.domains) if domain.alphabet is None]
        while numbers and waiting and labels.max() < MOST_GROUPS:
            label = waiting.pop(0)
            members = np.flatnonzero(labels == label)
            if len(members) < 2 * FEWEST_IN_GROUP:
                continue
            residuals = self._group(members).residuals(self.rows.take(members), self.domains)
            lower, upper = (members[half] for half in _halves(np.nan_to_num(residuals[:, numbers])))
            a = self._group(lower)
            b = self._group(upper)
            if _distance(a, b, self._gap(a, b)) > APART:
                labels[upper] = labels.max() + 1
                waiting += [label, labels.max()]
        return labels

    def _moved(self, labels: Integers) -> Integers:
        """The labels, with each row moved to any group that fits it clearly better.

        A path of lasting regimes may switch a few rows late, and those rows would widen the wrong group.
        """
        found = misfits([self._group(labels == label) for label in range(labels.max() + 1)], self.rows, self.domains)
        gains = found[np.arange(len(labels)), labels] - found.min(axis=1)
        return _renumbered(np.where(gains > CLEARLY_BETTER, found.argmin(axis=1), labels))

    def _joined(self, states: Integers) -> Integers:
        """The labels, with groups that belong together joined, the nearest pair first.

        A search spends states on the tails and swings of real noise. Each would excuse a fault that stayed in it.
        """
        labels = states.copy()
        groups = {label: self._group(labels == label) for label in range(labels.max() + 1)}
        distances: dict[tuple[int, int], float] = {}
        while len(groups) > 1:
            firsts = np.flatnonzero(np.diff(labels, prepend=-1))
            for a, b in combinations(groups, 2):
                if (a, b) not in distances:
                    gap = self._gap(groups[a], groups[b])
                    gap = np.sign(gap) * np.fmin(abs(gap), self._jumps(firsts, labels[firsts], a, b))
                    distances[a, b] = _distance(groups[a], groups[b], gap)
            counts = np.bincount(labels)
            pairs = [(a, b) for a, b in distances if _belong_together(distances[a, b], counts[[a, b]])]
            if not pairs:
                break
            kept, gone = min(pairs, key=distances.__getitem__)
            labels[labels == gone] = kept
            del groups[gone]
            groups[kept] = self._group(labels == kept)
            distances = {pair: own for pair, own in distances.items() if kept not in pair and gone not in pair}
        return _renumbered(labels)

    def _gap(self, a: Group, b: Group) -> Floats:
        """(columns,): the difference of two groups' means, where the terms are average."""
        gap = a.centre - b.centre + self.rows.design.mean(axis=0) @ (a.slopes - b.slopes)
        return wrapped(gap, turns_of(self.domains))

    def _jumps(self, firsts: Integers, visits: Integers, a: int, b: int) -> Floats:
        """(columns,): the size of the mean step between two groups, which is small if they cut one smooth drift.

        ``visits`` has the group of each episode, and ``firsts`` its first row. The result is NaN unless the groups
        meet and one of them seldom came.
        """
        before = visits[:-1]
        after = visits[1:]
        signs = 1.0 * ((before == a) & (after == b)) - ((before == b) & (after == a))
        if not signs.any() or np.bincount(visits)[[a, b]].min() >= FEWEST_VISITS:
            return np.full(len(self.domains), np.nan)
        rows = firsts[1:][signs != 0]
        return abs(signs[signs != 0] @ (self.rows.values[rows] - self.rows.values[rows - 1])) / len(rows)


def _belong_together(distance: float, counts: Integers) -> bool:
    """Whether two groups with this distance and these numbers of rows are to be joined."""
    if counts.min() < FEWEST_IN_GROUP:
        return True
    return distance < (IN_TAIL if counts.min() < SMALL_GROUP_SHARE * counts.max() else OVERLAPPING)


def _renumbered(labels: Integers) -> Integers:
    return np.unique(labels, return_inverse=True)[1]


def _halves(residuals: Floats) -> list[Integers]:
    """The rows on either side of the best cut across their first principal component."""
    centred = residuals - residuals.mean(axis=0)
    places = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    order = np.argsort(places, kind="stable")
    sizes = np.arange(FEWEST_IN_GROUP, len(places) - FEWEST_IN_GROUP + 1)
    explained = np.cumsum(places[order])[sizes - 1] ** 2 / (sizes * (len(places) - sizes))
    return np.split(order, [sizes[explained.argmax()]])


def _distance(a: Group, b: Group, gap: Floats) -> float:
    """The square of a gap under the sum of the covariances, plus that of the largest gap in a symbol's rarity."""
    scales = np.hypot(a.spreads, b.spreads)
    gap = gap / scales
    total = sum(own.correlations * np.outer(own.spreads / scales, own.spreads / scales) for own in (a, b))
    return float(gap @ np.linalg.solve(total, gap) + ((a.rarities - b.rarities) ** 2).max(initial=0))
