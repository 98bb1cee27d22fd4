"""Which families could describe a column, and the way from several Gaussian states to one mixture."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import DEGREES, turn_of
from statewise.data.sequences import Sequences
from statewise.emissions.choices import Mixture, Spec
from statewise.emissions.combinators.product import Product
from statewise.emissions.distributions import DISTRIBUTIONS
from statewise.emissions.family import families
from statewise.emissions.gaussian.diagonal import DiagonalGaussian
from statewise.emissions.gaussian.mixture import GaussianMixture
from statewise.emissions.protocols import Emission

PLAIN, CORRELATED, SYMBOLS = "gaussian-diag", "gaussian-full", "categorical"
NEAR_THE_END = 0.056  # of a turn
MOST_CODES, ROWS_PER_CODE = 32, 20
LARGE_COUNT = 5  # from here on, a density at whole numbers is as good as a mass


def looks_circular(values: Floats) -> bool:
    """The values reach both ends of a turn, in radians or in degrees, and pass neither."""
    turn = turn_of(values)
    low, high = np.array([values.min(), values.max()]) / turn
    return (turn == DEGREES or not looks_like_counts(abs(values))) and any(
        -2e-5 <= low - first < NEAR_THE_END and -2e-5 <= first + 1 - high < NEAR_THE_END for first in (-0.5, 0)
    )


def looks_like_counts(values: Floats) -> bool:
    return bool(values.min() >= 0 and values.max() < 2**53 and not (values % 1).any())


def candidates(spec: Spec, column: Floats, is_text: bool, resolution: float, codes: bool) -> tuple[Spec, ...]:
    """The families to try where the user wrote ``spec``. The first is the plainest.

    With ``codes``, a few distinct whole numbers may be symbols.
    """
    values = column[~np.isnan(column)]
    if spec == "gaussian":
        return PLAIN, CORRELATED
    if spec != "auto":
        return (spec,)
    if is_text or np.isin(values, (values.min(), values.max())).all():
        return (SYMBOLS,)
    supports = _supports(values, resolution)
    built_in = [families()[name]() for name in DISTRIBUTIONS if name != "gaussian"]
    names = [family.name for family in built_in if family.support in supports and family.is_worth_trying(values)]
    are_codes = (
        codes and not (values % 1).any() and len(pd.unique(values)) <= min(MOST_CODES, len(values) / ROWS_PER_CODE)
    )
    return PLAIN, CORRELATED, *names, *[SYMBOLS] * are_codes


def plain_families(data: Sequences, asked: Mapping[str, Spec]) -> dict[str, Spec]:
    """For each column, the family that the user asked for, or else the simplest that suits its values."""
    chosen = {}
    for name, column, alphabet in zip(data.columns, data.values.T, data.alphabets, strict=True):
        values = column[~np.isnan(column)]
        if asked[name] != "auto":
            chosen[name] = PLAIN if asked[name] == "gaussian" else asked[name]
        elif alphabet is not None or len(np.unique(values)) == 2:
            chosen[name] = SYMBOLS
        elif looks_like_counts(values) and np.median(values) <= 2 * LARGE_COUNT:
            chosen[name] = "negative-binomial"
        else:
            chosen[name] = PLAIN
    return chosen


def _supports(values: Floats, resolution: float) -> set[str]:
    counts = looks_like_counts(values) and resolution <= 1
    holds = {
        "real": True,
        "count": counts,
        "positive": values.min() >= (LARGE_COUNT if counts else 0),
        "unit": values.min() >= 0 and 0.5 < values.max() <= 1,  # small amounts are under 1 only by their unit
        "circular": looks_circular(values),
    }
    return {support for support in holds if holds[support]}


def as_mixtures(specs: tuple[Spec, ...], groups: Integers) -> tuple[Spec, ...]:
    mixture = Mixture(int(np.bincount(groups).max()))
    return tuple(mixture if spec == PLAIN else spec for spec in specs)


def regrouped(gaussians: Emission, groups: Integers, occupancy: Floats, seeded: Emission) -> Emission:
    """``seeded``, with each state's components taken from the states of ``gaussians`` in its group."""
    if isinstance(seeded, Product) and isinstance(gaussians, Product):
        terms = [regrouped(old, groups, occupancy, new) for old, new in zip(gaussians.terms, seeded.terms, strict=True)]
        return seeded.with_parameters(np.hstack([term.parameters for term in terms]))
    if not isinstance(seeded, GaussianMixture) or not isinstance(gaussians, DiagonalGaussian):
        return seeded
    weights, means, variances = np.zeros(seeded.weights.shape), seeded.means, seeded.variances
    for state in range(len(seeded)):
        members = np.flatnonzero(groups == state)
        own = state, slice(len(members))
        weights[own], means[own], variances[own] = (
            occupancy[members] + 1e-9,
            gaussians.means[members],
            gaussians.variances[members],
        )
    return GaussianMixture(weights / weights.sum(axis=1, keepdims=True), means, variances)
