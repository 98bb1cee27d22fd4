"""Regimes that differ in level, spread, slope or pace: each column is a line in time plus a share of its last value.

A trend and a random walk need no second regime under this model. A column that wanders in other ways counts less.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.discovery.proposers.cells import Cells, Either
from statewise.discovery.proposers.cuts import cut_and_join
from statewise.discovery.proposers.ladder import Ladder, Question

N_REGRESSION_TERMS = 4  # a constant, the time, the last value, and the value itself

# These thresholds were set on generated signals without regimes and on the development recordings.
LEAST_LEVEL_GAIN = 16.0  # nats, below which a cut could be chance
DWARFING = 1.15  # nats per row: a step that explains nine tenths of the variance. A trend's halves explain 3/4
KEPT_EVIDENCE = 0.4  # the share that is kept of evidence beyond 1, since any change of shape moves the level's view too
WILD_ERROR = 3.0  # standard deviations, past which a row counts less
WANDERING_BLOCKS = 16  # between which a column's usual wandering is measured. Regimes must outlast them
FEWEST_BLOCK_ROWS = 8  # twice the terms, so that a block's fit leaves some error
VARIANCE_PRIOR_ROWS = 2  # of the common variance, in that of each part, so that a short part cannot fit exactly
CLIPPED = 0.01  # the share of a column at either end that is too rare to be a step
LINE_FLOOR = 1e-3  # the least variance around a line, as a share of the column's usual squared error
STEP_FLOOR = 1e-4  # the least variance around a level, in standard units

# These follow from the distributions.
_USUAL_GAIN = 1.68  # the median of half a chi-square with 4 degrees of freedom
_BULK = 0.9  # the share of normal errors that lie within ...
_BULK_DEVIATIONS = 1.645  # ... this many standard deviations

# These only keep the arithmetic finite where a column is constant or fits exactly.
_LEAST_SPREAD = 1e-6
_LEAST_VARIANCE = 1e-10
_LEAST_ERROR = 1e-12
_REGRESSION_RIDGE = 1e-7


def propose(question: Question) -> Ladder:
    """The ladder of cuts between cells that differ in their regression on time and the last value, or by a step."""
    cells = Cells(question.signal)
    view = Either((Levels.of(cells), Levels.of_steps(cells)))
    ladder = cut_and_join(view, cells, question, "their level, spread or trend")
    return ladder._replace(evidence=min(ladder.evidence, 1 + KEPT_EVIDENCE * (ladder.evidence - 1)))


@dataclass(frozen=True)
class Levels:
    """The sums from which each column's regression can be fitted to any set of cells."""

    products: Floats  # (cells, columns, N_REGRESSION_TERMS, N_REGRESSION_TERMS)
    rows: Floats  # (cells, columns)
    floors: Floats  # of each column's variance
    least_per_row: float = 0.0  # nats that a column must gain, to count at all

    @classmethod
    def of(cls, cells: Cells) -> Levels:
        """The view of a line in time plus a share of the last value."""
        products = []
        rows = []
        floors = []
        for column in cells.signal.values.T:
            terms = _terms(column, cells.signal.ages)
            rows.append(np.add.reduceat(terms[:, 0], cells.edges[:-1]))
            weights, spread = _weights_and_spread(terms)
            weighted = terms * weights[:, None]
            products.append([part.T @ part for part in np.split(weighted, cells.edges[1:-1])])
            floors.append(LINE_FLOOR * spread**2 + _LEAST_VARIANCE)
        return cls(np.swapaxes(products, 0, 1), np.transpose(rows), np.array(floors))

    @classmethod
    def of_steps(cls, cells: Cells) -> Levels:
        """The level alone. It sees the size of a step that dwarfs all else, which the last value would explain away."""
        low, high = np.quantile(np.nan_to_num(cells.signal.values), [CLIPPED, 1 - CLIPPED], axis=0)
        values = np.clip(cells.signal.values, low, high)
        terms = np.zeros((*values.shape, N_REGRESSION_TERMS))
        terms[..., 0] = ~np.isnan(values)
        terms[..., -1] = np.nan_to_num(values)
        products = np.array([np.einsum("rca,rcb->cab", part, part) for part in np.split(terms, cells.edges[1:-1])])
        floors = np.full(values.shape[1], STEP_FLOOR)
        return cls(products, rows=products[..., 0, 0], floors=floors, least_per_row=DWARFING)

    def among(self, cells: Integers) -> Levels:
        return replace(self, products=self.products[cells], rows=self.rows[cells])

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        products, all_products = _sums_of_runs(self.products, firsts, ends)
        rows, all_rows = _sums_of_runs(self.rows, firsts, ends)
        ratios = self._ratios(products, rows, all_products - products, all_rows - rows)
        ratios[ratios <= self.least_per_row * all_rows] = 0
        if not ratios.any():
            return np.zeros(len(firsts))
        by_chance = N_REGRESSION_TERMS / 2  # half a nat for each further parameter
        return np.maximum(ratios / self._wandering - by_chance, 0).sum(axis=-1) / LEAST_LEVEL_GAIN

    @cached_property
    def _wandering(self) -> Floats:
        """How many times more than chance allows a column usually differs between neighbouring blocks."""
        count = int(np.clip(self.rows.sum(axis=0).max() // FEWEST_BLOCK_ROWS, 2, min(WANDERING_BLOCKS, len(self.rows))))
        firsts = np.linspace(0, len(self.rows), count + 1).astype(np.int64)[:-1]
        products = np.add.reduceat(self.products, firsts)
        rows = np.add.reduceat(self.rows, firsts)
        ratios = self._ratios(products[1:], rows[1:], products[:-1], rows[:-1])
        return np.maximum(np.median(ratios, axis=0) / _USUAL_GAIN, 1)

    def _ratios(self, products: Floats, rows: Floats, other_products: Floats, other_rows: Floats) -> Floats:
        """What each column gains by fitting two sets of rows apart, in nats."""
        one, other, both = self._likelihood(
            np.array([products, other_products, products + other_products]),
            np.array([rows, other_rows, rows + other_rows]),
        )
        return one + other - both

    @cached_property
    def _common_variances(self) -> Floats:
        return _squared_errors(self.products.sum(axis=0)) / np.maximum(self.rows.sum(axis=0) - 1, 1) + self.floors

    def _likelihood(self, products: Floats, rows: Floats) -> Floats:
        """The Gaussian log-likelihood of each column's regression, without its constant."""
        squares = _squared_errors(products)
        freedom = np.maximum(rows - (N_REGRESSION_TERMS - 1) + VARIANCE_PRIOR_ROWS, 1)
        variances = (squares + VARIANCE_PRIOR_ROWS * self._common_variances) / freedom + self.floors
        return -(rows * np.log(variances) + squares / variances) / 2


def _terms(column: Floats, ages: Integers) -> Floats:
    """The terms of each row. They are 0 where the value or the one before it is missing."""
    time = np.linspace(-1, 1, len(column))
    terms = np.column_stack([np.ones(len(column)), time, np.roll(column, 1), column])
    terms[np.isnan(terms).any(axis=1) | (ages == 0)] = 0
    return terms


def _weights_and_spread(terms: Floats) -> tuple[Floats, float]:
    """The weights that bring wild rows down to `WILD_ERROR` spreads, and the spread of the bulk of the errors."""
    slopes = np.linalg.lstsq(terms[:, :-1], terms[:, -1])[0]
    errors = abs(terms[:, -1] - terms[:, :-1] @ slopes)
    is_seen = terms[:, 0] > 0
    spread = _LEAST_SPREAD
    if is_seen.any():
        spread += float(np.quantile(errors[is_seen], _BULK)) / _BULK_DEVIATIONS
    return np.minimum(1, WILD_ERROR * spread / (errors + _LEAST_ERROR)), spread


def _sums_of_runs(by_cell: Floats, firsts: Integers, ends: Integers) -> tuple[Floats, Floats]:
    """The sum over each run of cells, and that over all cells."""
    sums = np.concatenate([np.zeros_like(by_cell[:1]), by_cell.cumsum(axis=0)])
    return sums[ends] - sums[firsts], sums[-1]


def _squared_errors(products: Floats) -> Floats:
    """The sum of squares that is left when the last term is regressed on the others."""
    # Gaussian elimination on all systems at once is several times faster than NumPy's solver on so many small ones.
    left = products.T.copy()
    while len(left) > 1:
        slopes = left[0, 1:] / (left[0, 0] + _REGRESSION_RIDGE)
        left = left[1:, 1:] - slopes * left[1:, :1]
    return np.maximum(left[0, 0], 0).T
