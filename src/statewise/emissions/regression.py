"""A column whose location, through its link, depends on covariates and on the column's own past.

After the family's parameters, a state's coefficients hold a slope for each standardised regressor. A missing
cell of the past counts as the latest value before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.scales import Scales
from statewise.emissions import scoring
from statewise.emissions.column import Column
from statewise.emissions.distributions.gaussian import Normal
from statewise.emissions.protocols import GaussianForm
from statewise.emissions.signatures import regression_signatures
from statewise.kernels.compiling import Callback
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.regressed import regressed
from statewise.parameters.quantities import Quantity


class Regression(Column):
    """A `Column` whose linked location is a linear function of covariates and lags."""

    def __init__(self, column: Column, slopes: Floats, regressors: Regressors, lag: int, edge: float) -> None:
        """``regressors`` are the covariates and then the lags. ``edge`` is that of `Domain.straightened`."""
        coefficients = np.hstack([column.parameters[:, : len(column.links)], slopes])
        super().__init__(column.family, coefficients, column.unit, column.shared, [*column.known_medians.values()])
        self.regressors = regressors
        self.lag = lag
        self.edge = edge
        count = len(self.links)
        n_slopes = len(regressors.names)
        self.covariate_means = regressors.centres[: n_slopes - lag]
        self.linear = not lag or self.family.support == "real"
        self.rows_tell_states = not n_slopes
        loadings = np.vstack([np.eye(count), *[self.stretch] * n_slopes])
        self.lay_out([*self.family.parameters, *regressors.names], loadings)
        self.regressor_of = np.maximum(np.arange(self.size) - count + 1, 0)  # 0 is the constant
        self._reduction = self._reduction_terms()

    @property
    def slopes(self) -> Floats:
        """A view (states, regressors) of the slopes on the standardised regressors."""
        return self.coefficients[:, len(self.links) :]

    @property
    def n_features(self) -> int:
        return super().n_features + 1 + len(self.regressors.names)

    def features(self, inputs: Inputs) -> Floats:
        """The family's features, then a constant, then the regressors. A row that lacks a regressor is missing."""
        design = self._design(inputs)
        usable = ~np.isnan(design).any(axis=1, keepdims=True)
        own = super().features(inputs.with_values(np.where(usable, inputs.values, np.nan)))
        return np.hstack([own, np.ones(usable.shape), np.where(usable, design, 0.0)])

    def _design(self, inputs: Inputs) -> Floats:
        """The standardised regressors (rows, regressors)."""
        return self.regressors.standardised(regressor_values(inputs, self.domains[0], self.lag, self.edge))

    def design_in(self, block: Floats) -> Floats:
        """The lines of a block that hold the constant and the regressors."""
        return block[self.n_family_features :][: 1 + len(self.regressors.names)]

    def calls(self) -> Integers | None:
        """The table of the kernels, or None where covariates move more than the location, which kernels cannot do."""
        return None if self.family.stretched else super().calls()

    def callbacks_of(self, kernels: FamilyKernels) -> tuple[Callback, Callback]:
        return regressed(kernels, len(self.links))

    def linked_in(self, block: Floats) -> Floats:
        by_regressor = np.zeros((len(self), len(self.links), 1 + len(self.regressors.names)))
        by_regressor[:, :, 0] = self.parameters[:, : len(self.links)]
        by_regressor[:, :, 1:] = self.stretch[:, None] * self.slopes[:, None]
        return by_regressor @ self.design_in(block)

    def summed(self, derivatives: Floats, block: Floats) -> Floats:
        """The statistics, from the moments of each row's derivatives with its regressors."""
        design = self.design_in(block)
        first, second = scoring.upper_triangle(len(design))
        moments = derivatives @ (design[first] * design[second]).T
        places, factors = self._reduction
        return (moments.reshape(len(self), -1).take(places, axis=1) * factors).sum(axis=2)

    def _reduction_terms(self) -> tuple[Integers, Floats]:
        """The places and factors that give each statistic as a weighted sum of moments.

        A moment is the sum over rows of a derivative times two regressors. Both arrays are (statistics, terms).
        """
        count = len(self.links)
        pairs = scoring.unpacking(1 + len(self.regressors.names))
        width = pairs.max() + 1
        a, b = scoring.upper_triangle(self.size)
        places = np.zeros((self.n_statistics, count**2), np.int64)
        factors = np.zeros((self.n_statistics, count**2))
        gradient = slice(1, 1 + self.size)
        information = slice(1 + self.size, None)
        factors[0, 0] = 1
        places[gradient, :count] = (1 + np.arange(count)) * width + pairs[0, self.regressor_of, None]
        factors[gradient, :count] = self.loadings
        both = pairs[self.regressor_of[a], self.regressor_of[b], None]
        places[information] = (1 + count + scoring.unpacking(count).ravel()) * width + both
        factors[information] = (self.loadings[a, :, None] * self.loadings[b, None, :]).reshape(len(a), -1)
        return places, factors

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values: in most attempts, how each row pulls at one regression for all."""
        points = super().signatures(inputs, scales, attempt)
        is_angle = points.shape[1] > 1
        if attempt % 4 == 1 or is_angle or not self.regressors.names:  # states may just differ in level
            return points
        return regression_signatures(points, np.nan_to_num(self._design(inputs))[:, :, None])

    def linked_for(self, states: Any, inputs: Inputs) -> Floats:
        shifts = (self._design(inputs) * self.slopes[states]).sum(axis=1)
        return (self.parameters[states, : len(self.links)] + shifts[:, None] * self.stretch).T

    def gaussian_form(self) -> GaussianForm | None:
        if type(self.family) is not Normal:
            return None
        slopes = (self.slopes / self.regressors.spreads)[:, len(self.covariate_means) :]
        variances = np.exp(2 * self.parameters[:, 1])
        return GaussianForm(slopes[:, None, :, None], variances[:, None, None])

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        """The intercept and slopes on the scale of the link, and the other parameters at the regressors' means."""
        own = super().quantities(columns)
        (column,) = columns
        if not self.regressors.names:
            return own
        intercepts, slopes = self.regressors.in_own_units(self.parameters[:, 0], self.slopes)
        covariates = self.regressors.names[: len(slopes.T) - self.lag]
        names = [*covariates, *(f"{column} {lag}" for lag in lag_names(self.lag))]
        effects = [Quantity("slope", on, subject=column, term=name) for name, on in zip(names, slopes.T, strict=True)]
        return [Quantity("intercept", intercepts, subject=column), *effects, *own[1:]]

    def to_plain(self) -> dict[str, Any]:
        return super().to_plain() | {"regressors": self.regressors.to_plain(), "lag": self.lag, "edge": self.edge}


def regressor_values(inputs: Inputs, domain: Domain, lag: int, edge: float) -> Floats:
    """The regressors (rows, regressors) before they are standardised: the covariates, and then the lags."""
    return np.hstack([inputs.mean_covariates, domain.straightened(inputs.carried_past(lag)[:, :, 0], edge)])


def lag_names(lag: int) -> list[str]:
    return [f"lag {n + 1}" for n in range(lag)]
