"""Offsets by which each training sequence differs from the rest.

The offsets of one parameter are Gaussian around 0. The likelihood integrates them out by Laplace's approximation, so
they cost one parameter, their spread, however many sequences there are. The last axis of ``offsets`` and of their
posterior ``precisions`` is the sequence, and ``log_spreads`` lacks it.
"""

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats


def log_shrinkage(log_spreads: Floats, offsets: Floats, precisions: Floats) -> float:
    """What the log-likelihood at these offsets loses when they are integrated out."""
    variances = np.exp(2 * log_spreads)[..., None]
    return -float((offsets**2 / variances + np.log(variances * precisions)).sum()) / 2


def determined(log_spreads: Floats, precisions: Floats) -> Floats:
    """The share of each offset that the data decides, and not its prior."""
    return 1 - np.exp(-2 * log_spreads)[..., None] / precisions


def stepped_log_spreads(log_spreads: Floats, offsets: Floats, precisions: Floats, least: Any, stride: float) -> Floats:
    """MacKay's update: the offsets' sum of squares, over the number of them that the data determines."""
    count = np.maximum(determined(log_spreads, precisions).sum(axis=-1), 1e-9)
    wanted = np.log(np.maximum((offsets**2).sum(axis=-1) / count, least**2)) / 2
    return log_spreads + stride * np.clip(wanted - log_spreads, -1, 1)
