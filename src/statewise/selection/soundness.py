"""Which of two fits of one size is better, when a high likelihood may be an accident."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import sums_by
from statewise.inference.baum_welch import Fit, Trainer
from statewise.selection.criteria import bic

FEW_ROWS_PER_PARAMETER = 6  # by convention, a state with fewer is small enough to collapse
NEAR_FLOOR = (12.0, 5.0, 2.0, 1.01)  # times the smallest standard deviation; each is about a nat narrower
LEAST_SHARE_OF_MIN_STAY = 0.5  # that each state's mean stay must reach


def merit(fit: Fit, trainer: Trainer) -> float:
    """The score by which fits of one size are compared: BIC, less what was won by `collapse`."""
    return bic(fit, trainer) - collapse(fit, trainer)


def collapse(fit: Fit, trainer: Trainer) -> float:
    """The nats that small states won by shrinking onto a few rows that happen to line up.

    Without them, such a fit loses to a sound one. A state that holds a wild value has gained far more, and stays.
    """
    chain = fit.chain
    emission = fit.emission
    scales = trainer.regularisation.scales
    rows = sums_by(chain.emits[chain.successors], fit.counts[:, : fit.n_states])
    small = rows < FEW_ROWS_PER_PARAMETER * emission.own_counts
    if not small.any():
        return 0.0
    # A floor that comes from rounding, or that was asked for, is an honest width.
    honest = trainer.has_wanted_floor | (scales.resolutions**2 / 4 >= scales.floors)
    nats = 0.0
    for factor in NEAR_FLOOR:
        narrow = emission.at_floor(scales._replace(floors=scales.floors * factor**2)) & ~honest
        won = float((rows * small) @ narrow.sum(axis=1))
        if not won:
            break
        nats += won
    return nats


def lasts(fit: Fit, trainer: Trainer) -> bool:
    """Whether the stays are about as long as ``min_stay`` asks. The data can outweigh the chain's reluctance."""
    if not trainer.settings.min_stay:
        return True
    steps = fit.chain.state_counts(fit.counts)[:-1]
    exits = steps.sum(axis=1) - steps.diagonal()
    return bool(np.all(fit.occupancy >= LEAST_SHARE_OF_MIN_STAY * trainer.settings.min_stay * exits))
