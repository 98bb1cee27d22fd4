"""Confidence intervals, 95% unless they say otherwise, for differences between two methods that saw the same data."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from statewise.basics.arrays import Floats

MIN_PAIRS = 5  # with fewer, equal values by chance would pass for certainty
_UPPER = 0.975  # the quantile at the upper end of a 95% interval
_Z = float(ndtri(_UPPER))
_ROUNDING = 1e-12


class Interval(NamedTuple):
    estimate: float
    low: float = np.nan
    high: float = np.nan


def mean_difference(first: ArrayLike, second: ArrayLike) -> Interval:
    """Student's t interval for the mean of `first - second`."""
    differences = np.subtract(first, second, dtype=float)
    count = len(differences)
    mean = differences.mean()
    if count < MIN_PAIRS:
        return Interval(mean)
    half = stdtrit(count - 1, _UPPER) * differences.std(ddof=1) / np.sqrt(count)
    return Interval(mean, mean - half, mean + half)


def share_difference(first: ArrayLike, second: ArrayLike) -> Interval:
    """The difference of paired yes-or-no outcomes: Wald's interval after adding half a pair to each cell."""
    differences = np.subtract(first, second, dtype=float)
    if len(differences) < MIN_PAIRS:
        return Interval(differences.mean())
    count = len(differences) + 2
    wins = (differences > 0).sum() + 0.5
    losses = (differences < 0).sum() + 0.5
    centre = (wins - losses) / count
    half = _Z * np.sqrt(wins + losses - (wins - losses) ** 2 / count) / count
    return Interval(differences.mean(), max(centre - half, -1), min(centre + half, 1))


def share_interval(share: Any, count: Any) -> tuple[Any, Any]:
    """Wilson's interval for a share of `count` trials."""
    weight = _Z**2 / count
    half = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (share + weight / 2 - half) / (1 + weight), (share + weight / 2 + half) / (1 + weight)


class Estimate(NamedTuple):
    """An effect with its uncertainty, in a form that independent ones can be averaged in."""

    value: float
    variance: float
    freedom: float  # the degrees of freedom of the variance
    pairs: int

    def interval(self, level: float) -> Interval:
        """Student's t interval at this level. With too few pairs it has no ends."""
        if self.pairs < MIN_PAIRS:
            return Interval(self.value)
        half = stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(self.variance)
        return Interval(self.value, self.value - half, self.value + half)


def jackknifed(effect: Callable[[Floats, Floats], Floats], first: Floats, second: Floats) -> Estimate:
    """An effect with its jackknife variance. For a mean difference, this gives the paired t interval.

    `effect` must be computed along the last axis.
    """
    count = len(first)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # too few pairs give NaN
        others = np.nonzero(~np.eye(count, dtype=bool))[1].reshape(count, count - 1)
        variance = (count - 1) * effect(first[others], second[others]).var()
        return Estimate(float(effect(first, second)), variance, count - 1, count)


def paired_spread(first: Floats, second: Floats, scale: float = 1) -> Estimate:
    """The difference of standard deviations, as that of the variances over the sum of the two.

    A jackknife of the deviations themselves would take two bad runs of one method for proof that it is less steady.
    """

    def of_variances(one: Floats, other: Floats) -> Floats:
        return one.var(axis=-1, ddof=1) - other.var(axis=-1, ddof=1)

    estimate = jackknifed(of_variances, first, second)
    total = first.std(ddof=1) + second.std(ddof=1) if len(first) > 1 else np.nan
    factor = scale / total if total > _ROUNDING else 0.0
    return estimate._replace(value=factor * estimate.value, variance=factor**2 * estimate.variance)


def paired_share(first: Floats, second: Floats, scale: float = 1) -> Estimate:
    """The difference of yes-or-no outcomes, with `share_difference`'s variance, which is never zero."""
    count = len(first) + 2
    wins = (first > second).sum() + 0.5
    losses = (first < second).sum() + 0.5
    variance = (wins + losses - (wins - losses) ** 2 / count) / count**2
    return Estimate(scale * (first - second).mean(), scale**2 * variance, len(first) - 1, len(first))


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """The plain mean of independent estimates, with Welch and Satterthwaite's degrees of freedom."""
    values, variances, freedoms, pairs = np.array(estimates).T
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum() if variances.sum() > 0 else freedoms.sum()
    return Estimate(values.mean(), variances.sum() / len(values) ** 2, freedom, int(pairs.sum()))
