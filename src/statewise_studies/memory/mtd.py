"""The mixture transition distribution: a baseline for context trees."""

from __future__ import annotations

from typing import Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.parameters.regularisation import Regularisation
from statewise.transitions.chain import Chain
from statewise.transitions.tree import ContextTree


class MixtureTransition(ContextTree):
    """A full tree whose rows are a weighted sum, over lags, of rows of one matrix."""

    lag_weights: Floats
    matrix: Floats

    @classmethod
    def of(cls, lag_weights: Floats, matrix: Floats) -> Self:
        chain = cls.full(len(matrix), len(lag_weights))
        chain._set(lag_weights, matrix)
        return chain

    @property
    def n_parameters(self) -> int:
        return self.n_states**2 - 1 + len(self.lag_weights) - 1

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        chain = self.of(self.lag_weights, self.matrix[np.ix_(order, order)])
        return chain.with_rows(np.vstack([chain.rows[:-1], self.rows[-1, order]])), order

    def _set(self, lag_weights: Floats, matrix: Floats) -> None:
        """Takes these parameters, and fills the tree's rows from them."""
        self.lag_weights = lag_weights
        self.matrix = matrix
        self._lagged = np.array(self.contexts)
        self.rows[:-1] = lag_weights @ matrix[self._lagged]
        self.table[:] = self.rows

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation | None = None) -> float:
        """One EM step with the lag as a second hidden variable. Each matrix entry gets one pseudo-count."""
        smoothing = pseudo_counts[0, 0]
        start_counts = counts[-1] + pseudo_counts[-1]
        per_unit = counts[:-1] / np.maximum(self.rows[:-1], 1e-300)
        by_lag = per_unit[:, None, :] * self.lag_weights[:, None] * self.matrix[self._lagged] + 1e-200
        pooled = np.full(self.matrix.shape, smoothing)
        np.add.at(pooled, self._lagged, by_lag)
        self.rows[-1] = (start_counts + 1e-200) / (start_counts + 1e-200).sum()
        self._set(by_lag.sum(axis=(0, 2)) / by_lag.sum(), pooled / pooled.sum(axis=1, keepdims=True))
        return float(smoothing * np.log(self.matrix).sum() + pseudo_counts[-1] @ np.log(self.rows[-1]))
