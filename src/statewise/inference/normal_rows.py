"""What the rows of each state looked like in training, and how far a new row lies from the nearest state.

No earlier row enters, so a fault that persists stays as far away as it began, whatever lag the model has.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import Domain, turns_of
from statewise.parameters.links import wrapped

GAP_BATCH_CELLS = 200_000  # in the arrays of one batch of rows with gaps
RIDGE = 1e-3  # keeps slopes and correlations from being singular; a convention
WORST_COLUMN_FREEDOM = 4.0  # the degrees of freedom of the column that fits worst, when the nearest group is chosen


class Readings(NamedTuple):
    """Rows as monitoring sees them."""

    values: Floats  # (rows, columns)
    design: Floats  # (rows, terms) what the means may depend on: covariates, known values and a baseline

    @classmethod
    def of(cls, table: Floats, domains: Sequence[Domain]) -> Readings:
        """The readings in a table that has the model's columns, and then the terms."""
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
        """The group that these rows make up.

        ``floors`` are the least spreads, and ``trust`` is how much of each column's correlations is kept.
        """
        centre = np.zeros(len(domains))
        slopes = np.zeros((rows.design.shape[1], len(domains)))
        rarities = [np.empty(0)]
        by_column = rows.values.T.copy()
        for c, domain in enumerate(domains):
            seen = ~np.isnan(by_column[c])
            cells = by_column[c][seen]
            if domain.alphabet is not None:
                counts = np.bincount(cells.astype(np.int64), minlength=len(domain.alphabet)) + 0.1
                rarities.append(np.sqrt(2 * np.log(counts.max() / counts)))
            elif domain.circular:
                centre[c] = np.angle(np.exp(2j * np.pi * cells / domain.turn).sum()) * domain.turn / (2 * np.pi)
            elif len(cells) and len(slopes):
                centre[c], slopes[:, c] = _line(rows.design[seen], cells)
            elif len(cells):
                centre[c] = cells.mean()
        unscaled = cls(
            centre=centre,
            slopes=slopes,
            spreads=np.ones(len(domains)),
            correlations=np.eye(len(domains)),
            rarities=np.concatenate(rarities),
        )
        residuals = unscaled.residuals(rows, domains)
        is_missing = np.isnan(residuals)
        counts = len(residuals) - is_missing.sum(axis=0)
        residuals[is_missing] = 0
        is_number = np.array([domain.alphabet is None for domain in domains])
        spreads = np.sqrt((residuals**2).sum(axis=0) / np.maximum(counts - 1, 1))
        spreads = np.where(is_number, np.maximum(spreads, floors), 1.0)
        # A column that this group's rows never had says nothing for or against it.
        spreads = np.where(counts > 1, spreads, 1e100)
        scaled = residuals * (trust * is_number / spreads / np.sqrt(np.maximum(counts, 1)))
        # Few rows show correlations by chance.
        correlations = scaled.T @ scaled * (1 - RIDGE) * len(scaled) / (len(scaled) + len(domains))
        np.fill_diagonal(correlations, 1.0)
        return unscaled._replace(spreads=spreads, correlations=correlations)

    def residuals(self, rows: Readings, domains: Sequence[Domain]) -> Floats:
        """(rows, columns): each cell's residual, in units of the group's spreads. NaN where it is missing."""
        found = rows.values - self.centre - rows.design @ self.slopes
        if any(domain.circular for domain in domains):
            found = wrapped(found, turns_of(domains))
        found /= self.spreads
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

    A missing cell has 0.
    """
    found = np.zeros((len(rows.values), 2 * len(domains)))
    least = np.full(len(rows.values), np.inf)
    for group in groups:
        for members, misfit, residuals in _comparisons(group, rows, domains):
            is_nearer = misfit < least[members]
            least[members[is_nearer]] = misfit[is_nearer]
            found[members[is_nearer]] = residuals[is_nearer]
    return found


def misfits(groups: Sequence[Group], rows: Readings, domains: Sequence[Domain]) -> Floats:
    """(rows, groups): how badly each group fits each row."""
    found = np.zeros((len(rows.values), len(groups)))
    for place, group in enumerate(groups):
        for members, misfit, _ in _comparisons(group, rows, domains):
            found[members, place] = misfit
    return found


def _comparisons(group: Group, rows: Readings, domains: Sequence[Domain]) -> Iterator[tuple[Integers, Floats, Floats]]:
    """For each batch of rows: its members, their misfits, which are minus twice a log-density, and their residuals."""
    precision = np.asarray(np.linalg.inv(group.correlations), float)
    log_determinant = np.linalg.slogdet(group.correlations)[1]
    residuals = group.residuals(rows, domains)
    for members in _by_gaps(rows.values):
        is_missing = np.isnan(rows.values[members])
        alone = np.where(is_missing, 0, residuals[members].clip(-1e100, 1e100))
        misfit, both = _compared(alone, is_missing, precision)
        yield members, misfit + log_determinant + ~is_missing @ (2 * np.log(group.spreads)), both


def _compared(alone: Floats, is_missing: np.ndarray, precision: Floats) -> tuple[Floats, Floats]:
    """The part of each row's misfit that its cells and its gaps decide, and both kinds of residual.

    All rows lack equally many cells. The column that fits worst has a heavy tail, so that a fault in one column is
    measured from the group that the other columns point to.
    """
    pulls = alone @ precision
    diagonals = precision.diagonal()
    log_volumes = np.zeros(len(alone))
    if is_missing.any():
        # The precision of the other cells is the Schur complement of the missing ones.
        gaps = np.nonzero(is_missing)[1].reshape(len(alone), -1)
        blocks = precision[gaps[:, :, None], gaps[:, None, :]]
        crossed = precision[gaps]
        solved = np.linalg.inv(blocks) @ crossed
        pulls -= np.einsum("rg,rgc->rc", np.take_along_axis(pulls, gaps, axis=1), solved)
        pulls[is_missing] = 0
        diagonals = np.where(is_missing, 1, diagonals - np.einsum("rgc,rgc->rc", crossed, solved))
        log_volumes = np.linalg.slogdet(blocks)[1]
    given_others = pulls / np.sqrt(diagonals)
    worst = (given_others**2).max(axis=1)
    others = np.maximum((pulls * alone).sum(axis=1) - worst, 0)
    return others + (WORST_COLUMN_FREEDOM + 1) * np.log1p(worst / WORST_COLUMN_FREEDOM) + log_volumes, np.hstack(
        [given_others, alone]
    )


def _by_gaps(values: Floats) -> Iterator[Integers]:
    """Batches of rows that lack equally many cells. Empty rows are left out."""
    width = values.shape[1]
    counts = np.isnan(values).sum(axis=1)
    for count in np.unique(counts[counts < width]):
        members = np.flatnonzero(counts == count)
        size = GAP_BATCH_CELLS // (width * (count + 1)) + 1
        yield from np.split(members, range(size, len(members), size))


def least_spreads(values: Floats) -> Floats:
    """(columns,): the least spread of a group, which is about half of the column's finest step."""
    floors = []
    for cells in values.T:
        distinct = np.unique(cells[~np.isnan(cells)])
        if len(distinct) > 1:
            extent = np.ptp(distinct)
            half_step = min(np.diff(distinct).min() / 2, extent / 20)
            floors.append(max(half_step, extent * 1e-4))
        else:
            floors.append(1e-6 * abs(distinct).sum() + 1e-100)
    return np.array(floors)


def independent_rows(series: Floats) -> Floats:
    """(columns,): how many independent rows each column is worth, from its autocorrelations up to the first below 0."""
    count = len(series)
    length = 1 << (2 * count - 1).bit_length()  # so that the ends do not meet, and the transform is quick
    totals = []
    for column in series.T:
        spectrum = np.fft.rfft(column - column.mean(), length)
        covariances = np.fft.irfft(spectrum * spectrum.conj())[:count]
        correlations = covariances[1:] / max(covariances[0], 1e-300)
        totals.append(correlations[np.logical_and.accumulate(correlations > 0)].sum())
    return count / (1 + 2 * np.array(totals))
