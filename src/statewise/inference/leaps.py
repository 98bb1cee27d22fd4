"""SQUAREM (Varadhan & Roland 2008): from three iterates of a slow EM, a leap along the path that they begin."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.free_values import FreeValues
from statewise.transitions.chain import Chain

FADED = -12.0  # the logarithm of a probability that is on its way to 0, and would set the pace for all else
FARTHEST_MOVE = 2.0  # units that one value may move in a leap


class Leaps:
    """Proposes leaps for one fit. It allows longer ones after a success, and shorter ones after a failure."""

    def __init__(self) -> None:
        self._iterates: list[Floats] = []
        self._longest = 4.0

    def after(self, chain: Chain, emission: Emission) -> tuple[Chain, Emission] | None:
        """Note an iterate. After every third, returns the model to leap to, and otherwise None."""
        free = FreeValues(chain, emission)
        self._iterates.append(free.centre)
        if len(self._iterates) < 3:
            return None
        first, second, third = self._iterates
        self._iterates = []
        step = (second - first) / free.units
        bend = (third - 2 * second + first) / free.units
        is_moving = (third > FADED) | (free.units != 1)
        wanted = np.linalg.norm(step[is_moving]) / (np.linalg.norm(bend[is_moving]) + 1e-300)
        length = np.clip(wanted, 1, self._longest)
        move = np.clip(2 * (length - 1) * step + (length**2 - 1) * bend, -FARTHEST_MOVE, FARTHEST_MOVE)
        try:
            ahead = free.at(third + move * is_moving * free.units)
        except InputError:  # a covariance that is not positive definite
            return None
        return ahead[0].copy(), ahead[1].copy()

    def went(self, well: bool) -> None:
        """Note how the last leap went, which sets the limit for the next."""
        self._longest = self._longest * 2 if well else max(self._longest / 4, 1.0)
