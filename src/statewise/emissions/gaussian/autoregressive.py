"""Gaussians whose mean is a linear function of the rows before, and of covariates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array
from statewise.basics.checks import field, whole_number
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.scales import Scales
from statewise.emissions.gaussian.correlated import FullGaussian, JointGaussian, checked_width, joined
from statewise.emissions.protocols import by_column, regression_signatures, standardised
from statewise.errors import InputError
from statewise.parameters.quantities import Quantity

NO_COVARIATES = Regressors()


class AutoregressiveGaussian(JointGaussian):
    """row = intercepts[state] + the sum over n of coefficients[state, n] @ (the row n + 1 before) + noise.

    What a row is conditional on is its standardised covariates, if it has any, and then its lags, newest first.
    """

    rows_tell_states = False

    def __init__(self, centres: Floats, covariances: Floats, lag: int, covariates: Regressors = NO_COVARIATES) -> None:
        self.lag, self.covariates, self._first_lag = lag, covariates, len(covariates.names)
        self.covariate_means = covariates.centres
        self.name = "autoregressive" if lag else "gaussian"
        super().__init__(centres, covariances, (centres.shape[1] - self._first_lag) // (lag + 1))

    @classmethod
    def broad(cls, scales: Scales, lag: int, covariates: Regressors) -> Self:
        count = len(covariates.names)
        checked_width(count + len(scales.centres) * (lag + 1))
        centre = np.append(np.zeros(count), np.tile(scales.centres, lag + 1))
        return cls(
            centre[None], np.diag(np.append(np.ones(count), np.tile(scales.spreads**2, lag + 1)))[None], lag, covariates
        )

    @classmethod
    def by_hand(cls, intercepts: Any, coefficients: Any, covariances: Any) -> Self:
        noise = FullGaussian(finite_array("intercepts", intercepts, (None, None)), covariances)
        k, d = noise.means.shape
        coefficients = finite_array("coefficients", coefficients, (k, None, d, d))
        lag = coefficients.shape[1]
        p = checked_width(d * (lag + 1)) - d
        slopes = coefficients.transpose(0, 2, 1, 3).reshape(k, d, p)
        lags = np.tile(noise.variances, lag)[:, :, None] * np.eye(p)  # any would do; this has the right units
        return cls(np.hstack([np.zeros((k, p)), noise.means]), joined(lags, slopes, noise.covariances), lag)

    @property
    def intercepts(self) -> Floats:
        """(states, columns)."""
        return self._in_own_units()[0]

    @property
    def coefficients(self) -> Floats:
        """(states, lag, columns, columns)."""
        d = self.n_columns
        return self._slopes[:, :, self._first_lag :].reshape(len(self), d, self.lag, d).transpose(0, 2, 1, 3)

    def _in_own_units(self) -> tuple[Floats, Floats]:
        at_zero = self._predicted(np.arange(len(self)), np.zeros((len(self), self._n_given)))
        return self.covariates.in_own_units(at_zero, self._slopes[:, :, : self._first_lag])

    def _given(self, inputs: Inputs) -> Floats:
        lags = inputs.past[:, : self.lag].reshape(inputs.n_rows, -1)
        return np.hstack([self.covariates.standardised(inputs.mean_covariates), lags]) if self._first_lag else lags

    def _floors(self, scales: Scales) -> Floats:
        return np.append(np.full(self._first_lag, 1e-4), np.tile(scales.floors, self.lag + 1))

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        points = super().signatures(inputs, scales, attempt)
        if attempt % 4 == 1:  # states may just differ in level
            return points
        covariates = np.nan_to_num(self._given(inputs)[:, : self._first_lag, None]).repeat(self.n_columns, axis=2)
        lags = standardised(inputs.past[:, : self.lag], scales.centres, scales.spreads)
        return regression_signatures(points, np.concatenate([covariates, lags], axis=1))

    def sample_sequence(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        """Unseen rows before the first sit at the level that the first state settles to, if it does."""
        given, d = self._given(inputs), self.n_columns
        lags, slopes = given[0, self._first_lag :].copy(), self._slopes[:, :, self._first_lag :]
        given[:, self._first_lag :] = 0
        rows = self._drawn(states, np.nan_to_num(given), rng)
        if not self.lag:
            return rows
        lags = np.where(np.isnan(lags), np.tile(self._resting_level(states[0]), self.lag), lags)
        for row, state in zip(rows, states, strict=True):
            row += slopes[state] @ lags
            lags[d:], lags[:d] = lags[:-d].copy(), row
        return rows

    def _resting_level(self, state: int) -> Floats:
        feedback = self.coefficients[state].sum(axis=0)
        if np.linalg.eigvals(feedback).real.max() >= 0.99:
            return self.locations()[state]
        push = self._predicted(state, np.zeros((1, self._n_given)))[0]
        return np.linalg.solve(np.eye(self.n_columns) - feedback, push)

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        (intercepts, effects), coefficients = self._in_own_units(), self.coefficients
        slopes = [
            Quantity(f"{columns[a]} on {self.covariates.names[c]}", effects[:, a, c])
            for a, c in np.ndindex(effects.shape[1:])
        ]
        slopes += [
            Quantity(f"{columns[a]} on {columns[b]} lag {n + 1}", coefficients[:, n, a, b])
            for n, a, b in np.ndindex(coefficients.shape[1:])
        ]
        return by_column("intercept", columns, intercepts) + slopes + self._noise_quantities(columns)

    def to_plain(self) -> dict[str, Any]:
        plain = {"family": "autoregressive", "lag": self.lag}
        plain |= {"joint_means": self._centres.tolist(), "joint_covariances": self._joint.tolist()}
        return plain | {"covariates": self.covariates.to_plain()} if self._first_lag else plain

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        covariates = Regressors.from_plain(plain["covariates"]) if "covariates" in plain else NO_COVARIATES
        lag = whole_number("lag", field(plain, "lag"), 0 if covariates.names else 1)
        centres = finite_array("joint_means", field(plain, "joint_means"), (None, None))
        k, width = centres.shape
        if checked_width(width) <= len(covariates.names) or (width - len(covariates.names)) % (lag + 1):
            raise InputError(f"joint_means has {width} columns, which does not fit lag {lag}.")
        covariances = finite_array("joint_covariances", field(plain, "joint_covariances"), (k, width, width))
        return cls(centres, covariances, lag, covariates)
