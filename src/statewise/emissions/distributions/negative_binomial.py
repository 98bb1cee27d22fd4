"""The negative binomial distribution: counts with the variance mean + mean^2 / size."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.domains import LARGEST_COUNT
from statewise.emissions.distributions.poisson import SMALLEST_RATE, PoissonRate, log_factorials
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.compiling import inlined
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import digamma, log_gamma
from statewise.kernels.vectors import exp, fill, log

SMALLEST_SIZE = 1e-3
LARGEST_SIZE = 1e6  # here it is as good as a Poisson


@inlined
def negative_binomial(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    x, log_factorial, _ = row
    log_mean, log_size, _ = linked
    mean = exp(log_mean)
    size = exp(log_size)
    log_total = log(mean + size)
    share = size / (mean + size)
    constant = size * (log_size - log_total) - log_gamma(size)
    by_mean = share * (x - mean)
    by_size = size * (digamma(x + size) + (log_size - log_total - digamma(size))) - by_mean
    # The size's expected information has no closed form, so its squared score stands in.
    derivatives = by_mean, by_size, share * mean, fill(0.0), by_size * by_size
    return constant + log_gamma(x + size) - log_factorial + x * (log_mean - log_total), derivatives


class NegativeBinomial(Family):
    """The negative binomial family, for counts that vary more than a Poisson's.

    Pass the class as ``emission`` to fit it. ``NegativeBinomial(mean, size)`` gives its parameters by hand, with one
    value per state. The variance is mean + mean^2 / size.
    """

    name = "negative-binomial"
    support = "count"
    kernels = FamilyKernels(negative_binomial.py_func)
    parameters = {"mean": "log", "size": "log"}

    def transforms(self, x: Floats) -> list[Floats]:
        return [log_factorials(x)]

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        mean = x.mean() + 0.01
        return mean, mean**2 / max(x.var() - mean, 0.2 * mean)

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        # A mass cannot collapse, so the floor that whole numbers have anyway, of half a step, asks for nothing.
        widest = location**2 / np.maximum(floor**2 - 0.25 - location, 1e-100)
        return {"mean": (SMALLEST_RATE, LARGEST_COUNT), "size": (SMALLEST_SIZE, np.clip(widest, 0.1, LARGEST_SIZE))}

    def mean(self, mean: Floats, size: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return mean

    def cdf(self, x: Floats, mean: Floats, size: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return special().betainc(size, x + 1, size / (size + mean))

    def sample(self, rng: np.random.Generator, mean: Floats, size: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return PoissonRate().sample(rng, rng.gamma(size, mean / size))
