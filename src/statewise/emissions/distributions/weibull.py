"""The Weibull distribution."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.vectors import at_most, exp, fill, where

LOG_SPREAD = np.pi / np.sqrt(6)  # the standard deviation of the logarithm, times the shape
_CROSS = np.euler_gamma - 1  # the information between the log-scale and the log-shape, over the shape


@FamilyKernels
def _weibull(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    log_x = row[1]
    shape = exp(linked[1])
    y = shape * (log_x - linked[0])
    power = exp(where(at_most(y, 300.0), y, 300.0))
    information = shape * shape, _CROSS * shape, fill(_CROSS**2 + LOG_SPREAD**2)
    return linked[1] - log_x + y - power, (shape * (power - 1.0), 1.0 + y - y * power, *information)


class Weibull(Family):
    """The Weibull family, for positive amounts such as speeds and lifetimes.

    Pass the class as ``emission`` to fit it. ``Weibull(scale, shape)`` gives its parameters by hand, with one value per
    state. A shape of 1 makes it exponential.
    """

    name = "weibull"
    support = "positive"
    parameters = {"scale": "log", "shape": "log"}
    kernels = _weibull

    def transforms(self, x: Floats) -> list[Floats]:
        return [np.log(x)]

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        shape = LOG_SPREAD / (np.log(x).std() + 1e-9)
        return np.exp(np.log(x).mean() + np.euler_gamma / shape), shape

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"shape": (0.05, LOG_SPREAD * np.maximum(location / floor, 1))}

    def mean(self, scale: Floats, shape: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return scale * special().gamma(1 + 1 / shape)

    def cdf(self, x: Floats, scale: Floats, shape: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return -np.expm1(-((x / scale) ** shape))

    def sample(self, rng: np.random.Generator, scale: Floats, shape: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return scale * rng.weibull(shape)
