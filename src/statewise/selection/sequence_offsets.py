"""Fits whose sequences have offsets of their own, and so have optima of their own.

A sequence can take one state for another, and make up for that with its offsets. EM never undoes it, and a fit that is
merged or split from such a one inherits the mistake.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from statewise.emissions.abilities import WithOffsets
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.curvature import ValuePlaces
from statewise.inference.new_sequences import OFFSET_ITERATIONS, OFFSET_STARTS
from statewise.inference.starts import clustered_start
from statewise.selection.soundness import merit

MOST_RESETS = 3  # times that the offsets are sought again
LEAST_RESET_GAIN = 0.5  # nats that a reset must gain; less is the same optimum again
CENTRED = 0  # the attempt of `clustered_start` that clusters rows about their sequence's mean
AS_THEY_ARE = 2  # the one that clusters them without regard to it


def with_new_offsets(trainer: Trainer, fit: Fit, rough: float) -> Fit:
    """The best of this fit and of some from new clusters, with each sequence's offsets sought again."""
    fits = [fit]
    for attempt in CENTRED, AS_THEY_ARE:
        if not trainer.clock.is_up():
            fits.append(trainer.fit(*clustered_start(trainer, fit.n_states, attempt), rough=rough))
    return _reset(trainer, max(fits, key=partial(merit, trainer=trainer)), rough)


def _reset(trainer: Trainer, fit: Fit, rough: float) -> Fit:
    """The fit, fitted again from each sequence's best offsets for as long as that gains."""
    for _ in range(MOST_RESETS):
        if trainer.clock.is_up():
            break
        again = trainer.fit(fit.chain, _with_best_offsets(trainer, fit), rough=rough)
        if not again.log_likelihood > fit.log_likelihood + LEAST_RESET_GAIN:
            break
        fit = again
    return fit


def _with_best_offsets(trainer: Trainer, fit: Fit) -> Emission:
    """The emission in which each sequence has the best offsets of several starts. All else is held."""
    assert isinstance(fit.emission, WithOffsets)
    places = ValuePlaces.of(fit.chain, fit.emission).offsets - len(fit.chain.free())
    owners = trainer.inputs.groups[trainer.data.offsets[:-1]].astype(np.int64)
    values = fit.emission.free()[0].copy()
    best_scores = np.full(len(places), -np.inf)
    starts = [fit.emission.with_offsets(partial(np.full, fill_value=start)) for start in OFFSET_STARTS]
    for emission in (fit.emission.copy(), *starts):
        for _ in range(OFFSET_ITERATIONS):
            log_priors = emission.step_offsets(trainer.expectation.expect(fit.chain, emission).statistics)
        scores = log_priors + np.bincount(owners, trainer.expectation.log_likelihoods(fit.chain, emission), len(places))
        is_better = scores > best_scores
        best_scores[is_better] = scores[is_better]
        values[places[is_better]] = emission.free()[0][places[is_better]]
    return fit.emission.with_free(values)
