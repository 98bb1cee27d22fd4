"""The binomial distribution: successes out of each row's number of trials."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.distributions.poisson import log_factorials
from statewise.emissions.family import Family, special
from statewise.errors import InputError
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.special import logistic
from statewise.kernels.vectors import log


@FamilyKernels
def _binomial(row: Any, linked: Any) -> Any:
    (x, log_ways, trials), p, rest = row, logistic(linked[0]), logistic(0.0 - linked[0])
    return log_ways + x * linked[0] + trials * log(rest), (x - trials * p, trials * p * rest)


class Binomial(Family):
    """``Binomial(p)``, with one value per state."""

    name, support, kernels = "binomial", "count", _binomial
    parameters, known = {"p": "logit"}, ("trials",)

    def transforms(self, x: Floats, trials: Floats) -> list[Floats]:
        if (impossible := (x > trials) | (trials % 1 > 0)).any():
            row = impossible.argmax()
            raise InputError(f"A binomial cannot have {x[row]:g} successes in {trials[row]:g} trials. See trials.")
        return [log_factorials(np.maximum(trials, 0)) - log_factorials(x) - log_factorials(trials - x)]

    def start(self, x: Floats, trials: Floats) -> tuple[float]:
        return ((x.sum() + 0.5) / (trials.sum() + 1),)

    def mean(self, p: Floats, trials: Floats) -> Floats:
        return trials * p

    def cdf(self, x: Floats, p: Floats, trials: Floats) -> Floats:
        return np.where(x >= trials, 1.0, special().betainc(trials - x, x + 1, 1 - p))

    def sample(self, rng: np.random.Generator, p: Floats, trials: Floats) -> Floats:
        return np.asarray(rng.binomial(trials.astype(np.int64), p), float)
