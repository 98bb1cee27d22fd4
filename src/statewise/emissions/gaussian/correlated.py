"""Gaussians with full covariance, which may be conditional on other values."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array
from statewise.basics.checks import field
from statewise.basics.limits import MAX_COVARIANCE_WIDTH
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.gaussian import joint_kernels as joint
from statewise.emissions.gaussian.diagonal import normal_cdf, split_shape
from statewise.emissions.protocols import Emission, by_column
from statewise.errors import InputError
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation

LAG_RIDGE = 1e-6  # of the floor: only keeps the lags of a collapsed state invertible
VAST = 1e9  # a variance over its floor, past which rounding can spoil a floored update


class JointGaussian(Emission):
    """Holds the joint Gaussian of what is given and the row, and uses the row's conditional."""

    callbacks = joint.densities, joint.statistics

    def __init__(self, centres: Floats, covariances: Floats, n_columns: int) -> None:
        self.domains, self._width = (Domain("real"),) * n_columns, centres.shape[1]
        self._n_given, self.n_statistics = self._width - n_columns, 1 + self._width * (self._width + 1)
        if not np.allclose(covariances, covariances.mT, rtol=1e-8, atol=0):
            raise InputError("covariances must be symmetric.")
        self.parameters = self._parameter_rows(centres, covariances)

    def _parameter_rows(self, centres: Floats, covariances: Floats) -> Floats:
        derived = np.zeros((len(centres), self.n_columns * self._width + 2))
        derived[:, -1] = self.n_columns
        rows = np.concatenate((centres, covariances.reshape(len(centres), -1), derived), axis=1)
        if not joint.derive(rows, np.empty((self._width, self._width))):
            raise InputError("covariances must be positive definite.")
        return rows

    @property
    def _centres(self) -> Floats:
        return self.parameters[:, : self._width]

    @property
    def _joint(self) -> Floats:
        return self.parameters[:, self._width : self._width * (self._width + 1)].reshape(-1, self._width, self._width)

    @property
    def covariances(self) -> Floats:
        """(states, columns, columns), of a row given its lags."""
        return self._regression(self._joint)[1]

    @property
    def variances(self) -> Floats:
        return np.diagonal(self.covariances, axis1=1, axis2=2).copy()

    @property
    def _slopes(self) -> Floats:
        return self._regression(self._joint)[0]

    def _regression(self, covariances: Floats) -> tuple[Floats, Floats]:
        """The slopes (states, columns, lagged columns) and the covariances of what they leave."""
        p = self._n_given
        slopes: Any = np.linalg.solve(covariances[:, :p, :p], covariances[:, :p, p:]).mT
        return slopes, covariances[:, p:, p:] - slopes @ covariances[:, :p, p:]

    def _given(self, inputs: Inputs) -> Floats:
        return np.empty((inputs.n_rows, 0))

    def _floors(self, scales: Scales) -> Floats:
        """One per feature."""
        return scales.floors

    def _predicted(self, states: Any, given: Floats) -> Floats:
        """The mean of each row, in one state or with one state per row."""
        p, centres = self._n_given, self._centres[states]
        return centres[..., p:] + np.einsum("...dp,...p->...d", self._slopes[states], given - centres[..., :p])

    def _drawn(self, states: Integers, given: Floats, rng: np.random.Generator) -> Floats:
        rows = np.empty((len(states), self.n_columns))
        given, states = np.ascontiguousarray(given), np.ascontiguousarray(states, np.int64)
        joint.colour(self.parameters, states, given, rng.standard_normal(rows.shape), rows)
        return rows

    @property
    def own_counts(self) -> Integers:
        d = self.n_columns
        return np.full(len(self), d + d * self._n_given + d * (d + 1) // 2)

    @property
    def n_features(self) -> int:
        return self._width

    def features(self, inputs: Inputs) -> Floats:
        return np.hstack([self._given(inputs), inputs.values]) if self._n_given else inputs.values

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        plain_floors = self._floors(regularisation.scales)
        floors = plain_floors.copy()
        floors[: self._n_given] *= LAG_RIDGE
        factor, below = np.empty((self._width, self._width)), np.empty(len(self), np.int64)
        before = self.parameters.copy()
        if count := joint.update(self.parameters, statistics, floors, factor, below):
            states = below[:count]
            self._joint[states] = self._floored(self._joint[states], floors)
            ranges = np.diagonal(self._joint[states], axis1=1, axis2=2) / plain_floors
            for state in states[ranges.max(axis=1) > VAST]:
                if not self._surely_gains(state, before[state], statistics[state]):
                    self.parameters[state] = before[state]
        joint.derive(self.parameters, factor)
        return 0.0

    def _surely_gains(self, state: int, before: Floats, statistics: Floats) -> bool:
        """Whether a state's new parameters are sound, and beat those ``before`` by more than rounding."""
        width, covariance = self._width, self._joint[state]
        deviations = np.sqrt(covariance.diagonal())
        if np.linalg.eigvalsh(covariance / np.outer(deviations, deviations))[0] < joint.RESOLVED / 10:
            return False
        joint.derive(self.parameters[state : state + 1], np.empty((width, width)))
        weight, sums, moments = statistics[0], statistics[1 : 1 + width], self._second_moments(statistics)
        gain = rounding = 0.0
        for sign, row in (1, self.parameters[state]), (-1, before):
            whitening = row[width * (width + 1) : -2].reshape(-1, width)
            shift = whitening @ (row[:width] - before[:width])
            distance = (whitening @ moments * whitening).sum() + shift @ (weight * shift - 2 * whitening @ sums)
            gain += sign * (weight * row[-2] - distance / 2)
            rounding += 1e-15 * ((abs(whitening) @ np.sqrt(moments.diagonal())) ** 2).sum()
        return gain > rounding

    def _second_moments(self, statistics: Floats) -> Floats:
        lower = statistics[..., 1 + self._width :].reshape(*statistics.shape[:-1], self._width, self._width)
        return np.tril(lower) + np.tril(lower, -1).mT

    def _floored(self, covariances: Floats, floors: Floats) -> Floats:
        """The most likely covariances that exceed the floors in every direction, so EM still never falls."""
        p = self._n_given
        floors = np.maximum(floors, joint.RESOLVED * np.diagonal(covariances, axis1=1, axis2=2))
        if not p:
            return _raised(covariances, floors)
        covariances[:, :p, :p] = _raised(covariances[:, :p, :p], floors[:, :p])
        slopes, residual = self._regression(covariances)
        return joined(covariances[:, :p, :p], slopes, _raised(residual, floors[:, p:]))

    def at_floor(self, scales: Scales) -> np.ndarray:
        values, vectors = np.linalg.eigh(self.covariances / np.outer(*[np.sqrt(scales.floors)] * 2))
        return (values[:, :1] < 1.001) & (vectors[:, :, 0] ** 2 >= 0.5 / self.n_columns)

    def expected_log_density(self, statistics: Floats) -> Floats:
        return statistics[:, 0] * self.parameters[:, -2]

    def pooled(self, statistics: Floats, first: Integers, second: Integers) -> Floats:
        moved, shift = statistics[second], self._centres[second] - self._centres[first]
        sums = moved[:, 1 : 1 + self._width]
        cross = shift[:, :, None] * (sums + 0.5 * moved[:, :1] * shift)[:, None, :]
        moved[:, 1 + self._width :] += (cross + cross.mT).reshape(len(moved), -1)
        sums += moved[:, :1] * shift
        return statistics[first] + moved

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        p, factor = self._n_given, np.linalg.cholesky(self._joint[state])
        offsets, factors = split_shape(self.n_columns, rng, attempt)
        standard = np.tile(np.eye(self._width), (2, 1, 1))
        standard[:, p:, p:] *= np.sqrt(factors)[:, None, :]
        tilt = 0.5 * rng.standard_normal((self.n_columns, p)) / np.sqrt(max(p * self.n_columns, 1))
        standard[:, p:, :p] = -tilt, tilt
        roots = factor @ standard
        return self._parameter_rows(self._centres[state] + offsets @ factor[:, p:].T, _symmetric(roots @ roots.mT))

    def free(self) -> tuple[Floats, Floats]:
        """For each state and column: the mean, the slopes, and the lower triangle of the covariances."""
        (slopes, residual), p = self._regression(self._joint), self._n_given
        deviations = np.sqrt(self.variances)[:, :, None]
        given = np.sqrt(np.diagonal(self._joint, axis1=1, axis2=2))[:, None, :p]
        units = self._flat(deviations, deviations / given, deviations * deviations.mT)
        return self._flat(self._centres[:, p:, None], slopes, residual), units

    def _flat(self, means: Floats, slopes: Floats, covariances: Floats) -> Floats:
        return np.concatenate([means.ravel(), slopes.ravel(), covariances[:, *np.tril_indices(self.n_columns)].ravel()])

    def with_free(self, values: Floats) -> Self:
        k, d, p = len(self), self.n_columns, self._n_given
        means, slopes, lower = np.split(values, [k * d, k * d * (1 + p)])
        residual, (a, b) = np.empty((k, d, d)), np.tril_indices(d)
        residual[:, a, b] = residual[:, b, a] = lower.reshape(k, -1)
        covariances = joined(self._joint[:, :p, :p], slopes.reshape(k, d, p), residual)
        return self.with_parameters(
            self._parameter_rows(np.hstack([self._centres[:, :p], means.reshape(k, d)]), covariances)
        )

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        (slopes, residual), d = self._regression(self._joint), self.n_columns
        precision = np.linalg.inv(residual)
        # From a row's offsets to its errors, weighted by the precision.
        scores = precision @ np.concatenate([-slopes, np.tile(np.eye(d), (len(self), 1, 1))], axis=2)
        cross = scores @ self._second_moments(statistics)
        by_covariance = (cross @ scores.mT - statistics[:, :1, None] * precision) * (1 - np.eye(d) / 2)
        return self._flat(
            scores @ statistics[:, 1 : 1 + self._width, None], cross[:, :, : self._n_given], by_covariance
        )

    def locations(self) -> Floats:
        return self._centres[:, self._n_given :].copy()

    def mean(self, states: Integers, inputs: Inputs) -> Floats:
        return self._predicted(states, self._given(inputs))

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        return normal_cdf(
            (inputs.values - self._predicted(state, self._given(inputs))) / np.sqrt(self.variances[state])
        )

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return self._drawn(states, self._given(inputs), rng)

    def _noise_quantities(self, columns: Sequence[str]) -> list[Quantity]:
        deviations = np.sqrt(self.variances)
        correlations = self.covariances / deviations[:, :, None] / deviations[:, None, :]
        return by_column("sd", columns, deviations, "log") + [
            Quantity(f"{columns[a]}, {columns[b]} correlation", correlations[:, a, b], "correlation")
            for a, b in combinations(range(self.n_columns), 2)
        ]


class FullGaussian(JointGaussian):
    """``means`` and ``variances`` are (states, columns); ``covariances`` is (states, columns, columns)."""

    name = "gaussian-full"

    def __init__(self, means: Any, covariances: Any) -> None:
        means = finite_array("means", means, (None, None))
        d = checked_width(means.shape[1])
        super().__init__(means, finite_array("covariances", covariances, (len(means), d, d)), d)

    @property
    def means(self) -> Floats:
        return self._centres.copy()

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        return by_column("mean", columns, self.means) + self._noise_quantities(columns)

    def to_plain(self) -> dict[str, Any]:
        return {"family": self.name, "means": self.means.tolist(), "covariances": self._joint.tolist()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        return cls(field(plain, "means"), field(plain, "covariances"))


def checked_width(width: int) -> int:
    if width > MAX_COVARIANCE_WIDTH:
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


def joined(lags: Floats, slopes: Floats, residual: Floats) -> Floats:
    cross = slopes @ lags
    return _symmetric(np.block([[lags, cross.mT], [cross, cross @ slopes.mT + residual]]))
