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
    """The log-density, and its score and information by the log-odds."""
    x, log_ways, trials = row
    p = logistic(linked[0])
    rest = logistic(0.0 - linked[0])
    return log_ways + x * linked[0] + trials * log(rest), (x - trials * p, trials * p * rest)


class Binomial(Family):
    """The binomial family, for counts of successes out of each row's known number of trials.

    Pass the class as ``emission`` to fit it. ``Binomial(p)`` gives the probability of success by hand, with one value
    per state.
    """

    name = "binomial"
    support = "count"
    kernels = _binomial
    parameters = {"p": "logit"}
    known = ("trials",)

    def transforms(self, x: Floats, trials: Floats) -> list[Floats]:
        """The logarithm of the number of ways to have ``x`` successes. Impossible counts raise an InputError."""
        impossible = (x > trials) | (trials % 1 > 0)
        if impossible.any():
            row = impossible.argmax()
            raise InputError(f"A binomial cannot have {x[row]:g} successes in {trials[row]:g} trials. See trials.")
        return [log_factorials(np.maximum(trials, 0)) - log_factorials(x) - log_factorials(trials - x)]

    def start(self, x: Floats, trials: Floats) -> tuple[float]:
        """Rough parameters for the values ``x``, from which a fit starts."""
        return ((x.sum() + 0.5) / (trials.sum() + 1),)

    def mean(self, p: Floats, trials: Floats) -> Floats:
        """The mean of the distribution with these parameters."""
        return trials * p

    def cdf(self, x: Floats, p: Floats, trials: Floats) -> Floats:
        """The probability of ``x`` or less."""
        return np.where(x >= trials, 1.0, special().betainc(trials - x, x + 1, 1 - p))

    def sample(self, rng: np.random.Generator, p: Floats, trials: Floats) -> Floats:
        """One draw for each entry of the parameters."""
        return np.asarray(rng.binomial(trials.astype(np.int64), p), float)
