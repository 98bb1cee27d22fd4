"""Poisson counts with surplus zeros."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.distributions.poisson import PoissonRate
from statewise.emissions.family import Bounds, Family
from statewise.kernels.compiling import inlined
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import logistic
from statewise.kernels.vectors import at_most, exp, log, where

ZERO_SHARE_RANGE = (1e-6, 0.99)
LEAST_ZERO_SHARE_TO_TRY = 0.02  # by convention, `discover` looks for surplus zeros only where more rows are 0


@inlined
def inflated(x: Any, log_density: Any, linked_zeros: Any) -> Any:
    """The log-density with surplus zeros, the chance that x is not one of them, and the score of their share."""
    zeros = logistic(linked_zeros)
    rest = logistic(0.0 - linked_zeros)
    is_zero = at_most(x, 0.0)
    ordinary = rest * exp(log_density)
    counted = where(is_zero, ordinary / (zeros + ordinary), 1.0)
    return where(is_zero, log(zeros + ordinary), log(rest) + log_density), counted, rest - counted


@FamilyKernels
def _zero_inflated_poisson(row: Any, linked: Any) -> Any:
    """The log-density, its scores by the linked parameters, and their products in place of the information."""
    rate = exp(linked[0])
    log_density, counted, by_zeros = inflated(row[0], row[0] * linked[0] - rate - row[1], linked[1])
    by_rate = counted * (row[0] - rate)
    return log_density, (by_rate, by_zeros, by_rate * by_rate, by_rate * by_zeros, by_zeros * by_zeros)


class SurplusZeros:
    """A mixin that adds a last parameter to a family of counts: the share of rows that are 0 in any case."""

    ordinary: Any  # the family of the other counts

    def is_worth_trying(self, x: Floats) -> bool:
        """Whether enough of the values ``x`` are 0 for `discover` to try this family."""
        return bool(np.mean(x == 0) > LEAST_ZERO_SHARE_TO_TRY)

    def transforms(self, x: Floats) -> list[Floats]:
        """The ordinary family's transforms of ``x``."""
        return self.ordinary.transforms(x)

    def start(self, x: Floats) -> tuple[float, ...]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        counts = x[x > 0] if x.any() else x
        zeros = np.clip(np.mean(x == 0), 0.05, 0.9)
        return *self.ordinary.start(counts), zeros

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        """The ordinary family's bounds, and those of the share of zeros."""
        return {**self.ordinary.bounds(location, floor), "zeros": ZERO_SHARE_RANGE}

    def mean(self, *parameters: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        *others, zeros = parameters
        return (1 - zeros) * self.ordinary.mean(*others)

    def cdf(self, x: Floats, *parameters: Floats) -> Floats:
        """The probability of ``x`` or less."""
        *others, zeros = parameters
        return zeros + (1 - zeros) * self.ordinary.cdf(x, *others)

    def sample(self, rng: np.random.Generator, *parameters: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        *others, zeros = parameters
        counts = self.ordinary.sample(rng, *others)
        return np.where(rng.random(np.shape(zeros)) >= zeros, counts, 0.0)


class ZeroInflatedPoisson(SurplusZeros, Family):
    """The family of Poisson counts with surplus zeros.

    Pass the class as ``emission`` to fit it. ``ZeroInflatedPoisson(rate, zeros)`` gives its parameters by hand, with
    one value per state. ``zeros`` is the share of surplus zeros, and the rate is that of the other counts.
    """

    name = "zero-inflated-poisson"
    support = "count"
    kernels = _zero_inflated_poisson
    ordinary = PoissonRate()
    parameters = {"rate": "log", "zeros": "logit"}
