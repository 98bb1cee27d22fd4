"""What the rows of each state looked like in training, and how far a new row lies from the nearest state.

No earlier row enters, so a fault that persists stays as far away as it began, whatever lag the model has.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import Domain, turns_of
from statewise.parameters.links import wrapped

FEWEST_IN_GROUP = 10  # rows. A state with fewer joins the nearest
OVERLAPPING = 4.0  # the squared distance of two centres, under the sum of their covariances, below which they join
FEWEST_VISITS = 10  # to a state, below which it may be a stretch of a drift
ROWS_FOR_CORRELATION = 10.0  # independent rows, with which a column's correlations count half
RIDGE = 1e-3
TAIL = 4.0  # the degrees of freedom of the column that fits worst, when the nearest group is chosen


class Readings(NamedTuple):
    """Rows as monitoring sees them."""

    values: Floats  # (rows, columns)
    design: Floats  # (rows, terms) what the means may depend on: covariates, known values and a baseline

    @classmethod
    def of(cls, table: Floats, domains: Sequence[Domain]) -> Readings:
        """From a table that has the model's columns, and then the terms."""
        values, design = np.hsplit(table, [len(domains)])
        evened = [_evened(cells, domain) for cells, domain in zip(values.T, domains, strict=True)]
        return cls(np.column_stack(evened), np.nan_to_num(design))

    def take(self, rows: np.ndarray) -> Readings:
        return Readings(self.values[rows], self.design[rows])


def _evened(cells: Floats, domain: Domain) -> Floats:
    """Counts and positive values by their roots, which are less skewed."""
    return np.sqrt(cells) if domain.support in ("count", "positive") else cells


class Group(NamedTuple):
    """The rows of one state, or of several that overlap."""

    centre: Floats  # (columns,) where all terms are zero
    slopes: Floats  # (terms, columns)
    spreads: Floats  # (columns,)
    correlations: Floats  # (columns, columns)
    rarities: Floats  # the residual of each symbol, for each column of symbols in turn

    @classmethod
    def of(cls, rows: Readings, domains: Sequence[Domain], floors: Floats, trust: Floats) -> Group:
        """``floors`` are the least spreads, and ``trust`` is how much of each column's correlations is kept."""
        centre = np.zeros(len(domains))
        slopes = np.zeros((rows.design.shape[1], len(domains)))
        rarities = [np.empty(0)]
        for c, domain in enumerate(domains):
            seen = ~np.isnan(rows.values[:, c])
            cells = rows.values[seen, c]
            if domain.alphabet is not None:
                counts = np.bincount(cells.astype(np.int64), minlength=len(domain.alphabet)) + 0.1
                rarities.append(np.sqrt(2 * np.log(counts.max() / counts)))
            elif domain.circular:
                centre[c] = np.angle(np.exp(2j * np.pi * cells / domain.turn).sum()) * domain.turn / (2 * np.pi)
            elif len(cells):
                centre[c], slopes[:, c] = _line(rows.design[seen], cells)
        unscaled = cls(centre, slopes, np.ones(len(domains)), np.eye(len(domains)), np.concatenate(rarities))
        residuals = unscaled.residuals(rows, domains)
        counts = (~np.isnan(residuals)).sum(axis=0)
        residuals = np.nan_to_num(residuals)
        is_number = np.array([domain.alphabet is None for domain in domains])
        spreads = np.sqrt((residuals**2).sum(axis=0) / np.maximum(counts - 1, 1))
        spreads = np.where(is_number, np.maximum(spreads, floors), 1.0)
        # A column that this group's rows never had says nothing for or against it.
        spreads = np.where(counts > 1, spreads, 1e100)
        scaled = residuals / spreads * (trust * is_number) / np.sqrt(np.maximum(counts, 1))
        correlations = scaled.T @ scaled * (1 - RIDGE)
        np.fill_diagonal(correlations, 1.0)
        return unscaled._replace(spreads=spreads, correlations=correlations)

    def residuals(self, rows: Readings, domains: Sequence[Domain]) -> Floats:
        """(rows, columns), in units of the group's spreads. NaN where a cell is missing."""
        found = wrapped(rows.values - self.centre - rows.design @ self.slopes, turns_of(domains)) / self.spreads
        first = 0
        for c, domain in enumerate(domains):
            if domain.alphabet is not None:
                seen = ~np.isnan(rows.values[:, c])
                found[seen, c] = self.rarities[first + rows.values[seen, c].astype(np.int64)]
                first += len(domain.alphabet)
        return found


def _line(design: Floats, cells: Floats) -> tuple[float, Floats]:
    """The intercept and the slopes of least squares."""
    means = design.mean(axis=0)
    scales = np.maximum(design.std(axis=0), 1e-6 * abs(means) + 1e-100)
    scaled = (design - means) / scales
    products = scaled.T @ scaled + RIDGE * np.eye(len(means))
    slopes = np.linalg.solve(products, scaled.T @ (cells - cells.mean())) / scales
    return cells.mean() - means @ slopes, slopes


def deviations(groups: Sequence[Group], rows: Readings, domains: Sequence[Domain]) -> Floats:
    """(rows, 2 * columns): each cell's residual in the nearest group, given the row's other cells and then alone.

    A missing cell has 0. The column that fits worst has little say in which group is nearest, so that a fault in one
    column is measured from the group that the other columns point to.
    """
    found = np.zeros((len(rows.values), 2, len(domains)))
    for members, seen in _by_gaps(rows.values):
        part = rows.take(members)
        least = np.full(len(members), np.inf)
        nearest = np.zeros((len(members), 2, len(seen)))
        for group in groups:
            alone = group.residuals(part, domains)[:, seen].clip(-1e100, 1e100)
            precision = np.linalg.inv(group.correlations[np.ix_(seen, seen)])
            pulls = alone @ precision
            given_others = pulls / np.sqrt(precision.diagonal())
            worst = (given_others**2).max(axis=1)
            others = np.maximum((pulls * alone).sum(axis=1) - worst, 0)
            cost = others + (TAIL + 1) * np.log1p(worst / TAIL) + 2 * np.log(group.spreads[seen]).sum()
            cost -= np.linalg.slogdet(precision)[1]
            is_nearer = cost < least
            least[is_nearer] = cost[is_nearer]
            nearest[is_nearer] = np.stack([given_others[is_nearer], alone[is_nearer]], axis=1)
        found[np.ix_(members, [0, 1], seen)] = nearest
    return found.reshape(len(found), 2 * len(domains))


def _by_gaps(values: Floats) -> Iterator[tuple[Integers, Integers]]:
    """Each set of rows that have the same columns, with those columns. Empty rows are left out."""
    is_seen = ~np.isnan(values)
    packed = np.ascontiguousarray(np.packbits(is_seen, axis=1))
    kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    for members in np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1]):
        if is_seen[members[:1]].any():
            yield members, np.flatnonzero(is_seen[members[0]])


def least_spreads(values: Floats) -> Floats:
    """(columns,): a state in which a column stands still is taken to vary by half of the column's finest step."""
    floors = []
    for cells in values.T:
        distinct = np.unique(cells[~np.isnan(cells)])
        if len(distinct) > 1:
            floors.append(max(min(np.diff(distinct).min() / 2, np.ptp(distinct) / 20), np.ptp(distinct) * 1e-4))
        else:
            floors.append(1e-6 * abs(distinct).sum() + 1e-100)
    return np.array(floors)


def joined(states: Integers, rows: Readings, domains: Sequence[Domain], floors: Floats) -> Integers:
    """Each row's group, numbered from 0.

    A search spends states on the tails and the slow swings of real noise. Such a state would excuse a fault that
    stayed in it, so states that overlap are one group.
    """
    labels = states.copy()
    trust = np.ones(len(domains))
    typical = rows.design.mean(axis=0, keepdims=True)
    groups = {own: Group.of(rows.take(labels == own), domains, floors, trust) for own in np.unique(labels).tolist()}
    distances: dict[tuple[int, int], float] = {}
    while len(groups) > 1:
        for a, b in combinations(groups, 2):
            if (a, b) not in distances:
                gap = groups[a].centre - groups[b].centre + (typical @ (groups[a].slopes - groups[b].slopes))[0]
                gap = wrapped(gap, turns_of(domains))
                gap = np.sign(gap) * np.fmin(abs(gap), _jumps(labels, a, b, rows.values))
                distances[a, b] = _distance(groups[a], groups[b], gap)
        counts = np.bincount(labels)
        pairs = [
            pair for pair in distances if distances[pair] < OVERLAPPING or counts[list(pair)].min() < FEWEST_IN_GROUP
        ]
        if not pairs:
            break
        kept, gone = min(pairs, key=distances.__getitem__)
        labels[labels == gone] = kept
        del groups[gone]
        groups[kept] = Group.of(rows.take(labels == kept), domains, floors, trust)
        distances = {pair: own for pair, own in distances.items() if kept not in pair and gone not in pair}
    return np.unique(labels, return_inverse=True)[1]


def _jumps(labels: Integers, a: int, b: int, values: Floats) -> Floats:
    """(columns,): the size of the mean step between two groups. NaN unless they meet, and one of them seldom came."""
    firsts = np.flatnonzero(np.diff(labels, prepend=-1))
    before = labels[firsts[1:] - 1]
    after = labels[firsts[1:]]
    signs = 1.0 * ((before == a) & (after == b)) - ((before == b) & (after == a))
    if not signs.any() or np.bincount(labels[firsts])[[a, b]].min() >= FEWEST_VISITS:
        return np.full(values.shape[1], np.nan)
    rows = firsts[1:][signs != 0]
    return abs(signs[signs != 0] @ (values[rows] - values[rows - 1])) / len(rows)


def _distance(a: Group, b: Group, gap: Floats) -> float:
    """The squared distance of the centres under the sum of the covariances, plus that of the symbols' rarities."""
    scales = np.hypot(a.spreads, b.spreads)
    gap = gap / scales
    total = sum(own.correlations * np.outer(own.spreads / scales, own.spreads / scales) for own in (a, b))
    return float(gap @ np.linalg.solve(total, gap) + ((a.rarities - b.rarities) ** 2).max(initial=0))


def independent_rows(series: Floats) -> Floats:
    """(columns,): how many independent rows each column is worth, from its autocorrelations up to the first below 0."""
    count = len(series)
    spectrum = np.fft.rfft(series - series.mean(axis=0), 2 * count, axis=0)
    covariances = np.fft.irfft(abs(spectrum) ** 2, axis=0)[:count]
    correlations = covariances[1:] / np.maximum(covariances[0], 1e-300)
    is_early = np.logical_and.accumulate(correlations > 0, axis=0)
    return count / (1 + 2 * (correlations * is_early).sum(axis=0))
