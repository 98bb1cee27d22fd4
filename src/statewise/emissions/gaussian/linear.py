"""The linear Gaussian: a full covariance, and a mean that may depend on covariates and on the rows before.

row = intercepts[state] + the sum over n of coefficients[state, n] @ (the row n + 1 before)
    + slopes @ covariates + noise

A state holds the joint Gaussian of what is given and of the row, and uses the row's conditional. What is given is the
standardised covariates, and then the lags, newest first. Where lags are missing, the conditional is on the others.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, sums_by
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.scales import Scales
from statewise.emissions.abilities import Pooling
from statewise.emissions.family import special
from statewise.emissions.gaussian import joint, joint_kernels
from statewise.emissions.gaussian.diagonal import split_shape
from statewise.emissions.protocols import GaussianForm, by_column
from statewise.emissions.signatures import regression_signatures, standardised
from statewise.errors import InputError
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation

NO_COVARIATES = Regressors()
COVARIATE_FLOOR = 1e-4  # of a standardised covariate's variance
MOST_RESTING_FEEDBACK = 0.99  # from here on, a state is taken to wander and to have no resting level


class LinearGaussian(Pooling):
    """Gaussian emissions with a full covariance, about a mean that is linear in covariates and lags.

    ``centres`` and ``joints`` are each state's mean and covariance of all features. If ``tied``, states share one
    covariance around their predictions.
    """

    callbacks = joint_kernels.densities, joint_kernels.statistics

    def __init__(
        self, centres: Floats, joints: Floats, lag: int = 0, covariates: Regressors = NO_COVARIATES, tied: bool = False
    ) -> None:
        if not np.allclose(joints, joints.mT, rtol=1e-8, atol=0):
            raise InputError("covariances must be symmetric.")
        self.lag = lag
        self.covariates = covariates
        self.covariate_means = covariates.centres
        self.tied = tied
        self._width = centres.shape[1]
        self._first_lag = len(covariates.names)  # its place among the features, which is the number of covariates
        d = (self._width - self._first_lag) // (lag + 1)
        self.domains = (Domain("real"),) * d
        self._n_given = self._width - d
        if lag:
            self.name = "autoregressive"
        elif self._n_given:
            self.name = "gaussian"
        else:
            self.name = "gaussian-full"
        if tied:
            self.name += ", tied"
        self.n_statistics = 1 + self._width * (self._width + 1)
        self.shared_count = d * (d + 1) // 2 if tied else 0
        self.rows_tell_states = not self._n_given
        self.closed_form = not tied  # each state's covariance meets the floor before they are pooled
        self.parameters = joint.parameter_rows(centres, joints, self._n_given)

    @property
    def _centres(self) -> Floats:
        """A view (states, features) of the joint means."""
        return self.parameters[:, : self._width]

    @property
    def _joints(self) -> Floats:
        """A view (states, features, features) of the joint covariances."""
        return joint.covariances_in(self.parameters, self._width)

    @property
    def _slopes(self) -> Floats:
        """The slopes (states, columns, given features) of a row on what is given."""
        return joint.regression(self._joints, self._n_given)[0]

    @property
    def covariances(self) -> Floats:
        """The covariance (states, columns, columns) of a row around its prediction."""
        return joint.regression(self._joints, self._n_given)[1]

    @property
    def variances(self) -> Floats:
        """The variance (states, columns) of a row around its prediction."""
        return np.diagonal(self.covariances, axis1=1, axis2=2).copy()

    @property
    def means(self) -> Floats:
        """The mean (states, columns) of a state's rows."""
        return self.locations()

    @property
    def intercepts(self) -> Floats:
        """The prediction (states, columns) where all covariates and lags are 0."""
        return self._in_own_units()[0]

    @property
    def coefficients(self) -> Floats:
        """The slopes (states, lag, columns, columns) on the rows before, with the latest row first."""
        d = self.n_columns
        return self._slopes[:, :, self._first_lag :].reshape(len(self), d, self.lag, d).transpose(0, 2, 1, 3)

    def _in_own_units(self) -> tuple[Floats, Floats]:
        """The intercepts, and the slopes on the covariates in their own units."""
        at_zero = self._predicted(np.arange(len(self)), np.zeros((len(self), self._n_given)))
        return self.covariates.in_own_units(at_zero, self._slopes[:, :, : self._first_lag])

    def _rows_from(self, centres: Floats, slopes: Floats, covariances: Floats) -> Floats:
        """Parameters with this regression, in which the covariances of what is given stay as they are."""
        n_given = self._n_given
        return joint.parameter_rows(
            centres, joint.joined(self._joints[:, :n_given, :n_given], slopes, covariances), n_given
        )

    def scaled(self, factor: float) -> Self:
        """The same regressions, with all their covariances times a factor."""
        return self.with_parameters(joint.parameter_rows(self._centres, self._joints * factor, self._n_given))

    def _with_covariance(self, rows: Floats, covariance: Floats) -> Floats:
        """These rows of parameters, each with this covariance around its prediction."""
        states = self.with_parameters(rows)
        return states._rows_from(states._centres, states._slopes, covariance)

    # Fitting

    @property
    def n_features(self) -> int:
        return self._width

    def _given(self, inputs: Inputs) -> Floats:
        """What each row is conditional on: its standardised covariates, and then its lags."""
        lags = inputs.past[:, : self.lag].reshape(inputs.n_rows, self.lag * self.n_columns)
        if not self._first_lag:
            return lags
        return np.hstack([self.covariates.standardised(inputs.mean_covariates), lags])

    def features(self, inputs: Inputs) -> Floats:
        """What is given and then the row. All are NaN in a row that is not scored."""
        if not self._n_given:
            return inputs.values
        features = np.hstack([self._given(inputs), inputs.values])
        is_empty = np.isnan(features[:, self._first_lag :]).all(axis=1)
        features[is_empty | self._is_unscored(inputs)] = np.nan
        return features

    def _is_unscored(self, inputs: Inputs) -> np.ndarray:
        """Whether each row opens its sequence, or lacks a covariate."""
        unscored = inputs.is_opening(self.lag)
        if self._first_lag:
            unscored |= np.isnan(inputs.mean_covariates).any(axis=1)
        return unscored

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """Update the parameters in place. Means and slopes are fitted as if untied, as their maximum is the same."""
        floors = regularisation.scales.floors
        if self._n_given:
            floors = np.concatenate([[COVARIATE_FLOOR] * self._first_lag, *[floors] * (self.lag + 1)])
        joint.update(self.parameters, statistics, floors, self._n_given)
        if self.tied:
            pooled = np.average(self.covariances, axis=0, weights=statistics[:, 0] + EMPTY)
            self.parameters[:] = self._with_covariance(self.parameters, pooled)
        return 0.0

    def at_floor(self, scales: Scales) -> np.ndarray:
        """Whether each state's narrowest direction is at the floor and runs largely along each column."""
        least_sds = np.sqrt(scales.floors)
        values, vectors = np.linalg.eigh(self.covariances / np.outer(least_sds, least_sds))
        return (values[:, :1] < 1.001) & (vectors[:, :, 0] ** 2 >= 0.5 / self.n_columns)

    # Resizing

    @property
    def own_counts(self) -> Integers:
        d = self.n_columns
        return np.full(len(self), d + d * self._n_given + d * (d + 1) // 2 - self.shared_count)

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values: in most attempts, how each row pulls at one regression for all."""
        points = super().signatures(inputs, scales, attempt)
        if attempt % 4 == 1 or not self._n_given:  # states may just differ in level
            return points
        covariates = np.nan_to_num(self._given(inputs)[:, : self._first_lag, None]).repeat(self.n_columns, axis=2)
        lags = standardised(inputs.past[:, : self.lag], scales.centres, scales.spreads)
        return regression_signatures(points, np.concatenate([covariates, lags], axis=1))

    def expected_log_density(self, statistics: Floats) -> Floats:
        return statistics[:, 0] * self.parameters[:, -2]

    def pooled(self, statistics: Floats, first: Integers, second: Integers) -> Floats:
        """The statistics of each pair together, about the centre of its first state."""
        moved = statistics[second]
        shift = self._centres[second] - self._centres[first]
        sums = moved[:, 1 : 1 + self._width]
        cross = shift[:, :, None] * (sums + 0.5 * moved[:, :1] * shift)[:, None, :]
        moved[:, 1 + self._width :] += (cross + cross.mT).reshape(len(moved), -1)
        sums += moved[:, :1] * shift
        return statistics[first] + moved

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        """A row of parameters for each pair, and its gain.

        Tied states are ranked as if they were not, since only a covariance of its own shows what a pair loses.
        """
        if not self.tied:
            return super().merge(statistics, first, second, regularisation)
        untied = LinearGaussian(self._centres, self._joints, self.lag, self.covariates)
        rows, gains = untied.merge(statistics, first, second, regularisation)
        return self._with_covariance(rows, self.covariances[0]), gains

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Two rows of parameters that resemble this state. Tied halves lie side by side, as their widths are equal."""
        n_given = self._n_given
        factor = np.linalg.cholesky(self._joints[state])
        offsets, factors = split_shape(self.n_columns, rng, attempt=0 if self.tied else attempt)
        standard = np.tile(np.eye(self._width), (2, 1, 1))
        standard[:, n_given:, n_given:] *= np.sqrt(factors)[:, None, :]
        tilt = 0.5 * rng.standard_normal((self.n_columns, n_given)) / np.sqrt(max(n_given * self.n_columns, 1))
        standard[:, n_given:, :n_given] = -tilt, tilt
        roots = factor @ standard
        centres = self._centres[state] + offsets @ factor[:, n_given:].T
        rows = joint.parameter_rows(centres, joint.symmetric(roots @ roots.mT), n_given)
        return self._with_covariance(rows, self.covariances[0]) if self.tied else rows

    # Standard errors

    def _flat(self, means: Floats, slopes: Floats, covariances: Floats) -> Floats:
        """All states' means, then their slopes, then the lower triangles of their covariances."""
        return np.concatenate([means.ravel(), slopes.ravel(), covariances[:, *np.tril_indices(self.n_columns)].ravel()])

    def _free_places(self) -> Integers:
        """Where each value of `_flat` lies among the free ones. Tied covariances are all the first state's."""
        own = int(self.own_counts.sum())
        return np.append(np.arange(own), own + np.tile(np.arange(self.shared_count), len(self)))

    def free(self) -> tuple[Floats, Floats]:
        """The means, slopes and covariances as one vector, and the size of a large change in each."""
        deviations = np.sqrt(self.variances)[:, :, None]
        given = np.sqrt(np.diagonal(self._joints, axis1=1, axis2=2))[:, None, : self._n_given]
        units = self._flat(deviations, deviations / given, deviations * deviations.mT)
        return self._flat(self.means, self._slopes, self.covariances)[: self.n_parameters], units[: self.n_parameters]

    def with_free(self, values: Floats) -> Self:
        n_states = len(self)
        d = self.n_columns
        n_given = self._n_given
        means, slopes, lower = np.split(values[self._free_places()], [n_states * d, n_states * d * (1 + n_given)])
        residual = np.empty((n_states, d, d))
        a, b = np.tril_indices(d)
        residual[:, a, b] = residual[:, b, a] = lower.reshape(n_states, -1)
        centres = np.hstack([self._centres[:, :n_given], means.reshape(n_states, d)])
        return self.with_parameters(self._rows_from(centres, slopes.reshape(n_states, d, n_given), residual))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        precision = np.linalg.inv(self.covariances)
        d = self.n_columns
        # From a row's offsets to its errors, weighted by the precision.
        scores = precision @ np.concatenate([-self._slopes, np.tile(np.eye(d), (len(self), 1, 1))], axis=2)
        cross = scores @ joint.second_moments(statistics, self._width)
        by_mean = scores @ statistics[:, 1 : 1 + self._width, None]
        by_covariance = (cross @ scores.mT - statistics[:, :1, None] * precision) * (1 - np.eye(d) / 2)
        return sums_by(self._free_places(), self._flat(by_mean, cross[:, :, : self._n_given], by_covariance))

    # Prediction

    def _predicted(self, states: Any, given: Floats) -> Floats:
        """The mean of each row, in one state or with one state per row."""
        n_given = self._n_given
        centres = self._centres[states]
        offsets = given - centres[..., :n_given]
        return centres[..., n_given:] + np.einsum("...dp,...p->...d", self._slopes[states], offsets)

    def _drawn(self, states: Integers, given: Floats, rng: np.random.Generator) -> Floats:
        """Drawn values (rows, columns), with one state per row, conditional on ``given``."""
        rows = np.empty((len(states), self.n_columns))
        given = np.ascontiguousarray(given)
        states = np.ascontiguousarray(states, np.int64)
        joint_kernels.colour(self.parameters, states, given, rng.standard_normal(rows.shape), rows)
        return rows

    def locations(self) -> Floats:
        return self._centres[:, self._n_given :].copy()

    def _moments(self, states: Any, inputs: Inputs) -> tuple[Floats, Floats]:
        """The means and variances of the rows, in one state or with one state per row. Missing lags widen them."""
        given = self._given(inputs)
        means = self._predicted(states, given)
        states = np.broadcast_to(states, inputs.n_rows)
        variances = self.variances[states]
        gapped = np.flatnonzero(np.isnan(means[:, 0]))
        gapped = gapped[~self._is_unscored(inputs.take(gapped))]
        for state in np.unique(states[gapped]):
            rows = gapped[states[gapped] == state]
            means[rows], variances[rows] = joint.given_seen(self._centres[state], self._joints[state], given[rows])
        return means, variances

    def mean(self, states: Integers, inputs: Inputs) -> Floats:
        return self._moments(states, inputs)[0]

    def gaussian_form(self) -> GaussianForm:
        return GaussianForm(self.coefficients.transpose(0, 2, 1, 3), self.covariances)

    def standard_scores(self, state: int, inputs: Inputs) -> Floats:
        """How many standard deviations each cell lies from its mean in this state."""
        means, variances = self._moments(state, inputs)
        return (inputs.values - means) / np.sqrt(variances)

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        return special().ndtr(self.standard_scores(state, inputs))

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return self._drawn(states, self._given(inputs), rng)

    def sample_sequence(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        """Values drawn in turn. Unseen rows before the first sit at the first state's resting level."""
        given = self._given(inputs).copy()
        d = self.n_columns
        lags = given[0, self._first_lag :].copy()
        slopes = self._slopes[:, :, self._first_lag :]
        given[:, self._first_lag :] = 0
        rows = self._drawn(states, np.nan_to_num(given), rng)
        if not self.lag:
            return rows
        lags = np.where(np.isnan(lags), np.tile(self._resting_level(states[0]), self.lag), lags)
        for row, state in zip(rows, states, strict=True):
            row += slopes[state] @ lags
            lags[d:] = lags[:-d].copy()
            lags[:d] = row
        return rows

    def _resting_level(self, state: int) -> Floats:
        """The level that rows settle to during a long stay in this state, or its mean if they never settle."""
        feedback = self.coefficients[state].sum(axis=0)
        if np.linalg.eigvals(feedback).real.max() >= MOST_RESTING_FEEDBACK:
            return self.locations()[state]
        push = self._predicted(state, np.zeros((1, self._n_given)))[0]
        return np.linalg.solve(np.eye(self.n_columns) - feedback, push)

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        intercepts, effects = self._in_own_units()
        coefficients = self.coefficients
        sds = np.sqrt(self.variances)
        correlations = self.covariances / sds[:, :, None] / sds[:, None, :]
        found = by_column("intercept" if self._n_given else "mean", columns, intercepts)
        for a, c in np.ndindex(effects.shape[1:]):
            found.append(Quantity("slope", effects[:, a, c], subject=columns[a], term=self.covariates.names[c]))
        for n, a, b in np.ndindex(coefficients.shape[1:]):
            term = f"{columns[b]} lag {n + 1}"
            found.append(Quantity("slope", coefficients[:, n, a, b], subject=columns[a], term=term))
        found += by_column("sd", columns, sds, "log")
        for a, b in combinations(range(self.n_columns), 2):
            pair = f"{columns[a]}, {columns[b]}"
            found.append(Quantity("correlation", correlations[:, a, b], "correlation", subject=pair))
        return found

    def to_plain(self) -> dict[str, Any]:
        centres = self._centres.tolist()
        joints = self._joints.tolist()
        plain: dict[str, Any] = {"family": "gaussian-full", "means": centres, "covariances": joints}
        if self._n_given:
            plain = {"family": "autoregressive", "lag": self.lag, "joint_means": centres, "joint_covariances": joints}
        if self._first_lag:
            plain["covariates"] = self.covariates.to_plain()
        return {"term": "tied", "untied": plain} if self.tied else plain
