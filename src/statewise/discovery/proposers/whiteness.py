"""Whether a model has explained its data, so that only noise is left."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.rhythm import autocorrelations

LAGS = 20  # over which residuals should be uncorrelated
# The residuals' mean, beyond chance. Generated problems stay under 0.02, and most recordings pass 0.06.
MOST_WHITE_CORRELATION = 0.05
CHANCE_FACTOR = 3.0  # times the mean squared correlation of white noise, which that passes once in 100,000
WILD_RESIDUAL = 4.0  # standard deviations, at which a residual is clipped


def are_white(residuals: Floats) -> bool:
    """Whether neither these standardised residuals, (rows, columns), nor their sizes depend on those before."""
    for column in np.clip(residuals, -WILD_RESIDUAL, WILD_RESIDUAL).T:
        seen = column[~np.isnan(column)]
        if len(seen) <= LAGS:
            continue
        for series in seen, abs(seen):
            squares = autocorrelations(series - series.mean())[1 : LAGS + 1] ** 2
            if squares.mean() - CHANCE_FACTOR / len(seen) > MOST_WHITE_CORRELATION**2:
                return False
    return True
