"""The beta distribution for proportions, by its mean and its precision: the sum of its two shapes."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import digamma, log_gamma, logistic, trigamma
from statewise.kernels.vectors import exp


@FamilyKernels
def _beta(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    _, log_x, log_one_minus_x = row
    precision = exp(linked[1])
    a = precision * logistic(linked[0])
    b = precision * logistic(0.0 - linked[0])
    by_a = log_x + (digamma(precision) - digamma(a))
    by_b = log_one_minus_x + (digamma(precision) - digamma(b))
    slope = a * b / precision
    curvature_a = trigamma(a)
    curvature_b = trigamma(b)
    constant = log_gamma(precision) - log_gamma(a) - log_gamma(b)
    log_density = constant + (a - 1.0) * log_x + (b - 1.0) * log_one_minus_x
    scores = slope * (by_a - by_b), a * by_a + b * by_b
    information = (
        slope * slope * (curvature_a + curvature_b),
        slope * (a * curvature_a - b * curvature_b),
        a * a * curvature_a + b * b * curvature_b - precision * precision * trigamma(precision),
    )
    return log_density, (*scores, *information)


class Beta(Family):
    """The beta family, for proportions between 0 and 1.

    Pass the class as ``emission`` to fit it. ``Beta(mean, precision)`` gives its parameters by hand, with one value per
    state. The precision is the sum of the two shapes.
    """

    name = "beta"
    support = "unit"
    parameters = {"mean": "logit", "precision": "log"}
    kernels = _beta

    def transforms(self, x: Floats) -> list[Floats]:
        """The logarithms of ``x`` and of 1 - ``x``."""
        return [np.log(x), np.log1p(-x)]

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        return x.mean(), max(x.mean() * (1 - x.mean()) / (x.var() + 1e-30) - 1, 0.1)

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"precision": (1e-3, np.clip(location * (1 - location) / floor**2, 2, 1e10))}

    def mean(self, mean: Floats, precision: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return mean

    def cdf(self, x: Floats, mean: Floats, precision: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return special().betainc(mean * precision, (1 - mean) * precision, x)

    def sample(self, rng: np.random.Generator, mean: Floats, precision: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return rng.beta(mean * precision, (1 - mean) * precision)
