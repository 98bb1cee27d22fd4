"""Regimes that often return, so that no single cut gains: the states that last in a plain switching autoregression."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.discovery.lasting.division import Division
from statewise.discovery.lasting.levels import LEAST_GAIN
from statewise.discovery.lasting.rhythm import period_of
from statewise.discovery.lasting.within import Nester, descent
from statewise.inference.applied import Applied
from statewise.inference.segments import Episodes

LASTING_STAY = 20  # rows
RECURRING = 2.5  # episodes per regime, which wandering does not give
MOST_STATES = 8
MOST_ASTRAY = 0.1  # the share of the rows in brief episodes, such as those after a jump. A waveform's phases have more
MOST_REPEATING = 0.6  # the correlation of a regime's rows with those one period on, past which it is a phase


def recurring(nester: Nester, least_rows: float, most_regimes: int) -> Division:
    """The search is rough, and may take two regimes for one. So it never rules out a further division."""
    data, stay = nester.trainer.data, max(least_rows, LASTING_STAY)
    none = Division(np.zeros(data.n_rows, np.int64), 0.0)
    sizes = descent(MOST_STATES, nester.trainer_of(np.ones(data.n_rows, bool)))
    fit = sizes.fits[size := sizes.best_size()]
    episodes = Episodes.of(Applied(fit.chain, fit.emission, data, nester.trainer.inputs).path, data.offsets)
    lasting = (episodes.lengths >= stay) & (episodes.typical_stays()[episodes.states] >= stay)
    if episodes.lengths[~lasting].sum() > MOST_ASTRAY * data.n_rows:
        return none
    found = Division(_filled(episodes, lasting), 0.0, refused=1.0)
    if not 1 < found.n_regimes <= most_regimes or found.recurrence < RECURRING:
        return none
    if any(period_of(1.0 * (found.labels == regime))[1] > MOST_REPEATING for regime in range(found.n_regimes)):
        return none
    lead = (sizes.score(size) - sizes.score(found.n_regimes - 1)) / LEAST_GAIN
    return found._replace(gain=lead, weakest=lead) if lead > 1 else none


def _filled(episodes: Episodes, lasting: np.ndarray) -> Integers:
    """By row. A brief episode is the beginning of the next one that lasts."""
    owners = pd.Series(episodes.states).where(lasting).bfill().ffill()
    return np.unique(owners, return_inverse=True)[1].repeat(episodes.lengths)
