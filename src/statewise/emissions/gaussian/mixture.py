"""A mixture of diagonal Gaussians in each state. A state's row is those of its components, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, distributions, finite_array, positive_array
from statewise.basics.checks import whole_number
from statewise.basics.limits import MAX_COMPONENTS
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.abilities import Expandable
from statewise.emissions.family import special
from statewise.emissions.gaussian.diagonal import (
    DiagonalGaussian,
    add_log_densities,
    add_moments,
    parameter_rows,
    split_shape,
    update,
)
from statewise.emissions.protocols import Emission, by_column, draw
from statewise.kernels.compiling import densities_callback, statistics_callback, step
from statewise.kernels.vectors import WIDE, exp, fill_wide, load_wide, log, maximum, store
from statewise.parameters.links import log_shares, softmax, softmax_gradient
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation


@step
def _share_out(own: Floats, rows: Floats, gaps: bool, parts: Floats, log_totals: Floats) -> None:
    """Fill ``parts``, which starts at 0, with the components' shares of each row, and add the log of their sum."""
    width = len(own) // len(parts)
    for m in range(len(parts)):
        add_log_densities(own[m * width : (m + 1) * width], rows, gaps, parts[m])
    for r in range(0, parts.shape[1], WIDE):
        top = load_wide(parts, (0, r))
        mass = fill_wide(0.0)
        for m in range(1, len(parts)):
            top = maximum(top, load_wide(parts, (m, r)))
        for m in range(len(parts)):
            part = exp(load_wide(parts, (m, r)) - top)
            store(parts, (m, r), part)
            mass += part
        for m in range(len(parts)):
            store(parts, (m, r), load_wide(parts, (m, r)) / mass)
        store(log_totals, (r,), load_wide(log_totals, (r,)) + (top + log(mass)))


@densities_callback
def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density under one state's mixture to ``out``."""
    n_components = len(own) // (4 * len(rows) + 2)
    _share_out(own, rows, gaps, np.zeros((n_components, rows.shape[1])), out)


@statistics_callback
def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add each component's statistics to ``out``, from its share of the weighted rows."""
    width = 4 * len(rows) + 2  # the parameters of one component
    n_sums = 3 * len(rows) + 1  # its statistics
    parts = np.zeros((len(own) // width + 1, rows.shape[1]))  # the last line takes the log-densities
    _share_out(own, rows, gaps, parts[:-1], parts[-1])
    for m in range(len(parts) - 1):
        for r in range(0, rows.shape[1], WIDE):
            store(parts, (m, r), load_wide(parts, (m, r)) * load_wide(weights, (r,)))
        add_moments(own[m * width : (m + 1) * width], rows, gaps, parts[m], out[m * n_sums : (m + 1) * n_sums])


class GaussianMixture(Expandable):
    """Emissions in which each state is a mixture of diagonal Gaussians.

    ``weights`` is (states, components); ``means`` and ``variances`` are (states, components, columns)."""

    name = "mixture"
    arrays = ("weights", "means", "variances")
    callbacks = _densities, _statistics
    rows_tell_states = False

    def __init__(self, weights: Any, means: Any, variances: Any) -> None:
        weights = distributions("weights", weights, (None, None))
        self._components = whole_number("components", weights.shape[1], least=1, most=MAX_COMPONENTS)
        means = finite_array("means", means, (*weights.shape, None))
        self.domains = (Domain("real"),) * means.shape[2]
        self.n_statistics = weights.shape[1] * (3 * means.shape[2] + 1)
        self.parameters = _mixture_rows(weights, means, positive_array("variances", variances, means.shape))

    def _by_component(self, rows: Floats) -> Floats:
        """A view of parameters or statistics as (states, components, the rest)."""
        return rows.reshape(len(rows), self._components, -1)

    def _flattened(self) -> DiagonalGaussian:
        """An emission with one state for each component of each state."""
        return DiagonalGaussian(self.means.reshape(-1, self.n_columns), self.variances.reshape(-1, self.n_columns))

    def as_components(self) -> tuple[Floats, Emission]:
        return self.weights, self._flattened()

    @property
    def weights(self) -> Floats:
        """Each component's share (states, components) of its state's rows."""
        return self._by_component(self.parameters)[:, :, -2].copy()

    @property
    def means(self) -> Floats:
        """The components' means (states, components, columns)."""
        return self._by_component(self.parameters)[:, :, : self.n_columns].copy()

    @property
    def variances(self) -> Floats:
        """The components' variances (states, components, columns)."""
        return self._by_component(self.parameters)[:, :, self.n_columns : 2 * self.n_columns].copy()

    @property
    def own_counts(self) -> Integers:
        """Each state's number of free parameters. A component of weight 0 is not there, so states may differ."""
        return np.count_nonzero(self.weights, axis=1) * (2 * self.n_columns + 1) - 1

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        count = len(self) * self._components
        rows = self._by_component(self.parameters)
        update(rows.reshape(count, -1), statistics.reshape(count, -1), regularisation.scales.floors)
        live = rows[:, :, -2] > 0
        masses = (self._by_component(statistics)[:, :, -1] + max(regularisation.smoothing, 1e-200)) * live
        totals = masses.sum(axis=1, keepdims=True)
        np.divide(masses, totals, out=rows[:, :, -2], where=totals > EMPTY)
        rows[:, :, -1] = log_shares(rows[:, :, -2])
        return regularisation.smoothing * float(rows[:, :, -1][live].sum())

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights``, whose components start spread along a diagonal of its rows."""
        whole = self._flattened().seeded(inputs, weights, regularisation, rng)
        n_states = len(weights)
        count = self._components
        signs = rng.choice([-1, 1], (n_states, 1, self.n_columns))
        along = (np.arange(count) - (count - 1) / 2)[:, None] * 3 / count * signs
        means = whole.means[:, None] + along * np.sqrt(whole.variances)[:, None]
        variances = np.repeat(whole.variances[:, None], count, axis=1)
        seeded = self.with_parameters(_mixture_rows(np.full((n_states, count), 1 / count), means, variances))
        return seeded.fitted_to(inputs, weights, regularisation, rounds=5)

    def at_floor(self, scales: Scales) -> np.ndarray:
        return np.where(self.weights[:, :, None] > 0, self.variances, np.inf).min(axis=1) <= scales.floors

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        """Pool each pair's components, then join the two that differ least until few enough are left."""
        masses = self._by_component(statistics)[:, :, -1] + EMPTY
        before = _expected_log_density(masses, self.variances)
        # The masses, means and variances of both states' components, each as (pairs, components, columns or 1).
        parts = [np.hstack([a[first], a[second]]) for a in (masses[:, :, None], self.means, self.variances)]
        pairs = np.arange(len(first))
        for count in range(2 * self._components, self._components, -1):
            a, b = np.triu_indices(count, 1)
            joined = _moment_matched([part[:, a] for part in parts], [part[:, b] for part in parts])
            own = (parts[0] * np.log(parts[2])).sum(axis=2)
            best = ((joined[0] * np.log(joined[2])).sum(axis=2) - own[:, a] - own[:, b]).argmin(axis=1)
            for part, replacement in zip(parts, joined, strict=True):
                part[pairs, a[best]] = replacement[pairs, best]
                part[pairs, b[best]] = part[:, -1]
            parts = [part[:, :-1] for part in parts]
        masses = parts[0][:, :, 0]
        means = parts[1]
        variances = parts[2]
        rows = _mixture_rows(masses / masses.sum(axis=1, keepdims=True), means, variances)
        return rows, _expected_log_density(masses, variances) - before[first] - before[second]

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        offsets, factors = split_shape(self.n_columns, rng, attempt)
        weights = self.weights[state] * np.exp(np.outer([-1, 1], rng.standard_normal(self._components)))
        means = self.means[state] + offsets[:, None] * np.sqrt(self.variances[state])
        return _mixture_rows(weights / weights.sum(1, keepdims=True), means, self.variances[state] * factors[:, None])

    def free(self) -> tuple[Floats, Floats]:
        """The components' free values and then the log-weights, and the size of a large change in each."""
        values, units = self._flattened().free()
        return np.append(values, log_shares(self.weights)), np.append(units, np.ones(self.weights.size))

    def with_free(self, values: Floats) -> Self:
        own, logs = np.split(values, [-self.weights.size])
        parts = self._flattened().with_free(own)
        return self.with_parameters(_mixture_rows(softmax(logs.reshape(len(self), -1)), parts.means, parts.variances))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        own = self._flattened().gradient(statistics.reshape(self.weights.size, -1), regularisation)
        masses = self._by_component(statistics)[:, :, -1] + regularisation.smoothing * (self.weights > 0)
        return np.append(own, softmax_gradient(masses, self.weights))

    def locations(self) -> Floats:
        return (self.weights[:, :, None] * self.means).sum(axis=1)

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        parts = zip(self.weights[state], self.means[state], np.sqrt(self.variances[state]), strict=True)
        return sum((weight * special().ndtr((inputs.values - mean) / sd) for weight, mean, sd in parts), np.zeros(1))

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return self._flattened().sample(states * self._components + draw(self.weights, states, rng), inputs, rng)

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        quantities = []
        for m in range(self._components):
            quantities.append(Quantity("weight", self.weights[:, m], "logit", subject=f"component {m}"))
            quantities += by_column(f"mean {m}", columns, self.means[:, m])
            quantities += by_column(f"sd {m}", columns, np.sqrt(self.variances[:, m]), "log")
        return quantities


def _mixture_rows(weights: Floats, means: Floats, variances: Floats) -> Floats:
    """A row of parameters for each state, from its components."""
    rows = parameter_rows(means.reshape(weights.size, -1), variances.reshape(weights.size, -1))
    rows[:, -2] = weights.ravel()
    rows[:, -1] = log_shares(weights).ravel()
    return rows.reshape(len(weights), -1)


def _moment_matched(one: list[Floats], other: list[Floats]) -> list[Floats]:
    """The mass, mean and variance of two weighted Gaussians together."""
    mass, mean, variance = one
    other_mass, other_mean, other_variance = other
    both = mass + other_mass
    gap = other_mean - mean
    share = other_mass / both
    return [both, mean + share * gap, variance + share * (other_variance - variance) + share * (1 - share) * gap**2]


def _expected_log_density(masses: Floats, variances: Floats) -> Floats:
    """Each state's expected log-density after an M-step, less the terms that merging leaves alone."""
    shares = masses / masses.sum(axis=1, keepdims=True)
    return (masses * (np.log(shares) - 0.5 * np.log(variances).sum(axis=2))).sum(axis=1)
