"""Which of two fits of one size is better, when a high likelihood may be an accident."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import sums_by
from statewise.inference.baum_welch import Fit, Trainer
from statewise.selection.criteria import bic

FEW_ROWS_PER_PARAMETER = 6
NEAR_FLOOR = (12.0, 5.0, 2.0, 1.01)  # times the smallest standard deviation; each is about a nat narrower
SHORT = 0.5  # of min_stay


def merit(fit: Fit, trainer: Trainer) -> float:
    return bic(fit, trainer) - collapse(fit, trainer)


def collapse(fit: Fit, trainer: Trainer) -> float:
    """The nats that small states won by shrinking onto a few rows that happen to line up.

    Without them, such a fit loses to a sound one. A state that holds a wild value has gained far more, and stays.
    """
    chain, emission, scales = fit.chain, fit.emission, trainer.regularisation.scales
    rows = sums_by(chain.emits[chain.successors], fit.counts[:, : fit.n_states])
    if not (small := rows < FEW_ROWS_PER_PARAMETER * emission.own_counts).any():
        return 0.0
    # A floor that comes from rounding, or that was asked for, is an honest width.
    honest = trainer.has_wanted_floor | (scales.resolutions**2 / 4 >= scales.floors)
    nats = 0.0
    for factor in NEAR_FLOOR:
        narrow = emission.at_floor(scales._replace(floors=scales.floors * factor**2)) & ~honest
        if not (won := float((rows * small) @ narrow.sum(axis=1))):
            break
        nats += won
    return nats


def lasts(fit: Fit, trainer: Trainer) -> bool:
    """Whether the stays are about as long as ``min_stay`` asks. The data can outweigh the chain's reluctance."""
    if not trainer.settings.min_stay:
        return True
    steps = fit.chain.state_counts(fit.counts)[:-1]
    return bool(np.all(fit.occupancy >= SHORT * trainer.settings.min_stay * (steps.sum(axis=1) - steps.diagonal())))
