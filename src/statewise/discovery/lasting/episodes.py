"""A path as its runs of one state."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.data.inputs import ages

LASTING_STAY = 20  # rows
RECURRING = 2.5  # episodes per regime, which wandering does not give


class Episodes(NamedTuple):
    states: Integers
    lengths: Integers

    @classmethod
    def of(cls, path: Integers, offsets: Integers) -> Episodes:
        firsts = np.flatnonzero((np.diff(path, prepend=0) != 0) | (ages(offsets) == 0))
        return cls(path[firsts], np.diff(firsts, append=len(path)))

    def typical_stays(self) -> np.ndarray:
        """By state, the length of the episode that its median row lies in. It is infinite for a state without rows."""
        by_row = pd.Series(self.lengths.repeat(self.lengths)).groupby(self.states.repeat(self.lengths))
        return by_row.median().reindex(range(self.states.max() + 1), fill_value=np.inf).to_numpy()
