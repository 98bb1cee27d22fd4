"""Gaussians with full covariance: plain, and autoregressive (the same, given the rows before)."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np

from statewise.checks import field, finite_array, whole_number
from statewise.emissions.base import Emission, Restraint, by_column, standardised
from statewise.emissions.gaussian import normal_cdf, split_shape
from statewise.emissions.scales import Scales
from statewise.errors import InputError
from statewise.kernels import joint
from statewise.limits import MAX_COVARIANCE_WIDTH
from statewise.sequences import Floats, Integers, Sequences

LAG_RIDGE = 1e-6  # of the floor: only keeps the lags of a collapsed state invertible


class _JointGaussian(Emission):
    """Holds the joint Gaussian of (lags, newest first; then the row), and uses the row's conditional."""

    _densities, _statistics = joint.densities, joint.statistics

    def __init__(self, centres: Floats, covariances: Floats, lag: int) -> None:
        self._lag, self._width = lag, centres.shape[1]
        self._n_columns = self._width // (lag + 1)
        if not np.allclose(covariances, covariances.mT, rtol=1e-8, atol=0):
            raise InputError("covariances must be symmetric.")
        self._rows = self._parameter_rows(centres, covariances)

    def _parameter_rows(self, centres: Floats, covariances: Floats) -> Floats:
        derived = np.zeros((len(centres), self._n_columns * self._width + 2))
        derived[:, -1] = self._n_columns
        rows = np.concatenate((centres, covariances.reshape(len(centres), -1), derived), axis=1)
        if not joint.derive(rows, np.empty((self._width, self._width))):
            raise InputError("covariances must be positive definite.")
        return rows

    @property
    def _centres(self) -> Floats:
        return self._rows[:, : self._width]

    @property
    def _joint(self) -> Floats:
        return self._rows[:, self._width : self._width * (self._width + 1)].reshape(
            -1, self._width, self._width
        )

    @property
    def covariances(self) -> Floats:
        """(states, columns, columns), of a row given its lags."""
        return self._regression(self._joint)[1]

    @property
    def variances(self) -> Floats:
        return np.diagonal(self.covariances, axis1=1, axis2=2).copy()

    def _regression(self, covariances: Floats) -> tuple[Floats, Floats]:
        """The slopes (states, columns, lagged columns) and the covariances of what they leave."""
        p = self._width - self._n_columns
        slopes: Any = np.linalg.solve(covariances[:, :p, :p], covariances[:, :p, p:]).mT
        return slopes, covariances[:, p:, p:] - slopes @ covariances[:, :p, p:]

    def _predicted(self, states: Any, lags: Floats) -> Floats:
        """The mean of a row, given its ``lags``, in one state or a state a row."""
        p, centres = lags.shape[1], self._centres[states]
        slopes = self._regression(self._joint)[0][states]
        return centres[..., p:] + (slopes @ (lags - centres[..., :p])[..., None])[..., 0]

    def _noise(self, states: Integers, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(states), self._n_columns))
        for state, factor in enumerate(np.linalg.cholesky(self.covariances)):
            noise[states == state] @= factor.T
        return noise

    @property
    def _parameters_per_state(self) -> int:
        d = self._n_columns
        return d + self._lag * d * d + d * (d + 1) // 2

    @property
    def _n_statistics(self) -> int:
        return 1 + self._width * (self._width + 1)

    def _update(self, statistics: Floats, restraint: Restraint) -> float:
        floors = restraint.scales.floors
        if self._lag:
            floors = np.concatenate([LAG_RIDGE * floors] * self._lag + [floors])
        factor, below = np.empty((self._width, self._width)), np.empty(len(self), np.int64)
        if count := joint.update(self._rows, statistics, floors, factor, below):
            self._joint[below[:count]] = self._floored(self._joint[below[:count]], floors)
        joint.derive(self._rows, factor)
        return 0.0

    def _floored(self, covariances: Floats, floors: Floats) -> Floats:
        """The most likely covariances that exceed the floors in every direction, so EM still never falls."""
        p = self._width - self._n_columns
        floors = np.maximum(floors, joint.RESOLVED * np.diagonal(covariances, axis1=1, axis2=2))
        if not p:
            return _raised(covariances, floors)
        covariances[:, :p, :p] = _raised(covariances[:, :p, :p], floors[:, :p])
        slopes, residual = self._regression(covariances)
        return _joined(covariances[:, :p, :p], slopes, _raised(residual, floors[:, p:]))

    def _at_floor(self, scales: Scales) -> np.ndarray:
        values, vectors = np.linalg.eigh(self.covariances / np.outer(*[np.sqrt(scales.floors)] * 2))
        return (values[:, :1] < 1.001) & (vectors[:, :, 0] ** 2 >= 0.5 / self._n_columns)

    def _quality(self, statistics: Floats) -> Floats:
        return statistics[:, 0] * self._rows[:, -2]

    def _pooled(self, statistics: Floats, first: Integers, second: Integers) -> Floats:
        moved, shift = statistics[second], self._centres[second] - self._centres[first]
        sums = moved[:, 1 : 1 + self._width]
        cross = shift[:, :, None] * (sums + 0.5 * moved[:, :1] * shift)[:, None, :]
        moved[:, 1 + self._width :] += (cross + cross.mT).reshape(len(moved), -1)
        sums += moved[:, :1] * shift
        return statistics[first] + moved

    def _halves(self, state: int, rng: np.random.Generator, attempt: int) -> Floats:
        p, factor = self._width - self._n_columns, np.linalg.cholesky(self._joint[state])
        offsets, factors = split_shape(self._n_columns, rng, attempt)
        standard = np.tile(np.eye(self._width), (2, 1, 1))
        standard[:, p:, p:] *= np.sqrt(factors)[:, None, :]
        tilt = 0.5 * rng.standard_normal((self._n_columns, p)) / np.sqrt(max(p * self._n_columns, 1))
        standard[:, p:, :p] = -tilt, tilt
        roots = factor @ standard
        return self._parameter_rows(
            self._centres[state] + offsets @ factor[:, p:].T, _symmetric(roots @ roots.mT)
        )

    def _locations(self) -> Floats:
        return self._centres[:, -self._n_columns :].copy()

    def _cdf(self, state: int, features: Floats) -> Floats:
        lags, values = np.hsplit(features, [self._width - self._n_columns])
        return normal_cdf((values - self._predicted(state, lags)) / np.sqrt(self.variances[state]))

    def _noise_described(self, columns: Sequence[str]) -> dict[str, Floats]:
        covariances, deviations = self.covariances, np.sqrt(self.variances)
        return by_column("sd", columns, deviations) | {
            f"{columns[a]}, {columns[b]} correlation": covariances[:, a, b]
            / deviations[:, a]
            / deviations[:, b]
            for a, b in combinations(range(self._n_columns), 2)
        }


class FullGaussian(_JointGaussian):
    """``means`` and ``variances`` are (states, columns); ``covariances`` is (states, columns, columns)."""

    name = "gaussian-full"

    def __init__(self, means: Any, covariances: Any) -> None:
        means = finite_array("means", means, (None, None))
        d = checked_width(means.shape[1], 0)
        super().__init__(means, finite_array("covariances", covariances, (len(means), d, d)), 0)

    @property
    def means(self) -> Floats:
        return self._centres.copy()

    def _sample(self, states: Integers, rng: np.random.Generator) -> Floats:
        return self._centres[states] + self._noise(states, rng)

    def _described(self, columns: Sequence[str]) -> dict[str, Floats]:
        return by_column("mean", columns, self.means) | self._noise_described(columns)

    def _to_plain(self) -> dict[str, Any]:
        return {"means": self.means.tolist(), "covariances": self._joint.tolist()}

    @classmethod
    def _from_plain(cls, plain: dict[str, Any]) -> Emission:
        return cls(field(plain, "means"), field(plain, "covariances"))


class AutoregressiveGaussian(_JointGaussian):
    """row = intercepts[state] + the sum over n of coefficients[state, n] @ (the row n + 1 before) + noise."""

    name = "autoregressive"
    _rows_tell_states = False

    @classmethod
    def _from_regression(cls, intercepts: Any, coefficients: Any, covariances: Any) -> Self:
        noise = FullGaussian(finite_array("intercepts", intercepts, (None, None)), covariances)
        k, d = noise.means.shape
        coefficients = finite_array("coefficients", coefficients, (k, None, d, d))
        lag = coefficients.shape[1]
        p = checked_width(d, lag) - d
        slopes = coefficients.transpose(0, 2, 1, 3).reshape(k, d, p)
        lags = np.tile(noise.variances, lag)[:, :, None] * np.eye(p)  # any would do; this has the right units
        return cls(np.hstack([np.zeros((k, p)), noise.means]), _joined(lags, slopes, noise.covariances), lag)

    @property
    def intercepts(self) -> Floats:
        """(states, columns)."""
        return self._predicted(np.arange(len(self)), np.zeros((len(self), self._width - self._n_columns)))

    @property
    def coefficients(self) -> Floats:
        """(states, lag, columns, columns)."""
        d = self._n_columns
        return self._regression(self._joint)[0].reshape(-1, d, self._lag, d).transpose(0, 2, 1, 3)

    def _features(self, data: Sequences) -> Floats:
        age = np.arange(data.n_rows) - np.repeat(data.offsets[:-1], data.lengths)
        lags = [
            np.where(age[:, None] < n, np.nan, np.roll(data.values, n, 0)) for n in range(1, self._lag + 1)
        ]
        return np.hstack([*lags, data.values])

    def _signatures(self, features: Floats, scales: Scales, attempt: int) -> Floats:
        """How each row pulls at one regression for all: on its level, its noise and its own-column slopes."""
        points = standardised(features.reshape(len(features), -1, self._n_columns), scales)
        if attempt % 4 == 1:  # or just the row, for states that differ in level
            return points[:, -1]
        design = np.hstack([points[:, :-1].reshape(len(points), -1), np.ones((len(points), 1))])
        errors = points[:, -1] - design @ np.linalg.lstsq(design, points[:, -1])[0]
        pulls = (errors[:, None, :] * points[:, :-1]).reshape(len(points), -1)
        signatures = np.hstack([errors, abs(errors), pulls])
        return signatures / np.maximum(signatures.std(axis=0), 1e-12)

    def _sample(self, states: Integers, rng: np.random.Generator) -> Floats:
        """The unseen rows before the first sit at the level that the first state settles to, if it does."""
        slopes, d = self._regression(self._joint)[0], self._n_columns
        lags = np.tile(self._resting_level(states[0]), self._lag)
        rows = self.intercepts[states] + self._noise(states, rng)
        for row, state in zip(rows, states, strict=True):
            row += slopes[state] @ lags
            lags[d:], lags[:d] = lags[:-d].copy(), row
        return rows

    def _resting_level(self, state: int) -> Floats:
        feedback = self.coefficients[state].sum(axis=0)
        if np.linalg.eigvals(feedback).real.max() >= 0.99:
            return self._locations()[state]
        return np.linalg.solve(np.eye(self._n_columns) - feedback, self.intercepts[state])

    def _described(self, columns: Sequence[str]) -> dict[str, Floats]:
        coefficients = self.coefficients
        slopes = {
            f"{columns[a]} on {columns[b]} lag {n + 1}": coefficients[:, n, a, b]
            for n, a, b in np.ndindex(coefficients.shape[1:])
        }
        return by_column("intercept", columns, self.intercepts) | slopes | self._noise_described(columns)

    def _to_plain(self) -> dict[str, Any]:
        return {
            "lag": self._lag,
            "joint_means": self._centres.tolist(),
            "joint_covariances": self._joint.tolist(),
        }

    @classmethod
    def _from_plain(cls, plain: dict[str, Any]) -> Emission:
        lag = whole_number("lag", field(plain, "lag"), 1)
        centres = finite_array("joint_means", field(plain, "joint_means"), (None, None))
        k, width = centres.shape
        if width != checked_width(width // (lag + 1), lag):
            raise InputError(f"joint_means has {width} columns, which does not fit lag {lag}.")
        return cls(
            centres,
            finite_array("joint_covariances", field(plain, "joint_covariances"), (k, width, width)),
            lag,
        )


def checked_width(n_columns: int, lag: int) -> int:
    if (width := n_columns * (lag + 1)) > MAX_COVARIANCE_WIDTH:
        raise InputError(
            f"A full covariance over {width:,} columns, lags included, is past the limit of {MAX_COVARIANCE_WIDTH}."
        )
    return width


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def _raised(covariances: Floats, floors: Floats) -> Floats:
    units = np.sqrt(floors)[:, :, None] * np.sqrt(floors)[:, None, :]
    values, vectors = np.linalg.eigh(covariances / units)
    return _symmetric((vectors * np.maximum(values, 1.0)[:, None, :]) @ vectors.mT) * units


def _joined(lags: Floats, slopes: Floats, residual: Floats) -> Floats:
    cross = slopes @ lags
    return _symmetric(np.block([[lags, cross.mT], [cross, cross @ slopes.mT + residual]]))
