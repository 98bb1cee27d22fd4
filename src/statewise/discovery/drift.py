"""A rival that no HMM expresses: one regime whose spread follows its recent values, as in GARCH(1, 1)."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.data.sequences import Sequences
from statewise.selection.criteria import bic_price

MEMORIES = (0.7, 0.8, 0.87, 0.92, 0.96)  # the weight of the last variance in the next; daily returns have about 0.9
VARIANCE_SHARES = np.array([0.4, 0.55, 0.7, 0.8, 0.9, 0.96])[:, None]  # of a variance that is not the long-run one
DEGREES = (6.0, 200.0)  # of freedom of the errors: the tails of returns, and all but Gaussian ones
N_DRIFT_PARAMETERS = 4  # a mean, a variance, a memory and a share


def drifting_spread_score(data: Sequences) -> float:
    """The rival's BIC at the best point of a grid, if all columns take both signs, as returns do. Otherwise -inf."""
    if not (np.fmin.reduce(data.values) < 0).all():
        return -math.inf
    return sum(_log_likelihood(x[~np.isnan(x)]) - N_DRIFT_PARAMETERS * bic_price(data.n_rows) for x in data.values.T)


def _log_likelihood(values: Floats) -> float:
    """One column's log-likelihood with Student's t errors, at the best memory, share and degrees of freedom."""
    spread = values.std() + 1e-100
    squares = ((values - values.mean()) / spread) ** 2
    best = -math.inf
    for memory in MEMORIES:
        recent = pd.Series(np.append(1.0, squares[:-1])).ewm(alpha=1 - memory, adjust=False).mean().to_numpy()
        for df in DEGREES:
            scales = (1 - VARIANCE_SHARES + VARIANCE_SHARES * recent) * (df - 2)
            constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(math.pi) / 2
            by_row = constant - np.log(scales) / 2 - (df + 1) / 2 * np.log1p(squares / scales)
            best = max(best, by_row.sum(axis=1).max())
    return float(best - len(values) * np.log(spread))
