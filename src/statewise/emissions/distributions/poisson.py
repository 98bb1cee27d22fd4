"""The Poisson distribution for one column, whose rate is shared, or varies with covariates or between sequences."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.domains import LARGEST_COUNT
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.vectors import exp

SMALLEST_RATE = 1e-10  # a state of zeros still gives other counts a finite score


@FamilyKernels
def _poisson(row: Any, linked: Any) -> Any:
    """The log-density, and its score and information by the log-rate. ``row`` is the count and its log-factorial."""
    rate = exp(linked[0])
    return row[0] * linked[0] - rate - row[1], (row[0] - rate, rate)


class PoissonRate(Family):
    """The Poisson family, by its rate."""

    name = "poisson"
    support = "count"
    parameters = {"rate": "log"}
    kernels = _poisson

    def transforms(self, x: Floats) -> list[Floats]:
        return [log_factorials(x)]

    def start(self, x: Floats) -> tuple[float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        return (x.mean() + 0.01,)

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"rate": (SMALLEST_RATE, LARGEST_COUNT)}

    def mean(self, rate: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return rate

    def cdf(self, x: Floats, rate: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return special().pdtr(x, rate)

    def sample(self, rng: np.random.Generator, rate: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return np.asarray(rng.poisson(np.minimum(rate, LARGEST_COUNT)), float)


def log_factorials(counts: Floats) -> Floats:
    """The logarithm of each count's factorial, and 0 for a missing count."""
    distinct, places = np.unique(np.nan_to_num(counts), return_inverse=True)
    return np.array([math.lgamma(count + 1) for count in distinct])[places].reshape(counts.shape)
