"""Negative binomial counts with surplus zeros."""

from __future__ import annotations

from typing import Any

from statewise.emissions.distributions.negative_binomial import NegativeBinomial, negative_binomial
from statewise.emissions.distributions.zero_inflated_poisson import SurplusZeros, inflated
from statewise.emissions.family import Family
from statewise.kernels.family_kernels import FamilyKernels


@FamilyKernels
def _zero_inflated_negative_binomial(row: Any, linked: Any) -> Any:
    """The log-density, its scores by the linked parameters, and their products in place of the information."""
    ordinary, derivatives = negative_binomial(row, linked)
    log_density, counted, c = inflated(row[0], ordinary, linked[2])
    a = counted * derivatives[0]
    b = counted * derivatives[1]
    return log_density, (a, b, c, a * a, a * b, a * c, b * b, b * c, c * c)


class ZeroInflatedNegativeBinomial(SurplusZeros, Family):
    """The family of negative binomial counts with surplus zeros.

    Pass the class as ``emission`` to fit it. ``ZeroInflatedNegativeBinomial(mean, size, zeros)`` gives its parameters
    by hand, with one value per state. ``zeros`` is the share of surplus zeros, and the mean and size are those of the
    other counts.
    """

    name = "zero-inflated-negative-binomial"
    support = "count"
    kernels = _zero_inflated_negative_binomial
    parameters = {"mean": "log", "size": "log", "zeros": "logit"}
    ordinary = NegativeBinomial()
