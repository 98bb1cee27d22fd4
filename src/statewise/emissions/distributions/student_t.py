"""Student's t: a bell with heavy tails."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.family import Bounds, Family, special
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import digamma, log_gamma, trigamma
from statewise.kernels.vectors import exp, fill, log

FEWEST_DF = 1.05  # degrees of freedom; at 1 there is no mean
MOST_DF = 200.0  # here it is as good as a Gaussian


@FamilyKernels
def _student_t(row: Any, linked: Any) -> Any:
    """The log-density, and its scores and information by the linked parameters."""
    mean, log_scale, log_df = linked
    df = exp(log_df)
    inverse = exp(0.0 - log_scale)
    half = 0.5 * df
    z = (row[0] - mean) * inverse
    log_tail = log(1.0 + z * z * (1.0 / df))
    pull = (df + 1.0) * z / (df + z * z)
    constant = log_gamma(half + 0.5) - log_gamma(half) - 0.5 * (log_df + math.log(math.pi)) - log_scale
    by_df = half * (digamma(half + 0.5) - digamma(half) - log_tail) + 0.5 * (pull * z - 1.0)
    ratio = df / ((df + 1.0) * (df + 3.0))
    df_information = half * half * (trigamma(half) - trigamma(half + 0.5)) - 0.5 * (df + 5.0) * ratio
    log_density = constant - (half + 0.5) * log_tail
    scores = pull * inverse, pull * z - 1.0, by_df
    with_mean = (df + 1.0) / (df + 3.0) * inverse * inverse, fill(0.0), fill(0.0)
    with_scale = 2.0 * df / (df + 3.0), -2.0 * ratio
    return log_density, (*scores, *with_mean, *with_scale, df_information)


class StudentT(Family):
    """Student's t family, for values with heavier tails than a Gaussian's.

    Pass the class as ``emission`` to fit it. ``StudentT(mean, scale, df)`` gives its parameters by hand, with one value
    per state. Fewer degrees of freedom, ``df``, make the tails heavier.
    """

    name = "student-t"
    support = "real"
    kernels = _student_t
    parameters = {"mean": "identity", "scale": "log", "df": "log"}

    def start(self, x: Floats) -> tuple[float, float, float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        centre = float(np.median(x))
        return centre, abs(x - centre).mean(), 6.0

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"scale": (floor, np.inf), "df": (FEWEST_DF, MOST_DF)}

    def mean(self, mean: Floats, scale: Floats, df: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return mean

    def cdf(self, x: Floats, mean: Floats, scale: Floats, df: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return special().stdtr(df, (x - mean) / scale)

    def sample(self, rng: np.random.Generator, mean: Floats, scale: Floats, df: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return mean + scale * rng.standard_t(df)
