"""How far the stretches in neighbouring lanes overlap. Any margin whose seams hold is exact; a short one is faster."""

import math

LEAST, FIRST = 12, 48
CACHED = 768  # with more, the stretches outgrow the cache, and a pass takes up to twice as long
FIRST_PATIENCE = 4
WASTEFUL, COSTLY = 1.15, 2.0  # rows computed for each row of data


class Margin:
    """Widens when a seam fails. After some passes that hold it tries narrower, and waits longer after each failure."""

    def __init__(self) -> None:
        self.rows, self._patience, self._passes = FIRST, FIRST_PATIENCE, 0

    def failed(self) -> None:
        self.rows *= 2 if self.rows < FIRST else 4
        self._patience, self._passes = 4 * self._patience, 0

    def renew(self, padding: float) -> None:
        """A new model may forget sooner than the last, and a wide margin costs more than a pass that fails."""
        if padding > COSTLY and self.rows > FIRST:
            self.rows, self._patience, self._passes = FIRST, FIRST_PATIENCE, 0
        elif self.rows > CACHED:
            self._patience = FIRST_PATIENCE

    def steady_passes(self, padding: float) -> float:
        """How many more can hold before the one after which it narrows."""
        narrowest = LEAST if padding > WASTEFUL else FIRST
        return self._patience - self._passes - 1 if self.rows > narrowest else math.inf

    def held(self, padding: float, passes: int) -> None:
        self._passes += passes
        if self.steady_passes(padding) < 0:
            self.rows //= 2 if self.rows <= FIRST else 4
            self._passes = 0
