"""Independent Poisson counts in each state: the fast path for constant rates, with an exact M-step.

A row holds the sum of the log-factorials, and then d counts. Parameters are the rates and their logarithms.
Statistics are each column's weight and weighted count.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array
from statewise.data.domains import LARGEST_COUNT, Domain
from statewise.data.inputs import Inputs
from statewise.emissions.abilities import Pooling
from statewise.emissions.distributions.poisson import SMALLEST_RATE, PoissonRate, log_factorials
from statewise.emissions.gaussian.diagonal import split_shape
from statewise.emissions.protocols import by_column
from statewise.errors import InputError
from statewise.kernels.compiling import densities_callback, kernel, statistics_callback
from statewise.kernels.vectors import WIDE, at_most, fill_wide, load_wide, store, total, where
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation


@densities_callback
def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density in one state to ``out``. A missing count adds nothing."""
    d = len(rows) - 1
    for r in range(0, rows.shape[1], WIDE):
        density = load_wide(out, (r,)) - load_wide(rows, (0, r))
        for c in range(d):
            count = load_wide(rows, (c + 1, r))
            density += where(at_most(0.0, count), count * own[d + c] - own[c], 0.0)
        store(out, (r,), density)


@statistics_callback
def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add each column's weight and weighted count in one state to ``out``."""
    d = len(rows) - 1
    for c in range(d):
        seen = counted = fill_wide(0.0)
        for r in range(0, rows.shape[1], WIDE):
            count = load_wide(rows, (c + 1, r))
            weight = load_wide(weights, (r,))
            seen += where(at_most(0.0, count), weight, 0.0)
            counted += where(at_most(0.0, count), weight * count, 0.0)
        out[c] += total(seen)
        out[d + c] += total(counted)


@kernel
def _update(parameters: Floats, sums: Floats) -> None:
    """The M-step, in place: each rate becomes its weighted mean count."""
    d = parameters.shape[1] // 2
    for j in range(len(parameters)):
        for c in range(d):
            if sums[j, c] > EMPTY:
                parameters[j, c] = max(sums[j, d + c] / sums[j, c], SMALLEST_RATE)
                parameters[j, d + c] = math.log(parameters[j, c])


class Poisson(Pooling):
    """Poisson emissions given by hand, for the ``emission`` of `Model`. ``rates`` is (states,) or (states, columns).

    >>> from statewise import Poisson
    >>> Poisson([2.0, 9.0]).rates.shape
    (2, 1)
    """

    name = "poisson"
    arrays = ("rates",)
    callbacks = _densities, _statistics

    def __init__(self, rates: Any) -> None:
        rates = finite_array("rates", rates, (None, None))
        if (rates < 0).any() or (rates > LARGEST_COUNT).any():
            raise InputError("rates must be between 0 and 2^53.")
        self.domains = (Domain("count"),) * rates.shape[1]
        self.n_statistics = 2 * rates.shape[1]
        self.parameters = _parameter_rows(rates)

    @property
    def rates(self) -> Floats:
        """The mean count (states, columns) in each state."""
        return self.parameters[:, : self.n_columns].copy()

    @property
    def own_counts(self) -> Integers:
        return np.full(len(self), self.n_columns)

    @property
    def n_features(self) -> int:
        return 1 + self.n_columns

    def features(self, inputs: Inputs) -> Floats:
        """The sum of each row's log-factorials, and then its counts."""
        return np.column_stack([log_factorials(inputs.values).sum(axis=1), inputs.values])

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        _update(self.parameters, statistics)
        return 0.0

    def expected_log_density(self, statistics: Floats) -> Floats:
        return (statistics * self.parameters)[:, self.n_columns :].sum(axis=1)

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        rate = self.rates[state]
        offsets, _ = split_shape(len(rate), rng, attempt=0)
        return _parameter_rows(rate * np.exp(offsets / np.sqrt(rate + 1)))

    def free(self) -> tuple[Floats, Floats]:
        """The log-rates as one vector, and the size of a large change in each."""
        return self.parameters[:, self.n_columns :].ravel(), 1 / np.sqrt(self.rates.ravel() + 1)

    def with_free(self, values: Floats) -> Self:
        return self.with_parameters(_parameter_rows(np.exp(values).reshape(len(self), -1)))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        weights, counts = np.hsplit(statistics, 2)
        return (counts - weights * self.rates).ravel()

    def locations(self) -> Floats:
        return self.rates

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        counts = np.floor(inputs.values)
        return np.where(counts < 0, 0.0, PoissonRate().cdf(np.maximum(counts, 0), self.rates[state]))

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return PoissonRate().sample(rng, self.rates[states])

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        return by_column("rate", columns, self.rates, "log")


def _parameter_rows(rates: Floats) -> Floats:
    """A row of parameters for each state, from its rates."""
    return np.hstack([rates, np.log(np.maximum(rates, 1e-300))])
