"""Episodes: the runs of one state in a path."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Integers
from statewise.data.inputs import ages
from statewise.inference.applied import Applied

FEWEST_ENDINGS = 5  # with fewer, a rare state may come last by chance


class Episodes(NamedTuple):
    """The runs of one state on the most probable path, by packed row."""

    firsts: Integers
    lasts: Integers
    states: Integers
    sequences: Integers

    @classmethod
    def of(cls, path: Integers, offsets: Integers) -> Episodes:
        """The episodes of a path. None spans two sequences."""
        firsts = np.union1d(np.flatnonzero(np.diff(path)) + 1, offsets[:-1])
        lasts = np.append(firsts[1:], len(path)) - 1
        return cls(firsts, lasts, path[firsts], np.searchsorted(offsets, firsts, side="right") - 1)

    @property
    def lengths(self) -> Integers:
        return self.lasts - self.firsts + 1

    def take(self, chosen: np.ndarray) -> Episodes:
        return Episodes(*(part[chosen] for part in self))

    def never_left(self, n_states: int) -> np.ndarray:
        """Whether each state is entered often, and then always lasts to the end of its sequence."""
        is_change = np.diff(self.sequences) == 0
        exits = np.bincount(self.states[:-1][is_change], minlength=n_states)
        entries = np.bincount(self.states[1:][is_change], minlength=n_states)
        return np.asarray((exits == 0) & (entries >= FEWEST_ENDINGS))

    def typical_stays(self) -> np.ndarray:
        """By state, the length of the episode that its median row lies in. It is infinite for a state without rows."""
        stays = np.full(self.states.max() + 1, np.inf)
        for state in np.unique(self.states):
            lengths = np.sort(self.lengths[self.states == state])
            by_row = lengths.repeat(lengths)
            stays[state] = (by_row[(len(by_row) - 1) // 2] + by_row[len(by_row) // 2]) / 2
        return stays


def segments(applied: Applied, labels: np.ndarray) -> pd.DataFrame:
    """A table of the most probable path's episodes. ``labels`` is what to call each state."""
    data = applied.data
    path = applied.path
    probabilities = applied.by_state(applied.posteriors)
    episodes = Episodes.of(path, data.offsets)
    firsts, lasts, states, sequences = episodes
    lengths = episodes.lengths
    times = ages(data.offsets) if data.times is None else data.times
    names = np.array(data.names, object) if data.names else np.arange(len(data))
    return pd.DataFrame(
        {
            "sequence": names[sequences],
            "state": labels[states],
            "start": times[firsts],
            "end": times[lasts],
            "length": lengths,
            "probability": np.add.reduceat(probabilities[np.arange(len(path)), path], firsts) / lengths,
        }
    )
