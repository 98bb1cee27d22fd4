"""Regimes that often return, so that no single cut gains: the states that last in a plain switching autoregression."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.discovery.lasting.division import Division
from statewise.discovery.lasting.episodes import LASTING_STAY, RECURRING, Episodes
from statewise.discovery.lasting.levels import LEAST_GAIN
from statewise.discovery.lasting.rhythm import period_of
from statewise.discovery.lasting.within import Nester, descent
from statewise.inference.applied import Applied

MOST_STATES = (8, 24)  # the second is tried where the first are all taken
MOST_ASTRAY = 0.1  # the share of the rows in brief episodes, such as those after a jump. A waveform's phases have more
CYCLIC = 0.6  # the correlation of a regime's rows with those one period on, past which it is a phase


def recurring(nester: Nester, least_rows: float, most_regimes: int) -> Division:
    data, stay = nester.trainer.data, max(least_rows, LASTING_STAY)
    trainer, none = nester.trainer_of(np.ones(data.n_rows, bool)), Division(np.zeros(data.n_rows, np.int64), 0.0)
    for most in MOST_STATES:
        sizes = descent(most, trainer)
        fit = sizes.fits[size := sizes.best_size()]
        episodes = Episodes.of(Applied(fit.chain, fit.emission, data, nester.trainer.inputs).path, data.offsets)
        lasting = (episodes.lengths >= stay) & (episodes.typical_stays()[episodes.states] >= stay)
        if (astray := episodes.lengths[~lasting].sum() / data.n_rows) > MOST_ASTRAY:
            return none
        if size < most:
            break
    found = Division(_filled(episodes, lasting), 0.0, refused=astray / MOST_ASTRAY)
    if not 1 < found.n_regimes <= most_regimes or found.recurrence < RECURRING:
        return none
    if any(period_of(1.0 * (found.labels == regime))[1] > CYCLIC for regime in range(found.n_regimes)):
        return none
    lead = (sizes.score(size) - sizes.score(found.n_regimes - 1)) / LEAST_GAIN
    return found._replace(gain=lead, weakest=lead) if lead > 1 else none


def _filled(episodes: Episodes, lasting: np.ndarray) -> Integers:
    """By row. A brief episode is the beginning of the next one that lasts."""
    owners = pd.Series(episodes.states).where(lasting).bfill().ffill()
    return np.unique(owners, return_inverse=True)[1].repeat(episodes.lengths)
