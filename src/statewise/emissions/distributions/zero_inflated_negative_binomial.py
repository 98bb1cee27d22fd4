"""Negative binomial counts with surplus zeros."""

from __future__ import annotations

from typing import Any

from statewise.emissions.distributions.negative_binomial import NegativeBinomial, negative_binomial
from statewise.emissions.distributions.zero_inflated_poisson import SurplusZeros, inflated
from statewise.emissions.family import Family
from statewise.kernels.family_kernels import FamilyKernels


@FamilyKernels
def _zero_inflated_negative_binomial(row: Any, linked: Any) -> Any:
    ordinary, derivatives = negative_binomial(row, linked)
    log_density, counted, c = inflated(row[0], ordinary, linked[2])
    a, b = counted * derivatives[0], counted * derivatives[1]
    return log_density, (a, b, c, a * a, a * b, a * c, b * b, b * c, c * c)


class ZeroInflatedNegativeBinomial(SurplusZeros, Family):
    """``ZeroInflatedNegativeBinomial(mean, size, zeros)``. The mean is that of the counts without surplus zeros."""

    name, support, kernels = "zero-inflated-negative-binomial", "count", _zero_inflated_negative_binomial
    parameters, ordinary = {"mean": "log", "size": "log", "zeros": "logit"}, NegativeBinomial()
