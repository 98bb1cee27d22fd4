"""One Gaussian per state, with diagonal covariance.

There are d columns of data. Parameters, d columns each: means, variances, -1 / (2 variance), log normalisers; then a
mixture's weight and its log. Statistics, d columns each, about the current mean: weights, first moments, second
moments; then the total weight. In the kernels, ``at_most(x, x)`` is false only where x is missing.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array, positive_array
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.abilities import Pooling
from statewise.emissions.family import special
from statewise.emissions.protocols import by_column
from statewise.kernels.compiling import densities_callback, inlined, kernel, statistics_callback, step, update_callback
from statewise.kernels.vectors import WIDE, at_most, fill_wide, load_wide, peek, store, total, where
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation


@step
def add_log_densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density under the parameters ``own`` to ``out``. A missing cell adds nothing."""
    d = len(rows)
    constant = own[4 * d + 1]
    if not gaps:
        for c in range(d):
            constant += own[3 * d + c]
    for r in range(0, rows.shape[1], WIDE):
        density = load_wide(out, (r,)) + constant
        for c in range(d):
            offset = load_wide(rows, (c, r)) - peek(own, (c,))
            if gaps:
                density += where(at_most(offset, offset), offset * offset * own[2 * d + c] + own[3 * d + c], 0.0)
            else:
                density += offset * offset * peek(own, (2 * d + c,))
        store(out, (r,), density)


@inlined
def _seen_weight(rows: Floats, c: int, weights: Floats) -> float:
    """The total weight of the rows that have a value in column ``c``."""
    seen = fill_wide(0.0)
    for r in range(0, rows.shape[1], WIDE):
        values = load_wide(rows, (c, r))
        seen += where(at_most(values, values), load_wide(weights, (r,)), 0.0)
    return total(seen)


@step
def add_moments(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add the statistics of the weighted rows, about the means in ``own``, to ``out``."""
    d = len(rows)
    summed = fill_wide(0.0)
    for r in range(0, rows.shape[1], WIDE):
        summed += load_wide(weights, (r,))
    mass = total(summed)  # as a number, since the vectors below need all of AVX2's registers
    out[3 * d] += mass
    for c in range(d):
        first = second = fill_wide(0.0)
        for r in range(0, rows.shape[1], WIDE):
            offset = load_wide(rows, (c, r)) - peek(own, (c,))
            weight = load_wide(weights, (r,))
            if gaps:
                offset = where(at_most(offset, offset), offset, 0.0)
            first += weight * offset
            second += weight * offset * offset
        out[d + c] += total(first)
        out[2 * d + c] += total(second)
        out[c] += _seen_weight(rows, c, weights) if gaps else mass


@densities_callback
def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    add_log_densities(own, rows, gaps, out)


@statistics_callback
def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    add_moments(own, rows, gaps, weights, out)


@kernel
def update(parameters: Floats, sums: Floats, floors: Floats) -> None:
    """The M-step, in place. A state keeps its parameters in a column where it has no weight."""
    d = len(floors)
    for j in range(len(parameters)):
        for c in range(d):
            if sums[j, c] > EMPTY:
                shift = sums[j, d + c] / sums[j, c]
                variance = max(sums[j, 2 * d + c] / sums[j, c] - shift * shift, floors[c])
                parameters[j, c] += shift
                parameters[j, d + c] = variance
                parameters[j, 2 * d + c] = -0.5 / variance
                parameters[j, 3 * d + c] = -0.5 * math.log(2 * math.pi * variance)


@update_callback
def _update(parameters: Floats, sums: Floats, floors: Floats) -> float:
    update(parameters, sums, floors)
    return 0.0


class DiagonalGaussian(Pooling):
    """Gaussian emissions whose columns are independent given the state."""

    name = "gaussian-diag"
    arrays = ("means", "variances")
    callbacks = _densities, _statistics

    def __init__(self, means: Any, variances: Any) -> None:
        means = finite_array("means", means, (None, None))
        self.domains = (Domain("real"),) * means.shape[1]
        self.n_statistics = 3 * means.shape[1] + 1
        self.parameters = parameter_rows(means, positive_array("variances", variances, means.shape))

    @property
    def means(self) -> Floats:
        """The mean (states, columns) in each state."""
        return self.parameters[:, : self.n_columns].copy()

    @property
    def variances(self) -> Floats:
        """The variance (states, columns) in each state."""
        return self.parameters[:, self.n_columns : 2 * self.n_columns].copy()

    @property
    def covariances(self) -> Floats:
        """The variances as diagonal matrices (states, columns, columns)."""
        return self.variances[:, :, None] * np.eye(self.n_columns)

    @property
    def own_counts(self) -> Integers:
        return np.full(len(self), 2 * self.n_columns)

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        update(self.parameters, statistics, regularisation.scales.floors)
        return 0.0

    def compiled_update(self, regularisation: Regularisation) -> tuple[int, Floats]:
        return _update.address, regularisation.scales.floors

    def at_floor(self, scales: Scales) -> np.ndarray:
        return self.variances <= scales.floors

    def expected_log_density(self, statistics: Floats) -> Floats:
        d = self.n_columns
        return (statistics[:, :d] * self.parameters[:, 3 * d : 4 * d]).sum(axis=1)

    def pooled(self, statistics: Floats, first: Integers, second: Integers) -> Floats:
        """The statistics of each pair together, about the mean of its first state."""
        d = self.n_columns
        moved = statistics[second]
        shift = self.parameters[second, :d] - self.parameters[first, :d]
        weighted = moved[:, :d] * shift
        moved[:, 2 * d : 3 * d] += shift * (2 * moved[:, d : 2 * d] + weighted)
        moved[:, d : 2 * d] += weighted
        return statistics[first] + moved

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        d = self.n_columns
        mean = self.parameters[state, :d]
        variance = self.parameters[state, d : 2 * d]
        offsets, factors = split_shape(d, rng, attempt)
        return parameter_rows(mean + offsets * np.sqrt(variance), variance * factors)

    def free(self) -> tuple[Floats, Floats]:
        """The means and log-variances as one vector, and the size of a large change in each."""
        variances = self.variances.ravel()
        return np.append(self.means, np.log(variances)), np.append(np.sqrt(variances), np.ones(len(variances)))

    def with_free(self, values: Floats) -> Self:
        means, logs = values.reshape(2, len(self), -1)
        return self.with_parameters(parameter_rows(means, np.exp(logs)))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        weights, first, second = np.hsplit(statistics[:, :-1], 3)
        return np.append(first / self.variances, (second / self.variances - weights) / 2)

    def locations(self) -> Floats:
        return self.means

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        return special().ndtr((inputs.values - self.means[state]) / np.sqrt(self.variances[state]))

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(states), self.n_columns))
        return self.means[states] + np.sqrt(self.variances)[states] * noise

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        return by_column("mean", columns, self.means) + by_column("sd", columns, np.sqrt(self.variances), "log")


def parameter_rows(means: Floats, variances: Floats) -> Floats:
    """A row of parameters for each state, from its means and variances."""
    derived = (-0.5 / variances, -0.5 * np.log(2 * np.pi * variances), np.zeros((len(means), 2)))
    return np.concatenate((means, variances, *derived), axis=1)


_SIDES = np.array([[-1.0], [1.0]])


def split_shape(d: int, rng: np.random.Generator, attempt: int) -> tuple[Floats, Floats]:
    """Two halves of a standard Gaussian, as means and variances: side by side, or narrow and wide in turn."""
    direction = rng.standard_normal(d)
    direction /= np.sqrt(direction @ direction)
    if attempt % 2 == 0:
        offsets = _SIDES * (0.7 * direction)
        return offsets, 1 - offsets**2
    return _SIDES * (0.1 * direction), 1 + _SIDES * (0.6 * direction / abs(direction).max())
