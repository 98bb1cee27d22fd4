"""How far the stretches in neighbouring lanes overlap. Any margin whose seams hold is exact; a short one is faster."""

import math

# In rows. Most chains forget within the short ones. The long ones are far apart, since each failure costs a pass.
MARGINS = (8, 16, 32, 48, 96, *(192 * 4**power for power in range(16)))
LEAST = MARGINS[0]
FIRST = 32
CACHED = 768  # with more, the stretches outgrow the cache, and a pass takes up to twice as long
FIRST_PATIENCE = 4
WASTEFUL, COSTLY = 1.15, 2.0  # rows computed for each row of data


class Margin:
    """Widens when a seam fails. After some passes that hold it tries narrower, and waits longer after each failure."""

    def __init__(self) -> None:
        self.rows, self._patience, self._passes = FIRST, FIRST_PATIENCE, 0

    def failed(self) -> None:
        self._move(1)
        self._patience *= 4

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
            self._move(-1)

    def _move(self, places: int) -> None:
        self.rows = MARGINS[MARGINS.index(self.rows) + places]
        self._passes = 0
