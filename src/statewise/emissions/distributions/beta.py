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
    (_, log_x, log_rest), precision = row, exp(linked[1])
    a, b = precision * logistic(linked[0]), precision * logistic(0.0 - linked[0])
    by_a, by_b = log_x + (digamma(precision) - digamma(a)), log_rest + (digamma(precision) - digamma(b))
    slope, bend_a, bend_b = a * b / precision, trigamma(a), trigamma(b)
    constant = log_gamma(precision) - log_gamma(a) - log_gamma(b)
    return constant + (a - 1.0) * log_x + (b - 1.0) * log_rest, (
        *(slope * (by_a - by_b), a * by_a + b * by_b),
        *(slope * slope * (bend_a + bend_b), slope * (a * bend_a - b * bend_b)),
        a * a * bend_a + b * b * bend_b - precision * precision * trigamma(precision),
    )


class Beta(Family):
    """``Beta(mean, precision)``, with one value per state."""

    name, support, parameters, kernels = "beta", "unit", {"mean": "logit", "precision": "log"}, _beta

    def transforms(self, x: Floats) -> list[Floats]:
        return [np.log(x), np.log1p(-x)]

    def start(self, x: Floats) -> tuple[float, float]:
        return x.mean(), max(x.mean() * (1 - x.mean()) / (x.var() + 1e-30) - 1, 0.1)

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"precision": (1e-3, np.clip(location * (1 - location) / floor**2, 2, 1e10))}

    def mean(self, mean: Floats, precision: Floats) -> Floats:
        return mean

    def cdf(self, x: Floats, mean: Floats, precision: Floats) -> Floats:
        return special().betainc(mean * precision, (1 - mean) * precision, x)

    def sample(self, rng: np.random.Generator, mean: Floats, precision: Floats) -> Floats:
        return rng.beta(mean * precision, (1 - mean) * precision)
