"""Regimes that show in single rows, as levels or spreads."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.rhythm import is_wave
from statewise.discovery.proposers.gaps import separated_levels
from statewise.discovery.proposers.gaussians import autoregression_gain, gaussian_sizes
from statewise.discovery.proposers.ladder import Ladder, Question
from statewise.discovery.proposers.paths import information, is_cyclic, lasts, returns
from statewise.discovery.proposers.whiteness import are_white

COMPLETE = 1000.0  # the evidence of states that leave only noise, which no view of stretches reaches
BELIEVED = 12.0  # the evidence of states that are real. The fields score alike from 10 to 25
PLAUSIBLE = 2.0  # that of slow states in a wave, which a view of whole stretches usually describes better
N_DATA_PARTS = 32  # of the data, between which slow states differ in their shares
SLOW = 0.3  # of a path's entropy that the part explains. A wave's phases reach 0.1, and sleep stages 0.5
BASIS = "the level and spread of single rows"


def propose(question: Question) -> Ladder:
    """The ladder of Gaussian HMMs of the signal's rows."""
    signal = question.signal
    sizes = gaussian_sizes(signal.components, signal.offsets, question, question.settings.min_stay or 0)
    if sizes is None:
        return Ladder(paths={}, scores={}, evidence=0.0, basis=BASIS)
    evidence = _evidence(sizes.best_path, sizes.gain, signal.components)
    if evidence < BELIEVED:
        # Where a chain cannot predict the order of plain levels, its states go to that order and miss the levels.
        levels = separated_levels(signal.components, max(sizes.paths), question.settings.seed)
        if levels is not None and are_white(_residuals(levels, signal.components)):
            n_levels = int(levels.max()) + 1
            scores = {count: -float(abs(count - n_levels)) for count in sizes.paths}
            return Ladder(sizes.paths | {n_levels: levels}, scores, BELIEVED, BASIS)
    return Ladder(sizes.paths, sizes.scores, evidence, BASIS)


def _evidence(path: Integers, gain: float, values: Floats) -> float:
    """The evidence that the states are more than phases of a wave or bands of a drift, which Gaussians also divide.

    They are if they come and go slowly and often, or if they predict better than an autoregression does.
    """
    if gain <= 0:
        return 0.0
    parts = np.arange(len(path)) * N_DATA_PARTS // len(path)
    are_slow = returns(path) and information(path, parts) > SLOW * information(path, path)
    predict_better = gain > autoregression_gain(values)
    are_complete = predict_better and are_white(_residuals(path, values))
    if is_wave(values[:, 0]) and not (are_complete and lasts(path)):
        return PLAUSIBLE if are_slow and not is_cyclic(path) else 0.0
    if are_complete:
        return COMPLETE
    return BELIEVED if are_slow or predict_better else 0.0


def _residuals(path: Integers, values: Floats) -> Floats:
    """Each row in the standard units of its own state."""
    by_state = pd.DataFrame(values).groupby(path)
    return ((values - by_state.transform("mean")) / by_state.transform("std")).to_numpy()
