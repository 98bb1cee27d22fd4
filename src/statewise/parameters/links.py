"""Links between a parameter's range and the real line, on which it is fitted and gets its interval."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats


class Link(NamedTuple):
    """A function from a parameter's range to the real line, and its inverse."""

    forward: Callable[[Any], Floats]
    inverse: Callable[[Any], Floats]
    limit: float  # of the linked value, either way, so that nothing overflows


def wrapped(angles: Any, turn: Any = 2 * np.pi) -> Floats:
    """The angles, brought into the half turn either side of 0. Where ``turn`` is NaN, a value is no angle and stays."""
    return angles - np.nan_to_num(turn * np.round(angles / turn))


LINKS = {
    "identity": Link(np.asarray, np.asarray, np.inf),
    "log": Link(np.log, np.exp, 235.0),
    "logit": Link(lambda p: np.log(p) - np.log1p(-p), lambda x: 1 / (1 + np.exp(-x)), 30.0),
    "angle": Link(np.asarray, wrapped, np.inf),
    "degrees": Link(np.asarray, lambda angles: wrapped(angles, 360.0), np.inf),
    "correlation": Link(np.arctanh, np.tanh, 15.0),
}


def log_shares(probabilities: Floats) -> Floats:
    """Free values for rows of probabilities. There is one too many in each row, so that none is special."""
    return np.log(np.maximum(probabilities, 1e-300))


def softmax(logs: Floats) -> Floats:
    """Rows of probabilities from their `log_shares`."""
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def softmax_gradient(counts: Floats, probabilities: Floats) -> Floats:
    """The gradient of sum(counts * log(probabilities)) by the `log_shares`."""
    return counts - probabilities * counts.sum(axis=-1, keepdims=True)
