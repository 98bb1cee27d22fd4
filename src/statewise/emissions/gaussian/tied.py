"""Gaussians whose full covariance is the same in all states."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, sums_by
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.gaussian.correlated import JointGaussian, joined
from statewise.errors import InputError
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation


class TiedGaussian(JointGaussian):
    """Means and slopes are fitted as if nothing were tied, which leaves their maximum where it is."""

    closed_form = False  # each state's covariance meets the floor before they are pooled

    def __init__(self, untied: Any) -> None:
        if not isinstance(untied, JointGaussian) or isinstance(untied, TiedGaussian):
            raise InputError("Only a full covariance can be tied.")
        self.__dict__.update(untied.__dict__, name=f"{untied.name}, tied")
        self.rows_tell_states, self._untied = untied.rows_tell_states, untied

    @property
    def untied(self) -> JointGaussian:
        return self._untied.with_parameters(self.parameters)

    @property
    def means(self) -> Floats:
        return self.locations()

    @property
    def shared_count(self) -> int:
        return self.n_columns * (self.n_columns + 1) // 2

    @property
    def own_counts(self) -> Integers:
        return super().own_counts - self.shared_count

    def _given(self, inputs: Inputs) -> Floats:
        return self.untied._given(inputs)

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        return self.untied.signatures(inputs, scales, attempt)

    def _with_covariance(self, rows: Floats, covariance: Floats) -> Floats:
        states, p = self.with_parameters(rows), self._n_given
        covariances = np.broadcast_to(covariance, (len(rows), *covariance.shape))
        return self._parameter_rows(states._centres, joined(states._joint[:, :p, :p], states._slopes, covariances))

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        self.untied.m_step(statistics, regularisation)
        pooled = np.average(self.covariances, axis=0, weights=statistics[:, 0] + EMPTY)
        self.parameters[:] = self._with_covariance(self.parameters, pooled)
        return 0.0

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Always side by side, since the halves cannot differ in width."""
        return self._with_covariance(super().split(state, statistics, rng, 0), self.covariances[0])

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        rows, gains = self.untied.merge(statistics, first, second, regularisation)
        return self._with_covariance(rows, self.covariances[0]), gains

    def _free_places(self) -> Integers:
        """For each free value of the untied states, its place among these. The covariances come last."""
        own = int(self.own_counts.sum())
        return np.append(np.arange(own), own + np.tile(np.arange(self.shared_count), len(self)))

    def free(self) -> tuple[Floats, Floats]:
        values, units = super().free()
        return values[: self.n_parameters], units[: self.n_parameters]

    def with_free(self, values: Floats) -> Self:
        return super().with_free(values[self._free_places()])

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        return sums_by(self._free_places(), super().gradient(statistics, regularisation))

    def sample_sequence(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return self.untied.sample_sequence(states, inputs, rng)

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        return self.untied.quantities(columns)

    def to_plain(self) -> dict[str, Any]:
        return {"term": "tied", "untied": self.untied.to_plain()}
