"""The Gaussian for one column, where a parameter is shared or varies between sequences."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import LOG_TWO_PI
from statewise.kernels.vectors import exp, fill


@FamilyKernels
def _normal(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    inverse = exp(0.0 - linked[1])
    z = (row[0] - linked[0]) * inverse
    derivatives = z * inverse, z * z - 1.0, inverse * inverse, fill(0.0), fill(2.0)
    return -0.5 * z * z - (linked[1] + 0.5 * LOG_TWO_PI), derivatives


class Normal(Family):
    """The Gaussian family, by its mean and standard deviation."""

    name = "gaussian"
    support = "real"
    parameters = {"mean": "identity", "sd": "log"}
    kernels = _normal

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        return x.mean(), x.std()

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"sd": (floor, np.inf)}

    def mean(self, mean: Floats, sd: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return mean

    def cdf(self, x: Floats, mean: Floats, sd: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return special().ndtr((x - mean) / sd)

    def sample(self, rng: np.random.Generator, mean: Floats, sd: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return rng.normal(mean, sd)
