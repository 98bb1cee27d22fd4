"""How far the stretches in neighbouring lanes overlap. Any margin whose seams hold is exact; a short one is faster."""

import math

# In rows. Most chains forget within the short ones. The long ones are far apart, since each failure costs a pass.
MARGINS = (8, 16, 32, 48, 96, *(192 * 4**power for power in range(16)))
LEAST_MARGIN = MARGINS[0]
FIRST_MARGIN = 32
CACHED = 768  # with a wider margin, the stretches outgrow the cache, and a pass takes up to twice as long
FIRST_PATIENCE = 4  # passes that must hold before a narrower margin is tried
# Padding is the rows computed for each row of data.
WASTEFUL_PADDING = 1.15  # beyond which margins below the first are worth a try
COSTLY_PADDING = 2.0  # beyond which a new model begins again at the first margin


class Margin:
    """The overlap in ``rows``, which widens when a seam fails.

    After some passes that hold it tries narrower, and waits longer after each failure.
    """

    def __init__(self) -> None:
        self.rows = FIRST_MARGIN
        self._patience = FIRST_PATIENCE
        self._passes = 0

    def failed(self) -> None:
        """Note a pass in which a seam broke."""
        self._move(1)
        self._patience *= 4

    def renew(self, padding: float) -> None:
        """Get ready for a new model, which may forget sooner. A wide margin costs more than a pass that fails."""
        if padding > COSTLY_PADDING and self.rows > FIRST_MARGIN:
            self.rows = FIRST_MARGIN
            self._patience = FIRST_PATIENCE
            self._passes = 0
        elif self.rows > CACHED:
            self._patience = FIRST_PATIENCE

    def steady_passes(self, padding: float) -> float:
        """How many more passes can hold before the one after which the margin narrows."""
        narrowest = LEAST_MARGIN if padding > WASTEFUL_PADDING else FIRST_MARGIN
        return self._patience - self._passes - 1 if self.rows > narrowest else math.inf

    def held(self, padding: float, passes: int) -> None:
        """Note passes in which all seams held."""
        self._passes += passes
        if self.steady_passes(padding) < 0:
            self._move(-1)

    def _move(self, places: int) -> None:
        self.rows = MARGINS[MARGINS.index(self.rows) + places]
        self._passes = 0
