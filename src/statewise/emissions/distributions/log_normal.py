"""The log-normal distribution, by its median and the standard deviation of its logarithm."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import LOG_TWO_PI
from statewise.kernels.vectors import exp, fill


@FamilyKernels
def _log_normal(row: Any, linked: Any) -> Any:
    """The log-density and its derivatives by the linked parameters, which are log(median) and log(sigma).

    ``row`` holds x and log(x). The derivatives are the two scores, then the upper triangle of the information.
    """
    log_x = row[1]
    inverse_sigma = exp(0.0 - linked[1])
    z = (log_x - linked[0]) * inverse_sigma
    derivatives = z * inverse_sigma, z * z - 1.0, inverse_sigma * inverse_sigma, fill(0.0), fill(2.0)
    return -0.5 * z * z - log_x - (linked[1] + 0.5 * LOG_TWO_PI), derivatives


class LogNormal(Family):
    """The log-normal family, for positive amounts whose logarithm is Gaussian.

    Pass the class as ``emission`` to fit it. ``LogNormal(median, sigma)`` gives its parameters by hand, with one value
    per state. ``sigma`` is the standard deviation of the logarithm.
    """

    name = "log-normal"
    support = "positive"
    parameters = {"median": "log", "sigma": "log"}
    kernels = _log_normal

    def transforms(self, x: Floats) -> list[Floats]:
        """The logarithm of the values, which is computed once for the kernel."""
        return [np.log(x)]

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        return np.exp(np.log(x).mean()), np.log(x).std()

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        """The range of ``sigma``. Its least value is the floor of the spread as a share of the location, up to 1."""
        return {"sigma": (np.minimum(floor / location, 1), np.inf)}

    def mean(self, median: Floats, sigma: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return median * np.exp(sigma**2 / 2)

    def cdf(self, x: Floats, median: Floats, sigma: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return special().ndtr(np.log(x / median) / sigma)

    def sample(self, rng: np.random.Generator, median: Floats, sigma: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return rng.lognormal(np.log(median), sigma)
