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

TERMS = 4  # a constant, the time, the last value, and the value itself
WILD = 3.0  # standard deviations, past which a row counts less
BLOCKS = 16  # between which a column's usual wandering is measured. Regimes must outlast them
FEWEST_BLOCK_ROWS = 8
DISCOUNT = 0.4  # of evidence beyond 1, since any change of shape moves the level's view too
PRIOR_ROWS = 2  # of the common variance, in that of each part
LEAST_GAIN = 16.0  # nats
DWARFING = 1.15  # nats per row: a step that explains nine tenths of the variance. A trend's halves explain 3/4
_USUAL_GAIN = 1.68  # the median of half a chi-square with 4 degrees of freedom


def propose(question: Question) -> Ladder:
    cells = Cells(question.signal)
    view = Either((Levels.of(cells), Levels.of_steps(cells)))
    ladder = cut_and_join(view, cells, question, "their level, spread or trend")
    return ladder._replace(evidence=min(ladder.evidence, 1 + DISCOUNT * (ladder.evidence - 1)))


@dataclass(frozen=True)
class Levels:
    products: Floats  # (cells, columns, TERMS, TERMS)
    rows: Floats  # (cells, columns)
    floors: Floats  # of each column's variance
    least_per_row: float = 0.0  # nats that a column must gain, to count at all

    @classmethod
    def of(cls, cells: Cells) -> Levels:
        time, products, rows, floors = np.linspace(-1, 1, len(cells.signal.values)), [], [], []
        for column in cells.signal.values.T:
            terms = np.column_stack([np.ones(len(time)), time, np.roll(column, 1), column])
            terms[np.isnan(terms).any(axis=1) | (cells.signal.ages == 0)] = 0
            rows.append(np.add.reduceat(terms[:, 0], cells.edges[:-1]))
            errors = abs(terms[:, -1] - terms[:, :-1] @ np.linalg.lstsq(terms[:, :-1], terms[:, -1])[0])
            spread = np.quantile(errors[terms[:, 0] > 0] if terms.any() else errors, 0.9) / 1.645 + 1e-6
            terms *= np.minimum(1, WILD * spread / (errors + 1e-12))[:, None]
            products.append([part.T @ part for part in np.split(terms, cells.edges[1:-1])])
            floors.append(1e-3 * spread**2 + 1e-10)
        return cls(np.swapaxes(products, 0, 1), np.transpose(rows), np.array(floors))

    @classmethod
    def of_steps(cls, cells: Cells) -> Levels:
        """The level alone. It sees the size of a step that dwarfs all else, which the last value would explain away."""
        values = np.clip(cells.signal.values, *np.quantile(np.nan_to_num(cells.signal.values), [0.01, 0.99], axis=0))
        terms = np.zeros((*values.shape, TERMS))
        terms[..., 0], terms[..., -1] = ~np.isnan(values), np.nan_to_num(values)
        products = np.array([np.einsum("rca,rcb->cab", part, part) for part in np.split(terms, cells.edges[1:-1])])
        return cls(products, products[..., 0, 0], np.full(values.shape[1], 1e-4), DWARFING)

    def among(self, cells: Integers) -> Levels:
        return replace(self, products=self.products[cells], rows=self.rows[cells])

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        sums = [np.concatenate([0 * part[:1], part.cumsum(axis=0)]) for part in (self.products, self.rows)]
        inside, whole = [part[ends] - part[firsts] for part in sums], [part[-1] for part in sums]
        outside = [total - part for total, part in zip(whole, inside, strict=True)]
        ratios = self._likelihood(*inside) + self._likelihood(*outside) - self._likelihood(*whole)
        ratios *= ratios > self.least_per_row * whole[1]
        return np.maximum(ratios / self._wandering - TERMS / 2, 0).sum(axis=-1) / LEAST_GAIN

    @cached_property
    def _wandering(self) -> Floats:
        """How many times more than chance allows a column usually differs between neighbouring blocks."""
        count = int(np.clip(self.rows.sum(axis=0).max() // FEWEST_BLOCK_ROWS, 2, min(BLOCKS, len(self.rows))))
        firsts = np.linspace(0, len(self.rows), count + 1).astype(np.int64)[:-1]
        products, rows = np.add.reduceat(self.products, firsts), np.add.reduceat(self.rows, firsts)
        own = self._likelihood(products, rows)
        ratios = own[1:] + own[:-1] - self._likelihood(products[1:] + products[:-1], rows[1:] + rows[:-1])
        return np.maximum(np.median(ratios, axis=0) / _USUAL_GAIN, 1)

    @cached_property
    def _common_variances(self) -> Floats:
        return _squared_errors(self.products.sum(axis=0)) / np.maximum(self.rows.sum(axis=0) - 1, 1) + self.floors

    def _likelihood(self, products: Floats, rows: Floats) -> Floats:
        squares, freedom = _squared_errors(products), np.maximum(rows - (TERMS - 1) + PRIOR_ROWS, 1)
        variances = (squares + PRIOR_ROWS * self._common_variances) / freedom + self.floors
        return -(rows * np.log(variances) + squares / variances) / 2


def _squared_errors(products: Floats) -> Floats:
    slopes = np.linalg.solve(products[..., :-1, :-1] + 1e-7 * np.eye(TERMS - 1), products[..., :-1, -1:])[..., 0]
    return np.maximum(products[..., -1, -1] - (slopes * products[..., :-1, -1]).sum(axis=-1), 0)
