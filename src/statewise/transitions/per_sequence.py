"""A chain in which each training sequence has its own offsets to the logits, shrunk towards 0.

They are the slopes on an indicator of each sequence, which follow the covariates. Those of one step are
Gaussian, and are integrated out by Laplace's approximation, so they cost one parameter: their spread.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.regressors import Regressors
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation
from statewise.parameters.sequence_effects import stepped_log_spreads
from statewise.transitions.chain import Chain
from statewise.transitions.logit import Logit, Stays

FIRST_SPREAD, LEAST_SPREAD = 0.5, 1e-3


class IndividualLogit(Logit):
    def __init__(self, base: Chain, covariates: Regressors, slopes: Floats | None, stays: Stays | None) -> None:
        super().__init__(base, covariates, slopes, stays)
        self.log_spreads = np.full(self._moving.shape, np.log(FIRST_SPREAD))
        self._is_offset = np.zeros(len(self._penalised), bool)
        self._offsets_in(self._is_offset[None])[:] = True

    def _offsets_in(self, by_coefficient: np.ndarray) -> np.ndarray:
        """A view: (rows, S, sequences)."""
        return by_coefficient[:, :-2].reshape(len(by_coefficient), self.n_states, -1)[
            :, :, -self.covariates.sequences :
        ]

    @property
    def n_parameters(self) -> int:
        return super().n_parameters - int(self._moving.sum()) * (self.covariates.sequences - 1)

    def with_rows(self, rows: Floats) -> Self:
        return super().with_rows(rows).changed(log_spreads=self.log_spreads.copy())

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        chain, emissions = super().relabelled(order)
        return chain.changed(log_spreads=self.log_spreads[self._sources(chain, order)][:, order]), emissions

    def _precisions(self, smoothing: float) -> Floats:
        precisions = super()._precisions(smoothing).copy()
        self._offsets_in(precisions)[:] = np.exp(-2 * self.log_spreads)[:, :, None]
        return precisions

    def _penalty(self, points: Floats, smoothing: float) -> float:
        """The offsets' share is in `log_shrinkage`."""
        return super()._penalty(points * ~self._is_offset, smoothing)

    def _offset_precisions(self, counts: Floats) -> Floats:
        information = self._derivatives(counts, self.pseudo_counts(0.0), 0.0)[1]
        return self._offsets_in(np.diagonal(information, axis1=1, axis2=2))

    def log_shrinkage(self, counts: Floats) -> float:
        variances, offsets = np.exp(2 * self.log_spreads)[:, :, None], self.slopes[:, :, -self.covariates.sequences :]
        return (
            -float((offsets**2 / variances + np.log(variances * self._offset_precisions(counts)))[self._moving].sum())
            / 2
        )

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        precisions, log_prior = self._offset_precisions(counts), super().update(counts, pseudo_counts, regularisation)
        offsets = self.slopes[:, :, -self.covariates.sequences :]
        self.log_spreads = stepped_log_spreads(
            self.log_spreads, offsets, precisions, LEAST_SPREAD, regularisation.stride
        )
        return log_prior

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        spreads = np.where(self._moving, np.exp(self.log_spreads), np.nan).T
        between = [
            Quantity(f"transition to {state}: sd between sequences", sd, "log")
            for state, sd in zip(states, spreads, strict=True)
        ]
        return super().quantities(states) + between

    def to_plain(self) -> dict[str, Any]:
        return super().to_plain() | {"log_spreads": self.log_spreads.tolist()}


def logit_for(base: Chain, covariates: Regressors, slopes: Floats | None, stays: Stays | None) -> Logit:
    return (IndividualLogit if covariates.sequences else Logit)(base, covariates, slopes, stays)
