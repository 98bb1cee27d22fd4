"""The von Mises distribution for angles in radians: the circle's Gaussian."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import LOG_TWO_PI, bessel, cos_sin
from statewise.kernels.vectors import exp, fill


@FamilyKernels
def _von_mises(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    _, cos_x, sin_x = row
    cos_mean, sin_mean = cos_sin(linked[0])
    kappa = exp(linked[1])
    cos = cos_x * cos_mean + sin_x * sin_mean
    sin = sin_x * cos_mean - cos_x * sin_mean
    log_i0, length = bessel(kappa)
    information = kappa * length, fill(0.0), kappa * (kappa * (1.0 - length * length) - length)
    return kappa * cos - (log_i0 + LOG_TWO_PI), (kappa * sin, kappa * (cos - length), *information)


class VonMises(Family):
    """The von Mises family, for angles: the circle's Gaussian.

    Pass the class as ``emission`` to fit it. ``VonMises(mean, concentration)`` gives its parameters by hand, with one
    value per state. The mean is in radians, and a larger concentration makes the peak narrower.
    """

    name = "von-mises"
    support = "circular"
    kernels = _von_mises
    parameters = {"mean": "angle", "concentration": "log"}

    def transforms(self, x: Floats) -> list[Floats]:
        return [np.cos(x), np.sin(x)]

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        resultant = np.exp(1j * x).mean()
        length = abs(resultant)
        return np.angle(resultant), 0.05 + length * (2 - length**2) / (1 + 1e-9 - length**2)

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"concentration": (1e-3, np.clip(1 / floor**2, 0.01, 1e7))}

    def mean(self, mean: Floats, concentration: Floats) -> np.ndarray:
        """The complex mean of exp(i x)."""
        return np.exp(1j * mean) * (special().i1e(concentration) / special().i0e(concentration))

    def cdf(self, x: Floats, mean: Floats, concentration: Floats) -> Floats:
        """The probability of an angle from -pi to ``x``."""
        from scipy.stats import vonmises  # slow to import, and training never needs it

        return vonmises.cdf(x - mean, concentration) - vonmises.cdf(-np.pi - mean, concentration)

    def sample(self, rng: np.random.Generator, mean: Floats, concentration: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return rng.vonmises(mean, concentration)
