"""What keeps an M-step from degenerate parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from statewise.data.scales import Scales

EMPTY = 1e-12  # a state with less weight keeps its parameters


class Regularisation(NamedTuple):
    """The floors, the prior and the limits that an M-step keeps to."""

    scales: Scales
    smoothing: float  # the strength of the prior, as pseudo-counts
    min_stay: float = 0.0  # the least expected length of a stay in a state, in rows
    stride: float = 1.0  # the share that is taken of a step that could overshoot


def scales_of(scales: Scales, columns: Sequence[int]) -> Scales:
    """The scales of these columns alone."""
    return Scales(*(scale.take(columns) for scale in scales))
