"""SQUAREM (Varadhan & Roland 2008): from three iterates of a slow EM, a leap along the path that they begin."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.free_values import FreeValues
from statewise.transitions.chain import Chain

FADED = -12.0  # the logarithm of a probability that is on its way to 0, and would set the pace for all else
FARTHEST = 2.0  # units that one value may move in a leap


class Leaps:
    def __init__(self) -> None:
        self._trail: list[Floats] = []
        self._longest = 4.0

    def after(self, chain: Chain, emission: Emission) -> tuple[Chain, Emission] | None:
        """Told each iterate. After every third, it proposes a model of its own."""
        free = FreeValues(chain, emission)
        self._trail.append(free.centre)
        if len(self._trail) < 3:
            return None
        (first, second, third), self._trail = self._trail, []
        step, bend = (second - first) / free.units, (third - 2 * second + first) / free.units
        counts = (third > FADED) | (free.units != 1)
        length = np.clip(np.linalg.norm(step[counts]) / (np.linalg.norm(bend[counts]) + 1e-300), 1, self._longest)
        move = np.clip(2 * (length - 1) * step + (length**2 - 1) * bend, -FARTHEST, FARTHEST)
        try:
            ahead = free.at(third + move * counts * free.units)
        except InputError:  # a covariance that is not positive definite
            return None
        return ahead[0].copy(), ahead[1].copy()

    def went(self, well: bool) -> None:
        self._longest = self._longest * 2 if well else max(self._longest / 4, 1.0)
