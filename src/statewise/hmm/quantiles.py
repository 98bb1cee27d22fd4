"""Distribution functions and quantiles of each column, when the state is uncertain."""

from __future__ import annotations

import numpy as np

from statewise.emissions.base import Emission
from statewise.emissions.poisson import Poisson
from statewise.sequences import Floats

DEVIATIONS = 40  # no quantile that a double can name lies farther from every mean
HALVINGS = 70


def mixture_cdf(emission: Emission, weights: Floats, features: Floats) -> Floats:
    """(rows, columns), for ``weights`` (rows, emissions)."""
    return sum((weights[:, [j]] * emission._cdf(j, features) for j in range(len(emission))), np.zeros(1))


def mixture_quantile(emission: Emission, weights: Floats, probability: float) -> Floats:
    """By bisection. For counts, the smallest count whose distribution function reaches ``probability``."""
    counts = isinstance(emission, Poisson)
    plain, shape = emission._to_plain(), (-1, emission._n_columns)
    means = np.reshape(plain["rates" if counts else "means"], shape)
    reach = DEVIATIONS * np.sqrt(means + 1 if counts else np.reshape(emission.variances, shape))  # type: ignore[attr-defined]
    low, high = (
        np.tile(edge, (len(weights), 1)) for edge in ((means - reach).min(0), (means + reach).max(0))
    )
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        reached = mixture_cdf(emission, weights, middle) >= probability
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return np.floor(high) if counts else high
