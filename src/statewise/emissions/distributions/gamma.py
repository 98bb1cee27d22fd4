"""The gamma distribution, by its mean and standard deviation. Covariates stretch both alike."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import digamma, log_gamma, trigamma
from statewise.kernels.vectors import exp


@FamilyKernels
def _gamma(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    x, log_x, _ = row
    log_mean, log_sd, _ = linked
    log_shape = 2.0 * (log_mean - log_sd)
    shape = exp(log_shape)
    ratio = x * exp(0.0 - log_mean)
    excess = log_x - ratio + (log_shape - log_mean)
    by_shape = 2.0 * shape * (excess + (1.0 - digamma(shape)))
    information = 4.0 * shape * (shape * trigamma(shape) - 1.0)
    scores = shape * (ratio - 1.0) + by_shape, 0.0 - by_shape
    triangle = shape + information, 0.0 - information, information
    return shape * excess - log_x - log_gamma(shape), (*scores, *triangle)


class Gamma(Family):
    """The gamma family, for positive amounts.

    Pass the class as ``emission`` to fit it. ``Gamma(mean, sd)`` gives its mean and standard deviation by hand, with
    one value per state.
    """

    name = "gamma"
    support = "positive"
    parameters = {"mean": "log", "sd": "log"}
    kernels = _gamma
    stretched = ("sd",)

    def transforms(self, x: Floats) -> list[Floats]:
        return [np.log(x)]

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        return x.mean(), x.std()

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"sd": (np.maximum(floor, 1e-6 * location), np.inf)}

    def mean(self, mean: Floats, sd: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return mean

    def cdf(self, x: Floats, mean: Floats, sd: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return special().gammainc((mean / sd) ** 2, x * mean / sd**2)

    def sample(self, rng: np.random.Generator, mean: Floats, sd: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return rng.gamma((mean / sd) ** 2, sd**2 / mean)
