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

FEWEST_DF, MOST_DF = 1.05, 200.0  # below, there is no mean; above, it is a Gaussian


@FamilyKernels
def _student_t(row: Any, linked: Any) -> Any:
    mean, log_scale, log_df = linked
    df, inverse = exp(log_df), exp(0.0 - log_scale)
    half, z = 0.5 * df, (row[0] - mean) * inverse
    log_tail, pull = log(1.0 + z * z * (1.0 / df)), (df + 1.0) * z / (df + z * z)
    constant = log_gamma(half + 0.5) - log_gamma(half) - 0.5 * (log_df + math.log(math.pi)) - log_scale
    by_df = half * (digamma(half + 0.5) - digamma(half) - log_tail) + 0.5 * (pull * z - 1.0)
    ratio = df / ((df + 1.0) * (df + 3.0))
    df_information = half * half * (trigamma(half) - trigamma(half + 0.5)) - 0.5 * (df + 5.0) * ratio
    return constant - (half + 0.5) * log_tail, (
        *(pull * inverse, pull * z - 1.0, by_df),
        *((df + 1.0) / (df + 3.0) * inverse * inverse, fill(0.0), fill(0.0)),
        *(2.0 * df / (df + 3.0), -2.0 * ratio, df_information),
    )


class StudentT(Family):
    """``StudentT(mean, scale, df)``, with one value per state."""

    name, support, kernels = "student-t", "real", _student_t
    parameters = {"mean": "identity", "scale": "log", "df": "log"}

    def start(self, x: Floats) -> tuple[float, float, float]:
        centre = float(np.median(x))
        return centre, abs(x - centre).mean(), 6.0

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        return {"scale": (floor, np.inf), "df": (FEWEST_DF, MOST_DF)}

    def mean(self, mean: Floats, scale: Floats, df: Floats) -> Floats:
        return mean

    def cdf(self, x: Floats, mean: Floats, scale: Floats, df: Floats) -> Floats:
        return special().stdtr(df, (x - mean) / scale)

    def sample(self, rng: np.random.Generator, mean: Floats, scale: Floats, df: Floats) -> Floats:
        return mean + scale * rng.standard_t(df)
