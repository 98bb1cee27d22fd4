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

ZEROS = (1e-6, 0.99)


@inlined
def inflated(x: Any, log_density: Any, linked_zeros: Any) -> Any:
    """The log-density with surplus zeros, the chance that x is not one of them, and the score of their share."""
    zeros, rest = logistic(linked_zeros), logistic(0.0 - linked_zeros)
    is_zero, ordinary = at_most(x, 0.0), rest * exp(log_density)
    counted = where(is_zero, ordinary / (zeros + ordinary), 1.0)
    return where(is_zero, log(zeros + ordinary), log(rest) + log_density), counted, rest - counted


@FamilyKernels
def _zero_inflated_poisson(row: Any, linked: Any) -> Any:
    rate = exp(linked[0])
    log_density, counted, by_zeros = inflated(row[0], row[0] * linked[0] - rate - row[1], linked[1])
    by_rate = counted * (row[0] - rate)
    return log_density, (by_rate, by_zeros, by_rate * by_rate, by_rate * by_zeros, by_zeros * by_zeros)


class SurplusZeros:
    """Adds a last parameter to a family of counts: the share of the rows that are 0 whatever the others say."""

    ordinary: Any

    def is_worth_trying(self, x: Floats) -> bool:
        return bool(np.mean(x == 0) > 0.02)

    def transforms(self, x: Floats) -> list[Floats]:
        return self.ordinary.transforms(x)

    def start(self, x: Floats) -> tuple[float, ...]:
        return *self.ordinary.start(x[x > 0] if x.any() else x), np.clip(np.mean(x == 0), 0.05, 0.9)

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {**self.ordinary.bounds(location, floor), "zeros": ZEROS}

    def mean(self, *parameters: Floats) -> Floats:
        return (1 - parameters[-1]) * self.ordinary.mean(*parameters[:-1])

    def cdf(self, x: Floats, *parameters: Floats) -> Floats:
        return parameters[-1] + (1 - parameters[-1]) * self.ordinary.cdf(x, *parameters[:-1])

    def sample(self, rng: np.random.Generator, *parameters: Floats) -> Floats:
        return self.ordinary.sample(rng, *parameters[:-1]) * (rng.random(np.shape(parameters[-1])) >= parameters[-1])


class ZeroInflatedPoisson(SurplusZeros, Family):
    """``ZeroInflatedPoisson(rate, zeros)``, with one value per state."""

    name, support, kernels, ordinary = "zero-inflated-poisson", "count", _zero_inflated_poisson, PoissonRate()
    parameters = {"rate": "log", "zeros": "logit"}
