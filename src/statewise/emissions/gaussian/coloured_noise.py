"""Hamilton's model: each state has a level, and the noise around it is autoregressive.

row - means[state] = the sum over n of coefficients[n] * (the row n + 1 before - the mean of its state) + innovation

Columns are independent. The noise is kept as partial autocorrelations within (-1, 1), so it is always stationary. After
a gap, a cell is predicted from the lags that follow that gap, with the wider spread that the noise then has.
Statistics have one row for each history of states. Without a history, a state is taken to have lasted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array, positive_array
from statewise.basics.checks import field, whole_number
from statewise.basics.limits import MAX_NOISE_LAG
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.family import special
from statewise.emissions.gaussian import noise_kernels
from statewise.emissions.gaussian.diagonal import split_shape
from statewise.emissions.gaussian.noise_moments import Moments, filters_of, histories_of
from statewise.emissions.protocols import Emission, GaussianForm, by_column
from statewise.errors import InputError
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation

MOST_FREE_PARTIAL = 1 - 1e-9  # where tanh would round to 1


class ColouredNoise(Emission):
    """Gaussian levels under autoregressive noise.

    ``means`` and ``variances`` are (states, columns), and ``coefficients`` is (lag, columns).

    The variances are those of the innovations. If ``tied``, all states share them.
    """

    name = "gaussian"
    callbacks = noise_kernels.densities, noise_kernels.statistics

    def __init__(self, means: Floats, variances: Floats, partials: Floats, tied: bool = False) -> None:
        """``partials`` is (columns, lag)."""
        columns, lag = partials.shape
        self.domains = (Domain("real"),) * columns
        self.lag = self.noise_lag = lag
        self.tied = tied
        self.n_statistics = columns * (lag + 1) * (lag + 2) ** 2
        self.shared_count = partials.size + (columns if tied else 0)
        self.parameters = self._rows(means, variances, partials)

    def _rows(self, means: Floats, variances: Floats, partials: Floats, histories: Integers | None = None) -> Floats:
        """A row of parameters for each history of states. By default, each state has a history of itself alone."""
        if histories is None:
            histories = np.arange(len(means))[:, None].repeat(self.lag + 1, axis=1)
        rows = np.empty((len(histories), 1 + self.n_columns * noise_kernels.block_width(self.lag)))
        parts = map(np.ascontiguousarray, (means, variances, partials))
        noise_kernels.fill_parameters(histories, *parts, *filters_of(partials), rows)
        return rows

    @property
    def _blocks(self) -> Floats:
        """A view of the parameters as (states, columns, block). `noise_kernels` has the layout of a block."""
        return self.parameters[:, 1:].reshape(len(self), self.n_columns, -1)

    @property
    def means(self) -> Floats:
        """The levels (states, columns)."""
        return self._blocks[:, :, 0].copy()

    @property
    def variances(self) -> Floats:
        """The variances (states, columns) of the innovations."""
        return self._blocks[:, :, self.lag + 1].copy()

    @property
    def _partials(self) -> Floats:
        """The noise's partial autocorrelations (columns, lag)."""
        return self._blocks[0, :, self.lag + 2 : 2 * self.lag + 2].copy()

    @property
    def coefficients(self) -> Floats:
        """The noise's autoregressive coefficients (lag, columns), with the latest row first."""
        return -filters_of(self._partials)[0][:, -1, 1:].T

    def by_history(self) -> Self:
        histories = histories_of(len(self), self.lag)
        unfolded = self.with_parameters(self._rows(self.means, self.variances, self._partials, histories))
        unfolded.noise_lag = 0
        return unfolded

    # Fitting

    @property
    def n_features(self) -> int:
        return self.n_columns * (self.lag + 2)

    def _orders(self, inputs: Inputs) -> Integers:
        """How many lags each cell has before the first that is missing, as (rows, columns)."""
        return np.logical_and.accumulate(~np.isnan(inputs.past[:, : self.lag]), axis=1).sum(axis=1)

    def features(self, inputs: Inputs) -> Floats:
        """For each column in turn: the value, its lags, and how many of those the row uses."""
        is_unscored = np.isnan(inputs.values) | inputs.is_opening(self.lag)[:, None]
        orders = np.where(is_unscored, noise_kernels.UNSCORED, self._orders(inputs))
        features = np.concatenate([inputs.values[:, None], inputs.past[:, : self.lag], orders[:, None]], axis=1)
        return np.nan_to_num(features).transpose(0, 2, 1).reshape(inputs.n_rows, self.n_features)

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """Update the noise, the levels and the variances in turn, each given the others."""
        moments = Moments(statistics, self.variances, self.lag)
        partials = moments.better_partials(self._partials)
        errors = moments.errors(partials)
        shifts = errors.best_shifts(regularisation.scales.spreads)
        variances = self._fitted_variances(errors.weights_by_state, errors.squares(shifts), regularisation)
        self.parameters[:] = self._rows(self.means + shifts, variances, partials)
        return 0.0

    def _fitted_variances(self, weights: Floats, squares: Floats, regularisation: Regularisation) -> Floats:
        """The floored variances, from sums over each state's rows, which are (..., states, columns)."""
        if self.tied:
            weights = weights.sum(axis=-2, keepdims=True)
            squares = squares.sum(axis=-2, keepdims=True)
        fitted = np.maximum(squares / np.maximum(weights, EMPTY), regularisation.scales.floors)
        return np.where(weights > EMPTY, fitted, self.variances)

    def fitted_to(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rounds: int) -> Self:
        """A copy with levels and variances for the weighted rows.

        Weights by state say nothing of histories, so the noise keeps its coefficients.
        """
        is_seen = ~np.isnan(inputs.values)
        offsets = np.where(is_seen, inputs.values - regularisation.scales.centres, 0)
        totals = weights @ is_seen
        shifts = weights @ offsets / np.maximum(totals, EMPTY)
        squares = (weights @ offsets**2 - totals * shifts**2) / filters_of(self._partials)[1][:, 0]
        variances = self._fitted_variances(totals, squares, regularisation)
        return self.with_parameters(self._rows(regularisation.scales.centres + shifts, variances, self._partials))

    def at_floor(self, scales: Scales) -> np.ndarray:
        return self.variances <= scales.floors

    # Resizing

    @property
    def own_counts(self) -> Integers:
        return np.full(len(self), self.n_columns * (1 if self.tied else 2))

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        errors = Moments(statistics, self.variances, self.lag).errors(self._partials)
        means = self.means
        weights = errors.weights_by_state
        pairs = np.arange(len(first))
        share = (weights[second] + EMPTY) / (weights[first] + weights[second] + 2 * EMPTY)
        levels = means[first] + share * (means[second] - means[first])
        shifts = np.zeros((len(pairs), *means.shape))
        shifts[pairs, first] = levels - means[first]
        shifts[pairs, second] = levels - means[second]
        squares = errors.squares(shifts)
        pooled_weights = np.tile(weights, (len(pairs), 1, 1))
        for sums in (squares, pooled_weights):
            sums[pairs, first] += sums[pairs, second]
            sums[pairs, second] = 0
        variances = self._fitted_variances(pooled_weights, squares, regularisation)
        after = (pooled_weights * np.log(variances) + squares / variances).sum(axis=(1, 2))
        before = (weights * np.log(self.variances) + errors.squares(np.zeros_like(means)) / self.variances).sum()
        own = self.variances[first] if self.tied else variances[pairs, first]
        return self._rows(levels, own, self._partials), (before - after) / 2

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Two rows of parameters that resemble this state. Tied halves lie side by side, as their widths are equal."""
        offsets, factors = split_shape(self.n_columns, rng, attempt=0 if self.tied else attempt)
        variance = self.variances[state]
        variances = np.tile(variance, (2, 1)) if self.tied else variance * factors
        return self._rows(self.means[state] + offsets * np.sqrt(variance), variances, self._partials)

    # Standard errors

    def free(self) -> tuple[Floats, Floats]:
        """The levels, log-variances and unbounded partials as one vector, and the size of a large change in each."""
        variances = self.variances[:1] if self.tied else self.variances
        others = np.append(np.log(variances), np.arctanh(self._partials))
        return np.append(self.means, others), np.append(np.sqrt(self.variances), np.ones(len(others)))

    def with_free(self, values: Floats) -> Self:
        shape = len(self), self.n_columns
        means, logs, angles = np.split(values, [len(self) * self.n_columns, len(values) - self.n_columns * self.lag])
        variances = np.broadcast_to(np.exp(logs).reshape(-1, self.n_columns), shape).copy()
        partials = np.clip(np.tanh(angles), -MOST_FREE_PARTIAL, MOST_FREE_PARTIAL).reshape(self.n_columns, self.lag)
        return self.with_parameters(self._rows(means.reshape(shape), variances, partials))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        moments = Moments(statistics, self.variances, self.lag)
        partials = self._partials
        errors = moments.errors(partials)
        by_variance = (errors.squares(np.zeros_like(self.means)) / self.variances - errors.weights_by_state) / 2
        if self.tied:
            by_variance = by_variance.sum(axis=0)
        by_partial = moments.slopes(partials)[0] * (1 - partials**2)
        return np.concatenate([errors.by_level().ravel(), by_variance.ravel(), by_partial.ravel()])

    # Prediction

    def locations(self) -> Floats:
        return self.means

    def _predicted(self, states: Any, inputs: Inputs) -> tuple[Floats, Floats]:
        """The means and standard deviations of the rows, in one state or with one state per row."""
        filters, widenings = filters_of(self._partials)
        own = np.arange(self.n_columns), self._orders(inputs)
        blocks = self._blocks[:, :, : self.lag + 2][states]
        noise = np.nan_to_num(inputs.past[:, : self.lag].mT - blocks[..., 1:-1])
        return blocks[..., 0] - (filters[own][..., 1:] * noise).sum(axis=2), np.sqrt(blocks[..., -1] * widenings[own])

    def mean(self, states: Integers, inputs: Inputs) -> Floats:
        return np.where(inputs.is_opening(self.lag)[:, None], np.nan, self._predicted(states, inputs)[0])

    def gaussian_form(self) -> GaussianForm:
        identity = np.eye(self.n_columns)
        slopes = identity[:, None, :] * self.coefficients
        return GaussianForm(np.tile(slopes, (len(self), 1, 1, 1)), self.variances[:, :, None] * identity)

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        means, deviations = self._predicted(state, inputs)
        places = special().ndtr((inputs.values - means) / deviations)
        return np.where(inputs.is_opening(self.lag)[:, None], np.nan, places)

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        means, deviations = self._predicted(states, inputs)
        return means + deviations * rng.standard_normal(means.shape)

    def sample_sequence(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        """Values drawn in turn. Only the first rows can lack a past, and the noise of the others is one recursion."""
        opening = super().sample_sequence(states[: self.lag], inputs, rng)
        levels = self.means[states]
        noise = np.sqrt(self.variances)[states] * rng.standard_normal(levels.shape)
        noise[: self.lag] = opening - levels[: self.lag]
        noise_kernels.colour(np.ascontiguousarray(self.coefficients), noise)
        return levels + noise

    # Reports and files

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        slopes = []
        for column, own in zip(columns, self.coefficients.T, strict=True):
            for n, coefficient in enumerate(own, start=1):
                values = np.full(len(self), coefficient)
                slopes.append(Quantity("slope", values, subject=column, term=f"noise lag {n}"))
        deviations = by_column("sd", columns, np.sqrt(self.variances), "log")
        return by_column("mean", columns, self.means) + deviations + slopes

    def to_plain(self) -> dict[str, Any]:
        return {
            "term": "coloured-noise",
            "means": self.means.tolist(),
            "variances": self.variances.tolist(),
            "partial_autocorrelations": self._partials.tolist(),
            "tied": self.tied,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        means = finite_array("means", field(plain, "means"), (None, None))
        variances = positive_array("variances", field(plain, "variances"), means.shape)
        name = "partial_autocorrelations"
        partials = finite_array(name, field(plain, name), (means.shape[1], None))
        whole_number("The noise's lag", partials.shape[1], least=1, most=MAX_NOISE_LAG)
        if abs(partials).max() >= 1:
            raise InputError(f"{name} must lie between -1 and 1.")
        return cls(means, variances, partials, field(plain, "tied", bool))
