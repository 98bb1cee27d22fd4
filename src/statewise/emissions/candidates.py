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

PLAIN = "gaussian-diag"
CORRELATED = "gaussian-full"
SYMBOLS = "categorical"
NEAR_THE_END = 0.056  # of a turn, or about 20 degrees: angles come at least this near to both ends of their range
PAST_THE_END = 2e-5  # of a turn, by which a rounded angle may pass an end
# By convention, whole numbers may be codes for symbols if they have few distinct values and many rows for each.
MOST_CODES = 32
FEWEST_ROWS_PER_CODE = 20
LARGE_COUNT = 5  # from here on, a density at whole numbers is as good as a mass


def looks_circular(values: Floats) -> bool:
    """Whether the values reach both ends of a turn, in radians or in degrees, and pass neither."""
    turn = turn_of(values)
    if turn != DEGREES and looks_like_counts(abs(values)):
        return False
    low, high = np.array([values.min(), values.max()]) / turn
    for start in (-0.5, 0):  # a range is centred on 0, or begins there
        if -PAST_THE_END <= low - start < NEAR_THE_END and -PAST_THE_END <= start + 1 - high < NEAR_THE_END:
            return True
    return False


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
    if codes and _looks_like_codes(values):
        names.append(SYMBOLS)
    return PLAIN, CORRELATED, *names


def _looks_like_codes(values: Floats) -> bool:
    """Whether the values are a few distinct whole numbers, which may stand for symbols."""
    if (values % 1).any():
        return False
    return len(pd.unique(values)) <= min(MOST_CODES, len(values) / FEWEST_ROWS_PER_CODE)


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
    """The supports whose families could describe these values."""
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
    """``specs``, with each diagonal Gaussian as a mixture that has a component for each state of the largest group."""
    mixture = Mixture(int(np.bincount(groups).max()))
    return tuple(mixture if spec == PLAIN else spec for spec in specs)


def regrouped(gaussians: Emission, groups: Integers, occupancy: Floats, seeded: Emission) -> Emission:
    """A copy of ``seeded`` in which each state's components are the states of ``gaussians`` in its group."""
    if isinstance(seeded, Product) and isinstance(gaussians, Product):
        terms = [regrouped(old, groups, occupancy, new) for old, new in zip(gaussians.terms, seeded.terms, strict=True)]
        return seeded.with_parameters(np.hstack([term.parameters for term in terms]))
    if not isinstance(seeded, GaussianMixture) or not isinstance(gaussians, DiagonalGaussian):
        return seeded
    weights = np.zeros(seeded.weights.shape)
    means = seeded.means
    variances = seeded.variances
    for state in range(len(seeded)):
        members = np.flatnonzero(groups == state)
        weights[state, : len(members)] = occupancy[members] + 1e-9
        means[state, : len(members)] = gaussians.means[members]
        variances[state, : len(members)] = gaussians.variances[members]
    return GaussianMixture(weights / weights.sum(axis=1, keepdims=True), means, variances)
