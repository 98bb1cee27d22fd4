"""The wrapped Cauchy distribution for angles in radians: a sharper peak than von Mises, and heavier tails."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import LOG_TWO_PI, cos_sin, logistic
from statewise.kernels.vectors import fill, log


@FamilyKernels
def _wrapped_cauchy(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    _, cos_x, sin_x = row
    cos_mean, sin_mean = cos_sin(linked[0])
    rho = logistic(linked[1])
    rest = logistic(0.0 - linked[1])
    # The squared chord between the two directions, which keeps its precision where they nearly agree.
    chord = (cos_x - cos_mean) * (cos_x - cos_mean) + (sin_x - sin_mean) * (sin_x - sin_mean)
    inverse = 1.0 / (rest * rest + rho * chord)
    ratio = rho / (1.0 + rho)
    by_mean = 2.0 * rho * (sin_x * cos_mean - cos_x * sin_mean) * inverse
    by_rho = rho * (rest * (2.0 * rest - chord) * inverse - 2.0 * ratio)
    information = 2.0 * ratio * ratio / (rest * rest), fill(0.0), 2.0 * ratio * ratio
    return log(rest * (1.0 + rho) * inverse) - LOG_TWO_PI, (by_mean, by_rho, *information)


class WrappedCauchy(Family):
    """The wrapped Cauchy family, for angles with a sharper peak and heavier tails than von Mises has.

    Pass the class as ``emission`` to fit it. ``WrappedCauchy(mean, concentration)`` gives its parameters by hand, with
    one value per state. The mean is in radians, and the concentration lies between 0 and 1.
    """

    name = "wrapped-cauchy"
    support = "circular"
    kernels = _wrapped_cauchy
    parameters = {"mean": "angle", "concentration": "logit"}

    def transforms(self, x: Floats) -> list[Floats]:
        return [np.cos(x), np.sin(x)]

    def start(self, x: Floats) -> tuple[float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        resultant = np.exp(1j * x).mean()
        return np.angle(resultant), np.clip(abs(resultant), 0.02, 0.98)

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"concentration": (1e-3, np.exp(-np.clip(floor, 1e-6, 4)))}

    def mean(self, mean: Floats, concentration: Floats) -> np.ndarray:
        """The complex mean of exp(i x)."""
        return concentration * np.exp(1j * mean)

    def cdf(self, x: Floats, mean: Floats, concentration: Floats) -> Floats:
        """The probability of an angle from -pi to ``x``."""

        def swept(angle: Any) -> Floats:
            return angle / 2 - np.angle(1 - concentration * np.exp(1j * (angle - mean)))

        return (swept(x) - swept(-np.pi)) / np.pi

    def sample(self, rng: np.random.Generator, mean: Floats, concentration: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return mean - np.log(concentration) * rng.standard_cauchy(np.shape(mean))
